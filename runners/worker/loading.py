"""Turns a job's names into objects: the kernel, its inputs, and the request for an adapter."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import FunctionType
from typing import Any

import numpy as np

from pybench.kernels.definition import Call, Kernel
from pybench.runners.adapter import Adapter, Request
from pybench.runners.adapters.packing import Packing
from pybench.runners.build_cache import BuildCache
from pybench.runners.compiler.trees import with_arrays
from pybench.runners.failures import Failure, Unavailable, Unsupported
from pybench.runners.measure.arguments import Arguments, byte_size
from pybench.runners.measure.outputs import leaves
from pybench.runners.partial.adapter import PartialAdapter
from pybench.runners.registry import BUILT_IN, REFERENCE, load_adapter
from pybench.runners.worker.job import Job
from pybench.runners.worker.keywords import Keywords, by_position, in_order, unbound
from pybench.runners.worker.plain_functions import use_plain_functions
from pybench.runners.worker.user_files import import_file, kernels_in

ReportPhase = Callable[[str], None]

COPIES_OF_INPUTS = 3  # the originals, the working copy, and NumPy's answer


def load_kernel(job: Job, report_phase: ReportPhase) -> Kernel:
    """A hand port keeps its decorators, and may share its helpers with the kernel."""
    kernel = import_kernel(job, report_phase)
    return kernel if job.variant.source else use_plain_functions(kernel)[0]


def import_kernel(job: Job, report_phase: ReportPhase) -> Kernel:
    report_phase("import")
    kernels = kernels_in(import_file(Path(job.file)))
    if job.function not in kernels:
        raise Failure(f"{Path(job.file).name} no longer defines the kernel {job.function}")
    return unbound(kernels[job.function])


def make_inputs(kernel: Kernel, job: Job, report_phase: ReportPhase) -> tuple[Kernel, Arguments]:
    """The arguments, and the kernel in the form that takes them all by position."""
    report_phase("inputs")
    original, args = kernel.original or kernel, kernel.inputs(np.random.default_rng(job.seed), **job.params)
    args, keywords = in_order(original.function, args) if isinstance(args, Call) else (args, ())
    if isinstance(args, np.ndarray):
        args = (args,)
    if not isinstance(args, tuple | list):
        raise Failure(
            f"inputs() returned {type(args).__name__}. Return the arguments as a tuple, such as (x,) for one"
        )
    if job.memory_limit and (needed := COPIES_OF_INPUTS * byte_size(args)) > job.memory_limit:
        raise Failure(
            f"out of memory: checking and restoring these inputs takes {needed / 2**20:,.0f} MB, over the "
            f"limit of {job.memory_limit / 2**20:,.0f} MB. Try a smaller --size or raise --memory-limit"
        )
    args = (
        tuple(args)
        if job.dtype is None
        else with_arrays(partial(_converted, np.dtype(job.dtype)), tuple(args))
    )
    return with_keywords(kernel, len(args), keywords), args


def with_keywords(kernel: Kernel, count: int, keywords: Keywords) -> Kernel:
    return replace(kernel, function=by_position(kernel.function, count, keywords), keywords=keywords)


def load_request(kernel: Kernel, args: Arguments, job: Job) -> tuple[Adapter, Request]:
    variant, (platform, _, index) = job.variant, job.device.partition(":")
    try:
        adapter = load_adapter(variant.framework)
    except ImportError as error:
        raise Unavailable(f"{variant.framework} cannot be imported ({error}). Install it again.") from error
    if adapter.platforms is not None and (platform not in adapter.platforms or (platform == "cpu" and index)):
        raise Unavailable(f"{variant.framework} cannot run on {job.device}. Leave out --device, or use jax.")
    is_compiler = variant.framework in BUILT_IN and variant.framework != REFERENCE
    adapter = Packing(adapter) if is_compiler else adapter
    if variant.options.get("partial") is True:
        adapter = PartialAdapter(adapter, build_cache(job))
    elif is_compiler and not variant.source:
        _refuse_array_subclasses(args)
    port = _hand_port(variant.source, job.function) if variant.source else None
    if isinstance(port, FunctionType):  # one that is already compiled takes them in its parameters' order
        port = by_position(port, len(args), kernel.keywords)
    request = Request(
        function=port or kernel.function,
        args=args,
        toolchain_folder=Path(job.cache, "pybench-toolchains"),
        options=variant.options,
        passes=tuple(map(_load_pass, variant.passes)),
        hand_port=variant.source is not None,
        kernel=kernel.function,
        threads=job.threads,
        platform=platform,
        device_index=int(index or 0),
        checked=job.checked,
    )
    return adapter, request


def build_cache(job: Job) -> BuildCache:
    return BuildCache(Path(job.cache), Path(job.scratch), job.cache_salt)


def _refuse_array_subclasses(args: Arguments) -> None:
    """They give operators another meaning, which the compilers would drop without a word."""
    for value in leaves(args, whole=np.ndarray):
        if isinstance(value, np.ma.MaskedArray):
            raise Unsupported(
                "an argument is a masked array, whose mask compiled code would drop. "
                "Pass its data and its mask as two arrays"
            )
        if isinstance(value, np.ndarray) and type(value) not in (np.ndarray, np.memmap, np.recarray):
            raise Unsupported(
                f"an argument is a {type(value).__name__}, which compiled code would take for a plain array. "
                "Convert it with np.asarray"
            )


def _hand_port(file: str, name: str) -> Any:
    port = getattr(import_file(Path(file)), name, None)
    if not callable(port):
        raise Unsupported(f"{Path(file).name} has no function {name}. Add one, named as the kernel")
    return port


def _load_pass(address: str) -> Any:
    file, _, name = address.rpartition(":")
    rewrite = getattr(import_file(Path(file)), name, None)
    if not callable(rewrite):
        raise Failure(f"{Path(file).name} has no function {name}. Correct the variant's passes")
    return rewrite


def _converted(dtype: np.dtype[Any], value: Any) -> Any:
    """Floating-point values at the width of `dtype`. Python floats stay: they take an array's width."""
    if value.dtype.kind not in "fc":
        return value
    return value.astype(dtype if value.dtype.kind == "f" else np.result_type(dtype, np.complex64), copy=False)
