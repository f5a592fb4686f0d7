"""Runs the C++ compiler on Pythran's output, with a precompiled header that all builds share."""

import fcntl
import hashlib
import importlib.metadata
import importlib.util
import os
import re
import shlex
import subprocess
import sysconfig
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from pybench.runners.failures import Failure, Unavailable
from pybench.runners.machine import cpu_flags
from pybench.runners.toolchain import cxx_command, cxx_identity

MODULE = "pybench_kernel"
SOURCE = f"{MODULE}.cpp"
LIBRARY = f"{MODULE}.so"
COUNTERS = "pybench_allocations"

# Integers wrap and products are rounded before they are added, as in NumPy: a fused multiply-add is
# enough to change the escape counts of a fractal.
_FLAGS = "-std=c++17 -O3 -march=native -fwrapv -ffp-contract=off -fno-math-errno -fvisibility=hidden -fPIC -w"
_DEFINES = ("NDEBUG", "USE_XSIMD", "ENABLE_PYTHON_MODULE")
# A library linked with one of these makes the whole process flush subnormal numbers to zero.
_NEVER_LINKED = ("-ffast-math", "-Ofast", "-funsafe-math-optimizations", "-mdaz-ftz")
# What every kernel includes first. Precompiled, it took a small build from 6.1 s of CPU to 2.9 s.
_HEADER = "".join(
    f"#include <pythonic/{name}.hpp>\n"
    for name in ("core", "python/core", "types/bool", "types/int", "include/types/ndarray", "types/ndarray")
)
_COUNTING_MALLOC = f"""
extern "C" {{
__attribute__((visibility("default"))) long {COUNTERS}[2];
void *__real_malloc(size_t);
void *__wrap_malloc(size_t size) {{
  __sync_fetch_and_add(&{COUNTERS}[0], 1);
  __sync_fetch_and_add(&{COUNTERS}[1], size);
  return __real_malloc(size);
}}
}}
"""


class CxxError(Exception):
    """The compiler's output about a kernel that it does not accept."""


def blas_folder() -> Path | None:
    return _package_folder("scipy_openblas64")


