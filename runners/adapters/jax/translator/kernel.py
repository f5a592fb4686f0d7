"""Translates a whole kernel, trying again with what each failed attempt has shown to be needed."""

from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from pybench.runners.adapters.jax.convention import Convention, Input, Output, digest_of, same_arrays
from pybench.runners.adapters.jax.traced import Traced, is_numeric, type_of
from pybench.runners.adapters.jax.translator import measuring
from pybench.runners.adapters.jax.translator.affine import emit
from pybench.runners.adapters.jax.translator.containers import Table, adopt
from pybench.runners.adapters.jax.translator.control.branches import Raised
from pybench.runners.adapters.jax.translator.geometry import Varying, View, packed_window_of
from pybench.runners.adapters.jax.translator.statements import Tracer
from pybench.runners.adapters.jax.translator.storage import Content
from pybench.runners.adapters.jax.translator.tracing import (
    DATA,
    Decisions,
    NeedsConstant,
    Origin,
    Restart,
    Source,
    Untranslatable,
    current,
    tracing,
)
from pybench.runners.adapters.jax.translator.values import Array, Scalar, as_array, is_weak, new_array
from pybench.runners.compiler.analyses.dtypes import NUMBER
from pybench.runners.compiler.frontend.program import MODULES, Program
from pybench.runners.compiler.interpreter.frames import Frame, Function
from pybench.runners.compiler.interpreter.statements import Definitions
from pybench.runners.compiler.recursion import room_to_recurse
from pybench.runners.compiler.trees import flatten, longest_list_of_arrays, map_leaves
from pybench.runners.failures import Unsupported
from pybench.runners.measure.arguments import Arguments, overlapping_groups

_LONGEST_UNROLLED = 64  # iterations; or one for each of a list of arrays, which XLA takes one by one anyway


@room_to_recurse()
def translate(program: Program, args: Arguments, unroll: bool = False, threads: int = 1) -> Traced:
    """Needs 64-bit mode."""

    longest = max(_LONGEST_UNROLLED, longest_list_of_arrays((args, dict(program.constants))))

    def either_way(measures: bool) -> Traced:
        def decisions(pads: bool) -> Decisions:
            return Decisions(unroll, pads, threads > 1, [] if measures else None, longest, program.checked)

        try:
            return _translate(program, args, decisions(pads=False))
        except Unsupported:
            return _translate(program, args, decisions(pads=True))

    try:
        return either_way(measures=False)
    except Unsupported as error:
        if not (isinstance(error.__cause__, NeedsConstant) and error.__cause__.origins & DATA):
            raise
        return either_way(measures=True)


def _translate(program: Program, args: Arguments, decisions: Decisions) -> Traced:
    translation = _Translation(program, args, decisions)
    entry = translation.entry
    while True:
        try:
            return translation.attempt()
        except Restart:
            continue
        except Untranslatable as error:
            if not (isinstance(error, NeedsConstant) and translation.decisions.learn(error)):
                log = str(error.__cause__ or "")
                raise program.unsupported(error.node or entry, str(error), log) from error
        except Raised:
            raise program.unsupported(entry, "it raises on every path. Check its inputs") from None
        except RecursionError:
            raise program.unsupported(
                entry, "its calls nest too deeply. Write the recursion as a loop"
            ) from None


@dataclass(frozen=True)
class _Parameter:
    array: Array
    """With the view that the caller has, even if the kernel assigns to `.shape`."""
    content: Content


