"""Lowers a request's kernel, unless DaCe's own front end is to read it."""

from pybench.runners.adapter import Request
from pybench.runners.adapters.dace.calls import InterfaceFor
from pybench.runners.adapters.dace.flags import has_blas
from pybench.runners.adapters.dace.interface import Interface, Manifest
from pybench.runners.adapters.dace.lowering.kernel import Lowered, lower
from pybench.runners.adapters.dace.options import parse_options
from pybench.runners.failures import OtherBuildNeeded, Unavailable
from pybench.runners.measure.arguments import Arguments, exact_signature, overlapping_groups


def translate(request: Request, args: Arguments) -> Lowered | None:
    options = parse_options(request.options)
    if request.as_written or not options.translate:
        return None
    lowered = lower(request.program, args, fuse=options.auto_optimize, on_host=request.platform == "cpu")
    if not has_blas() and "np_lapack_" in lowered.listing():
        raise Unavailable(
            "dace: np.linalg needs LAPACK, which was not found. Run: pip install scipy-openblas64"
        )
    return lowered


def interfaces(request: Request, manifest: Manifest) -> InterfaceFor:
    """The library checks nothing, so arguments that it was not built for must never reach it."""
    known: dict[str, Interface] = {}
    if manifest.interface:
        known[_geometry(request.args)] = manifest.interface

    def interface_for(args: Arguments) -> Interface:
        key = _geometry(args)
        if key not in known:
            lowered = translate(request, args)
            if lowered is None or lowered.digest != manifest.digest:
                raise OtherBuildNeeded("dace: the build does not hold for these arguments. Build for them")
            known[key] = lowered.interface
        return known[key]

    return interface_for


def _geometry(args: Arguments) -> str:
    groups = (group for group in overlapping_groups(args) if len(group) > 1)
    offsets = [[args[k].ctypes.data - args[group[0]].ctypes.data for k in group] for group in groups]
    return f"{exact_signature(args)}{offsets}"
