"""The lowered kernel: buffers, scalar expressions, and statements that are maps and loops."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, TypeAlias

import numpy as np

from pybench.runners.compiler.analyses.polynomial import ZERO, Poly, product

DType: TypeAlias = np.dtype[Any]
Shape: TypeAlias = tuple[Poly, ...]
INDEX: DType = np.dtype(np.int64)
BOOL: DType = np.dtype(np.bool_)


class Role(Enum):
    ARGUMENT = "argument"
    CONSTANT = "constant"
    RESULT = "result"
    TRANSIENT = "transient"
    WORKSPACE = "workspace"
    """Its size is known only while running, so the caller lends it address space."""


@dataclass(eq=False)
class Buffer:
    """A block of memory in C order."""

    name: str
    dtype: DType
    shape: Shape
    role: Role
    line: int
    birth: int
    read_only_because: str = ""

    @property
    def buffers(self) -> tuple["Buffer", ...]:
        return (self,)

    @property
    def selector(self) -> Poly:
        return Poly.of(self.birth)


@dataclass(eq=False)
class Choice:
    """One of several buffers, as after `old, new = new, old` in a loop."""

    buffers: tuple[Buffer, ...]
    selector: Poly
    """The `birth` of the one that it is now."""
    family: object = None
    """Choices of one family are never the same buffer at the same time."""


Storage: TypeAlias = Buffer | Choice


@dataclass(frozen=True)
class Literal:
    text: str


@dataclass(frozen=True)
class Variable:
    """A scalar that is not reasoned about. Most int64 variables appear in polynomials instead."""

    name: str


@dataclass(frozen=True)
class Call:
    """Of a function in the headers."""

    function: str
    args: tuple["Expr", ...]


@dataclass(frozen=True)
class Select:
    """Only the chosen side is evaluated."""

    condition: "Expr"
    then: "Expr"
    otherwise: "Expr"


@dataclass(frozen=True)
class Wide:
    """A polynomial in Python's integers, which is evaluated in 128 bits."""

    poly: Poly


@dataclass(frozen=True)
class Element:
    storage: Storage
    index: tuple["Expr", ...]
    """One for each axis of the buffer. Or, if `flat`, a single count of elements from its start."""
    flat: bool = False

    @property
    def offset(self) -> "Expr":
        if self.flat or isinstance(self.storage, Choice):
            return self.index[0]
        return inner(self.index, dense_strides(self.storage.shape))


@dataclass(frozen=True)
class Address:
    """A pointer for a routine that works on many elements."""

    first: Element
    spans: tuple[bool, ...]
    """For each of the element's indices, whether the routine moves along it."""
    written: bool


Expr: TypeAlias = Poly | Literal | Variable | Call | Select | Wide | Element | Address


@dataclass
class Statement:
    line: int = field(default=0, kw_only=True)


Block: TypeAlias = list[Statement]


@dataclass
class Assign(Statement):
    name: str
    value: Expr


@dataclass
class Store(Statement):
    target: Element
    value: Expr


@dataclass
class Run(Statement):
    call: Call


@dataclass
class If(Statement):
    condition: Expr
    body: Block
    otherwise: Block


@dataclass
class For(Statement):
    name: str
    start: Poly
    stop: Poly
    body: Block
    inline: bool = False
    """Part of one NumPy operation, and so of one tasklet. The user's own loops are DaCe's to transform."""
    identity: "Expr | None" = None
    """If all that it does is `total = function(total, term)`, in any order."""


@dataclass
class Repeat(Statement):
    """Until a `Break`, or for as long as `flag` is true."""

    body: Block
    flag: Variable | None = None


@dataclass
class Break(Statement):
    pass


@dataclass
class Map(Statement):
    """Its iterations are independent, and the variables that it assigns are its own."""

    names: tuple[str, ...]
    extents: Shape
    body: Block
    label: str


def call(function: str, *args: Expr) -> Call:
    return Call(f"np_{function}", args)


def is_fault(statement: Statement) -> bool:
    return isinstance(statement, Run) and statement.call.function == "np_fail"


def dense_strides(shape: Shape) -> Shape:
    return tuple(product(shape[axis + 1 :]) for axis in range(len(shape)))


def inner(indices: tuple[Expr, ...], scales: Shape, start: Poly = ZERO) -> Expr:
    """`start` plus each index times its scale: a polynomial, unless an index is read from memory."""
    pairs = [(index, scale) for index, scale in zip(indices, scales, strict=True) if scale != ZERO]
    total: Expr = sum((index * scale for index, scale in pairs if isinstance(index, Poly)), start)
    for index, scale in pairs:
        if not isinstance(index, Poly):
            term = index if scale.constant == 1 else call("multiply", index, scale)
            total = term if total == ZERO else call("add", total, term)
    return total


def may_overlap(left: Storage, right: Storage) -> bool:
    if isinstance(left, Choice) and isinstance(right, Choice) and left.family is right.family is not None:
        return left is right
    return not set(left.buffers).isdisjoint(right.buffers)


def parts_of(expr: Expr) -> tuple[Expr, ...]:
    match expr:
        case Call(_, args):
            return args
        case Select(condition, then, otherwise):
            return (condition, then, otherwise)
        case Element(storage, index):
            return (*index, storage.selector)
        case Address(first):
            return parts_of(first)
        case Wide(poly):
            return (poly,)
    return ()


def walk(expr: Expr) -> Iterator[Expr]:
    yield expr
    for part in parts_of(expr):
        yield from walk(part)


def replaced(expr: Expr, loads: Mapping[Element, Expr]) -> Expr:
    """Only those that are made for certain."""
    if isinstance(expr, Call):
        return Call(expr.function, tuple(replaced(arg, loads) for arg in expr.args))
    return loads.get(expr, expr) if isinstance(expr, Element) else expr


def names_in(*exprs: Expr) -> set[str]:
    nodes = [node for expr in exprs for node in walk(expr)]
    integers = {name for node in nodes if isinstance(node, Poly) for name in node.names}
    return integers | {node.name for node in nodes if isinstance(node, Variable)}


def operands_of(statement: Statement) -> tuple[Expr, ...]:
    """What the statement itself evaluates, leaving out its blocks and the element that it stores to."""
    match statement:
        case Assign(_, value) | Run(value) | If(value):
            return (value,)
        case Store(target, value):
            return (*parts_of(target), value)
        case For(_, start, stop):
            return (start, stop)
        case Map(_, extents):
            return extents
        case Repeat(_, Variable() as flag):
            return (flag,)
    return ()


def blocks_of(statement: Statement) -> tuple[Block, ...]:
    if isinstance(statement, If):
        return (statement.body, statement.otherwise)
    return (statement.body,) if isinstance(statement, For | Repeat | Map) else ()


def statements_in(block: Block) -> Iterator[Statement]:
    for statement in block:
        yield statement
        for inside in blocks_of(statement):
            yield from statements_in(inside)


def places_in(*exprs: Expr) -> list[Element]:
    """The elements that they read, and those that they point to."""
    nodes = (node.first if isinstance(node, Address) else node for expr in exprs for node in walk(expr))
    return [node for node in nodes if isinstance(node, Element)]


def buffers_in(block: Block) -> list[Buffer]:
    found: set[Buffer] = set()
    for statement in statements_in(block):
        stored = [statement.target] if isinstance(statement, Store) else []
        found.update(*(place.storage.buffers for place in places_in(*stored, *operands_of(statement))))
    return sorted(found, key=lambda buffer: buffer.birth)
