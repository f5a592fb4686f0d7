"""Writes lowered code as Python: the code of tasklets, and the listing that `inspect` shows."""

from collections.abc import Callable, Iterator

from pybench.runners.adapters.dace.lowering import ir
from pybench.runners.compiler.analyses.polynomial import Poly


class Listing:
    """Spells memory as NumPy does. A tasklet spells it through its connectors instead."""

    def __init__(self, locate: Callable[[int], str] | None = None) -> None:
        self._locate = locate

    def expression(self, expr: ir.Expr) -> str:
        match expr:
            case Poly():
                return self.integer(expr)
            case ir.Literal(text) | ir.Variable(text):
                return text
            case ir.Call(function, args):
                return f"{function}({', '.join(map(self.expression, args))})"
            case ir.Select(condition, then, otherwise):
                return "({} if {} else {})".format(*map(self.expression, (then, condition, otherwise)))
            case ir.Wide(poly):
                return poly.text(lambda name: f"np_wide({name})")
            case ir.Address():
                return self.address(expr)
        return self.load(expr)

    def integer(self, poly: Poly) -> str:
        return poly.text()

    def load(self, place: ir.Element) -> str:
        names = ", ".join(buffer.name for buffer in place.storage.buffers)
        owner = (
            f"choose({place.storage.selector}, {names})" if isinstance(place.storage, ir.Choice) else names
        )
        return f"{owner}{'.flat' * place.flat}[{', '.join(map(self.expression, place.index))}]"

    def address(self, pointer: ir.Address) -> str:
        return f"address({self.load(pointer.first)})"

    def store(self, place: ir.Element, value: str) -> str:
        return f"{self.load(place)} = {value}"

    def loop(self, statement: ir.For) -> str:
        return f"for {statement.name} in range({statement.start}, {statement.stop}):"

    def lines(self, block: ir.Block) -> Iterator[str]:
        for statement in block:
            first, *rest = self.statement(statement)
            is_shown = self._locate and statement.line and isinstance(statement, ir.Map | ir.For | ir.Store)
            yield f"{first}  # {self._locate(statement.line)}" if self._locate and is_shown else first
            yield from rest

    def statement(self, statement: ir.Statement) -> list[str]:
        match statement:
            case ir.Assign(name, value):
                return [f"{name} = {self.expression(value)}"]
            case ir.Store(target, value):
                return [self.store(target, self.expression(value))]
            case ir.Run(call):
                return [self.expression(call)]
            case ir.If(condition, body, otherwise):
                rest = ["else:", *self._indented(otherwise)] if otherwise else []
                return [f"if {self.expression(condition)}:", *self._indented(body), *rest]
            case ir.For(body=body):
                return [self.loop(statement), *self._indented(body)]
            case ir.Repeat(body):
                return ["while True:", *self._indented(body)]
            case ir.Map(names, extents, body):
                ranges = ", ".join(f"0:{extent}" for extent in extents)
                return [f"for {', '.join(names)} in dace.map[{ranges}]:", *self._indented(body)]
        return ["break"]

    def _indented(self, block: ir.Block) -> list[str]:
        return [f"    {line}" for line in self.lines(block)] or ["    pass"]
