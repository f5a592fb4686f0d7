"""A variant's options: four of our own, and any of XLA's."""

import difflib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pybench.runners.failures import Failure

_SWITCHES = ("unroll", "eager", "fastmath", "unaided")
_COMMON_XLA_OPTIONS = (
    "xla_disable_hlo_passes",
    "xla_backend_optimization_level",
    "xla_cpu_enable_fast_math",
    "xla_cpu_prefer_vector_width",
    "optimization_level",
)


@dataclass(frozen=True)
class Options:
    unroll: bool
    eager: bool
    fastmath: bool
    unaided: bool
    xla: dict[str, Any]

    @staticmethod
    def parse(given: Mapping[str, Any]) -> "Options":
        values = {name: _converted(value) for name, value in given.items()}
        switches = {name: values.pop(name, False) for name in _SWITCHES}
        for name, value in switches.items():
            if not isinstance(value, bool):
                raise Failure(f"jax: the option {name} is {value!r}. Use true or false")
        options = Options(**switches, xla=values)
        if options.eager and (options.xla or options.fastmath):
            raise unknown_option(
                next(iter(options.xla), "fastmath"), "has no meaning with eager, which compiles no program"
            )
        return options

    def compiler_options(self, platform: str) -> dict[str, Any]:
        fast = "xla_cpu_enable_fast_math" if platform == "cpu" else "xla_gpu_enable_fast_min_max"
        return ({fast: True} if self.fastmath else {}) | self.xla


def unknown_option(name: str, problem: str = "is neither ours nor XLA's") -> Failure:
    known = [option for option in (*_SWITCHES, *_COMMON_XLA_OPTIONS) if option != name]
    nearest = difflib.get_close_matches(name, known, 1, cutoff=0)[0]
    return Failure(f"jax: the option {name} {problem}. Remove it, or did you mean {nearest}?")


def _converted(value: Any) -> Any:
    """XLA takes neither "true" for True nor a list for a comma-separated string."""
    if isinstance(value, list | tuple):
        return ",".join(map(str, value))
    if isinstance(value, str) and value.lower() in ("true", "false"):
        return value.lower() == "true"
    return int(value) if isinstance(value, str) and value.removeprefix("-").isdecimal() else value
