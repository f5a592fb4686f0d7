"""How often `pybench check` cries wolf, and how often it catches a real slow-down, on fresh runs.

    python benchmarks/check_reliability.py serial.csv [--seconds SECONDS]
    python benchmarks/check_reliability.py threaded.csv --threaded --threshold 10 --slow-down 25

Each attempt is a whole `check --against HEAD` of one case, and one in four has the slow-down. It is appended
to the CSV file, and the script goes on from where that ends, so use one file for each set of options.

--baseline judges by a stored baseline instead, and lets pytest-benchmark judge the same kernel. Both
baselines are saved anew for every 16 attempts.
"""

import argparse
import contextlib
import functools
import json
import statistics
import subprocess
import sys
from pathlib import Path

from check_project import attempts, command, commit, rate, repository, write_kernels
from harness import bursty_load, report

SERIAL = (("relax", "numpy"), ("running_mean", "numpy"))
THREADED = (("diffuse", "dace"), ("diffuse", "jax"))
PYTEST = [sys.executable, "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider", "--benchmark-max-time=0.5"]
PYTEST_FILE = """
import numpy as np
from check_kernels import field, relax

def test_relax(benchmark):
    benchmark(relax, *field(np.random.default_rng(0)))
"""


def attempt(options: argparse.Namespace, number: int) -> dict[str, object]:
    kernel, framework = (THREADED if options.threaded else SERIAL)[number // 4 % 2]
    case, is_slowed = ("--kernel", f"check_kernels.py:{kernel}", "--frameworks", framework), number % 4 == 3
    if options.baseline:
        save_baselines(number // 16, options.threaded)
    write_kernels(options.slow_down * is_slowed)
    old = ("--baseline", "main") if options.baseline else ("--against", "HEAD")
    code, output = command(
        "check", *old, *case, "--threshold", options.threshold, "--json", "check.json", "--no-plots"
    )
    if code not in (0, 1):
        sys.exit(f"the check broke:\n{output}")
    (judged,) = json.loads(Path("check.json").read_text())["cases"]
    return {
        "case": f"{kernel} {framework}",
        "slowed": is_slowed,
        "verdict": judged["verdict"],
        **{name: round(judged[name], 3) for name in ("ratio", "smallest_caught")},
        "pytest_benchmark_alarm": their_alarm(options.threshold)
        if options.baseline and kernel == "relax"
        else "",
    }


@functools.cache
def save_baselines(round_number: int, threaded: bool) -> None:
    write_kernels()
    kernels, frameworks = zip(*(THREADED if threaded else SERIAL), strict=True)
    files = ",".join(f"check_kernels.py:{kernel}" for kernel in kernels)
    command("baseline", "save", "main", "--force", "--kernel", files, "--frameworks", ",".join(frameworks))
    Path("test_relax.py").write_text(PYTEST_FILE)
    subprocess.run([*PYTEST, "--benchmark-save=main"], capture_output=True, check=True)


def their_alarm(threshold: str) -> bool:
    theirs = [*PYTEST, "--benchmark-compare", f"--benchmark-compare-fail=median:{threshold}%"]
    done = subprocess.run(theirs, capture_output=True, text=True, check=False)
    if bool(done.returncode) != ("Performance has regressed" in done.stdout + done.stderr):
        sys.exit(f"pytest-benchmark broke:\n{done.stdout}{done.stderr}")
    return bool(done.returncode)


def summarise(rows: list[dict[str, str]], options: argparse.Namespace) -> None:
    same, slowed = ([row for row in rows if row["slowed"] == word] for word in ("False", "True"))
    print(f"At --threshold {options.threshold}. Counts, with exact 95% intervals")
    text, share = rate([row["verdict"] == "slower" for row in same])
    report("false alarms", text, "<= 1%", share <= 0.01)
    text, share = rate([row["verdict"] == "slower" for row in slowed])
    report(f"{1 + options.slow_down / 100:.2f}x caught", text, ">= 90%", share >= 0.9)
    text, share = rate([row["verdict"] == "inconclusive" for row in rows])
    report("inconclusive", text, "< 5%", share < 0.05)
    print(
        "the median check's stated smallest slow-down:",
        statistics.median(float(r["smallest_caught"]) for r in same),
    )
    for name, group in (("false alarms", same), ("caught", slowed)) if options.baseline else ():
        alarms = [row["pytest_benchmark_alarm"] == "True" for row in group if row["pytest_benchmark_alarm"]]
        print(f"pytest-benchmark, {name}:", rate(alarms)[0])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("file", type=lambda text: Path(text).absolute())
    parser.add_argument("--attempts", type=int, default=400)
    parser.add_argument("--seconds", type=float, default=float("inf"))
    parser.add_argument("--threshold", default="5")
    parser.add_argument("--slow-down", type=int, choices=range(5, 105, 5), default=10, metavar="PERCENT")
    parser.add_argument("--threaded", action="store_true")
    parser.add_argument("--baseline", action="store_true")
    parser.add_argument("--bursty", action="store_true", help="with a bursty load on one core")
    options = parser.parse_args()
    with repository(), bursty_load() if options.bursty else contextlib.nullcontext():
        write_kernels()
        commit()
        rows = attempts(options.file, options.attempts, options.seconds, functools.partial(attempt, options))
    summarise(rows, options)
