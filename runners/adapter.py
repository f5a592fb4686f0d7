"""What a framework must provide. Adding a framework is adding one `Adapter`.

Building and loading are separate steps because they happen in different processes: one build, made
beside other builds, serves every process that times it.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from pybench.runners.compiler.frontend.closure import collect
from pybench.runners.compiler.frontend.program import Program
from pybench.runners.compiler.pipeline import program_of, with_checks
from pybench.runners.compiler.trees import map_leaves
from pybench.runners.explanation import Inspection, Profile
from pybench.runners.failures import Unsupported
from pybench.runners.measure.arguments import Arguments, type_signature


@dataclass(frozen=True)
class Request:
    """One kernel, with example arguments that an adapter must not change."""

    function: Callable[..., Any]
    args: Arguments
    toolchain_folder: Path
    """Kept between builds, and shared by concurrent ones: the place for a precompiled header."""
    options: Mapping[str, Any] = field(default_factory=dict)
    passes: tuple[Callable[[Any], object], ...] = ()
    hand_port: bool = False
    """`function` was written for this framework, so it is compiled without translation."""
    kernel: Callable[..., Any] | None = None
    """For a hand port, the NumPy function that it stands for."""
    threads: int = 1
    platform: str = "cpu"
    device_index: int = 0
    checked: bool = False
    """The build will be called for real, so it must raise, with any exception, wherever NumPy would."""

    @property
    def unaided(self) -> bool:
        """The framework is to work alone, with its own defaults."""
        return self.options.get("unaided") is True

    @property
    def as_written(self) -> bool:
        return self.hand_port or self.unaided

    @cached_property
    def program(self) -> Program:
        if self.as_written:
            return collect(self.function)
        return with_checks(program_of(self.function)) if self.checked else program_of(self.function)


@dataclass(frozen=True)
class Build:
    notes: tuple[str, ...] = ()
    """What explains the time, such as each rewrite that was applied."""
    specialised: bool = False
    """The build holds only for these shapes and scalar values, not for all that share its signature."""
    rewritten: bool = False
    """The framework was given something other than the source as written, so the speed is not its alone."""
    warnings: tuple[str, ...] = ()
    """Notes that change what the user should believe or do. These are shown without --verbose."""


@dataclass(frozen=True)
class Outputs:
    """A call's results as NumPy values: what it returned, and every argument as it left it."""

    returned: Any
    arguments: Arguments


@dataclass(frozen=True)
class Terms:
    """What a caller must know of a build, to call it with other arguments of the same types."""

    written: tuple[Any, ...]
    """The arrays and lists that a call may write to."""
    stops_after_writing: bool
    """It may have written to them by the time that it raises."""
    fixed_shapes: bool = False
    fixed_numbers: tuple[Any, ...] = ()
    """An argument that has one of these values now must keep it."""


@dataclass(frozen=True)
class Export:
    terms: Terms
    needs: str = ""
    """What must be installed beside NumPy to call it."""
    needs_to_build: str = ""
    """The same for its `build.py`, if it has one."""
    overhead: str = ""
    """Why it may take longer than the build that `run` times, and what to do about that."""
    wrapper: Callable[[Callable[[Any], str]], str] | None = None
    """For pybench's own use: the source of what takes objects apart, given a way to spell a value."""


