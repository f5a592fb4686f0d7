"""Mutable memory, modelled as a cell that holds one immutable content after another."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import jax.numpy as jnp
import numpy as np

from pybench.runners.adapters.jax.translator import blocks
from pybench.runners.adapters.jax.translator.affine import Index
from pybench.runners.adapters.jax.translator.geometry import Span, Varying, Window, widths_of, window_of
from pybench.runners.adapters.jax.translator.tracing import (
    NeedsConstant,
    Origins,
    Untranslatable,
    current,
    next_serial,
)

AMBIGUOUS = (
    "it is only known at run time whether two names share an array that is written to. "
    "Use .copy(), or assign with name[:] = ..."
)
LISTED = "a list holds views of an array that is written to. Append a .copy()"


@dataclass(frozen=True)
class Access:
    storage: int
    spans: tuple[Any, ...]
    is_write: bool


@dataclass(frozen=True)
class Repetition:
    """Work whose amount is `count`, or cannot be told beforehand."""

    count: Index | None


@dataclass(frozen=True)
class Triangle:
    """Work on a length that only the counters of loops decide, so that about half of it is padding."""

    is_product: bool = False


class Content(ABC):
    factors: tuple[Any, Any] | None = None
    """A number and an array, if it is their product."""
    is_state = False
    """It is a traced array already, which a loop can carry at no cost."""

    def __init__(self, shape: tuple[int, ...], dtype: Any) -> None:
        self.shape = shape
        self.dtype: np.dtype[Any] = np.dtype(dtype)
        self.state_shape = shape
        self.key = next_serial()
        """Equal for contents that are known to be equal."""

    @abstractmethod
    def read(self, spans: Window) -> Any: ...

    def state(self) -> Any:
        """The array that a write changes."""
        return self.read(window_of(self.shape))

    def with_state(self, state: Any) -> "Content":
        return Dense(state)

    def written(self, spans: Window, values: Any, mask: Any) -> "Content":
        return Dense(blocks.write(self.state(), spans, values, mask))


class Dense(Content):
    """A traced array, or a NumPy one where the values are known at compile time."""

    def __init__(self, data: Any) -> None:
        super().__init__(data.shape, data.dtype)
        self.data = data
        self.is_state = type(data) is not np.ndarray

    def read(self, spans: Window) -> Any:
        return blocks.read(self.data, spans)

    def written(self, spans: Window, values: Any, mask: Any) -> Content:
        is_plain = mask is None and all(span.inside for span in spans)
        # With a second reader, a large block would be stored apart and then copied in: two passes for one.
        if is_plain and not (values.size > 1 and blocks.covers_most(values, self.data)):
            return _Patched(self, spans, values)
        return super().written(spans, values, mask)


class _Patched(Dense):
    """Remembers the last write, so that `x[i] += a; x[i] /= b` reads once and writes once."""

    def __init__(self, base: Dense, spans: Window, values: Any) -> None:
        super().__init__(blocks.write(base.data, spans, values))
        self._base, self._spans, self._values = base, list(spans), values
        self._region = current().regions[-1:]
        self._is_read = False

    def _is_patch(self, spans: Window) -> bool:
        return list(spans) == self._spans and current().regions[-1:] == self._region

    def read(self, spans: Window) -> Any:
        if self._is_patch(spans):
            return self._values
        self._is_read = True
        return super().read(spans)

    def written(self, spans: Window, values: Any, mask: Any) -> Content:
        if mask is None and self._is_patch(spans) and not self._is_read:
            return _Patched(self._base, spans, values)
        return super().written(spans, values, mask)


class Lazy(Content):
    """Elements of varying number, computed only when it is known which of them are wanted."""

    def __init__(self, shape: tuple[int, ...], dtype: Any, compute: Callable[[Window], Any], cost: int):
        super().__init__(shape, dtype)
        self.compute, self.cost = compute, cost

    def read(self, spans: Window) -> Any:
        return jnp.broadcast_to(self.compute(spans), widths_of(spans))

    def state(self) -> Any:
        return self.read([Span(0, 1, limit, inside=False) for limit in self.shape])


@dataclass(frozen=True, eq=False)
class Mask:
    key: int
    chosen: Any
    positions: Any
    extent: Varying


class Selection(Content):
    """The rows of `full` that a mask chose. They are moved together only if something needs that."""

    def __init__(self, mask: Mask, full: Any) -> None:
        super().__init__(full.shape, full.dtype)
        self.mask, self.full = mask, full

    def read(self, spans: Window) -> Any:
        rows = jnp.take(self.full, blocks.read(self.mask.positions, spans[:1]), axis=0, mode="clip")
        return blocks.read(rows, [*window_of(rows.shape[:1]), *spans[1:]])


class Stale(Content):
    """Memory that may have been written under another name."""

    def __init__(self, old: Content, origins: Origins) -> None:
        super().__init__(old.shape, old.dtype)
        self.origins = origins

    def read(self, spans: Window) -> Any:
        raise NeedsConstant(self.origins, AMBIGUOUS)


class Storage:
    """One allocation.

    A variable that a branch or a loop rebinds gets a storage of its own, with a copy of the data. Its
    `aliases` are the storages that may be the same memory in NumPy, and its traced `identity` tells
    at run time which one is.
    """

    def __init__(self, content: Content, *, is_tracked: bool = True) -> None:
        self.content = content
        self.serial = next_serial()
        self.strides: tuple[int, ...] | None = None
        self.identity: Any = np.int64(self.serial)
        self.aliases: dict[Storage, Origins] = {}
        self.sources: frozenset[Storage | None] | None = None
        """For such a copy, the whole storages that it may stand for. None among them is anything else."""
        self.is_partial = False
        """It may stand for a part of an alias, so a write cannot be passed on."""
        self.is_listed = False
        """A compiled list holds a copy of its elements, where NumPy's holds a view."""
        if is_tracked:
            current().storages[self.serial] = self

    @property
    def root(self) -> "Storage":
        return self

    @property
    def shape(self) -> tuple[int, ...]:
        return self.content.shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.content.dtype

    def snapshot(self) -> Content:
        current().events.append(Access(self.serial, tuple(window_of(self.shape)), False))
        return self.content

    def read(self, spans: Window) -> Any:
        current().events.append(Access(self.serial, tuple(spans), False))
        return self.content.read(spans)

    def write(self, spans: Window, values: Any, mask: Any = None) -> None:
        self.replace(self.content.written(spans, values, mask), spans)

    def replace(self, content: Content, spans: Window | None = None) -> None:
        """Take on `content`, which differs from the old one at most in `spans`."""
        if self.is_listed or any(alias.is_listed for alias in self.aliases):
            raise Untranslatable(LISTED)
        current().events.append(Access(self.serial, tuple(spans or window_of(self.shape)), True))
        self.content = content
        for alias, origins in self.aliases.items():
            if self._can_pass_on_to(alias):
                is_same = self.identity == alias.identity
                alias.content = Dense(jnp.where(is_same, content.state(), alias.content.state()))
                current().events.append(Access(alias.serial, tuple(window_of(alias.shape)), True))
            else:
                alias.content = Stale(alias.content, origins)

    def freeze(self) -> None:
        """Refuse any later write, and any earlier one that an enclosing loop would repeat."""
        trace = current()
        events = [event for log in (*trace.outer_events[1:], trace.events) for event in log]
        written = {event.storage for event in events if isinstance(event, Access) and event.is_write}
        if self.aliases or self.serial in written:
            raise Untranslatable(LISTED)
        self.is_listed = True

    def _can_pass_on_to(self, alias: "Storage") -> bool:
        """Passing a write on costs a whole copy, which is too dear inside a further loop."""
        regions = current().regions_since(max(self.serial, alias.serial))
        if self.is_partial or alias.is_partial or any(region.is_loop for region in regions):
            return False
        return isinstance(alias.content, Dense) and (alias.shape, alias.dtype) == (self.shape, self.dtype)


class DerivedStorage(Storage):
    """Another array's memory seen through a function, as by `reshape` or `.real`."""

    def __init__(self, root: Storage, get: Callable[[], Any], put: Callable[[Any], None]) -> None:
        super().__init__(Dense(get()), is_tracked=False)  # this content only supplies the shape and dtype
        self._root, self._get, self._put = root, get, put

    @property
    def root(self) -> Storage:
        return self._root

    def snapshot(self) -> Content:
        return Dense(self._get())

    def read(self, spans: Window) -> Any:
        return self.snapshot().read(spans)

    def write(self, spans: Window, values: Any, mask: Any = None) -> None:
        self.replace(self.snapshot().written(spans, values, mask))

    def replace(self, content: Content, spans: Window | None = None) -> None:
        self._put(content.state())


class FrozenStorage(Storage):
    """Another's content as it is now. What is read later counts as read from that one, and here."""

    def __init__(self, origin: Storage) -> None:
        super().__init__(origin.content if origin.root is origin else origin.snapshot(), is_tracked=False)
        self._origin, self._events = origin.serial, current().events

    def read(self, spans: Window) -> Any:
        self._events.append(Access(self._origin, tuple(spans), False))
        return self.content.read(spans)
