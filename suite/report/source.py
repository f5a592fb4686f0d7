"""A kernel's stored source, cut into pieces for colouring."""

import itertools
from collections.abc import Iterator, Sequence

from pygments.lexers.python import PythonLexer
from pygments.token import Comment, Keyword, Number, String

from pybench.suite.store.latest import Result

_KINDS = {Comment: "comment", String: "string", Keyword: "keyword", Number: "number"}


def newest_source(kernel: str, results: Sequence[Result]) -> str:
    """Empty where the newest run stored none: an older run's source may not be what was timed."""
    newest = max((result.run for result in results), key=lambda run: run.info.started)
    source = newest.info.kernels.get(kernel, {}).get("source")
    return source.replace("\r\n", "\n").rstrip() if isinstance(source, str) else ""


def highlighted(source: str) -> Iterator[tuple[str, str]]:
    """Each piece's kind, which is empty for plain text, and its text."""
    tokens = PythonLexer().get_tokens_unprocessed(source)
    for kind, run in itertools.groupby(tokens, lambda each: _kind(each[1])):
        yield kind, "".join(text for _, _, text in run)


def _kind(token: object) -> str:
    return next((kind for family, kind in _KINDS.items() if token in family), "")
