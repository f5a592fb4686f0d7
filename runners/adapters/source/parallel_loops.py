"""Shares the outermost independent loops among threads: with `prange` for Numba, with OpenMP for Pythran.

Such a loop moves to a function that runs any part of its range. A second calls that for each piece, and is
itself called only if there is enough work. It is all that Numba's parallel pass sees, which would otherwise
start threads for every small array, keep stale lengths, and put loops in place of BLAS.
"""

import ast
from collections.abc import Iterable
from dataclasses import dataclass, field

from pybench.runners.adapters.source import independence, nodes, outlining
from pybench.runners.adapters.source.nodes import array_of, type_of
from pybench.runners.adapters.source.target import Target
from pybench.runners.compiler.analyses import liveness, names
from pybench.runners.compiler.analyses.value_types import Series
from pybench.runners.compiler.syntax import FreshNames

_FEWEST_ITERATIONS = 8
_LEAST_WORK = 500_000
"""In operations. With vectors that is some 50 µs, and waking the threads can take 10."""
_LEAST_WORK_BESIDE_BLAS = 200_000_000
"""After a call, BLAS's threads spin for some 20 ms, and OpenMP's for a few. Each then stalls the other."""
_MOST_PIECES = 256
_MOST_NUMBA_LOOPS = 12
"""Each adds up to a second to the build. Beyond these, only the user's own loops get threads."""
_UNKNOWN_LENGTH = 32
_WORK_OF_A_FUNCTION = 20
_COSTLY = ("exp", "log", "sin", "cos", "tan", "pow", "sqrt", "hypot", "erf", "gamma")


