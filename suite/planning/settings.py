"""Reads pybench.toml, or [tool.pybench] in pyproject.toml."""

import json
import os
import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pybench.runners.registry import REFERENCE, adapter_addresses
from pybench.runners.worker.decoding import decode_text
from pybench.runners.worker.job import LEVEL, Variant
from pybench.suite.errors import BadInput, unknown
from pybench.suite.planning.addresses import as_address
from pybench.suite.planning.options import (
    RunOptions,
    parse_allocator,
    parse_bytes,
    parse_percent,
    parse_seconds,
    split_list,
)

_THRESHOLDS = {"threshold": "time", "compile_threshold": "compile", "memory_threshold": "memory"}
_KEYS = {
    "run": ("kernels", "frameworks", "timeout", "memory_limit", "allocator"),
    "check": (*_THRESHOLDS, "kernels"),
    "cache": ("limit",),
    "variants": (),
}
_TOML_SLIPS = (("“”", "Use straight quotes"), ("\\", "Write paths with / or in single quotes"))


@dataclass(frozen=True)
class Thresholds:
    """Fractions. Compile time and peak memory are judged only where they have one."""

    time: float = 0.10
    compile: float | None = None
    memory: float | None = None


@dataclass(frozen=True)
class Settings:
    run: RunOptions = field(default_factory=lambda: RunOptions(allocator=LEVEL))
    variants: Mapping[str, Variant] = field(default_factory=dict)
    thresholds: Thresholds = field(default_factory=Thresholds)
    kernel_thresholds: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    cache_limit: int = 2 << 30

    def thresholds_for(self, kernel: str) -> Thresholds:
        return replace(self.thresholds, **self.kernel_thresholds.get(kernel, {}))

    def with_threshold(self, time: float | None) -> "Settings":
        """--threshold replaces the general threshold. A kernel's own still holds."""
        return self if time is None else replace(self, thresholds=replace(self.thresholds, time=time))


def load_settings(start: Path | None = None) -> Settings:
    """The settings in `start`, or above it in the same git repository, with the built-in variants."""
    built_in = read_settings(Path(__file__).with_name("variants.toml"))
    assert built_in is not None
    start = start or Path.cwd()
    folders = [start, *start.parents]
    # Settings are code, so none is taken from a shared folder that merely happens to lie above.
    depth = next((i for i, folder in enumerate(folders) if (folder / ".git").exists()), 0)
    for folder in folders[: depth + 1]:
        for name in ("pybench.toml", "pyproject.toml"):
            if (folder / name).is_file() and (own := read_settings(folder / name)):
                return replace(own, variants={**built_in.variants, **own.variants})
    return built_in


def read_settings(file: Path) -> Settings | None:
    """None for a pyproject.toml without [tool.pybench]."""
    try:
        text = decode_text(file.read_bytes())
        is_project = file.name == "pyproject.toml"
        if is_project and "pybench" not in text.lower():
            return None
        table = _own_table(_parse_toml(text), is_project)
        return None if table is None else _settings(table, file.parent)
    except tomllib.TOMLDecodeError as error:
        hint = next((advice for marks, advice in _TOML_SLIPS if any(m in text for m in marks)), "Correct it")
        raise BadInput(f"{file} is not valid TOML: {error}. {hint}") from error
    except (OSError, ValueError, RecursionError) as error:
        raise BadInput(f"{file}: {error}") from error


