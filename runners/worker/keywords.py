"""Settles a call's keywords and its `self` once, so that all else sees positional arguments."""

import functools
import inspect
import linecache
from collections.abc import Callable
from dataclasses import replace
from keyword import iskeyword
from types import FunctionType, MethodType
from typing import Any

from pybench.kernels.definition import Call, Kernel
from pybench.runners.compiler.trees import is_record
from pybench.runners.failures import Failure

Keywords = tuple[str, ...]
"""The names of a call's last arguments."""


def taken_apart(function: Callable[..., Any]) -> tuple[Callable[..., Any], Call]:
    """The plain function in a bound method, callable object, `partial` or cache, and what it is given."""
    if isinstance(function, functools.partial):
        inner, own = function.func, Call(function.args, function.keywords)
    elif isinstance(function, MethodType):
        inner, own = function.__func__, Call((function.__self__,), {})
    elif is_record(function) and callable(function):
        inner, own = type(function).__call__, Call((function,), {})
    elif hasattr(function, "cache_info"):
        inner, own = vars(function)["__wrapped__"], Call((), {})
    else:
        return function, Call((), {})
    plain, first = taken_apart(inner)
    return plain, joined(first, own)


def joined(first: Call, second: Call) -> Call:
    return Call((*first.args, *second.args), {**first.kwargs, **second.kwargs})


def unbound(kernel: Kernel) -> Kernel:
    """Its object becomes its first argument, and so is restored and checked like any other."""
    function, first = taken_apart(kernel.function)
    if function is kernel.function or kernel.original:
        return kernel
    return replace(kernel, function=function, inputs=functools.partial(_inputs_after, first, kernel.inputs))


def _inputs_after(first: Call, inputs: Callable[..., Any], rng: Any, /, **params: Any) -> Any:
    given = inputs(rng, **params)
    given = Call(tuple(given), {}) if isinstance(given, tuple | list) else given
    return joined(first, given if isinstance(given, Call) else Call((given,), {}))


def in_order(function: Callable[..., Any], call: Call) -> tuple[tuple[Any, ...], Keywords]:
    """The call's values, with the keywords last and in the order of the function's parameters."""
    if not call.kwargs:
        return call.args, ()
    try:
        bound = _signature(function).bind(*call.args, **call.kwargs)
    except TypeError as error:
        raise Failure(f"the arguments do not fit {function.__name__}: {error}. Correct them") from None
    named = [name for name in bound.arguments if name in call.kwargs]
    keywords = tuple(dict.fromkeys([*named, *call.kwargs]))
    for name in keywords:
        if not name.isidentifier() or iskeyword(name):
            raise Failure(f"{name!r} cannot be the name of a parameter. Pass it in a dict")
    return (*call.args, *(call.kwargs[name] for name in keywords)), keywords


def call_of(values: tuple[Any, ...], keywords: Keywords) -> Call:
    first = len(values) - len(keywords)
    return Call(values[:first], dict(zip(keywords, values[first:], strict=True)))


def by_position(function: Callable[..., Any], count: int, keywords: Keywords) -> Callable[..., Any]:
    """A function of `count` positional arguments: `function` itself if it is one, or else one that calls it.

    That one has source text, so a compiler reads it like any other.
    """
    if not keywords:
        return function
    parameters = _signature(function).parameters.values()
    ordinary = [each.name for each in parameters if each.kind <= each.POSITIONAL_OR_KEYWORD]
    first = count - len(keywords)
    if tuple(ordinary[first:count]) == keywords:
        return function
    taken = set(keywords)
    leading = [_unused(ordinary[i] if i < len(ordinary) else f"arg{i + 1}", taken) for i in range(first)]
    name = _unused(function.__name__ if function.__name__.isidentifier() else "anonymous", taken)
    callee = _unused(f"{name}_", taken)
    passed = ", ".join([*leading, *(f"{keyword}={keyword}" for keyword in keywords)])
    header = f"{name}({', '.join([*leading, *keywords])})"
    text, file = (
        f"def {header}:\n    return {callee}({passed})\n",
        f"<{header}, with {len(keywords)} by name>",
    )
    linecache.cache[file] = (len(text), None, text.splitlines(keepends=True), file)
    namespace: dict[str, Any] = {callee: function}
    exec(compile(text, file, "exec"), namespace)  # the text holds nothing of the user's but identifiers
    caller: FunctionType = namespace[name]
    caller.__dict__["__signature__"] = inspect.signature(caller)
    return functools.update_wrapper(caller, function, assigned=("__module__", "__doc__"), updated=())


def _signature(function: Callable[..., Any]) -> inspect.Signature:
    return inspect.signature(function, follow_wrapped=not isinstance(function, FunctionType))


def _unused(wish: str, taken: set[str]) -> str:
    while wish in taken:
        wish += "_"
    taken.add(wish)
    return wish
