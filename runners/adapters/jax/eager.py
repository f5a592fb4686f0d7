"""Runs the translation without `jit`: one dispatch for each operation, and control flow in Python."""

from typing import Any

import jax
import jax.numpy as jnp
from jax.extend.core import JaxprEqn

from pybench.runners.adapter import Request
from pybench.runners.adapters.jax.calls import DeviceCall
from pybench.runners.adapters.jax.compilation import trace
from pybench.runners.adapters.jax.replay import bind, replay


def load(request: Request, device: Any) -> DeviceCall:
    traced = trace(request)

    def program(*inputs: Any) -> list[Any]:
        with jax.default_device(device):
            # An input may be the caller's own memory, which a result must not be.
            results = replay(traced.jaxpr, inputs, _apply)
            return [jnp.array(x) if any(x is y for y in inputs) else jnp.asarray(x) for x in results]

    call = DeviceCall(program, traced.convention, device, donates=False)
    call.empty_call_seconds = 2e-5
    return call


def _apply(equation: JaxprEqn, inputs: list[Any]) -> list[Any]:
    name, params = equation.primitive.name, equation.params
    if name == "cond":
        return replay(params["branches"][int(inputs[0])], inputs[1:], _apply)
    if name != "while":
        return bind(equation, inputs)
    first, second = params["cond_nconsts"], params["cond_nconsts"] + params["body_nconsts"]
    carried = inputs[second:]
    while replay(params["cond_jaxpr"], [*inputs[:first], *carried], _apply)[0]:
        carried = replay(params["body_jaxpr"], [*inputs[first:second], *carried], _apply)
    return carried
