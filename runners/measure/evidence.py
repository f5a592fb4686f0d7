"""Judges NumPy's answer itself: would a port that does no work pass for right?"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from pybench.runners.failures import Wrong
from pybench.runners.measure.outputs import leaves, paired
from pybench.runners.measure.tolerance import differs
from pybench.runners.measure.validation import Reference

_MOSTLY = 0.9


def require_evidence(reference: Reference) -> None:
    """Raise `Wrong` if there is nothing to check."""
    computed = list(_computed(reference))
    if not computed:
        returns = "nothing" if reference.returned is None else "nothing new"
        raise Wrong(
            f"nothing to check: the kernel returns {returns} and leaves its arguments as they were. "
            "Return a result, or start from inputs that are not a fixed point"
        )
    if all(_share_not_finite(values) == 1 for values in computed):
        raise Wrong(
            "nothing to check: NumPy's answer is NaN or infinite everywhere. "
            "Give the kernel inputs for which it has an answer"
        )


def weaknesses(reference: Reference, second: Reference | None) -> list[str]:
    """Warnings for an answer that proves little. `second` is for other inputs, where there are any."""
    computed, weak = list(_computed(reference)), []
    if any(_share_not_finite(values) > _MOSTLY for values in computed):
        weak.append("an output is NaN or infinite nearly everywhere")
    both = [*computed, *(_computed(second) if second else ())]
    if all(values.dtype.kind in "biufc" and not values.any() for values in both):
        weak.append("the answer is zero everywhere")
    elif second and _agrees(reference, _answer(reference), _answer(second)):
        weak.append("the answer is the same for inputs from another seed")
    if _repeats_an_input(reference):
        weak.append("the result equals an input")
    return [f"warning: {fact}, which is a weak check: a port that does no work would pass" for fact in weak]


def _computed(reference: Reference) -> Iterator[np.ndarray]:
    """The new results, and the values that the call changed in its arguments."""
    for number, leaf in enumerate(leaves(reference.returned)):
        if number in reference.new_results:
            yield np.asarray(leaf)
    for position, after in reference.changed.items():
        try:
            pairs = list(paired("", after, reference.inputs.original(position)))
        except Wrong:  # a list has grown, say
            yield from [np.asarray(leaf) for leaf in leaves(after)] or [np.zeros(1)]
            continue
        for pair in pairs:
            if differs(pair, reference.rtol, reference.atol):
                yield pair.expected[pair.expected != pair.actual]


def _answer(reference: Reference) -> Any:
    return reference.returned, reference.changed


def _share_not_finite(values: np.ndarray) -> float:
    return 1 - np.count_nonzero(np.isfinite(values)) / max(values.size, 1) if values.dtype.kind in "fc" else 0


def _repeats_an_input(reference: Reference) -> bool:
    originals = map(reference.inputs.original, range(len(reference.names)))
    arrays = [each for each in originals if isinstance(each, np.ndarray) and each.size > 1]
    return not reference.changed and any(_agrees(reference, reference.returned, array) for array in arrays)


def _agrees(reference: Reference, expected: Any, actual: Any) -> bool:
    try:
        return not any(differs(pair, reference.rtol, reference.atol) for pair in paired("", expected, actual))
    except Wrong:
        return False
