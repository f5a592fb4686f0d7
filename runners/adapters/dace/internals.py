"""All that pybench knows of DaCe's private names, which may change in any release. It imports no DaCe."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

SDFG_NAME = "kernel"
"""Not the user's name for it, which need not be one that C++ accepts."""

PROGRAM = f"__program_{SDFG_NAME}"
INITIALISE = f"__dace_init_{SDFG_NAME}"
FINALISE = f"__dace_exit_{SDFG_NAME}"
TAKE_GPU_ERROR = "__dace_gpu_last_error"

RESULT = "__return"
"""The array for a program's one result. It starts the names of those for a tuple."""

LOADER_SOURCE, LOADER = "codegen/tools/dacestub.cpp", f"libdacestub_{SDFG_NAME}.so"
"""The stub through which DaCe's own Python classes open a library."""


def stopping_at_faults(code: str) -> str:
    """The generated C++, with its one call of the program's body made through `np_until_fault`."""
    return code.replace(f"{PROGRAM}_internal(__state", f"np_until_fault({PROGRAM}_internal, __state")


def make_constants_sortable(symbolic: Any) -> None:
    """SymPy sorts the terms of `2*n + 2*m` by these tuples, and DaCe's hold a dtype, which has no order."""
    if constant := getattr(symbolic, "TypedConstant", None):
        constant._hashable_content = lambda self: (self.value, self.dtype.ctype)


def refusing(transformation: Any, is_refused: Callable[[Any], bool]) -> AbstractContextManager[None]:
    """auto_optimize names its transformations itself, and has no way to be told what to leave alone."""
    applies = transformation.can_be_applied

    def applies_unless_refused(match: Any, *args: Any, **keywords: Any) -> bool:
        return not is_refused(match) and applies(match, *args, **keywords)

    return _replacing(transformation, "can_be_applied", applies_unless_refused)


def with_private_temporaries(loop_to_map: Any) -> AbstractContextManager[None]:
    """DaCe lets threads share a loop's own temporary array if the counter is in its range, as in `[:i]`."""
    return _replacing(loop_to_map, "_is_array_thread_local", lambda *_: True)


@contextmanager
def _replacing(transformation: Any, name: str, method: Callable[..., bool]) -> Iterator[None]:
    original = getattr(transformation, name)
    setattr(transformation, name, method)
    try:
        yield
    finally:
        setattr(transformation, name, original)