@dataclass
class ParallelLoops:
    target: Target
    lines: list[int] = field(default_factory=list)
    functions: set[str] = field(default_factory=set)
    """Those that start threads."""
    _depths: dict[str, int] = field(default_factory=dict)
    _inside_parallel: set[str] = field(default_factory=set)
    _with_blas: set[str] = field(default_factory=set)
    _with_loops: set[str] = field(default_factory=set)
    _made: list[ast.FunctionDef] = field(default_factory=list)

    def with_threads(self, functions: list[ast.FunctionDef]) -> list[ast.FunctionDef]:
        """`functions` have helpers before their callers, and so has the result."""
        for function in functions:
            if self._calls_blas(function) or nodes.mark_of(function, "routine") not in (None, "added"):
                self._with_blas.add(function.name)
            if _has_loops(function) or _called(function) & self._with_loops:
                self._with_loops.add(function.name)
        for function in _nearest_first(functions):
            self._made.append(function)
            if function.name in self._inside_parallel or function.name in _called(function):
                self._inside_parallel |= _called(function)
            elif not nodes.mark_of(function, "routine"):
                liveness.annotate(function.body)
                depth = self._depths.get(function.name, 0)
                function.body = self._block(function, function.body, depth, frozenset())
        return self._made[::-1]

    def _calls_blas(self, tree: ast.AST) -> bool:
        return any(x in self._with_blas or x.startswith(("np.dot", "np.linalg")) for x in _called(tree))

    def _block(
        self, function: ast.FunctionDef, statements: list[ast.stmt], depth: int, counters: frozenset[str]
    ) -> list[ast.stmt]:
        """`depth` counts the serial loops around these statements, in this function and its callers."""
        result: list[ast.stmt] = []
        is_generated = nodes.mark_of(function, "library")
        for node in statements:
            is_one_too_many = is_generated and self.target.numba and len(self.lines) >= _MOST_NUMBA_LOOPS
            if isinstance(node, ast.For) and not is_one_too_many and self._is_worth_threads(node, depth):
                totals = _totals_if_independent(node, counters)
                if totals is not None and outlining.can_move(node, function):
                    result += self._shared(function, node, totals)
                    continue
            for name in _called(node):
                self._depths[name] = max(self._depths.get(name, 0), depth)
            if isinstance(node, ast.For | ast.While | ast.If):
                inner = counters
                if isinstance(node, ast.For) and independence.counts_upwards(node, counters):
                    inner |= {nodes.dotted(node.target)} - names.assigned(*node.body)
                for first in node.body[:1] if isinstance(node, ast.If) and is_generated else ():
                    vars(first)["strides"] = _tests_of_strides(node)
                node.body = self._block(function, node.body, depth + (not isinstance(node, ast.If)), inner)
                node.orelse = self._block(function, node.orelse, depth, counters)
            result.append(node)
        return result

    def _is_worth_threads(self, loop: ast.For, depth: int) -> bool:
        """Whether it may ever be."""
        found = type_of(loop.iter)
        if isinstance(found, Series) and found.values is not None and len(found.values) < _FEWEST_ITERATIONS:
            return False
        return (depth <= 1 or (depth == 2 and any(map(_has_loops, loop.body)))) and not self._calls_blas(loop)

    def _shared(self, function: ast.FunctionDef, loop: ast.For, totals: dict[str, str]) -> list[ast.stmt]:
        self.lines.append(loop.lineno)
        self._inside_parallel |= _called(loop)
        fresh, title = FreshNames(function), f"{function.name}_loop{len(self.lines)}"
        wishes = "first", "last", "done", "parts", "piece", "pieces"
        first, last, done, parts, piece, pieces = map(fresh, wishes)
        assert isinstance(loop.iter, ast.Call)
        start, stop = ["0", *map(ast.unparse, loop.iter.args)][-2:]
        middle = nodes.template(f"({first} + {last}) // 2")
        inside = [nodes.substitute(node, {nodes.dotted(loop.target): middle}) for node in loop.body]
        work = f"({last} - {first}) * float({self._work(inside, names.assigned(*loop.body))})"
        loop.iter = nodes.template(f"range({last} - {first})")
        inputs = "".join(f", {name}" for name in outlining.inputs_of(loop, function) if name not in totals)
        # Counted from 0, and with the `max`, so that each compiler knows that no index counts from the end.
        loop.body[:0] = outlining.parsed(f"{nodes.dotted(loop.target)} = {done} + max({first}, 0)", loop)
        loop.target = ast.Name(done, ast.Store())
        types = {
            node.id: found
            for node in ast.walk(loop)
            if isinstance(node, ast.Name) and (found := nodes.number_of(node))
        }
        starts = [f"{name} = np.{types[name].dtype}({int(op == '*')})" for name, op in totals.items()]
        adds = [f"{name} {op}= {parts}[{at}]" for at, (name, op) in enumerate(totals.items())]
        result, keep = f"return {''.join(f'{name}, ' for name in totals)}", f"{parts} = " * bool(totals)
        ends = (f"{first} + ({last} - {first}) * (np.int64({piece}) + {end}) // {pieces}" for end in (0, 1))
        clauses = "".join(f" reduction({op}:{name})" for name, op in totals.items())
        threads = [
            f"{pieces} = min({last} - {first}, {_MOST_PIECES})",
            f"'omp parallel for{clauses}'" * self.target.pythran,
            f"for {piece} in {'prange' if self.target.numba else 'range'}({pieces}):",
            f" {keep}{title}({', '.join(ends)}{inputs})",
            *(f" {line}" for line in adds),
        ]
        # These always hold. LLVM vectorises the loop only where it can see so.
        guards = [f"if not {test}: {result}" for test in nodes.mark_of(loop, "strides") or ()]
        for name, body in ((f"{title}_threads", threads), (title, guards)):
            text = "\n ".join([f"def {name}({first}, {last}{inputs}):", *starts, *body, result])
            (definition,) = outlining.parsed(text, loop)
            assert isinstance(definition, ast.FunctionDef)
            self._made.append(definition)
        self._made[-1].body.insert(-1, loop)
        self.functions.add(f"{title}_threads")
        least = _LEAST_WORK_BESIDE_BLAS if self._with_blas else _LEAST_WORK
        lines = [
            f"{first}, {last} = {start}, {stop}",
            f"if {last} - {first} > 1 and {work} > {least}: {keep}{title}_threads({first}, {last}{inputs})",
            f"else: {keep}{title}({first}, {last}{inputs})",
        ]
        return outlining.parsed("\n".join([*lines, *adds]), loop)

    def _work(self, trees: Iterable[ast.AST], varying: names.Names) -> str:
        """The text of a rough count of their operations, which can be evaluated before the loop."""
        count, terms, pending = 0, [], list(trees)
        while pending:
            node = pending.pop()
            if isinstance(node, ast.For | ast.While):
                terms.append(f"{_iterations(node, varying)} * ({self._work(node.body, varying)})")
                continue
            pending += ast.iter_child_nodes(node)
            count += isinstance(node, ast.BinOp | ast.Compare | ast.Subscript | ast.AugAssign)
            if isinstance(node, ast.Call):
                name, arrays = nodes.dotted(node.func), list(filter(array_of, node.args))
                is_costly = name in self._with_loops or arrays or any(word in name for word in _COSTLY)
                count += _WORK_OF_A_FUNCTION if is_costly else 1
                terms += [f"4 * {_elements(array, varying)}" for array in arrays]
        return " + ".join([str(count), *terms])


