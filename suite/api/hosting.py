"""Calls a build in the user's own process, on the user's own arrays, and changes none of its settings."""

import contextlib
import importlib
import os
from collections.abc import Hashable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from pybench.runners.adapter import Adapter, Outputs, Request
from pybench.runners.compiler.trees import Structure, flatten, map_leaves
from pybench.runners.failures import Failure, Unsupported, Wrong
from pybench.runners.measure.arguments import Arguments
from pybench.runners.measure.validation import Reference
from pybench.runners.worker.job import Variant


class HostedBuild:
    def __init__(
        self, adapter: Adapter, request: Request, folder: Path, variant: Variant, is_specialised: bool
    ) -> None:
        self.is_specialised, self._name = is_specialised, variant.name
        self._jax = importlib.import_module("jax") if variant.framework == "jax" else None
        with _environment_kept(), _configuration_kept(self._jax):
            self._compiled = adapter.load(request, folder)

    def check(self, structure: Structure, reference: Reference) -> None:
        """`reference` is over the arguments' leaves. The call is made on copies."""
        leaves = reference.inputs.fresh()
        try:
            reference.check(Outputs(self.call(structure, leaves), leaves))
        except Wrong as wrong:
            raise Wrong(f"{self._name}: {wrong}. Use another framework") from None
        except Failure:
            raise
        except Exception as error:
            cause = f"{type(error).__name__}: {str(error).strip()}".partition("\n")[0]
            raise Failure(
                f"{self._name} fails where NumPy does not ({cause}). Use another framework"
            ) from error

    def call(self, structure: Structure, leaves: Sequence[Any]) -> Any:
        # New views, because an adapter may take the same object to have the same contents as last time.
        views = {id(leaf): leaf.view() for leaf in leaves if isinstance(leaf, np.ndarray)}
        own = [views.get(id(leaf), leaf) for leaf in leaves]
        with self._settings():
            prepared = self._compiled.prepare(structure.fill(own))
            outputs = self._compiled.outputs(prepared, self._compiled.call(prepared))
            after = refuse_changed_containers(structure, own, outputs.arguments)
        users: dict[Hashable, np.ndarray] = {}
        for leaf, view, left in zip(leaves, own, after, strict=True):
            if isinstance(leaf, np.ndarray):
                users[_elements(left)] = leaf
                if left is not view and (leaf.flags.writeable or leaf.tobytes() != left.tobytes()):
                    np.copyto(leaf, left, casting="equiv")

        def as_numpy_gives(value: Any) -> Any:
            """An argument that is returned is that very array, and a new array can be written to."""
            if not isinstance(value, np.ndarray):
                return value
            key = _elements(value)
            if key not in users:
                users[key] = value if value.flags.writeable else value.copy(order="K")
            return users[key]

        return map_leaves(as_numpy_gives, outputs.returned)

    @contextlib.contextmanager
    def _settings(self) -> Iterator[None]:
        """For this thread and this call only."""
        if (jax := self._jax) is None:
            yield
            return
        with jax.enable_x64(True), jax.debug_nans(False), jax.debug_infs(False), jax.disable_jit(False):
            yield


def refuse_changed_containers(
    structure: Structure, before: Sequence[Any], args: Arguments, same_arrays: bool = False
) -> list[Any]:
    """The leaves of `args` after a call. Only what was written into arrays can reach the caller."""

    def is_kept(old: Any, new: Any) -> bool:
        if isinstance(old, np.ndarray):
            return new is old or (not same_arrays and isinstance(new, np.ndarray) and new.shape == old.shape)
        return new is old or bool(np.all(new == old)) or (old != old and new != new)

    now, after = flatten(tuple(args))
    if now != structure or not all(map(is_kept, before, after)):
        raise Unsupported(
            "the function changes a list, a dict or a record that it is given, which compiled code cannot "
            "pass back. Write into an array, or return the value"
        )
    return after


def _elements(array: np.ndarray) -> Hashable:
    if not array.size:
        return id(array)
    return array.__array_interface__["data"][0], array.shape, array.strides, array.dtype


@contextlib.contextmanager
def _environment_kept() -> Iterator[None]:
    before = dict(os.environ)
    try:
        yield
    finally:
        for name in os.environ.keys() - before.keys():
            del os.environ[name]
        os.environ.update({name: value for name, value in before.items() if os.environ.get(name) != value})


@contextlib.contextmanager
def _configuration_kept(jax: Any) -> Iterator[None]:
    """The adapter sets JAX up for a worker, in which nothing else runs."""
    if jax is None:
        yield
        return
    # Another thread sees the global values, and not those of a `with jax.enable_x64():` around this call.
    with ThreadPoolExecutor(1) as thread:
        before = thread.submit(lambda: dict(jax.config.values)).result()
        try:
            yield
        finally:
            for name, value in thread.submit(lambda: dict(jax.config.values)).result().items():
                if name in before and value is not before[name] and value != before[name]:
                    jax.config.update(name, before[name])
