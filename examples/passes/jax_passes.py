"""A StableHLO pass that computes half-integer powers, such as r ** -1.5, from a square root.

XLA calls the C library's `pow` for each element, while square roots and products are vectorised. The
last bit or two may differ, and so does the sign or NaN at -0.0 and -inf. Try it on the bundled `nbody`:

    # pybench.toml
    [variants."jax:roots"]
    passes = ["examples/passes/jax_passes.py:powers_by_square_root"]

    pybench run --kernel nbody --frameworks jax,jax:roots
"""

from typing import Any

import numpy as np
from jax.extend.mlir import ir
from jax.extend.mlir.dialects import stablehlo

LARGEST_EXPONENT = 8


def powers_by_square_root(module: Any) -> None:
    for power in operations(module, "stablehlo.power"):
        base, exponent = power.operands[0], constant_behind(power.operands[1])
        if exponent is None or exponent % 1 != 0.5 or abs(exponent) > LARGEST_EXPONENT:
            continue
        with ir.InsertionPoint(power), power.location:
            if exponent < 0:
                base = stablehlo.divide(ones_like(base), base)
            result = stablehlo.sqrt(base)
            for _ in range(int(abs(exponent))):
                result = stablehlo.multiply(result, base)
        power.results[0].replace_all_uses_with(result)
        power.erase()


def operations(module: Any, name: str) -> list[Any]:
    """Collected first, because a module must not change while it is walked."""
    found = []

    def visit(operation: Any) -> Any:
        if operation.name == name:
            found.append(operation)
        return ir.WalkResult.ADVANCE

    module.operation.walk(visit)
    return found


def constant_behind(value: Any) -> float | None:
    """The real number that fills `value`, if one does."""
    name = getattr(value.owner, "name", None)
    if name == "stablehlo.broadcast_in_dim":
        return constant_behind(value.owner.operands[0])
    if name != "stablehlo.constant" or not isinstance(value.type.element_type, ir.FloatType):
        return None
    numbers = np.unique(value.owner.attributes["value"])
    return float(numbers[0]) if len(numbers) == 1 else None


def ones_like(value: Any) -> Any:
    one = ir.FloatAttr.get(value.type.element_type, 1.0)
    return stablehlo.constant(ir.DenseElementsAttr.get_splat(value.type, one))
