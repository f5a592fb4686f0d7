"""Splits a program into the loops that stay in Python, and the parts between them that are whole graphs.

    def kernel(u, steps):               def part(u):
        for _ in range(steps):              u[1:] += u[:-1]
            u[1:] += u[:-1]
                                        def kernel(u, steps):
                                            for _ in range(steps):
                                                part(u)

Python is left with counting, and with the jumps that end a loop or an iteration. It computes nothing.
"""

import ast
import itertools
from collections.abc import Iterable

from pybench.runners.adapters.torch.loops import IN_PYTHON
from pybench.runners.compiler.analyses import liveness, names
from pybench.runners.compiler.analyses.effects import writes
from pybench.runners.compiler.frontend.program import Program
from pybench.runners.compiler.passes.named_expressions import NamedExpressions
from pybench.runners.compiler.passes.rewriting import Rewriter
from pybench.runners.compiler.syntax import FreshNames, changed, definition, dotted, mark_of, name, placed

Block = list[ast.stmt]

_ITERATORS = ("range", "enumerate", "zip", "reversed")
_NESTED_CALL = "Python must run a loop here, which a graph cannot hold. Move the loop into the kernel"


class Split:
    def __init__(self, program: Program) -> None:
        self._program, self._drivers, self._locals = program, set[str](), names.Names()
        for function in program.functions:
            if self._is_in_python(function):
                self._drivers.add(function.name)
        functions = NamedExpressions.apply(self._with_named_calls()).copied_functions()
        self._fresh = FreshNames(*functions)
        self.parts: list[ast.FunctionDef] = []
        functions = list(map(self._function, functions))
        self.module = ast.Module([*self.parts, *functions], [])

    def _with_named_calls(self) -> Program:
        """A helper with a loop in Python cannot be called from a graph, so its call becomes a statement."""
        drivers = self._drivers

        class NamedCalls(Rewriter):
            concerns = staticmethod(self._is_in_python)

            def visit_Call(self, node: ast.Call) -> ast.expr:
                self.generic_visit(node)
                return self.twice(node, "result")[0] if dotted(node.func) in drivers else node

        return NamedCalls.apply(self._program)

    def _function(self, function: ast.FunctionDef) -> ast.FunctionDef:
        if function.name not in (self._program.entry, *self._drivers):
            return function
        self._locals = names.local(function)
        liveness.annotate(function.body)
        # A part takes each variable that it may leave as it was, and that may have no value yet.
        unset = sorted(self._locals - {x.arg for x in ast.walk(function.args) if isinstance(x, ast.arg)})
        start = [_statement(f"{' = '.join(unset)} = None", function)] if unset else []
        return changed(function, body=[*start, *self._block(function.body)])

    def _is_in_python(self, node: ast.AST) -> bool:
        return any(mark_of(x, IN_PYTHON) or dotted(x) in self._drivers for x in ast.walk(node))

    def _block(self, block: Block, is_inner: bool = False) -> Block:
        has_loops, done = is_inner or any(map(self._is_in_python, block)), Block()
        if not has_loops:
            return [placed(ast.Return(self._part(block, [])), block[0])]
        for stays, group in itertools.groupby(block, lambda node: self._is_in_python(node) or _jumps(node)):
            statements = list(group)
            done += map(self._control, statements) if stays else [self._straight(statements)]
        return done

    def _straight(self, block: Block) -> ast.stmt:
        results = sorted((names.assigned(*block) | names.defined(*block)) & liveness.live_after(block[-1]))
        call = ast.unparse(self._part(block, results))
        return _statement(f"{', '.join(results)}, = {call}" if results else call, block[0])

    def _control(self, node: ast.stmt) -> ast.stmt:
        match node:
            case ast.For(_, items, body, orelse):
                return changed(node, iter=self._value(items), **self._branches(body, orelse))
            case ast.While(test, body, orelse) | ast.If(test, body, orelse):
                return changed(node, test=self._value(test), **self._branches(body, orelse))
            case ast.Break() | ast.Continue() | ast.Return(None):
                return node
            case ast.Return(ast.expr() as value) | ast.Expr(value):
                return changed(node, value=self._value(value))
            case ast.Assign(targets, value) if not writes(ast.Tuple(targets), []):
                return changed(node, value=self._value(value))
        raise self._program.unsupported(node, _NESTED_CALL)

    def _branches(self, body: Block, orelse: Block) -> dict[str, Block]:
        return {"body": self._block(body, True), "orelse": self._block(orelse, True)}

    def _value(self, node: ast.expr) -> ast.expr:
        if _is_free(node):
            return node
        if isinstance(node, ast.Call) and dotted(node.func) in (*self._drivers, *_ITERATORS):
            keywords = [changed(keyword, value=self._value(keyword.value)) for keyword in node.keywords]
            return changed(node, args=list(map(self._value, node.args)), keywords=keywords)
        if isinstance(node, ast.Tuple):
            return changed(node, elts=list(map(self._value, node.elts)))
        if self._is_in_python(node):
            raise self._program.unsupported(node, _NESTED_CALL)
        return self._part([placed(ast.Return(node), node)], [])

    def _part(self, block: Block, results: Iterable[str]) -> ast.expr:
        """Defines it, and gives its call."""
        before = _statement("pass", block[0])
        ending = [_statement(f"return {', '.join(results)},", block[-1])] if results else []
        liveness.annotate([before, *(body := [*block, *ending])])
        parameters = sorted(liveness.live_after(before) & self._locals)
        part = definition(self._fresh("part"), body, block[0])
        part.args = changed(part.args, args=[ast.arg(each) for each in parameters])
        self.parts.append(part)
        return ast.Call(name(part.name), [name(each) for each in parameters], [])


def _jumps(node: ast.AST) -> bool:
    """Out of itself."""
    if isinstance(node, ast.For | ast.While):
        return any(isinstance(each, ast.Return) for each in names.in_scope(node))
    branches = [*node.body, *node.orelse] if isinstance(node, ast.If) else []
    return isinstance(node, ast.Return | ast.Break | ast.Continue) or any(map(_jumps, branches))


def _is_free(node: ast.expr, is_bound: bool = False) -> bool:
    """Whether it works on no array's contents. The bounds of a range are whole numbers."""
    match node:
        case ast.Name() | ast.Constant() | ast.UnaryOp(_, ast.Constant()):
            return True
        case ast.Attribute(ast.Name(), "shape") | ast.Call(ast.Name("len"), [ast.Name()]):
            return True
        case ast.Subscript(ast.Attribute(ast.Name(), "shape"), index):
            return _is_free(index)
        case ast.BinOp(left, _, right):
            return is_bound and _is_free(left, True) and _is_free(right, True)
        case ast.Call(ast.Name("range"), bounds):
            return all(_is_free(bound, True) for bound in bounds)
    return False


def _statement(text: str, like: ast.AST) -> ast.stmt:
    (statement,) = ast.parse(text).body
    return ast.increment_lineno(statement, getattr(like, "lineno", 1) - 1)
