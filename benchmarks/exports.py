"""Do the kernels export, and does each take the time that `run` reported, or say why not?

python benchmarks/exports.py [--kernel K,K] [--frameworks F,F] [--size S] [--no-checks]
python benchmarks/exports.py --calls       what `compile` adds to a bare Numba call

Each export is a build with checks, and for Pythran and DaCe another without a precompiled header.
"""

import argparse
import re
import statistics
import subprocess
import timeit
from pathlib import Path

import numba
import numpy as np
from harness import PYBENCH, empty_folder, report, timed

import pybench

PLUME = Path(__file__).parents[1] / "tests" / "fixtures" / "existing-package" / "bench_plume.py"
LEAST_SHARE = {"numba": 1.0}


def exported(folder: Path, kernels: list[str], framework: str, options: list[str]) -> None:
    command = [*PYBENCH, "export", *kernels, "--frameworks", framework, "--output", framework, *options]
    done = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    blocks = done.stdout.split("Exporting ")[1:] or exit(done.stdout)
    ratios, unexplained = [], 0
    for block in blocks:
        name, ratio = block.split()[0], re.search(r"Time: +([\d.,]+)×", block)
        reasons = re.findall(r"Slower: +(.*)", block)
        ratios += [float(ratio[1].replace(",", ""))] if ratio else []
        unexplained += bool(ratio) and ratios[-1] > 1.1 and not reasons
        outcome = f"{ratios[-1]:.2f}× run's time" if ratio else block.splitlines()[1]
        print(f"  {name:<22}{outcome}  {'; '.join(reason[:45] for reason in reasons)}")
    written, least = sum("\nWrote " in block for block in blocks), LEAST_SHARE.get(framework, 0.9)
    report(
        f"{framework}: exported",
        f"{written} of {len(blocks)}",
        f"{least:.0%}",
        written >= least * len(blocks),
    )
    near = sum(ratio <= 1.1 for ratio in ratios)
    summary = f"{near} + {len(ratios) - near - unexplained} of {len(ratios)}"
    report(f"{framework}: within 10% of run's time + slower with a reason", summary, "all", not unexplained)
    if ratios:
        print(
            f"{framework}: over run's time, median {statistics.median(ratios):.2f}, worst {max(ratios):.2f}"
        )


def one(x):
    return x[0]


def three(x, out, scale):
    out[0] = x[0] * scale


def seven(a, b, c, d, e, f, *, steps=1):
    return a[0] + b[0] + c[0] + d[0] + e[0] + f[0] + steps


def calls() -> None:
    arrays = [np.ones(4) + k for k in range(6)]
    for function, args in ((one, arrays[:1]), (three, (*arrays[:2], 0.5)), (seven, arrays)):
        ours, bare = pybench.compile(function, args, "numba"), numba.njit(function)
        bare_args = (*args, 1) if function is seven else args  # Numba is slow to fill in a default
        bare(*bare_args)
        pairs = ((ours, args), (bare, bare_args))
        with_ours, without = (
            min(timeit.repeat(lambda f=f, a=a: f(*a), number=200, repeat=300)) / 200 for f, a in pairs
        )
        added = (with_ours - without) * 1e6
        report(
            f"compile adds to Numba's {without * 1e6:.2f} µs: {function.__name__}",
            f"{added:.2f} µs",
            "< 3",
            added < 3,
        )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--kernel", default=f"all,{PLUME}")
    parser.add_argument("--frameworks", default="numba,pythran,jax,dace")
    parser.add_argument("--size", default="S")
    parser.add_argument("--no-checks", action="store_true")
    parser.add_argument("--calls", action="store_true")
    given = parser.parse_args()
    if given.calls:
        return calls()
    kernels = ["--kernel", given.kernel, "--size", given.size]
    with empty_folder() as folder:
        for framework in given.frameworks.split(","):
            timed(folder, "run", *kernels, "--frameworks", framework, "--quick", "--no-plots", may_fail=True)
            exported(folder, kernels, framework, ["--no-checks"] * given.no_checks)
    return None


if __name__ == "__main__":
    main()
