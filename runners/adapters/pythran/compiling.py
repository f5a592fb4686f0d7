"""Takes a kernel, translated or as written, through Pythran and the C++ compiler."""

import ast
import contextlib
import logging
import os
import re
import tempfile
import traceback
import warnings
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest import mock

from pybench.runners.adapter import Request
from pybench.runners.adapters import cxx
from pybench.runners.adapters.pythran import directives, refusals
from pybench.runners.adapters.pythran.cxx_forms import fit_for_cxx
from pybench.runners.adapters.pythran.extension import COUNTING_MALLOC, LIBRARY, MODULE
from pybench.runners.adapters.pythran.flags import compiler_for
from pybench.runners.adapters.pythran.layouts import export_type, needs_copy
from pybench.runners.adapters.reporting import WARNING, StageClock, import_framework
from pybench.runners.adapters.source.attempts import compile_translated, has_rewrites
from pybench.runners.adapters.source.convention import leaves
from pybench.runners.adapters.source.listing import Listing
from pybench.runners.adapters.source.target import Target
from pybench.runners.adapters.source.translation import Translation, untranslated
from pybench.runners.adapters.variants import check_options, refuse_passes
from pybench.runners.compiler.syntax import mark_of
from pybench.runners.failures import Unavailable
from pybench.runners.measure.arguments import overlapping_groups

_OPTIONS = {"openmp": bool, "fastmath": bool, "flags": list, "unaided": bool}
_ROUTINES = Path(__file__).with_name("include") / "routines.hpp"


@dataclass(frozen=True)
class Product:
    source: str
    cpp: str
    notes: tuple[str, ...]
    rewritten: bool
    seconds: dict[str, float | None]


def set_up(request: Request) -> cxx.Compiler:
    refuse_passes("pythran", request)
    check_options("pythran", request.options, _OPTIONS)
    os.environ["PYTHRANRC"] = ""  # so that ~/.pythranrc cannot change a build behind the cache's back
    import_framework("pythran.toolchain")
    logging.getLogger("pythran").setLevel(logging.ERROR)
    compiler = compiler_for(request)
    compiler.set_up()
    return compiler


def compile_kernel(request: Request, folder: Path, count_allocations: bool = False) -> Product:
    compiler, clock = set_up(request), StageClock()

    def compile_(translation: Translation) -> Product:
        notes = (*translation.notes, *_layout_notes(request, translation))
        types = _argument_types(request, translation)
        directives.vectorise_totals(translation.module)
        listing = Listing.of(translation.module if request.unaided else fit_for_cxx(translation.module))
        export = f"#pythran export {translation.entry.name}({types})"
        with clock.timing("lower"):
            cpp = _generate_cpp(request, listing, export, translation.module)
        if cxx.blas_folder() is None and "pythonic/numpy/dot.hpp" in cpp:
            raise Unavailable("pythran: matrix products need BLAS. Run: pip install scipy-openblas64")
        with tempfile.TemporaryDirectory() as scratch, clock.timing("back end"):
            file = Path(scratch, f"{MODULE}.cpp")
            file.write_text(cpp + COUNTING_MALLOC * count_allocations, encoding="utf-8")
            try:
                compiler.build([file], folder / LIBRARY, ["-Wl,--wrap=malloc"] * count_allocations)
            except cxx.CxxError as error:
                raise refusals.of_cxx(str(error), file.name, cpp, listing, request) from error
        translation.convention.save(folder)
        return Product(f"{export}\n{listing.text}", cpp, notes, has_rewrites(translation), clock.seconds)

    if request.as_written:
        written = untranslated(request)
        directives.restore(written.module, request.program)
        return compile_(written)
    return compile_translated(request, Target("pythran", parallel=compiler.openmp), compile_)


def _argument_types(request: Request, translation: Translation) -> str:
    values = [*leaves(request.args), *translation.convention.constant_arrays(request)]
    types = []
    for value, parameter in zip(values, translation.entry.args.args, strict=False):
        if (name := export_type(value)) is None:
            kind = getattr(value, "dtype", type(value).__name__)
            reason = f"Pythran cannot take {parameter.arg}, of type {kind}. Pass plain numeric arrays"
            raise request.program.unsupported(translation.entry, reason)
        types.append(name)
    return ", ".join(types)


