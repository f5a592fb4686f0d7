"""Writes the pytest file that compares an exported function with the original."""

import contextlib
import math
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path
from string import Template
from typing import Any

import numpy as np

from pybench.kernels.definition import Call, Kernel
from pybench.runners.adapter import Outputs
from pybench.runners.adapters import spelling
from pybench.runners.compiler.trees import leaves_of
from pybench.runners.measure.arguments import Snapshot, byte_size, layout, overlapping_groups
from pybench.runners.measure.outputs import paired
from pybench.runners.measure.tolerance import default_rtol
from pybench.runners.measure.validation import Reference
from pybench.runners.worker.job import Job
from pybench.suite.export.copying import Copier

_MOST_SAVED = 1 << 20  # bytes. Larger inputs are made by a copy of the kernel's own `inputs`, if that works.
_TAKEN = "example assert_alike original exported _original sys warnings importlib RTOL SLACK"

_LOADING = Template("""sys.path.insert(0, str(Path(__file__).parent))
exported = importlib.import_module("${name}_fast").$name
_original = importlib.import_module("${name}_fast._original")
original = _original.$original

RTOL = $rtols  # by the bytes of a real number
SLACK = $slack  # for a problem that magnifies rounding""")

_TESTS = """def assert_alike(found, expected):
    if isinstance(expected, np.random.Generator):
        found, expected = found.bit_generator.state, expected.bit_generator.state
    elif hasattr(expected, "__dict__") and not callable(expected):
        found, expected = vars(found), vars(expected)
    if isinstance(expected, dict):
        assert list(found) == list(expected)
        found, expected = list(found.values()), list(expected.values())
    if isinstance(expected, (tuple, list)):
        for pair in zip(found, expected, strict=True):
            assert_alike(*pair)
    elif np.asarray(expected).dtype.kind in "fc":
        sizes = np.abs(np.asarray(expected)[np.isfinite(expected) & (expected != 0)])
        kind = np.finfo(np.asarray(expected).dtype)
        rtol = SLACK * RTOL[min(kind.dtype.itemsize, 8)]
        atol = rtol * float(np.median(sizes) if sizes.size else 1) + float(kind.tiny)
        np.testing.assert_allclose(found, expected, rtol, atol, strict=True)
    else:
        np.testing.assert_array_equal(found, expected, strict=True)


def test_it_returns_what_the_original_does_and_changes_its_arguments_alike():
    (args, kwargs), (own_args, own_kwargs) = example(), example()
    with warnings.catch_warnings():
        warnings.filterwarnings("error", ".* falls back to NumPy")
        found = exported(*own_args, **own_kwargs)
    assert_alike(found, original(*args, **kwargs))
    assert_alike((own_args, own_kwargs), (args, kwargs))"""


@dataclass(frozen=True)
class Example:
    imports: list[str]
    definitions: list[str]
    """The last is `example`, which gives fresh arguments and keywords."""


def example_source(
    folder: Path, name: str, original: Copier, kernel: Kernel, call: Call, job: Job
) -> Example:
    data = f"test_{name}_fast_data"
    if byte_size(leaves_of((call.args, dict(call.kwargs)))) > _MOST_SAVED:
        with contextlib.suppress(Exception):
            return _generated(
                Copier(folder, f"{data}/table", (original, "_original"), _TAKEN), kernel, call, job, folder
            )
        shutil.rmtree(folder / data, ignore_errors=True)
    copier = Copier(folder, f"{data}/array", (original, "_original"), _TAKEN)
    lines = _views(copier, leaves_of((call.args, dict(call.kwargs))))
    lines.append(f"return {copier.spell(call.args)}, {copier.spell(dict(call.kwargs))}")
    return Example(
        copier.imports, [*copier.definitions, "\n".join(["def example():", *spelling.indented(lines)])]
    )


def _generated(copier: Copier, kernel: Kernel, call: Call, job: Job, folder: Path) -> Example:
    """Raises unless the copy gives the very same inputs in another folder."""
    params = "".join(f", {key}={copier.spell(value)}" for key, value in job.params.items())
    made = f"{copier.named(kernel.inputs, 'inputs')}(np.random.default_rng({job.seed}){params})"
    returned = "(made,) if isinstance(made, np.ndarray) else made, {}"
    text = f"def example():\n    made = {made}\n    return {returned}"
    names: dict[str, Any] = {"__file__": str(folder / "test.py")}
    with tempfile.TemporaryDirectory() as elsewhere, contextlib.chdir(elsewhere):
        exec(spelling.module_text("", copier.imports, *copier.definitions, text), names)
        args = tuple(names["example"]()[0])
    if call.kwargs or len(args) != len(call.args) or Snapshot(call.args).changed_in(args):
        raise ValueError
    return Example(copier.imports, [*copier.definitions, text])


def _views(copier: Copier, leaves: list[Any]) -> list[str]:
    """Statements that make the arrays that are strided or overlap. A file would keep neither."""
    lines, arrays = [], tuple({id(leaf): leaf for leaf in leaves if isinstance(leaf, np.ndarray)}.values())
    for group in overlapping_groups(arrays):
        views = [arrays[at] for at in group]
        if len(views) == 1 and layout(views[0]) != "strided":
            if sum(leaf is views[0] for leaf in leaves) > 1:
                lines.append(f"{(name := copier.fresh('array'))} = {copier.spell(views[0])}")
                copier.know(views[0], name)
            continue
        (block,), memory = Snapshot(tuple(views)).blocks, copier.fresh("memory")
        lines.append(f"{memory} = {copier.spell(block.contents)}")
        for view in block.views:
            dtype = copier.spell(view.dtype)
            made = f"np.ndarray({view.shape}, {dtype}, {memory}, {view.offset}, {view.strides})"
            lines.append(f"{copier.know(views[view.position], copier.fresh('view'))} = {made}")
    return lines


def write_test(
    folder: Path, name: str, original: str, example: Example, reference: Reference, outputs: Outputs
) -> None:
    rtols = {size: default_rtol(np.dtype(f"f{size}")) for size in (2, 4, 8)}
    loading = _LOADING.substitute(
        name=name, original=original, rtols=rtols, slack=f"{_slack(reference, outputs):g}"
    )
    imports = [*example.imports, "import importlib", "import sys", "import warnings"]
    docstring = f"Compares the exported `{name}` with the original NumPy code. Run it with pytest."
    text = spelling.module_text(docstring, imports, loading, *example.definitions, _TESTS)
    (folder / f"test_{name}_fast.py").write_text(text, encoding="utf-8")


def _slack(reference: Reference, outputs: Outputs) -> float:
    """1, unless pybench's own check has found that rounding moves this answer by more than is usual."""
    needed = 0.0
    changed = [outputs.arguments[position] for position in reference.changed]
    for _, expected, found in paired(
        "", [reference.returned, *reference.changed.values()], [outputs.returned, *changed]
    ):
        if expected.dtype.kind in "fc" and (is_finite := np.isfinite(expected)).any():
            sizes, errors = np.abs(expected[is_finite]), np.abs(expected[is_finite] - found[is_finite])
            typical = float(np.median(sizes[sizes > 0])) if sizes.any() else 1.0
            needed = max(needed, float(np.max(errors / (sizes + typical))) / default_rtol(expected.dtype))
    return 1.0 if needed < 0.5 else 10.0 ** math.ceil(math.log10(5 * needed))
