"""Sums, extremes and np.einsum, in the loops that compute their terms."""

import ast
from dataclasses import dataclass
from typing import Any

import numpy as np

from pybench.runners.adapters.source import nodes
from pybench.runners.adapters.source.frame import EINSUM_VIEW, Frame
from pybench.runners.adapters.source.inference.stand_ins import value_of
from pybench.runners.adapters.source.nodes import array_of, dtype_name, type_of
from pybench.runners.adapters.source.rules import elementwise
from pybench.runners.adapters.source.rules.loop_nest import LoopNest, Loops, Plan, index_of, shape_of
from pybench.runners.compiler.analyses.dtypes import DType, common_dtype
from pybench.runners.compiler.analyses.value_types import (
    NONE,
    Array,
    Fixed,
    Scalar,
    is_known,
    map_roots,
    roots_of,
)
from pybench.runners.compiler.library.subscripts import parse_subscripts

_IDENTITIES = {"add": 0, "mean": 0, "multiply": 1, "logical_or": False, "logical_and": True}
_EXTREMES = {"maximum": ">", "minimum": "<"}


@dataclass(frozen=True)
class _Reduction:
    operation: str
    """The name of a ufunc, or "mean"."""
    dtype: DType
    out: Loops
    """The loops that the axes of the result follow. The others are reduced."""
    needs_terms: bool = False

    @property
    def start(self) -> Any:
        if self.operation in _IDENTITIES:
            return _IDENTITIES[self.operation]
        if self.dtype.kind in "bf":
            ends: Any = (False, True) if self.dtype.kind == "b" else (-np.inf, np.inf)
        else:
            ends = np.iinfo(self.dtype).min, np.iinfo(self.dtype).max
        return ends[self.operation == "minimum"]


def reduced(frame: Frame, op: ast.expr, a: ast.expr, *options: ast.expr) -> ast.expr | None:
    """Types the library's `reduced`. Its loops are written last, when all that they can compute is in `a`."""
    if (array := array_of(a)) is None or not all(is_known(type_of(option)) for option in options):
        return None
    function, axis, dtype, keepdims = (value_of(type_of(each)) for each in (op, *options))
    name, dtype = function.__name__, np.dtype(dtype)
    if name not in _IDENTITIES and (name not in _EXTREMES or dtype.kind == "c"):
        return None
    axes = range(array.ndim) if axis is None else np.mod(axis, array.ndim).reshape(-1).tolist()
    out = [None if at in axes else at for at in range(array.ndim) if keepdims or at not in axes]
    needs_terms = name in _EXTREMES and frame.variables.get("initial", NONE) == NONE
    unit = frozenset(at for at, loop in enumerate(out) if loop is None or loop in array.unit)
    call = nodes.typed(
        nodes.template(f"np.{name}(_0)", a), Array(dtype, len(out), unit=unit) if out else Scalar(dtype)
    )
    return nodes.marked(call, "reduces", _Reduction(name, dtype, out, needs_terms))


def reduction(node: ast.expr, frame: Frame) -> ast.expr | None:
    if not (isinstance(node, ast.Call) and (how := nodes.mark_of(node, "reduces"))):
        return None
    (terms,), chosen = node.args, ""
    array = array_of(terms)
    assert array is not None
    frame.note("reductions as loops")
    nest = LoopNest(frame, array.ndim)
    mask = elementwise.shared_mask(list(elementwise.arrays_read(terms, array, frame)))
    if mask and how.operation in _IDENTITIES and not how.out:
        nest, chosen = elementwise.masked_nest(frame, mask)
    return _loops(nest, how, elementwise.element(terms, array, nest), chosen)


