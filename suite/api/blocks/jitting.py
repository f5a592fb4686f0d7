"""Times a block that uses JAX. This works with the user's own import of it, and changes no setting."""

import importlib
import textwrap
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from types import MethodType
from typing import Any

import numpy as np

from pybench.runners.measure.arguments import Snapshot
from pybench.runners.measure.timing import Timer
from pybench.suite.api.blocks.awaiting import KEEP, keeping_values, sole_call
from pybench.suite.api.blocks.functions import as_function
from pybench.suite.api.blocks.places import ATOMS, is_open
from pybench.suite.api.blocks.plan import Plan, as_written, describe_variables
from pybench.suite.api.blocks.replay import Calls, Replay, SingleCalls

_EMPTY_CALL_SECONDS = 2e-6
_CONSTANT_NOTE = "no array goes in, so XLA may have worked out the answer while compiling"


class _NotJittable(Exception):
    pass


class JaxBlock:
    """Made before the block's first run, which may donate arrays that the timed calls will need."""

    def __init__(self, jax: Any, replay: Replay) -> None:
        self._jax, self._replay = jax, replay
        # Copying also waits for the work that made the arrays, which is no part of the first run.
        self._spares = [(array, self._copy(array)) for array in self._arrays_in(replay.variables)]
        self._donated: dict[int, Any] = {}

    def wait_for(self, value: Any) -> Any:
        if type(value) not in ATOMS:
            for array in self._arrays_in(value):
                if not array.is_deleted():
                    array.block_until_ready()
        return value

    def seconds_until_ready(self, value: Any) -> float:
        arrays = list(self._arrays_in(value))
        start = time.perf_counter()
        self.wait_for(arrays or None)
        return time.perf_counter() - start

    def plan(self) -> Plan:
        self._donated = {id(array): spare for array, spare in self._spares if array.is_deleted()}
        if plan := self._reusing_jitted_function():
            return plan
        made = self._count_arrays_made()
        if not made and not self._spares:
            return as_written(self._replay)
        try:
            return self._jitted(made)
        except _NotJittable as obstacle:
            reason = str(obstacle)
        except Exception as error:  # tracing runs the user's code on values that it may not expect
            cause = textwrap.shorten(str(error).partition("\n")[0], 110, placeholder="...")
            reason = f"{type(error).__name__}: {cause}"
        plan = self._awaiting() if made or self._donated else as_written(self._replay)
        return replace(plan, notes=(f"not jitted, so timed as it is ({reason})",), facts={"jitted": False})

    def _reusing_jitted_function(self) -> Plan | None:
        if (call := sole_call(self._replay.block)) is None:
            return None
        function, args, kwargs = as_function(call, self._replay.scope)(self._values())
        if isinstance(function, MethodType):
            args, function = (function.__self__, *args), function.__func__
        if not isinstance(function, self._jax.stages.Wrapped):
            return None
        traced = function.trace(*args, **kwargs)
        lowered = traced.lower()
        facts = _facts(lowered, lowered.compile(), self._time_compiling_again(traced.jaxpr))
        plan = self._awaiting()
        set_up = f"{plan.set_up}\n# the function is already compiled, and is called with its own options"
        return replace(plan, set_up=set_up, facts=facts)

    def _time_compiling_again(self, program: Any) -> float:
        """The function's own build is in JAX's caches by now, where it would seem to cost nothing."""
        shapes = [
            self._jax.ShapeDtypeStruct(a.shape, a.dtype, weak_type=a.weak_type) for a in program.in_avals
        ]
        start = time.perf_counter()
        self._lower(program, [*program.consts, *shapes]).compile()
        return time.perf_counter() - start

    def _count_arrays_made(self) -> int:
        """Only a run can tell whether `a @ b` or `f(x)` is JAX's work."""
        count = 0

        def keep(value: Any) -> Any:
            nonlocal count
            if type(value) not in ATOMS:
                count += len(list(self._arrays_in(self.wait_for(value))))
            return value

        self._keeping([keep, *self._values()])
        keep(self._replay.state.stored_values())
        return count

    def _jitted(self, made: int) -> Plan:
        jax = self._jax
        if not made:
            raise _NotJittable("it gives no JAX array")
        if any(isinstance(before, np.ndarray) for before in self._replay.state.changes.values()):
            raise _NotJittable("it writes to a NumPy array")
        values = self._values()
        arrays = {id(leaf): leaf for value in values for leaf in self._inputs_in(value)}

        def block(*tracers: Any) -> list[Any]:
            kept: list[Any] = []

            def keep(value: Any) -> Any:
                kept.extend(self._arrays_in(value))
                return value

            stand_ins = dict(zip(arrays, tracers, strict=True))
            own = [self._replaced(value, stand_ins) for value in values]
            self._keeping([keep, *own])
            if len(kept) > made:
                raise _NotJittable("its NumPy work would become JAX's")
            keep([own, self._replay.state.stored_values()])
            given = set(map(id, tracers))
            return list(
                {id(a): a for a in kept if isinstance(a, jax.core.Tracer) and id(a) not in given}.values()
            )

        program = jax.make_jaxpr(block)(*arrays.values())
        if not program.eqns:
            raise _NotJittable("it gives JAX no work")
        # What the block reaches through an attribute or a helper's globals was traced as a constant.
        inputs = [jax.device_put(a) if _is_numpy(a) else a for a in (*program.consts, *arrays.values())]
        start = time.perf_counter()
        lowered = self._lower(program, inputs)
        compiled = lowered.compile()
        facts = _facts(lowered, compiled, time.perf_counter() - start)

        def call(args: Sequence[Any]) -> Any:
            results = compiled(*args)
            for result in results:
                result.block_until_ready()
            return results

        calls = Calls(call, lambda _: inputs)
        calls.empty_call_seconds = _EMPTY_CALL_SECONDS
        names = ", ".join(
            name for name, v in zip(self._replay.variables, values, strict=True) if self._inputs_in(v)
        )
        body = textwrap.indent(f"{keeping_values(self._replay.block).text}\nreturn kept", "    ")
        return Plan(
            Timer(calls, Snapshot(())),
            f"{describe_variables(self._replay)}\n@jax.jit\ndef block({names}):\n{body}",
            f"jax.block_until_ready(block({names}))",
            () if inputs else (_CONSTANT_NOTE,),
            facts,
            self._device(inputs),
        )

    def _awaiting(self) -> Plan:
        function, wait_for, state = self._keeping, self.wait_for, self._replay.state

        def call(values: Sequence[Any]) -> None:
            function([wait_for, *values])
            if state.changes:
                wait_for(state.stored_values())

        if self._donated:
            timer: Timer = SingleCalls(Calls(call, lambda _: self._values()), Snapshot(()))
        else:
            timer = self._replay.timer(call)
        set_up = f"{describe_variables(self._replay)}\n{KEEP} = jax.block_until_ready"
        device = self._device([spare for _, spare in self._spares])
        return Plan(timer, set_up, keeping_values(self._replay.block).text, device=device)

    @cached_property
    def _keeping(self) -> Callable[[Sequence[Any]], Any]:
        scope = self._replay.scope
        return as_function(keeping_values(self._replay.block), replace(scope, names=[KEEP, *scope.names]))

    def _lower(self, program: Any, inputs: Sequence[Any]) -> Any:
        """A new function each time, so that no cache knows it. The constants are its first arguments."""
        evaluate, count = importlib.import_module("jax.core").eval_jaxpr, len(program.consts)

        def block(*args: Any) -> Any:
            return evaluate(program.jaxpr, args[:count], *args[count:])

        return self._jax.jit(block).lower(*inputs)

    def _values(self) -> list[Any]:
        copies = {key: self._copy(spare) for key, spare in self._donated.items()}
        return [self._replaced(value, copies) for value in self._replay.values()]

    def _replaced(self, value: Any, stand_ins: dict[int, Any]) -> Any:
        if not any(id(leaf) in stand_ins for leaf in self._leaves(value)):
            return value
        return self._jax.tree.map(lambda leaf: stand_ins.get(id(leaf), leaf), value)

    def _inputs_in(self, value: Any) -> list[Any]:
        return [leaf for leaf in self._leaves(value) if isinstance(leaf, self._jax.Array) or _is_numpy(leaf)]

    def _leaves(self, value: Any) -> list[Any]:
        try:
            return list(self._jax.tree.leaves(value))
        except (TypeError, ValueError, RecursionError):  # a dict whose keys cannot be sorted, or a cycle
            return [value]

    def _arrays_in(self, value: Any) -> Iterator[Any]:
        """In PyTrees, and also in the fields of the user's objects that are not registered as such."""
        pending, seen = [value], set()
        while pending:
            value = pending.pop()
            if isinstance(value, self._jax.Array):
                yield value
            elif type(value) not in ATOMS and id(value) not in seen:
                seen.add(id(value))
                pending += self._parts(value)

    def _parts(self, value: Any) -> Sequence[Any]:
        if isinstance(value, dict):
            return list(value.values())
        if isinstance(value, list | tuple):
            return value
        if (leaves := self._leaves(value)) and leaves[0] is not value:
            return leaves
        return list(getattr(value, "__dict__", {}).values()) if is_open(value) else ()

    def _copy(self, array: Any) -> Any:
        if isinstance(array, self._jax.core.Tracer) or array.is_deleted():
            return array
        return self._jax.device_put(array, may_alias=False).block_until_ready()

    def _device(self, arrays: Sequence[Any]) -> str:
        devices = (
            device for a in arrays if isinstance(a, self._jax.Array) for device in a.sharding.device_set
        )
        return str(next((device.platform for device in devices), self._jax.default_backend()))


def _is_numpy(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.kind in "biufc"


def _facts(lowered: Any, compiled: Any, seconds: float) -> dict[str, Any]:
    memory = compiled.memory_analysis()
    return {
        "jitted": True,
        "compilation_time": seconds,
        "generated_code_size": getattr(memory, "generated_code_size_in_bytes", None),
        "temp_size": getattr(memory, "temp_size_in_bytes", None),
        "hlo": lowered.as_text(),
    }
