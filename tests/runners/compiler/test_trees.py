from dataclasses import dataclass
from types import SimpleNamespace
from typing import NamedTuple

from pybench.runners.compiler.trees import flatten, leaves_of, map_leaves


class Point(NamedTuple):
    x: int
    y: int


@dataclass(frozen=True)
class Body:
    place: Point
    mass: int


def tree(a, b, c, d, e, f):
    return [Body(Point(a, b), c), {"k": (d, [])}, SimpleNamespace(rates=[e, f])]


def test_every_kind_of_container_is_rebuilt_around_new_leaves():
    assert leaves_of(tree(*"abcdef")) == flatten(tree(*"abcdef"))[1] == list("abcdef")
    doubled = map_leaves(lambda leaf: 2 * leaf, tree(1, 2, 3, 4, 5, 6))
    assert doubled == tree(2, 4, 6, 8, 10, 12)
    assert type(doubled[0].place) is Point


def test_a_container_can_be_kept_whole():
    assert leaves_of((1, [2, 3], (4,)), lambda value: isinstance(value, list)) == [1, [2, 3], 4]


def test_a_translator_joins_the_parts_in_its_own_way_and_learns_their_fields():
    def spelt(structure, parts):
        return f"{'/'.join(structure.fields)}({' '.join(parts)})"

    assert map_leaves(str, (Body(Point(1, 2), 3), 4), join=spelt) == "(place/mass(x/y(1 2) 3) 4)"