@dataclass(frozen=True)
class Compiler:
    toolchain_folder: Path
    openmp: bool = False
    fastmath: bool = False
    extra_flags: tuple[str, ...] = ()

    def precompile_header(self) -> None:
        """Only the first of several concurrent builds makes it, and it appears whole or not at all."""
        precompiled = self._header.with_suffix(".hpp.gch")
        if precompiled.exists():
            return
        self._header.parent.mkdir(parents=True, exist_ok=True)
        with self._header.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if precompiled.exists():
                return
            self._check_set_up()
            self._header.write_text(_HEADER)
            partial = self._header.with_suffix(".partial")
            try:
                _run(
                    [*self._flags, "-x", "c++-header", str(self._header), "-o", str(partial)], partial.parent
                )
            except CxxError as error:
                raise Unavailable(
                    f"pythran: its own headers do not compile ({first_error(str(error))}). "
                    "It needs a C++17 compiler and Python's headers (python3-dev).",
                    log=str(error),
                ) from error
            partial.replace(precompiled)

    def build(self, cpp: str, folder: Path, count_allocations: bool = False) -> None:
        if blas_folder() is None and "pythonic/numpy/dot.hpp" in cpp:
            raise Unavailable("pythran: matrix products need BLAS. Run: pip install scipy-openblas64")
        self.precompile_header()
        with tempfile.TemporaryDirectory() as name:
            scratch = Path(name)
            (scratch / SOURCE).write_text(cpp + _COUNTING_MALLOC * count_allocations, encoding="utf-8")
            _run([*self._flags, "-include", str(self._header), "-c", SOURCE, "-o", "kernel.o"], scratch)
            wrapping = ["-Wl,--wrap=malloc"] * count_allocations
            output = ["-o", str(folder.absolute() / LIBRARY)]
            _run(["-shared", "kernel.o", *output, *self._link_flags, *wrapping], scratch)

    def _check_set_up(self) -> None:
        """Tell a flag that the compiler lacks from a kernel that it refuses."""
        with tempfile.TemporaryDirectory() as name:
            Path(name, "empty.cpp").write_text("#include <omp.h>\n" * self.openmp)
            try:
                _run([*self._flags, "-c", "empty.cpp"], Path(name))
                _run(["-shared", "empty.o", *self._link_flags], Path(name))
            except CxxError as error:
                cause, log = first_error(str(error)), str(error)
                if self.openmp and re.search(r"openmp|omp\.h|l(ib)?g?omp", cause):
                    message = f"pythran: the compiler has no OpenMP ({cause}). Install g++ and libgomp."
                    raise Unavailable(message, log) from error
                if any(flag in cause for flag in self.extra_flags):
                    message = f"pythran: the compiler refuses a flag ({cause}). Correct the variant's flags."
                    raise Failure(message, log) from error
                message = f"pythran: the C++ compiler fails ({cause}). Check CXX, CXXFLAGS and LDFLAGS."
                raise Unavailable(message, log) from error

    @cached_property
    def _header(self) -> Path:
        versions = importlib.metadata.version("pythran"), np.__version__
        key = repr((_HEADER, self._flags, cxx_identity("pythran"), versions, cpu_flags()))
        name = f"pythran-{hashlib.sha256(key.encode()).hexdigest()[:16]}"
        return self.toolchain_folder.absolute() / name / "common.hpp"

    @property
    def _chosen_flags(self) -> list[str]:
        fast = ["-ffast-math", "-ffp-contract=fast"] * self.fastmath
        return [*["-fopenmp"] * self.openmp, *fast, *_from_environment("CXXFLAGS"), *self.extra_flags]

    @property
    def _flags(self) -> list[str]:
        blas = blas_folder()
        defines = [*_DEFINES, "PYTHRAN_BLAS_SCIPY_OPENBLAS" if blas else "PYTHRAN_BLAS_NONE"]
        python = dict.fromkeys(sysconfig.get_path(name) for name in ("include", "platinclude"))
        includes = [_package_folder("pythran"), np.get_include(), *python, blas and blas / "include"]
        return [
            *_FLAGS.split(),
            *(f"-D{name}" for name in defines),
            *(f"-I{folder}" for folder in includes if folder),
            *_from_environment("CPPFLAGS"),
            *self._chosen_flags,
        ]

    @property
    def _link_flags(self) -> list[str]:
        flags = [
            flag for flag in [*self._chosen_flags, *_from_environment("LDFLAGS")] if flag not in _NEVER_LINKED
        ]
        if blas := blas_folder():
            libraries = str(blas / "lib")
            flags += ["-Wl,--as-needed", f"-L{libraries}", "-lscipy_openblas64_"]
            flags += ["-Xlinker", "-rpath", "-Xlinker", libraries]
        return ["-s", *flags]


def first_error(output: str) -> str:
    lines = output.strip().splitlines() or ["no output"]
    line = next((line for line in lines if "error" in line), lines[-1])
    return line.rpartition("error: ")[2].strip()[:160]


def _run(arguments: Sequence[str], folder: Path) -> None:
    command = [*cxx_command("pythran"), *arguments]
    # The C locale keeps the messages in the words that we search for.
    environment = os.environ | {"LC_ALL": "C"}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, check=False)
    output = done.stderr.decode(errors="replace")
    if done.returncode < 0 or "Killed signal" in output or "No space left" in output:
        raise Failure("pythran: the C++ compiler was stopped. Free some memory or disk space.", output)
    if done.returncode:
        raise CxxError(output)


def _from_environment(name: str) -> list[str]:
    return shlex.split(os.environ.get(name, ""))


def _package_folder(name: str) -> Path | None:
    spec = importlib.util.find_spec(name)
    return Path(spec.origin).parent if spec and spec.origin else None
