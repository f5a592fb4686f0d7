"""The rules for statements, but for loops."""

import ast
from functools import partial

from pybench.runners.adapters.dace.lowering.branches import branch
from pybench.runners.adapters.dace.lowering.elementwise import assign
from pybench.runners.adapters.dace.lowering.errors import Inexpressible
from pybench.runners.adapters.dace.lowering.expressions import test_of
from pybench.runners.adapters.dace.lowering.inlining import calls_user_code, define
from pybench.runners.adapters.dace.lowering.interpreter import RAISED, Interpreter, rule
from pybench.runners.adapters.dace.lowering.iteration import extend
from pybench.runners.adapters.dace.lowering.lists import FixedList, StoredList
from pybench.runners.adapters.dace.lowering.memory import settle
from pybench.runners.adapters.dace.lowering.operators import operate
from pybench.runners.adapters.dace.lowering.subscripts import get_item, set_item
from pybench.runners.adapters.dace.lowering.targets import bind
from pybench.runners.adapters.dace.lowering.values import Array, Value, View, as_scalar


@rule(ast.Pass, ast.Delete)
def _nothing(it: Interpreter, node: ast.Pass | ast.Delete) -> None:
    if not all(isinstance(target, ast.Name) for target in getattr(node, "targets", [])):
        raise Inexpressible("only a name can be deleted. Take a slice instead")


@rule(ast.Expr)
def _expression(it: Interpreter, node: ast.Expr) -> None:
    it.evaluate(node.value)


@rule(ast.Assign)
def _assign(it: Interpreter, node: ast.Assign) -> None:
    value = it.evaluate(node.value)
    if len(node.targets) > 1 or calls_user_code(it, node.targets[0]):
        value = settle(it.b, value)
    for target in node.targets:
        bind(it, target, value)


@rule(ast.AnnAssign)
def _annotated(it: Interpreter, node: ast.AnnAssign) -> None:
    if node.value:
        bind(it, node.target, it.evaluate(node.value))


@rule(ast.AugAssign)
def _update(it: Interpreter, node: ast.AugAssign) -> None:
    b = it.b

    def updated(old: Value) -> Value:
        if isinstance(old, list | StoredList):
            raise Inexpressible("this list takes no augmented assignment. Use append")
        old = settle(b, old) if calls_user_code(it, node.value) else old
        return operate(b, type(node.op), old, it.evaluate(node.value))

    if isinstance(node.target, ast.Subscript):
        owner, key = it.evaluate(node.target.value), settle(b, it.evaluate(node.target.slice))
        old = get_item(b, owner, key)
        if isinstance(old, View):
            assign(b, old, updated(old))
        else:
            set_item(b, owner, key, updated(old))
    elif isinstance(old := it.evaluate(node.target), Array):
        assign(b, old, updated(old))
    elif isinstance(old, FixedList | StoredList) and isinstance(node.op, ast.Add):
        more = it.evaluate(node.value)
        if isinstance(more, Array):  # NumPy takes over, and adds element by element
            bind(it, node.target, operate(b, ast.Add, old, more))
        else:
            extend(b, old, more)
    else:
        bind(it, node.target, updated(old))


@rule(ast.If)
def _if(it: Interpreter, node: ast.If) -> None:
    arms = partial(it.execute, node.body), partial(it.execute, node.orelse)
    branch(it, test_of(it, node.test), *arms, it.frame.liveness.needed(node))


@rule(ast.FunctionDef)
def _definition(it: Interpreter, node: ast.FunctionDef) -> None:
    it.frame.variables[node.name] = define(it, node)


@rule(ast.With)
def _with(it: Interpreter, node: ast.With) -> None:
    if not all(ast.unparse(item.context_expr).startswith("np.errstate(") for item in node.items):
        raise Inexpressible("only `with np.errstate(...)` is lowered. Move this out of the kernel")
    it.execute(node.body)


@rule(ast.Assert)
def _assert(it: Interpreter, node: ast.Assert) -> None:
    holds = as_scalar(test_of(it, node.test))
    reason = (
        it.evaluate(node.msg) if node.msg and it.frame.is_prelude else "an assertion fails. Check the inputs"
    )
    if not holds.known:
        it.b.require(holds.expr, reason)


@rule(ast.Raise)
def _raise(it: Interpreter, node: ast.Raise) -> None:
    if it.frame.is_prelude:
        assert isinstance(node.exc, ast.Call)
        raise Inexpressible(it.evaluate(node.exc.args[0]))
    it.b.fail("the kernel raises an exception. Check the inputs")
    it.frame.variables[RAISED] = True
