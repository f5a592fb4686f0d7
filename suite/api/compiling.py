"""`pybench.compile`: one framework's build as an ordinary function.

A call goes through the same guard as an exported function's. Arguments that do not suit the latest guard
come to `_dispatch`, which finds or makes another.
"""

import contextlib
import functools
import inspect
import os
import secrets
import threading
import weakref
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from types import MethodType, SimpleNamespace
from typing import Any

import numpy as np

from pybench.kernels.definition import Call, Kernel
from pybench.runners.adapter import Terms
from pybench.runners.adapters import native, spelling
from pybench.runners.compiler.analyses.dtypes import NUMBER
from pybench.runners.compiler.trees import Structure, flatten, leaves_of
from pybench.runners.failures import OtherBuildNeeded, Unsupported
from pybench.runners.measure.arguments import Arguments, exact_signature, overlapping_groups
from pybench.runners.registry import REFERENCE
from pybench.runners.worker.job import Variant
from pybench.runners.worker.keywords import Keywords, call_of, in_order, joined, taken_apart
from pybench.suite.api import sending
from pybench.suite.api.blocks.state import State
from pybench.suite.api.builds import Builds, OriginalRaises, Recipe, Stored, remember
from pybench.suite.api.definitions import as_call, define, require_numpy
from pybench.suite.api.hosting import HostedBuild
from pybench.suite.errors import BadInput
from pybench.suite.export import runtime
from pybench.suite.export.guard import Guard
from pybench.suite.planning.options import parse_options
from pybench.suite.planning.resolving import resolve
from pybench.suite.planning.settings import load_settings
from pybench.suite.planning.variants import resolve_variants

_MOST_KINDS = 4096
_MOST_UNPICKLED = 64
_STOPS = AssertionError, NotImplementedError, Unsupported


def compile(
    function: Callable[..., Any],
    args: Sequence[Any],
    framework: str,
    *,
    kwargs: Mapping[str, Any] | None = None,
    device: str | None = None,
    timeout: float | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    checks: bool = True,
) -> Callable[..., Any]:
    """`function` compiled by `framework`, and validated on `args` and `kwargs`, which are left unchanged.

    The result takes and gives NumPy arrays, writes to its arguments and raises as `function` does. A call
    that the build does not hold for gets another, which is validated first. With `checks=False` it is the
    very code that `run` times, in which a bad index or a singular matrix goes unnoticed.
    Raises `pybench.Failure` if the framework cannot compile the function, or its answer differs.
    """
    example = as_call(args, kwargs)
    definition, settings = define(function, example, rtol, atol), load_settings()
    options = resolve(parse_options([str(framework)], device=device, timeout=timeout), settings)
    variant, *others = resolve_variants(options.frameworks, settings)
    if others or not isinstance(framework, str):
        raise BadInput(f'compile takes one framework, such as "jax" or "numba:parallel"; not {framework!r}')
    if variant == Variant(REFERENCE):
        return function
    compiled = CompiledFunction(definition, Recipe(variant, options, settings, checks), secrets.token_hex())
    first = taken_apart(function)[1]  # what a bound method or a partial holds
    compiled._start(joined(first, example))
    return (
        functools.partial(compiled, *first.args, **first.kwargs) if first.args or first.kwargs else compiled
    )


@dataclass(frozen=True)
class _Guarded:
    function: Callable[..., Any]
    suits: Callable[..., Any]
    """It takes a value for each parameter."""


