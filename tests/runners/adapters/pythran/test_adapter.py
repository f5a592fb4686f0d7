import numpy as np
import pytest

from pybench.runners.adapters import cxx
from pybench.runners.adapters.pythran.extension import LIBRARY
from pybench.runners.compiler.frontend.closure import collect
from pybench.runners.compiler.known_limits import refuse_known_limits
from pybench.runners.failures import Failure, Unavailable, Unsupported, Wrong
from pybench.runners.registry import load_adapter
from support import agrees, build, request_for


def random(*shape):
    return np.random.default_rng(0).random(shape)


def squares(x):
    for i in range(len(x)):
        x[i] *= x[i]


def test_the_mean_of_a_broadcast_product_is_right_at_every_size():
    def kernel(mass, velocity):
        return np.mean(mass * velocity, axis=0), velocity.T @ velocity, velocity[:, :0] @ velocity[:0]

    built = agrees("pythran", kernel, random(5, 1), random(5, 3))
    built.check(random(40, 1), random(40, 7))
    built.check(random(4, 3), random(1, 3))
    assert "reductions as loops" in built.build.notes
    assert built.build.rewritten


def test_nested_and_guarded_calls_of_one_line_helpers_keep_their_arguments():
    def kernel(x, y):
        overlap = np.maximum(0, np.minimum(y[0], y) - np.maximum(x[0], x))
        total = 0.0
        for place in np.argsort(x, kind="stable")[::-1]:
            total = total * 0.9 + place
        return overlap, total

    agrees("pythran", kernel, random(40), random(40) + 0.2, options={"flags": ["-O0"]})


def test_copies_views_and_late_reads_keep_numpys_meaning():
    def kernel(A, x):
        copies = A.copy(), A.astype(np.float64), A.reshape(-1).copy(), A[:, 1].copy(), +x
        doubled, row = x * 2, A[0]
        for i in range(1, len(A)):
            A[i] += row
            row = A[i]
        x[1:] = x[:-1]
        return *copies, doubled, x[x > 0.5]

    agrees("pythran", kernel, random(4, 4), random(6))


def test_integers_keep_numpys_meaning():
    def kernel(k, seed):
        return k // -7, k**3, (seed * 0xBF58476D1CE4E5B9) % 2**64

    agrees("pythran", kernel, np.arange(-15, 15), 12345)


def test_a_strided_argument_is_written_back_and_names_need_not_be_ascii_or_free_in_c():
    def union(new):
        return new + 1

    def double(λ, I):  # noqa: E741
        λ[:] += union(I)

    built = agrees("pythran", double, random(8)[::2], 2.0)
    assert "λ is copied to C order inside each call" in built.build.warnings


def test_a_write_that_is_lost_in_a_copy_with_reordered_axes_is_unsupported():
    def kernel(A):
        turned = np.swapaxes(A, 0, 2)
        turned[1:] += 1

    built = build("pythran", kernel, random(2, 3, 4))
    with pytest.raises(Wrong):
        built.check(random(2, 3, 4))
    with pytest.raises(Unsupported, match=r"`turned\[1:\]`: this write is lost"):
        refuse_known_limits(collect(kernel), (random(2, 3, 4),), built.compiled.copies_to_transpose)


def test_openmp_goes_on_independent_loops_and_fastmath_leaves_numpys_subnormals(tmp_path, monkeypatch):
    def kernel(x):
        total = 0.0
        for i in range(len(x)):
            total += x[i]
        return total

    monkeypatch.setenv("CXXFLAGS", "-Ofast")
    (tmp_path / "é t").mkdir()
    monkeypatch.setenv("PYBENCH_CACHE_DIR", str(tmp_path / "é t"))
    built = agrees("pythran", kernel, random(999), options={"openmp": True, "fastmath": True}, threads=2)
    assert any(note.startswith("omp parallel for at test_adapter.py:") for note in built.build.notes)
    assert b"GOMP_parallel" in next(tmp_path.glob(f"**/{LIBRARY}")).read_bytes()
    assert (np.array([1e-310]) * 0.5).view(np.int64) > 0


