"""Finds the arithmetic that could take a Python integer past 64 bits, whatever the types turn out to be.

Checking every operation would slow the loops that only count and index. So these are the ones found:

- what compounds from one iteration or recursive call to the next, as a factorial or a Fibonacci number does;
- a power whose exponent varies;
- outside all loops, a product or a shift that involves the kernel's own arguments.

Left out is what ends under a mask such as `& 0xFFFFFFFF`, as in a hash: wrapping gives the right bits there.
"""

import ast
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from pybench.runners.compiler.analyses import liveness, names
from pybench.runners.compiler.syntax import Comprehension, outermost

Operation = ast.BinOp | ast.AugAssign

Graph = dict[str, set[str]]
"""For each target, all that flows straight into it."""

_SCALING = ast.Mult | ast.Pow | ast.LShift
_GROWING = _SCALING | ast.Add | ast.Sub
_SMALL = 2**31.5  # the product of two numbers below this fits
_NARROWEST_MASK = 255  # `n & 1` and `n % 2` ask about a number, and do not cut it down


class _Flow(NamedTuple):
    """A value, and the variable, list or function whose value it becomes."""

    target: str
    value: ast.AST


def may_outgrow(functions: Sequence[ast.FunctionDef], entry: str) -> set[Operation]:
    flows = [flow for function in functions for flow in _flows(function)]
    helpers = {function.name for function in functions}
    results = [flow for flow in flows if flow.target in helpers]
    found = {node for function in functions for node in ast.walk(function) if _is_open_power(node)}
    found |= {x for flow in results for x in _compounding(flow.value, {flow.target}, adds=False)}
    for function in functions:
        for loop in _loops(function):
            found |= _in_cycles(loop, results)
        if function.name == entry:
            found |= _on_arguments(function)
    harmless = _harmless(functions, flows)
    return {node for node in found if isinstance(node, Operation) and node not in harmless}


def _flows(tree: ast.AST) -> Iterator[_Flow]:
    for node in ast.walk(tree):
        match node:
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)) if len(targets) == len(values):
                yield from map(_Flow, map(outermost, targets), values)
            case ast.Assign(targets, value):
                yield from (_Flow(outermost(target), value) for target in targets)
            case ast.AugAssign(target):
                yield _Flow(outermost(target), node)
            case ast.Call(ast.Attribute(owner, "append"), [value]):
                yield _Flow(outermost(owner), value)
            case ast.FunctionDef(name, _, body):
                returns = (x for x in names.in_scope(*body) if isinstance(x, ast.Return))
                yield from (_Flow(name, x.value) for x in returns if x.value)


def _operands(node: ast.AST) -> Sequence[ast.AST]:
    """The parts whose size decides its own. An index or a test is not among them."""
    match node:
        case ast.BinOp(left, _, right) | ast.AugAssign(left, _, right) | ast.IfExp(_, left, right):
            return left, right
        case ast.UnaryOp(_, operand):
            return (operand,)
        case ast.Call(ast.Name(function), args) if function != "len":
            return args
    return ()


