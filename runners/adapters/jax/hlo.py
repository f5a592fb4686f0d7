"""Reads XLA's optimised HLO text: its instructions, their shapes, and the user's lines behind them."""

import math
import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from pybench.runners.adapters.jax.translator.statements import LINE_SCOPE

_HEADER = re.compile(r"^(ENTRY )?%?([\w.-]+) .*\{$")
_INSTRUCTION = re.compile(r"^\s+(ROOT )?%?([\w.-]+) = (\(.*?\)|\S+) ([\w-]+)\((.*)$")
_ARRAY = re.compile(r"^([a-z]+\d*)\[([\d,]*)\]")
_CALLED = re.compile(r"(?:calls|to_apply|body|condition|branch_computations)=\{?((?:%[\w.-]+(?:, )?)+)")
_METADATA = re.compile(r",? ?metadata=\{.*?\}(?=,|$)", re.MULTILINE)
_SOURCE_TABLES = re.compile(r"^(FileNames|FunctionNames|FileLocations|StackFrames)\n(.+\n)*\n*", re.MULTILINE)
_KINDS = {"f": "float", "s": "int", "u": "uint", "c": "complex"}


@dataclass(frozen=True)
class Instruction:
    name: str
    operation: str
    result_type: str
    operands: tuple[str, ...]
    called: tuple[str, ...]
    line: int | None
    """A `lineno` of the program."""
    is_root: bool

    @property
    def array(self) -> tuple[np.dtype[Any], list[int]] | None:
        """The dtype and shape of the result, unless it is a tuple."""
        match = _ARRAY.match(self.result_type)
        if not match or (match[1] != "pred" and match[1][0] not in _KINDS):
            return None
        name = "bool" if match[1] == "pred" else _KINDS[match[1][0]] + match[1][1:]
        return np.dtype(name), [int(length) for length in match[2].split(",") if length]

    @property
    def size_bytes(self) -> int:
        return self.array[0].itemsize * math.prod(self.array[1]) if self.array else 0


class Module:
    def __init__(self, text: str) -> None:
        self.computations: dict[str, list[Instruction]] = {}
        self.entry = ""
        body: list[Instruction] = []
        for line in text.splitlines():
            if header := _HEADER.match(line):
                body = self.computations[header[2]] = []
                self.entry = header[2] if header[1] else self.entry
            elif match := _INSTRUCTION.match(line):
                body.append(_instruction(match))

    def executed(self, computation: str | None = None) -> list[Instruction]:
        """The instructions that run on their own: those outside fusions and reducers."""
        found = []
        for instruction in self.computations[computation or self.entry]:
            found.append(instruction)
            if instruction.operation in ("while", "conditional", "call"):
                found += [inner for name in instruction.called for inner in self.executed(name)]
        return found

    def inside(self, instruction: Instruction) -> list[Instruction]:
        parts = [part for name in instruction.called for part in self.computations.get(name, [])]
        return [instruction, *(inner for part in parts for inner in self.inside(part))]

    def lines_of(self, instruction: Instruction) -> list[int]:
        return sorted({part.line for part in self.inside(instruction) if part.line is not None})

    def results(self) -> set[str]:
        """The instructions of the entry whose buffers are the program's outputs."""
        by_name = {instruction.name: instruction for instruction in self.computations[self.entry]}
        pending, names = [each for each in by_name.values() if each.is_root], set()
        while pending:
            instruction = pending.pop()
            names.add(instruction.name)
            if instruction.operation in ("tuple", "bitcast"):
                pending += [by_name[name] for name in instruction.operands if name in by_name]
        return names


def readable(text: str) -> str:
    """Without what depends on where the sources lie, so that two variants can be compared."""
    return _METADATA.sub("", _SOURCE_TABLES.sub("", text))


def _instruction(match: re.Match[str]) -> Instruction:
    root, name, result_type, operation, rest = match.groups()
    lines = re.findall(rf"{LINE_SCOPE}(\d+)", rest)
    called = [name for group in _CALLED.findall(rest) for name in re.findall(r"%([\w.-]+)", group)]
    operands = tuple(re.findall(r"%([\w.-]+)", rest.partition(")")[0]))
    line = int(lines[-1]) if lines else None
    return Instruction(name, operation, result_type, operands, tuple(called), line, bool(root))
