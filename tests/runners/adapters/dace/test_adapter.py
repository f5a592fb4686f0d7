import os

import numpy as np
import pytest

from pybench.runners.adapters import cxx
from pybench.runners.adapters.dace import generation, tuning
from pybench.runners.adapters.dace.adapter import DaceAdapter
from pybench.runners.failures import Failure, Status, Unavailable, Unsupported, Wrong
from support import agrees, build, request_for

RNG = np.random.default_rng(0)


def smooth(steps, x, out):
    total = 0
    for _ in range(steps):
        out[1:-1] = (x[:-2] + x[2:]) / 2
        total += out[1]
    return total, x[x > 0.5]


def doubled(x):
    return x * 2.0


def product(a, b):
    return a @ b


def signature(function, *args, **fields):
    return DaceAdapter().signature(request_for(function, *args, **fields))


def test_one_build_serves_every_size_and_an_integer_zero_widens():
    small, large = ((steps, RNG.random(n), np.zeros(n)) for steps, n in ((3, 10), (5, 200_000)))
    built = agrees("dace", smooth, *small)
    assert built.build.rewritten
    assert not built.build.specialised
    assert signature(smooth, *small) == signature(smooth, *large)
    assert built.check(*large).returned[0] % 1 != 0
    assert "maps in loops stay on one thread while small" in built.build.notes


def test_arguments_that_need_other_code_have_another_key_and_never_reach_the_library():
    def scaled(x, y):
        return x * y

    matching, broadcast = (RNG.random(5), RNG.random(5)), (RNG.random(5), RNG.random(1))
    assert signature(scaled, *matching) != signature(scaled, *broadcast)
    with pytest.raises(Failure, match="does not hold for these arguments"):
        agrees("dace", scaled, *matching).check(*broadcast)


def test_layouts_and_overlaps_of_arguments_are_kept():
    def shift(source, target, fortran, strided):
        target += source
        fortran[0] = strided

    base = RNG.random(9)
    agrees("dace", shift, base[:-1], base[1:], np.zeros((3, 4), order="F"), RNG.random(12)[::-3])


def test_jit_calls_through_a_dace_program_and_compiles_nothing(monkeypatch):
    import dace

    built = build("dace", smooth, 3, RNG.random(10), np.zeros(10), options={"jit": True})
    program, calls = dace.frontend.python.parser.DaceProgram, []
    call = program.__call__
    monkeypatch.setattr(program, "__call__", lambda *args: calls.append(call(*args)))
    monkeypatch.delattr(dace.SDFG, "compile")
    built.check(3, RNG.random(10), np.zeros(10))
    built.check(2, RNG.random(30), np.zeros(30))
    assert len(calls) == 2


def test_fastmath_leaves_numpy_its_subnormals_and_any_path_will_do(tmp_path, monkeypatch):
    cache, home = tmp_path / "caché à $moi", tmp_path / "home"
    cache.mkdir()
    home.mkdir()
    monkeypatch.setenv("PYBENCH_CACHE_DIR", str(cache))
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("CXXFLAGS", "-ffast-math")
    monkeypatch.chdir(home)
    agrees("dace", doubled, RNG.random(5), options={"fastmath": True})
    assert (np.array([1e-310]) * 1.5).view(np.int64)[0] != 0
    assert not os.listdir(home)  # noqa: PTH208


def test_without_blas_products_are_loops_with_a_note_and_factorisations_are_unavailable(monkeypatch):
    def inverse(a):
        return np.linalg.inv(a)

    monkeypatch.setattr(cxx, "blas_folder", lambda: None)
    built = agrees("dace", product, RNG.random((20, 30)), RNG.random((30, 10)))
    assert any("found no BLAS" in note for note in built.build.warnings)
    with pytest.raises(Unavailable, match="pip install scipy-openblas64"):
        signature(inverse, np.eye(3))


def test_the_compilers_flags_are_in_the_key_and_are_used(monkeypatch):
    before = signature(doubled, np.ones(3))
    monkeypatch.setenv("CXXFLAGS", "-fno-such-flag")
    assert signature(doubled, np.ones(3)) != before
    with pytest.raises(Unavailable, match="no-such-flag"):
        build("dace", doubled, np.ones(3))


def test_a_missing_compiler_or_openmp_is_unavailable(tmp_path, monkeypatch):
    monkeypatch.setenv("CXX", str(tmp_path / "c++"))
    with pytest.raises(Unavailable, match="no C\\+\\+ compiler"):
        build("dace", doubled, np.ones(3))
    (tmp_path / "c++").write_text(
        '#!/bin/sh\ncase "$*" in *-fopenmp*) echo "error: no omp.h"; exit 1;; esac\n'
    )
    (tmp_path / "c++").chmod(0o755)
    with pytest.raises(Unavailable, match=r"OpenMP.*Install libgomp"):
        build("dace", doubled, np.ones(3))


def test_a_pass_changes_its_own_build_only():
    def halve(sdfg):
        for node, _ in sdfg.all_nodes_recursive():
            if hasattr(node, "code"):
                node.code = type(node.code)(node.code.as_string.replace("2.0", "0.5"))

    def idle(sdfg):
        pass

    x = RNG.random(5)
    changed = build("dace", doubled, x, passes=(halve,))
    assert "pass halve applied" in changed.build.notes
    with pytest.raises(Wrong):
        changed.check(x)
    assert "the pass idle changed nothing" in agrees("dace", doubled, x, passes=(idle,)).build.warnings


def test_a_pass_that_raises_is_an_error_that_names_it():
    def broken(sdfg):
        raise KeyError("nothing here")

    with pytest.raises(Failure, match="the pass broken failed") as caught:
        build("dace", doubled, np.ones(3), passes=(broken,))
    assert caught.value.status is Status.ERROR


def crash(*args):
    raise RuntimeError("deep in DaCe\nand more")


def test_a_kernel_on_which_the_optimiser_breaks_down_is_built_without_it_and_says_so(monkeypatch):
    monkeypatch.setattr(tuning, "optimise", crash)
    notes = agrees("dace", doubled, RNG.random(5)).build.warnings
    assert any("without auto_optimize" in note and "RuntimeError" in note for note in notes)


def test_daces_own_exception_is_unsupported_in_one_line(monkeypatch):
    monkeypatch.setattr(generation.codegen, "generate_code", crash)
    with pytest.raises(Unsupported, match=r"^test_adapter\.py:\d+: DaCe raised RuntimeError.*\Z") as caught:
        build("dace", doubled, np.ones(3))
    assert "and more" in caught.value.log


def test_a_check_that_fails_while_running_is_unsupported_with_its_line():
    def stretch(x, n):
        return x[: n[0]] + x[: n[1]]

    built = agrees("dace", stretch, RNG.random(5), np.array([3, 3]))
    with pytest.raises(Unsupported, match=r"test_adapter\.py:\d+: lengths that vary"):
        built.check(RNG.random(5), np.array([3, 1]))


def test_a_misspelt_option_suggests_the_nearest():
    with pytest.raises(Failure, match="Did you mean 'auto_optimize'"):
        signature(doubled, np.ones(3), options={"auto_optimise": False})
