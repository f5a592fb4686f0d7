"""Runs random programs through the compilers, and prints each that disagrees with NumPy.

    python benchmarks/generated_programs.py                          seeds 0 to 1999, on all four
    python benchmarks/generated_programs.py --seeds 500 900 --on dace

Each program is called with four sets of inputs. Several share a build, and the C++ is not optimised
unless PYBENCH_TEST_OPTIMISED=1. A line after each build says from which seed to resume.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from conformance.back_ends import BACK_ENDS
from conformance.checking import cpu_seconds, faults_of
from conformance.programs import program
from conformance.table import COMPILERS


def disagreements(back_end, seeds, batch):
    count = 0
    for first in range(0, len(seeds), batch):
        some, start = seeds[first : first + batch], cpu_seconds()
        for fault in faults_of([program(seed) for seed in some], back_end):
            print(fault, fault.row.definition, sep="\n")
            count += 1
        spent = max(cpu_seconds() - start, 0)
        print(f"{back_end}: seeds {seeds[0]} to {some[-1]}, {count} disagree (+{spent:.1f} s)", flush=True)
    return count


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seeds", nargs=2, type=int, default=(0, 2000), metavar=("START", "STOP"))
    parser.add_argument("--on", nargs="+", choices=BACK_ENDS, default=COMPILERS)
    parser.add_argument("--batch", type=int, default=10, help="programs in one build")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.setdefault("PYBENCH_CACHE_DIR", scratch)
        counts = [disagreements(name, range(*options.seeds), options.batch) for name in options.on]
    return any(counts)


if __name__ == "__main__":
    sys.exit(main())
