"""The parent's peak memory, for a tiny kernel and for one whose input takes 800 MB.

python benchmarks/parent_memory.py
"""

import subprocess
import sys

from harness import empty_folder, report

# Its own peak, which leaves out its workers'.
PARENT = """
import atexit
from pybench.cli import main
from pybench.runners.system import peak_memory
atexit.register(lambda: print(peak_memory()))
main()
"""


def main() -> None:
    for size in ("N=10", "N=10000"):
        with empty_folder() as folder:
            arguments = ("run", "--kernel", "slow_f", "--frameworks", "numpy,jax", "--size", size, "--quick")
            command = [sys.executable, "-P", "-c", PARENT, *arguments]
            done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
        peak = int(done.stdout.split()[-1]) / 2**20
        report(
            f"the parent's peak, slow_f at {size}, plots included", f"{peak:.0f} MB", "< 300 MB", peak < 300
        )


if __name__ == "__main__":
    main()
