"""The worker's side: writes the package and its test in a draft folder, builds it, and checks its answer."""

import importlib
import inspect
import shutil
import subprocess
import sys
import textwrap
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

from pybench.kernels.definition import Call, Kernel
from pybench.runners.adapter import Export, Outputs
from pybench.runners.adapters import packing_source, spelling
from pybench.runners.compiler.recursion import room_to_recurse
from pybench.runners.failures import Failure, Unsupported
from pybench.runners.measure.arguments import Arguments, Snapshot
from pybench.runners.measure.evidence import require_evidence
from pybench.runners.measure.validation import run_reference
from pybench.runners.worker.job import Job
from pybench.runners.worker.keywords import Keywords, by_position, call_of, in_order
from pybench.runners.worker.loading import ReportPhase, load_kernel, load_request, make_inputs
from pybench.suite.export import runtime
from pybench.suite.export.comparison import example_source, write_test
from pybench.suite.export.copying import Copier
from pybench.suite.export.guard import Guard

_TAKEN = f"_runtime _compiled _fallback _suits {packing_source.NAME}"


def write_package(job: Job, report_phase: ReportPhase) -> dict[str, Any]:
    """`job.extra` has the empty `folder`, and the `name` to export under."""
    folder, name = Path(job.extra["folder"]), job.extra["name"]
    package = folder / f"{name}_fast"
    as_defined = load_kernel(job, report_phase)
    kernel, given = make_inputs(as_defined, job, report_phase)
    report_phase("a NumPy call")
    reference = run_reference(kernel.function, Snapshot(given), kernel.rtol, kernel.atol)
    require_evidence(reference)
    call = call_of(given, kernel.keywords)
    report_phase("the build")
    with room_to_recurse():
        keywords, args, export = _compile(as_defined, call, package, job)
        _run_build(package)
        report_phase("writing")
        original = Copier(package, "constant")
        original_name = original.named(as_defined.function, name)
        public = Copier(package, "default", (original, "_runtime.original_in(__name__)"), f"{name} {_TAKEN}")
        guard = Guard(as_defined.function, args, keywords, export.terms, public.default, is_exported=True)
        text = _public_module(as_defined, name, original_name, guard, public, reference.returned, export, job)
        (package / "__init__.py").write_text(text, encoding="utf-8")
        (package / "_runtime.py").write_text(inspect.getsource(runtime), encoding="utf-8")
        example = example_source(folder, name, original, as_defined, call, job)
        _write_original(package, name, original)
    report_phase("a call")
    outputs = _call(folder, name, kernel, reference.inputs.fresh())
    notes = reference.check(outputs)
    write_test(folder, name, original_name, example, reference, outputs)
    facts = {name: value for name, value in vars(export).items() if name not in ("terms", "wrapper")}
    copies = bool(export.terms.stops_after_writing and export.terms.written)
    return facts | {
        "built_for": guard.built_for(),
        "notes": notes,
        "copies": copies,
        "writes": bool(reference.changed),
    }


def _compile(as_defined: Kernel, call: Call, package: Path, job: Job) -> tuple[Keywords, Arguments, Export]:
    """A number that was left to its default becomes an argument, unless it must be a constant."""
    signature = inspect.signature(as_defined.function, follow_wrapped=False)
    bound = signature.bind(*call.args, **call.kwargs).arguments
    numbers = {
        name: each.default
        for name, each in signature.parameters.items()
        if name not in bound
        and each.kind is not each.POSITIONAL_ONLY
        and type(each.default) in (int, float, complex)
    }
    attempts = [Call(call.args, {**call.kwargs, **numbers}), call] if numbers else [call]
    while True:
        given, keywords = in_order(as_defined.function, attempts.pop(0))
        kernel = replace(
            as_defined, function=by_position(as_defined.function, len(given), keywords), keywords=keywords
        )
        args = Snapshot(given).fresh()
        adapter, request = load_request(kernel, args, job)
        if request.as_written or request.platform != "cpu":
            raise Unsupported(
                "only translated code for the CPU is exported. Choose a plain framework, and no --device"
            )
        request.toolchain_folder.mkdir(parents=True, exist_ok=True)
        adapter.set_up(request)
        shutil.rmtree(package, ignore_errors=True)
        package.mkdir()
        try:
            return keywords, args, adapter.export(request, package)
        except Unsupported:
            if not attempts:
                raise


def _run_build(package: Path) -> None:
    if (package / "build.py").exists():
        done = subprocess.run(
            [sys.executable, "-B", package / "build.py"], capture_output=True, text=True, check=False
        )
        if done.returncode:
            raise Failure("the exported build.py fails. See its log", done.stdout + done.stderr)


def _public_module(
    kernel: Kernel,
    name: str,
    original: str,
    guard: Guard,
    copier: Copier,
    returned: Any,
    export: Export,
    job: Job,
) -> str:
    about = [
        f"`{name}`, compiled with {job.variant.name}. Written by `pybench export`.",
        f"It needs NumPy{f' and {export.needs}' if export.needs else ''}.",
        "For arguments that `_suits` does not accept, "
        "or if the compiled code does not load, it warns once and runs the NumPy code in _original.py.",
        "Exceptions come from there too."
        if job.checked
        else "It was built without checks: a bad index is not noticed.",
    ]
    if export.needs_to_build:
        about.append(f"To compile it again, run `python build.py`, which needs {export.needs_to_build}.")
    docstring = f"{about[0]}\n\n{textwrap.fill(' '.join(about[1:]), 100)}\n".replace("\\", "\\\\").replace(
        '"', "'"
    )
    loading = f"""__all__ = [{name!r}]

_fallback = _runtime.Fallback(
    {name!r},
    lambda: _runtime.original_in(__name__).{original},
    built_for={guard.built_for()!r},
)
try:
    from . import _compiled
except Exception as error:
    _compiled, _fallback.load_error = None, error"""
    own = [_docstring(kernel.function.__doc__)] if kernel.function.__doc__ else []
    wrapper = export.wrapper(copier.spell) if export.wrapper else ""
    body = guard.body(returned, "_compiled", packing_source.NAME if wrapper else "_compiled.call")
    function = "\n".join([guard.header(name, copier.annotation), *spelling.indented([*own, *body])])
    suits = guard.suits_source()
    sections = [loading, *copier.definitions, suits, wrapper, function]
    imports = [*copier.imports, "from . import _runtime"]
    return spelling.module_text(docstring, imports, *sections)


def _docstring(text: str) -> str:
    is_plain = (
        '"' not in text[-1]
        and '"""' not in text
        and "\\" not in text
        and text.replace("\n", "").isprintable()
    )
    return f'"""{text}"""' if is_plain else repr(text)


def _write_original(package: Path, name: str, original: Copier) -> None:
    homes = f"CLASS_HOMES = {original.class_homes}" if original.class_homes else ""
    docstring = f"The NumPy code of `{name}` as it was when it was exported, with all that it uses."
    text = spelling.module_text(docstring, original.imports, *original.definitions, homes)
    (package / "_original.py").write_text(text, encoding="utf-8")


def _call(folder: Path, name: str, kernel: Kernel, args: Arguments) -> Outputs:
    sys.path.insert(0, str(folder))
    function = getattr(importlib.import_module(f"{name}_fast"), name)
    call = call_of(args, kernel.keywords)
    with warnings.catch_warnings():
        warnings.filterwarnings("error", ".* falls back to NumPy")
        try:
            return Outputs(function(*call.args, **call.kwargs), args)
        except RuntimeWarning as warning:
            raise Unsupported(f"on its own inputs, {warning}. Choose another framework") from None
