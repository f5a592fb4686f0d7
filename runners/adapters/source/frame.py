"""One function while it is being translated: its variables, and what the rules may ask for."""

import ast
import builtins
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TypeAlias

from pybench.runners.adapters.source import nodes
from pybench.runners.adapters.source.nodes import literal, template, type_of, typed
from pybench.runners.adapters.source.target import Target
from pybench.runners.compiler.analyses.value_types import (
    Array,
    Group,
    Scalar,
    Type,
    is_known,
    is_static,
    join,
    map_roots,
    parts_of,
    storage,
)
from pybench.runners.compiler.frontend.program import Program
from pybench.runners.compiler.syntax import FreshNames
from pybench.runners.failures import Unsupported

Variables: TypeAlias = dict[str, Type]

RESHAPED_SLICE, EINSUM_VIEW, FLAT_VIEW = "reshaped slice", "einsum view", "flat view"
LOST_VIEWS = {
    RESHAPED_SLICE: "Pythran copies a slice to reshape it, so this write would be lost. "
    "Reshape the whole array, then slice it",
    FLAT_VIEW: ".flat of a view is a copy here, so this write would be lost. Index the array itself",
    EINSUM_VIEW: "np.einsum gives a copy here, so this write would be lost. Index the array itself",
}
"""The roots of arrays that are copies here and views in NumPy, each with the refusal of a write to it."""


class NeedsUnrolling(Unsupported):
    """Unrolling a short loop around this would make the axis, or the type, the same every time."""


class NoBaseCaseYet(Exception):
    """A function calls itself before any `return`, so the type of that call is not known yet."""


