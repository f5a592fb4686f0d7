"""Places arguments on the device, calls a program, and waits for all of its outputs."""

import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np

from pybench.runners.adapter import Compiled, Outputs, Terms
from pybench.runners.adapters.jax.convention import Convention
from pybench.runners.compiler.trees import leaves_of
from pybench.runners.failures import OtherBuildNeeded
from pybench.runners.measure.arguments import Arguments


class Prepared(NamedTuple):
    inputs: list[Any]
    leaves: list[Any]


class DeviceCall(Compiled):
    empty_call_seconds = 5e-6

    def __init__(
        self, program: Callable[..., Sequence[Any]], convention: Convention, device: Any, donates: bool = True
    ) -> None:
        self.program, self.convention, self.device = program, convention, device
        self.checks_scalars = bool(convention.static)
        self.repeatable = not (donates and convention.donated)
        self._unchanged: dict[int, tuple[np.ndarray, Any]] = {}
        """The last array at each position that the kernel only reads, and its copy on the device."""

    def prepare(self, args: Arguments) -> Prepared:
        leaves, began = leaves_of(args), time.perf_counter()
        self._require_own_scalars(leaves)
        placed = {at: copy for at, (array, copy) in self._unchanged.items() if array is leaves[at]}
        hosts = {at: _native(leaves[at]) for at in self.convention.inputs if at not in placed}
        for at, copy in zip(hosts, jax.device_put(list(hosts.values()), self.device), strict=True):
            if at in self.convention.donated:
                # On a CPU, JAX adopts aligned NumPy memory. Donating that would copy it inside the call.
                is_adopted = copy.unsafe_buffer_pointer() == hosts[at].ctypes.data
                copy = jax.device_put(copy, may_alias=False) if is_adopted else copy
            elif isinstance(leaves[at], np.ndarray):
                self._unchanged[at] = leaves[at], copy
            placed[at] = copy
        inputs = jax.block_until_ready([placed[at] for at in self.convention.inputs])
        if self.transfer_seconds is None:
            self.transfer_seconds = time.perf_counter() - began
        return Prepared(inputs, leaves)

    def call(self, prepared: Prepared) -> Sequence[Any]:
        results = self.program(*prepared[0])
        for result in results:
            result.block_until_ready()
        return results

    def outputs(self, prepared: Prepared, result: Sequence[Any]) -> Outputs:
        return self.convention.outputs(prepared.leaves, result)

    def run(self, args: Arguments) -> Outputs:
        """An executable places NumPy's arrays by itself, ten times as fast as `device_put` does."""
        if not isinstance(self.program, jax.stages.Compiled):
            return super().run(args)
        self._require_own_scalars(leaves := leaves_of(args))
        results = self.program(*[_native(leaves[at]) for at in self.convention.inputs])
        return self.convention.outputs(leaves, [np.array(result) for result in results])

    def _require_own_scalars(self, leaves: Sequence[Any]) -> None:
        if any(repr(leaves[at]) != value for at, value in self.convention.static):
            raise OtherBuildNeeded("jax: the build holds the values of other scalars. Build for these")

    def terms(self, args: Arguments) -> Terms:
        return self.convention.terms(args)

    def dispatch_seconds(self, prepared: Prepared) -> float:
        began = time.perf_counter()
        results = self.program(*prepared.inputs)
        seconds = time.perf_counter() - began
        jax.block_until_ready(results)
        return seconds


def _native(leaf: Any) -> np.ndarray:
    """JAX takes any strides, and puts the array in C order as it copies it. It takes one byte order."""
    array = np.asarray(leaf)
    return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder("="))