class _Translation:
    def __init__(self, program: Program, args: Arguments, decisions: Decisions) -> None:
        self.program, self.decisions = program, decisions
        self.structure, self.leaves = flatten(args)
        self.first_of = same_arrays(self.leaves)
        self.entry = next(node for node in program.functions if node.name == program.entry)
        self.definitions: Definitions = {}

    def attempt(self) -> Traced:
        numeric = [i for i, leaf in enumerate(self.leaves) if is_numeric(leaf) and self.first_of[i] == i]
        inputs = tuple(i for i in numeric if i not in self.decisions.static)
        conventions: list[Convention] = []

        def run(*data: Any) -> list[Any]:
            convention, outputs = self._run(dict(zip(inputs, data, strict=True)))
            conventions.append(convention)
            return outputs

        if self.decisions.lengths is not None:
            self.decisions.lengths.clear()
            with tracing(self.decisions):
                run(*(jnp.asarray(self.leaves[i], type_of(self.leaves[i]).dtype) for i in inputs))
        with tracing(self.decisions) as trace:
            jaxpr = jax.make_jaxpr(run)(*(type_of(self.leaves[i]) for i in inputs))
        return Traced(jaxpr, conventions[-1], tuple(trace.notes), frozenset(self.decisions.static))

    def _run(self, inputs: dict[int, Any]) -> tuple[Convention, list[Any]]:
        values = list(self.leaves)
        parameters: dict[int, _Parameter] = {}
        for position, leaf in enumerate(self.leaves):
            if self.first_of[position] != position:
                values[position] = values[self.first_of[position]]
            elif isinstance(leaf, np.ndarray):
                array = values[position] = (
                    new_array(inputs[position]) if position in inputs else as_array(leaf)
                )
                array.storage.strides = tuple(stride // leaf.itemsize for stride in leaf.strides)
                parameters[position] = _Parameter(Array(array.storage, array.view), array.storage.content)
            elif position in inputs:
                origins = frozenset({Origin(Source.ARGUMENT, position)})
                values[position] = Scalar(inputs[position], is_weak(leaf), origins)
        flags = current().assumptions
        flags.update({key: new_array(jnp.asarray(False)) for key in self.decisions.assumptions})
        unraised = {key: flag.storage.content for key, flag in flags.items()}
        args = adopt(self.structure.fill(values))
        returned = self._call_entry(args)

        written = [i for i, p in parameters.items() if p.array.storage.content is not p.content]
        self._refuse_overlaps(written)
        results = _Results({id(values[i]): Input(i) for i in inputs.keys() - parameters.keys()})
        results.arrays = {p.array.storage: Input(i) for i, p in parameters.items() if i not in written}
        for position in written:  # first, and in order, so that each takes over its own donated buffer
            results.describe(parameters[position].array)
        template = map_leaves(results.describe, (returned, args))
        assumptions = tuple(
            (str(self.program.unsupported(*key)), results.add(flag.read()))
            for key, flag in flags.items()
            if flag.storage.content is not unraised.get(key)  # only an earlier attempt needed it
        )
        measured_on = digest_of(self.leaves) if current().measured else None
        if measured_on:  # first, since any other assumption may be broken because this one is
            failure = str(self.program.unsupported(self.entry, measuring.BROKEN))
            assumptions = ((failure, results.add(measuring.is_broken())), *assumptions)
        return Convention(tuple(inputs), tuple(written), template, assumptions, measured_on), results.data

    def _call_entry(self, args: Arguments) -> Any:
        constants = {
            name: adopt(map_leaves(_private, value)) for name, value in self.program.constants.items()
        }
        top = Frame({**MODULES, **constants})
        top.variables |= {node.name: Function(node, top) for node in self.program.functions}
        tracer = current().interpreter = Tracer(top, self.definitions)
        current().statement = self.entry
        return tracer.call(top.variables[self.program.entry], list(args), {})

    def _refuse_overlaps(self, written: list[int]) -> None:
        for group in overlapping_groups(tuple(self.leaves)):
            distinct = {self.first_of[position] for position in group}
            for position in distinct.intersection(written):
                if any(
                    np.shares_memory(self.leaves[position], self.leaves[i]) for i in distinct - {position}
                ):
                    raise Untranslatable(
                        "it writes to an argument that overlaps another. Pass one array, and slice it inside"
                    )


def _private(constant: Any) -> Any:
    return constant.copy() if isinstance(constant, np.ndarray) else constant


class _Results:
    """Collects the program's outputs, and says where each value of the kernel is found among them."""

    def __init__(self, scalars: dict[int, Input]) -> None:
        self.data: list[Any] = []
        self.scalars = scalars
        self.arrays: dict[Any, Input | Output] = {}

    def add(self, data: Any) -> int:
        self.data.append(data)
        return len(self.data) - 1

    def describe(self, value: Any) -> Any:
        if isinstance(value, Table):
            kind = "python list" if getattr(value.shape.item, "weak", False) else "list"
            return self._output(value.to_array(), "tuples" if value.shape.holds_tuples else kind)
        if isinstance(value, Scalar):
            return self.scalars.get(id(value)) or Output(
                self.add(value.data), "python" if value.weak else "scalar"
            )
        if not isinstance(value, Array):
            if value is not None and not isinstance(
                value, NUMBER | str | bytes | type | np.dtype | range | slice
            ):
                raise Untranslatable(
                    f"a {type(value).__name__} cannot pass in or out. Use arrays and numbers"
                )
            return value
        if value.view != View.of(value.storage.shape):
            return self._output(value, "array")
        if value.storage not in self.arrays:
            self.arrays[value.storage] = self._output(value, "array")
        return self.arrays[value.storage]

    def _output(self, array: Array, kind: str) -> Output:
        position = self.add(array.read(packed_window_of(array.shape)))
        lengths = tuple(self.add(emit(e.length)) if isinstance(e, Varying) else None for e in array.shape)
        return Output(position, kind, lengths)