def test_a_hand_port_keeps_its_directives(tmp_path):
    def port(x):
        # omp parallel for
        for i in range(len(x)):
            x[i] += 1

    request = request_for(port, random(3), hand_port=True, options={"openmp": False})
    assert "#pragma omp parallel for" in load_adapter("pythran").inspect(request, tmp_path).stages["cpp"]


def test_inspect_gives_the_source_the_cpp_and_their_times(tmp_path):
    found = load_adapter("pythran").inspect(request_for(squares, random(3)), tmp_path)
    assert found.stages["source"].startswith("#pythran export squares(float64[:])")
    assert "struct squares" in found.stages["cpp"]
    assert found.stage_seconds["back end"] > 0
    assert found.stage_seconds["trace"] is None


def test_profile_counts_allocations(tmp_path):
    def kernel(x, n):
        for _ in range(n):
            x = np.cumsum(x) / 2
        return x

    counters = load_adapter("pythran").profile(request_for(kernel, random(1000), 10), tmp_path).counters
    assert counters["allocations"] >= 10
    assert counters["allocated bytes"] >= 10 * 8000


def test_a_missing_function_is_one_line_about_the_users_line():
    def kernel(A):
        B = A + 1
        return np.linalg.eigvals(B)

    line = kernel.__code__.co_firstlineno + 2
    with pytest.raises(Unsupported, match=rf"^test_adapter\.py:{line}: `.*`: Pythran has no eigvals\. Say"):
        build("pythran", kernel, random(3, 3))


def test_a_cpp_error_is_one_line_about_the_users_line_with_the_rest_in_the_log():
    def port(x):
        x[0] = 1
        x[1] = x[0][0][0]

    line = port.__code__.co_firstlineno + 2
    with pytest.raises(Unsupported, match=rf"^test_adapter\.py:{line}: `.*`: [^\n]*$") as refusal:
        build("pythran", port, random(3), hand_port=True)
    assert "error:" in refusal.value.log


def test_the_compiler_and_its_flags_are_in_the_cache_key(monkeypatch):
    adapter, request = load_adapter("pythran"), request_for(squares, random(3))
    signatures = {adapter.signature(request)}
    for name, value in (("CXXFLAGS", "-O1"), ("CXX", "g++ -pipe")):
        monkeypatch.setenv(name, value)
        signatures.add(adapter.signature(request))
    assert len(signatures) == 3


def test_a_missing_compiler_is_unavailable(monkeypatch):
    monkeypatch.setenv("CXX", "no-such-compiler")
    with pytest.raises(Unavailable, match=r"Install g\+\+ or set CXX"):
        build("pythran", squares, random(3))


def test_a_compiler_without_openmp_is_unavailable(tmp_path, monkeypatch):
    compiler = tmp_path / "plain-cxx"
    compiler.write_text(
        '#!/bin/sh\ncase "$*" in *-fopenmp*) echo "error: unsupported option -fopenmp" >&2; exit 1;; esac\n'
        'exec g++ "$@"\n'
    )
    compiler.chmod(0o755)
    monkeypatch.setenv("CXX", str(compiler))
    with pytest.raises(Unavailable, match=r"no OpenMP .* Install"):
        build("pythran", squares, random(3), options={"openmp": True})


def test_a_product_without_blas_is_unavailable(monkeypatch):
    def kernel(A):
        return A @ A

    monkeypatch.setattr(cxx, "blas_folder", lambda: None)
    monkeypatch.setattr(cxx.Compiler, "set_up", lambda self: None)
    with pytest.raises(Unavailable, match="pip install scipy-openblas64"):
        build("pythran", kernel, random(3, 3))


@pytest.mark.parametrize(
    ("options", "message"),
    [({"flags": ["-fno-such-flag"]}, "Correct the variant's flags"), ({"openmp": "yes"}, "true or false")],
)
def test_a_bad_option_is_refused_with_the_fix(options, message):
    with pytest.raises(Failure, match=message):
        build("pythran", squares, random(3), options=options)
