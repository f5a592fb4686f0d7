"""A kernel's stored source, cut into pieces for colouring. It may be cut off, so it is not parsed."""

import keyword
import re
from collections.abc import Iterator, Sequence

from pybench.suite.store.latest import Result

_PIECES = re.compile(
    r"(?P<comment>#.*)"
    r"""|(?P<string>(?s:"{3}.*?"{3}|'{3}.*?'{3})|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')"""
    rf"|(?P<keyword>\b(?:{'|'.join(keyword.kwlist)})\b)"
    r"|(?P<number>\b\d[\d_]*(?:\.\d*)?(?:e[-+]?\d+)?j?)"
)


def newest_source(kernel: str, results: Sequence[Result]) -> str:
    """Empty where the newest run stored none: an older run's source may not be what was timed."""
    newest = max((result.run for result in results), key=lambda run: run.info.started)
    source = newest.info.kernels.get(kernel, {}).get("source")
    return source.replace("\r\n", "\n").rstrip() if isinstance(source, str) else ""


def highlighted(source: str) -> Iterator[tuple[str, str]]:
    """Each piece's kind, which is empty for plain text, and its text."""
    end = 0
    for match in _PIECES.finditer(source):
        yield "", source[end : match.start()]
        yield match.lastgroup or "", match[0]
        end = match.end()
    yield "", source[end:]