def _loops(nest: LoopNest, how: _Reduction, term: str, chosen: str = "") -> ast.expr:
    """`chosen` says whether the term counts at all."""
    order = nest.order(how.out)
    loops = [
        *sorted(order[:-1], key=lambda loop: loop not in how.out),
        *order[-1:],
    ]  # threads share kept ones
    gone = [loop for loop in loops if loop not in how.out]
    inner = next((level for level, loop in enumerate(reversed(loops)) if loop in how.out), len(loops))
    is_sum = how.operation in ("add", "mean")
    ufunc, dtype = "np.add" if is_sum else f"np.{how.operation}", dtype_name(how.dtype)
    # NumPy sums pairwise along the last axis. To be as exact, a float32 sum is kept in float64.
    wide = np.result_type(how.dtype, np.float64) if is_sum and inner and how.dtype.kind in "fc" else how.dtype
    first = ast.unparse(nodes.constant(wide.type(how.start)))
    term = nest.named(f"np.astype({term}, {dtype_name(wide)})")
    term = f"({term} if {chosen} else {first})" if chosen else term
    start, step, total = [f"total = {first}"], f"total = {ufunc}(total, {term})", "total"
    vectors: tuple[tuple[str, str], ...] = ()
    if is_sum and wide.kind == "f":
        step = f"total = added(total, {term})" if nest.frame.target.numba else f"total += {term}"
        vectors = (("total", "+"),)
    elif how.operation in _EXTREMES and wide.kind == "f":
        # Looking for NaN apart leaves one instruction between an extreme and the next.
        step = f"total = {term} if {term} {_EXTREMES[how.operation]} total else total"
        step += f"\nflaw = {term} if {term} != {term} else flaw"
        start, total = [*start, f"flaw = {dtype_name(wide)}(0)"], "(total + flaw)"
        vectors = (("total", how.operation[:3]), ("flaw", "+"))
    before = [f"count = {' * '.join(f'n{loop}' for loop in gone) or 1}"]
    if how.needs_terms:
        refusal = f"zero-size array to reduction operation {how.operation} which has no identity"
        before.append(f"if count == 0: raise ValueError('{refusal}')")
    share = " / count" * (how.operation == "mean")
    if not how.out:
        totals = (("total", "+"),) if is_sum and wide in (np.int64, np.float64) else None
        if chosen and share:
            before, step = ["count = 0"], f"{step}\ncount += int({chosen})"
            totals, vectors = (x and (*x, ("count", "+")) for x in (totals, vectors))  # type: ignore[assignment]
        result = f"return np.astype({total}{share}, {dtype})"
        return nest.running("reduce", step, before + start, result, Plan(loops, totals, vectors))
    place, threads = f"out[{index_of(how.out)}]", () if set(loops[:1]) <= set(how.out) else None
    if inner == len(gone) > 0:
        before.append(f"out = np.empty({shape_of(how.out)}, {dtype})")
        plan = Plan(loops, threads, vectors, inner, start, [f"{place} = {total}{share}"])
        return nest.running("reduce", step, before, "return out", plan)
    before.append(f"out = np.full({shape_of(how.out)}, {first}, {dtype})")
    update = f"{place} = {ufunc}({place}, {total if inner else term})"
    plan = Plan(loops, threads, vectors, inner, start, [update]) if inner else Plan(loops, threads)
    after = "out /= count; " * bool(share) + "return out"
    return nest.running("reduce", step if inner else update, before, after, plan)


def einsum(
    frame: Frame, subscripts: ast.expr, *operands: ast.expr, optimize: ast.expr | None = None
) -> ast.expr | None:
    found = type_of(subscripts)
    if not (isinstance(found, Fixed) and isinstance(found.value, str)):
        return None
    inputs, output = parse_subscripts(found.value, [nodes.rank_of(operand) for operand in operands])
    terms = list(zip(operands, inputs, strict=True))
    # Asked to optimise, NumPy contracts two operands at a time, which can lower the complexity.
    while len(terms) > 2 and optimize is not None and getattr(type_of(optimize), "value", True):
        pairs = [(left, right) for right in range(len(terms)) for left in range(right)]
        pair = min(pairs, key=lambda places: len({label for at in places for label in terms[at][1]}))
        chosen, terms = [terms[at] for at in pair], [term for at, term in enumerate(terms) if at not in pair]
        needed = output + "".join(labels for _, labels in terms)
        kept = "".join(dict.fromkeys(label for _, labels in chosen for label in labels if label in needed))
        terms.append((_contraction(frame, chosen, kept), kept))
    frame.note("np.einsum as loops")
    result = _contraction(frame, terms, output)
    is_view = len(operands) == 1 and set(inputs[0]) == set(output) and roots_of(type_of(operands[0]))
    if is_view:
        return nodes.changed(result, type=map_roots(type_of(result), lambda roots: roots | {EINSUM_VIEW}))
    return result


def _contraction(frame: Frame, terms: list[tuple[ast.expr, str]], output: str) -> ast.expr:
    letters = list(dict.fromkeys(output + "".join(labels for _, labels in terms)))
    nest = LoopNest(frame, len(letters))
    factors = [nest.element(operand, list(map(letters.index, labels))) for operand, labels in terms]
    dtype = common_dtype(*(found for operand, _ in terms if (found := nodes.number_of(operand))))
    return _loops(nest, _Reduction("add", dtype, range(len(output))), " * ".join(factors))
