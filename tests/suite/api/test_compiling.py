import os
import pickle
import subprocess
import sys

import jax
import numpy as np
import pytest

import pybench
from cli_support import REPOSITORY, environment
from pybench.runners.partial.calls import LiveCall

GAIN = 2.0


def update(x, out, scale, shift=1):
    out += GAIN * scale * x + shift
    return out, x.sum(), x - 1


def example(n=5, dtype=float):
    return np.arange(n, dtype=dtype) + 1e-10, np.ones(n, dtype), 0.5


def assert_as_numpy(compiled, make_args):
    ours, numpys = make_args(), make_args()
    for found, wanted in zip((*compiled(*ours), *ours), (*update(*numpys), *numpys), strict=True):
        assert type(found) is type(wanted)
        np.testing.assert_allclose(found, wanted, rtol=1e-6 if ours[0].itemsize == 4 else 1e-14, strict=True)


@pytest.fixture(scope="module")
def compiled():
    with jax.enable_x64(False):
        before, args = (dict(jax.config.values), dict(os.environ)), example()
        function = pybench.compile(update, args, "jax")
        function(*example())
        assert (dict(jax.config.values), dict(os.environ)) == before
    assert args[1].tolist() == [1] * 5
    return function


def test_it_takes_and_gives_numpy_values_and_writes_to_its_arguments(compiled):
    assert_as_numpy(compiled, example)
    x, out, _ = example()
    same, _, new = compiled(x, scale=0.5, out=out)
    assert same is out and new.flags.writeable


def test_an_array_that_was_changed_between_calls_is_read_again(compiled):
    x, out, scale = example()
    first = compiled(x, out, scale)[2]
    x += 10
    assert compiled(x, out, scale)[2] == pytest.approx(first + 10)


def test_another_float_gives_its_own_answer_without_another_build(compiled, monkeypatch):
    monkeypatch.delattr("pybench.suite.api.builds.open_workers")
    assert_as_numpy(compiled, lambda: (*example()[:2], -3.25))


def test_other_shapes_dtypes_layouts_and_whole_numbers_give_numpys_answer(compiled):
    def args():
        return (
            np.asfortranarray(np.arange(6, dtype="f4").reshape(2, 3)),
            np.ones((2, 6), "f4")[:, ::2],
            0.5,
            7,
        )

    assert_as_numpy(compiled, args)
    assert_as_numpy(compiled, lambda: (*args()[:3], -2))


def test_arguments_that_numpy_refuses_raise_as_in_numpy(compiled):
    x, out, scale = example()
    with pytest.raises(ValueError, match="broadcast"):
        compiled(x[:3], out, scale)
    out.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        compiled(x, out, scale)
    with pytest.raises(ValueError, match="MaskedArray"):
        compiled(np.ma.array(x), out, scale)


def test_a_wrong_answer_raises_and_leaves_the_arguments_alone(monkeypatch):
    call = LiveCall.with_passed
    monkeypatch.setattr(LiveCall, "with_passed", lambda *args: (*call(*args)[:2], np.zeros(5)))
    args = example()
    with pytest.raises(pybench.Failure, match=r"jax: the result\[2\] differs from NumPy") as raised:
        pybench.compile(update, args, "jax")
    assert raised.value.status == "wrong" and args[1].tolist() == [1] * 5


def test_a_changed_constant_is_followed(compiled, monkeypatch):
    monkeypatch.setitem(globals(), "GAIN", 5.0)
    assert_as_numpy(compiled, example)


def test_numba_gives_numpys_types_at_any_size():
    compiled = pybench.compile(update, example(), "numba")
    assert_as_numpy(compiled, example)
    assert_as_numpy(compiled, lambda: example(9))


def test_what_cannot_be_checked_is_refused():
    with pytest.raises(pybench.Failure, match="nothing to check"):
        pybench.compile(lambda x: None, (np.ones(2),), "jax")


class Stalled(Exception):
    pass


