"""Gives arithmetic on single numbers NumPy's precision and meaning.

Left alone, both compilers widen float32 beside a Python float, and neither wraps a small integer.
"""

import ast

import numpy as np

from pybench.runners.adapters.source import nodes
from pybench.runners.adapters.source.frame import Frame
from pybench.runners.adapters.source.inference.coercion import coerced
from pybench.runners.adapters.source.inference.operations import Operation, operation_of
from pybench.runners.adapters.source.nodes import converted, settled, template, type_of, typed
from pybench.runners.adapters.source.rules import ufunc_helpers
from pybench.runners.compiler.analyses.dtypes import BITWISE, COMPARISONS, ufunc_for
from pybench.runners.compiler.analyses.value_types import Scalar, is_narrow, without_values

_ONLY_IN_NUMPY = {
    "numba": ("math.cbrt", "math.fmod"),
    "pythran": ("math.cbrt", "math.exp2", "math.isfinite", "math.log2", "cmath."),
}
_KEEP_THEIR_PRECISION = ("add", "subtract", "multiply", "negative")
_WHOLE_WORDS = ("add", "subtract", "multiply", "left_shift", "right_shift")


def scalar_operation(node: ast.expr, frame: Frame) -> ast.expr | None:
    operation = operation_of(node)
    if operation is None or not isinstance(operation.result, Scalar):
        return None
    if operation.name == "where":
        test, *choices = operation.operands
        body, orelse = (coerced(choice, operation.result) for choice in choices)
        return typed(ast.IfExp(test, body, orelse), operation.result)
    if helper := helper_for(operation, frame):
        frame.note(f"np.{operation.name} by a helper, for NumPy's meaning")
        call = frame.call(helper, in_numpy_precision(operation))
        return coerced(call, operation.result)
    if operation.name == "power" and operation.result.dtype.kind == "f" and _are_integers(operation):
        base, exponent = operation.operands
        return operation.with_operands([converted(base, operation.result.dtype), exponent])
    if operation.name == "invert" and operation.result.dtype.kind == "b":
        return typed(ast.UnaryOp(ast.Not(), operation.operands[0]), operation.result)
    if (at := _signed_beside_uint64(operation)) is not None:
        signed, operands = operation.operands[at], list(operation.operands)
        unsigned = [converted(x, np.dtype(np.uint64)) if x is signed else x for x in operands]
        below = getattr(np, operation.name)(*(-(x is signed) for x in operands))
        if (getattr(type_of(signed), "value", None) or 0) < 0:  # Pythran would try to convert it
            return typed(ast.Constant(bool(below)), operation.result)
        choice = template(f"{below} if _0 < 0 else _1", signed, settled(operation.with_operands(unsigned)))
        return typed(choice, operation.result)
    is_complex = operation.result.dtype.kind == "c" and not operation.result.weak
    if frame.target.numba and is_complex and isinstance(getattr(node, "op", None), ast.Div):
        return frame.expression("np.divide(_0, _1)", *operation.operands)  # Numba's `/` raises for a zero
    if not changes_precision(operation):
        return None
    frame.note(precision_note(operation))
    exact, dtype = settled(operation.with_operands(in_numpy_precision(operation))), operation.result.dtype
    keeps_dtype = operation.name in COMPARISONS or (
        dtype.kind in "fc" and operation.name in _KEEP_THEIR_PRECISION
    )
    # Neither compiler has a wider integer, and each cast is work for its passes.
    keeps_dtype |= dtype == np.uint64 and operation.name in (*_WHOLE_WORDS, *BITWISE)
    return exact if keeps_dtype else converted(exact, dtype)


def helper_for(operation: Operation, frame: Frame) -> ast.FunctionDef | None:
    """Our own version of an operation that the compiler lacks, or gets wrong, for this dtype."""
    helper = ufunc_helpers.helper_for(operation, frame.target)
    return None if helper is frame.definition else helper


def _signed_beside_uint64(operation: Operation) -> int | None:
    """The place of an integer that may be negative, in a comparison. The compilers would convert it."""
    dtypes = [found.dtype for found in operation.types]
    places = (at for at, x in enumerate(operation.types) if x.dtype.kind == "i")
    return next(places, None) if operation.name in COMPARISONS and np.uint64 in dtypes else None


def _are_integers(operation: Operation) -> bool:
    return all(found.dtype.kind == "i" for found in operation.types)


def changes_precision(operation: Operation) -> bool:
    """Whether a compiler's own promotion rules could give another answer than NumPy's."""
    dtypes = [found.dtype for found in operation.types]
    if operation.name.startswith("logical_") or operation.name in (*BITWISE, "invert"):
        return any(is_narrow(dtype) for dtype in dtypes)
    if all(dtype.kind == "b" for dtype in dtypes):
        return operation.name not in (*COMPARISONS, "where")
    return any(map(is_narrow, dtypes))


def precision_note(operation: Operation) -> str:
    is_float = any(found.dtype.kind in "fc" and is_narrow(found.dtype) for found in operation.types)
    return "casts keep NumPy's float32" if is_float else "casts keep NumPy's integer widths"


def in_numpy_precision(operation: Operation) -> list[ast.expr]:
    """The operands, with each scalar converted as NumPy converts it."""
    compares_integers = operation.name in COMPARISONS and operation.computed_in[0].kind in "iu"
    operands = []
    for place, (operand, dtype) in enumerate(zip(operation.operands, operation.computed_in, strict=True)):
        found = type_of(operand)
        is_square = operation.name == "power" and place == 1 and getattr(found, "value", None) == 2
        # NumPy compares integers by value, even where one would not fit in the other's dtype.
        wanted = np.dtype(np.int64) if compares_integers and dtype != np.uint64 else dtype
        operands.append(
            coerced(operand, Scalar(wanted)) if isinstance(found, Scalar) and not is_square else operand
        )
    return operands


def large_integer(node: ast.expr, frame: Frame) -> ast.expr | None:
    """Pythran has no literal beyond int64, such as the multiplier of a hash."""
    if not (frame.target.pythran and isinstance(node, ast.Constant) and isinstance(node.value, int)):
        return None
    if not 2**63 <= node.value < 2**64:
        return None
    high, low = divmod(node.value, 2**32)
    return settled(typed(template(f"np.uint64({high}) << np.uint64(32) | np.uint64({low})"), type_of(node)))


def math_in_double_precision(node: ast.expr, frame: Frame) -> ast.expr | None:
    """Python's math module works on floats, whatever it is given. What a compiler lacks of it, NumPy has."""
    if not (isinstance(node, ast.Call) and nodes.dotted(node.func).startswith(("math.", "cmath."))):
        return None
    if nodes.dotted(node.func).startswith(_ONLY_IN_NUMPY[frame.target.compiler]):
        home, _, name = nodes.dotted(node.func).partition(".")
        if (twin := ufunc_for(getattr(nodes.MODULES[home], name))) and twin.nin == len(node.args):
            frame.note(f"{home}.{name} through NumPy")
            dtype = np.dtype(float if home == "math" else complex)
            operands = [coerced(arg, Scalar(dtype)) for arg in node.args]
            return frame.expression(f"np.{twin.__name__}({', '.join(['_0', '_1'][: twin.nin])})", *operands)
    args = []
    for arg in node.args:
        found = without_values(type_of(arg))
        is_narrow_scalar = isinstance(found, Scalar) and is_narrow(found.dtype)
        args.append(converted(arg, np.dtype(type(found.dtype.type(0).item()))) if is_narrow_scalar else arg)  # type: ignore[union-attr]
    return settled(nodes.changed(node, args=args))
