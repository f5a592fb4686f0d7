"""How one block will be timed."""

from dataclasses import dataclass, field
from typing import Any

from pybench.runners.measure.timing import Timer
from pybench.suite.api.blocks.functions import as_function
from pybench.suite.api.blocks.replay import Replay


@dataclass(frozen=True)
class Plan:
    timer: Timer
    set_up: str
    timed_code: str
    notes: tuple[str, ...] = ()
    facts: dict[str, Any] = field(default_factory=dict)
    """For a block that uses JAX: `jitted`, and what the compiler reports."""
    device: str = "cpu"


def as_written(replay: Replay) -> Plan:
    timer = replay.timer(as_function(replay.block, replay.scope))
    return Plan(timer, describe_variables(replay), replay.block.text)


def describe_variables(replay: Replay) -> str:
    def kind(value: Any) -> str:
        is_array = isinstance(getattr(value, "shape", None), tuple) and hasattr(value, "dtype")
        return f"{value.dtype}{list(value.shape)}" if is_array else type(value).__name__

    lines = [f"# {name}: {kind(value)}" for name, value in replay.variables.items()]
    if replay.state.changes:
        lines.append("# what the block changes is put back before each call, outside the timer")
    return "\n".join(lines or ["# none"])
