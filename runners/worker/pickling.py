"""Pickles values that hold functions which no other process could import, such as lambdas."""

import io
import linecache
import marshal
import pickle
import sys
from functools import reduce
from types import CodeType, FunctionType
from typing import Any

import cloudpickle


class ByValue(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CodeType):
            return marshal.loads, (marshal.dumps(value),)  # cloudpickle would drop the name of its file
        return super().reducer_override(value)


class Pickler(pickle.Pickler):
    """Classes go by name, as ever, so that they stay the kernel's own."""

    def reducer_override(self, value: Any) -> Any:
        if not isinstance(value, FunctionType):
            return NotImplemented
        path = value.__qualname__.split(".")
        if (
            reduce(lambda owner, name: getattr(owner, name, None), path, sys.modules.get(value.__module__))
            is value
        ):
            return NotImplemented
        ByValue(stream := io.BytesIO()).dump(value)
        file = value.__code__.co_filename
        return _function, (stream.getvalue(), file, linecache.getlines(file, value.__globals__))


def _function(data: bytes, file: str, lines: list[str]) -> Any:
    linecache.cache.setdefault(file, (len(lines), None, lines, file))  # the compilers read its source
    return pickle.loads(data)
