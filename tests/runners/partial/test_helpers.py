"""What `F:partial` does around any adapter. The one here runs the translated program as Python."""

import ast
import functools
import itertools
from dataclasses import dataclass

import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.optimize import curve_fit, minimize

from pybench.runners.adapter import Adapter, Build, Outputs, PlainCall
from pybench.runners.build_cache import BuildCache
from pybench.runners.compiler.frontend.program import MODULES
from pybench.runners.failures import Unavailable, Unsupported, Wrong
from pybench.runners.measure.arguments import Snapshot, exact_signature
from pybench.runners.measure.validation import run_reference
from pybench.runners.partial.adapter import PartialAdapter
from pybench.runners.partial.hint import with_hint
from support import request_for


class Interpreted(Adapter):
    def __init__(self):
        self.built, self.called = [], []

    def translates(self, request):
        return bool(request.program)

    def build(self, request, folder):
        self.built.append(request.program.entry)
        return Build()

    def load(self, request, folder):
        program = request.program
        constants = dict(
            zip(program.constants, Snapshot(tuple(program.constants.values())).fresh(), strict=True)
        )
        names = {**MODULES, **constants}
        exec(compile(ast.fix_missing_locations(program.module()), "<built>", "exec"), names)

        def call(*args):
            self.called.append(program.entry)
            return names[program.entry](*args)

        return self.wrap(call)

    wrap = PlainCall


class PerShape(Interpreted):
    def signature(self, request):
        return exact_signature(tuple(arg for arg in request.args if isinstance(arg, np.ndarray)))


class OnCopies(Interpreted):
    """As on a device: it leaves the arguments alone, and gives arrays that cannot be written to."""

    class wrap(PlainCall):
        def prepare(self, args):
            return Snapshot(args).fresh()

        def outputs(self, prepared, result):
            if isinstance(result, np.ndarray):
                result.flags.writeable = False
            return Outputs(result.item() if isinstance(result, np.generic) else result, prepared)


@pytest.fixture
def run(tmp_path):
    def run(function, *args, whole=None):
        """Builds, loads and checks. Gives the notes and the adapter, which has counted the last call."""
        whole, request = whole or Interpreted(), request_for(function, *args, options={"partial": True})
        adapter = PartialAdapter(whole, BuildCache(tmp_path, tmp_path))
        run.stored = adapter.build_in(tmp_path, request, lambda _: None)
        run.compiled = adapter.load(request, tmp_path / run.stored.folder)
        reference, built = run_reference(function, Snapshot(args)), len(whole.built)
        whole.called.clear()
        own = reference.inputs.fresh()
        reference.check(Outputs(run.compiled.call(own), own))
        assert len(whole.built) == built
        return "; ".join(run.stored.notes), whole

    return run


def opaque(x):
    """No compiler takes this, or a function that calls it."""
    return functools.reduce(np.add, itertools.repeat(x, 1))


def slope(y):
    return np.roll(y, 1) - y


def decay(t, y, rate):
    return rate * slope(y)


def with_args(y):
    return solve_ivp(decay, (0, 1), y, args=(2.0,)).y[:, -1]


def with_lambda(y):
    rate = float(y.mean())
    return solve_ivp(lambda t, y: decay(t, y, rate), (0, 1), y).y[:, -1]


def with_closure(y):
    def cost(p):
        return ((p[0] * y - p[1] - 1) ** 2).sum()

    return minimize(cost, np.ones(2), method="Nelder-Mead", options={"maxiter": 9}).x


def with_sibling(y):
    def model(p, scale=y[0]):
        return scale * p[0] * y

    def cost(p):
        return ((model(p) - y) ** 2).sum()

    return minimize(cost, np.ones(1) * 3, method="Nelder-Mead", options={"maxiter": 9}).x


def with_closure_argument(y):
    return opaque(sum(applied(lambda x, k=k: k * slope(x) + y, y) for k in (2.0, 3.0)))


def with_recursive_closure(y):
    def repeated(x, n):
        return repeated(slope(x), n - 1) if n else x

    return opaque(repeated(y, 3))


def with_signature_read(y):
    def line(x, a, b):
        return a * x + b

    return curve_fit(line, y, 2 * y + 1)[0]


def with_count(y):
    count = 0

    def rhs(t, y):
        nonlocal count
        count += 1
        return slope(y)

    return solve_ivp(rhs, (0, 1), y).y[:, -1] * count


def scaled(x, *terms, by=2.0, **more):
    return by * x + terms[0] + more["last"]


def with_keywords(y):
    return opaque(scaled(y, 1.0, last=y) + scaled(y, 2.0, by=3.0, last=y))


def applied(f, x):
    return f(f(x))


def with_function_argument(y):
    return opaque(applied(slope, y) + applied(np.sin, y))


TABLE = {"slope": slope}


def with_table(y, chosen=slope):
    return opaque(TABLE["slope"](chosen(y)))


Y = np.linspace(1.0, 2.0, 8)


@pytest.mark.parametrize(
    ("function", "name"),
    [
        (with_args, "decay"),
        (with_lambda, "the lambda at test_helpers.py"),
        (with_closure, "cost"),
        (with_sibling, "cost"),
        (with_closure_argument, "applied"),
        (with_recursive_closure, "slope"),
        (with_signature_read, "line"),
        (with_count, "slope"),
        (with_keywords, "scaled"),
        (with_function_argument, "applied"),
        (with_table, "slope"),
        (slope, "slope"),
    ],
)
def test_the_largest_helper_that_translates_is_compiled_and_named(run, function, name):
    codes = [each.__code__ for each in (function, slope, decay)]
    notes, whole = run(function, Y)
    assert notes.startswith(f"compiled only {name}")
    assert "of NumPy's time" in notes
    assert len(set(whole.called)) == 1
    assert all(each.__code__ is code for each, code in zip((function, slope, decay), codes, strict=True))