class CompiledFunction:
    def __init__(self, definition: Kernel, recipe: Recipe, token: str) -> None:
        functools.update_wrapper(self, definition.function, updated=())
        # The example's arrays are not kept: each build is made for the arguments of its own call.
        self._definition, self._recipe, self._token = replace(definition, inputs=tuple), recipe, token
        self._signature = inspect.signature(definition.function, follow_wrapped=False)
        self._builds = Builds(self._definition, recipe)
        self._given: set[str] = set()
        """The parameters that have been arguments of a build, and not left to their defaults."""
        self._guards: dict[Hashable, _Guarded] = {}
        self._decided_by_numbers: set[Hashable] = set()
        self._latest: Callable[..., Any] = self._dispatch
        self._classes: set[type] = set()
        """Those of the objects among its arguments, whose methods it may call."""
        self._is_unchanged = State([definition.function]).watch()
        self._lock = threading.RLock()
        self._fallback = runtime.Fallback(definition.function.__name__, lambda: self._definition.function, "")
        _LIVE[token] = self

    def __repr__(self) -> str:
        return f"<{self._definition.function.__name__}, compiled with {self._recipe.variant.name}>"

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._latest(*args, **kwargs)

    def __get__(self, instance: object, owner: type | None = None) -> Callable[..., Any]:
        """In a class it is a method, as the function was."""
        return self if instance is None else MethodType(self, instance)

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, (
            self._token,
            sending.dumps(self._definition),
            self._recipe,
            self._given,
            self._builds.stored(),
        )

    def _start(self, example: Call) -> None:
        self._given = set(self._signature.bind(*example.args, **example.kwargs).arguments)
        try:
            self._guarded(example.args, example.kwargs, needs_evidence=True)
        except OriginalRaises as raised:
            raise raised.args[0] from None

    def _dispatch(self, /, *args: Any, **kwargs: Any) -> Any:
        function = self._definition.function
        with self._lock, contextlib.suppress(OriginalRaises):
            function = self._guarded(args, kwargs) or function
        return function(*args, **kwargs)

    def _bound(self, args: Arguments, kwargs: Mapping[str, Any]) -> inspect.BoundArguments:
        """With the defaults that a build takes as arguments, and without the others."""
        bound = self._signature.bind(*args, **kwargs)
        bound.apply_defaults()
        for name, parameter in self._signature.parameters.items():
            is_default = (
                bound.arguments[name] is parameter.default and parameter.kind is not parameter.POSITIONAL_ONLY
            )
            if is_default and name not in self._given and not bound.arguments.get(self._variadic):
                del bound.arguments[name]
        self._given |= bound.arguments.keys()
        return bound

    @functools.cached_property
    def _variadic(self) -> str:
        parameters = self._signature.parameters.values()
        return next((each.name for each in parameters if each.kind is each.VAR_POSITIONAL), "")

    def _guarded(
        self, given: Arguments, kwargs: Mapping[str, Any], needs_evidence: bool = False
    ) -> Callable[..., Any] | None:
        """A guard that these arguments suit. None where the original is to answer."""
        bound = self._bound(given, kwargs)
        args, keywords = in_order(self._definition.function, Call(bound.args, bound.kwargs))
        bound.apply_defaults()
        structure, leaves = flatten(args)
        require_numpy(leaves)
        self._follow_changed_globals(structure)
        kind = (keywords, *_kind(structure, leaves))
        exact = kind, exact_signature(tuple(leaves))
        guarded = self._guards.get(kind) or self._guards.get(exact)
        if guarded is None or not guarded.suits(*bound.arguments.values()):
            if not needs_evidence and any(map(_is_left_to_numpy, leaves)):
                return None
            build, is_proved = self._builds.validated(args, keywords, needs_evidence)
            is_exact = build.is_specialised or kind in self._decided_by_numbers
            guarded = self._guard(build, args, keywords, kind, is_exact)
            if not guarded.suits(*bound.arguments.values()):
                return None
            if not is_proved:  # such as by arrays of zeros, so the next call of this kind is checked again
                return guarded.function
            remember(self._guards, exact if is_exact else kind, guarded, _MOST_KINDS)
        self._latest = guarded.function
        return guarded.function

    def _guard(
        self, build: HostedBuild, args: Arguments, keywords: Keywords, kind: Hashable, is_exact: bool
    ) -> _Guarded:
        leaves, terms, call_build = leaves_of(args), build.terms(args), build.caller(args)
        if terms is None:  # nothing is known of it, so each shape and each whole number is validated
            arrays = tuple(leaf for leaf in leaves if isinstance(leaf, np.ndarray))
            terms = Terms(arrays, True, True, tuple(x for x in leaves if isinstance(x, int | np.integer)))
        if is_exact:
            terms = replace(terms, fixed_numbers=tuple(x for x in leaves if isinstance(x, NUMBER)))

        def hosted(*own: Any) -> Any:
            with self._lock:  # a loaded build has buffers of its own
                try:
                    return call_build(own)
                except OtherBuildNeeded:
                    self._decided_by_numbers.add(kind)
                    self._guards.pop(kind, None)
                    self._latest = self._dispatch
                    if is_exact:
                        raise
            call = call_of(own, keywords)
            return self._dispatch(*call.args, **call.kwargs)

        names = spelling.Namespace(
            _runtime=runtime,
            _is_unchanged=self._is_unchanged,
            _compiled=SimpleNamespace(call=build.direct(args) or hosted, STOPS=_STOPS),
            _fallback=SimpleNamespace(unsuited=self._dispatch, stopped=self._fallback.stopped),
        )
        guard = Guard(self._definition.function, args, keywords, terms, names.spell, is_exported=False)
        lines = [guard.header("_function"), *spelling.indented(guard.body(build.form, "_is_unchanged()"))]
        function = names.defined("\n".join([guard.suits_source(), *lines]), "_function")
        function.__qualname__ = self._definition.function.__qualname__
        return _Guarded(function, names["_suits"])

    def _follow_changed_globals(self, arguments: Structure) -> None:
        """A build holds the helpers and constants of its time, and a notebook's cell may be run again."""
        is_changed, classes = not self._is_unchanged(), set(_classes(arguments)) - self._classes
        if is_changed or classes:
            self._classes |= classes
            self._is_unchanged = State([self._definition.function, *self._classes]).watch()
            self._guards, self._latest = {}, self._dispatch
        if is_changed:
            self._builds.forget_outdated()

    def _after_fork(self) -> None:
        """The threads of JAX, and of Numba's OpenMP, do not come along, and they would wait for ever."""
        self._lock, variant = threading.RLock(), self._recipe.variant
        if self._builds.stored()[1] and (variant.framework == "jax" or variant.options.get("parallel")):
            self._latest = self._forked

    def _forked(self, /, *args: Any, **kwargs: Any) -> Any:
        cause = f"{self._recipe.variant.name} cannot run in a forked process. Start the pool with spawn"
        return self._fallback.stopped(cause, *args, **kwargs)