class Frame(ABC):
    def __init__(self, definition: ast.FunctionDef, program: Program, target: Target) -> None:
        self.definition = definition
        self.program = program
        self.target = target
        self.is_users = not nodes.mark_of(definition, "library")
        self.place: ast.AST = definition
        """The user's statement that is being translated."""
        self.variables: Variables = {}
        self.inlined: dict[str, ast.expr] = {}
        """The variables of unrolled comprehensions."""
        self.nested: dict[str, ast.FunctionDef] = {}
        self.notes: list[str] = []
        self.written: set[str] = set()
        """The roots of the arrays that it may write to."""
        self.swapped: set[str] = set()
        """Roots whose names were exchanged, so that outside this function any may mean any other."""
        self.moving_views: set[str] = set()
        """Compiled variables that hold a view, and which one depends on the path taken."""
        self.written_views: set[str] = set()
        self.wider_lists: dict[str, Scalar] = {}
        """Lists that are later given a wider number than they start with, and that number's type."""
        self.results: list[Type] = []
        self.base_cases: list[Type] | None = None
        """What the paths without recursion return. It is set only where they come after a recursive call."""
        self.prelude: list[ast.stmt] | None = None
        """Statements to run before the current one; None where its parts run conditionally."""
        self.may_unroll = False
        self._spellings: dict[tuple[str, Hashable], str] = {}
        self.new_name = FreshNames(definition)
        self._temporaries: dict[str, str] = {}

    @abstractmethod
    def visit(self, node: ast.expr) -> ast.expr:
        """A typed copy of the expression. Parts that are typed already are kept."""

    @abstractmethod
    def call(
        self, definition: ast.FunctionDef, args: Sequence[ast.expr], keywords: Mapping[str, ast.expr] = {}
    ) -> ast.expr:
        """A typed call of the copy of `definition` that suits these typed arguments."""

    @abstractmethod
    def global_named(self, identifier: str) -> ast.expr | None:
        """A helper or a constant that this function can see."""

    def expression(self, text: str, *parts: ast.expr) -> ast.expr:
        return self.visit(template(text, *parts))

    def note(self, text: str) -> None:
        self.notes.append(text)

    def unsupported(self, reason: str) -> Unsupported:
        return self.program.unsupported(self.place, reason)

    def needs_unrolling(self, reason: str) -> NeedsUnrolling:
        return NeedsUnrolling(str(self.unsupported(reason)))

    def spelling(self, variable: str, found: Type) -> str:
        """A variable that holds several types becomes one compiled variable for each."""
        key = (variable, storage(found))
        if key not in self._spellings:
            # Rewrites call built-ins such as `range` and `min`, which a variable must not hide.
            is_free = variable not in self._spellings.values() and not hasattr(builtins, variable)
            self._spellings[key] = variable if is_free else self.new_name(variable)
        return self._spellings[key]

    def bind(self, variable: str, found: Type) -> ast.Name:
        """Give the variable a new type. An array that has no root yet is named after this place."""
        site = f"{self._temporaries.get(variable, variable)}@{self.place.__dict__.get('lineno')}"
        found = map_roots(found, lambda roots: roots or {site})
        spelling = self.spelling(variable, found)
        if storage(self.variables.get(variable, found)) != storage(found):
            self.note("a variable that changes type is split")
        self.variables[variable] = found
        return typed(ast.Name(spelling, ast.Store()), found)

    def temporary(self, purpose: str) -> str:
        """A new variable. Its root is named after `purpose`, and so is the same in each pass over a loop."""
        variable = self.new_name(purpose)
        self._temporaries[variable] = purpose
        return variable

    def put_in_list(self, place: ast.expr, value: ast.expr) -> None:
        """`place` is a list, or a list inside one. A compiled list has one type of item from the start."""
        held, given = next(parts_of(type_of(place))), next(parts_of(type_of(value)), None)
        while isinstance(place, ast.Subscript):
            place = place.value
        if isinstance(held, Scalar) and isinstance(given, Scalar):
            wider = join(held, given)
            if isinstance(wider, Scalar) and wider.dtype != held.dtype:
                self.wider_lists[nodes.dotted(place)] = wider

    def read(self, variable: str) -> ast.expr:
        found = self.variables[variable]
        return (
            literal(found) if is_static(found) else typed(nodes.name(self.spelling(variable, found)), found)
        )

    def hoisted(self, node: ast.expr) -> ast.expr:
        """The same value, cheap to mention twice."""
        if self.prelude is None or isinstance(node, ast.Name) or is_static(type_of(node)):
            return node
        variable = self.temporary("held")
        self.prelude.append(ast.Assign([self.bind(variable, type_of(node))], node))
        return self.read(variable)

    def items_of(self, node: ast.expr) -> list[ast.expr]:
        """One typed expression for each part of a Group."""
        found = type_of(node)
        assert isinstance(found, Group)
        if isinstance(node, ast.Tuple):
            return list(node.elts)
        if not is_known(found) and not isinstance(node, ast.Attribute):
            node = self.hoisted(node)
        return [item_of(node, place) for place in range(len(found.items))]

    @contextmanager
    def conditionally(self) -> Iterator[None]:
        prelude, self.prelude = self.prelude, None
        try:
            yield
        finally:
            self.prelude = prelude

    def contiguous(self, node: ast.expr) -> ast.expr:
        """The array in C order; for Pythran, as a whole array. It is copied only where it must be."""
        array = nodes.array_of(node)
        if array is None or array.layout == "plain":
            return node
        # Pythran's ascontiguousarray hands a slice back as it is. Its np.array copies no whole array.
        function = "np.ascontiguousarray" if self.target.numba else "np.array"
        return nodes.settled(typed(template(f"{function}(_0)", node), replace(array, layout="plain")))


def item_of(node: ast.expr, place: int) -> ast.expr:
    found = type_of(node)
    assert isinstance(found, Group)
    if isinstance(node, ast.Tuple):
        return node.elts[place]
    item = found.items[place]
    if (is_known(item) and not isinstance(item, Group | Array)) or is_static(item):
        return literal(item)
    return typed(template(f"_0[{place % len(found.items)}]", node), item)
