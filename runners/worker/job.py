"""What the parent asks of a worker. Plain data, sent as JSON; the parent imports this and no framework."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any

from pybench.kernels.definition import Param

PAUSED = "its wait for a turn"
"""The phase of a worker that has stopped itself, for the parent to continue."""

LEVEL, SYSTEM = ALLOCATORS = ("level", "system")


@dataclass(frozen=True)
class Variant:
    """A framework with a set of adapter options. A bare framework is the variant without any."""

    name: str
    options: dict[str, Any] = field(default_factory=dict)
    passes: list[str] = field(default_factory=list)
    """Each is `FILE.py:FUNCTION`."""
    source: str | None = None
    """A file of hand ports."""

    @property
    def framework(self) -> str:
        return self.name.partition(":")[0]


@dataclass(frozen=True)
class Sampling:
    """How long one process samples: until the estimate is tight, within these bounds."""

    min_samples: int = 4
    max_samples: int = 30
    min_seconds: float = 0.05
    max_seconds: float = 1.0


@dataclass(frozen=True)
class Origin:
    """Where a worker gets the user's code, if not wherever Python would find it."""

    side: str = ""
    """The name of one side of a check. Its workers report which files they loaded."""
    folder: str = ""
    """The working folder."""
    redirect: dict[str, str] = field(default_factory=dict)
    """User's code under a folder named here is imported from the other folder instead."""
    modules: dict[str, list[str]] = field(default_factory=dict)
    """Each of these modules is looked for in its folders first."""
    watched: list[str] = field(default_factory=list)
    """Places among the libraries whose files are reported too."""


@dataclass(frozen=True)
class Job:
    task: str
    """The function to run, as `module:name`. It takes this job and a `report_phase` callback."""
    file: str = ""
    function: str = ""
    params: dict[str, Param] = field(default_factory=dict)
    dtype: str | None = None
    seed: int = 0
    variant: Variant = field(default_factory=lambda: Variant("numpy"))
    device: str = "cpu"
    threads: int = 1
    cores: list[int] = field(default_factory=list)
    sampling: Sampling = field(default_factory=Sampling)
    pauses: bool = False
    """Whether to stop between loading and timing."""
    alternates: bool = False
    """Whether to stop before each sample too, so that another process can take one."""
    cache: str = ""
    cache_salt: str = ""
    """Part of every cache key. A run that must not reuse earlier builds brings its own."""
    scratch: str = ""
    references: str = ""
    """The folder of NumPy's answers."""
    is_thorough: bool = False
    """Also do what a case needs only once: check a second input, and time the work around the call."""
    checked: bool = False
    """Build with the checks that `compile` and `export` need."""
    allocator: str = SYSTEM
    memory_limit: int = 0
    python: str | None = None
    origin: Origin = field(default_factory=Origin)
    extra: dict[str, Any] = field(default_factory=dict)
    """What only this task needs."""

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str | bytes) -> "Job":
        fields = json.loads(text)
        nested = {"variant": Variant, "sampling": Sampling, "origin": Origin}
        return cls(**fields | {name: kind(**fields[name]) for name, kind in nested.items()})