class Walker:
    def __init__(self, count):
        self.places, self.time, self.rng = np.zeros(count), 0.0, np.random.default_rng(count)

    def step(self, dt=0.5):
        self.places += dt * self.rng.random(len(self.places))
        self.time += dt
        if self.time > 1:
            raise Stalled(f"at {self.time}")
        return self.places.max()


def test_a_method_changes_its_object_and_raises_as_python_does():
    ours, pythons = Walker(3), Walker(3)
    step = pybench.compile(ours.step, (), "numba")
    assert [step(), step()] == [pythons.step(), pythons.step()]
    for call in (step, pythons.step):
        with pytest.raises(Stalled, match=r"at 1\.5"):
            call()
    assert (ours.places.tolist(), ours.time, ours.rng.random()) == (
        pythons.places.tolist(),
        1.5,
        pythons.rng.random(),
    )


@pytest.mark.parametrize("framework", ["all", "jax,numba", ["jax"], "", "jxa"])
def test_it_takes_one_known_framework(framework):
    with pytest.raises(ValueError, match="framework"):
        pybench.compile(update, example(), framework)


@pytest.mark.parametrize("framework", ["numba", "pythran", "dace"])
def test_two_builds_with_the_same_names_keep_their_own_helpers(framework):
    def scaling_by(factor):
        def helper(x):
            return np.median(x * factor) + np.sort(x * factor).mean(axis=0)

        def function(x):
            return helper(x) + helper(x * 2)

        return function

    both = [pybench.compile(scaling_by(factor), (np.ones(8),), framework) for factor in (2.0, 3.0)]
    assert [each(np.ones(8)) for each in both] == [12.0, 18.0]


def test_a_float_that_decides_a_size_gets_a_new_build_when_it_changes():
    def samples(x, step):
        rows = [x * k for k in range(int(1 / step))]
        return np.stack(rows), np.arange(0, 1, step)

    x = np.arange(1.0, 4.0)
    compiled = pybench.compile(samples, (x, 0.5), "dace")
    for step in (0.25, 0.5, 0.25):
        np.testing.assert_equal(compiled(x, step), samples(x, step))


def relax(u, rate=0.5, floor=0.0, *, steps=1):
    for _ in range(steps):
        u = np.maximum(u * rate, floor)
    return u


def test_keywords_reach_their_parameters_whichever_are_left_out():
    u = np.arange(6.0)
    fast = pybench.compile(relax, (u,), "jax", kwargs={"steps": 2, "floor": 0.3})
    for keywords in ({"floor": 0.6, "steps": 2}, {"rate": 0.25}):
        np.testing.assert_array_equal(fast(u, **keywords), relax(u, **keywords))
    with pytest.raises(TypeError, match="speed"):
        fast(u, speed=2)


def decay(u, rate, *, steps=1):
    for _ in range(steps):
        u = u * rate
    return u.sum()


@pytest.fixture(scope="module")
def decaying():
    return pybench.compile(decay, (np.ones(3), 0.5), "numba", kwargs={"steps": 2})


def test_one_build_serves_every_shape_and_count_without_running_numpy(decaying, monkeypatch):
    monkeypatch.delattr("pybench.suite.api.builds.run_reference")
    assert [decaying(np.ones(n), rate=2.0, steps=n) for n in (1, 4)] == [2, 64]
    assert decaying(np.ones(5), 3.0) == 15
    with pytest.raises(TypeError, match=r"decay\(\) takes 2 positional arguments"):
        decaying(np.ones(5), 3.0, 1)


def test_a_process_that_is_sent_it_neither_builds_nor_validates_again(decaying):
    script = (
        "import pickle, sys, numpy as np; from pybench.suite.api import builds\n"
        "del builds.run_reference, builds.open_workers\n"
        "print(repr(pickle.load(sys.stdin.buffer)(np.ones(7), 2.0, steps=3)))"
    )
    sent, importable = pickle.dumps(decaying), environment(PYTHONPATH=f"{REPOSITORY}:{REPOSITORY / 'tests'}")
    done = subprocess.run([sys.executable, "-c", script], input=sent, env=importable, capture_output=True)
    assert done.stdout == b"np.float64(56.0)\n", done.stderr
