"""Calls a build in the user's own process, on the user's own arrays, and changes none of its settings."""

import contextlib
import importlib
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from pybench.runners.adapter import Adapter, Outputs, Request, Terms
from pybench.runners.compiler.trees import map_leaves
from pybench.runners.failures import Failure, Wrong
from pybench.runners.measure.arguments import Arguments
from pybench.runners.measure.validation import Reference
from pybench.runners.partial.calls import LiveCall
from pybench.runners.worker.job import Variant


class HostedBuild:
    def __init__(
        self, adapter: Adapter, request: Request, folder: Path, variant: Variant, is_specialised: bool
    ) -> None:
        self.folder, self.is_specialised, self._name = folder, is_specialised, variant.name
        self._jax = importlib.import_module("jax") if variant.framework == "jax" else None
        with _environment_kept(), _configuration_kept(self._jax):
            self._compiled = adapter.load(request, folder)
        self._is_translated = not request.as_written
        self.form: Any = None
        """NumPy's result without its arrays, once that is known."""
        self.is_proved = False
        """It has given NumPy's answer for arguments that could have shown a fault."""

    def terms(self, args: Arguments) -> Terms | None:
        """Source as written has no checks, and nothing is known of what it writes to."""
        return self._compiled.terms(args) if self._is_translated else None

    def direct(self, args: Arguments) -> Callable[..., Any] | None:
        return self._compiled.direct(args) if self._is_translated else None

    def caller(self, args: Arguments) -> Callable[[Arguments], Any]:
        """It takes arguments like these, and changes them as Python would."""
        live = LiveCall(self._compiled, args, self.form, only_for="")

        def call(own: Arguments) -> Any:
            with self._settings():
                return live.with_passed(own)

        return call

    def check(self, reference: Reference) -> None:
        """The call is made on copies."""
        args = reference.inputs.fresh()
        self.form = map_leaves(
            lambda x: x if isinstance(x, np.number | np.bool_) else None, reference.returned
        )
        try:
            reference.check(Outputs(self.caller(args)(args), args))
        except Wrong as wrong:
            raise Wrong(f"{self._name}: {wrong}. Use another framework") from None
        except Failure:
            raise
        except Exception as error:
            cause = f"{type(error).__name__}: {str(error).strip()}".partition("\n")[0]
            raise Failure(
                f"{self._name} fails where NumPy does not ({cause}). Use another framework"
            ) from error

    @contextlib.contextmanager
    def _settings(self) -> Iterator[None]:
        """For this thread and this call only."""
        if (jax := self._jax) is None:
            yield
            return
        with jax.enable_x64(True), jax.debug_nans(False), jax.debug_infs(False), jax.disable_jit(False):
            yield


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
