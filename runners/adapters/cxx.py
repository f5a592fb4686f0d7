"""Runs the C++ compiler for Pythran and DaCe, with a precompiled header that all their builds share.

The frameworks' own routes, through setuptools and CMake, add seconds to a build and pass paths to a shell.
"""

import fcntl
import hashlib
import importlib.util
import os
import platform
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pybench.runners.failures import Failure, Unavailable
from pybench.runners.machine import cpu_flags
from pybench.runners.toolchain import cxx_command, cxx_identity

IS_MACOS = sys.platform == "darwin"
_NATIVE = "-march=native" if platform.machine().lower() in ("x86_64", "amd64") else "-mcpu=native"

# Integers wrap and products are rounded before they are added, as in NumPy: a fused multiply-add is
# enough to change the escape counts of a fractal.
TUNED = ("-O3", _NATIVE, "-fwrapv", "-ffp-contract=off", "-fno-math-errno", "-DNDEBUG")
FAST_MATH = ("-ffast-math", "-ffp-contract=fast")
# A library linked with one of these makes the whole process flush subnormal numbers to zero.
_NEVER_LINKED = ("-ffast-math", "-Ofast", "-funsafe-math-optimizations", "-mdaz-ftz")


class CxxError(Exception):
    """A command that failed, and then its output."""

    @property
    def cause(self) -> str:
        lines = str(self).splitlines()[1:] or ["it gave no message"]
        line = next((line for line in lines if re.search("error:|undefined reference", line)), lines[-1])
        return line.rpartition("error: ")[2].strip()[:160]


@dataclass(frozen=True)
class Compiler:
    framework: str
    toolchain_folder: Path
    flags: Sequence[str]
    link_flags: Sequence[str] = ()
    header: str = ""
    """What every source includes first. It is precompiled."""
    header_version: object = None
    """Changes with the files that `header` includes."""
    openmp: bool = False
    variant_flags: Sequence[str] = ()

    def set_up(self) -> None:
        """Only the first of several concurrent builds does this, and it appears whole or not at all."""
        precompiled = self._header_file.with_suffix(".hpp.gch")
        if precompiled.exists():
            return
        precompiled.parent.mkdir(parents=True, exist_ok=True)
        with precompiled.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if precompiled.exists():
                return
            self._check_flags()
            self._header_file.write_text(self.header)
            partial = precompiled.with_suffix(".partial")
            try:
                self._run(*self._compile_flags, "-x", "c++-header", self._header_file, "-o", partial)
            except CxxError as error:
                raise Unavailable(
                    f"{self.framework}: its own headers do not compile ({error.cause}). "
                    "Install Python's headers (python3-dev), and set CXX to a compiler with C++20",
                    str(error),
                ) from error
            partial.replace(precompiled)

    def build(self, sources: Sequence[Path], library: Path, link_flags: Sequence[str] = ()) -> None:
        """Raises CxxError for a source that the compiler refuses."""
        self.set_up()
        with tempfile.TemporaryDirectory() as scratch:
            objects = [Path(scratch, f"{number}.o") for number in range(len(sources))]
            for source, target in zip(sources, objects, strict=True):
                self._run(*self._compile_flags, "-include", self._header_file, "-c", source, "-o", target)
            try:
                self._run("-shared", *objects, "-o", library, *self._link_flags, *link_flags)
            except CxxError as error:
                message = f"{self.framework}: linking failed ({error.cause}). Check CXX and LDFLAGS"
                raise Unavailable(message, str(error)) from error

    def _check_flags(self) -> None:
        """Tell a flag that the compiler lacks from a kernel that it refuses."""
        with tempfile.TemporaryDirectory() as scratch:
            source, target = Path(scratch, "probe.cpp"), Path(scratch, "probe.o")
            source.write_text("#include <omp.h>\n" * self.openmp)
            try:
                self._run(*self._compile_flags, "-c", source, "-o", target)
                self._run("-shared", target, "-o", source.with_suffix(".so"), *self._link_flags)
            except CxxError as error:
                raise self._blame_set_up(error) from error

    def _blame_set_up(self, error: CxxError) -> Failure:
        compiler, cause, log = f"{self.framework}: the C++ compiler", error.cause, str(error)
        if self.openmp and re.search(r"openmp|omp\.h|l(ib)?g?omp", cause):
            return Unavailable(f"{compiler} has no OpenMP ({cause}). Install libgomp, or libomp-dev", log)
        if any(flag in cause for flag in self.variant_flags):
            return Failure(f"{compiler} refuses a flag ({cause}). Correct the variant's flags", log)
        return Unavailable(f"{compiler} fails ({cause}). Check CXX, CXXFLAGS and LDFLAGS", log)

    @cached_property
    def _header_file(self) -> Path:
        key = self.header, self.header_version, self._compile_flags, cxx_identity(self.framework), cpu_flags()
        name = f"{self.framework}-{hashlib.sha256(repr(key).encode()).hexdigest()[:16]}"
        return self.toolchain_folder.absolute() / name / "common.hpp"

    @property
    def _chosen_flags(self) -> list[str]:
        return [*["-fopenmp"] * self.openmp, *from_environment("CXXFLAGS"), *self.variant_flags]

    @property
    def _compile_flags(self) -> list[str]:
        return [*self.flags, "-fPIC", "-w", *from_environment("CPPFLAGS"), *self._chosen_flags]

    @property
    def _link_flags(self) -> list[str]:
        flags = [*self._chosen_flags, *from_environment("LDFLAGS"), *self.link_flags]
        if IS_MACOS:  # Python's symbols and those of BLAS are found when the library is loaded
            flags += ["-undefined", "dynamic_lookup"]
        return [flag for flag in flags if flag not in _NEVER_LINKED]

    def _run(self, *arguments: str | Path) -> None:
        run([*cxx_command(self.framework), *arguments])


def run(words: Sequence[str | Path], folder: Path | None = None) -> None:
    command = list(map(str, words))
    # The C locale keeps the messages in the words that we search for.
    environment = os.environ | {"LC_ALL": "C"}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, check=False)
    output = (done.stdout + done.stderr).decode(errors="replace")
    if done.returncode < 0 or "Killed signal" in output or "No space left" in output:
        raise Failure("the C++ compiler was stopped. Free some memory or disk space", output)
    if done.returncode:
        raise CxxError(f"{shlex.join(command)}\n{output}")


def from_environment(name: str) -> list[str]:
    return shlex.split(os.environ.get(name, ""))


def package_folder(name: str) -> Path | None:
    """Found without importing the package."""
    spec = importlib.util.find_spec(name)
    return Path(spec.origin).parent if spec and spec.origin else None


def blas_folder() -> Path | None:
    folder = package_folder("scipy_openblas64")
    return folder if folder and (folder / "include" / "cblas.h").is_file() else None
