"""Places arguments on the device, calls a program, and waits for all of its outputs."""

import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np

from pybench.runners.adapter import Compiled, Outputs
from pybench.runners.adapters.jax.convention import Convention
from pybench.runners.adapters.jax.structure import leaves_of
from pybench.runners.measure.arguments import Arguments

_ALIGNMENT = 64


class Prepared(NamedTuple):
    inputs: list[Any]
    leaves: list[Any]


class DeviceCall(Compiled):
    empty_call_seconds = 5e-6
    checked_run: Callable[[], None] | None = None

    def __init__(self, program: Callable[..., Sequence[Any]], convention: Convention, device: Any) -> None:
        self.program, self.convention, self.device = program, convention, device
        self.repeatable = not convention.donated
        self._placed: dict[int, tuple[Any, Any]] = {}

    def prepare(self, args: Arguments) -> Prepared:
        leaves, inputs, began = leaves_of(args), [], time.perf_counter()
        for position in self.convention.inputs:
            leaf = leaves[position]
            if position in self.convention.donated:
                inputs.append(self._place(leaf))
                continue
            if position not in self._placed or self._placed[position][0] is not leaf:
                self._placed[position] = leaf, self._place(leaf)
            inputs.append(self._placed[position][1])
        jax.block_until_ready(inputs)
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

    def dispatch_seconds(self, prepared: Prepared) -> float:
        began = time.perf_counter()
        results = self.program(*prepared.inputs)
        seconds = time.perf_counter() - began
        jax.block_until_ready(results)
        return seconds

    def diagnose(self) -> None:
        if self.checked_run is not None:
            self.checked_run()

    def _place(self, leaf: Any) -> Any:
        """A buffer of JAX's own.

        On a CPU, `device_put` adopts aligned NumPy memory instead of copying it. Such a buffer would change
        with the NumPy array, and donating it would copy it inside the timed call.
        """
        if not isinstance(leaf, np.ndarray):
            return jax.device_put(np.asarray(leaf), self.device)
        host = np.asarray(leaf, leaf.dtype.newbyteorder("="), order="C")
        if self.device.platform == "cpu" and host.ctypes.data % _ALIGNMENT == 0:
            memory = np.empty(host.nbytes + _ALIGNMENT, np.uint8)
            offset = (_ALIGNMENT // 4 - memory.ctypes.data) % _ALIGNMENT
            host = memory[offset : offset + host.nbytes].view(host.dtype).reshape(host.shape)
            host[...] = leaf
        return jax.device_put(host, self.device)
