"""Writes a `for` over itertools.product, combinations or count as the plain loops that it stands for."""

import ast
import itertools
from collections.abc import Iterator

NOTE = "itertools written as plain loops"


def as_plain_loops(loop: ast.For, tool: object, names: Iterator[str]) -> list[ast.stmt] | None:
    """`tool` is the function that `loop.iter` calls. None where the loops would not mean the same."""
    assert isinstance(loop.iter, ast.Call)
    if loop.orelse or any(isinstance(arg, ast.Starred) for arg in loop.iter.args):
        return None
    nest = _Nest(loop, names)
    if tool is itertools.count:
        statements = nest.count(loop.iter)
    elif _breaks(loop.body):  # which would now leave only the innermost loop
        return None
    elif tool is itertools.product:
        statements = nest.product(loop.iter)
    elif tool is itertools.combinations:
        statements = nest.combinations(loop.iter)
    else:
        return None
    for statement in statements or ():
        ast.fix_missing_locations(ast.copy_location(statement, loop))
    return statements


class _Nest:
    def __init__(self, loop: ast.For, names: Iterator[str]) -> None:
        self._loop, self._names = loop, names
        self._before: list[ast.stmt] = []

    def count(self, call: ast.Call) -> list[ast.stmt] | None:
        if call.keywords or len(call.args) > 2:
            return None
        given = [self._once(arg) for arg in call.args]
        start, step = [*given, *["0", "1"][len(given) :]]
        counter = next(self._names)
        body = [self._bind(counter), *self._parse(f"{counter} = {counter} + {step}"), *self._loop.body]
        return [*self._before, *self._parse(f"{counter} = {start}"), ast.While(ast.Constant(True), body, [])]

    def product(self, call: ast.Call) -> list[ast.stmt] | None:
        repeat = _count_in(call.keywords[0].value) if call.keywords else 1
        iterables = []
        for arg in call.args:
            if (bounds := self._bounds(arg)) is not None:
                iterables.append(f"range({', '.join(bounds)})")
            elif isinstance(arg, ast.Tuple | ast.List):
                iterables.append(f"({''.join(f'{self._once(item)}, ' for item in arg.elts)})")
            else:
                return None
        iterables *= repeat
        return self._nested({next(self._names): iterable for iterable in iterables})

    def combinations(self, call: ast.Call) -> list[ast.stmt] | None:
        bounds = self._bounds(call.args[0]) if len(call.args) == 2 else None
        if not bounds or len(bounds) > 2:
            return None
        start, stop = ["0", *bounds][-2:]
        levels = {}
        for name in itertools.islice(self._names, _count_in(call.args[1])):
            levels[name], start = f"range({start}, {stop})", f"{name} + 1"
        return self._nested(levels)

    def _nested(self, levels: dict[str, str]) -> list[ast.stmt] | None:
        if not levels:
            return None
        body = [self._bind(f"({', '.join(levels)},)"), *self._loop.body]
        for name, iterable in reversed(levels.items()):
            (level,) = self._parse(f"for {name} in {iterable}: pass")
            assert isinstance(level, ast.For)
            level.body, body = body, [level]
        return [*self._before, *body]

    def _bounds(self, node: ast.expr) -> list[str] | None:
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id == "range":
            return (
                None if any(isinstance(a, ast.Starred) for a in node.args) else [*map(self._once, node.args)]
            )
        return None

    def _once(self, node: ast.expr) -> str:
        """The tools read their arguments before the first iteration, so the body cannot change them."""
        if isinstance(getattr(node, "operand", node), ast.Constant):
            return ast.unparse(node)
        name = next(self._names)
        self._before.append(ast.Assign([ast.Name(name, ast.Store())], node))
        return name

    def _bind(self, value: str) -> ast.stmt:
        (statement,) = self._parse(f"_ = {value}")
        assert isinstance(statement, ast.Assign)
        statement.targets = [self._loop.target]
        return statement

    def _parse(self, text: str) -> list[ast.stmt]:
        module = ast.parse(text)
        for node in ast.walk(module):
            ast.copy_location(node, self._loop)
        return module.body


def _count_in(node: ast.expr) -> int:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, int) else 0


def _breaks(statements: list[ast.stmt]) -> bool:
    def leaves(node: ast.AST) -> bool:
        inside = node.orelse if isinstance(node, ast.For | ast.While) else ast.iter_child_nodes(node)
        return isinstance(node, ast.Break) or any(map(leaves, inside))

    return any(map(leaves, statements))
