"""Stands around a compiler's adapter, so that it sees no objects: only their arrays and numbers."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pybench.runners.adapter import Adapter, Build, Compiled, Export, Outputs, Request, Terms
from pybench.runners.adapters import packing_source, spelling
from pybench.runners.compiler.frontend.closure import function_of
from pybench.runners.compiler.objects.forms import Assembly, Parts
from pybench.runners.compiler.objects.unpacking import Unpacked, fact_of, unpack
from pybench.runners.compiler.trees import leaves_of
from pybench.runners.explanation import Inspection, Profile
from pybench.runners.failures import OtherBuildNeeded, Unsupported
from pybench.runners.measure.arguments import Arguments


class Packing(Adapter):
    def __init__(self, inner: Adapter) -> None:
        self.inner = inner
        vars(self).update(packages=inner.packages, platforms=inner.platforms, stages=inner.stages)

    def signature(self, request: Request) -> str:
        """The program follows from the arguments too: from their classes, their text and their None."""
        found, plain = _unpacked(request)
        return self.inner.signature(plain) + (found.program.fingerprint() if found else "")

    def translates(self, request: Request) -> bool:
        return self.inner.translates(_unpacked(request)[1])

    def set_up(self, request: Request) -> None:
        self.inner.set_up(request)

    def build(self, request: Request, folder: Path) -> Build:
        return self.inner.build(_unpacked(request)[1], folder)

    def load(self, request: Request, folder: Path) -> Compiled:
        found, plain = _unpacked(request)
        compiled = self.inner.load(plain, folder)
        return PackedCall(compiled, found) if found else compiled

    def export(self, request: Request, folder: Path) -> Export:
        found, plain = _unpacked(request)
        if found and not packing_source.can_be_written(found):
            raise Unsupported(
                "a sparse matrix, a structured array, a bound method or a long list of objects cannot "
                "pass into or out of an export. Pass their arrays, or use pybench.compile"
            )
        export = self.inner.export(plain, folder)
        if not found:
            return export
        wrapper = partial(packing_source.call_source, found, request.args, "_compiled.call")
        return replace(export, terms=_with_assumed(export.terms, found, found.leaves), wrapper=wrapper)

    def inspect(self, request: Request, folder: Path) -> Inspection:
        return self.inner.inspect(_unpacked(request)[1], folder)

    def profile(self, request: Request, folder: Path) -> Profile | None:
        return self.inner.profile(_unpacked(request)[1], folder)


def unpacked(adapter: Adapter, request: Request) -> tuple[Adapter, Request]:
    """The adapter that does the building, and what it is asked for."""
    return (adapter.inner, _unpacked(request)[1]) if isinstance(adapter, Packing) else (adapter, request)


def _unpacked(request: Request) -> tuple[Unpacked | None, Request]:
    """Kept with the request, as its program is."""
    if "unpacked" not in vars(request):
        found = None if request.as_written else unpack(request.function, request.args)
        plain = found and replace(request, function=function_of(found.program), args=found.leaves)
        vars(request)["unpacked"] = found, plain
    found, plain = vars(request)["unpacked"]
    return found, plain or request


def _with_assumed(terms: Terms, found: Unpacked, leaves: Sequence[Any]) -> Terms:
    facts = [fact for fact, _ in found.assumed]
    numbers = leaves_of([leaves[fact.leaf] for fact in facts if not fact.is_shape])
    has_shapes = terms.fixed_shapes or any(fact.is_shape for fact in facts)
    return replace(terms, fixed_shapes=has_shapes, fixed_numbers=(*terms.fixed_numbers, *numbers))


class _Prepared(NamedTuple):
    inner: Any
    parts: Parts
    args: Arguments


class PackedCall(Compiled):
    def __init__(self, inner: Compiled, found: Unpacked) -> None:
        self.inner, self.found = inner, replace(found, leaves=())
        for fact in ("repeatable", "empty_call_seconds", "copies_to_transpose", "checks_scalars"):
            setattr(self, fact, getattr(inner, fact))

    def prepare(self, args: Arguments) -> _Prepared:
        parts = self._taken_apart(args)
        prepared = self.inner.prepare(tuple(parts.leaves))
        self.transfer_seconds = self.inner.transfer_seconds
        return _Prepared(prepared, parts, args)

    def call(self, prepared: _Prepared) -> Any:
        try:
            return self.inner.call(prepared[0])
        except Exception:
            self._blame_doubts()
            raise

    def outputs(self, prepared: _Prepared, result: Any) -> Outputs:
        return self._put_together(prepared.parts, prepared.args, self.inner.outputs(prepared.inner, result))

    def run(self, args: Arguments) -> Outputs:
        parts = self._taken_apart(args)
        return self._put_together(parts, args, self.inner.run(tuple(parts.leaves)))

    def direct(self, args: Arguments) -> Callable[..., Any] | None:
        inner = self.inner.direct(tuple(self._taken_apart(args).leaves))
        if inner is None or not packing_source.can_be_written(self.found):
            return None
        names = spelling.Namespace(_call=inner)
        return names.defined(
            packing_source.call_source(self.found, args, "_call", names.spell), packing_source.NAME
        )

    def terms(self, args: Arguments) -> Terms | None:
        leaves = tuple(self._taken_apart(args).leaves)
        terms = self.inner.terms(leaves)
        return terms and _with_assumed(terms, self.found, leaves)

    def dispatch_seconds(self, prepared: _Prepared) -> float | None:
        return self.inner.dispatch_seconds(prepared.inner)

    def diagnose(self) -> None:
        self.inner.diagnose()
        self._blame_doubts()

    def _blame_doubts(self) -> None:
        if self.found.doubts:
            raise Unsupported(self.found.doubts[0])

    def _taken_apart(self, args: Arguments) -> Parts:
        parts = Parts(self.found.makes_tables)
        if parts.form_of(tuple(args)) != self.found.form or any(
            fact_of(parts.leaves[fact.leaf], fact.is_shape) != value for fact, value in self.found.assumed
        ):
            raise OtherBuildNeeded("this build is for objects with other fields or settings")
        return parts

    def _put_together(self, parts: Parts, args: Arguments, outputs: Outputs) -> Outputs:
        """The caller's own objects are changed, as the kernel would change them."""
        for leaf, left in zip(parts.leaves, outputs.arguments, strict=True):
            if isinstance(leaf, np.ndarray) and leaf.flags.writeable and not np.may_share_memory(leaf, left):
                np.copyto(leaf, left)
        for finish in parts.after_call:
            finish()
        assembly = Assembly(parts, outputs.returned or ())
        for change in self.found.changes:
            assembly.fill(change)
        return Outputs(assembly.value(self.found.result), args)
