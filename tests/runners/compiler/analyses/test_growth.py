import ast
import textwrap

import pytest

from pybench.runners.compiler.analyses.growth import may_outgrow


def found(body, helper=""):
    module = ast.parse(f"{helper}\ndef kernel(n, x):\n{textwrap.indent(body, '    ')}")
    return sorted(map(ast.unparse, may_outgrow(module.body, "kernel")))


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("for k in x:\n    f *= k", ["f *= k"]),
        ("for k in x:\n    a, b = b, a + b", ["a + b"]),
        ("for k in x:\n    c = a + b\n    a = b\n    b = c", ["a + b"]),
        ("for k in x:\n    f.append(f[-1] + f[-2])", ["f[-1] + f[-2]"]),
        ("while n > 1:\n    n = 3 * n + 1 if n & 1 else n // 2", ["3 * n", "3 * n + 1"]),
        ("for k in x:\n    r = r * r % n", ["r * r"]),
        ("for k in x:\n    total += 10 ** k", ["10 ** k"]),
        ("return n * kernel(n - 1, x) if n else 1", ["n * kernel(n - 1, x)"]),
        ("m = n + 1\nreturn m * n, 1 << n, 2 * n", ["1 << n", "m * n"]),
    ],
)
def test_arithmetic_that_compounds_or_scales_an_argument_is_found(body, expected):
    assert found(body) == expected


def test_a_step_that_a_helper_takes_is_found():
    assert found("for k in x:\n    v = step(v)", "def step(v): return 3 * v") == ["3 * v"]


@pytest.mark.parametrize(
    "body",
    [
        "for i in range(n):\n    for j in range(n):\n        c += 1\n        t += x[(i * n + j) * n] * i",
        "for i in range(n):\n    at = i\n    at *= n\n    x[at] = (-1) ** i",
        "for c in x:\n    h *= 1099511628211\n    h ^= c\n    h &= 2**64 - 1",
        "for c in x:\n    h = h * 31 + c\nreturn h % 2**32",
        "for c in x:\n    h = (h * 31 + c) % 1000003",
        "return x.shape[0] * len(x)",
    ],
)
def test_counting_indexing_and_hashing_are_left_alone(body):
    assert found(body) == []
