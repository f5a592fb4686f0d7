"""Turns --size and --sweep into each kernel's params."""

import itertools
import json
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from pybench.kernels.definition import Param
from pybench.suite.errors import BadInput, unknown
from pybench.suite.limits import MAX_CASES

ONLY_SIZE = "default"
"""The label of a kernel that has no presets."""

_ITEM = re.compile(r'(?:"(?:[^"\\]|\\.)*"|[^,;\s])+')


class HasSizes(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def sizes(self) -> Mapping[str, Mapping[str, Param]]: ...
    @property
    def parameters(self) -> Sequence[str]: ...


@dataclass(frozen=True)
class SizeRequest:
    """A preset (None for the kernel's default) with some of its params replaced."""

    preset: str | None
    overrides: Mapping[str, str]
    """As typed: what a value means depends on the kernel's own preset."""


@dataclass(frozen=True)
class Size:
    label: str
    params: Mapping[str, Param]


def parse_sizes(sizes: Sequence[str], sweeps: Sequence[str] = ()) -> list[SizeRequest]:
    requests = [request for text in sizes for request in _parse_size(text)] or [SizeRequest(None, {})]
    axes: dict[str, list[str]] = {}
    for text in sweeps:
        for name, values in _parse_sweep(text).items():
            axes.setdefault(name, []).extend(values)
    if (count := len(requests) * math.prod(map(len, axes.values()))) > MAX_CASES:
        raise BadInput(
            f"the sweeps make {count:,} sizes; a run holds {MAX_CASES:,} cases. Sweep fewer values"
        )
    return [
        SizeRequest(request.preset, {**request.overrides, **dict(zip(axes, values, strict=True))})
        for request in requests
        for values in itertools.product(*axes.values())
    ]


def check_names(requests: Sequence[SizeRequest], kernels: Sequence[HasSizes]) -> None:
    """A param need not suit every kernel, but one that suits none is a mistake."""
    known = [name for kernel in kernels for name in kernel.parameters]
    for name in dict.fromkeys(name for request in requests for name in request.overrides):
        if kernels and _match(name, known) is None:
            raise unknown("size parameter", name, known, "" if known else "These kernels have none.")


def resolve_sizes(kernel: HasSizes, requests: Sequence[SizeRequest]) -> list[Size]:
    sizes: dict[str, Size] = {}
    for request in requests:
        label = _preset(kernel, request.preset)
        base = kernel.sizes.get(label, {})
        given: dict[str, Param] = {}
        for name, text in request.overrides.items():
            if (own := _match(name, kernel.parameters)) in given:
                raise BadInput(f"the size parameter {own} is given in two spellings. Write it as {own}")
            if own:
                given[own] = _like(base.get(own), own, text)
        params = {**base, **given}
        sizes.setdefault(format_params(params), Size(format_params(params) if given else label, params))
    return list(sizes.values())


def format_params(params: Mapping[str, Param]) -> str:
    return ",".join(f"{name}={_format_value(value)}" for name, value in sorted(params.items()))


def parse_params(text: str) -> dict[str, Param]:
    """The inverse of `format_params`."""
    pairs = (item.partition("=") for item in _ITEM.findall(text))
    return {name: _parse_value(value) for name, _, value in pairs}


def _items(text: str) -> list[str]:
    return _ITEM.findall(re.sub(r'("(?:[^"\\]|\\.)*")|\s*=\s*', lambda match: match[1] or "=", text))


def _parse_size(text: str) -> list[SizeRequest]:
    presets: list[str | None] = []
    overrides: dict[str, str] = {}
    for item in _items(text):
        name, equals, value = item.partition("=")
        if not equals and overrides and item[0].isdigit():
            raise BadInput(f"--size {text!r}: write 1000 or 1_000, and 0.5; for several values use --sweep")
        if (equals and not (name and value)) or name in overrides:
            raise BadInput(
                f"--size {text!r}: give each parameter once, as NAME=VALUE, such as N=70,TSTEPS=100"
            )
        if equals:
            overrides[name] = value
        else:
            presets.append(item)
    if not presets and not overrides:
        raise BadInput("--size is empty. Give a preset such as S, or values such as N=70")
    return [SizeRequest(preset, overrides) for preset in presets or [None]]


def _parse_sweep(text: str) -> dict[str, list[str]]:
    axes: dict[str, list[str]] = {}
    name = ""
    for item in _items(text) or [""]:
        if "=" in item and not item.startswith('"'):
            name, _, item = item.partition("=")
        if not name or not item:
            raise BadInput(f"--sweep {text!r}: write NAME=VALUE,VALUE, such as N=100,1000,10000")
        if re.fullmatch(r"0[0-9]{2}", item):
            raise BadInput(f"--sweep {text!r}: commas separate values, so write 10000 or 10_000, not 10,000")
        axes.setdefault(name, []).append(item)
    return axes


def _parse_value(text: str) -> Param:
    for convert in (int, float):
        try:
            return convert(text)
        except ValueError:
            continue
    if text.startswith('"'):
        try:
            return str(json.loads(text))
        except ValueError:
            return text
    return {"true": True, "false": False}.get(text.lower(), text)


def _format_value(value: Param) -> str:
    if isinstance(value, str) and not (re.fullmatch(r"[\w.+-]+", value) and _parse_value(value) == value):
        return json.dumps(value, ensure_ascii=False)
    return str(value)


def _like(preset: Param | None, name: str, text: str) -> Param:
    """What `text` means in the type that the kernel's own preset has, so that `N=1e6` is a whole number."""
    value = _parse_value(text)
    if isinstance(preset, str):
        return value if isinstance(value, str) else text
    if not isinstance(preset, float) and re.fullmatch(r"[1-9][0-9]{0,2}\.000", text):
        whole = text.partition(".")[0]
        raise BadInput(f"the size {name}={text} is ambiguous. Write {whole} or {whole}000")
    if isinstance(preset, bool) and value in (0, 1):
        return bool(value)
    is_number = not isinstance(value, str | bool) and abs(value) < 1e300
    is_whole = is_number and float(value).is_integer()
    if preset is None:
        return int(value) if is_whole else value
    if isinstance(preset, float) and is_number:
        return float(value)
    if type(preset) is int and is_whole:
        return int(value)
    kind = {bool: "true or false", int: "a whole number, such as 1000, 1_000 or 1e3", float: "a number"}
    raise BadInput(f"the size parameter {name} takes {kind[type(preset)]}; not {text!r}")


def _preset(kernel: HasSizes, wanted: str | None) -> str:
    if not kernel.sizes:
        return ONLY_SIZE
    if wanted is None:
        return "L" if "L" in kernel.sizes else list(kernel.sizes)[-1]
    if found := _match(wanted, list(kernel.sizes)):
        return found
    initial = _match(wanted[:1], list(kernel.sizes))  # "small" is nearest to S, though they share little
    hint = f"Try --size {initial}, or" if initial else "Or"
    example = format_params(next(iter(kernel.sizes.values())))
    raise unknown(f"size for {kernel.name}:", wanted, kernel.sizes, f"{hint} give values: --size {example}")


def _match(name: str, known: Sequence[str]) -> str | None:
    """`name` as it is, or else in the one other letter case in which it is known."""
    alike = {other for other in known if other.lower() == name.lower()}
    return name if name in alike else alike.pop() if len(alike) == 1 else None
