"""What `inspect` and `profile` learn from a framework. `None` is "unknown", which is never shown as 0."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Buffer:
    """An intermediate array that the compiled code keeps in memory."""

    name: str
    dtype: str
    shape: list[int]
    size_bytes: int
    location: str = ""
    """The user's `file.py:line` that gives rise to it, where that is known."""


@dataclass(frozen=True)
class Inspection:
    stages: dict[str, str]
    """The text of each stage, in the compiler's order, starting with "source"."""
    stage_seconds: dict[str, float | None] = field(default_factory=dict)
    """Compile time under the keys "trace", "lower", "optimise" and "back end"."""
    code_bytes: int | None = None
    temporary_bytes: int | None = None
    flops: float | None = None
    bytes_accessed: float | None = None
    buffers: list[Buffer] | None = None
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Region:
    """One stretch of time inside a call."""

    name: str
    start_s: float
    """Since the call began."""
    seconds: float
    location: str = ""
    count: int = 1
    """More than 1 where many short executions are added up, as a loop's are."""


@dataclass(frozen=True)
class Profile:
    """One warm call."""

    seconds: float
    regions: list[Region] = field(default_factory=list)
    counters: dict[str, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
