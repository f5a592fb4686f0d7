"""How Pythran's C++ is compiled: with our flags, or with Pythran's own when it is unaided."""

import importlib.metadata
import shlex
import sysconfig

import numpy as np

from pybench.runners.adapter import Request
from pybench.runners.adapters import cxx
from pybench.runners.adapters.pythran import directives

# What every kernel includes first. Precompiled, it took a small build from 6.1 s of CPU to 2.9 s.
_HEADER = "".join(
    f"#include <pythonic/{name}.hpp>\n"
    for name in ("core", "python/core", "types/bool", "types/int", "include/types/ndarray", "types/ndarray")
)
_TUNED: tuple[str, ...] = ("-std=c++17", *cxx.TUNED, "-fvisibility=hidden", "-DUSE_XSIMD")
# Nothing reads the flags of the floating-point unit. Keeping them would leave a branch in np.where.
_TUNED += ("-fno-trapping-math", "-fopenmp-simd")


def compiler_for(request: Request) -> cxx.Compiler:
    options, blas = request.options, cxx.blas_folder()
    python = dict.fromkeys(sysconfig.get_path(name) for name in ("include", "platinclude"))
    includes = [cxx.package_folder("pythran"), np.get_include(), *python, blas and blas / "include"]
    flags = [
        *(_pythrans_own() if request.unaided else _TUNED),
        *(cxx.FAST_MATH if options.get("fastmath") else ()),
        "-DENABLE_PYTHON_MODULE",
        "-DPYTHRAN_BLAS_SCIPY_OPENBLAS" if blas else "-DPYTHRAN_BLAS_NONE",
        *(f"-I{folder}" for folder in includes if folder),
    ]
    link_flags = [] if cxx.IS_MACOS else ["-s", "-Wl,--as-needed"]
    if blas:
        libraries = str(blas / "lib")
        link_flags += [f"-L{libraries}", "-lscipy_openblas64_", "-Xlinker", "-rpath", "-Xlinker", libraries]
    has_directives = request.hand_port and directives.restore(request.program.module(), request.program)
    return cxx.Compiler(
        "pythran",
        request.toolchain_folder,
        flags,
        link_flags,
        header="" if request.unaided else _HEADER,
        header_version=(importlib.metadata.version("pythran"), np.__version__),
        openmp=options.get("openmp", has_directives),
        variant_flags=[str(flag) for flag in options.get("flags", ())],
    )


def _pythrans_own() -> list[str]:
    """Those of the `pythran` command: Python's for any extension, and then Pythran's."""
    from pythran.config import make_extension

    own = make_extension(python=True, config=["compiler.blas=none"])["extra_compile_args"]
    return [*shlex.split(sysconfig.get_config_var("CFLAGS") or ""), *own]
