"""The command as a new user meets it, with the real compilers."""

import os
import subprocess
import sys
from collections import Counter

import pytest

from cli_support import REPOSITORY, header, pybench, rows, runs, write_kernels

FRAMEWORKS = ["numpy", "jax", "numba", "numba:parallel", "pythran", "dace"]
KERNELS = ["slow_f", "go_fast", "heat3d", "someforloop"]
PNG = b"\x89PNG"


def test_the_four_kernels_run_on_every_framework_to_a_plot_and_write_nowhere_else(tmp_path):
    folder, home = tmp_path / "work", tmp_path / "home"
    folder.mkdir()
    home.mkdir()
    inactive = {"PATH": os.defpath, "HOME": str(home)}
    printed = pybench(folder, "run", "--size", "S", "--quick", env=inactive)
    (run,) = runs(folder)
    found = {(row["kernel"], row["framework"]): row for row in rows(run)}
    assert {case: row["status"] for case, row in found.items()} == {
        (kernel, framework): "ok" for kernel in KERNELS for framework in FRAMEWORKS
    }
    assert all(float(row["compile_s"]) > 0 for row in found.values() if row["framework"] != "numpy")
    assert int(found["someforloop", "numba"]["break_even_calls"]) > 0
    assert float(found["heat3d", "jax"]["dispatch_s"]) > 0
    assert header(run)["finished"] and str(run.relative_to(folder) / "plots") in printed
    assert [path.name for path in folder.iterdir()] == ["results"] and not any(home.iterdir())

    pybench(folder, "run", "-k", "heat3d", "-f", "JAX, DaCe", "--size", "S", "--no-plots", env=inactive)
    again = runs(folder)[-1]
    assert [(row["framework"], row["cached"], row["compile_s"]) for row in rows(again)] == [
        (framework, "true", found["heat3d", framework]["compile_s"]) for framework in ("jax", "dace")
    ]
    samples = rows(again, "samples.csv")
    assert min(Counter(row["framework"] for row in samples).values()) >= 10
    assert len({row["process"] for row in samples}) > 1

    pybench(folder, "plot", "results/")
    plots = {path.stem: path.read_bytes()[:4] for path in (folder / "results" / "plots").iterdir()}
    names = [*(f"{kernel}-S" for kernel in KERNELS), "overview-speedup", "overview-compile"]
    assert plots == dict.fromkeys(names, PNG)


def test_precision_layout_and_sizes_survive_every_framework_under_awkward_paths(tmp_path):
    folder = tmp_path / "mes résultats"
    write_kernels(
        folder / "2d-heat.py",
        """
        from échelle import scaled

        def mixed(rng, N):
            return np.ones(N), np.full(N, 2**40), np.asfortranarray(rng.random((N, N + 1), np.float32))

        @kernel(inputs=mixed, sizes={"S": {"N": 4}})
        def précis(x, big, single):
            single[0, :] = scaled(single[1, :])
            return (x + 1e-10) - 1.0, big + 1, single * 2
        """,
    )
    (folder / "échelle.py").write_text("def scaled(x):\n    return x * 3\n")
    cache = {"PYBENCH_CACHE_DIR": str(folder / "cache é")}
    frameworks = ("--frameworks", "jax,numba,pythran,dace")
    options = ("--sweep", "N=5,7", "--quick", "--output", "où ça")
    pybench(folder, "run", "--kernel", "2d-heat.py", *frameworks, *options, env=cache)
    (run,) = (folder / "où ça").iterdir()
    assert {row["status"] for row in rows(run)} == {"ok"}
    builds = Counter(row["framework"] for row in rows(run) if row["cached"] == "false")
    assert builds == {"jax": 2, "numba": 1, "pythran": 1, "dace": 1}
    assert any("scaling" in path.name for path in (run / "plots").iterdir())


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (("run", "--kernel", "heat3"), "Did you mean heat3d?"),
        (("run", "--frameworks", "nubma"), "Did you mean numba?"),
        (("run", "--frameworks", "numba:paralel"), "Did you mean numba:parallel?"),
        (("run", "--kernel", "heat3d", "--size", "XL"), "Did you mean L?"),
        (("run", "--kernel", "heat3d", "--size", "TSTEP=4"), "Did you mean TSTEPS?"),
        (("run", "--kernel", "missing.py"), "It does not exist"),
        (("run", "--threads", "0"), "whole numbers from 1"),
        (("run", "--kernal", "heat3d"), "--kernel"),
        (("run", "--resume", "nothing"), "unknown run"),
        (("run", "--output", "/dev/null/results"), "Choose another --output"),
        (("inspect", "--kernel", "heat3d", "--frameworks", "jax", "--stage", "stablehl"), "stablehlo?"),
        (("plot", "nowhere"), "nowhere"),
    ],
)
def test_a_slip_exits_2_with_advice_before_any_build(tmp_path, arguments, advice):
    printed = pybench(tmp_path, *arguments, expect=2, env={"PYBENCH_CACHE_DIR": str(tmp_path / "cache")})
    assert advice in printed and "Traceback" not in printed
    assert not (tmp_path / "results").exists() and not (tmp_path / "cache" / "builds").exists()


def test_list_shows_the_families_and_the_variants(tmp_path):
    printed = pybench(tmp_path, "list")
    assert all(word in printed for word in ("stencils", "heat3d", "linear algebra", "numba:parallel"))


def test_the_shell_completes_commands_kernels_and_frameworks(tmp_path):
    def completions(line):
        words = {"COMP_WORDS": line, "COMP_CWORD": str(len(line.split()) - 1)}
        printed = pybench(tmp_path, env={"_PYBENCH_COMPLETE": "bash_complete", **words})
        return [each.partition(",")[2] for each in printed.split()]

    assert completions("pybench ins") == ["inspect"]
    assert completions("pybench run --kernel hea") == ["heat3d"]
    assert completions("pybench run --frameworks jax,numba:f") == ["jax,numba:fastmath"]


def test_the_parent_imports_no_framework_and_no_kernel_file(tmp_path):
    write_kernels(tmp_path / "mine.py", "@kernel(inputs=inputs)\ndef plus(x):\n    return x + 1\n")
    script = """
import sys
from pybench.cli import pybench
assert not {"numpy", "pandas", "matplotlib", "rich"} & set(sys.modules), "--help would be slow"
assert pybench.main("run -k mine.py -f jax --quick --no-plots".split(), standalone_mode=False) == 0
assert not {"jax", "numba", "pythran", "dace"} & set(sys.modules)
assert not any("mine" in name for name in sys.modules)
"""
    subprocess.run([sys.executable, "-P", "-c", script], cwd=tmp_path, check=True, capture_output=True)
    assert rows(runs(tmp_path)[0])[0]["status"] == "ok"


def test_a_fault_in_pybench_itself_exits_70_not_1(tmp_path):
    script = "import pybench.cli as c, pybench.suite.planning.settings as s; s.load_settings = None; c.main()"
    done = subprocess.run([sys.executable, "-P", "-c", script, "list"], cwd=tmp_path, capture_output=True)
    assert done.returncode == 70 and b"fault in pybench" in done.stderr


def test_an_ordinary_package_compiles_as_it_is(tmp_path):
    kernels = REPOSITORY / "tests" / "fixtures" / "existing-package" / "bench_plume.py"
    pybench(tmp_path, "run", "--kernel", kernels, "--frameworks", "jax", "--quick", "--no-plots")
    assert [row["status"] for row in rows(runs(tmp_path)[0])] == ["ok"] * 8