_LIVE: weakref.WeakValueDictionary[str, CompiledFunction] = weakref.WeakValueDictionary()
_UNPICKLED: dict[Hashable, CompiledFunction] = {}
"""A pool sends the function along with every task."""


def _unpickled(
    token: str, definition: bytes, recipe: Recipe, given: set[str], stored: Stored
) -> CompiledFunction:
    if (compiled := _LIVE.get(token)) is None:
        compiled = CompiledFunction(sending.loads(definition), recipe, token)
        compiled._given = given
        compiled._builds.adopt(stored)
        remember(_UNPICKLED, token, compiled, _MOST_UNPICKLED)
    return compiled


def _after_fork() -> None:
    for compiled in _LIVE.values():
        compiled._after_fork()
    if _LIVE:
        native.without_lost_threads()


os.register_at_fork(after_in_child=_after_fork)


def _is_left_to_numpy(leaf: Any) -> bool:
    """An empty array, or an integer beyond 64 bits."""
    return (
        not leaf.size if isinstance(leaf, np.ndarray) else type(leaf) is int and not -(2**63) <= leaf < 2**63
    )


def _classes(structure: Structure) -> Iterator[type]:
    yield from [structure.kind] if structure.fields and structure.kind else []
    for part in structure.parts:
        yield from _classes(part)


def _kind(structure: Structure, leaves: Sequence[Any]) -> tuple[Hashable, ...]:
    """All but the contents of arrays and the values of floats. A whole number may be an index or a count."""
    arrays = tuple(leaf for leaf in leaves if type(leaf) is np.ndarray)
    shared = (group for group in overlapping_groups(arrays) if len(group) > 1) if len(arrays) > 1 else ()
    overlaps = tuple((i, g[0], arrays[i].ctypes.data - arrays[g[0]].ctypes.data) for g in shared for i in g)
    return structure, tuple(map(_leaf_kind, leaves)), overlaps


def _leaf_kind(leaf: Any) -> tuple[object, ...]:
    if type(leaf) is np.ndarray:
        return leaf.dtype, leaf.shape, leaf.strides, leaf.flags.writeable, leaf.flags.aligned
    return type(leaf), None if isinstance(leaf, float | complex | np.inexact) else repr(leaf)
