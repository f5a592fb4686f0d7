"""All that pybench takes from Numba's private modules, which may change in any release.

Most of it stores machine code, and opens it again without any means to compile. That is the payload of
Numba's own cache, without its index: the index is tied to the source's path, goes stale when a helper in
another file changes, and silently compiles again on a miss.
"""

import ctypes
import itertools
import pickle
import secrets
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import llvmlite.binding
from numba.core import serialize, types
from numba.core.bytecode import FunctionIdentity
from numba.core.codegen import RuntimeLinker
from numba.core.compiler import CompileResult
from numba.core.registry import CPUDispatcher, cpu_target
from numba.core.runtime import _nrt_python, rtsys

from pybench.runners.failures import Unsupported

_FILE = "kernel.nbc"
_POINTERS: dict[str, ctypes.c_void_p] = {}
"""Loaded code calls through these, so they live as long as the process."""


_ADDRESS, _SIZE = types.voidptr, types.intp
BLAS_GEMV: Any = types.ExternalFunction(
    "numba_xxgemv",
    types.intc(types.char, types.char, _SIZE, _SIZE, _ADDRESS, _ADDRESS, _SIZE, _ADDRESS, _ADDRESS, _ADDRESS),
)
"""Takes the dtype's letter, and then the arguments of Fortran's routine without the steps of the vectors."""


def option_names() -> set[str]:
    """The keywords that `njit` takes."""
    return {name for name in dir(cpu_target.options) if name[0] != "_"} - {"finalize", "parse_as_flags"}


def is_overloaded(function: Callable[..., Any]) -> bool:
    """Whether its author has told Numba how to compile it, with `overload` or `register_jitable`."""
    cpu_target.typing_context.refresh()
    return function in cpu_target.typing_context._globals


def code_bytes(result: Any) -> int:
    return len(result.library._get_compiled_object())


def count_allocations(call: Callable[[], object]) -> int:
    _nrt_python.memsys_enable_stats()
    try:
        before = rtsys.get_allocation_stats().alloc
        call()
        return int(rtsys.get_allocation_stats().alloc - before)
    finally:
        _nrt_python.memsys_disable_stats()


def use_own_symbols() -> None:
    """Call before compiling what will be stored.

    Numba tells symbols of one name apart by a counter, which starts at 1 in every process. A process that
    loaded two builds would run the first one's helpers in both.
    """
    FunctionIdentity._unique_ids = itertools.count(secrets.randbits(48))


def save(result: Any, dispatchers: Sequence[Any], folder: Path) -> None:
    """`result` is the kernel as compiled for its arguments, and `dispatchers` hold all that it calls."""
    if result.lifted or result.library.has_dynamic_globals:
        raise Unsupported(
            "the kernel holds the address of a large global array, a ctypes function or "
            "Python code, so its machine code cannot be stored. Pass such data as an argument"
        )
    callees = _indirect_callees(result, dispatchers)
    (folder / _FILE).write_bytes(serialize.dumps((len(result.signature.args), result._reduce(), callees)))


def _indirect_callees(result: Any, dispatchers: Sequence[Any]) -> dict[str, Any]:
    """The machine code of what is called through a pointer: a recursion whose argument types change.

    Numba sets those pointers only in the process that compiles, so its own cache crashes on such a call.
    """
    compiled = {own.fndesc.llvm_func_name: own for each in dispatchers for own in each.overloads.values()}
    found: dict[str, Any] = {}
    pending = [result]
    while pending:
        for variable in pending.pop().library._final_module.global_variables:
            name = variable.name.removeprefix(RuntimeLinker.PREFIX)
            if name == variable.name or name in found:
                continue
            if name not in compiled:
                raise Unsupported(
                    "a helper recurses with changing argument types, so its machine code cannot be stored. "
                    "Give it a signature, or write it as a loop"
                )
            found[name] = compiled[name].library.serialize_using_object_code()
            pending.append(compiled[name])
    return found


def load(folder: Path) -> Any:
    count, payload, callees = pickle.loads((folder / _FILE).read_bytes())
    # A dispatcher learns how many arguments to expect from a Python function, which is never run.
    stand_in = eval(f"lambda {', '.join(f'a{position}' for position in range(count))}: None", {})
    dispatcher = CPUDispatcher(stand_in, targetoptions={"nopython": True})
    rtsys.initialize(dispatcher.targetctx)
    for name in callees:
        pointer = _POINTERS.setdefault(name, ctypes.c_void_p())
        llvmlite.binding.add_symbol(RuntimeLinker.PREFIX + name, ctypes.addressof(pointer))
    for name, code in callees.items():
        library = dispatcher.targetctx.codegen().unserialize_library(code)
        _POINTERS[name].value = library.get_pointer_to_function(name)
    dispatcher.add_overload(CompileResult._rebuild(dispatcher.targetctx, *payload))
    dispatcher.disable_compile()
    return dispatcher
