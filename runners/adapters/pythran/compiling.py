"""Takes a translated kernel, or a hand port, through Pythran and the C++ compiler."""

import ast
import logging
import os
import re
import time
import traceback
import warnings
from dataclasses import dataclass
from pathlib import Path

from pybench.runners.adapter import Request
from pybench.runners.adapters.pythran import cxx, directives, refusals
from pybench.runners.adapters.pythran.layouts import export_type, needs_copy
from pybench.runners.adapters.source.attempts import compile_translated
from pybench.runners.adapters.source.convention import leaves
from pybench.runners.adapters.source.listing import Listing
from pybench.runners.adapters.source.options import check_variant
from pybench.runners.adapters.source.target import Target
from pybench.runners.adapters.source.translation import Translation, untranslated
from pybench.runners.failures import Unavailable
from pybench.runners.measure.arguments import overlapping_groups

_OPTIONS = {"openmp": bool, "fastmath": bool, "flags": list}


@dataclass(frozen=True)
class Product:
    source: str
    cpp: str
    notes: tuple[str, ...]
    cpp_seconds: float
    cxx_seconds: float


def set_up(request: Request) -> None:
    check_variant("pythran", request, _OPTIONS)
    _import_pythran()
    _compiler(request).precompile_header()


def compile_kernel(request: Request, folder: Path, count_allocations: bool = False) -> Product:
    set_up(request)
    compiler = _compiler(request)

    def compile_(translation: Translation) -> Product:
        notes = (*translation.notes, *_layout_notes(request, translation))
        types = _argument_types(request, translation)
        listing = Listing.of(_with_cxx_names(translation.module))
        export = f"#pythran export {translation.entry.name}({types})"
        start = time.perf_counter()
        cpp = _generate_cpp(request, listing, export)
        generated = time.perf_counter()
        try:
            compiler.build(cpp, folder, count_allocations)
        except cxx.CxxError as error:
            raise refusals.of_cxx(str(error), cpp, listing, request.program) from error
        translation.convention.save(folder)
        source = f"{export}\n{listing.text}"
        return Product(source, cpp, notes, generated - start, time.perf_counter() - generated)

    if request.hand_port:
        port = untranslated(request)
        directives.restore(port.module, request.program)
        return compile_(port)
    return compile_translated(request, Target("pythran", parallel=compiler.openmp), compile_)


def _compiler(request: Request) -> cxx.Compiler:
    options = request.options
    has_directives = request.hand_port and directives.restore(request.program.module(), request.program)
    flags = tuple(map(str, options.get("flags", ())))
    openmp, fastmath = options.get("openmp", has_directives), options.get("fastmath", False)
    return cxx.Compiler(request.toolchain_folder, openmp, fastmath, flags)


def _import_pythran() -> None:
    os.environ["PYTHRANRC"] = ""  # so that ~/.pythranrc cannot change a build behind the cache's back
    try:
        import pythran.toolchain  # noqa: F401
    except Exception as error:
        cause = str(error).partition("\n")[0]
        raise Unavailable(f"pythran: it cannot be imported ({cause}). Run: pip install -U pythran") from error
    logging.getLogger("pythran").setLevel(logging.ERROR)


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
    return [f"{names[place]} is copied to C order inside each call" for place in copied]


def _generate_cpp(request: Request, listing: Listing, export: str) -> str:
    # g++ unrolls what is worth it. Pythran would also copy each array expression, at seconds apiece.
    skipped = () if request.hand_port else ("LoopFullUnrolling",)
    # Inlining is left to g++ too. Pythran's evaluates a helper's arguments ahead of the `and` that
    # guards them, and mixes up the arguments of nested calls.
    try:
        cpp = _run_pythran(listing, export, (*skipped, "Inlining"))
    except Exception as error:
        raise refusals.of_pythran(error, traceback.format_exc(), listing, request.program) from error
    return _without_macros(_with_shallow_types(cpp), listing)


def _run_pythran(listing: Listing, export: str, skipped: tuple[str, ...]) -> str:
    import pythran
    from pythran.config import cfg
    from pythran.spec import spec_parser

    # Each C++ statement then comes after a comment that quotes its line, by which errors are traced.
    cfg.set("backend", "annotate", "true")
    passes = [name for name in cfg.get("pythran", "optimizations").split() if not name.endswith(skipped)]
    with warnings.catch_warnings(action="ignore"):
        return str(pythran.generate_cxx(cxx.MODULE, listing.text, spec_parser(export), passes)[0])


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


def _with_cxx_names(module: ast.Module) -> ast.Module:
    """Pythran renames a variable that is called `xor` or `union`, but not a function."""
    from pythran.tables import cxx_keywords

    reserved = {getattr(node, "name", "") for node in module.body} & cxx_keywords
    for node in ast.walk(module):
        for field in ("id", "arg", "name"):
            if isinstance(name := getattr(node, field, None), str):
                setattr(node, field, _ascii(name) + "_in_cxx" * (name in reserved))
    return module


def _ascii(text: str) -> str:
    return "".join(letter if letter.isascii() else f"u{ord(letter):04x}" for letter in text)
