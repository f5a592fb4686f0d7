from decimal import Decimal

import numba
import numpy as np
import pytest

from cli_support import pybench, rows, runs, write_kernels
from pybench.runners.failures import Failure, Unsupported
from pybench.runners.registry import load_adapter
from support import agrees, build, request_for

WEIGHTS = np.array([1.0, 2.0, 3.0])


def random(*shape):
    return np.random.default_rng(0).random(shape)


def scaled(value):
    return value * WEIGHTS[1]


def doubled_rows(A):
    for i in range(A.shape[0]):
        for j in range(A.shape[1]):
            A[i, j] = scaled(A[i, j])
    return A + 1


def test_one_build_serves_every_size():
    built = agrees("numba", doubled_rows, random(3, 4))
    built.check(random(50, 7))
    assert (built.build.notes, built.build.rewritten) == ((), False)
    assert not built.build.specialised


def test_forms_that_numba_lacks_are_supplied_and_named():
    def kernel(A, x, k):
        A[k, k] += 1
        small = x.astype(np.float32) * 0.1
        return A[1:, :].reshape(-1), A.mean(axis=0, keepdims=True), small, np.uint8(k[0]) << 7, 1 / (x[0] * 0)

    with np.errstate(divide="ignore"):
        notes = "; ".join(agrees("numba", kernel, random(4, 4), random(4), np.array([3, 0])).build.notes)
    assert "np.mean(axis=, keepdims=) by a helper" in notes
    assert "indexing as loops" in notes


def test_the_parallel_variant_keeps_sums_overlapping_writes_and_broadcasts_right():
    def kernel(x, A, column):
        total = 0.0
        for i in range(len(x)):
            total += x[i]
        x[1:] = x[:-1] * 2
        return total, A - column, np.hstack((A, A[:, 0].reshape(-1, 1)))

    x, A, options = random(500), random(3, 4), {"parallel": True}
    built = agrees("numba", kernel, x, A, random(3, 1), options=options, threads=2)
    requests = (request_for(kernel, x, A, random(3, width), options=options) for width in (1, 4, 5))
    narrow, wide, wider = map(load_adapter("numba").signature, requests)
    assert narrow != wide == wider
    assert any(note.startswith("prange at test_adapter.py:") for note in built.build.notes)
    assert built.build.rewritten


def test_what_only_numba_has_is_compiled_as_written():
    def kernel(x):
        seen = {0: 1.0}
        for value in x:
            seen[int(10 * value)] = value
        x[0] = len(seen)

    assert agrees("numba", kernel, random(3)).build.notes[0].startswith("compiled as written")


def test_a_refusal_is_one_line_about_the_users_line_with_numbas_words_in_the_log():
    def kernel(x):
        y = x + 1
        return np.busday_count(y, y)

    line = kernel.__code__.co_firstlineno + 2
    with pytest.raises(Unsupported, match=rf"^test_adapter\.py:{line}: `return np.busday_count") as refusal:
        build("numba", kernel, random(3))
    assert "\n" not in str(refusal.value)
    assert "nopython" in refusal.value.log


@pytest.mark.parametrize(
    ("kernel", "message"),
    [
        (lambda x: np.sort(x.shape, scaled), r"Numba has no sort\(tuple\(int64 x 1\), the function scaled\)"),
        (lambda x: x.shape.total, r"Numba has no \.total for this tuple"),
        (lambda x: x[x][0], r"no indexing with \(1-D float64 array, 1-D float64 array\)\. Index in a loop"),
        (lambda x: Decimal(x[0]), "Numba cannot compile Decimal. Use NumPy, math and plain functions"),
    ],
)
def test_a_refusal_names_none_of_numbas_own_types(kernel, message):
    with pytest.raises(Unsupported, match=message):
        build("numba", kernel, random(3), hand_port=True)


