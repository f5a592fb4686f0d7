"""Compares a call's outputs with NumPy's: count, shape, dtype, then values."""

import dataclasses
import inspect
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pybench.runners.adapter import Outputs
from pybench.runners.failures import Wrong
from pybench.runners.measure.arguments import Snapshot

# By the bytes of a real number: (relative tolerance, share of the largest value that counts as rounding).
# Reordered sums and fused multiply-adds stay far inside these. Float32 arithmetic on float64 data does not.
_TOLERANCES = {2: (1e-2, 2e-3), 4: (1e-4, 1e-5), 8: (1e-9, 2e-13)}
_CHUNK = 1 << 16  # elements compared at a time, so that checking needs no memory to speak of
_PYTHON_SCALAR_KINDS = {bool: "b", int: "iu", float: "f", complex: "c"}


@dataclass(frozen=True)
class Reference:
    """The inputs, and what NumPy made of them."""

    inputs: Snapshot
    names: tuple[str, ...]
    returned: Any
    changed: dict[int, Any]
    returns_something_new: bool
    rtol: float | None = None
    atol: float | None = None

    def check(self, outputs: Outputs) -> None:
        """Raise `Wrong` unless `outputs` agree. Arguments that NumPy left alone must be left alone."""
        if len(outputs.arguments) != len(self.names):
            raise Wrong(f"{len(outputs.arguments)} arguments came back, where there are {len(self.names)}")
        pairs = [("the result", self.returned, outputs.returned)]
        for position, actual in enumerate(outputs.arguments):
            expected = self.changed.get(position, self.inputs.original(position))
            if position in self.changed or isinstance(expected, np.ndarray):
                pairs.append((f"argument {self.names[position]}", expected, actual))
        for name, expected, actual in pairs:
            if problem := self._difference(name, expected, actual):
                raise Wrong(problem)

    def require_evidence(self) -> None:
        """Raise `Wrong` if doing nothing would pass the check."""
        changes = (self._difference("", after, self.inputs.original(i)) for i, after in self.changed.items())
        if not self.returns_something_new and not any(changes):
            returns = "nothing" if self.returned is None else "nothing new"
            raise Wrong(
                f"nothing to check: the kernel returns {returns} and leaves its arguments as they were. "
                "Return a result, or start from inputs that are not a fixed point"
            )

    def result_repeats_an_input(self) -> bool:
        """Right for a copy, but a weak check of anything else."""
        originals = [self.inputs.original(position) for position in range(len(self.names))]
        return not self.changed and any(
            np.size(original) > 1 and not self._difference("", self.returned, original)
            for original in originals
            if isinstance(original, np.ndarray)
        )

    def _difference(self, name: str, expected: Any, actual: Any) -> str | None:
        wanted, found = _parts(expected), _parts(actual)
        if wanted is None and found is None:
            return self._leaf_difference(name, expected, actual)
        if wanted is None or found is None or wanted.keys() != found.keys():
            return f"{name} is {_outline(actual)}, where NumPy gives {_outline(expected)}"
        problems = (self._difference(f"{name}[{key!r}]", wanted[key], found[key]) for key in wanted)
        return next(filter(None, problems), None)

    def _leaf_difference(self, name: str, expected: Any, actual: Any) -> str | None:
        if expected is None or actual is None:
            same = expected is actual
            return None if same else f"{name} is {_outline(actual)}, where NumPy gives {_outline(expected)}"
        wanted, found = np.asarray(expected), np.asarray(actual)
        if wanted.shape != found.shape:
            return f"{name} has shape {found.shape}, where NumPy gives {wanted.shape}"
        # Numba and Pythran hand scalars back as Python numbers, which have a kind but no width.
        unboxed = wanted.dtype.kind in _PYTHON_SCALAR_KINDS.get(type(actual), "")
        if wanted.dtype != found.dtype and not unboxed:
            return f"{name} has dtype {found.dtype}, where NumPy gives {wanted.dtype}"
        if wanted.dtype.names:
            fields = wanted.dtype.names
            return self._difference(name, {f: wanted[f] for f in fields}, {f: found[f] for f in fields})
        return self._value_difference(name, wanted, found)

    def _value_difference(self, name: str, wanted: np.ndarray, found: np.ndarray) -> str | None:
        expected, actual = wanted.reshape(-1), found.reshape(-1)
        tolerance: tuple[float, float] | None = None
        count, worst, worst_error = 0, 0, -1.0
        for start in range(0, expected.size, _CHUNK):
            left, right = expected[start : start + _CHUNK], actual[start : start + _CHUNK]
            if np.array_equal(left, right):
                continue
            tolerance = tolerance or self._tolerance(expected)
            errors = _errors_beyond(left, right, *tolerance)
            count += int(np.count_nonzero(errors))
            if errors.max() > worst_error:
                worst, worst_error = start + int(errors.argmax()), float(errors.max())
        if not count:
            return None
        index = ", ".join(map(str, np.unravel_index(worst, wanted.shape)))
        place = f" in {count:,} of {expected.size:,} values; worst at [{index}]" if wanted.ndim else ""
        size = f" (off by {worst_error:.3g})" if np.isfinite(worst_error) else ""
        return f"{name} differs from NumPy{place}: {actual[worst]} instead of {expected[worst]}{size}"

    def _tolerance(self, expected: np.ndarray) -> tuple[float, float]:
        if expected.dtype.kind not in "fc":
            return 0.0, 0.0
        rtol, rounding = _TOLERANCES[min(expected.real.itemsize, 8)]
        # A value near zero carries the rounding of the larger terms that cancelled in it. The median
        # stands for those terms, so that one huge value does not excuse errors in all the others.
        chunks = (np.abs(expected[start : start + _CHUNK]) for start in range(0, expected.size, _CHUNK))
        largest = max(float(np.max(chunk, where=np.isfinite(chunk), initial=0)) for chunk in chunks)
        spread_out = np.abs(expected[:: expected.size // 4099 + 1])
        finite = spread_out[np.isfinite(spread_out)]
        typical = float(np.quantile(finite, 0.5, method="lower")) if finite.size else 0.0
        rtol = rtol if self.rtol is None else self.rtol
        return rtol, rtol * typical + min(rounding, rtol) * largest if self.atol is None else self.atol


def run_reference(
    function: Callable[..., Any], inputs: Snapshot, rtol: float | None = None, atol: float | None = None
) -> Reference:
    args = inputs.fresh()
    returned = function(*args)
    changed = {position: args[position] for position in inputs.changed_in(args)}
    arrays = [arg for arg in args if isinstance(arg, np.ndarray)]
    results = [leaf for leaf in _leaves(returned) if leaf is not None and np.size(leaf) > 0]
    new = any(all(result is not array for array in arrays) for result in results)
    return Reference(inputs, _argument_names(function, len(args)), returned, changed, new, rtol, atol)


def _argument_names(function: Callable[..., Any], count: int) -> tuple[str, ...]:
    try:
        names: Sequence[str] = list(inspect.signature(function).parameters)
    except (TypeError, ValueError):
        names = ()
    return tuple(names[i] if i < len(names) else f"#{i + 1}" for i in range(count))


def _errors_beyond(expected: np.ndarray, actual: np.ndarray, rtol: float, atol: float) -> np.ndarray:
    """Each value's error where it is too large, else 0. NaN and infinity must match exactly."""
    differs = expected != actual
    if expected.dtype.kind not in "iufc":
        return np.where(differs, np.inf, 0.0)
    if expected.dtype.kind in "iu":
        # Float64 cannot tell neighbouring large integers apart, so a difference counts as at least 1.
        return np.where(differs, np.maximum(np.abs(expected.astype(float) - actual.astype(float)), 1), 0.0)
    with np.errstate(all="ignore"):
        error = np.abs(expected - actual).astype(float)
        close = np.isfinite(error) & (error <= atol + rtol * np.abs(expected))
    agrees = close | ~differs | (np.isnan(expected) & np.isnan(actual))
    return np.where(agrees, 0.0, np.where(np.isnan(error), np.inf, error))


def _parts(value: Any) -> dict[Any, Any] | None:
    if isinstance(value, tuple | list):
        return dict(enumerate(value))
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return value if isinstance(value, dict) else None


def _leaves(value: Any) -> Iterator[Any]:
    parts = _parts(value)
    if parts is None:
        yield value
    else:
        for part in parts.values():
            yield from _leaves(part)


def _outline(value: Any) -> str:
    if (parts := _parts(value)) is not None:
        return f"a {type(value).__name__} of {len(parts)}"
    return "nothing" if value is None else "one array" if np.ndim(value) else "one value"
