"""Traces a function without translating it: a hand port, or the kernel with `np` bound to `jax.numpy`.

A port returns the kernel's return values, followed by the new values of the arguments that the kernel
changes, in order.
"""

import ast
import inspect
import itertools
import re
import traceback
from collections.abc import Callable, Collection
from types import ModuleType
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from pybench.runners.adapter import Request
from pybench.runners.adapters.as_written import place_of, rebound
from pybench.runners.adapters.jax.convention import Convention, Input, Output
from pybench.runners.adapters.jax.replay import equations_in
from pybench.runners.adapters.jax.traced import Traced, is_numeric, type_of
from pybench.runners.adapters.reporting import TRY_REWRITES, WARNING
from pybench.runners.compiler.trees import flatten, leaves_of, map_leaves
from pybench.runners.failures import Failure, Unsupported
from pybench.runners.measure.arguments import Arguments, Snapshot

_COUNTERPARTS = {np: jnp, np.linalg: jnp.linalg, np.fft: jnp.fft}
_END_OF_SENTENCE = r"\.\s|\.$|\n"
_ALL_STATIC = f"{WARNING}every argument is compiled in, so the work may have been done while compiling"
_ALGORITHMS = ("while", "scan", "cond", "sort", "scatter", "cum", "dot_general", "conv_general", "fft")
_ITERATING = {"sum", "min", "max", "any", "all", "list", "tuple", "set", "sorted", "zip", "map", "filter"}


def trace(request: Request) -> Traced:
    structure, leaves = flatten(request.args)
    snapshot = Snapshot(request.args)
    args = snapshot.fresh()
    kernel = request.kernel if request.hand_port else request.function
    returned, changed = (kernel(*args), snapshot.changed_in(args)) if kernel else (None, ())
    function = _unjitted(request.function) if request.hand_port else rebound(kernel, replace=_in_jax_numpy)
    try:
        jaxpr, shapes, static = _with_fewest_static(function, request.args)
    except Exception as error:
        advice = "Write it as functional JAX code" if request.hand_port else TRY_REWRITES
        said = re.sub(r"function run at .* traced for \w+", "it", str(error)).strip()
        cause = f"JAX cannot trace it ({re.split(_END_OF_SENTENCE, said)[0][:160] or type(error).__name__})"
        place = place_of(request.function, error)
        raise Unsupported(f"{place}: {cause}. {advice}", traceback.format_exc()) from error
    if changed and not request.hand_port:
        cause = "it writes to an argument, which JAX cannot"
        raise Unsupported(f"{place_of(kernel)}: {cause}. {TRY_REWRITES}")
    if kernel is None:
        returned = map_leaves(lambda shape: shape and np.empty((0,) * len(shape.shape)), shapes)
    inputs = _inputs(leaves, static)
    owners = [i for i, arg in enumerate(request.args) for _ in leaves_of(arg)]
    written = [position for position in inputs if owners[position] in changed]
    wanted = sum(leaf is not None for leaf in leaves_of(returned))
    if len(jaxpr.out_avals) != wanted + len(written):
        raise Failure(
            f"the hand port returns {len(jaxpr.out_avals)} values. Return the kernel's {wanted}, "
            f"followed by the {len(written)} arguments that it changes"
        )
    donated = {wanted + k: at for k, at in enumerate(written) if isinstance(leaves[at], np.ndarray)}
    order = [*donated, *(k for k in range(len(jaxpr.out_avals)) if k not in donated)]
    jaxpr = jaxpr.replace(jaxpr=jaxpr.jaxpr.replace(outvars=[jaxpr.jaxpr.outvars[k] for k in order]))
    outputs = map(order.index, itertools.count())

    def output_for(leaf: Any) -> Output:
        return Output(next(outputs), "array" if isinstance(leaf, np.ndarray) else "scalar")

    result = map_leaves(lambda leaf: None if leaf is None else output_for(leaf), returned)
    after = [output_for(leaf) if i in written else Input(i) for i, leaf in enumerate(leaves)]
    convention = Convention(inputs, tuple(donated.values()), (result, structure.fill(after)))
    return Traced(jaxpr, convention, () if inputs else (_ALL_STATIC,), frozenset(static))


def differs_from(request: Request, translation: Traced) -> bool:
    """Whether JAX alone would do other work than the translation does, or refuse the kernel."""
    nodes = (node for function in request.program.functions for node in ast.walk(function))
    if translation.notes or translation.convention.donated or any(map(_may_loop, nodes)):
        return True
    try:
        alone, _ = _trace(rebound(request.function, replace=_in_jax_numpy), request.args, translation.static)
    except Exception:
        return True
    return _algorithms_in(alone.jaxpr) != _algorithms_in(translation.jaxpr.jaxpr)


def _algorithms_in(jaxpr: Any) -> set[str]:
    """The operations that are more than one pass over the elements."""
    return {eqn.primitive.name for eqn in equations_in(jaxpr) if eqn.primitive.name.startswith(_ALGORITHMS)}


def _may_loop(node: ast.AST) -> bool:
    """JAX alone unrolls every loop, the ones inside Python's built-ins too."""
    return isinstance(node, ast.For | ast.While | ast.comprehension) or getattr(node, "id", "") in _ITERATING


def _in_jax_numpy(value: Any) -> Any:
    """For NumPy itself, and for what was imported from it by name."""
    if isinstance(value, ModuleType):
        return _COUNTERPARTS.get(value, value)
    name = str(getattr(value, "__name__", ""))
    homes = (theirs for ours, theirs in _COUNTERPARTS.items() if name and vars(ours).get(name) is value)
    return getattr(next(homes, None), name, value)


def _unjitted(port: Callable[..., Any]) -> Any:
    """A port that is already jitted is traced afresh, with our choice of static and donated arguments."""
    return inspect.unwrap(port, stop=lambda function: not hasattr(function, "lower"))


def _with_fewest_static(function: Callable[..., Any], args: Arguments) -> tuple[Any, Any, set[int]]:
    """The jaxpr, the form of its results, and the scalars that had to be compiled in."""
    leaves = leaves_of(args)
    static = {i for i, leaf in enumerate(leaves) if is_numeric(leaf) and not isinstance(leaf, np.ndarray)}
    try:
        return *_trace(function, args, ()), set()
    except Exception:
        if not static:
            raise
    traced = _trace(function, args, static)
    for position in sorted(static, reverse=True):
        try:
            traced = _trace(function, args, static - {position})
        except Exception:
            continue
        static.remove(position)
    return *traced, static


def _inputs(leaves: list[Any], static: Collection[int]) -> tuple[int, ...]:
    return tuple(i for i, leaf in enumerate(leaves) if is_numeric(leaf) and i not in static)


def _trace(function: Callable[..., Any], args: Arguments, static: Collection[int]) -> tuple[Any, Any]:
    structure, leaves = flatten(args)
    inputs, forms = _inputs(leaves, static), []

    def run(*data: Any) -> list[Any]:
        given = dict(zip(inputs, data, strict=True))
        form, results = flatten(function(*structure.fill(given.get(i, x) for i, x in enumerate(leaves))))
        forms.append(form)
        return results

    types = [leaves[i] if type(leaves[i]) in (int, float, complex) else type_of(leaves[i]) for i in inputs]
    jaxpr, shapes = jax.make_jaxpr(run, return_shape=True)(*types)
    return jaxpr, forms[0].fill(shapes)
