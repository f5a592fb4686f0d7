"""Keeps the writes in a loop in place.

In `a, b = x[i], x[j]; x[i] = b; x[j] = a`, XLA fuses the read of `a` into the second write. The old `x`
then outlives the first write, so XLA copies all of it, in every iteration. A read inside a conditional
cannot be fused, and a write whose position depends on that conditional comes after it. XLA's own cure,
`xla_cpu_copy_insertion_use_region_analysis`, gives wrong answers for nested loops.
"""

import math
from collections import defaultdict
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.extend.core import ClosedJaxpr, JaxprEqn, Literal

from pybench.runners.adapters.jax.replay import bind, replay

_SMALLEST_ARRAY = 128  # elements; copying fewer costs about as much as the fence
_SMALL_READ = 1 / 4  # of the array; a larger read costs about as much as the copy


def with_fenced_reads(closed: ClosedJaxpr) -> ClosedJaxpr:
    writes_after = _hazards(closed.jaxpr)
    if not writes_after:
        return closed
    zeros: dict[int, list[Any]] = defaultdict(list)

    def apply(equation: JaxprEqn, inputs: list[Any]) -> list[Any]:
        if waits := zeros.get(id(equation)):
            at = _position_operand(equation)
            inputs[at] = inputs[at] + sum(waits).astype(inputs[at].dtype)
        if id(equation) not in writes_after:
            return bind(equation, inputs)
        results, zero = lax.cond(
            _opaque_true(inputs),
            lambda: (bind(equation, inputs), np.int32(0)),
            lambda: ([jnp.zeros_like(var.aval) for var in equation.outvars], np.int32(1)),
        )
        for write in writes_after[id(equation)]:
            zeros[write].append(zero)
        return list(results)

    return jax.make_jaxpr(lambda *inputs: replay(closed, inputs, apply))(*closed.in_avals)


def _opaque_true(inputs: list[Any]) -> Any:
    """True, in a way that XLA does not see through before it has assigned buffers."""
    return lax.optimization_barrier(jnp.asarray(True))


def _size(var: Any) -> int:
    return math.prod(var.aval.shape)


def _variables(atoms: Any) -> set[Any]:
    return {atom for atom in atoms if not isinstance(atom, Literal)}


def _updated(equation: JaxprEqn) -> set[Any]:
    """The large arrays that an equation may change in place."""
    name = equation.primitive.name
    if name == "dynamic_update_slice" or name.startswith("scatter"):
        candidates = equation.invars[:1]
    elif name == "while":
        candidates = equation.invars[_position_operand(equation) :]
    else:
        outputs = [var.aval for var in equation.outvars] if name == "cond" else []
        candidates = [var for var in equation.invars if var.aval in outputs]
    return {var for var in _variables(candidates) if _size(var) >= _SMALLEST_ARRAY}


def _position_operand(equation: JaxprEqn) -> int:
    """An integer that the update depends on: its index, its loop's counter or its choice of branch."""
    if equation.primitive.name == "while":
        return int(equation.params["cond_nconsts"] + equation.params["body_nconsts"])
    return {"dynamic_update_slice": 2, "cond": 0}.get(equation.primitive.name, 1)


def _hazards(jaxpr: Any) -> dict[int, list[int]]:
    """For each read whose value outlives a write to the same array, those writes; all by `id`."""
    hazards: dict[int, list[int]] = defaultdict(list)
    readers: dict[Any, list[int]] = defaultdict(list)
    for position, equation in enumerate(jaxpr.eqns):
        for array in _updated(equation):
            for reader in readers[array]:
                if _outlives(jaxpr, reader, equation):
                    hazards[id(jaxpr.eqns[reader])].append(id(equation))
        for var in _variables(equation.invars):
            if (
                _size(var) >= _SMALLEST_ARRAY
                and sum(map(_size, equation.outvars)) <= _size(var) * _SMALL_READ
            ):
                readers[var].append(position)
    return hazards


def _outlives(jaxpr: Any, reader: int, write: JaxprEqn) -> bool:
    """What was read reaches an output by some path that does not pass through the write."""
    reached = set(jaxpr.eqns[reader].outvars)
    for equation in jaxpr.eqns[reader + 1 :]:
        if equation is not write and not reached.isdisjoint(_variables(equation.invars)):
            reached.update(equation.outvars)
    return not reached.isdisjoint(_variables(jaxpr.outvars))
