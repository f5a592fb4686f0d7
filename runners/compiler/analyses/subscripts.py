"""How NumPy reads `array[key]`, whatever stands for the integers and arrays in the key."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

Integer = TypeVar("Integer")
WHOLE = slice(None)


class Key(NamedTuple):
    parts: list[Any]
    """One for each axis of the array, and None for each new axis."""
    first_picked: int
    """Where, among the axes of the result, those of any index arrays begin."""


def picks(part: Any) -> bool:
    """Whether it is an integer or an array of them."""
    return not (part is None or part is ... or isinstance(part, slice))


def spelt_out(parts: Sequence[Any], ndim: int) -> Key:
    """Raises IndexError if there are too many. A mask must have been replaced by its positions."""
    spare = ndim - sum(part is not None and part is not ... for part in parts)
    if spare < 0:
        raise IndexError(f"there are more indices than the array's {ndim} axes")
    gap = next((place for place, part in enumerate(parts) if part is ...), len(parts))
    # An Ellipsis keeps index arrays apart even where it stands for no axis.
    first = first_picked_axis(list(map(picks, parts)))
    return Key([*parts[:gap], *[WHOLE] * spare, *parts[gap + 1 :]], first + (spare - 1) * (gap < first))


def first_picked_axis(picking: Sequence[bool]) -> int:
    """The axes of index arrays stay in place if the parts that pick are adjacent, or else lead."""
    places = [place for place, is_picking in enumerate(picking) if is_picking]
    return places[0] if places and places[-1] - places[0] == len(places) - 1 else 0


def slice_ends(
    key: slice, length: Any, backwards: bool, clip: Callable[[Any, Any, Any], Integer]
) -> tuple[Integer, Integer]:
    """The start and stop of `key.indices(length)`.

    `clip(end, low, high)` counts a negative end from the back, and then holds it between the other two.
    """
    zero = length * 0
    low, high = (zero - 1, length - 1) if backwards else (zero, length)
    first, last = (high, low) if backwards else (low, high)
    start = first if key.start is None else clip(key.start, low, high)
    return start, last if key.stop is None else clip(key.stop, low, high)