def test_one_build_serves_closures_over_other_data_and_later_runs(run):
    run(with_closure, Y)
    assert not run.stored.cached
    _, whole = run(with_closure, np.arange(5.0))
    assert (whole.built, run.stored.cached) == ([], True)
    assert whole.called


def levels(y):
    return opaque(sum(slope(y[::step].copy()).max() for step in (1, 2, 4, 1)) + slope(y.astype("f4")))


def test_each_shape_and_type_gets_its_build(run):
    _, whole = run(levels, Y, whole=PerShape())
    assert (len(whole.built), len(whole.called)) == (4, 5)


def test_a_helper_of_ever_new_shapes_is_given_up(run):
    def shrinking(y):
        return opaque(np.concatenate([slope(y[:n]) for n in range(2, 40)]))

    whole = PerShape()
    with pytest.raises(Unsupported, match="over 16 builds"):
        run(shrinking, np.arange(40.0), whole=whole)
    assert len(whole.built) == 16


def test_a_call_that_no_build_fits_runs_in_python(run):
    _, whole = run(with_args, Y, whole=PerShape())
    whole.called.clear()
    assert np.array_equal(run.compiled.call((Y[:3].copy(),)), with_args(Y[:3]))
    assert (whole.built, whole.called) == (["decay"], [])


@dataclass
class State:
    u: np.ndarray
    time: float


def advance(u, state, totals):
    u += 1
    state.u = state.u * 2
    state.time += 0.5
    totals["sum"] = totals["sum"] + u.sum()
    return u * 2


def peak(u):
    return u.max()


def test_a_helper_that_writes_to_its_arguments_still_does(run):
    def stepping(u):
        state, totals = State(u[::-1].copy(), 0.0), {"sum": np.float64(0)}
        for _ in range(3):
            twice = advance(u[1:], state, totals)
            twice[0] = peak(u).astype(int)
        return opaque(twice), state.u, state.time, totals["sum"]

    _, whole = run(stepping, Y, whole=OnCopies())
    assert whole.called.count("advance") == 3


LEVEL = np.zeros(1)


def shifted(y):
    return y + LEVEL[0]


def test_a_helper_that_reads_a_changing_global_stays_in_python(run):
    def changing(y):
        for step in range(3):
            LEVEL[0] = step
            y = slope(shifted(y))
        return opaque(y)

    notes, whole = run(changing, Y)
    assert set(whole.called) == {"slope"}
    assert "shifted is left to Python: it reads a global that the kernel changes" in notes


def test_a_global_that_follows_the_input_is_not_blamed_on_the_framework(run):
    def setting(y):
        LEVEL[0] = y[0]
        return opaque(shifted(y))

    run(setting, Y)
    run.compiled.call((Y + 1,))
    with pytest.raises(Unsupported, match="shifted: it reads a global"):
        run.compiled.diagnose()


def test_a_view_that_the_build_would_copy_stays_in_python(run):
    def inner(y):
        return y[1:-1]

    def through_view(y):
        inner(y)[:] = next(itertools.repeat(0.0))

    with pytest.raises(Unsupported, match="returns a view"):
        run(through_view, Y, whole=OnCopies())


def test_an_exception_that_the_caller_expects_still_reaches_it(run):
    def root(x):
        if x < 0:
            raise ValueError("negative")
        return x**0.5

    def forgiving(y):
        for x in (4.0, -1.0):
            try:
                y = slope(y) * root(x)
            except ValueError:
                y = opaque(y + 1)
        return y

    assert set(run(forgiving, Y)[1].called) == {"slope"}


def test_a_wrong_build_is_wrong(run):
    class Careless(Interpreted):
        class wrap(PlainCall):
            def call(self, prepared):
                return 1.01 * self.function(*prepared)

    with pytest.raises(Wrong, match="in decay"):
        run(with_args, Y, whole=Careless())


def test_a_missing_compiler_is_unavailable_and_leaves_the_functions_alone(run):
    class Missing(Interpreted):
        def set_up(self, request):
            raise Unavailable("no compiler")

    code = decay.__code__
    with pytest.raises(Unavailable):
        run(with_args, Y, whole=Missing())
    assert decay.__code__ is code


def test_with_nothing_to_compile_it_is_unsupported(run):
    with pytest.raises(Unsupported, match=r"In opaque: .*itertools.repeat"):
        run(lambda y: opaque(y), Y)


def test_a_refusal_names_the_variant_only_where_it_would_run(monkeypatch):
    # One collection of this process's garbage outlasts the whole kernel, and would shrink the helper's share.
    monkeypatch.setattr("pybench.runners.partial.hint._WORTH_SAYING", 0)

    def hinted(function, adapter):
        return str(with_hint(Unsupported("no"), "some", adapter, request_for(function, np.ones(20_000))))

    class Silent(Interpreted):
        translates = Adapter.translates

    assert (
        hinted(with_args, Interpreted())
        == "no. Or use some:partial, which compiles decay and not its callers"
    )
    assert hinted(lambda y: opaque(y), Interpreted()) == "no"
    assert hinted(slope, Interpreted()) == "no"
    assert hinted(with_args, Silent()) == "no"
