"""Hands a function of this process to the workers, as a kernel file like any other.

The workers cannot import a notebook, and must not run a script again. So the function travels by value,
with its helpers and constants as they are now, and with the source text that the compilers read.
"""

import contextlib
import io
import linecache
import marshal
import os
import pickle
import re
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import mkdtemp
from types import CodeType, FunctionType, ModuleType
from typing import IO, Any

import cloudpickle

from pybench.kernels.definition import Kernel, kernel
from pybench.runners.worker.listing import describe
from pybench.runners.worker.user_imports import is_user_code
from pybench.suite.errors import BadInput
from pybench.suite.planning.discovery import KernelInfo

_KERNEL_FILE = f"from {__name__} import unpack\n\nunpack(globals())\n"


def pack(definition: Kernel, scratch: Path) -> KernelInfo:
    name = definition.function.__name__.replace("<lambda>", "anonymous")
    file = Path(mkdtemp(dir=scratch), "sent_kernel.py")
    try:
        # Apart, because the inputs may be large, and the processes that time do not need them.
        classes = _dump(definition.inputs, file.with_suffix(".inputs")).classes
        original = definition.original and replace(definition.original, inputs=tuple)
        contents = (name, replace(definition, inputs=tuple, original=original), classes)
        sources = _dump(contents, file.with_suffix(".kernel")).sources
    except (pickle.PicklingError, TypeError, AttributeError, ValueError, RuntimeError) as error:
        raise BadInput(
            f"{name} cannot be sent to another process ({error}). "
            "Let it use only arrays, numbers, modules and plain functions"
        ) from error
    file.write_text(_KERNEL_FILE)
    return KernelInfo(name, file, **describe(name, definition, sources))


def unpack(module: dict[str, Any]) -> None:
    """In a worker: define the kernel in the module whose globals these are."""
    file = Path(module["__file__"])
    name, definition, _ = _load(file.with_suffix(".kernel"))

    def inputs(*args: Any, **params: Any) -> Any:
        return _load(file.with_suffix(".inputs"))(*args, **params)

    inputs.__module__ = module["__name__"]  # which makes it this file's kernel, not an imported one
    given: dict[str, Any] = {"inputs": inputs}
    if definition.original:
        given = {"same_as": kernel(inputs=inputs)(definition.original.function)}
    module[name] = kernel(**given, rtol=definition.rtol, atol=definition.atol)(definition.function)


def dumps(value: Any) -> bytes:
    """For a process like this one, which can import the same modules."""
    pickler = _Pickler(stream := io.BytesIO())
    pickler.dump(value)
    return pickle.dumps((stream.getvalue(), pickler.sources))


def loads(data: bytes) -> Any:
    value, sources = pickle.loads(data)
    _keep(sources)
    return pickle.loads(value)


def _keep(sources: dict[str, str]) -> None:
    for name, text in sources.items():
        # Without a time of change, linecache keeps this text, whatever is on the disk.
        linecache.cache[name] = (len(text), None, text.splitlines(keepends=True), name)


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Notes the source of each function, and each class, that goes by value."""

    def __init__(self, stream: IO[bytes]) -> None:
        super().__init__(stream, protocol=5)
        self.sources: dict[str, str] = {}
        self.classes: list[type] = []

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CodeType):
            return marshal.loads, (marshal.dumps(value),)  # cloudpickle would drop the name of its file
        recipe = super().reducer_override(value)
        if recipe is not NotImplemented and isinstance(value, FunctionType):
            file = value.__code__.co_filename
            self.sources[file] = "".join(linecache.getlines(file, value.__globals__))
        elif recipe is not NotImplemented and isinstance(value, type) and value.__module__ != "builtins":
            self.classes.append(value)
        return recipe


def _dump(value: Any, file: Path) -> _Pickler:
    def write() -> _Pickler:
        with file.open("wb") as stream:
            pickle.dump([os.path.abspath(entry) for entry in sys.path], stream)  # noqa: PTH100
            pickler = _Pickler(stream)
            pickler.dump(value)
            pickler.dump((dict(pickler.sources), list(pickler.classes)))
        return pickler

    # A module that holds something like an open file cannot go by value, but the worker can import it.
    with contextlib.suppress(Exception), _users_modules_by_value():
        return write()
    return write()


def _load(file: Path) -> Any:
    with file.open("rb") as stream:  # written by this run, in its private scratch folder
        sys.path += [entry for entry in pickle.load(stream) if entry not in sys.path]
        unpickler = pickle.Unpickler(stream)
        value, (sources, classes) = unpickler.load(), unpickler.load()
    _keep(sources)
    for kind in classes:
        _make_importable(kind)
    return value


def _make_importable(kind: type) -> None:
    """Workers pass arguments to each other with plain pickle, which finds a class by its name."""
    if kind.__module__ != "__main__" or "." in kind.__qualname__:
        kind.__qualname__ = re.sub(r"\W", "_", f"{kind.__module__}.{kind.__name__}")
    kind.__module__ = "__main__"
    setattr(sys.modules["__main__"], kind.__qualname__, kind)


@contextlib.contextmanager
def _users_modules_by_value() -> Iterator[None]:
    """So that `helpers.SCALE = 3` counts, and an edit that has not been imported does not."""
    already = cloudpickle.list_registry_pickle_by_value()
    modules = [
        module
        for name, module in list(sys.modules.items())
        if name not in already and _is_users_file(module) and module.__name__ == name
    ]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def _is_users_file(module: object) -> bool:
    """A package is left out: it would take its extension modules along, which cannot go by value."""
    if type(module) is not ModuleType or "__path__" in vars(module):
        return False
    file = vars(module).get("__file__")
    return isinstance(file, str) and file.endswith(".py") and is_user_code(file)
