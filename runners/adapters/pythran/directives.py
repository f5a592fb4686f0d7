"""Puts a hand port's `#omp` comments back into its syntax tree, which has no place for comments."""

import ast
import linecache
import re

from pybench.runners.compiler.frontend.program import LINES_PER_FILE, Program

_DIRECTIVE = re.compile(r"""\s*(?:#\s*|["'])(omp\s[^"'\n]+)""")


def restore(module: ast.Module, program: Program) -> bool:
    """Each goes in as a string statement, which Pythran reads alike. Says whether there were any."""
    found = False
    for parent in list(ast.walk(module))[1:]:
        for field in ("body", "orelse"):
            if isinstance(block := getattr(parent, field, None), list):
                restored = [new for old in block for new in (*_directives_above(old, program), old)]
                found |= len(restored) > len(block)
                setattr(parent, field, restored)
    return found


def _directives_above(statement: ast.stmt, program: Program) -> list[ast.stmt]:
    file, line = divmod(statement.lineno, LINES_PER_FILE)
    directives: list[ast.stmt] = []
    for text in reversed(linecache.getlines(program.files[file])[: line - 1]):
        if match := _DIRECTIVE.match(text):
            directives.insert(0, ast.copy_location(ast.Expr(ast.Constant(match[1].strip())), statement))
        elif text.strip() and not text.lstrip().startswith("#"):
            break
    return directives