def _layout_notes(request: Request, translation: Translation) -> list[str]:
    values, written = tuple(leaves(request.args)), set(translation.convention.written)
    names = [parameter.arg for parameter in translation.entry.args.args]
    for place in written:
        if isinstance(values[place], list):
            reason = f"Pythran works on a copy of the list {names[place]}. Pass an array"
            raise request.program.unsupported(translation.entry, reason)
    copied = [place for place, value in enumerate(values) if needs_copy(value)]
    for group in map(set, overlapping_groups(values)):
        if len(group) > 1 and group & written and group & set(copied):
            reason = (
                "Pythran cannot write to strided arguments that overlap. Pass one array, and slice it inside"
            )
            raise request.program.unsupported(translation.entry, reason)
    return [f"{WARNING}{names[place]} is copied to C order inside each call" for place in copied]


def _generate_cpp(request: Request, listing: Listing, export: str, module: ast.Module) -> str:
    # Inlining is left to g++. Pythran's evaluates a helper's arguments ahead of the `and` that guards
    # them, and mixes up the arguments of nested calls.
    skipped = [] if request.unaided else ["Inlining"]
    if not request.as_written:
        # So is unrolling: Pythran would copy each array expression too, at seconds apiece.
        skipped.append("LoopFullUnrolling")
        # The translation has fused what it can. Pythran would move an expression past a write through a view.
        skipped.append("ForwardSubstitution")
        skipped.append("PartialConstantFolding")  # it takes x[1:][-1] for x[0]
        skipped.append("RangeBasedSimplify")  # it takes a float between 0 and 2 for 1
    try:
        with contextlib.nullcontext() if request.as_written else _with_sound_ranges():
            cpp = _run_pythran(listing, export, tuple(skipped))
    except Exception as error:
        raise refusals.of_pythran(error, traceback.format_exc(), listing, request) from error
    return (
        cpp if request.unaided else _with_routines(_without_macros(_with_shallow_types(cpp), listing), module)
    )


@contextlib.contextmanager
def _with_sound_ranges() -> Iterator[None]:
    """Mends Pythran's analysis of the values that an integer may have."""
    from pythran.analyses.range_values import RangeValuesSimple
    from pythran.analyses.use_omp import UseOMP

    visit_function = RangeValuesSimple.function_visitor

    def afresh(analysis: Any, function: Any) -> None:
        """A parameter would get the range that a variable of its name had in another function."""
        functions = {key: x for key, x in analysis.result.items() if isinstance(key, type(function))}
        analysis.result = defaultdict(analysis.result.default_factory, functions)
        visit_function(analysis, function)

    with (
        mock.patch.object(RangeValuesSimple, "function_visitor", afresh),
        # After any directive, it tests every index of the module for a sign. Ours share no index.
        mock.patch.object(UseOMP, "visit_OMPDirective", lambda *_: None, create=True),
    ):
        yield


def _run_pythran(listing: Listing, export: str, skipped: tuple[str, ...]) -> str:
    import pythran
    from pythran.config import cfg
    from pythran.spec import spec_parser

    # Each C++ statement then comes after a comment that quotes its line, by which errors are traced.
    cfg.set("backend", "annotate", "true")
    passes = [name for name in cfg.get("pythran", "optimizations").split() if not name.endswith(skipped)]
    with warnings.catch_warnings(action="ignore"):
        return str(pythran.generate_cxx(MODULE, listing.text, spec_parser(export), passes)[0])


def _with_shallow_types(cpp: str) -> str:
    """Each of Pythran's typedefs is built from earlier ones, and g++ walks them as a tree, not a graph.

    Hiding each in a struct took one lattice kernel from over 14 GB and minutes to 3 s.
    """
    hidden = r"struct \2_ { typedef \1 hidden; }; typedef typename \2_::hidden \2;"
    return re.sub(r"(?m)typedef (.*__type\d+.*) (__type\d+);$", hidden, cpp)


def _without_macros(cpp: str, listing: Listing) -> str:
    """C's headers define macros with names that are ordinary in Python: I, NAN, EOF, M_PI, errno."""
    names = set(re.findall(r"\b(?:[A-Z][A-Z\d_]*|errno|stdin|stdout|stderr)\b", listing.text))
    return cpp.replace(
        "\nnamespace", "".join(f"\n#undef {name}" for name in sorted(names)) + "\nnamespace", 1
    )


def _with_routines(cpp: str, module: ast.Module) -> str:
    """Sends each call of a translation's routines to BLAS or LAPACK."""
    names = {getattr(node, "name", ""): name for node in module.body if (name := mark_of(node, "routine"))}
    if not names or cxx.blas_folder() is None:
        return cpp
    calls = rf"pythonic::types::call\(({'|'.join(names)})\(\), "
    cpp = re.sub(calls, lambda call: f"routines::{names[call[1]]}(", cpp)
    return re.sub(r"\n(?=#undef|namespace)", lambda _: f"\n{_ROUTINES.read_text()}\n", cpp, count=1)
