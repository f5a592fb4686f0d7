"""Finds the statements under the `with` that a frame is entering."""

import ast
import copy
import dis
import linecache
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType, FrameType, NoneType

import psutil

from pybench.suite.errors import BadInput


@dataclass(frozen=True)
class Block:
    statements: tuple[ast.stmt, ...]
    """With their lines in the user's file, so that a traceback points there. Do not change them."""
    around: CodeType
    """The function, class body or module that holds the block."""

    @property
    def text(self) -> str:
        return "\n".join(map(ast.unparse, self.statements))

    @property
    def place(self) -> str:
        return f"{Path(self.around.co_filename).name}:{self.statements[0].lineno}"


def block_at(frame: FrameType) -> Block:
    code = frame.f_code
    # A module's loader may know its source where no file does, as in a zip archive.
    linecache.lazycache(code.co_filename, frame.f_globals)
    # Another loader, such as pytest's, may have rewritten the code, which then differs from any text.
    is_as_written = type(frame.f_globals.get("__loader__")) in (SourceFileLoader, NoneType)
    return _block_at(code, code.co_filename, frame.f_lasti, is_as_written)


def code_within(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from code_within(constant)


@lru_cache(maxsize=256)
def _block_at(code: CodeType, file: str, offset: int, is_as_written: bool) -> Block:
    """`file` is part of the cache's key, because equal code may come from different files."""
    so_far = [instruction for instruction in dis.get_instructions(code) if instruction.offset <= offset]
    entering = so_far[-1]
    for node in ast.walk(_tree(code, file, is_as_written)):
        if not isinstance(node, ast.With):
            continue
        if _is_at(node, entering):
            # Up to Python 3.12, every item is entered at the position of the whole statement.
            alike = [i for i in so_far if (i.opname, i.positions) == (entering.opname, entering.positions)]
            return Block(_under(node, (len(alike) - 1) % len(node.items)), code)
        for index, item in enumerate(node.items):
            if _is_at(item.context_expr, entering):
                return Block(_under(node, index), code)
    raise BadInput(
        f"there is no source to read for this block: {file} shows no `with` statement here. "
        "Write `with bench(...):` itself, in a file or a notebook cell"
    )


def _under(node: ast.With, index: int) -> tuple[ast.stmt, ...]:
    """In `with bench(), lock:` the lock is taken inside the block."""
    rest = copy.copy(node)
    rest.items = node.items[index + 1 :]
    return (rest,) if rest.items else tuple(node.body)


def _is_at(node: ast.stmt | ast.expr, instruction: dis.Instruction) -> bool:
    """Under `-X no_debug_ranges` an instruction knows only its line."""
    place = instruction.positions
    if place is None or place.col_offset is None:
        return place is not None and place.lineno == node.lineno
    return tuple(place) == (node.lineno, node.end_lineno, node.col_offset, node.end_col_offset)


def _tree(code: CodeType, file: str, is_as_written: bool) -> ast.Module:
    text = "".join(linecache.getlines(file))
    if not text:
        raise BadInput(
            f"there is no source to read for {file}, so the block cannot be timed. "
            "Put it in a file or a notebook cell"
        )
    if is_as_written and _may_have_changed(file) and not _compiles_to(text, code):
        linecache.checkcache(file)
        text = "".join(linecache.getlines(file))
        if not _compiles_to(text, code):
            raise BadInput(f"the source in {file} was edited after Python read it. Run or import it again")
    return ast.parse(text, file)


def _may_have_changed(file: str) -> bool:
    if linecache.cache.get(file, ())[1:2] == (None,):
        return False  # the text was handed over with the code, as a notebook's is
    try:
        return Path(file).stat().st_mtime > psutil.Process().create_time()
    except OSError:
        return False


def _compiles_to(text: str, code: CodeType) -> bool:
    try:
        return code in code_within(compile(text, code.co_filename, "exec", dont_inherit=True))
    except SyntaxError:
        return False
