"""Shows which slow cases are the framework's own doing: a port by hand is as far behind NumPy.

    python benchmarks/own_limits.py [KERNEL]...

The ports are in ports/FRAMEWORK_limits.py. NumPy, the translation and the port are measured in one run.
"""

import argparse
import ast
import csv
from pathlib import Path

from against_commit import SLOW, first_size_of_a_millisecond
from harness import empty_folder, report, timed

from pybench.kernels.catalog import bundled_files
from pybench.runners.worker.user_files import import_file, kernels_in

LEAST_SPEED, MOST_OVER_A_PORT = 0.8, 1.2


def selection(name):
    if name not in bundled_files():
        return "--kernel", f"{SLOW}:{name}"
    kernel = kernels_in(import_file(bundled_files()[name]))[name]
    return "--kernel", name, "--size", first_size_of_a_millisecond(kernel)


def compare(folder, framework, name):
    sides = ("numpy", framework, f"{framework}:port")
    chosen = (*selection(name), "--frameworks", ",".join(sides))
    timed(folder, "run", *chosen, "--no-plots", "--output", f"{framework}-{name}")
    (file,) = folder.glob(f"{framework}-{name}/*/summary.csv")
    rows = {row["framework"]: row for row in csv.DictReader(file.read_text().splitlines())}
    numpy, ours, port = (float(rows[side]["median_s"]) for side in sides)
    is_said = "warning: " in rows[framework]["notes"] and "may be the cause" not in rows[framework]["notes"]
    is_met = numpy / ours >= LEAST_SPEED or (ours <= MOST_OVER_A_PORT * port and is_said)
    what = f"{name} on {framework}{', with its limit in the row' * is_said}"
    report(what, f"{numpy / ours:.2f}, port {numpy / port:.2f}", "0.8, or as a port", is_met)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("kernels", nargs="*")
    wanted = parser.parse_args().kernels
    with empty_folder() as folder:
        for file in sorted(Path(__file__).with_name("ports").absolute().glob("*_limits.py")):
            framework = file.stem.removesuffix("_limits")
            (folder / "pybench.toml").write_text(f"[variants.'{framework}:port']\nsource = '{file}'\n")
            for port in ast.parse(file.read_text()).body:
                if isinstance(port, ast.FunctionDef) and port.name in (wanted or [port.name]):
                    compare(folder, framework, port.name)


if __name__ == "__main__":
    main()
