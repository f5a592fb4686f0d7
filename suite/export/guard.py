"""Writes the function that stands between a caller and a build, for `export` and `compile` alike.

It has the original's signature. It hands the build only arguments that the build holds for, and where the
build stops, it puts the arguments back and lets the original raise. Written out for one signature, all of
that takes about a microsecond.
"""

import builtins
import inspect
from collections.abc import Callable, Iterator
from enum import Enum
from types import MethodType
from typing import Any

import numpy as np

from pybench.runners.adapter import Terms
from pybench.runners.adapters import spelling
from pybench.runners.adapters.source.convention import is_number_list
from pybench.runners.compiler.library import sparse
from pybench.runners.compiler.trees import Structure, flatten, leaves_of
from pybench.runners.measure.arguments import Arguments, layout
from pybench.runners.worker.keywords import Keywords, call_of

Spell = Callable[[Any], str]
"""Gives an expression for a value, in the module that will hold the guard."""

_FLAGS = {"C": "carray", "F": "farray"}


class Guard:
    """Its source uses `np`, `_runtime`, `_compiled` and `_fallback`."""

    def __init__(
        self,
        function: Callable[..., Any],
        args: Arguments,
        keywords: Keywords,
        terms: Terms,
        spell: Spell,
        is_exported: bool,
    ) -> None:
        """An export has only copies of the user's classes, and takes read-only arrays too."""
        self._is_exported = is_exported
        self._signature = inspect.signature(function, follow_wrapped=False)
        self._args, self._terms, self._spell = args, terms, spell
        self._dtypes: dict[np.dtype[Any], str] = {}
        call = call_of(tuple(range(len(args))), keywords)
        self._given = self._signature.bind(*call.args, **call.kwargs).arguments
        """For each parameter that is given, its place among the build's arguments, or several."""
        self._passed, self._leaves = self._ways(_harmless)

    def _ways(self, spelt: Callable[[str], str]) -> tuple[list[str], list[tuple[str, Any]]]:
        """From the parameters to each of the build's arguments, and to each leaf of those."""
        places = {
            position: path
            for name, value in self._given.items()
            for path, position in zip(
                spelling.paths(spelt(name), flatten(value)[0]), leaves_of(value), strict=True
            )
        }
        passed = [places[position] for position in range(len(self._args))]
        flat = zip(passed, (flatten(arg, is_number_list) for arg in self._args), strict=True)
        return passed, [
            pair
            for path, (form, leaves) in flat
            for pair in zip(spelling.paths(path, form), leaves, strict=True)
        ]

    def suits_source(self) -> str:
        """`_suits`, which takes a value for each parameter."""
        tests = [*self._signature_tests(), *self._container_tests()]
        tests += [self._leaf_test(path, leaf) for path, leaf in self._leaves]
        first, *others = [*tests, *self._overlap_tests()] or ["True"]
        lines = ["return (", *spelling.indented([first, *(f"and {test}" for test in others)]), ")"]
        dtypes = [f"{name} = {spelling.literal(dtype)}" for dtype, name in self._dtypes.items()]
        header = f"def _suits({', '.join(map(_harmless, self._signature.parameters))}):"
        return "\n".join([*dtypes, "", "", header, *spelling.indented(lines)])

    def body(self, returned: Any, also: str, callee: str = "_compiled.call") -> list[str]:
        """`returned` is NumPy's result for the example. The build is used only where `also` holds."""
        terms, forwarded = self._terms, ", ".join(map(_forwarded, self._signature.parameters.values()))
        passed, leaves = self._ways(str)
        saved = [
            (path, leaf) for path, leaf in leaves if terms.stops_after_writing and self._is_written(leaf)
        ]
        saved = list({id(leaf): (path, isinstance(leaf, list)) for path, leaf in saved}.values())
        # Any other error might come after a write that cannot be undone, so it is the caller's to see.
        stops = "_compiled.STOPS" if terms.written and not saved else "Exception"
        return [
            f"if not ({also} and _suits({', '.join(self._signature.parameters)})):",
            f"    return _fallback.unsuited({forwarded})",
            *(f"_saved{number} = {path}.copy()" for number, (path, _) in enumerate(saved)),
            "try:",
            f"    _result = {callee}({', '.join(passed)})",
            f"except {stops} as _stop:",
            '    _cause = f"{_stop}"',
            "else:",
            f"    return {_as_numpy_gives('_result', returned)}",
            *(f"{path}[{':' if is_list else '...'}] = _saved{k}" for k, (path, is_list) in enumerate(saved)),
            f"return _fallback.stopped(_cause, {forwarded})",
        ]

    def header(self, name: str, annotate: Spell | None = None) -> str:
        def annotation(value: Any) -> Any:
            return (
                _Text(annotate(value))
                if annotate and value is not inspect.Parameter.empty
                else inspect.Parameter.empty
            )

        parameters = [
            each.replace(
                default=each.default if each.default is each.empty else _Text(self._spell(each.default)),
                annotation=annotation(each.annotation),
            )
            for each in self._signature.parameters.values()
        ]
        written = inspect.Signature(
            parameters, return_annotation=annotation(self._signature.return_annotation)
        )
        return f"def {name}{written}:"

    def built_for(self) -> str:
        """The arguments in words."""
        omitted = [f"{name} left out" for name, each in self._omitted() if each.default is not each.empty]
        described = [f"{path}: {self._described(leaf)}" for path, leaf in self._leaves]
        return ", ".join([*described[:12], *["..."] * (len(described) > 12), *omitted]) or "no arguments"

    def _described(self, leaf: Any) -> str:
        if not isinstance(leaf, np.ndarray):
            return type(leaf).__name__ if self._is_free(leaf) else repr(leaf)[:40]
        axes = map(str, leaf.shape) if self._terms.fixed_shapes else ":" * leaf.ndim
        return f"{leaf.dtype}[{', '.join(axes)}] in {layout(leaf)} order"

    def _omitted(self) -> Iterator[tuple[str, inspect.Parameter]]:
        return ((name, each) for name, each in self._signature.parameters.items() if name not in self._given)

    def _signature_tests(self) -> Iterator[str]:
        for name, parameter in self._omitted():
            name, default = _harmless(name), parameter.default
            yield f"not {name}" if default is parameter.empty else self._same(name, default)
        for name, value in self._given.items():
            name = _harmless(name)
            if not isinstance(value, int):
                yield (
                    f"len({name}) == {len(value)}"
                    if isinstance(value, tuple)
                    else f"{name}.keys() == {set(value)}"
                )

    def _container_tests(self) -> Iterator[str]:
        pending = [
            (path, flatten(arg, is_number_list)[0])
            for path, arg in zip(self._passed, self._args, strict=True)
        ]
        for path, structure in pending:
            if structure.kind is not None:
                yield self._container_test(path, structure)
                pending += zip(spelling.parts_of(path, structure), structure.parts, strict=True)

    def _container_test(self, path: str, structure: Structure) -> str:
        kind, keys = structure.kind, structure.keys
        assert kind is not None
        if kind is dict:
            return f"isinstance({path}, dict) and tuple({path}) == {self._spell(keys)}"
        if kind in (tuple, list):
            return f"type({path}) is {kind.__name__} and len({path}) == {len(keys)}"
        by_name = f"type({path}).__qualname__ == {kind.__qualname__!r}"
        test = by_name if self._is_exported else f"type({path}) is {self._spell(kind)}"
        has_only_a_dict = not any("__slots__" in vars(base) for base in kind.__mro__)
        return test + f" and tuple(vars({path})) == {keys}" * has_only_a_dict

    def _leaf_test(self, path: str, leaf: Any) -> str:
        if isinstance(leaf, np.ndarray):
            return self._array_test(path, leaf, self._is_exported and not self._is_written(leaf))
        if isinstance(leaf, list):
            kinds = f"set(map(type, {path})) == {{{type(leaf[0]).__name__}}}"
            is_fixed = any(map(self._is_fixed, leaf))
            exact = f"{path} == {self._spell(leaf)}" if is_fixed else f"len({path}) == {len(leaf)}"
            return f"type({path}) is list and {kinds}" + f" and {exact}" * (
                is_fixed or self._terms.fixed_shapes
            )
        if isinstance(leaf, np.random.Generator):
            return f"type({path}) is np.random.Generator and type({path}.bit_generator) is np.random.PCG64"
        if sparse.stand_in(leaf) is not None:
            sizes = f"{path}.shape == {leaf.shape} and {path}.nnz == {leaf.nnz}"
            return f"type({path}) is {self._spell(type(leaf))} and {sizes}"
        if not self._is_free(leaf):
            return self._same(path, leaf)
        test = f"type({path}) is {self._spell(type(leaf))}"
        return f"{test} and -(2**63) <= {path} < 2**63" if type(leaf) is int else test

    def _array_test(self, path: str, array: np.ndarray, may_be_read_only: bool) -> str:
        wish = array.dtype.name.upper() if array.dtype.isbuiltin else f"DTYPE{len(self._dtypes)}"
        dtype = self._dtypes.setdefault(array.dtype, f"_{wish}")
        tests = [f"type({path}) is np.ndarray", f"{path}.dtype == {dtype}"]
        order, is_fixed = layout(array), self._terms.fixed_shapes
        tests.append(f"{path}.shape == {array.shape}" if is_fixed else f"{path}.ndim == {array.ndim}")
        if order in _FLAGS and array.flags.writeable and not may_be_read_only:
            tests.append(f"{path}.flags.{_FLAGS[order]}")  # which also says aligned and writeable
        else:
            strided = f"{path}.strides == {array.strides}" if is_fixed else f"not {path}.flags.forc"
            orders = {"C": f"{path}.flags.c_contiguous", "F": f"{path}.flags.fnc", "strided": strided}
            tests += [orders[order], f"{path}.flags.aligned"]
            tests += (
                [] if may_be_read_only else [f"{'not ' * (not array.flags.writeable)}{path}.flags.writeable"]
            )
        if array.size and array.ndim and not is_fixed:
            tests.append(f"{path}.size")
        return " and ".join(tests)

    def _overlap_tests(self) -> Iterator[str]:
        arrays = [(path, leaf) for path, leaf in self._leaves if isinstance(leaf, np.ndarray)]
        for at, (path, array) in enumerate(arrays):
            others = [pair for k, pair in enumerate(arrays) if k > at or not self._is_written(pair[1])]
            shared = [(name, other) for name, other in arrays[at + 1 :] if np.may_share_memory(array, other)]
            for name, other in shared:
                if other is array:
                    yield f"{name} is {path}"
                elif self._terms.fixed_shapes:
                    yield f"_runtime.distance({path}, {name}) == {other.ctypes.data - array.ctypes.data}"
            apart = [name for name, other in others if not np.may_share_memory(array, other)]
            if apart and self._is_written(array):
                yield f"_runtime.apart({path}, {', '.join(apart)})"

    def _is_written(self, leaf: Any) -> bool:
        return any(leaf is array for array in self._terms.written) and (
            isinstance(leaf, list) or leaf.flags.writeable
        )

    def _is_fixed(self, number: Any) -> bool:
        return any(number == fixed or number is fixed for fixed in self._terms.fixed_numbers)

    def _is_free(self, leaf: Any) -> bool:
        """Whether any value of its type will do."""
        is_number = type(leaf) in (int, float, complex) or isinstance(leaf, np.number)
        is_wide = type(leaf) is int and not -(2**63) <= leaf < 2**63
        return is_number and not is_wide and not self._is_fixed(leaf)

    def _same(self, path: str, value: Any) -> str:
        if isinstance(value, Enum) and self._is_exported:
            return f"repr({path}) == {repr(value)!r}"
        is_plain = (
            spelling.literal(value) is not None or _is_plain_tuple(value) or isinstance(value, MethodType)
        )
        if value is None or isinstance(value, bool | type) or not is_plain:
            return f"{path} is {self._spell(value)}"
        if isinstance(value, np.dtype):
            return f"isinstance({path}, np.dtype) and {path} == {self._spell(value)}"
        equal = f"{path} == {self._spell(value)}" if value == value else f"{path} != {path}"
        return f"type({path}) is {self._spell(type(value))} and {equal}"


