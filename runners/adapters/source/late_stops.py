"""Whether a translation may raise after it has written to an argument. Only then are copies kept."""

import ast
from collections.abc import Sequence

from pybench.runners.adapters.source import nodes
from pybench.runners.adapters.source.effects import roots_written


class _Found(Exception):
    pass


def stops_after_writing(functions: Sequence[ast.FunctionDef]) -> bool:
    """The kernel is the last of the typed `functions`."""
    by_name, entered = {function.name: function for function in functions}, set()

    def call(name: str, has_written: bool, counts: bool) -> None:
        if name in by_name and (name, has_written, counts) not in entered:
            entered.add((name, has_written, counts))
            run(by_name[name].body, has_written, counts)

    def run(block: Sequence[ast.AST], has_written: bool, counts: bool) -> bool:
        """`counts` is false in a helper that was handed none of the kernel's arguments to write to."""
        for node in block:
            if isinstance(node, ast.Raise | ast.Assert) and has_written:
                raise _Found
            if isinstance(node, ast.If):
                has_written = run([node.test], has_written, counts)
                has_written = run(node.body, has_written, counts) | run(node.orelse, has_written, counts)
                continue
            parts, before = _in_order(node), has_written
            has_written = run(parts, has_written, counts)
            if isinstance(node, ast.For | ast.While) and has_written != before:
                run(parts, has_written, counts)
            writes = counts and any(root.startswith("argument") for root in roots_written(node))
            if isinstance(node, ast.Call):
                call(nodes.dotted(node.func), has_written, writes)
            has_written |= writes
        return has_written

    try:
        call(functions[-1].name, False, True)
    except _Found:
        return True
    return False


def _in_order(node: ast.AST) -> list[ast.AST]:
    parts = list(ast.iter_child_nodes(node))
    return parts[::-1] if isinstance(node, ast.Assign | ast.AugAssign) else parts
