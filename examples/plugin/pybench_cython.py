"""Cython as a sixth framework: it compiles the kernel as it is, without type declarations.

pip install ./examples/plugin
pybench run --kernel someforloop --frameworks numpy,cython
"""

import ast
import importlib.util
import subprocess
import sys
import sysconfig
from pathlib import Path

from pybench.runners.adapter import Adapter, Build, Compiled, PlainCall, Request
from pybench.runners.failures import Unsupported
from pybench.runners.toolchain import cxx_command, cxx_identity

_MODULE = "cython_kernel"


class CythonAdapter(Adapter):
    packages = ("cython",)

    def signature(self, request: Request) -> str:
        # The arguments are untyped, so one build serves them all. Only the C++ compiler matters.
        return cxx_identity("cython")

    def build(self, request: Request, folder: Path) -> Build:
        program = request.program
        head = ["import cmath, math", "import numpy as np", *(f"{name} = None" for name in program.constants)]
        (folder / f"{_MODULE}.py").write_text("\n".join([*head, ast.unparse(program.module())]), "utf-8")
        flags = ["-O2", "-shared", "-fPIC", f"-I{sysconfig.get_path('include')}"]
        for command in (
            [sys.executable, "-m", "cython", "-3", "--cplus", f"{_MODULE}.py"],
            [*cxx_command("cython"), *flags, f"{_MODULE}.cpp", "-o", f"{_MODULE}.so"],
        ):
            done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
            if done.returncode:
                raise Unsupported("cython cannot compile this kernel", log=done.stdout + done.stderr)
        return Build(notes=("compiled without type declarations",))

    def load(self, request: Request, folder: Path) -> Compiled:
        spec = importlib.util.spec_from_file_location(_MODULE, folder / f"{_MODULE}.so")
        assert spec and spec.loader
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        vars(module).update(request.program.constants)
        return PlainCall(getattr(module, request.program.entry))
