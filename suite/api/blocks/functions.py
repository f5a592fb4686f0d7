"""Turns a block into a function of its variables, so that it can be run again and rebinds none of them."""

import ast
import copy
import itertools
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from types import CellType, FunctionType
from typing import Any

from pybench.suite.api.blocks.source import Block, code_within
from pybench.suite.errors import BadInput

_TEMPLATE = """
def outer({cells}):
    def block(_pybench_values):
        {declarations}
        [{names}] = _pybench_values
"""
_SCOPES = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda | ast.ClassDef


@dataclass(frozen=True)
class Scope:
    """Where a block's names come from. Those in neither `names` nor `cells` are read from `globals`."""

    names: Sequence[str]
    globals: dict[str, Any]
    shared_globals: Sequence[str] = ()
    """Assigned in `globals` itself, because a function that the block calls uses them too."""
    cells: Mapping[str, CellType] = field(default_factory=dict)


def standalone(block: Block) -> Block:
    """The block without what ties it to the loop, the function and the class around it."""
    module = ast.Module(copy.deepcopy(list(block.statements)), [])
    _Jumps(block).visit(module)
    _ClassNames(block).visit(module)
    return Block(tuple(ast.fix_missing_locations(module).body), block.around)


def as_function(block: Block, scope: Scope) -> Callable[[Sequence[Any]], Any]:
    """It takes the values of `scope.names` as one sequence, so the timer calls it with nothing between."""
    declarations = [f"nonlocal {name}" for name in scope.cells]
    declarations += [f"global {name}" for name in scope.shared_globals]
    module = ast.parse(
        _TEMPLATE.format(
            cells=", ".join(scope.cells), declarations="; ".join(declarations), names=", ".join(scope.names)
        )
    )
    _, inner = (node for node in ast.walk(module) if isinstance(node, ast.FunctionDef))
    inner.body += block.statements
    try:
        compiled = compile(ast.fix_missing_locations(module), block.around.co_filename, "exec")
    except SyntaxError as error:
        raise BadInput(f"{block.place}: the block cannot be repeated: {error.msg}. Move that out") from None
    code = next(code for code in code_within(compiled) if code.co_name == "block")
    return FunctionType(code, scope.globals, closure=tuple(scope.cells[name] for name in code.co_freevars))


def names_read(block: Block) -> list[str]:
    """The names that the block may read before it has assigned them."""
    reader = _Reader()
    reader.visit_all(block.statements)
    return list(reader.read)


def names_assigned(block: Block) -> set[str]:
    nodes = (node for statement in block.statements for node in ast.walk(statement))
    return {node.id for node in nodes if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load)}


class OwnStatements(ast.NodeTransformer):
    """Rewrites the block itself, and leaves alone the functions and classes that it defines."""

    def visit(self, node: ast.AST) -> Any:
        return node if isinstance(node, _SCOPES) else super().visit(node)


class _Jumps(OwnStatements):
    def __init__(self, block: Block) -> None:
        self._block, self._loops = block, 0

    def _loop(self, node: ast.For | ast.While) -> ast.AST:
        otherwise, node.orelse = node.orelse, []
        self._loops += 1
        self.generic_visit(node)
        self._loops -= 1
        node.orelse = list(map(self.visit, otherwise))
        return node

    def _jump(self, node: ast.stmt) -> ast.AST:
        return node if self._loops else ast.copy_location(ast.Return(), node)

    def _declaration(self, node: ast.stmt) -> ast.AST:
        return ast.copy_location(ast.Pass(), node)

    def _suspension(self, node: ast.AST) -> ast.AST:
        raise BadInput(f"{self._block.place}: a block that yields or awaits cannot be timed. Move that out")

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        plain = ast.Assign([node.target], node.value) if node.value else ast.Pass()
        return self.generic_visit(ast.copy_location(plain, node))

    visit_For = visit_While = _loop
    visit_Break = visit_Continue = _jump
    visit_Global = visit_Nonlocal = _declaration
    visit_Yield = visit_YieldFrom = visit_Await = visit_AsyncFor = visit_AsyncWith = _suspension


class _ClassNames(ast.NodeTransformer):
    """Spells out `super()` and `self.__private`, which mean something only inside their class."""

    def __init__(self, block: Block) -> None:
        self._code = block.around
        parts = self._code.co_qualname.split(".")
        classes = [name for name, after in itertools.pairwise(parts) if "<" not in name + after]
        self._prefix = f"_{classes[-1].lstrip('_')}" if classes else ""

    def _mangled(self, name: str) -> str:
        return self._prefix + name if name.startswith("__") and not name.endswith("__") else name

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        return node

    def visit_Name(self, node: ast.Name) -> ast.AST:
        node.id = self._mangled(node.id)
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        node.attr = self._mangled(node.attr)
        return self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if getattr(node.func, "id", "") == "super" and not node.args and self._code.co_argcount:
            node.args = [ast.Name(name, ast.Load()) for name in ("__class__", self._code.co_varnames[0])]
        return self.generic_visit(node)


class _Reader(ast.NodeVisitor):
    """Visits in the order of execution. What a branch or an inner scope assigns is forgotten after it."""

    def __init__(self) -> None:
        self.read: dict[str, None] = {}
        self._assigned: set[str] = set()

    def visit_all(self, nodes: Iterable[ast.AST]) -> None:
        before = set(self._assigned)
        for node in nodes:
            self.visit(node)
        self._assigned = before

    def generic_visit(self, node: ast.AST) -> None:
        for name, value in ast.iter_fields(node):
            children = [v for v in (value if isinstance(value, list) else [value]) if isinstance(v, ast.AST)]
            if name in ("body", "orelse", "handlers", "cases"):
                self.visit_all(children)
            else:
                for child in children:
                    self.visit(child)

    def visit_Name(self, node: ast.Name) -> None:
        if isinstance(node.ctx, ast.Store):
            self._assigned.add(node.id)
        elif node.id not in self._assigned:
            self.read[node.id] = None

    def visit_Assign(self, node: ast.Assign) -> None:
        for part in (node.value, *node.targets):
            self.visit(part)

    def visit_NamedExpr(self, node: ast.NamedExpr) -> None:
        self.visit_all([node.value, node.target])

    def visit_AugAssign(self, node: ast.AugAssign) -> None:
        self.visit(ast.Name(node.target.id, ast.Load()) if isinstance(node.target, ast.Name) else node.target)
        self.visit(node.value)

    def visit_For(self, node: ast.For) -> None:
        self.visit_all([node.iter, node.target, *node.body])
        self.visit_all(node.orelse)

    def _comprehension(self, node: ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp) -> None:
        loops = [part for loop in node.generators for part in (loop.iter, loop.target, *loop.ifs)]
        self.visit_all(loops + ([node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]))

    def _function(self, node: ast.FunctionDef | ast.Lambda) -> None:
        own = [ast.Name(arg.arg, ast.Store()) for arg in ast.walk(node.args) if isinstance(arg, ast.arg)]
        body = node.body if isinstance(node.body, list) else [node.body]
        self.visit_all([*getattr(node, "decorator_list", ()), node.args, *own, *body])

    visit_ListComp = visit_SetComp = visit_GeneratorExp = visit_DictComp = _comprehension
    visit_FunctionDef = visit_Lambda = _function
