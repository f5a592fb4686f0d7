"""Puts OpenMP's directives into a syntax tree as strings, which Pythran reads as it does `#omp` comments."""

import ast
import linecache
import re
from collections.abc import Callable

from pybench.runners.compiler.frontend.program import LINES_PER_FILE, Program
from pybench.runners.compiler.syntax import mark_of

_DIRECTIVE = re.compile(r"""\s*(?:#\s*|["'])(omp\s[^"'\n]+)""")


def restore(module: ast.Module, program: Program) -> bool:
    """A hand port's own. Says whether there were any."""
    return _insert(module, lambda statement: _written_above(statement, program))


def vectorise_totals(module: ast.Module) -> None:
    """For the loops of a translation that may accumulate in any order."""

    def above(loop: ast.stmt) -> list[str]:
        clauses = [f" reduction({operator}:{name})" for name, operator in mark_of(loop, "vectors") or ()]
        if clauses:  # g++ vectorises two totals only if each is updated by `+=`
            assert isinstance(loop, ast.For)
            loop.body = list(map(_augmented, loop.body))
        return [f"omp simd{''.join(clauses)}"] if clauses else []

    _insert(module, above)


def _augmented(statement: ast.stmt) -> ast.stmt:
    match statement:
        case ast.Assign([ast.Name(total) as target], ast.BinOp(ast.Name(left), ast.Add() as op, term)):
            return (
                ast.copy_location(ast.AugAssign(target, op, term), statement) if left == total else statement
            )
    return statement


def _insert(module: ast.Module, above: Callable[[ast.stmt], list[str]]) -> bool:
    found = False
    for parent in list(ast.walk(module))[1:]:
        for field in ("body", "orelse"):
            if isinstance(block := getattr(parent, field, None), list):
                with_directives: list[ast.stmt] = []
                for node in block:
                    with_directives += [
                        ast.copy_location(ast.Expr(ast.Constant(x)), node) for x in above(node)
                    ]
                    with_directives.append(node)
                found |= len(with_directives) > len(block)
                setattr(parent, field, with_directives)
    return found


def _written_above(statement: ast.stmt, program: Program) -> list[str]:
    file, line = divmod(statement.lineno, LINES_PER_FILE)
    directives: list[str] = []
    for text in reversed(linecache.getlines(program.files[file])[: line - 1]):
        if match := _DIRECTIVE.match(text):
            directives.insert(0, match[1].strip())
        elif text.strip() and not text.lstrip().startswith("#"):
            break
    return directives