class Compiled(ABC):
    """A loaded build. Only `call` is timed."""

    repeatable: bool = True
    """False where a call uses up what `prepare` made, as a donated buffer is."""

    empty_call_seconds: float = 1e-6
    """Roughly what a call that does nothing costs. A time close to it earns a note."""

    copies_to_transpose: bool = False
    """It has no views with three or more axes reordered, so a write through one is lost."""

    checks_scalars: bool = False
    """`prepare` raises `OtherBuildNeeded` for scalars that a specialised build does not hold for."""

    transfer_seconds: float | None = None
    """How long it took to place one full set of arguments on the device, where they must be placed."""

    def prepare(self, args: Arguments) -> Any:
        """Get one call ready. The call may write to `args`.

        Between calls the runner restores the arrays that the kernel changes, in place, and prepares
        again. Several calls may be prepared before the first is made. A prepared call is made once,
        unless the kernel changes no argument and `repeatable` is true.
        """
        return args

    @abstractmethod
    def call(self, prepared: Any) -> Any:
        """Run the kernel, and return only when all of its work is done."""

    def outputs(self, prepared: Any, result: Any) -> Outputs:
        return Outputs(result, prepared)

    def run(self, args: Arguments) -> Outputs:
        """The three steps at once, for a caller who may have changed its arrays since the last call."""
        # New views, because `prepare` may take the same array to have the same contents as before.
        prepared = self.prepare(map_leaves(lambda x: x.view() if type(x) is np.ndarray else x, args))
        return self.outputs(prepared, self.call(prepared))

    def dispatch_seconds(self, prepared: Any) -> float | None:
        """For an asynchronous framework: make the call, and say how soon it returned, still unfinished."""
        return None

    def direct(self, args: Arguments) -> Callable[..., Any] | None:
        """A function that does all of `run` for such arguments at next to no cost, if it has one."""
        return None

    def terms(self, args: Arguments) -> Terms | None:
        """For `args`, which are like the request's. None unless it honours `Request.checked`."""
        return None

    def diagnose(self) -> None:  # noqa: B027 - optional
        """The answer was wrong. Raise `Unsupported` if a known limit of the framework explains it."""


class PlainCall(Compiled):
    """A function that takes and returns NumPy values, and writes to its arguments as NumPy does."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function

    def call(self, prepared: Any) -> Any:
        return self.function(*prepared)


class Adapter(ABC):
    """Methods raise `Unsupported`, `Unavailable` or `Failure`; any other exception is an `error` row."""

    packages: ClassVar[tuple[str, ...]] = ()
    """The distributions whose versions decide a build."""

    platforms: ClassVar[tuple[str, ...] | None] = ("cpu",)
    """Where it can run; the runner reports any other as unavailable. None: the adapter checks for itself."""

    stages: ClassVar[tuple[str, ...]] = ()
    """The keys of the `Inspection.stages` that `inspect` gives."""

    def signature(self, request: Request) -> str:
        """What decides the build besides source, options, passes, threads, device, versions and CPU.

        It is asked for on every cache hit, so it should not import the framework.
        """
        return type_signature(request.args)

    def translates(self, request: Request) -> bool:
        """Do what comes before the compiler, and raise as `build` would. False if that tells nothing."""
        return False

    def set_up(self, request: Request) -> None:  # noqa: B027 - optional
        """Import the framework and do its one-off work, which is kept out of the compile time."""

    @abstractmethod
    def build(self, request: Request, folder: Path) -> Build:
        """Compile into the empty `folder`. It is renamed afterwards: nothing may depend on its path."""

    @abstractmethod
    def load(self, request: Request, folder: Path) -> Compiled:
        """Open a finished build without compiling, usually in a fresh process and without `set_up`."""

    def inspect(self, request: Request, folder: Path) -> Inspection:
        """Compile afresh in the scratch `folder`, after `set_up`, and keep every stage."""
        raise Unsupported("this framework has no stages to show")

    def profile(self, request: Request, folder: Path) -> Profile | None:
        """Time the regions of one warm call, on copies of the arguments, after `set_up`.

        An instrumented build goes in the scratch `folder`, so it never supplies a benchmark's times.
        With None, or a profile without regions, the user is told that only the whole call can be timed.
        """
        return None

    def export(self, request: Request, folder: Path) -> Export:
        """Write, after `set_up`, modules of a package that does not import pybench.

        `_compiled.py` defines `call`, which takes the request's arguments and does what the kernel does, and
        `STOPS`, the exceptions with which it gives up. If there is a `build.py`, it is run first.
        """
        raise Unsupported("this framework cannot export its code. Use pybench.compile, or another framework")
