"""A kernel's stored source, cut into pieces for colouring."""

import itertools
from collections.abc import Iterator, Sequence

from pygments.lexers.python import PythonLexer
from pygments.token import Comment, Keyword, Number, String

from pybench.suite.store.latest import Result

_KINDS = {Comment: "comment", String: "string", Keyword: "keyword", Number: "number"}


def newest_source(results: Sequence[Result]) -> str:
    """A kernel's and its rivals', each from its newest run: an older run's may not be what was timed."""
    by_age = sorted(results, key=lambda result: result.run.info.started)
    newest = {result.measurement.case.kernel: result.run for result in by_age}
    sources = (run.info.kernels.get(kernel, {}).get("source") for kernel, run in newest.items())
    return "\n\n\n".join(text.replace("\r\n", "\n").rstrip() for text in sources if isinstance(text, str))


def highlighted(source: str) -> Iterator[tuple[str, str]]:
    """Each piece's kind, which is empty for plain text, and its text."""
    tokens = PythonLexer().get_tokens_unprocessed(source)
    for kind, run in itertools.groupby(tokens, lambda each: _kind(each[1])):
        yield kind, "".join(text for _, _, text in run)


def _kind(token: object) -> str:
    return next((kind for family, kind in _KINDS.items() if token in family), "")
