"""How a kernel's arguments and results map onto the flat inputs and outputs of an XLA program."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from pybench.runners.adapter import Outputs, Terms
from pybench.runners.compiler.trees import Structure, flatten
from pybench.runners.failures import Unsupported


@dataclass(frozen=True)
class Input:
    """A leaf of the arguments, unchanged."""

    position: int


@dataclass(frozen=True)
class Output:
    position: int
    kind: str = "array"
    """Or "scalar", "python" for a Python number, "list" of rows, "python list", or a list of "tuples"."""
    lengths: tuple[int | None, ...] = ()
    """For each padded axis, the output that holds its true length."""

    def value(self, outputs: Sequence[Any]) -> Any:
        array = np.asarray(outputs[self.position])
        if self.lengths:
            array = array[tuple(slice(None if at is None else int(outputs[at])) for at in self.lengths)]
        if self.kind == "tuples":
            return list(map(tuple, array.tolist()))
        if self.kind.startswith("python"):
            return array.tolist()
        return array[()] if self.kind == "scalar" else list(array) if self.kind == "list" else array


@dataclass(frozen=True)
class Convention:
    inputs: tuple[int, ...]
    """The leaves of the arguments that the program takes."""
    donated: tuple[int, ...]
    """Those of them whose buffers it overwrites. Their new values are its first outputs."""
    template: Any
    """The returned value and the arguments after the call, with an Input or an Output for each leaf."""
    assumptions: tuple[tuple[str, int], ...] = ()
    """What to say if the output at each position is true."""
    measured_on: str | None = None
    """The digest of the arguments, if their contents decided a shape."""
    static: tuple[tuple[int, str], ...] = ()
    """The leaves whose values are part of the program, each with its `repr`."""

    def terms(self, args: Sequence[Any]) -> Terms:
        """The caller's arrays are written only once every assumption has held."""
        leaves = flatten(tuple(args))[1]
        written, fixed = tuple(leaves[at] for at in self.donated), tuple(leaves[at] for at, _ in self.static)
        return Terms(written, stops_after_writing=False, fixed_shapes=True, fixed_numbers=fixed)

    def outputs(self, leaves: Sequence[Any], results: Sequence[Any]) -> Outputs:
        for failure, position in self.assumptions:
            if results[position]:
                raise Unsupported(failure)

        # A caller who holds NumPy arrays needs the new values in those very arrays.
        written = [leaves[position] for position in self.donated]
        for array, result in zip(written, results, strict=False):
            if array.flags.writeable:
                np.copyto(array, np.asarray(result))

        def value(leaf: Any) -> Any:
            if isinstance(leaf, Input):
                return leaves[leaf.position]
            if not isinstance(leaf, Output):
                return leaf
            return written[leaf.position] if leaf.position < len(written) else leaf.value(results)

        structure, parts = self._flat_template
        return Outputs(*structure.fill(map(value, parts)))

    @cached_property
    def _flat_template(self) -> tuple[Structure, list[Any]]:
        return flatten(self.template)


def same_arrays(leaves: Sequence[Any]) -> list[int]:
    """For each leaf, the first one that is the very same elements in memory."""
    first: dict[object, int] = {}
    keys = [
        (leaf.ctypes.data, leaf.shape, leaf.strides, leaf.dtype)
        if isinstance(leaf, np.ndarray) and leaf.size
        else i
        for i, leaf in enumerate(leaves)
    ]
    return [first.setdefault(key, position) for position, key in enumerate(keys)]


def digest_of(leaves: Sequence[Any]) -> str:
    digest = hashlib.sha256()
    for leaf in leaves:
        digest.update(leaf.tobytes() if isinstance(leaf, np.ndarray) else repr(leaf).encode())
    return digest.hexdigest()
