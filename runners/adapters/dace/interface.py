"""How a kernel's arguments and results correspond to the parameters of its SDFG."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pybench.runners.adapter import Terms
from pybench.runners.compiler.trees import is_record, leaves_of, map_leaves
from pybench.runners.measure.arguments import Arguments, overlapping_groups


@dataclass(frozen=True)
class ReturnedArgument:
    position: int


@dataclass(frozen=True)
class ReturnedArray:
    name: str
    shape: tuple[int, ...] | None = None
    """Where the kernel returns another shape than it allocates."""


@dataclass(frozen=True)
class ReturnedList:
    rows: ReturnedArray | tuple[ReturnedArray, ...]
    """A list of tuples has an array for each position."""


@dataclass(frozen=True)
class ReturnedNumber:
    name: str
    is_python: bool = False


@dataclass(frozen=True)
class Interface:
    """It holds for one set of shapes and scalar values. The SDFG itself usually holds for many."""

    arguments: dict[str, int] = field(default_factory=dict)
    """Each with its position among the leaves of the kernel's arguments."""
    fixed: dict[str, Any] = field(default_factory=dict)
    """The values of the symbols, and the kernel's constant arrays."""
    results: dict[str, tuple[tuple[int, ...], np.dtype[Any]]] = field(default_factory=dict)
    """Shape and dtype of what each call allocates."""
    workspaces: dict[str, np.dtype[Any]] = field(default_factory=dict)
    """Arrays whose size only the running kernel knows."""
    copied_out: dict[str, str] = field(default_factory=dict)
    """The workspaces that are returned, each with the result that receives its shape."""
    returned: Any = None
    """The kernel's return value, with a `Returned...` in the place of all that the call computes."""
    faults: tuple[str, ...] = ()
    """The messages that a call can leave, numbered from 1."""
    written: frozenset[int] = frozenset()
    """The positions of the arguments that it writes to. One stands for all that overlap it."""
    stops_after_writing: bool = True

    def terms(self, args: Arguments) -> Terms:
        leaves = argument_leaves(args)
        groups = (group for group in overlapping_groups(tuple(leaves)) if self.written.intersection(group))
        return Terms(tuple(leaves[at] for group in groups for at in group), self.stops_after_writing, True)

    def inputs(self, args: Arguments) -> dict[str, Any]:
        leaves = argument_leaves(args)
        return {name: leaves[position] for name, position in self.arguments.items()} | self.fixed

    def assemble(self, args: Arguments, results: Mapping[str, np.ndarray]) -> Any:
        def fill(part: Any) -> Any:
            match part:
                case ReturnedArgument(position):
                    return argument_leaves(args)[position]
                case ReturnedArray(name, shape):
                    return results[name] if shape is None else results[name].reshape(shape)
                case ReturnedList(rows):
                    return list(zip(*map(fill, rows), strict=True) if isinstance(rows, tuple) else fill(rows))
                case ReturnedNumber(name, is_python):
                    return results[name].item() if is_python else results[name].flat[0]
            return part

        return map_leaves(fill, self.returned)


def argument_leaves(args: Arguments) -> list[Any]:
    """The lowering has no records, so it keeps one whole and refuses it where it is used."""
    return leaves_of(args, is_record)


@dataclass(frozen=True)
class Manifest:
    """What a finished build says of itself, so that it can be called without importing DaCe."""

    parameters: tuple[tuple[str, str | None], ...]
    """In the order of the C function, each with its dtype, or None for a pointer."""
    init_parameters: tuple[str, ...]
    written: frozenset[str]
    """On a GPU, the arrays that must be copied back."""
    uses_blas: bool
    digest: str
    """Of the lowered kernel, if there is one."""
    interface: Interface | None
    """None for a lowered kernel, whose interface follows from the arguments of each call."""
