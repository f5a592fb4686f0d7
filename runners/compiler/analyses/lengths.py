"""Proves that an index is within its axis, from the `range` of each loop and the shapes in the code."""

import ast
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from pybench.runners.compiler.analyses import names
from pybench.runners.compiler.analyses.bounds import Facts
from pybench.runners.compiler.analyses.effects import CHANGING_METHODS
from pybench.runners.compiler.analyses.polynomial import ZERO, Poly
from pybench.runners.compiler.syntax import dotted, outermost, template

_ALLOCATING = ("np.empty", "np.zeros", "np.ones", "np.full")
_ALIKE = (*(f"{name}_like" for name in _ALLOCATING), "np.copy")


def polynomial_of(node: ast.expr) -> Poly | None:
    """In the texts of its other parts, which are variables, lengths, and quotients of those."""
    match node:
        case ast.Constant(int(value)):
            return Poly.of(value)
        case ast.UnaryOp(ast.USub(), operand):
            return polynomial_of(template("0 - _0", operand))
        case ast.BinOp(left, op, right):
            first, second = polynomial_of(left), polynomial_of(right)
            if first is None or second is None:
                return None
            if isinstance(op, ast.FloorDiv | ast.Mod):
                return Poly.of(f"({ast.unparse(node)})")
            results = {ast.Add: first + second, ast.Sub: first - second, ast.Mult: first * second}
            return results.get(type(op))
        case ast.Name() | ast.Attribute(ast.Name(), "size") | ast.Call(ast.Name("len"), [ast.Name()]):
            return Poly.of(ast.unparse(node))
        case ast.Subscript(ast.Attribute(ast.Name(), "shape"), ast.Constant(int())):
            return Poly.of(ast.unparse(node))
    return None


def expression_of(poly: Poly) -> ast.expr:
    return ast.parse(poly.text(), mode="eval").body


def ends_of(loop: ast.For) -> tuple[Poly, Poly] | None:
    """The lowest and the highest value of its counter. It does not run if the first is the greater."""
    match loop:
        case ast.For(ast.Name(counter), ast.Call(ast.Name("range"), args), body) if args:
            parts = [part for arg in args if (part := polynomial_of(arg)) is not None]
            if len(parts) < len(args) or counter in names.assigned(*body):
                return None
            start, stop = parts[:2] if len(parts) > 1 else (ZERO, parts[0])
            step = parts[2].constant if len(parts) > 2 else 1
            if step in (1, -1):
                return (start, stop - 1) if step == 1 else (stop + 1, start)
            if step and step > 1:
                return start, start + Poly.of(f"(({(stop - start - 1).text()}) // {step})") * step
    return None


def resized(tree: ast.AST) -> set[str]:
    """The variables whose length may change though they are not assigned."""
    attributes = (node for node in ast.walk(tree) if isinstance(node, ast.Attribute))
    changes = (x for x in attributes if x.attr in CHANGING_METHODS or isinstance(x.ctx, ast.Store))
    return set(map(outermost, changes))


class Lengths:
    """What is known of one function's integers. It is told of each statement, and of each loop entered."""

    def __init__(self, function: ast.FunctionDef) -> None:
        stores = (
            x.id for x in ast.walk(function) if isinstance(x, ast.Name) and isinstance(x.ctx, ast.Store)
        )
        counts = Counter([*stores, *(node.arg for node in ast.walk(function) if isinstance(node, ast.arg))])
        self._steady = {name for name, count in counts.items() if count == 1} - resized(function)
        self._function, self._facts = function, Facts()
        self._values: dict[str, Poly] = {}
        self._alike: dict[str, str] = {}

    def is_within(self, index: ast.expr, owner: ast.expr, axis: int) -> bool:
        if not isinstance(owner, ast.Name) or axis < 0:
            return False
        place, length = self._value(polynomial_of(index)), self._atom(f"{owner.id}.shape[{axis}]")
        if place is None or length is None:
            return False
        return self._facts.at_least(place, -length) and self._facts.at_least(length - 1, place)

    def learn(self, statement: ast.Assign) -> None:
        """Only from what runs once, and so gives a variable its one value."""
        if statement in self._function.body:
            self._assign(statement.targets[0], statement.value)

    @contextmanager
    def inside(self, loop: ast.For) -> Iterator[None]:
        before = dict(self._values)
        if ends := ends_of(loop):
            low, high = map(self._value, ends)
            self._values[dotted(loop.target)] = self._unknown(low, high)
        yield
        if dotted(loop.target) not in before:
            self._values.pop(dotted(loop.target), None)

    def _assign(self, target: ast.expr, value: ast.expr) -> None:
        match target, value:
            case ast.Tuple(targets), ast.Tuple(values) if len(targets) == len(values):
                for pair in zip(targets, values, strict=True):
                    self._assign(*pair)
            case ast.Tuple(targets), ast.Attribute(_, "shape") if all(map(dotted, targets)):
                for axis, part in enumerate(targets):
                    self._assign(part, template(f"_0[{axis}]", value))
            case ast.Name(variable), _ if variable not in self._steady:
                pass
            case ast.Name(variable), ast.Call(callee, [shape, *_]) if dotted(callee) in _ALLOCATING:
                # A lone variable may hold a whole shape, unless it is known to hold a number.
                if not isinstance(shape, ast.Name) or shape.id in self._values:
                    for axis, length in enumerate(getattr(shape, "elts", [shape])):
                        self._define(f"{variable}.shape[{axis}]", length)
            case ast.Name(variable), ast.Call(callee, [ast.Name(model)], []) if dotted(callee) in _ALIKE:
                self._alike[variable] = model
            case ast.Name(variable), _:
                self._define(variable, value)

    def _define(self, text: str, value: ast.expr) -> None:
        if (found := self._value(polynomial_of(value))) is not None:
            self._values[text] = found

    def _value(self, poly: Poly | None) -> Poly | None:
        if poly is None:
            return None
        atoms = {text: found for text in sorted(poly.names) if (found := self._atom(text)) is not None}
        return poly.substitute(atoms) if len(atoms) == len(poly.names) else None

    def _atom(self, text: str) -> Poly | None:
        if text.startswith("len("):
            text = f"{text[4:-1]}.shape[0]"
        variable, dot, rest = text.partition(".")
        if text not in self._values and variable in self._steady:
            if dot and self._alike.get(variable) in self._steady:
                return self._atom(f"{self._alike[variable]}.{rest}")
            self._values[text] = self._unknown(ZERO if dot else None, None)
        return self._values.get(text)

    def _unknown(self, low: Poly | None, high: Poly | None) -> Poly:
        name = self._facts.new_name("n")
        self._facts.bound(name, low, high)
        return Poly.of(name)
