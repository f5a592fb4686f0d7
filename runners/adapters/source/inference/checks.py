"""What compiled code tests in every call, since it could not go on as Python does.

It raises NotImplementedError with the whole message, which the caller turns into `unsupported`.
"""

import ast
from functools import cache

from pybench.runners.adapters.source import nodes
from pybench.runners.adapters.source.frame import Frame
from pybench.runners.adapters.source.nodes import template, type_of
from pybench.runners.compiler.analyses.value_types import INT, is_optional
from pybench.runners.compiler.passes.integer_checks import OUTGROWS


def refusal(frame: Frame, reason: str) -> ast.stmt:
    return _raising(str(frame.unsupported(reason)))


def within_64_bits(frame: Frame, op: ast.operator, left: ast.expr, right: ast.expr) -> ast.expr:
    frame.note("Python integers are checked for overflow")
    return frame.call(
        _checked(
            ast.unparse(ast.BinOp(nodes.name("{0}"), op, nodes.name("{1}"))), str(frame.unsupported(OUTGROWS))
        ),
        [left, right],
    )


def not_none(frame: Frame, value: ast.expr) -> ast.expr:
    if not is_optional(type_of(value)):
        return value
    is_given, held = frame.items_of(value)
    assert frame.prelude is not None
    reason = "this is None, which a compiled kernel cannot return in place of a number. Use one such as -1"
    frame.prelude.append(ast.If(frame.expression("not _0", is_given), [refusal(frame, reason)], []))
    return held


def cannot_print(frame: Frame, call: ast.expr) -> bool:
    """Both compilers print plain values. Numba formats only integers, and Pythran needs to be told how."""
    if not (isinstance(call, ast.Call) and nodes.dotted(call.func) == "print"):
        return False
    for part in ast.walk(call):
        match part:
            case ast.FormattedValue(value, _, None) if frame.target.numba:
                if getattr(type_of(frame.visit(value)), "dtype", None) != INT.dtype:
                    return True
            case ast.FormattedValue(_, _, spec) if frame.target.numba or spec is None:
                return True
            case ast.BinOp(ast.Constant(str())) if frame.target.numba:
                return True
            case ast.Attribute(_, "format"):
                return True
    return bool(call.keywords) or frame.target.thorough


def _raising(message: str) -> ast.stmt:
    return nodes.marked(
        ast.Raise(template("NotImplementedError(_0)", ast.Constant(message)), None), "refusal"
    )


@cache
def _checked(operation: str, message: str) -> ast.FunctionDef:
    """`operation` is such as `{0} * {1}`."""
    rough = operation.replace("<< ", "* 2.0**").format("float(a)", "float(b)")
    lines = [f"if abs({rough}) >= 2.0**63: pass", f"return {operation.format('a', 'b')}"]
    (definition,) = ast.parse("\n ".join(["def checked(a, b):", *lines])).body
    assert isinstance(definition, ast.FunctionDef)
    definition.body[0] = nodes.changed(definition.body[0], body=[_raising(message)])
    return nodes.marked(definition, "library")