class _Text(str):
    """Stands in a signature as it is."""

    __repr__ = str.__str__


def _harmless(name: str) -> str:
    """A parameter that is called `type` or `len` must not hide those from the tests."""
    return f"{name}_" if hasattr(builtins, name) else name


def _is_plain_tuple(value: Any) -> bool:
    return type(value) is tuple and all(type(item) in (int, float, str) for item in value)


def _forwarded(parameter: inspect.Parameter) -> str:
    forms: dict[object, str] = {
        parameter.VAR_POSITIONAL: "*{0}",
        parameter.VAR_KEYWORD: "**{0}",
        parameter.KEYWORD_ONLY: "{0}={0}",
    }
    return forms.get(parameter.kind, "{0}").format(parameter.name)


def _as_numpy_gives(text: str, expected: Any) -> str:
    """Numba and Pythran give Python's numbers where NumPy gives its own."""
    if isinstance(expected, np.number | np.bool_):
        return f"np.{type(expected).__name__}({text})"
    if type(expected) is list and expected and (item := _as_numpy_gives("_item", expected[0])) != "_item":
        is_alike = len(set(map(type, expected))) == 1
        return f"[{item} for _item in {text}]" if is_alike else text
    if type(expected) not in (tuple, dict):
        return text
    structure = flatten(expected, lambda value: value is not expected)[0]
    places = spelling.parts_of(text, structure)
    parts = list(map(_as_numpy_gives, places, expected.values() if isinstance(expected, dict) else expected))
    return text if parts == places else spelling.display(structure, parts)
