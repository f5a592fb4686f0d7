"""`pybench tune` beside an exhaustive search: the speed of what it finds, and the time that it takes.

python benchmarks/tuning.py [--size M] [KERNEL]...

The exhaustive search is a `pybench run` of every candidate that `tune` may try. Both build anew. The
least of thirty noisy times is partly luck, so where the two winners differ, a third run compares them.
"""

import argparse
import csv

from harness import empty_folder, report, timed

from pybench.suite.planning.options import RunOptions
from pybench.suite.planning.settings import load_settings
from pybench.suite.tuning.candidates import plan_candidates

KERNELS = "heat3d go_fast slow_f gemm nbody escape_masked softmax spmv black_scholes viterbi"


def times_in(folder):
    (file,) = folder.glob("*/summary.csv")
    rows = (row for row in csv.DictReader(file.read_text().splitlines()) if row["status"] == "ok")
    return {(row["framework"], row["threads"]): float(row["median_s"]) for row in rows}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("kernels", nargs="*", default=KERNELS.split())
    parser.add_argument("--size", default="M")
    options = parser.parse_args()
    with empty_folder() as folder:
        for number, name in enumerate(options.kernels):
            cases = [each.case for each in plan_candidates(RunOptions((name,)), load_settings(folder), None)]
            variants = ",".join(
                dict.fromkeys(c.framework for c in cases if not c.framework.endswith(":partial"))
            )
            threads = ",".join({str(case.threads) for case in cases})
            common = ("--kernel", name, "--size", options.size, "--no-plots", "--no-cache")
            if not number:  # sets up the toolchains
                timed(folder, "run", *common, "--frameworks", variants, "--quick", "--output", "set-up")
            everything = ("--frameworks", variants, "--threads", threads, "--timeout", "40")
            full = timed(folder, "run", *common, *everything, "--output", f"{name}/all", may_fail=True)
            spent = timed(folder, "tune", *common, "--output", f"{name}/tuned")
            every, tuned = times_in(folder / name / "all"), times_in(folder / name / "tuned")
            winner, best = min(tuned, key=tuned.get), min(every, key=every.get)
            loss = 1.0
            if winner != best:
                both = (",".join(dict.fromkeys(pair)) for pair in zip(winner, best, strict=True))
                again = ("--frameworks", next(both), "--threads", next(both), "--output", f"{name}/again")
                timed(folder, "run", *common, *again)
                fresh = times_in(folder / name / "again")
                loss = fresh[winner] / fresh[best]
            report(f"{name}: {winner[0]} over the best, {best[0]}", f"{loss:.3f}", "<= 1.05", loss <= 1.05)
            share = f"{spent:.0f} / {full:.0f} s = {spent / full:.2f}"
            report(f"{name}: time, for {len(tuned)} of {len(every)}", share, "<= 0.33", spent <= full / 3)


if __name__ == "__main__":
    main()
