"""Writes a call to a zip file of pickles, straight from the program's own memory.

call.json           the names of all that follows
arguments           one pickle for each, from one pickler, so that an object passed twice stays one
globals/MODULE/NAME
"""

import json
import pickle
import sys
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from inspect import CO_VARARGS, CO_VARKEYWORDS
from types import FunctionType
from typing import IO, Any, NamedTuple

from .reach import Modules, Reach

FORMAT = 1
MOST_BYTES = 256 << 20
_MOST_COMPARED = 4 << 20


class CannotKeep(Exception):
    """Says why, and what to do."""


class _TooLarge(Exception):
    pass


class Argument(NamedTuple):
    name: str
    value: Any
    is_keyword: bool


def arguments_of(function: FunctionType, variables: dict[str, Any]) -> list[Argument]:
    """As its caller might have written them: without those that have their defaults."""
    code = function.__code__
    names, count = code.co_varnames, code.co_argcount
    starred = iter(names[count + code.co_kwonlyargcount :])
    more = variables[next(starred)] if code.co_flags & CO_VARARGS else ()
    keywords = variables[next(starred)] if code.co_flags & CO_VARKEYWORDS else {}
    defaults = dict(zip(names[:count][::-1], (function.__defaults__ or ())[::-1], strict=False))
    defaults |= function.__kwdefaults__ or {}
    found: list[Argument] = []
    for place, name in enumerate(names[: count + code.co_kwonlyargcount]):
        is_default = name in defaults and variables[name] is defaults[name]
        if not is_default or place < (count if more else code.co_posonlyargcount):
            found.append(Argument(name, variables[name], place >= count or len(found) < place))
    found += [Argument(f"#{count + place + 1}", value, False) for place, value in enumerate(more)]
    return found + [Argument(name, value, True) for name, value in keywords.items()]


def keep(file: str, function: FunctionType, args: Sequence[Argument], modules: Modules) -> dict[str, Any]:
    """Gives what the kernel file must say of it, and the `checksum` of the arguments."""
    reach, room = Reach(modules), MOST_BYTES
    reach.add(function)
    with zipfile.ZipFile(file, "w") as archive:
        with archive.open("arguments", "w") as stream:
            sink = _Sink(room, stream)
            _dump([(f"its argument {arg.name}", arg.value) for arg in args], sink, reach.add)
        checksum, room, variables = sink.checksum, sink.room, []
        for namespace, name in reach.variables:
            variables.append((namespace["__name__"], name))
            with archive.open(f"globals/{namespace['__name__']}/{name}", "w") as stream:
                _dump([(f"the global {name}", namespace[name])], sink := _Sink(room, stream), reach.add)
            room = sink.room
        if len(reach.scripts) > 1:
            raise CannotKeep("it uses two files that were both still running. Give each a main guard")
        module, script = next(iter(reach.scripts.items()), ("", ""))
        keywords = [arg.name if arg.is_keyword else None for arg in args]
        contents = {"keywords": keywords, "globals": variables, "script": module, "made": reach.made}
        archive.writestr(
            "call.json", json.dumps({"format": FORMAT, "modules": list(reach.imported)} | contents)
        )
    home = function.__globals__["__name__"]
    return {"module": "" if home == module else home, "script": script, "checksum": checksum}


def checksum_of(values: Iterable[Any], most: int = MOST_BYTES) -> int | None:
    try:
        _dump([("", value) for value in values], sink := _Sink(most), lambda _: None)
    except CannotKeep:
        return None
    return sink.checksum


def digest(value: Any) -> object:
    """What tells whether a global has changed. Of a large one, or a library's, only that it was replaced."""
    is_plain = type(value).__module__ in ("builtins", "numpy", "types") or hasattr(value, "__dict__")
    checksum = checksum_of([value], _MOST_COMPARED) if is_plain else None
    return ("object", id(value)) if checksum is None else checksum


class _Sink:
    def __init__(self, room: int, stream: IO[bytes] | None = None) -> None:
        self.room, self._stream, self.checksum = room, stream, 0

    def write(self, data: Any) -> None:
        data = pickle.PickleBuffer(data).raw()
        self.room -= len(data)
        if self.room < 0:
            raise _TooLarge
        self.checksum = zlib.crc32(data, self.checksum)
        if self._stream:
            self._stream.write(data)


def _dump(values: Sequence[tuple[str, Any]], sink: _Sink, on_code: Callable[[Any], None]) -> None:
    pickler = _Pickler(sink, [value for _, value in values], on_code)
    for name, value in values:
        try:
            pickler.dump(value)
        except _TooLarge:
            limit = f"{MOST_BYTES >> 20} MB, the most for one call"
            raise CannotKeep(f"{name} takes its data past {limit}. Run a smaller problem") from None
        except OSError as error:
            raise CannotKeep(f"{name} cannot be written ({error.strerror}). Free some disk space") from None
        except Exception as error:
            cause = str(error).partition("\n")[0][:120]
            raise CannotKeep(
                f"{name}, a {type(value).__name__}, cannot be kept ({cause}). Capture a function that it "
                "calls, or write its inputs with @kernel"
            ) from None


class _Pickler(pickle.Pickler):
    """Keeps the strides and the overlaps of arrays, which decide both the speed and the answer."""

    def __init__(self, sink: _Sink, values: Sequence[Any], on_code: Callable[[Any], None]) -> None:
        super().__init__(sink, protocol=5)
        self._sink, self._on_code = sink, on_code
        self._array: Any = getattr(sys.modules.get("numpy"), "ndarray", ())
        self._owners = Counter(id(_owner(value)) for value in values if type(value) is self._array)

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, type | FunctionType):
            self._on_code(value)
        if not isinstance(value, self._array):
            return NotImplemented
        owner = _owner(value)
        is_view = type(value) is type(owner) and owner is not value and not value.dtype.hasobject
        must_stay = is_view and value.size and (not value.flags.forc or self._owners[id(owner)] > 1)
        if must_stay and owner.flags.forc and owner.nbytes <= MOST_BYTES // 2:
            offset = value.ctypes.data - owner.ctypes.data
            return self._array, (value.shape, value.dtype, owner, offset, value.strides)
        if value.nbytes > self._sink.room:  # before any copy of it is made
            raise _TooLarge
        return NotImplemented


def _owner(array: Any) -> Any:
    return array if array.base is None else array.base


def outline(args: Sequence[Argument]) -> str:
    """Such as `u float64[128x128], params Params, steps=10`."""

    def one(name: str, value: Any) -> str:
        if type(value).__name__ == "ndarray":
            return f"{name} {value.dtype}[{'x'.join(map(str, value.shape))}]"
        if isinstance(value, float):
            return f"{name}={value:.4g}"
        is_short = value is None or (isinstance(value, int) and abs(value) < 2**64)
        return f"{name}={value}" if is_short else f"{name} {type(value).__name__}"

    return ", ".join([*(one(arg.name, arg.value) for arg in args[:8]), *["..."] * (len(args) > 8)])
