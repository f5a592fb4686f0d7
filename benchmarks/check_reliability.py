"""How often `pybench check` cries wolf, and how often it catches a real 1.25× slow-down, on fresh runs.

100 checks of unchanged code and 40 of a slow-down; half on a quiet machine, half under a bursty load on
one core. Each round of 14 saves its own baseline. pytest-benchmark judges the same kernel each time.

    python benchmarks/check_reliability.py attempts.csv [--seconds SECONDS] [--rounds N] [--threaded]

Every attempt is appended to the CSV file. The script goes on from where that file ends, and stops
after about SECONDS, so that the half hour can be taken in pieces. Nothing is ever tried twice.
With --threaded, the baseline holds one kernel on JAX and DaCe in place of two on NumPy.
"""

import argparse
import contextlib
import csv
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

from harness import PYBENCH, bursty_load, report, timed
from scipy.stats import binomtest

SERIAL = ("--kernel", "check_kernels.py:relax,check_kernels.py:running_mean", "--frameworks", "numpy")
THREADED = ("--kernel", "check_kernels.py:diffuse", "--frameworks", "jax,dace")
SLOWED_IN_A_ROUND = (False, False, True, False, False, False, True) * 2
COLUMNS = ("round", "load", "slowed", "verdict", "ratio", "pytest_benchmark_alarm")
PYTEST = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "--benchmark-max-time=0.5"]
PYTEST_FILE = """
import numpy as np
from check_kernels import field, relax

def test_relax(benchmark):
    benchmark(relax, *field(np.random.default_rng(0)))
"""


def save_baselines(folder: Path, cases: tuple[str, ...]) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    shutil.copy(Path(__file__).with_name("check_kernels.py"), folder)
    (folder / "test_relax.py").write_text(PYTEST_FILE)
    timed(folder, "baseline", "save", "main", *cases)
    subprocess.run([*PYTEST, "--benchmark-save=main"], cwd=folder, capture_output=True, check=True)


def attempt(folder: Path, slowed: bool) -> tuple[str, str, bool]:
    """The whole check's verdict, the slowable cases' ratios, and whether pytest-benchmark raised an alarm."""
    environment = os.environ | {"PASSES": "5" if slowed else "4"}
    check = [*PYBENCH, "check", "--baseline", "main", "--json", "check.json", "--no-plots"]
    theirs = [*PYTEST, "--benchmark-compare", "--benchmark-compare-fail=median:10%"]
    ours, other = (
        subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)
        for command in (check, theirs)
    )
    alarmed = "Performance has regressed" in other.stdout + other.stderr
    if ours.returncode not in (0, 1) or bool(other.returncode) != alarmed:
        sys.exit(f"a command broke:\n{ours.stdout}{ours.stderr}{other.stdout}{other.stderr}")
    cases = json.loads((folder / "check.json").read_text())["cases"]
    slowable = [case for case in cases if case["kernel"] in ("relax", "diffuse")]
    verdicts = [case["verdict"] for case in (slowable if slowed else cases)]
    worst = next((verdict for verdict in ("slower", "inconclusive") if verdict in verdicts), "passed")
    return worst, " ".join(f"{case['ratio']:.3f}" for case in slowable), alarmed


def read(file: Path) -> list[dict[str, str]]:
    with file.open() as stream:
        return list(csv.DictReader(stream))


def rate(hits: list[bool]) -> tuple[str, float]:
    interval = binomtest(sum(hits), len(hits)).proportion_ci()
    return f"{sum(hits)}/{len(hits)} ({interval.low:.1%} to {interval.high:.1%})", sum(hits) / len(hits)


def summarise(rows: list[dict[str, str]]) -> None:
    same, slowed = ([row for row in rows if row["slowed"] == word] for word in ("False", "True"))
    print("Counts, with exact 95% intervals")
    text, share = rate([row["verdict"] == "slower" for row in same])
    report("false alarms", text, "<= 1%", share <= 0.01)
    text, share = rate([row["verdict"] == "slower" for row in slowed])
    report("1.25x caught", text, ">= 95%", share >= 0.95)
    text, share = rate([row["verdict"] == "inconclusive" for row in rows if row["load"] == "quiet"])
    report("inconclusive, quiet", text, "< 10%", share < 0.10)
    print(
        "inconclusive, bursty:",
        rate([r["verdict"] == "inconclusive" for r in rows if r["load"] == "bursty"])[0],
    )
    for name, group in (("false alarms", same), ("1.25x caught", slowed)):
        print(
            f"pytest-benchmark, {name}:", rate([row["pytest_benchmark_alarm"] == "True" for row in group])[0]
        )


def main(file: Path, seconds: float, rounds: int, threaded: bool) -> None:
    folder, deadline = file.absolute().with_suffix(".work"), time.monotonic() + seconds
    if not file.exists():
        file.write_text(",".join(COLUMNS) + "\n")
    for number in range(len(read(file)), rounds * len(SLOWED_IN_A_ROUND)):
        if time.monotonic() > deadline:
            sys.exit(f"paused after {number} attempts; run the same command to go on")
        round_number, place = divmod(number, len(SLOWED_IN_A_ROUND))
        load, slowed = ("quiet", "bursty")[round_number % 2], SLOWED_IN_A_ROUND[place]
        with bursty_load() if load == "bursty" else contextlib.nullcontext():
            if place == 0:
                save_baselines(folder, THREADED if threaded else SERIAL)
            outcome = attempt(folder, slowed)
        with file.open("a") as stream:
            print(round_number, load, slowed, *outcome, sep=",", file=stream)
    shutil.rmtree(folder, ignore_errors=True)
    summarise(read(file))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--seconds", type=float, default=float("inf"))
    parser.add_argument("--rounds", type=int, default=10)
    parser.add_argument("--threaded", action="store_true")
    main(**vars(parser.parse_args()))
