"""Stops a build that would silently leave most of the package out. The rest is in pyproject.toml."""

from pathlib import Path

from setuptools import setup

package = Path(__file__).parent / "src" / "pybench"
flattened = [name for name in ("suite", "runners", "kernels") if not (package / name).is_dir()]
if flattened:
    raise SystemExit(
        f"src/pybench/{flattened[0]} should be a symbolic link to a folder, but it is not. "
        "Source zips and Windows checkouts lose links: install from a git clone or a wheel."
    )
setup()
