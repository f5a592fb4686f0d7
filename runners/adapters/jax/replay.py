"""Evaluates a jaxpr one equation at a time, leaving it to the caller how each is applied."""

from collections.abc import Callable, Sequence
from typing import Any

from jax.extend import source_info_util
from jax.extend.core import ClosedJaxpr, JaxprEqn, Literal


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
