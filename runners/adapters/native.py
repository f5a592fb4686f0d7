"""Compiles this package's C++, and finds the library again."""

# This file is copied into each package that is exported from Pythran or DaCe, so it imports only NumPy.

import contextlib
import ctypes
import importlib
import importlib.util
import os
import platform
import shlex
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Sequence
from pathlib import Path

from numpy._core._multiarray_umath import __cpu_features__

_LEVEL = "x86-64-v3"
_HAS_LEVEL = all(__cpu_features__.get(feature) for feature in ("AVX2", "FMA3", "F16C"))


def library_path(folder: Path, is_extension: bool) -> Path:
    """Its name says which processors it runs on: those with AVX2, where this one has it, or else all."""
    suffix = sysconfig.get_config_var("EXT_SUFFIX") if is_extension else f".{sys.platform}.so"
    return folder / f"kernel-{_LEVEL if _HAS_LEVEL else platform.machine()}{suffix}"


def found(folder: Path, is_extension: bool, uses_blas: bool) -> Path:
    """The library, ready to be opened."""
    if not (library := library_path(folder, is_extension)).is_file():
        raise ImportError(
            f"it was built for another kind of machine or Python. Run: python {folder / 'build.py'}"
        )
    if uses_blas:
        importlib.import_module("scipy_openblas64")  # which loads its symbols for all libraries
    os.register_at_fork(after_in_child=without_lost_threads)
    return library


def without_lost_threads() -> None:
    """After a fork, GNU's OpenMP would wait for the threads of the parent, unless it needs none."""
    with contextlib.suppress(OSError):
        ctypes.CDLL("libgomp.so.1", os.RTLD_NOLOAD).omp_set_num_threads(1)


def folder_of(package: str) -> Path:
    spec = importlib.util.find_spec(package)
    if spec is None or spec.origin is None:
        raise SystemExit(f"{package} is needed to build this. Run: pip install {package.replace('_', '-')}")
    return Path(spec.origin).parent


def build(source: Path, library: Path, flags: Sequence[str], includes: Sequence[Path]) -> None:
    """CXX, CXXFLAGS and LDFLAGS are honoured."""
    named = os.environ.get("CXX", "").strip() or "g++"
    compiler = [named] if Path(named).is_file() else shlex.split(named)
    own, linking = (shlex.split(os.environ.get(name, "")) for name in ("CXXFLAGS", "LDFLAGS"))
    tuning = [f"-march={_LEVEL}"] * _HAS_LEVEL
    linking += [flag for flag in flags if flag == "-fopenmp"]
    linking += ["-undefined", "dynamic_lookup"] if sys.platform == "darwin" else ["-s"]
    with tempfile.TemporaryDirectory(dir=library.parent) as scratch:
        # Linked apart, since linking with -ffast-math would change the rounding of the whole process.
        compiled, linked = Path(scratch, "kernel.o"), Path(scratch, "kernel.so")
        options = [*flags, *tuning, "-fPIC", "-w", *(f"-I{folder}" for folder in includes), *own]
        subprocess.run([*compiler, *options, "-c", source, "-o", compiled], check=True)
        subprocess.run([*compiler, "-shared", compiled, "-o", linked, *linking], check=True)
        linked.replace(library)
