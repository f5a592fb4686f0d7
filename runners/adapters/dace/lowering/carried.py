"""Lowers a loop's body until the variables that it carries round keep their forms."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import combinations

from pybench.runners.adapters.dace.lowering import ir
from pybench.runners.adapters.dace.lowering.errors import Inexpressible
from pybench.runners.adapters.dace.lowering.forms import Form, Forms, Key, Reference, Same, flatten, unflatten
from pybench.runners.adapters.dace.lowering.interpreter import RAISED, Interpreter
from pybench.runners.adapters.dace.lowering.ir import BOOL, Role
from pybench.runners.adapters.dace.lowering.merging import Merge
from pybench.runners.adapters.dace.lowering.values import Maybe, Scalar, Value, View, as_scalar, is_number
from pybench.runners.compiler.analyses.names import Names
from pybench.runners.compiler.analyses.polynomial import Poly


@dataclass(frozen=True)
class _Attempt:
    forms: dict[Key, Form]
    merge: Merge
    body: ir.Block
    leaving: dict[Key, Value]
    stop: bool | Scalar
    written: set[ir.Buffer]


class Carried:
    def __init__(self, it: Interpreter, changed: Names, needed: Names) -> None:
        self._it, self._b = it, it.b
        self._names = changed & needed
        variables = it.frame.variables
        self._outside = {name: value for name, value in variables.items() if name not in changed}
        self._entering = flatten({name: variables[name] for name in self._names & variables.keys()}, it)
        self._start = it.b.facts.clock
        self._forms = Forms(it.b, self._start, is_loop=True)

    def lower(self, iteration: Callable[[], bool | Scalar], count: Poly | None) -> ir.Block:
        """Emit what comes before the loop, and return its body. `iteration` says whether to stop after it."""
        b = self._b
        attempt = self._until_stable(iteration, set())
        if copied := {key for key in self._entering if self._may_copy_on_entry(key, attempt, count)}:
            attempt = self._until_stable(iteration, copied)
        self._refuse_writes_to_twins(attempt)
        attempt.merge.receive(self._entering)
        with b.into(attempt.body):
            stop = b.hold(as_scalar(attempt.stop).expr, BOOL)
            attempt.merge.receive(attempt.leaving)
            if attempt.stop is not False:
                b.emit(ir.If(stop, [ir.Break()], []))
        self._it.frame.variables = self._outside | unflatten(attempt.merge.values)
        return attempt.body

    def _until_stable(self, iteration: Callable[[], bool | Scalar], copied: set[Key]) -> _Attempt:
        forms: dict[Key, Form] = {
            key: self._forms.of(value, key in copied) if is_number(value) or key in copied else Same(value)
            for key, value in self._entering.items()
        }
        may_be_apart = True
        while True:
            apart = self._rotating(forms) if may_be_apart else frozenset()
            attempt = self._attempt(iteration, forms, apart)
            joined = forms | {key: self._join(key, forms, value) for key, value in attempt.leaving.items()}
            if any(joined[key] is not forms.get(key) for key in joined):
                forms = joined
            elif _are_apart(apart, self._entering) and _are_apart(apart, attempt.leaving):
                return attempt
            else:
                may_be_apart = False

    def _join(self, key: Key, forms: dict[Key, Form], value: Value) -> Form:
        if key not in forms:
            return self._forms.of(value)
        return self._forms.join(
            key, forms[key], value, *([self._entering[key]] if key in self._entering else [])
        )

    def _attempt(
        self, iteration: Callable[[], bool | Scalar], forms: dict[Key, Form], apart: frozenset[Key]
    ) -> _Attempt:
        b, frame = self._b, self._it.frame
        merge, writes = Merge(b, forms, apart), len(b.written)
        frame.variables = self._outside | unflatten(merge.values)
        b.loop_starts.append(self._start)
        try:
            with b.into([]) as body:
                stop = iteration()
        finally:
            b.loop_starts.pop()
        left = frame.variables if RAISED not in frame.variables else unflatten(merge.values)
        leaving = flatten({name: left[name] for name in self._names & left.keys()}, self._it)
        return _Attempt(forms, merge, body, leaving, stop, set(b.written[writes:]))

    def _rotating(self, forms: dict[Key, Form]) -> frozenset[Key]:
        """The arrays that only trade places, such as the two grids of a stencil."""
        references = ((key, form) for key, form in forms.items() if isinstance(form, Reference))
        return frozenset(key for key, form in references if len(form.buffers) > 1 and not form.has_own_buffer)

    def _may_copy_on_entry(self, key: Key, attempt: _Attempt, count: Poly | None) -> bool:
        """An array that each iteration replaces can live in one buffer, if nobody could tell."""
        form, entering = attempt.forms[key], self._entering[key]
        if not isinstance(form, Reference) or not form.has_own_buffer:
            return False
        buffers = set(entering.storage.buffers)
        is_local = all(buffer.role in (Role.TRANSIENT, Role.WORKSPACE) for buffer in buffers)
        if (
            is_local
            and sum(not buffers.isdisjoint(view.storage.buffers) for view in self._views_in_use()) == 1
        ):
            return True
        pointers = attempt.merge.arrays
        is_written = any(
            attempt.written.intersection(pointer.view.storage.buffers) for pointer in pointers.values()
        )
        is_replaced = key in attempt.leaving and buffers.isdisjoint(attempt.leaving[key].storage.buffers)
        return (
            is_replaced
            and not is_written
            and count is not None
            and self._b.facts.at_least(count, len(pointers))
        )

    def _views_in_use(self) -> Iterator[View]:
        pending = [*self._entering.values(), self._outside, *(f.variables for f in self._it.frames[:-1])]
        while pending:
            value = pending.pop()
            if isinstance(value, View):
                yield value
            elif isinstance(value, Maybe):
                pending.extend(value.otherwise)
            elif isinstance(value, tuple | list | dict):
                pending.extend(value.values() if isinstance(value, dict) else value)

    def _refuse_writes_to_twins(self, attempt: _Attempt) -> None:
        """Two names for one new array become two copies, which is the same only if neither is written."""
        pointers = attempt.merge.arrays
        owners = [
            (key, pointer.own) for key, pointer in pointers.items() if pointer.own and key in attempt.leaving
        ]
        for pair in combinations(owners, 2):
            first, second = (set(attempt.leaving[key].storage.buffers) for key, _ in pair)
            if any(buffer.birth > self._start for buffer in first & second):
                names = " and ".join(str(key[0]) for key, _ in pair)
                reason = (
                    f"{names} name one array from one iteration to the next, and it is written. Use .copy()"
                )
                for buffer in (buffer for _, own in pair for buffer in own.storage.buffers):
                    buffer.read_only_because = reason
                    if buffer in attempt.written:
                        raise Inexpressible(reason)


def _are_apart(keys: frozenset[Key], leaves: dict[Key, Value]) -> bool:
    storages = [leaves[key].storage for key in keys if key in leaves]
    return not any(ir.may_overlap(*pair) for pair in combinations(storages, 2))