def _nearest_first(functions: list[ast.FunctionDef]) -> list[ast.FunctionDef]:
    """By the longest chain of calls from the kernel, so each comes after all its callers."""
    distance = {function.name: 0 for function in functions}
    for function in reversed(functions):
        for name in _called(function) & distance.keys() - {function.name}:
            distance[name] = max(distance[name], distance[function.name] + 1)
    return sorted(functions, key=lambda function: distance[function.name])


def _tests_of_strides(branch: ast.stmt) -> list[str]:
    """Those under which a generated nest runs its usual loops."""
    tests = (ast.unparse(x) for x in ast.walk(getattr(branch, "test", branch)) if isinstance(x, ast.Compare))
    return [test for test in tests if ".strides[" in test]


def _totals_if_independent(loop: ast.For, counters: frozenset[str]) -> dict[str, str] | None:
    if "threads" not in vars(loop):
        return independence.reductions_if_independent(loop, counters)
    totals = nodes.mark_of(loop, "threads")  # a generated nest knows
    return None if totals is None else dict(totals)


def _iterations(loop: ast.For | ast.While, varying: names.Names) -> str:
    call = loop.iter if isinstance(loop, ast.For) else None
    if not (isinstance(call, ast.Call) and nodes.dotted(call.func) == "range" and len(call.args) <= 2):
        return str(_UNKNOWN_LENGTH)
    items = (x.value for x in ast.walk(call) if isinstance(x, ast.Subscript))  # an index may not be valid yet
    if names.read(call) & varying or any(map(array_of, items)) or not all(map(nodes.is_cheap, call.args)):
        return str(_UNKNOWN_LENGTH)
    return "(({1}) - ({0}))".format(*["0", *map(ast.unparse, call.args)][-2:])


def _elements(node: ast.expr, varying: names.Names) -> str:
    whole = node.value if isinstance(node, ast.Subscript) else node
    if (
        not isinstance(whole, ast.Name)
        or whole.id in varying
        or (whole is not node and nodes.rank_of(whole) < 2)
    ):
        return str(_UNKNOWN_LENGTH)
    return " * ".join(
        f"{whole.id}.shape[{-axis}]" for axis in range(1, min(nodes.rank_of(node), nodes.rank_of(whole)) + 1)
    )


def _has_loops(tree: ast.AST) -> bool:
    return any(isinstance(node, ast.For | ast.While) for node in ast.walk(tree))


def _called(tree: ast.AST) -> set[str]:
    return {nodes.dotted(node.func) for node in ast.walk(tree) if isinstance(node, ast.Call)}
