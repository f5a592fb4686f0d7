"""The options of a run, and how people type them."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from typing import Any

from pybench.runners.worker.job import ALLOCATORS
from pybench.suite.errors import BadInput, unknown
from pybench.suite.limits import MAX_THREADS
from pybench.suite.planning.sizes import parse_sizes
from pybench.suite.records import Run

DEFAULT_TIMEOUT_SECONDS = 300.0
_DTYPES = {"float16": "float16", "float32": "float32", "float64": "float64"}
_DTYPES |= {"f16": "float16", "f32": "float32", "f64": "float64", "single": "float32", "double": "float64"}


@dataclass(frozen=True)
class RunOptions:
    """Stored in run.json as `flags`. Empty means that the user left it to the default."""

    kernels: tuple[str, ...] = ()
    frameworks: tuple[str, ...] = ()
    sizes: tuple[str, ...] = ()
    sweeps: tuple[str, ...] = ()
    threads: tuple[int, ...] = ()
    dtype: str | None = None
    device: str | None = None
    timeout: float | None = None
    memory_limit: int | None = None
    quick: bool = False
    no_cache: bool = False
    seed: int | None = None
    shard: str | None = None
    allocator: str | None = None
    python: str | None = None
    """The workers' own, if it is another. It is never stored: a path holds only on one machine."""

    @classmethod
    def of(cls, run: Run) -> "RunOptions":
        flags = run.info.flags | {"allocator": run.allocator, "python": None}
        stored = {field.name: flags[field.name] for field in fields(cls) if field.name in flags}
        return cls(**{name: tuple(v) if isinstance(v, list) else v for name, v in stored.items()})  # type: ignore[arg-type]


def parse_options(
    frameworks: Sequence[str] = (),
    threads: Sequence[str] = (),
    dtype: str | None = None,
    device: str | None = None,
    timeout: str | float | None = None,
    memory_limit: str | int | None = None,
    allocator: str | None = None,
    **as_they_are: Any,
) -> RunOptions:
    """Options from the text that a user typed."""
    for flag, texts in (("--frameworks", frameworks), ("--threads", threads)):
        if texts and not split_list(texts):
            raise BadInput(f"{flag} is empty. Give it a value, or leave it out")
    options = RunOptions(
        frameworks=split_list(frameworks),
        threads=parse_threads(threads),
        dtype=None if dtype is None else parse_dtype(dtype),
        device=None if device is None else parse_device(device),
        timeout=None if timeout is None else parse_seconds(timeout, "--timeout"),
        memory_limit=None if memory_limit is None else parse_bytes(memory_limit, "--memory-limit"),
        allocator=None if allocator is None else parse_allocator(allocator),
        **as_they_are,
    )
    parse_sizes(options.sizes, options.sweeps)  # to report a slip before any file is imported
    return options


def split_list(texts: Iterable[str]) -> tuple[str, ...]:
    """The words of `"JAX, DaCe"` or `"jax dace"`, in lower case, each once."""
    joined = re.sub(r"\s*:\s*", ":", ",".join(texts).lower())
    return tuple(dict.fromkeys(filter(None, re.split(r"[,;\s]+", joined))))


def parse_threads(texts: Iterable[str]) -> tuple[int, ...]:
    words = split_list(texts)
    for word in words:
        if not re.fullmatch(r"[0-9]{1,9}", word) or not 1 <= int(word) <= MAX_THREADS:
            raise BadInput(
                f"--threads takes whole numbers from 1 to {MAX_THREADS}, such as 1,2; not {word!r}"
            )
    return tuple(dict.fromkeys(map(int, words)))


def parse_dtype(text: str) -> str:
    name = re.sub(r"^(np|numpy)\.", "", text.strip().lower()).replace("fp", "f")
    if name not in _DTYPES:
        raise unknown("dtype", text, _DTYPES.values())
    return _DTYPES[name]


def parse_allocator(text: object) -> str:
    if (name := str(text).strip().lower()) not in ALLOCATORS:
        raise unknown("allocator", str(text), ALLOCATORS)
    return name


def parse_device(text: str) -> str:
    """`gpu:0` is spelt `gpu`, so that one device has one name."""
    match = re.fullmatch(r"([a-z][a-z0-9_]*)(?::([0-9]{1,6}))?", re.sub(r"\s", "", text.lower()))
    if not match:
        raise BadInput(f"--device takes PLATFORM or PLATFORM:INDEX, such as gpu:1; not {text!r}")
    index = int(match[2] or 0)
    return f"{match[1]}:{index}" if index else match[1]


def parse_bytes(value: str | float, what: str) -> int:
    match = re.fullmatch(r"([0-9_.]+(?:e[0-9]+)?)\s*(?:([kmgt])i?)?b?", str(value).strip().lower())
    count = _positive(match[1]) * 1024 ** " kmgt".index(match[2] or " ") if match else 0
    if not 2**20 <= count < 2**60:
        raise BadInput(f"{what} takes an amount of at least 1M with its unit, such as 8G; not {value!r}")
    return int(count)


def parse_seconds(value: str | float, what: str) -> float:
    match = re.fullmatch(r"(.*?)\s*(ms|s|sec|m|min|h)?", str(value).strip().lower(), re.DOTALL)
    assert match
    seconds = _positive(match[1]) * {"ms": 0.001, "m": 60, "min": 60, "h": 3600}.get(match[2], 1)
    if not seconds:
        raise BadInput(f"{what} takes a number of seconds above 0, such as 60; not {value!r}")
    return seconds


def parse_percent(value: str | float, what: str) -> float:
    """As a fraction: 0.1 for `10` or `10%`."""
    percent = _positive(str(value).strip().removesuffix("%"))
    if not percent:
        raise BadInput(f"{what} takes a percentage above 0, such as 10; not {value!r}")
    return percent / 100


def _positive(text: str) -> float:
    """The number in `text` if it is finite and above 0, else 0. `2,5` is 2.5, but `1,000` is ambiguous."""
    try:
        number = float(re.sub(r"^([0-9]+),([0-9]{1,2})$", r"\1.\2", text.strip()))
    except ValueError:
        return 0.0
    return number if 0 < number < math.inf else 0.0
