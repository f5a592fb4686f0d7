"""Traces a hand port: functional JAX code that stands for a NumPy kernel.

The port returns the kernel's return values, followed by the new values of the arguments that the
kernel changes, in order.
"""

import inspect
from typing import Any

import jax
import numpy as np

from pybench.runners.adapter import Request
from pybench.runners.adapters.jax.convention import Convention, Input, Output
from pybench.runners.adapters.jax.structure import flatten, leaves_of, map_leaves
from pybench.runners.adapters.jax.traced import Traced, is_numeric, type_of
from pybench.runners.failures import Failure, Unsupported
from pybench.runners.measure.arguments import Snapshot

_REFUSALS = (TypeError, ValueError, IndexError, NotImplementedError)


def trace_port(request: Request) -> Traced:
    leaves = leaves_of(request.args)
    returned, changed = _behaviour(request)
    static = {i for i, leaf in enumerate(leaves) if is_numeric(leaf) and not isinstance(leaf, np.ndarray)}
    try:
        jaxpr, shapes = _trace(request, set())
        static = set()
    except _REFUSALS:
        try:
            jaxpr, shapes = _trace(request, static)
        except _REFUSALS as error:
            reason = str(error).strip().partition("\n")[0][:160]
            message = f"the hand port cannot be traced ({reason}). Write it as functional JAX code"
            raise Unsupported(message, str(error)) from error
        for position in sorted(static, reverse=True):  # keep only those that are needed
            try:
                jaxpr, shapes = _trace(request, static - {position})
                static.remove(position)
            except _REFUSALS:
                continue
    inputs = _inputs(leaves, static)
    if request.kernel is None:
        returned = map_leaves(lambda shape: shape and np.empty((0,) * len(shape.shape)), shapes)
    owners = [i for i, arg in enumerate(request.args) for _ in leaves_of(arg)]
    written = [position for position in inputs if owners[position] in changed]
    wanted = [leaf for leaf in leaves_of(returned) if leaf is not None]
    if len(jaxpr.out_avals) != len(wanted) + len(written):
        raise Failure(
            f"the hand port returns {len(jaxpr.out_avals)} values. Return the kernel's {len(wanted)}, "
            f"followed by the {len(written)} arguments that it changes"
        )
    outputs = iter(range(len(jaxpr.out_avals)))
    result = map_leaves(lambda leaf: None if leaf is None else Output(next(outputs), _kind(leaf)), returned)
    after = [
        Output(next(outputs), _kind(leaf)) if i in written else Input(i) for i, leaf in enumerate(leaves)
    ]
    donated = tuple(position for position in written if isinstance(leaves[position], np.ndarray))
    convention = Convention(inputs, donated, (result, flatten(request.args)[0].fill(after)))
    return Traced(jaxpr, convention, (), frozenset(static))


def _behaviour(request: Request) -> tuple[Any, tuple[int, ...]]:
    """What the NumPy kernel returns, and which arguments it changes."""
    if request.kernel is None:
        return None, ()
    snapshot = Snapshot(request.args)
    args = snapshot.fresh()
    return request.kernel(*args), snapshot.changed_in(args)


def _inputs(leaves: list[Any], static: set[int]) -> tuple[int, ...]:
    return tuple(i for i, leaf in enumerate(leaves) if is_numeric(leaf) and i not in static)


def _trace(request: Request, static: set[int]) -> tuple[Any, Any]:
    structure, leaves = flatten(request.args)
    inputs = _inputs(leaves, static)
    # A port that is already jitted is traced afresh, with our choice of static and donated arguments.
    port = inspect.unwrap(request.function, stop=lambda function: not hasattr(function, "lower"))

    def run(*data: Any) -> Any:
        given = dict(zip(inputs, data, strict=True))
        result = port(*structure.fill(given.get(i, leaf) for i, leaf in enumerate(leaves)))
        return leaves_of(result) if request.kernel else result

    types = [leaves[i] if type(leaves[i]) in (int, float, complex) else type_of(leaves[i]) for i in inputs]
    return jax.make_jaxpr(run, return_shape=True)(*types)


def _kind(leaf: Any) -> str:
    return "array" if isinstance(leaf, np.ndarray) else "scalar"
