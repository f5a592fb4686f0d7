"""Writes small random programs of loops, branches, jumps, views and overlapping writes: one for each seed."""

import random

from conformance.inputs import SIDE as N
from conformance.table import Row


class Writer:
    """Integers keep the comparison exact, so that no rounding can decide a branch."""

    def __init__(self, choose):
        self.choose, self.room = choose, STATEMENTS

    def template(self, templates, counters):
        """Each `{name}` is filled by the method of that name, and `{i}` by one counter throughout."""
        text = self.choose(templates).replace("{i}", self.choose(counters or ["3"]))
        for name in ("scalar", "position", "vector", "condition"):
            while f"{{{name}}}" in text:
                text = text.replace(f"{{{name}}}", getattr(self, name)(counters), 1)
        return text

    def position(self, counters):
        computed = [f"x[{{i}}] % {N}", f"y[{{i}}] % -{N}"]
        return self.template(["{i}", "{i}", "{i} - 1", f"{N - 1} - {{i}}", "2", "-1", *computed], counters)

    def vector(self, counters):
        return self.template(["x", "y", "a[{position}]", "a[:, {position}]", "x[::-1]"], counters)

    def scalar(self, counters):
        plain = ["{vector}[{position}]", "a[{position}, {position}]", "y[{i}]", "s", "k", "{i}"]
        reduced = ["{vector}[:{i}].sum()", "{vector}[{i}:].max()", "{vector}[{i}:] @ {vector}[{i}:]"]
        mixed = ["min(s, x[{i}])", "(y[{i}] if x[{i}] > 4 else k)", "x[y > {i}].sum()", "y[{i}] // 3"]
        mixed += [f"{{vector}}[x % -{N}].sum()", "(x[{i}] << y[{i}] % 70)", "s // (x[{i}] | 1)"]
        return self.template(plain * 2 + reduced + mixed, counters)

    def condition(self, counters):
        return self.template(["{scalar} % 3 == 0", "{scalar} > {scalar}", "{i} > 2 and y[{i}] % 2"], counters)

    def block(self, counters, depth):
        lines = self.statement(counters, depth)
        while self.room > 0 and (not counters or self.choose([True, False])):
            lines += self.statement(counters, depth)
        return lines

    def statement(self, counters, depth):
        self.room -= 1
        kinds = (
            ["write", "for", "write", "for", "if", "while", "jump"] if counters else ["for", "while", "for"]
        )
        kind = self.choose(kinds if depth and self.room > 0 else ["write"])
        if kind == "write":
            return [self.template(WRITES, counters)]
        if kind == "jump":
            jump = self.choose(["break", "continue", "return s"])
            return [f"if {self.condition(counters)}:", f"    {jump}"]
        if kind == "if":
            arms = [indented(self.block(counters, depth - 1)) for _ in range(2)]
            return [f"if {self.condition(counters)}:", *arms[0], "else:", *arms[1]]
        counter = f"i{depth}"
        body = indented(self.block([*counters, counter], depth - 1))
        if kind == "for":
            return [f"for {counter} in range({self.template(RANGES, counters)}):", *body]
        test = f"{counter} < {N - 1} and x[{counter}] % 7"
        return [f"{counter} = 0", f"while {test}:", f"    {counter} += 1", *body]


STATEMENTS = 5
"""About how many a program has. The time to compile one grows faster than its length."""
RANGES = [f"{N}", f"{N}", "{i}", f"{{i}}, {N}, 3", f"{N - 1}, -1, -1", "k", f"y[0] % {N}"]
WRITES = [
    "y[{i}] = {scalar} + {scalar}",
    "a[{i}, {position}] += {scalar}",
    "{vector}[{position}] = {scalar} % 11",
    "s += {scalar}",
    "s = {scalar} - s",
    "{vector}[:{i}] += {vector}[:{i}]",
    "{vector}[{i}:] = {vector}[{i}:][::-1]",
    "{vector}[1:] -= {vector}[:-1]",
    "{vector}[{i} : {i} + 3] = {scalar}",
    "{vector}[{i} :: 2] ^= 5",
    "a[{i}:, :{i}] -= np.outer(x[{i}:], y[:{i}])",
    "y[x % 2 == 0] += {scalar}",
    "x[{i}], y[{position}] = {scalar}, x[{i}]",
    "np.add({vector}, {vector}, out={vector})",
    "a.reshape(-1)[{i} * 5] = {scalar}",
    "{vector}[{i}:] %= -7",
    f"np.add.at({{vector}}, y % -{N}, {{scalar}})",
]


def indented(lines):
    return [f"    {line}" for line in lines]


def program(seed):
    """As a row of the table, so that many can share one build."""
    body = ["s = np.int64(1)", *Writer(random.Random(seed).choice).block([], depth=3), "return s"]
    caller = [f"return program{seed}(a, x, y, k), a, x, y"]
    functions = {f"program{seed}": body, f"outputs{seed}": caller}
    definition = "\n".join(
        line for name, lines in functions.items() for line in [f"def {name}(a, x, y, k):", *indented(lines)]
    )
    call = f"outputs{seed}(grid.copy(), across.copy(), down.copy(), count)"
    return Row("generated", f"seed {seed}", call, definition, "import numpy as np", frozenset())
