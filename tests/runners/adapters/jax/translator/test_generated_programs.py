"""Small random programs, made of the constructs that the translator knows, must agree with NumPy."""

import linecache
import os

import numpy as np
from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st

from jax_support import integers
from support import agrees

N = 16  # enough iterations for an independent loop to become an array operation
EXAMPLES = int(os.environ.get("PYBENCH_GENERATED_PROGRAMS", "30"))


class Writer:
    """Integers keep the comparison exact, so that no rounding can decide a branch."""

    def __init__(self, choose):
        self.choose = choose

    def template(self, templates, counters):
        """Each `{name}` is filled by the method of that name, and `{i}` by one counter throughout."""
        text = self.choose(templates).replace("{i}", self.choose(counters or ["3"]))
        for name in ("scalar", "position", "vector", "condition"):
            while f"{{{name}}}" in text:
                text = text.replace(f"{{{name}}}", getattr(self, name)(counters), 1)
        return text

    def position(self, counters):
        return self.template(
            ["{i}", "{i}", "{i} - 1", f"{N - 1} - {{i}}", "2", "-1", f"x[{{i}}] % {N}"], counters
        )

    def vector(self, counters):
        return self.template(["x", "y", "a[{position}]", "a[:, {position}]", "x[::-1]"], counters)

    def scalar(self, counters):
        plain = ["{vector}[{position}]", "a[{position}, {position}]", "y[{i}]", "s", "k", "{i}"]
        reduced = ["{vector}[:{i}].sum()", "{vector}[{i}:].max()", "{vector}[{i}:] @ {vector}[{i}:]"]
        mixed = ["min(s, x[{i}])", "(y[{i}] if x[{i}] > 4 else k)", "x[y > {i}].sum()", "y[{i}] // 3"]
        return self.template(plain * 2 + reduced + mixed, counters)

    def condition(self, counters):
        return self.template(["{scalar} % 3 == 0", "{scalar} > {scalar}", "{i} > 2 and y[{i}] % 2"], counters)

    def block(self, counters, depth):
        return [line for _ in range(self.choose([1, 2, 3])) for line in self.statement(counters, depth)]

    def statement(self, counters, depth):
        kind = self.choose(["write", "for", "write", "for", "if", "while", "jump"] if depth else ["write"])
        if kind == "write":
            return [self.template(WRITES, counters)]
        if kind == "jump":
            jump = self.choose(["break", "continue", "return s"] if counters else ["return s"])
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
]


def indented(lines):
    return [f"    {line}" for line in lines]


@st.composite
def programs(draw):
    randomness = draw(st.randoms(use_true_random=False))
    body = ["s = np.int64(1)", *Writer(randomness.choice).block([], depth=3), "return s"]
    return "\n".join(["def generated(a, x, y, k):", *indented(body), ""])


@seed(2024)
@settings(max_examples=EXAMPLES, deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(programs())
def test_a_generated_program_agrees_with_numpy(source):
    name, namespace = f"<generated {hash(source)}>", {"np": np}
    linecache.cache[name] = (len(source), None, source.splitlines(keepends=True), name)
    exec(compile(source, name, "exec"), namespace)
    with np.errstate(over="ignore"):
        agrees("jax", namespace["generated"], integers(9, N, N), integers(9, N), integers(9, N, seed=1), 5)
