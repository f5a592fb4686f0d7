"""Kills runs at random moments, 100 times, and resumes each: no case lost or doubled, no process left.

python benchmarks/kill_soak.py [KILLS]
"""

import contextlib
import csv
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import psutil
from harness import PYBENCH, empty_folder, report, timed

CASES = ("--kernel", "go_fast", "--sweep", "N=10,20,30", "--frameworks", "numpy,jax", "--no-cache", "--quick")
CASE_COUNT = 6
SIGNALS = (signal.SIGKILL, signal.SIGKILL, signal.SIGTERM, signal.SIGINT)


def table(file: Path) -> list[dict[str, str]]:
    with file.open(newline="") as stream:
        rows = list(csv.DictReader(stream, strict=True))
    if any(None in row or None in row.values() for row in rows):
        sys.exit(f"{file} has a broken row")
    return rows


def survivors(folder: Path) -> list[int]:
    """The processes that work in `folder` two seconds after the run ended."""
    deadline = time.monotonic() + 2
    while True:
        found = [each.pid for each in psutil.process_iter(["cwd"]) if each.info["cwd"] == str(folder)]
        if not found or time.monotonic() > deadline:
            return found
        time.sleep(0.05)


def kill_until_finished(folder: Path, longest: float, dice: random.Random, tally: Counter[str]) -> None:
    """One run, killed and resumed until it gets to its end."""
    saved: list[dict[str, str]] = []
    while True:
        run = next(folder.glob("results/2*"), None)
        command = [*PYBENCH, "run", *CASES, "--no-plots", *(["--resume", str(run)] if run else [])]
        process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(dice.uniform(0.2, longest))
        if process.poll() is None:
            process.send_signal(dice.choice(SIGNALS))
            tally["kills"] += 1
        tally["unexpected exit codes"] += process.wait() not in (0, 130, *(-number for number in SIGNALS))
        tally["processes left"] += len(survivors(folder))
        if not (run := next(folder.glob("results/2*"), None)):
            continue
        rows = table(run / "summary.csv")
        tally["cases lost"] += sum(row not in rows for row in saved)
        saved = rows
        if json.loads((run / "run.json").read_text())["finished"]:
            break
    cases = Counter((row["framework"], row["params"]) for row in rows if row["status"] == "ok")
    samples = Counter((r["framework"], r["params"], r["process"]) for r in table(run / "samples.csv"))
    tally["cases lost"] += CASE_COUNT - len(cases.keys() & {key[:2] for key in samples})
    tally["cases doubled"] += len(rows) - len(cases) + len(samples) - len(cases)
    tally["runs"] += 1


def main(kills: int) -> None:
    tally: Counter[str] = Counter()
    dice = random.Random(0)
    with empty_folder() as folder:
        os.environ["PYBENCH_LOCK_FILE"] = str(folder / "lock")
        whole = timed(folder, "run", *CASES, "--no-plots")
        while tally["kills"] < kills:
            shutil.rmtree(folder / "results")
            kill_until_finished(folder, whole / 2, dice, tally)
    print(f"{tally['kills']} kills in {tally['runs']} runs of {CASE_COUNT} cases")
    for fault in ("cases lost", "cases doubled", "processes left", "unexpected exit codes"):
        report(fault, str(tally[fault]), "0", not tally[fault])


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100)
