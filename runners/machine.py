"""Describes the hardware and the software that a time belongs to."""

import hashlib
import os
import platform
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from pathlib import Path

from pybench.runners import system
from pybench.runners.registry import OPTIONAL

# Only what compilers generate code for. The full list of flags changes with kernel and microcode updates.
_INSTRUCTION_SETS = ("sse4_2", "avx", "avx2", "fma", "avx512f", "amx_tile", "asimd", "sve", "sve2")
_REQUIRED = ("pybench-suite", "numpy", "scipy", "jax", "jaxlib", "numba", "llvmlite", "pythran", "dace")
PACKAGES = (*_REQUIRED, *OPTIONAL, "cupy-cuda12x", "cupy-cuda13x")


@dataclass(frozen=True)
class Machine:
    """Hardware only: the same model under another host name is the same machine."""

    cpu: str
    model: str
    instructions: str
    cores: int
    architecture: str

    @property
    def id(self) -> str:
        words = re.findall(r"[a-z0-9]+", re.sub(r"\(\w+\)|cpu|processor|@.*", " ", self.cpu.lower()))
        return "-".join([*words[:4], f"{self.cores}c", hashlib.sha256(repr(self).encode()).hexdigest()[:6]])


@cache
def this_machine() -> Machine:
    facts, flags = system.cpu_facts(), cpu_flags().split()
    model = [facts[key] for key in ("cpu family", "model", "CPU implementer", "CPU part") if key in facts]
    return Machine(
        cpu=facts["model name"],
        model="/".join(model),
        instructions=" ".join(name for name in _INSTRUCTION_SETS if name in flags),
        cores=os.cpu_count() or 1,
        architecture=platform.machine(),
    )


def cpu_flags() -> str:
    facts = system.cpu_facts()
    return facts.get("flags") or facts.get("Features", "")


def versions(packages: Iterable[str] = PACKAGES) -> dict[str, str]:
    found = {"python": platform.python_version()}
    for package in packages:
        try:
            found[package] = metadata.version(package)
        except metadata.PackageNotFoundError:
            if package in _REQUIRED or package not in PACKAGES:
                found[package] = "not installed"
    return found


def source_digest() -> str:
    """Two checkouts with one version number may differ in their kernels and in how they measure."""
    package, digest = Path(__file__).parents[1], hashlib.sha256()
    for part in ("kernels", "runners", "suite"):
        for file in sorted((package / part).rglob("*.py")):
            digest.update(file.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()
