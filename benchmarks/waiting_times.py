"""How long a user waits for an answer, cold and warm.

python benchmarks/waiting_times.py
"""

import statistics

from harness import empty_folder, report, timed

FIVE = ("--frameworks", "numpy,jax,numba,pythran,dace")


def main() -> None:
    with empty_folder() as folder:
        seconds = statistics.median(timed(folder, "--help") for _ in range(11))
        report("--help", f"{seconds:.2f} s", "< 0.3 s", seconds < 0.3)
        seconds = timed(folder, "run", "--kernel", "heat3d", "--frameworks", "jax,dace")
        seconds += timed(folder, "plot", "results/")
        report("the main job, nothing built before", f"{seconds:.1f} s", "< 45 s", seconds < 45)
    for kernel, framework in (("heat3d", "pythran"), ("heat3d", "dace"), ("go_fast", "numpy,dace")):
        with empty_folder() as folder:
            command = ("run", "--kernel", kernel, "--frameworks", framework, "--size", "S", "--quick")
            cold, warm = timed(folder, *command), timed(folder, *command)
            what = f"{kernel} on {framework}, --quick: second run over first"
            report(what, f"{warm:.1f} / {cold:.1f} s = {warm / cold:.2f}", "< 0.33", warm < cold / 3)
    with empty_folder() as folder:
        cold, warm = (timed(folder, "run", *FIVE, "--size", "S", "--quick") for _ in range(2))
        what = "four kernels on five frameworks at S"
        report(
            f"{what}: second over first",
            f"{warm:.1f} / {cold:.1f} s = {warm / cold:.2f}",
            "< 0.33",
            warm < cold / 3,
        )
        report(f"{what}: warm, to a plot", f"{warm:.1f} s", "< 10 s", warm < 10)


if __name__ == "__main__":
    main()
