"""Keeps the writes in a loop in place. Left alone, XLA copies the whole array in every iteration if:

- it fuses a read into something that comes after a write, as in `x[i], x[j] = x[j], x[i]`;
- it repeats a write inside a later read, as in `x[i] = 1; y = x[j]`;
- a write stands in a branch of a conditional.

A read inside a conditional cannot be fused, so reads are fenced with one, and a branch that writes becomes
a loop that runs at most once. XLA's own cure, `xla_cpu_copy_insertion_use_region_analysis`, gives wrong
answers for nested loops.
"""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.extend.core import ClosedJaxpr, JaxprEqn, Literal

from pybench.runners.adapters.jax.replay import bind, replay, size_of

_SMALLEST_ARRAY = 128  # elements; copying fewer costs about as much as the fence
_SMALL_READ = 1 / 4  # of the array; a larger read costs about as much as the copy


def one_of(choice: Any, arms: dict[int, Callable[[], list[Any]]], values: list[Any]) -> list[Any]:
    """`arms[choice]()`, or `values` if there is no such arm. Each result takes over its value's memory."""
    latest = values
    for number, arm in arms.items():
        code = with_fenced_reads(jax.make_jaxpr(arm)())

        def once(carry: Any, code: ClosedJaxpr = code) -> Any:
            # No other arm has run, so these equal `values`, which must not be kept alive beside them.
            now = dict(zip(map(id, values), carry[1], strict=True))
            constants = [now.get(id(constant), constant) for constant in code.consts]
            return np.int32(0), jax.core.eval_jaxpr(code.jaxpr, constants)

        _, latest = lax.while_loop(lambda carry: carry[0] > 0, once, (jnp.int32(choice == number), latest))
    return latest


def with_fenced_reads(closed: ClosedJaxpr) -> ClosedJaxpr:
    closed = _without_dead_code(closed)
    writes_after = _hazards(closed.jaxpr)
    if not writes_after:
        return closed
    zeros: dict[int, list[Any]] = defaultdict(list)

    def apply(equation: JaxprEqn, inputs: list[Any]) -> list[Any]:
        if waits := zeros.get(id(equation)):
            at = _position_operand(equation)
            inputs[at] = inputs[at] + jnp.asarray(sum(waits), inputs[at].dtype)
        if id(equation) not in writes_after:
            return bind(equation, inputs)
        results, zero = lax.cond(
            lax.optimization_barrier(jnp.asarray(True)),  # opaque until XLA has assigned buffers
            lambda: (bind(equation, inputs), np.int32(0)),
            lambda: (list(map(_zeros, equation.outvars)), np.int32(1)),
        )
        for write in writes_after[id(equation)]:
            zeros[write].append(zero)
        return list(results)

    return jax.make_jaxpr(lambda *inputs: replay(closed, inputs, apply))(*closed.in_avals)


def _without_dead_code(closed: ClosedJaxpr) -> ClosedJaxpr:
    """A write that was overwritten at once is no hazard."""
    needed, kept = _variables(closed.jaxpr.outvars), []
    for equation in reversed(closed.jaxpr.eqns):
        if not needed.isdisjoint(equation.outvars):
            needed |= _variables(equation.invars)
            kept.append(equation)
    return ClosedJaxpr(closed.jaxpr.replace(eqns=kept[::-1]), closed.consts)


def _zeros(var: Any) -> Any:
    return jnp.zeros_like(var.aval)


def _variables(atoms: Any) -> set[Any]:
    return {atom for atom in atoms if not isinstance(atom, Literal)}


def _updated(equation: JaxprEqn) -> set[Any]:
    """The large arrays that an equation may change in place."""
    name = equation.primitive.name
    if _is_write(equation):
        candidates = equation.invars[:1]
    elif name == "while":
        candidates = equation.invars[_position_operand(equation) :]
    else:
        outputs = [var.aval for var in equation.outvars] if name == "cond" else []
        candidates = [var for var in equation.invars if var.aval in outputs]
    return {var for var in _variables(candidates) if size_of(var) >= _SMALLEST_ARRAY}


def _position_operand(equation: JaxprEqn) -> int:
    """An integer that the update depends on: its index, its loop's counter or its choice of branch."""
    if equation.primitive.name == "while":
        return int(equation.params["cond_nconsts"] + equation.params["body_nconsts"])
    return {"dynamic_update_slice": 2, "cond": 0}.get(equation.primitive.name, 1)


def _is_write(equation: JaxprEqn) -> bool:
    return equation.primitive.name == "dynamic_update_slice" or equation.primitive.name.startswith("scatter")


def _hazards(jaxpr: Any) -> dict[int, list[int]]:
    """The reads that need a fence, each with the writes that must wait for it; all by `id`."""
    hazards: dict[int, list[int]] = defaultdict(list)
    readers: dict[Any, list[int]] = defaultdict(list)
    just_written = {equation.outvars[0] for equation in jaxpr.eqns if _is_write(equation)}
    for position, equation in enumerate(jaxpr.eqns):
        for array in _updated(equation):
            for reader in readers[array]:
                if _outlives(jaxpr, reader, equation):
                    hazards[id(jaxpr.eqns[reader])].append(id(equation))
                elif _is_masked_write(jaxpr, jaxpr.eqns[reader], equation):
                    hazards.pop(id(jaxpr.eqns[reader]), None)
        for var in _variables(equation.invars):
            is_small = sum(map(size_of, equation.outvars)) <= size_of(var) * _SMALL_READ
            if size_of(var) >= _SMALLEST_ARRAY and is_small:
                readers[var].append(position)
                if var in just_written and equation.primitive.name not in ("while", "cond"):
                    hazards[id(equation)] = []
    return hazards


def _is_masked_write(jaxpr: Any, read: JaxprEqn, write: JaxprEqn) -> bool:
    """It keeps some of the old values, which XLA reads in place as it goes."""
    if (read.primitive.name, write.primitive.name) != ("dynamic_slice", "dynamic_update_slice"):
        return False
    places = [[getattr(atom, "val", atom) for atom in atoms] for atoms in (read.invars[1:], write.invars[2:])]
    users = [equation for equation in jaxpr.eqns if read.outvars[0] in _variables(equation.invars)]
    is_blended = [(user.primitive.name, *user.outvars) for user in users] == [("select_n", write.invars[1])]
    return is_blended and places[0] == places[1]


def _outlives(jaxpr: Any, reader: int, write: JaxprEqn) -> bool:
    """What was read reaches an output by some path that does not pass through the write."""
    reached = set(jaxpr.eqns[reader].outvars)
    for equation in jaxpr.eqns[reader + 1 :]:
        if equation is not write and not reached.isdisjoint(_variables(equation.invars)):
            reached.update(equation.outvars)
    return not reached.isdisjoint(_variables(jaxpr.outvars))
