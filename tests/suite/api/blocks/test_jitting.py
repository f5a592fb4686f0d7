from dataclasses import dataclass
from functools import partial
from types import SimpleNamespace

import jax
import jax.numpy as jnp
import numpy as np


@jax.tree_util.register_dataclass
@dataclass
class Pair:
    left: jax.Array
    right: jax.Array


def signature(row):
    return next(line for line in row["hlo"].splitlines() if "@main" in line).split("->")


def test_arrays_are_arguments_however_the_block_reaches_them(bench):
    x, holder, hidden = jnp.ones(3), SimpleNamespace(y=jnp.ones(5)), jnp.ones(7)

    def helper():
        return hidden.sum()

    with bench():
        x.sum() + holder.y.sum() + helper()
    row = bench[0]
    assert all(f"tensor<{n}xf" in signature(row)[0] for n in (3, 5, 7))
    assert row["jitted"] and row["compilation_time"] > 0
    assert row["generated_code_size"] >= 0 and row["temp_size"] >= 0


def test_every_bare_expression_and_assigned_value_is_an_output(bench, capsys):
    pair = Pair(jnp.ones(3), jnp.ones(5))
    with bench():
        jnp.sin(pair.left)
        tree = {"pair": Pair(jnp.cos(pair.left), jnp.exp(pair.right))}
        print("shape", pair.left.shape)
    assert signature(bench[0])[1].count("tensor<") == 3
    assert np.allclose(tree["pair"].right, np.e)
    assert capsys.readouterr().out == "shape (3,)\n"


def test_a_jitted_function_keeps_its_options_whatever_it_returns(bench):
    @partial(jax.jit, static_argnums=1)
    def repeated(x, n):
        return {"pair": Pair(jnp.tile(x, n), x), "nothing": None}

    x = jnp.ones(3)
    with bench():
        repeated(x, 4)
    inputs, outputs = signature(bench[0])
    assert "jit_repeated" in bench[0]["hlo"]
    assert inputs.count("tensor<") == 1 and "tensor<12xf" in outputs


def test_a_donated_array_is_supplied_again_for_every_call(bench):
    step, x = jax.jit(lambda x: x + 1, donate_argnums=0), jnp.zeros(3)
    with bench():
        x = step(x)
    assert x.tolist() == [1, 1, 1]
    assert bench[0]["jitted"]


def test_a_block_that_cannot_be_jitted_is_timed_as_it_is_and_marked(bench):
    x = jnp.ones(3)
    with bench():
        x[x > 0]
    assert bench[0]["jitted"] is False and len(bench[0]["execution_times"]) == 3
    assert "not jitted" in str(bench)


def test_in_a_block_that_is_not_jitted_every_value_is_awaited(bench, monkeypatch):
    x, awaited = jnp.ones(3), []
    wait = type(x).block_until_ready
    monkeypatch.setattr(type(x), "block_until_ready", lambda a: awaited.append(a.shape) or wait(a))
    with bench():
        if x[0] > 0:
            x[:1]
            _ = [Pair(x[:2], x[None])]
    assert bench[0]["jitted"] is False
    assert set(awaited[-3:]) == {(1,), (2,), (1, 3)}


def test_numpy_work_stays_numpys_though_jax_is_imported(bench):
    x = np.ones(3)
    with bench():
        x + 1
    assert "jitted" not in bench[0]
