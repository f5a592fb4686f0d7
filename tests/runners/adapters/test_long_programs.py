"""Programs and arguments that are long, where each piece is ordinary."""

import runpy
import textwrap

import numpy as np
import pytest
from conformance.back_ends import interpreted

from pybench.runners.adapters.dace.lowering.kernel import lower
from pybench.runners.adapters.source.target import Target
from pybench.runners.adapters.source.translation import translate
from support import agrees, request_for

RNG = np.random.default_rng(0)


@pytest.fixture
def written(tmp_path):
    def write(parameters, lines):
        body = textwrap.indent("\n".join(lines), "    ")
        (tmp_path / "long.py").write_text(f"import numpy as np\ndef kernel({parameters}):\n{body}\n")
        return runpy.run_path(str(tmp_path / "long.py"))["kernel"]

    return write


def test_a_long_chain_of_elif_and_a_long_sum(written):
    arms = [f"{'el' if k else ''}if x[0] < {k}:\n    y = x[1] * {k}" for k in range(110)]
    total = " + ".join(f"{k}.5 * y" for k in range(400))
    kernel = written("x", [*arms, "else:\n    y = 1.0", f"return {total}"])
    agrees("jax", kernel, np.array([70.5, 2])).check(np.array([500.0, 2]))
    assert lower(request_for(kernel).program, (np.zeros(2),)).body


@pytest.mark.parametrize("compiler", ["numba", "pythran"])
@pytest.mark.parametrize(
    "step",
    [
        "t = 0.{k} * t + np.sqrt(x) * p",
        "scale{k} = 0.{k}\nq = p * scale{k} + q\nt = np.where(t > 1, t / 2, t + q)",
        "scale = 0.{k}\nq = p * scale + q\nt = t / 2 + q",
        "x += 0.0{k} * t * x",
        "t = t * 0.5\nt += x * 0.{k}",
    ],
)
def test_a_long_formula_is_one_loop_that_keeps_shapes_and_writes(written, compiler, step):
    steps = [step.format(k=k) for k in range(1, 40)]
    kernel = written("x, p", ["t, q, alias = x / 9, p + 1, x[1:]", *steps, "return t, q, alias, x"])
    x, p = RNG.random((3, 4)) / 9, RNG.random(4)
    assert len(translate(request_for(kernel, x, p), Target(compiler)).module.body) < 9
    call, _ = interpreted(Target(compiler), kernel, (x, p))
    for found, expected in zip(call(x.copy(), p), kernel(x.copy(), p), strict=True):
        np.testing.assert_allclose(found, expected, strict=True)


def test_a_long_array_becomes_a_list_as_a_whole_on_jax():
    def kernel(x):
        values = x.tolist()
        values.append(values[7])
        return sum(values), len(values), sorted(x)[3], (x * 2).tolist()

    assert "a list is kept as an array" in agrees("jax", kernel, RNG.random(5000)).build.notes


def weighed_rows(rows, weights):
    totals = np.zeros(len(rows))
    for i in range(len(rows)):
        totals[i] = rows[-1 - i][0]
    for row, weight in zip(rows, weights, strict=True):
        totals[0] += weight * row[-1]
        row[0] = weight
    return totals


def ragged(count):
    rows = [RNG.random(2 * length)[:: 1 + length % 2] for length in RNG.integers(1, 9, count)]
    return rows, RNG.random(count)


def test_a_list_of_more_ragged_arrays_than_a_loop_is_unrolled_for():
    agrees("jax", weighed_rows, *ragged(66))


def test_daces_code_does_not_grow_with_a_list_of_arrays():
    program = request_for(weighed_rows).program
    assert len(lower(program, ragged(70)).body) == len(lower(program, ragged(300)).body)


def test_an_array_that_shrinks_in_a_loop_with_numbas_threads():
    def kernel(value):
        who, steps, step = np.arange(len(value)), np.zeros(len(value), np.int64), 0
        while (value != 1).any():
            going, step = value != 1, step + 1
            who, value = who[going], value[going]
            steps[who] = step
            value = np.where(value % 2 == 0, value // 2, 3 * value + 1)
        return steps, value + 1

    agrees("numba", kernel, RNG.integers(1, 1000, 4000), options={"parallel": True})
