"""Compiles DaCe's C++ for the CPU.

The compiler is run directly. DaCe's own route through CMake adds seconds to a cold build, and passes
paths through a shell.
"""

import fcntl
import hashlib
import importlib.util
import os
import platform
import shlex
import subprocess
from collections.abc import Sequence
from pathlib import Path

from pybench.runners.failures import Unavailable, Unsupported
from pybench.runners.toolchain import cxx_command, cxx_identity

INCLUDE_FOLDER = Path(__file__).parent / "include"

_NATIVE = "-march=native" if platform.machine().lower() in ("x86_64", "amd64") else "-mcpu=native"
_COMMON = ("-O3", _NATIVE, "-fno-math-errno", "-fno-trapping-math", "-fwrapv", "-w")
# GCC gives up vectorising a loop that needs more than ten checks for overlap, as a stencil's does.
_VECTORISE = ("--param=vect-max-version-for-alias-checks=100",)
# DaCe's defaults add -fno-signed-zeros and -freciprocal-math. Those change answers, as fused
# multiply-adds do: a comparison that goes the other way turns a rounding into another count.
_STRICT = ("-ffp-contract=off",)
_FAST = ("-ffast-math",)
# Linking with one of these flushes subnormals to zero in the whole process, NumPy included.
_NEVER_LINKED = ("-ffast-math", "-Ofast", "-funsafe-math-optimizations")


def optimisation_flags(fastmath: bool) -> list[str]:
    return [
        *_COMMON,
        *_VECTORISE,
        *(_FAST if fastmath else _STRICT),
        *_from_environment("CPPFLAGS", "CXXFLAGS"),
    ]


def package_folder(name: str) -> Path | None:
    spec = importlib.util.find_spec(name)
    return Path(spec.origin).parent if spec and spec.origin else None


def has_blas() -> bool:
    folder = package_folder("scipy_openblas64")
    return folder is not None and (folder / "include" / "cblas.h").is_file()


def dace_folder() -> Path:
    folder = package_folder("dace")
    if folder is None:
        raise Unavailable("dace: it is not installed. Run: pip install 'dace>=2.0.0b2'")
    return folder


def include_flags() -> list[str]:
    """DaCe's library nodes name their headers relative to their `environments` folders."""
    libraries = sorted(dace_folder().glob("libraries/*/environments"))
    return [f"-I{folder}" for folder in (dace_folder() / "runtime" / "include", INCLUDE_FOLDER, *libraries)]


class Compiler:
    def __init__(self, toolchain_folder: Path, fastmath: bool) -> None:
        self._dace = dace = dace_folder()
        self._command = cxx_command("dace")
        self._flags = ["-std=c++20", "-fPIC", "-fopenmp", "-DNDEBUG", *optimisation_flags(fastmath)]
        self._flags += include_flags()
        if has_blas() and (blas := package_folder("scipy_openblas64")):
            self._flags += ["-DNP_HAS_BLAS", f"-I{blas / 'include'}"]
        installed = (dace / "version.py").stat().st_mtime_ns
        headers = [header.read_bytes() for header in sorted(INCLUDE_FOLDER.glob("*.h"))]
        key = repr((cxx_identity("dace"), self._flags, installed, headers, _processor()))
        self._shared = toolchain_folder.absolute() / "dace" / hashlib.sha256(key.encode()).hexdigest()[:16]
        self._header = self._shared / "runtime.h"

    def precompile_header(self) -> None:
        """DaCe's runtime header is most of a small kernel's compile time, and the same for every kernel."""
        finished = self._header.with_suffix(".h.gch")
        if finished.exists():
            return
        self._shared.mkdir(parents=True, exist_ok=True)
        with (self._shared / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if finished.exists():
                return
            self._require_openmp()
            self._header.write_text("#include <dace/dace.h>\n#include <numpy_routines.h>\n")
            partial = self._shared / "partial"
            if log := self._run(*self._flags, "-x", "c++-header", self._header, "-o", partial):
                raise Unavailable(
                    f"dace: its runtime does not compile ({first_error(log)}). "
                    "Set CXX to a compiler with C++20, and check CXXFLAGS",
                    log,
                )
            partial.replace(finished)

    def compile(self, sources: Sequence[Path], library: Path) -> None:
        self.precompile_header()
        objects = [source.with_suffix(".o") for source in sources]
        for source, target in zip(sources, objects, strict=True):
            if log := self._run(*self._flags, "-include", self._header, "-c", source, "-o", target):
                raise Unsupported(f"DaCe's C++ does not compile ({first_error(log)})", log)
        if log := self._link(objects, library):
            raise Unavailable(f"dace: linking failed ({first_error(log)}). Check CXX and LDFLAGS", log)
        for target in objects:
            target.unlink()

    def compile_loader(self, library: Path) -> None:
        """The stub through which DaCe's own Python classes open a library."""
        if log := self._link([self._dace / "codegen" / "tools" / "dacestub.cpp"], library):
            raise Unavailable(f"dace: its loader does not compile ({first_error(log)}). Check CXX", log)

    def _require_openmp(self) -> None:
        probe = self._shared / "openmp.cpp"
        probe.write_text("#include <omp.h>\nint threads() { return omp_get_max_threads(); }\n")
        if log := self._link([probe], probe.with_suffix(".so")):
            raise Unavailable(
                f"dace: {Path(self._command[0]).name} cannot build with OpenMP ({first_error(log)}). "
                "Install libgomp (libomp-dev for Clang), and check CXX and CXXFLAGS",
                log,
            )

    def _link(self, inputs: Sequence[Path], library: Path) -> str:
        flags = [flag for flag in _from_environment("CXXFLAGS", "LDFLAGS") if flag not in _NEVER_LINKED]
        if platform.system() == "Darwin":
            flags += ["-undefined", "dynamic_lookup"]  # BLAS is resolved when the library is loaded
        return self._run("-shared", "-fPIC", "-fopenmp", *inputs, *flags, "-o", library)

    def _run(self, *arguments: str | Path) -> str:
        return run_tool([*self._command, *arguments])


def run_tool(words: Sequence[str | Path], folder: Path | None = None) -> str:
    """The command and its output if it fails, else nothing."""
    command = list(map(str, words))
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace", check=False)
    return f"{shlex.join(command)}\n{done.stdout}{done.stderr}" if done.returncode else ""


def _from_environment(*names: str) -> list[str]:
    return [word for name in names for word in shlex.split(os.environ.get(name, ""))]


def first_error(log: str) -> str:
    lines = log.splitlines()[1:] or ["it gave no message"]
    line = next((line for line in lines if "error" in line), lines[0])
    return line.rpartition("error: ")[2].strip()[:160]


def _processor() -> str:
    """A header precompiled with -march=native is no use on another CPU that shares the cache."""
    try:
        lines = Path("/proc/cpuinfo").read_text().splitlines()
    except OSError:
        return platform.processor()
    return next((line for line in lines if line.startswith(("flags", "Features"))), "")
