"""What a run takes from its surroundings: files, variables, cores and devices."""

import os

import pytest

from cli_support import pybench, rows, runs, write_kernels

QUICK = ("--quick", "--no-plots")
PLUS = "@kernel(inputs=inputs)\ndef plus(x):\n    return x + 1\n"


def run(folder, *arguments, **options):
    """The rows of a quick run, by framework."""
    pybench(folder, "run", *arguments, *QUICK, **options)
    return {row["framework"]: row for row in rows(runs(folder)[-1])}


def test_a_helper_edited_in_a_file_on_pythonpath_rebuilds_and_a_comment_does_not(tmp_path):
    write_kernels(tmp_path / "k.py", "import far\n@kernel(inputs=inputs)\ndef f(x):\n    return far.g(x)\n")
    (tmp_path / "lib").mkdir()
    variables = {"PYTHONPATH": str(tmp_path / "lib"), "PYBENCH_CACHE_DIR": str(tmp_path / "cache")}

    def is_cached(helper, *flags):
        (tmp_path / "lib" / "far.py").write_text(helper)
        found = run(tmp_path, "-k", "k.py", "-f", "jax", *flags, env=variables)
        return found["jax"]["cached"] == "true"

    helper = "K = 1.5\ndef g(x):\n    return x * K\n"
    assert not is_cached(helper)
    assert is_cached(f"# a comment\n{helper}")
    assert not is_cached(helper.replace(".5", ".7"))
    assert not is_cached(helper, "--no-cache")


def test_two_files_that_define_one_name_stay_apart(tmp_path):
    write_kernels(tmp_path / "a.py", PLUS)
    write_kernels(tmp_path / "b.py", PLUS.replace("+ 1", "+ 2"))
    pybench(tmp_path, "run", "--kernel", "a.py,b.py", "--frameworks", "jax", *QUICK)
    found = [(row["kernel"], row["status"]) for row in rows(runs(tmp_path)[0])]
    assert found == [("a.py:plus", "ok"), ("b.py:plus", "ok")]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_kernel_file_saved_on_windows_runs(tmp_path, encoding):
    file = write_kernels(tmp_path / "k.py", f"# é\n{PLUS}")
    file.write_bytes(file.read_text(encoding="utf-8").replace("\n", "\r\n").encode(encoding))
    assert run(tmp_path, "-k", "k.py", "-f", "jax")["jax"]["status"] == "ok"


def test_what_is_missing_is_unavailable_with_the_fix_and_the_others_still_run(tmp_path):
    write_kernels(tmp_path / "k.py", PLUS)
    (tmp_path / "broken" / "jax").mkdir(parents=True)
    (tmp_path / "broken" / "jax" / "__init__.py").write_text("raise RuntimeError('jaxlib is too old')")
    broken = {"CXX": "no-such-c++", "PYTHONPATH": str(tmp_path / "broken"), "NUMBA_DISABLE_JIT": "1"}
    found = run(tmp_path, "-k", "k.py", "--no-cache", env=broken)
    assert found["numpy"]["status"] == "ok"
    assert [found[name]["status"] for name in ("jax", "pythran", "dace")] == ["unavailable"] * 3
    assert "Install g++ or set CXX" in found["pythran"]["message"]
    assert "jaxlib is too old" in found["jax"]["message"]
    assert found["numba"]["status"] == "unavailable" or float(found["numba"]["compile_s"]) > 0.01
    run(tmp_path, "-k", "k.py", "-f", "dace", env=broken, expect=3)


def test_one_thread_binds_every_framework_and_blas_whatever_the_environment_says(tmp_path):
    write_kernels(
        tmp_path / "k.py",
        """
        import os

        def square(rng):
            assert os.environ["OPENBLAS_NUM_THREADS"] != "8"
            return (rng.random((400, 400)),)

        @kernel(inputs=square)
        def product(a):
            return np.sin(a) @ a
        """,
    )
    eager = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"), "8")
    found = run(tmp_path, "-k", "k.py", "-f", "numpy,jax,numba:parallel,dace", "--threads", "1", env=eager)
    assert len(found) == 4 and all(float(row["cpu_over_wall"]) < 1.2 for row in found.values())


def test_more_threads_than_cores_earn_a_warning(tmp_path):
    write_kernels(tmp_path / "k.py", PLUS)
    arguments = ("run", "-k", "k.py", "-f", "numpy", "--threads", "1,8", "--quick")
    one_core = {min(os.sched_getaffinity(0))}
    printed = pybench(tmp_path, *arguments, preexec_fn=lambda: os.sched_setaffinity(0, one_core))
    (folder,) = runs(tmp_path)
    assert "only 1 core" in printed
    assert ["8 threads shared 1" in row["notes"] for row in rows(folder)] == [False, True]
    assert any("scaling-threads" in path.name for path in (folder / "plots").iterdir())


def test_dtype_converts_the_floating_point_inputs_only(tmp_path):
    body = "@kernel(inputs=lambda rng: (rng.random(9), np.arange(9)))\ndef take(x, i):\n    return 2 * x[i]\n"
    write_kernels(tmp_path / "k.py", body)
    found = run(tmp_path, "-k", "k.py", "-f", "numpy,jax", "--dtype", "float32")
    assert {(row["dtype"], row["inputs"]) for row in found.values()} == {("float32", "float32[9] int64[9]")}


def test_a_device_is_chosen_by_index_and_a_missing_one_is_never_the_cpu(tmp_path):
    write_kernels(tmp_path / "k.py", PLUS)
    two = {"JAX_NUM_CPU_DEVICES": "2", "JAX_PLATFORMS": "cpu"}
    found = run(tmp_path, "-k", "k.py", "-f", "numpy,jax", "--device", "cpu:1", env=two)
    assert (found["numpy"]["device"], found["jax"]["device"]) == ("cpu", "cpu:1")
    assert float(found["jax"]["transfer_s"]) > 0
    for device in ("cpu:2", "tpu"):
        found = run(tmp_path, "-k", "k.py", "-f", "jax,numba", "--device", device, env=two, expect=3)
        assert [row["status"] for row in found.values()] == ["unavailable"] * 2
