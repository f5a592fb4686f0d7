"""Decides what happens when the compiled code cannot answer a call: the original NumPy code does."""

# This file is copied into each exported package, so it imports nothing but NumPy.

import importlib
import sys
import warnings
from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np


def apart(array: np.ndarray, *others: np.ndarray) -> bool:
    """Whether `array` shares no memory with the others. Two arrays that own theirs never do."""
    for other in others:
        if (array is other or array.base is not None or other.base is not None) and np.may_share_memory(
            array, other
        ):
            return False
    return True


def distance(first: np.ndarray, second: np.ndarray) -> int:
    return int(second.ctypes.data - first.ctypes.data)


class Fallback:
    """Calls the original, and warns once for each cause."""

    def __init__(self, name: str, original: Callable[[], Callable[..., Any]], built_for: str) -> None:
        self._name, self._original, self._built_for = name, original, built_for
        self._warned: set[str] = set()
        self.load_error: Exception | None = None

    def unsuited(self, /, *args: Any, **kwargs: Any) -> Any:
        """For arguments that the compiled code was not built for. Empty arrays need no speed."""
        if self.load_error is not None:
            self._warn("load", f"its compiled code does not load ({self.load_error})")
        elif not any(isinstance(value, np.ndarray) and not value.size for value in (*args, *kwargs.values())):
            self._warn("arguments", f"it was compiled only for {self._built_for}")
        return self._original()(*args, **kwargs)

    def stopped(self, cause: str, /, *args: Any, **kwargs: Any) -> Any:
        """The compiled code has met a reason to raise. The original raises the very exception."""
        result = self._original()(*args, **kwargs)
        self._warn("stop", f"its compiled code could not go on ({cause})")
        return result

    def _warn(self, kind: str, reason: str) -> None:
        if kind not in self._warned:
            self._warned.add(kind)
            warnings.warn(f"{self._name} falls back to NumPy: {reason}", RuntimeWarning, stacklevel=4)


def original_in(package: str) -> ModuleType:
    """The copy of the original code. Where the program has loaded a class of its own, that one is used."""
    module = importlib.import_module(f"{package}._original")
    for name, (home, own_name) in getattr(module, "CLASS_HOMES", {}).items():
        if isinstance(found := getattr(sys.modules.get(home), own_name, None), type):
            setattr(module, name, found)
    return module
