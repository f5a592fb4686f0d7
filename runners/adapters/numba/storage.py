"""Stores machine code in a build's folder, and opens it again without any means to compile.

This is the payload of Numba's own cache, without its index: that is tied to the source's path, goes
stale when a helper in another file changes, and silently compiles again on a miss.
"""

import pickle
from pathlib import Path
from typing import Any

from numba.core import serialize
from numba.core.compiler import CompileResult
from numba.core.registry import CPUDispatcher
from numba.core.runtime import rtsys

from pybench.runners.failures import Unsupported

_FILE = "kernel.nbc"


def save(dispatcher: Any, folder: Path) -> None:
    (result,) = dispatcher.overloads.values()
    if result.lifted or result.library.has_dynamic_globals:
        raise Unsupported(
            f"{dispatcher.__name__} holds the address of a large global array, a ctypes function or "
            "Python code, so its machine code cannot be stored. Pass such data as an argument"
        )
    (folder / _FILE).write_bytes(serialize.dumps((len(result.signature.args), result._reduce())))


def load(folder: Path) -> Any:
    count, payload = pickle.loads((folder / _FILE).read_bytes())
    # A dispatcher learns how many arguments to expect from a Python function, which is never run.
    stand_in = eval(f"lambda {', '.join(f'a{position}' for position in range(count))}: None", {})
    dispatcher = CPUDispatcher(stand_in, targetoptions={"nopython": True})
    rtsys.initialize(dispatcher.targetctx)
    dispatcher.add_overload(CompileResult._rebuild(dispatcher.targetctx, *payload))
    dispatcher.disable_compile()
    return dispatcher
