"""`pybench.compile`: one framework's build as an ordinary function.

A worker builds, as for a run, so the cache is shared and no compiler changes or ends this process. The
build is loaded here, and is compared with NumPy before it serves any new kind of arguments.
"""

import functools
import inspect
import threading
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from pybench.kernels.definition import Call, Kernel
from pybench.runners.compiler.frontend.closure import collect
from pybench.runners.compiler.trees import Structure, flatten
from pybench.runners.failures import OtherBuildNeeded, Unsupported, Wrong
from pybench.runners.measure.arguments import Arguments, Snapshot, exact_signature, overlapping_groups
from pybench.runners.measure.evidence import require_evidence
from pybench.runners.measure.validation import Reference, run_reference
from pybench.runners.registry import REFERENCE
from pybench.runners.system import usable_cores
from pybench.runners.worker.job import Job, Variant
from pybench.runners.worker.keywords import Keywords, call_of, in_order
from pybench.runners.worker.loading import load_request, with_keywords
from pybench.suite.api.blocks.state import State
from pybench.suite.api.definitions import as_call, define, require_numpy
from pybench.suite.api.hosting import HostedBuild, refuse_changed_containers
from pybench.suite.api.parcel import pack
from pybench.suite.cache import cache_root
from pybench.suite.errors import BadInput
from pybench.suite.execution.workers import open_workers
from pybench.suite.planning.options import RunOptions, parse_options
from pybench.suite.planning.resolving import resolve
from pybench.suite.planning.settings import Settings, load_settings
from pybench.suite.planning.variants import resolve_variants

_MOST_KINDS, _MOST_BUILDS = 4096, 64


def compile(
    function: Callable[..., Any],
    args: Sequence[Any],
    framework: str,
    *,
    kwargs: Mapping[str, Any] | None = None,
    device: str | None = None,
    timeout: float | None = None,
    rtol: float | None = None,
    atol: float | None = None,
) -> Callable[..., Any]:
    """`function` compiled by `framework`, and validated on `args` and `kwargs`, which are left unchanged.

    The result takes and gives NumPy arrays, and writes to its arguments as `function` does. A call with
    other shapes, dtypes, layouts or whole numbers is validated first, and compiled again where need be.
    Raises `pybench.Failure` if the framework cannot compile the function, or its answer differs.
    """
    example = as_call(args, kwargs)
    definition, settings = define(function, example, rtol, atol), load_settings()
    options = resolve(parse_options([str(framework)], device=device, timeout=timeout), settings)
    variant, *others = resolve_variants(options.frameworks, settings)
    if others or not isinstance(framework, str):
        raise BadInput(f'compile takes one framework, such as "jax" or "numba:parallel"; not {framework!r}')
    if variant == Variant(REFERENCE):
        return function
    compiled = CompiledFunction(definition, variant, options, settings)
    values, keywords = in_order(function, example)
    compiled._form_for(len(values), keywords)._validated(*flatten(values), needs_evidence=True)
    return compiled


@dataclass(frozen=True)
class _Validated:
    build: HostedBuild
    scalar_types: tuple[Structure, list[type]]
    """The form of NumPy's result."""


