"""Finds the bundled kernels without importing them."""

from functools import cache
from pathlib import Path

DEFAULT_KERNELS = ("slow_f", "go_fast", "heat3d", "someforloop")


@cache
def bundled_files() -> dict[str, Path]:
    """Each bundled kernel's file, by name. The file's folder is the kernel's family."""
    files = sorted(Path(__file__).parent.glob("*/*.py"))
    return {file.stem: file for file in files if not file.stem.startswith("_")}