def _parse_toml(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        # Text that was copied from a web page has no-break spaces, which no one can see.
        return tomllib.loads(text.replace("\xa0", " "))


def _own_table(whole: dict[str, Any], is_project: bool) -> Any:
    """A pybench.toml may keep the [tool.pybench] headings of the pyproject.toml that it was cut from."""
    tools = {_spelling(name): table for name, table in _table(whole.get("tool", {}), "tool").items()}
    if is_project:
        return tools.get("pybench")
    if "pybench" in tools and len(whole) > 1:
        raise BadInput("only some of its headings start with tool.pybench. Remove that from them")
    return tools.get("pybench", whole)


def _settings(table: Any, folder: Path) -> Settings:
    for key in _table(table, "the settings"):
        homes = [section for section, keys in _KEYS.items() if _spelling(key) in keys]
        if homes and _spelling(key) not in _KEYS:
            raise BadInput(f"unknown setting {key!r} at the top. Move it under [{homes[0]}]")
    everywhere = [f"{section}.{key}" for section, keys in _KEYS.items() for key in keys]
    sections = _known(table, "", _KEYS, everywhere)
    run, check, cache = (
        _known(sections.get(s, {}), f"{s}.", _KEYS[s], everywhere) for s in ("run", "check", "cache")
    )
    variants = _table(sections.get("variants", {}), "variants")
    return Settings(
        run=_run_options(run, folder),
        variants={v.name: v for v in (_variant(name, entry, folder) for name, entry in variants.items())},
        thresholds=Thresholds(**_thresholds(check, "check.")),
        kernel_thresholds={
            name: _thresholds(_known(entry, f"check.kernels.{name}.", _THRESHOLDS), f"check.kernels.{name}.")
            for name, entry in _table(check.get("kernels", {}), "check.kernels").items()
        },
        cache_limit=parse_bytes(cache.get("limit", Settings.cache_limit), "cache.limit"),
    )


def _run_options(run: dict[str, Any], folder: Path) -> RunOptions:
    return RunOptions(
        kernels=tuple(_kernel_specs(_texts(run.get("kernels", []), "run.kernels"), folder)),
        frameworks=split_list(_texts(run.get("frameworks", []), "run.frameworks")),
        timeout=parse_seconds(run["timeout"], "run.timeout") if "timeout" in run else None,
        memory_limit=parse_bytes(run["memory_limit"], "run.memory_limit") if "memory_limit" in run else None,
        allocator=parse_allocator(run.get("allocator", LEVEL)),
    )


def _kernel_specs(texts: list[str], folder: Path) -> Iterator[str]:
    """A path in the settings starts at their folder, and one in the options at the working folder."""
    for text in (text.replace("\\", "/") for text in texts):
        for spec in filter(None, [text] if (folder / text).exists() else map(str.strip, text.split(","))):
            is_path = not spec.startswith("~") and (".py" in spec or "/" in spec or (folder / spec).is_dir())
            yield os.path.relpath(folder / spec) if is_path and not as_address(spec) else spec


def _thresholds(table: dict[str, Any], prefix: str) -> dict[str, float]:
    return {
        name: parse_percent(table[key], prefix + key) for key, name in _THRESHOLDS.items() if key in table
    }


def _variant(written: str, entry: Any, folder: Path) -> Variant:
    name, prefix = written.strip().lower(), f'variants."{written}".'
    if not re.fullmatch(r"[^\s,;:]+:[^\s,;:]+", name):
        raise BadInput(f'the variant {written!r} must be named "framework:name", with no space or comma')
    if (framework := name.partition(":")[0]) not in adapter_addresses():
        raise unknown(f"framework in the variant {written}:", framework, adapter_addresses())
    entry = _known(entry, prefix, ("options", "passes", "source"))
    options = _table(entry.get("options", {}), f"{prefix}options")
    passes = _texts(entry.get("passes", []), f"{prefix}passes")
    sources = _texts(entry.get("source", []), f"{prefix}source")
    if framework == REFERENCE and (options or passes):
        raise BadInput(f"{written}: NumPy has no options or passes. A NumPy variant takes only a source")
    if len(sources) > 1:
        raise BadInput(f"{prefix}source takes one file")
    for address in passes:
        if not re.fullmatch(r".+\.py:\w+", address):
            raise BadInput(f'{prefix}passes takes entries such as "my_passes.py:rewrite"; not {address!r}')
    return Variant(
        name=name,
        options=json.loads(json.dumps(options, default=str)),
        passes=[str(folder.absolute() / address.replace("\\", "/")) for address in passes],
        source=str(folder.absolute() / sources[0].replace("\\", "/")) if sources else None,
    )


def _known(table: Any, prefix: str, keys: Iterable[str], nearby: Iterable[str] = ()) -> dict[str, Any]:
    """`table` with its keys in our spelling. An unknown key is an error."""
    found = {}
    for key, value in _table(table, prefix.rstrip(".")).items():
        if _spelling(key) not in keys:
            own = [prefix + known for known in keys]
            elsewhere = [name for name in nearby if name.endswith(f".{_spelling(key)}")]
            raise unknown("setting", prefix + key, elsewhere or (own if prefix else [*own, *nearby]))
        if _spelling(key) in found:
            raise BadInput(f"{prefix}{_spelling(key)} is set twice, in two spellings. Remove one")
        found[_spelling(key)] = value
    return found


def _spelling(key: str) -> str:
    return key.strip().lower().replace("-", "_")


def _table(value: Any, name: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise BadInput(f"{name} must be a table, not {value!r}")
    return value


def _texts(value: Any, name: str) -> list[str]:
    values = [value] if isinstance(value, str) else value
    if not isinstance(values, list) or not all(isinstance(item, str) and "\0" not in item for item in values):
        raise BadInput(f"{name} takes text or a list of texts, not {value!r}")
    return [item.strip() for item in values]
