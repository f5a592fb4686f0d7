"""How often `pybench bisect` finds a 1.25× step in a history of 32 commits.

    python benchmarks/check_bisect.py histories.csv [--seconds SECONDS]

Each history has its step at a random commit, and two other commits that fail. Those two are never the step's
parent, which would leave no answer to find. The script goes on from where the CSV file ends.
"""

import argparse
import random
from pathlib import Path

from check_project import attempts, command, commit, rate, repository, write_kernels
from harness import report

COMMITS = 32


def attempt(number: int) -> dict[str, object]:
    rng, kernel = random.Random(number), ("relax", "running_mean")[number % 2]
    step = rng.randint(1, COMMITS)
    broken = rng.sample([each for each in range(1, COMMITS) if each not in (step - 1, step)], 2)
    with repository():
        hashes = []
        for each in range(COMMITS + 1):
            write_kernels(25 * (each >= step), "1 / 0\n" if each in broken else f"# commit {each}\n")
            hashes.append(commit())
        case = ("--kernel", f"check_kernels.py:{kernel}", "--frameworks", "numpy")
        code, output = command("bisect", "--good", hashes[0], *case)
    named = next((each for each, name in enumerate(hashes) if name in output.splitlines()[-1]), "")
    return {"kernel": kernel, "step": step, "exit_code": code, "named": named}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("file", type=lambda text: Path(text).absolute())
    parser.add_argument("--histories", type=int, default=20)
    parser.add_argument("--seconds", type=float, default=float("inf"))
    options = parser.parse_args()
    rows = attempts(options.file, options.histories, options.seconds, attempt)
    text, share = rate([row["named"] == row["step"] for row in rows])
    report("the right commit", text, ">= 19 of 20", share >= 0.95)
    text, share = rate([row["named"] != row["step"] and row["exit_code"] != "4" for row in rows])
    report("a confident wrong answer", text, "never", share == 0)
