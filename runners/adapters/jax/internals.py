"""Saves a compiled program in a build folder, and loads it without compiling.

This is all that pybench takes from the private and experimental modules of JAX and jaxlib.
"""

import importlib
import pickle
from pathlib import Path
from typing import Any

from jax.experimental import serialize_executable

from pybench.runners.adapters.jax.calls import DeviceCall
from pybench.runners.adapters.jax.convention import Convention

_NAME = "executable.pickle"


def save(executable: Any, convention: Convention, folder: Path) -> None:
    needs_lapack = "lapack_" in executable.as_text() or "blas_" in executable.as_text()
    (folder / _NAME).write_bytes(
        pickle.dumps((serialize_executable.serialize(executable), convention, needs_lapack))
    )


def load(folder: Path, device: Any) -> DeviceCall:
    (payload, in_tree, out_tree), convention, needs_lapack = pickle.loads((folder / _NAME).read_bytes())
    if needs_lapack:  # lowering does this as a side effect, and without it the call crashes
        importlib.import_module("jaxlib.cpu._lapack").initialize()
    program = serialize_executable.deserialize_and_load(
        payload, in_tree, out_tree, backend=device.client, execution_devices=[device]
    )
    return DeviceCall(program, convention, device)
