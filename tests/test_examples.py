import os
import subprocess
import sysconfig
import tomllib

from cli_support import REPOSITORY, environment, pybench, rows, runs, write_kernels

EXAMPLES = REPOSITORY / "examples"


def test_a_framework_plugs_in_through_an_entry_point(tmp_path):
    project = tomllib.loads((EXAMPLES / "plugin" / "pyproject.toml").read_text())["project"]
    ((group, points),) = project["entry-points"].items()
    installed = tmp_path / "site" / "pybench_cython-0.1.0.dist-info"
    installed.mkdir(parents=True)
    (installed / "METADATA").write_text(f"Name: {project['name']}\nVersion: {project['version']}\n")
    (installed / "entry_points.txt").write_text(f"[{group}]\ncython = {points['cython']}\n")
    body = "TABLE = np.arange(3)\n@kernel(inputs=inputs)\ndef scale(x):\n    x[:3] *= TABLE\n"
    write_kernels(tmp_path / "k.py", body)
    path = {"PYTHONPATH": os.pathsep.join([str(installed.parent), str(EXAMPLES / "plugin")])}
    pybench(tmp_path, "run", "-k", "k.py", "-f", "cython", "--quick", "--no-plots", env=path)
    assert [(row["framework"], row["status"]) for row in rows(runs(tmp_path)[0])] == [("cython", "ok")]


def test_the_classic_sweep_draws_its_scaling_plot(tmp_path):
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.defpath])
    command = [EXAMPLES / "go_fast_sweep.sh", "--frameworks", "numpy", "--quick"]
    subprocess.run(command, cwd=tmp_path, env=environment(PATH=path), check=True, capture_output=True)
    (run,) = runs(tmp_path)
    assert len(rows(run)) == 10 and (run / "plots" / "go_fast-scaling-N.png").exists()
