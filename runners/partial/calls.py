"""Calls a helper's builds in the middle of a Python run. All of this is timed, so the usual case is short."""

import threading
from collections.abc import Callable, Hashable, Sequence
from operator import is_not
from types import CodeType
from typing import Any

import numpy as np

from pybench.runners.adapter import Compiled
from pybench.runners.compiler.trees import Structure, flatten, leaves_of, map_leaves
from pybench.runners.failures import OtherBuildNeeded
from pybench.runners.measure.arguments import Arguments, exact_signature, overlapping_groups
from pybench.runners.partial.lifting import is_fixed, is_local, opened, passed
from pybench.runners.partial.survey import Helper
from pybench.runners.partial.swapping import StandIn

_NUMBERS = frozenset({int, float, complex, *(kind for kind in np.ScalarType if issubclass(kind, np.number))})


class LiveCall:
    """One build, for one kind of call. It leaves the caller's arguments, and answers, as Python would."""

    def __init__(self, compiled: Compiled, values: Arguments, answer: Any, only_for: str) -> None:
        """`answer` is Python's for `values`. `only_for` is the exact signature of a specialised build."""
        self._compiled, self._only_for = compiled, "" if compiled.checks_scalars else only_for
        self._passes_all = not any(is_local(value) or is_fixed(value) for value in values)
        self._is_flat = not any(flatten(value)[0].kind for value in passed(values))
        self._form = map_leaves(type, answer)

    def __call__(self, values: Arguments) -> Any:
        return self.with_passed(values if self._passes_all else passed(values))

    def with_passed(self, args: Arguments) -> Any:
        if self._only_for and exact_signature(args) != self._only_for:
            raise OtherBuildNeeded("this build is for other scalars")
        given = args if self._is_flat else leaves_of(args)
        outputs = self._compiled.run(args)
        if not self._is_flat or any(map(is_not, args, outputs.arguments)):
            _take_changes(args, tuple(outputs.arguments), given)
        return _as_python_gives(outputs.returned, self._form, given)


Supply = Callable[[Arguments], Sequence[LiveCall]]


class Dispatcher(StandIn):
    """Finds the build for each call. Where there is none, and `supply` has none, Python does the work."""

    def __init__(self, helper: Helper) -> None:
        super().__init__(helper)
        self.calls: dict[Hashable, list[LiveCall]] = {}
        self.supply: Supply | None = None
        self.lock = threading.Lock()
        """A build has buffers of its own, so it serves one thread at a time."""

    def call(self, *values: Any) -> Any:
        if not self.lock.acquire(False):
            return self.in_python(*values)
        try:
            kind = _kind(values)
            for live in self.calls.get(kind, ()):
                try:
                    return live(values)
                except OtherBuildNeeded:
                    continue
            for live in self.supply(values) if self.supply else ():
                try:
                    answer = live(values)
                except OtherBuildNeeded:
                    continue
                self.calls.setdefault(kind, []).append(live)
                return answer
        finally:
            self.lock.release()
        return self.in_python(*values)


def _kind(values: Sequence[Any]) -> Hashable:
    """All but the contents of arrays and the values of numbers."""
    kind: list[Hashable] = []
    arrays: list[np.ndarray] = []
    _describe(values, kind, arrays)
    if len(arrays) > 1 and _may_overlap(arrays):
        groups = (group for group in overlapping_groups(tuple(arrays)) if len(group) > 1)
        kind += [(i, g[0], arrays[i].ctypes.data - arrays[g[0]].ctypes.data) for g in groups for i in g]
    return tuple(kind)


def _describe(values: Sequence[Any], kind: list[Any], arrays: list[np.ndarray]) -> None:
    for value in values:
        if type(value) is np.ndarray:
            kind.append((value.dtype, value.shape, value.strides, value.flags.writeable))
            arrays.append(value)
        elif type(value) in _NUMBERS:
            kind.append(type(value))
        elif is_local(value):
            _describe([each.__code__ if is_local(each) else each for each in opened([value])], kind, arrays)
        elif is_fixed(value) or type(value) is CodeType:
            kind.append(value)
        elif (flat := flatten(value))[0].kind:
            kind.append(flat[0])
            _describe(flat[1], kind, arrays)
        else:
            kind.append(repr(value))


def _may_overlap(arrays: list[np.ndarray]) -> bool:
    owners = [array if array.base is None else array.base for array in arrays]
    if all(type(owner) is np.ndarray and owner.base is None for owner in owners):
        return len(set(map(id, owners))) < len(owners)
    if len(arrays) > 6:
        return True
    return any(np.may_share_memory(a, b) for place, a in enumerate(arrays) for b in arrays[:place])


def _parts(value: Any) -> tuple[Structure, list[Any]]:
    return flatten(value, lambda part: part is not value)


def _take_changes(live: Any, left: Any, given: Sequence[Any], is_held: bool = True) -> Any:
    """Changes `live` to what the call `left`, and gives the value for its place.

    The place of one that `is_held` cannot be assigned to.
    """
    if isinstance(left, np.ndarray):
        if not isinstance(live, np.ndarray):
            return _own_array(left, given)
        if left is live or _elements(left) == _elements(live):
            return live
        if is_held and live.flags.writeable:
            np.copyto(live, left, casting="equiv")
        return live if is_held else _own_array(left, given)
    if type(left) in _NUMBERS and left is not live:
        return _as_python_gives(left, type(live), given)
    (structure, parts), (before, old) = _parts(left), _parts(live)
    if structure.kind is None or structure.kind is not before.kind:
        return _as_python_gives(left, None, given)
    is_tuple, olds = isinstance(live, tuple), dict(zip(before.keys, old, strict=True))
    now = {
        key: _take_changes(olds.get(key), part, given, is_held and is_tuple)
        for key, part in zip(structure.keys, parts, strict=True)
    }
    if structure == before and all(now[key] is olds[key] for key in now):
        return live
    if is_tuple:
        return structure.fill(now.values())
    if isinstance(live, list):
        live[:] = now.values()
    elif isinstance(live, dict):
        live.clear()
        live.update(now)
    else:
        for key in (key for key in now if key not in olds or now[key] is not olds[key]):
            object.__setattr__(live, key, now[key])
    return live


def _as_python_gives(value: Any, form: Any, given: Sequence[Any]) -> Any:
    """Compilers give Python's numbers for NumPy's, plain tuples for named ones, and read-only arrays."""
    if isinstance(value, np.ndarray):
        return _own_array(value, given)
    if type(value) in _NUMBERS or type(value) is bool:
        is_alike = isinstance(form, type) and issubclass(form, np.generic) and form is not type(value)
        return form(value) if is_alike and np.can_cast(type(value), form, "same_kind") else value
    (structure, parts), (wanted, forms) = _parts(value), _parts(form)
    if structure.kind is None:
        return value
    if structure.keys != wanted.keys:
        wanted, forms = structure, [None] * len(parts)
    return wanted.fill(_as_python_gives(*pair, given) for pair in zip(parts, forms, strict=True))


def _own_array(array: np.ndarray, given: Sequence[Any]) -> np.ndarray:
    """An argument that is returned is that very array, and a new array can be written to."""
    for argument in given:
        is_array = type(argument) is np.ndarray
        is_its_view = is_array and array.base is (argument if argument.base is None else argument.base)
        if argument is array or (is_its_view and _elements(argument) == _elements(array)):
            return argument  # type: ignore[no-any-return]
    return array if array.flags.writeable else array.copy(order="K")


def _elements(array: np.ndarray) -> Hashable:
    return array.ctypes.data, array.shape, array.strides, array.dtype
