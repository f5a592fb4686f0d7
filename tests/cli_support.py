"""Runs the real command in a folder, as a user does, and reads what it stored."""

import csv
import json
import os
import subprocess
import sys
import textwrap
from pathlib import Path

COMMAND = [sys.executable, "-P", "-m", "pybench"]
REPOSITORY = Path(__file__).parents[1]

_HEADER = """\
import numpy as np
from pybench import kernel

def inputs(rng, N=100):
    return (rng.random(N),)

SIZES = {"S": {"N": 100}}
"""


def environment(**variables):
    inherited = {name: value for name, value in os.environ.items() if name != "GITHUB_STEP_SUMMARY"}
    return inherited | {"COLUMNS": "250"} | variables


def pybench(folder, *arguments, expect=0, env=None, **popen):
    """Returns what it printed on both streams, after checking the exit code."""
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)],
        cwd=folder,
        env=environment(**(env or {})),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=600,
        check=False,
        **popen,
    )
    assert done.returncode == expect, done.stdout
    return done.stdout


def write_kernels(path, body):
    """A kernel file in which `np`, `kernel`, `inputs` and `SIZES` are already defined."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(_HEADER + textwrap.dedent(body), encoding="utf-8")
    return path


def runs(folder):
    """The runs under `folder`/results, oldest first."""
    headers = Path(folder, "results").glob("*/run.json")
    return [path.parent for path in sorted(headers, key=lambda path: path.stat().st_mtime_ns)]


def rows(run, name="summary.csv"):
    with Path(run, name).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def header(run):
    return json.loads(Path(run, "run.json").read_text(encoding="utf-8"))