def routes(east, north):
    if east == 0 or north == 0:
        return 1
    if north == 1:
        return routes(east, 0) + east
    return routes(east - 1, north) + routes(east, north - 1)


@pytest.mark.parametrize("options", [{}, {"unaided": True}])
def test_the_kernel_may_call_itself_with_other_types(options):
    agrees("numba", routes, 9, 4, options=options)


def test_a_hand_port_keeps_its_own_options_helpers_and_defaults():
    @numba.njit(error_model="numpy")
    def port(x, divisor=0.0):
        return scaled(x[0]) / divisor

    compiled = build("numba", port, random(3), hand_port=True).compiled
    assert compiled.call(compiled.prepare((random(3),))) == np.inf


@pytest.mark.parametrize(
    ("options", "message"),
    [({"paralel": True}, "Did you mean 'parallel'"), ({"forceobj": True}, "only nopython")],
)
def test_a_bad_option_is_refused_with_the_fix(options, message):
    with pytest.raises(Failure, match=message):
        build("numba", doubled_rows, random(2, 2), options=options)


def test_inspect_gives_every_stage_and_fastmath_reaches_the_code(tmp_path):
    adapter = load_adapter("numba")
    request = request_for(doubled_rows, random(3, 3), options={"fastmath": True})
    adapter.set_up(request)
    found = adapter.inspect(request, tmp_path)
    assert tuple(found.stages) == adapter.stages
    assert "fmul fast" in found.stages["llvm"]
    assert "float64" in found.stages["types"]
    assert all(seconds > 0 for seconds in found.stage_seconds.values())


def test_profile_counts_allocations(tmp_path):
    def kernel(n):
        x = np.ones(3)
        for _ in range(n):
            x = x + 1
        return x

    adapter, request = load_adapter("numba"), request_for(kernel, 40)
    adapter.set_up(request)
    assert 40 <= adapter.profile(request, tmp_path).counters["allocations"] < 50


def test_another_process_can_follow_recursion_through_changing_types(tmp_path):
    body = """
    def halve(x, low, high):
        if high - low > 1:
            x[low:high] /= 2
            halve(x, low, (low + high) // 2)
            halve(x, (low + high) // 2, high)

    def is_even(n):
        if n == 0:
            return True
        return is_odd(n - 1)

    def is_odd(n):
        if n == 0:
            return False
        return is_even(n - 1)

    @kernel(inputs=inputs, sizes=SIZES)
    def recursive(x):
        halve(x, 0, len(x))
        return is_even(len(x))
    """
    write_kernels(tmp_path / "k.py", body)
    pybench(tmp_path, "run", "--kernel", "k.py", "--frameworks", "numba", "--quick", "--no-plots")
    assert [row["status"] for row in rows(runs(tmp_path)[0])] == ["ok"]


def test_a_list_that_starts_empty_can_be_read_while_it_grows():
    def kernel(A, v):
        V, norms = np.zeros((4, len(v))), []
        V[0] = v
        for j in range(3):
            w = A @ V[j]
            norms.append(np.sqrt(w @ w))
            V[j + 1] = w / norms[-1]
        return np.diag(norms[:-1], 1)

    agrees("numba", kernel, random(5, 5), random(5))


def test_another_process_loads_machine_code_even_with_the_jit_switched_off(tmp_path):
    folder = tmp_path / "mes données"
    body = """
    @kernel(inputs=inputs, sizes=SIZES)
    def shift(x):
        x[1:] = x[:-1] * 2
    """
    write_kernels(folder / "é k.py", body)
    environment = {"NUMBA_DISABLE_JIT": "1", "PYBENCH_CACHE_DIR": str(folder / "le cache")}
    pybench(folder, "run", "--kernel", "é k.py", "--frameworks", "numba", "--quick", env=environment)
    assert [row["status"] for row in rows(runs(folder)[0])] == ["ok"]
    assert list(folder.glob("le cache/**/kernel.nbc"))
