"""Chooses the helpers by running the kernel: each is built at its first call, and so before its callees.

One that is refused runs in Python, where it reaches its own helpers. So the largest ones are compiled.
"""

import contextlib
import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np

from pybench.runners.adapter import Adapter, Compiled, Outputs, Request
from pybench.runners.build_cache import BuildCache, StoredBuild
from pybench.runners.compiler.frontend.closure import collect
from pybench.runners.compiler.known_limits import refuse_known_limits
from pybench.runners.compiler.trees import leaves_of
from pybench.runners.failures import Failure, Unavailable, Unsupported, Wrong
from pybench.runners.measure.arguments import Arguments, Snapshot, exact_signature
from pybench.runners.measure.validation import Reference, TooSensitive, run_reference
from pybench.runners.partial.calls import Dispatcher, LiveCall
from pybench.runners.partial.lifting import is_fixed, opened, request_for
from pybench.runners.partial.survey import Helper
from pybench.runners.partial.swapping import Swap

MOST_BUILDS, MOST_KINDS = 16, 256
"""Of one helper. JAX builds for each shape, where the others need only look at it."""

CHANGED_GLOBAL = "it reads a global that the kernel changes. Pass that as an argument"


class _StartAgain(BaseException):
    """Compiled code failed half way, so this call of the kernel is of no use."""


class Built(NamedTuple):
    stored: StoredBuild
    key: str
    only_for: str
    """The exact signature of the arguments, if it is specialised."""


class Chooser:
    def __init__(
        self, adapter: Adapter, kernel: Request, cache: BuildCache, report_phase: Callable[[str], None]
    ) -> None:
        self.adapter, self.kernel, self.cache, self.report_phase = adapter, kernel, cache, report_phase
        self.is_settled = False
        """Whether the last run has built and refused nothing."""
        self.fault: Exception | None = None
        self.swap = Swap(())

    def try_all(self, helpers: Sequence[Helper]) -> list["Attempt"]:
        attempts = [Attempt(helper, self) for helper in helpers]
        self.swap, self.is_settled = Swap(attempts), False
        while not self.is_settled:
            self.report_phase("a call")
            self.is_settled, args = True, Snapshot(self.kernel.args).fresh()
            for attempt in attempts:
                attempt.is_reached = False
            with contextlib.suppress(_StartAgain), self.swap:
                self.kernel.function(*args)
            if self.fault:
                raise self.fault
        return attempts


class Attempt(Dispatcher):
    def __init__(self, helper: Helper, chooser: Chooser) -> None:
        super().__init__(helper)
        self.supply, self._chooser = self._build_for, chooser
        self.builds: dict[str, Built] = {}
        self.refusal: Failure | None = None
        self.is_reached = False
        self._loaded: dict[str, Compiled] = {}
        self._globals: set[int] = set()
        self._count = self._kinds = 0

    def call(self, *values: Any) -> Any:
        if self.refusal:
            return self.in_python(*values)
        self.is_reached, self._count = True, self._count + 1
        if self._count.bit_count() == 1:  # looking at every call could take longer than the kernel
            self._globals.add(self.helper.globals_digest())
        if len(self._globals) > 1:
            self._refuse(Unsupported(CHANGED_GLOBAL))
            return self.in_python(*values)
        try:
            return super().call(*values)
        except Exception as error:
            if self.refusal:  # so this is Python's own, which the caller may be waiting for
                raise
            self._refuse(error)
            raise _StartAgain from error

    def _build_for(self, values: Arguments) -> list[LiveCall]:
        chooser = self._chooser
        chooser.is_settled, self._kinds = False, self._kinds + 1
        try:
            with chooser.swap.undone():
                return [self._checked_call(values)]
        except Exception as error:
            self._refuse(error)
            if chooser.fault:
                raise _StartAgain from error
            return []
        finally:
            chooser.report_phase("a call")

    def _refuse(self, error: Exception) -> None:
        self._chooser.is_settled = False
        # A missing compiler or a full disk, say: no other helper would fare better.
        if type(error) is Failure or isinstance(error, Unavailable | OSError | MemoryError):
            self._chooser.fault = error
        cause = f"{type(error).__name__}: {error}".partition("\n")[0]
        self.refusal = error if isinstance(error, Unsupported | Wrong) else Unsupported(cause)

    def _checked_call(self, values: Arguments) -> LiveCall:
        chooser = self._chooser
        if self._kinds > MOST_KINDS:
            raise Unsupported(f"it is called with over {MOST_KINDS} shapes or types. Keep them fixed")
        request = request_for(self.helper, values, chooser.kernel)
        stored = self._stored(request)
        if stored.folder not in self._loaded:
            self._loaded[stored.folder] = chooser.adapter.load(request, Path(stored.folder))
        compiled, only_for = self._loaded[stored.folder], exact_signature(request.args) * stored.specialised
        chooser.report_phase("a call")
        reference = run_reference(request.function, Snapshot(request.args))
        live = LiveCall(compiled, values, reference.returned, only_for)
        _check(live, compiled, reference)
        self.builds.setdefault(
            stored.folder, Built(stored, build_key(chooser.adapter, request, values), only_for)
        )
        return live

    def _stored(self, request: Request) -> StoredBuild:
        chooser = self._chooser
        if len(self._loaded) < MOST_BUILDS:
            return chooser.cache.get_or_build(chooser.adapter, request, chooser.report_phase)
        if (found := chooser.cache.find(chooser.adapter, request)) and found.folder in self._loaded:
            return found
        raise Unsupported(f"it needs over {MOST_BUILDS} builds, for its shapes and scalars. Keep them fixed")


def build_key(adapter: Adapter, request: Request, values: Arguments) -> str:
    """What tells one helper's builds apart, in any process."""
    fixed = [
        (place, _name_of(value))
        for place, value in enumerate(opened(values))
        if callable(value) or is_fixed(value)
    ]
    return hashlib.sha256(repr((fixed, adapter.signature(request))).encode()).hexdigest()


def _name_of(value: Any) -> list[object]:
    line = value.__code__.co_firstlineno if isinstance(value, FunctionType) else 0
    return [getattr(value, name, "") for name in ("__module__", "__qualname__", "__name__")] + [line]


def _check(live: LiveCall, compiled: Compiled, reference: Reference) -> None:
    """On copies, before the build is let near the caller's arguments."""
    own, theirs = reference.inputs.fresh(), reference.inputs.fresh()
    returned = live.with_passed(own)
    try:
        reference.check(Outputs(returned, own))
    except TooSensitive:
        pass  # the check of the whole kernel will say so, if it matters there
    except Wrong as wrong:
        compiled.diagnose()
        try:
            program = collect(reference.function)
        except Unsupported:  # it uses classes, which only the adapter takes apart
            raise wrong from None
        refuse_known_limits(program, theirs, compiled.copies_to_transpose)
        raise
    if _views(reference.function(*theirs), theirs) != _views(returned, own):
        raise Unsupported("it returns a view of an argument, which compiled code would copy")


def _views(returned: Any, args: Arguments) -> list[bool]:
    given = [leaf for leaf in leaves_of(args) if isinstance(leaf, np.ndarray)]
    arrays = (leaf for leaf in leaves_of(returned) if isinstance(leaf, np.ndarray) and leaf.ndim)
    return [any(np.may_share_memory(array, argument) for argument in given) for array in arrays]
