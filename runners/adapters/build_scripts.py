"""Writes the `build.py` of a package that is exported as C++."""

import inspect
import re
import shutil
from pathlib import Path

from pybench.runners.adapters import cxx, native, spelling

PORTABLE = "it is compiled for many processors. For this one alone, run build.py with CXXFLAGS=-march=native"

_PACKAGES = ("pythran", "dace", "numpy", "scipy_openblas64")


def write_script(
    compiler: cxx.Compiler, folder: Path, making: list[str], imports: list[str], is_extension: bool
) -> None:
    """`making` are the statements, if any, that write `source`."""
    flags = [flag for flag in compiler.flags if not flag.startswith(("-I", "-march=", "-mcpu="))]
    flags += [*["-fopenmp"] * compiler.openmp, *compiler.variant_flags]
    flags += [word for header in re.findall("<(.+)>", compiler.header) for word in ("-include", header)]
    places = (Path(flag[2:]) for flag in compiler.flags if flag.startswith("-I"))
    includes = dict.fromkeys(_include(place, folder) for place in places)
    constants = [
        "HERE = Path(__file__).absolute().parent",
        *_listed("FLAGS", list(map(repr, flags))),
        *_listed("INCLUDES", list(includes)),
    ]
    steps = [
        'source = HERE / "kernel.cpp"',
        *making,
        f"build(source, library_path(HERE, {is_extension}), FLAGS, INCLUDES)",
    ]
    imports = [*imports, "from _native import build, folder_of, library_path"]
    imports += ["import sysconfig"] * any("sysconfig" in each for each in includes)
    main = "\n".join(['if __name__ == "__main__":', *spelling.indented(steps)])
    text = spelling.module_text(
        "Compiles the library again: python build.py", imports, "\n".join(constants), main
    )
    (folder / "build.py").write_text(text, encoding="utf-8")
    (folder / "_native.py").write_text(inspect.getsource(native), encoding="utf-8")


def _include(place: Path, folder: Path) -> str:
    """How the script finds this folder of headers on any machine. pybench's own are copied."""
    for package in _PACKAGES:
        if (home := cxx.package_folder(package)) and place.is_relative_to(home):
            return f"folder_of({package!r})" + f" / {place.relative_to(home).as_posix()!r}" * (place != home)
    if place.is_relative_to(Path(__file__).parent):
        shutil.copytree(place, folder / "include", dirs_exist_ok=True)
        return 'HERE / "include"'
    return 'Path(sysconfig.get_path("include"))'


def _listed(name: str, items: list[str]) -> list[str]:
    return [f"{name} = [", *(f"    {item}," for item in items), "]"]
