"""What the passes share."""

import ast
import copy
from dataclasses import replace

from pybench.runners.compiler.analyses.effects import is_repeatable
from pybench.runners.compiler.frontend.program import Program
from pybench.runners.compiler.syntax import FreshNames, name, placed


class Rewriter(ast.NodeTransformer):
    """A pass that takes one function at a time. It is given a copy, which it may change."""

    def __init__(self, program: Program, function: ast.FunctionDef) -> None:
        self.program = program
        self.fresh = FreshNames(function)
        self.notes: list[str] = []
        """For a rewrite that changes the work done."""

    @classmethod
    def apply(cls, program: Program) -> Program:
        functions, notes = [], list(program.notes)
        for function in program.functions:
            if any(map(cls.concerns, ast.walk(function))):
                rewriter = cls(program, function)
                function = ast.fix_missing_locations(rewriter.visit(copy.deepcopy(function)))
                notes += rewriter.notes
            functions.append(function)
        return replace(program, functions=tuple(functions), notes=tuple(dict.fromkeys(notes)))

    @staticmethod
    def concerns(node: ast.AST) -> bool:
        """A function with no such node is passed over, which saves copying it."""
        raise NotImplementedError

    def twice(self, node: ast.expr, wish: str) -> tuple[ast.expr, ast.expr]:
        """An expression that evaluates `node`, and one that gives the same value afterwards."""
        if is_repeatable(node):
            return node, copy.deepcopy(node)
        held = self.fresh(wish)
        return placed(ast.NamedExpr(ast.Name(held, ast.Store()), node), node), name(held)
