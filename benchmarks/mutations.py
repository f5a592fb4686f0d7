"""Plants errors in the bundled kernels, and counts those that the answer check catches.

python benchmarks/mutations.py [KERNEL]...

A mutant counts if it runs, and if on the inputs of any of three seeds an output differs from the original's.
The check sees two of those seeds, as it does in a run. Some mutants are the same mathematics, such as a
softmax without its shift, and change only the last digits, as a right compiler does. The share is given with
and without those.
"""

import ast
import copy
import random
import signal
import sys
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from harness import report

from pybench.kernels.catalog import bundled_files
from pybench.runners.adapter import Outputs
from pybench.runners.compiler.frontend.closure import collect
from pybench.runners.compiler.frontend.program import MODULES, Program
from pybench.runners.failures import Wrong
from pybench.runners.measure.arguments import Snapshot
from pybench.runners.measure.outputs import paired
from pybench.runners.measure.validation import Reference, run_reference
from pybench.runners.worker.user_files import import_file, kernels_in

MOST_OF_A_KIND = 8
LAST_DIGITS = 32
SEEDS, SEEDS_CHECKED = 3, 2


def moved(bound: ast.expr, by: int) -> ast.expr:
    return ast.BinOp(bound, ast.Add(), ast.Constant(by))


def mutations(node: ast.AST) -> Iterator[tuple[str, ast.AST]]:
    """Each kind of error that can stand in the place of `node`."""
    match node:
        case ast.Call(ast.Name("range") as function, [*bounds]):
            for place, bound in enumerate(bounds[:2]):
                for by in (1, -1):
                    args = [*bounds[:place], moved(bound, by), *bounds[place + 1 :]]
                    yield "a bound off by one", ast.Call(function, args, [])
        case ast.Slice(lower, upper, step):
            yield "a bound off by one", ast.Slice(moved(lower or ast.Constant(0), 1), upper, step)
            yield "a bound off by one", ast.Slice(lower, moved(upper or ast.Constant(0), -1), step)
        case ast.BinOp(left, ast.Add() | ast.Sub(), right):
            yield "a dropped term", left
            yield "a dropped term", right
        case ast.AugAssign(_, ast.Add() | ast.Sub()):
            yield "a dropped term", ast.Pass()
        case ast.Subscript(array, ast.Tuple([first, second, *rest]), context):
            yield (
                "a swapped index",
                ast.Subscript(array, ast.Tuple([second, first, *rest], ast.Load()), context),
            )
    if isinstance(node, ast.Assign | ast.AugAssign | ast.Return) and node.value:
        narrowed = copy.copy(node)
        narrowed.value = ast.Call(ast.Name("through_float32", ast.Load()), [node.value], [])
        yield "float32 for float64", narrowed


def through_float32(value: Any) -> Any:
    """The dtype stays, or every such mutant would be caught without a look at its values."""
    if isinstance(value, np.ndarray | np.generic) and value.dtype.char in "dD":
        return value.astype(value.dtype.char.translate(str.maketrans("dD", "fF"))).astype(value.dtype)
    return float(np.float32(value)) if type(value) is float else value


def mutants(program: Program) -> Iterator[tuple[str, str, Callable[..., Any]]]:
    module, by_kind = program.module(), dict[str, list[tuple[ast.AST, ast.AST]]]()
    for node in ast.walk(module):
        for kind, faulty in mutations(node):
            by_kind.setdefault(kind, []).append((node, faulty))
    for kind, places in by_kind.items():
        for node, faulty in random.Random(0).sample(places, min(len(places), MOST_OF_A_KIND)):
            source = ast.unparse(ast.fix_missing_locations(copy.deepcopy(module, {id(node): faulty})))
            names = {**MODULES, **program.constants, "through_float32": through_float32}
            exec(source, names)
            yield kind, f"`{ast.unparse(node)[:60]}` as `{ast.unparse(faulty)[:60]}`", names[program.entry]


def outcome(mutant: Callable[..., Any], references: list[Reference]) -> tuple[str, float]:
    """And for one that was not caught, by how many units in the last place it is off."""
    change = 0.0
    for number, reference in enumerate(references):
        args = reference.inputs.fresh()
        signal.setitimer(signal.ITIMER_PROF, 0.5 + 10 * reference.seconds)
        try:
            returned = mutant(*args)
        except Exception:
            return "fails by itself", 0
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
        expected = [reference.changed.get(i, reference.inputs.original(i)) for i in range(len(args))]
        change = max(change, ulps_apart([reference.returned, expected], [returned, args]))
        try:
            if number < SEEDS_CHECKED:
                reference.check(Outputs(returned, args))
        except Wrong:
            return "caught", 0
    return "missed" if change > LAST_DIGITS else "last digits" if change else "same answer", change


def ulps_apart(expected: Any, actual: Any) -> float:
    """The largest difference, in units in the last place of its output's largest value."""
    try:
        differing = [
            pair for pair in paired("", expected, actual) if pair.expected.tobytes() != pair.actual.tobytes()
        ]
    except Wrong:
        return np.inf
    distances = (
        np.abs(left - right).max() / np.spacing(np.abs(left).max()) if left.dtype.kind in "fc" else np.inf
        for _, left, right in differing
    )
    return float(max(distances, default=0))


def give_up(*_: object) -> None:
    raise TimeoutError


def main() -> None:
    signal.signal(signal.SIGPROF, give_up)
    warnings.simplefilter("ignore")
    counts: Counter[tuple[str, str]] = Counter()
    for name in sys.argv[1:] or bundled_files():
        kernel = kernels_in(import_file(bundled_files()[name]))[name]
        inputs = (kernel.inputs(np.random.default_rng(seed), **kernel.sizes["S"]) for seed in range(SEEDS))
        references = [run_reference(kernel.function, Snapshot(args)) for args in inputs]
        for kind, change, mutant in mutants(collect(kernel.function)):
            found, ulps = outcome(mutant, references)
            counts[kind, found] += 1
            if ulps:
                print(f"{found} in {name}, off by {ulps:.3g} ulps: {change}", flush=True)
    for kind in sorted({kind for kind, _ in counts}):
        shares = (f"{n} {found}" for (own, found), n in sorted(counts.items()) if own == kind)
        print(f"{kind}: {', '.join(shares)}")
    totals = Counter(found for _, found in counts.elements())
    caught, changed = totals["caught"], totals["caught"] + totals["missed"]
    for what, among in (
        ("by any bit", changed + totals["last digits"]),
        (f"by over {LAST_DIGITS} ulps", changed),
    ):
        share = caught / among
        report(
            f"caught, of those that change the answer {what}",
            f"{caught}/{among} = {share:.1%}",
            "99%",
            share >= 0.99,
        )


if __name__ == "__main__":
    main()