class CompiledFunction:
    def __init__(self, definition: Kernel, variant: Variant, options: RunOptions, settings: Settings) -> None:
        functools.update_wrapper(self, definition.function, updated=())
        # The example's arrays are not kept: each build is made for the arguments of its own call.
        self._definition = replace(definition, inputs=tuple)
        self._variant, self._options, self._settings = variant, options, settings
        self._signature = inspect.signature(definition.function, follow_wrapped=False)
        self._builds: dict[Hashable, HostedBuild] = {}
        self._kinds: dict[Hashable, _Validated] = {}
        self._forms: dict[tuple[int, Keywords], CompiledFunction] = {}
        self._decided_by_floats: set[Hashable] = set()
        """The kinds of call in which a float's value has been seen to decide the code."""
        self._reached, self._fingerprint = State([definition.function]), self._current_fingerprint()
        self._lock = threading.RLock()  # a loaded build has buffers of its own

    def __repr__(self) -> str:
        return f"<{self._definition.function.__name__}, compiled with {self._variant.name}>"

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if kwargs:
            self._signature.bind(*args, **kwargs)  # a call that does not fit is Python's TypeError
            values, keywords = in_order(self._definition.function, Call(args, kwargs))
            return self._form_for(len(values), keywords)(*values)
        structure, leaves = flatten(args)
        require_numpy(leaves)
        with self._lock:
            self._follow_changed_globals()
            kind = _kind(structure, leaves)
            known = self._kinds.get(kind) or self._kinds.get((kind, exact_signature(tuple(leaves))))
            known = known or self._validated(structure, leaves)
            try:
                returned = known.build.call(structure, leaves)
            except OtherBuildNeeded:
                self._decided_by_floats.add(kind)
                self._kinds.pop(kind, None)
                known = self._validated(structure, leaves)
                returned = known.build.call(structure, leaves)
            return _with_types(returned, *known.scalar_types)

    def _validated(self, structure: Structure, leaves: list[Any], needs_evidence: bool = False) -> _Validated:
        reference = self._reference(structure, leaves)
        try:
            require_evidence(reference)
            is_proof = True
        except Wrong:
            if needs_evidence:
                raise
            is_proof = False  # such as arrays of zeros: the next call of this kind is checked again
        build = self._build_for(structure.fill(leaves))
        build.check(structure, reference)
        form, results = flatten(reference.returned)
        validated = _Validated(build, (form, list(map(type, results))))
        if is_proof:
            kind = _kind(structure, leaves)
            is_exact = build.is_specialised or kind in self._decided_by_floats
            key = (kind, exact_signature(tuple(leaves))) if is_exact else kind
            _remember(self._kinds, key, validated, _MOST_KINDS)
        return validated

    def _reference(self, structure: Structure, leaves: list[Any]) -> Reference:
        """Over the leaves, whose strides and overlaps a snapshot keeps even where they sit in containers."""
        definition = self._definition

        def flat(*own: Any) -> Any:
            args = structure.fill(own)
            returned = definition.function(*args)
            refuse_changed_containers(structure, own, args, same_arrays=True)
            return returned

        reference = run_reference(flat, Snapshot(tuple(leaves)), definition.rtol, definition.atol)
        named = self._signature.bind(*structure.fill(leaves))
        names = [name for name, value in named.arguments.items() for _ in flatten(value)[1]]
        return replace(reference, names=tuple(names))

    def _build_for(self, args: Arguments) -> HostedBuild:
        function = self._definition.function
        job = Job(
            "pybench.runners.worker.tasks:build",
            function=function.__name__,
            variant=self._variant,
            device=self._options.device or "cpu",
            threads=usable_cores(),
            cache=str(cache_root()),
        )
        adapter, request = load_request(self._definition, args, job)
        general = adapter.signature(request)
        exact = (general, exact_signature(tuple(flatten(args)[1])))
        if found := self._builds.get(general) or self._builds.get(exact):
            return found
        with open_workers(self._options, self._settings) as workers:
            keywords = self._definition.keywords
            own = vars(function)["__wrapped__"] if keywords else function
            parcel = pack(define(own, call_of(args, keywords), None, None), workers.scratch)
            built = workers.start(replace(job, file=str(parcel.file), function=parcel.function)).result()
            is_specialised = built["specialised"]
            build = HostedBuild(adapter, request, Path(built["folder"]), self._variant, is_specialised)
        _remember(self._builds, exact if is_specialised else general, build, _MOST_BUILDS)
        return build

    def _follow_changed_globals(self) -> None:
        """A build holds the helpers and constants of its time, and a notebook's cell may be run again."""
        if self._reached.is_unchanged():
            return
        self._reached, now = State([self._definition.function]), self._current_fingerprint()
        if now != self._fingerprint:
            self._fingerprint, self._builds, self._kinds = now, {}, {}

    def _current_fingerprint(self) -> object:
        try:
            return collect(self._definition.function).fingerprint()
        except Unsupported:  # only a hand port can be built then, and any change counts
            return object()

    def _form_for(self, count: int, keywords: Keywords) -> "CompiledFunction":
        """The one that takes these keywords by position. It has builds of its own."""
        with self._lock:
            if (count, keywords) not in self._forms:
                definition = with_keywords(self._definition, count, keywords)
                form = self
                if definition.function is not self._definition.function:
                    form = CompiledFunction(definition, self._variant, self._options, self._settings)
                self._forms[count, keywords] = form
            return self._forms[count, keywords]


def _kind(structure: Structure, leaves: Sequence[Any]) -> Hashable:
    """All but the contents of arrays and the values of floats. A whole number may be an index or a count."""
    arrays = tuple(leaf for leaf in leaves if type(leaf) is np.ndarray)
    shared = (group for group in overlapping_groups(arrays) if len(group) > 1) if len(arrays) > 1 else ()
    overlaps = tuple((i, g[0], arrays[i].ctypes.data - arrays[g[0]].ctypes.data) for g in shared for i in g)
    return structure, tuple(map(_leaf_kind, leaves)), overlaps


def _leaf_kind(leaf: Any) -> tuple[object, ...]:
    if type(leaf) is np.ndarray:
        return leaf.dtype, leaf.shape, leaf.strides, leaf.flags.writeable, leaf.flags.aligned
    return type(leaf), None if isinstance(leaf, float | complex | np.inexact) else repr(leaf)


def _with_types(returned: Any, form: Structure, types: Sequence[type]) -> Any:
    """Numba and Pythran give Python's numbers where NumPy gives its own."""
    structure, results = flatten(returned)
    return structure.fill(map(_as_type, results, types)) if structure == form else returned


def _as_type(value: Any, wanted: type) -> Any:
    if type(value) not in (bool, int, float, complex) or not issubclass(wanted, np.generic):
        return value
    if np.dtype(wanted).kind.replace("u", "i") != np.dtype(type(value)).kind:
        return value
    with np.errstate(all="ignore"):
        cast = np.array(value).astype(wanted)[()]
    return cast if cast.item() == value or value != value else value


def _remember(table: dict[Hashable, Any], key: Hashable, value: Any, most: int) -> None:
    if len(table) >= most:
        del table[next(iter(table))]
    table[key] = value
