"""Lowers a request's kernel, unless DaCe's own front end is to read it."""

import contextlib
from collections.abc import Hashable
from typing import Any

import numpy as np

from pybench.runners.adapter import Request
from pybench.runners.adapters.dace.calls import InterfaceFor
from pybench.runners.adapters.dace.flags import has_blas
from pybench.runners.adapters.dace.interface import Interface, Manifest, argument_leaves
from pybench.runners.adapters.dace.lowering.kernel import Lowered, lower
from pybench.runners.adapters.dace.options import parse_options
from pybench.runners.failures import OtherBuildNeeded, Unavailable, Unsupported
from pybench.runners.measure.arguments import Arguments, overlapping_groups

_FLOATS = (float, complex, np.inexact)


def translate(request: Request, args: Arguments, varying: frozenset[int] = frozenset()) -> Lowered | None:
    options = parse_options(request.options)
    if request.as_written or not options.translate:
        return None
    lowered = lower(request.program, args, options.auto_optimize, request.platform == "cpu", varying)
    if not has_blas() and "np_lapack_" in lowered.listing():
        raise Unavailable(
            "dace: np.linalg needs LAPACK, which was not found. Run: pip install scipy-openblas64"
        )
    return lowered


def interfaces(request: Request, manifest: Manifest) -> InterfaceFor:
    """The library checks nothing, so arguments that it was not built for must never reach it."""
    example = argument_leaves(request.args)
    known: dict[Hashable, Interface] = {}
    if manifest.interface:
        known[_geometry(example)] = manifest.interface
    free: frozenset[int] = frozenset()
    tried = {free}

    def lowered_for(args: Arguments, varying: frozenset[int]) -> Interface | None:
        lowered = translate(request, args, varying)
        return lowered.interface if lowered and lowered.digest == manifest.digest else None

    def interface_for(args: Arguments) -> Interface:
        nonlocal free
        leaves = argument_leaves(args)
        if found := known.get(_geometry(leaves, free)):
            return found
        # A float that is new in each call, as a time is, must not mean a lowering for each.
        pairs = enumerate(zip(leaves, example, strict=False))
        varying = free | {at for at, (new, old) in pairs if isinstance(new, _FLOATS) and new != old}
        if varying and (varying == free or varying not in tried):
            tried.add(varying)
            with contextlib.suppress(Unsupported):
                if found := lowered_for(args, varying):
                    free = varying
                    return known.setdefault(_geometry(leaves, free), found)
        if found := known.get(_geometry(leaves)) or lowered_for(args, frozenset()):
            return known.setdefault(_geometry(leaves), found)
        raise OtherBuildNeeded("dace: the build does not hold for these arguments. Build for them")

    return interface_for


def _geometry(leaves: list[Any], free: frozenset[int] = frozenset()) -> tuple[object, ...]:
    arrays = tuple(leaf for leaf in leaves if type(leaf) is np.ndarray)
    groups = [group for group in overlapping_groups(arrays) if len(group) > 1] if len(arrays) > 1 else []
    return (
        *((x.dtype, x.shape, x.strides, x.flags.writeable) for x in arrays),
        *(type(x) if at in free or type(x) is np.ndarray else repr(x) for at, x in enumerate(leaves)),
        *(
            (k, group[0], arrays[k].ctypes.data - arrays[group[0]].ctypes.data)
            for group in groups
            for k in group
        ),
    )
