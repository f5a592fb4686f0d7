"""Room to walk deep syntax trees. A sum of 400 terms is 400 levels deep, and each takes several calls."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

_LIMIT = 20_000  # Python compiles about 3,000 levels, and the usual stack of 8 MB holds this many calls


@contextmanager
def room_to_recurse() -> Iterator[None]:
    """Also a decorator."""
    before = sys.getrecursionlimit()
    sys.setrecursionlimit(max(before, _LIMIT))
    try:
        yield
    finally:
        sys.setrecursionlimit(before)
