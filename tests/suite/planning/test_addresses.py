"""`--kernel package.module:NAME`."""

import os
import shutil
from pathlib import Path

import bs4
import pytest

from cli_support import pybench, rows, runs, write_kernels

QUICK = ("--frameworks", "numpy", "--quick")


def write_package(folder):
    write_kernels(
        folder / "flow" / "pyramid.py",
        """
        from .constants import RATE

        @kernel(inputs=inputs)
        def decay(x):
            return x * RATE

        def plain(x):
            return x + 1

        class Tank:
            @staticmethod
            @kernel(inputs=inputs)
            def drain(x):
                return x - RATE
        """,
    )
    (folder / "flow" / "constants.py").write_text("RATE = 0.5\n")
    (folder / "flow" / "__init__.py").write_text("from .pyramid import decay\n")


@pytest.mark.parametrize(("place", "has_init"), [(".", True), ("src", False)])
def test_a_kernel_is_found_by_its_module(tmp_path, place, has_init):
    write_package(tmp_path / place)
    if not has_init:
        (tmp_path / place / "flow" / "__init__.py").unlink()
    first = "flow:decay" if has_init else "flow.pyramid:decay"
    pybench(tmp_path, "run", "-k", f"{first},flow.pyramid:Tank.drain", *QUICK, "--no-plots")
    assert [(row["kernel"], row["status"]) for row in rows(*runs(tmp_path))] == [
        ("decay", "ok"),
        ("Tank.drain", "ok"),
    ]


def test_a_baseline_finds_an_installed_kernel_in_another_environment(tmp_path):
    write_package(tmp_path / "one")
    (work := tmp_path / "work").mkdir()
    (work / "pybench.toml").write_text('[run]\nkernels = ["flow.pyramid:decay"]\n')
    pybench(work, "baseline", "save", "main", *QUICK, env=on_path(tmp_path / "one"))
    shutil.move(tmp_path / "one", tmp_path / "two")
    pybench(work, "baseline", "save", "main", "--update", "--quick", env=on_path(tmp_path / "two"))
    (row,) = rows(work / "results" / "baselines" / "main")
    assert (row["kernel"], row["status"]) == ("decay", "ok")


def test_libraries_on_pythonpath_are_not_taken_for_the_users_code(tmp_path):
    """As after `pip install --target`."""
    write_package(tmp_path)
    shutil.copytree(Path(bs4.__file__).parent, tmp_path / "target" / "bs4")
    pybench(tmp_path, "run", "-k", "flow:decay", *QUICK, "--no-plots", env=on_path(tmp_path / "target"))
    assert [row["status"] for row in rows(*runs(tmp_path))] == ["ok"]


def on_path(folder):
    return {"PYTHONPATH": os.pathsep.join(filter(None, (str(folder), os.environ.get("PYTHONPATH"))))}


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("flow.pyramid:plain", "`pybench capture flow.pyramid:plain -- python SCRIPT.py`"),
        ("flow/pyramid.py:plain", "`pybench capture flow/pyramid.py:plain -- python SCRIPT.py`"),
        ("flow.pyramid:decai", "Did you mean decay?"),
        ("flow.pyramid:Tank", "is not a function"),
        ("flaw.pyramid:decay", "there is no module flaw here, in src/, or installed"),
    ],
)
def test_a_slip_is_explained(tmp_path, spec, message):
    write_package(tmp_path)
    assert message in pybench(tmp_path, "list", "--kernel", spec, expect=2)


def test_a_list_of_kernels_may_be_longer_than_any_files_name(tmp_path):
    assert "heat3d" in pybench(tmp_path, "list", "--kernel", ",".join(["heat3d"] * 50))
