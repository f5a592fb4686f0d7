"""How DaCe's C++ is compiled for the CPU: with our flags and headers, or with DaCe's own when unaided."""

import shlex
from pathlib import Path

from pybench.runners.adapter import Request
from pybench.runners.adapters import cxx
from pybench.runners.failures import Unavailable

_OWN_HEADERS = Path(__file__).parent / "include"
# DaCe's defaults add -fno-signed-zeros and -freciprocal-math, which change answers. GCC gives up
# vectorising a loop that needs more than ten checks for overlap, as a stencil's does.
_TUNED = (*cxx.TUNED, "-fno-trapping-math", "--param=vect-max-version-for-alias-checks=100")


def has_blas() -> bool:
    return cxx.blas_folder() is not None


def dace_folder() -> Path:
    folder = cxx.package_folder("dace")
    if folder is None:
        raise Unavailable("dace: it is not installed. Run: pip install 'dace>=2.0.0b2'")
    return folder


def include_flags(unaided: bool) -> list[str]:
    """DaCe's library nodes name their headers relative to their `environments` folders."""
    libraries = sorted(dace_folder().glob("libraries/*/environments"))
    folders = [dace_folder() / "runtime" / "include", *([] if unaided else [_OWN_HEADERS]), *libraries]
    return [f"-I{folder}" for folder in folders]


def compiler_for(request: Request) -> cxx.Compiler:
    flags = ["-std=c++20", *(_daces_own() if request.unaided else _TUNED), *include_flags(request.unaided)]
    if request.options.get("fastmath"):
        flags += cxx.FAST_MATH
    header = "#include <dace/dace.h>\n"  # most of a small kernel's compile time; DaCe precompiles it too
    if not request.unaided:
        header += "#include <numpy_routines.h>\n"
        if blas := cxx.blas_folder():
            flags += ["-DNP_HAS_BLAS", f"-I{blas / 'include'}"]
    installed = (dace_folder() / "version.py").stat().st_mtime_ns
    version = installed, [] if request.unaided else [x.read_bytes() for x in sorted(_OWN_HEADERS.glob("*.h"))]
    # With our headers, the symbols of BLAS are found when the library is loaded.
    link_flags = ["-Wl,--no-undefined"] if request.unaided and not cxx.IS_MACOS else []
    return cxx.Compiler("dace", request.toolchain_folder, flags, link_flags, header, version, openmp=True)


def _daces_own() -> list[str]:
    """CMake's for a release build, and then those in DaCe's settings."""
    import dace

    return ["-O3", "-DNDEBUG", *shlex.split(dace.Config.get("compiler", "cpu", "args"))]