def _arithmetic(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    for operand in _operands(node):
        yield from _arithmetic(operand)


def _sources(node: ast.AST) -> set[str]:
    """The variables, lists and functions that its value is computed from."""
    parts = (part.func if isinstance(part, ast.Call) else part for part in _arithmetic(node))
    lists = (part for part in parts if not any(isinstance(x, ast.Attribute) for x in _chain(part)))
    return {outermost(part) for part in lists} - {""}


def _chain(node: ast.AST) -> Iterator[ast.AST]:
    while isinstance(node, ast.Subscript | ast.Attribute):
        yield node
        node = node.value


def _graph(flows: Iterable[_Flow]) -> Graph:
    graph: Graph = {}
    for target, value in flows:
        graph.setdefault(target, set()).update(_sources(value))
    return graph


def _reached(starts: set[str], graph: Graph) -> set[str]:
    """In one step or more."""
    found: set[str] = set()
    while starts := {x for start in starts for x in graph.get(start, ())} - found:
        found |= starts
    return found


def _constant(node: ast.AST) -> float | None:
    match node:
        case ast.Constant(int() | float() as value):
            return value
        case ast.UnaryOp(ast.USub(), operand) if (number := _constant(operand)) is not None:
            return -number
        case ast.BinOp(left, op, right) if (a := _constant(left)) is not None and (b := _constant(right)):
            if isinstance(op, ast.Pow | ast.LShift) and 0 < b <= 64 and abs(a) <= 10:
                return float(a**b if isinstance(op, ast.Pow) and a > 0 else a * 2**b)
            return a + b if isinstance(op, ast.Add) else a - b if isinstance(op, ast.Sub) else None
    return None


def _is_open_power(node: ast.AST) -> bool:
    if not (isinstance(node, Operation) and isinstance(node.op, ast.Pow)):
        return False
    base, exponent = map(_constant, _operands(node))
    return exponent is None and base not in (-1, 0, 1)


def _loops(function: ast.FunctionDef) -> Iterator[ast.stmt]:
    for scope in (node for node in ast.walk(function) if isinstance(node, ast.FunctionDef)):
        liveness.annotate(scope.body)
        loops = (node for node in names.in_scope(*scope.body) if isinstance(node, ast.For | ast.While))
        yield from (loop for loop in loops if "live_at_head" in loop.__dict__)  # not so under a `try`


def _in_cycles(loop: ast.stmt, results: Sequence[_Flow]) -> set[ast.AST]:
    flows = list(_flows(loop))
    graph = _graph(flows)
    feeds = {target: _reached({target}, graph) for target in graph}
    found: set[ast.AST] = set()
    for target, value in flows:
        cycle = {name for name in feeds[target] & feeds.keys() if target in feeds[name]}
        if cycle & liveness.live_at_head(loop):
            found |= _compounding(value, cycle, adds=True)
            called = (flow.value for flow in results if flow.target in _sources(value))
            found |= {x for result in called for x in _compounding(result, _sources(result), adds=False)}
    return found


def _compounding(value: ast.AST, cycle: set[str], adds: bool) -> set[ast.AST]:
    """The operations that scale a number of the cycle or add two of them, and those that build on these."""
    found: set[ast.AST] = set()
    for node in reversed(list(_arithmetic(value))):
        if isinstance(node, Operation) and isinstance(node.op, _GROWING):
            uses = sum(bool(_sources(side) & cycle) for side in _operands(node))
            doubles = adds and uses == 2 and isinstance(node.op, ast.Add)
            if doubles or (uses and isinstance(node.op, _SCALING)) or found.intersection(_operands(node)):
                found.add(node)
    return found


def _on_arguments(kernel: ast.FunctionDef) -> set[ast.AST]:
    nodes = list(ast.walk(kernel))
    bodies: list[ast.AST] = [x for node in nodes if isinstance(node, ast.For | ast.While) for x in node.body]
    bodies += [node for node in nodes[1:] if isinstance(node, names.Closure | Comprehension)]
    repeated = {node for body in bodies for node in ast.walk(body)}
    parameters = {node.arg for node in ast.walk(kernel.args) if isinstance(node, ast.arg)}
    graph = _graph(_flows(kernel))
    large = parameters | {target for target in graph if parameters & _reached({target}, graph)}

    def is_large(side: ast.AST) -> bool:
        return abs(_constant(side) or 0) >= _SMALL or bool(large & _sources(side))

    scalings = (x for x in nodes if isinstance(x, Operation) and isinstance(x.op, _SCALING))
    return {
        node
        for node in scalings
        if node not in repeated
        and (all if isinstance(node.op, ast.Mult) else any)(map(is_large, _operands(node)))
    }


def _harmless(functions: Sequence[ast.FunctionDef], flows: Sequence[_Flow]) -> set[ast.AST]:
    operations = [
        node for function in functions for node in ast.walk(function) if isinstance(node, Operation)
    ]
    cut: list[ast.AST] = [node for node in operations if is_mask(node)]
    masked = {name for node in cut for name in _sources(node)}
    masked |= _reached(masked, _graph(flows))
    cut += [flow.value for flow in flows if flow.target in masked]
    cut += [node for node in operations if isinstance(node.op, ast.Mod) and _stays_small(node)]
    return {part for node in cut for part in _arithmetic(node)}


def is_mask(node: Operation) -> bool:
    """Whether it keeps only low bits, so that what has wrapped inside it comes out right."""
    left, right = _operands(node)
    if isinstance(node.op, ast.BitAnd):
        return not any(0 < (_constant(side) or 0) < _NARROWEST_MASK for side in (left, right))
    modulus = int(_constant(right) or 0)
    is_power_of_two = modulus > _NARROWEST_MASK and modulus.bit_count() == 1
    is_written_as_one = isinstance(right, ast.BinOp) and isinstance(right.op, ast.LShift)
    return isinstance(node.op, ast.Mod) and (is_power_of_two or is_written_as_one)


def _stays_small(remainder: Operation) -> bool:
    """As in `(h * 31 + c) % 1000003`."""
    constants = [abs(_constant(part) or 0) for part in _arithmetic(remainder)]
    is_power = any(isinstance(getattr(part, "op", None), ast.Pow) for part in _arithmetic(remainder))
    return bool(_constant(_operands(remainder)[1])) and max(constants) < _SMALL and not is_power
