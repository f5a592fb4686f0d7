"""Walks a jaxpr, or evaluates it one equation at a time as the caller sees fit."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from jax.extend import source_info_util
from jax.extend.core import ClosedJaxpr, Jaxpr, JaxprEqn, Literal, jaxprs_in_params


def bind(equation: JaxprEqn, inputs: Sequence[Any]) -> list[Any]:
    """Apply an equation as it is, under the names that it was traced under."""
    primitive, source = equation.primitive, equation.source_info
    names = source_info_util.current_name_stack() + source.name_stack
    with source_info_util.user_context(source.traceback, name_stack=names), equation.ctx.manager:
        results = primitive.bind(*inputs, **primitive.get_bind_params(equation.params))
    return list(results) if primitive.multiple_results else [results]


def replay(
    closed: ClosedJaxpr, inputs: Sequence[Any], apply: Callable[[JaxprEqn, list[Any]], Sequence[Any]]
) -> list[Any]:
    jaxpr = closed.jaxpr
    values = dict(zip([*jaxpr.constvars, *jaxpr.invars], [*closed.consts, *inputs], strict=True))
    last_use = {var: eqn for eqn in jaxpr.eqns for var in eqn.invars if not isinstance(var, Literal)}
    kept = {var for var in jaxpr.outvars if not isinstance(var, Literal)}

    def value(var: Any) -> Any:
        return var.val if isinstance(var, Literal) else values[var]

    for equation in jaxpr.eqns:
        values.update(zip(equation.outvars, apply(equation, list(map(value, equation.invars))), strict=True))
        for var in equation.invars:
            if not isinstance(var, Literal) and last_use[var] is equation and var not in kept:
                values.pop(var, None)
    return list(map(value, jaxpr.outvars))


def equations_in(jaxpr: Jaxpr) -> Iterator[JaxprEqn]:
    """Those of its loops, branches and calls too."""
    for equation in jaxpr.eqns:
        yield equation
        for inner in jaxprs_in_params(equation.params):
            yield from equations_in(inner)


def size_of(variable: Any) -> int:
    return math.prod(variable.aval.shape)
