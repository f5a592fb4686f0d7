"""np.einsum, which neither compiler has, as one nest of loops."""

import ast

from pybench.runners.adapters.source import nodes
from pybench.runners.adapters.source.frame import EINSUM_VIEW, Frame
from pybench.runners.adapters.source.nodes import type_of
from pybench.runners.adapters.source.rules.loop_nest import LoopNest
from pybench.runners.compiler.analyses.dtypes import common_dtype
from pybench.runners.compiler.analyses.value_types import Fixed, map_roots, roots_of
from pybench.runners.compiler.library.subscripts import parse_subscripts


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
    spellings = [output, *(labels for _, labels in terms)]

    def stride(label: str) -> int:
        """Roughly how far a step along this label jumps in memory. The shortest goes innermost."""
        return sum(4 ** (len(s) - 1 - s.rindex(label)) - 1 for s in spellings if label in s)

    order = sorted(dict.fromkeys("".join(spellings)), key=stride, reverse=True)
    nest = LoopNest(frame, len(order))
    factors = [nest.element(operand, [order.index(label) for label in labels]) for operand, labels in terms]
    dtype = common_dtype(*(found for operand, _ in terms if (found := nodes.number_of(operand))))
    statement = f"out[{{}}] += {' * '.join(factors)}"
    return nest.accumulating("einsum", statement, dtype, [order.index(label) for label in output], "zeros")
