"""Reads the subscripts of np.einsum."""

import string
from collections.abc import Sequence


def parse_subscripts(subscripts: str, ranks: Sequence[int]) -> tuple[list[str], str]:
    """A letter for each axis of each operand, and of the result. An ellipsis becomes unused letters."""
    left, arrow, output = subscripts.replace(" ", "").partition("->")
    terms = left.split(",")
    hidden = [rank - len(term.replace("...", "")) for term, rank in zip(terms, ranks, strict=True)]
    spare = "".join(letter for letter in string.ascii_letters if letter not in subscripts)[: max(hidden)]
    inputs = [term.replace("...", spare[len(spare) - n :]) for term, n in zip(terms, hidden, strict=True)]
    implied = spare + "".join(sorted(x for x in left if x.isalpha() and left.count(x) == 1))
    return inputs, output.replace("...", spare) if arrow else implied
