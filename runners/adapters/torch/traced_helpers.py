"""What `DeviceScalars` puts into a kernel. Dynamo traces these with it, and so keeps an index a variable."""

from typing import Any

import numpy as np
import torch


def _is_scalar(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.ndim == 0


def _dtype_of(array: Any) -> Any:
    return getattr(np, str(torch.from_numpy(array).dtype).removeprefix("torch."))


class _Indexed:
    def __init__(self, owner: Any) -> None:
        self.owner = owner

    def __getitem__(self, index: Any) -> Any:
        view, rest = self._selected(index)
        found = view[rest]
        return found.copy() if _is_scalar(found) else found

    def __setitem__(self, index: Any, value: Any) -> None:
        view, rest = self._selected(index)
        view[rest] = value

    def _selected(self, index: Any) -> tuple[Any, Any]:
        """The view that the whole numbers among basic indices give, and the other indices."""
        parts = index if isinstance(index, tuple) else (index,)
        if not isinstance(self.owner, np.ndarray) or not all(_is_basic(part) for part in parts):
            return self.owner, index
        rest: list[slice | None] = []
        tensor, axis = torch.from_numpy(self.owner), 0
        for part in parts:
            if isinstance(part, slice):
                rest.append(part)
                axis += 1
            elif part is None:
                rest.append(part)
            else:
                tensor = tensor.select(axis, torch.from_numpy(part).item() if _is_scalar(part) else part)
        return tensor.numpy(), (*rest, ...)


def _is_basic(index: Any) -> bool:
    if _is_scalar(index):
        return bool(torch.from_numpy(index).dtype != torch.bool)
    # Asking whether a slice is None would make constants of its bounds.
    return (
        isinstance(index, slice) or index is None or (isinstance(index, int) and not isinstance(index, bool))
    )


HELPERS = {helper.__name__: helper for helper in (_is_scalar, _dtype_of, _Indexed)}
