"""Writes the kernel file, and its data beside it. Nothing that exists is replaced."""

import os
import shlex
import shutil
import textwrap
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from pybench.suite.capture.findings import Finding, Findings
from pybench.suite.errors import BadInput
from pybench.suite.files import require_writable
from pybench.suite.text import counted, format_seconds, one_line

_WIDTH = 100


def data_folder(output: Path) -> Path:
    return output.with_name(f"{output.stem}_data")


def require_new(output: Path) -> None:
    if output.suffix != ".py":
        raise BadInput(f"--output is {output}, but a kernel file's name ends in .py. Try bench.py")
    for place in (output, data_folder(output)):
        if os.path.lexists(place):
            raise BadInput(f"{place} exists, and is left as it is. Remove it, or choose another --output")
        require_writable(place, "--output")


def kernel_names(functions: Sequence[Finding]) -> list[str]:
    """Each function's own, with its class or its module in front only where two clash."""
    paths = [each.title.replace(".py:", ":").replace(":", ".").split(".") for each in functions]
    paths = [path[:-1] if path[-1] == "__call__" else path for path in paths]
    counts, names = Counter(path[-1].lower() for path in paths), list[str]()
    for path in paths:
        longer = "_".join(path[-2:])
        name = longer if counts[path[-1].lower()] > 1 and longer.isidentifier() else path[-1]
        while name.lower() in (*map(str.lower, names), "pybench"):
            name += "_"
        names.append(name)
    return names


def write_kernel_file(output: Path, findings: Findings, command: Sequence[str]) -> None:
    functions = [each for each in findings.functions if each.call]
    names, folder = kernel_names(functions), data_folder(output)
    output.parent.mkdir(parents=True, exist_ok=True)
    here = output.parent.resolve()
    path = [place for root in findings.roots if (place := _relative(root, here)) != "."]
    parts = [
        '"""Calls that `pybench capture` recorded. The functions are read from their own files each time."""',
        f"import pybench\n\n{_comment(f'From: {shlex.join(command)}')}",
        *(_entry(each, name, folder.name, here, path) for each, name in zip(functions, names, strict=True)),
    ]
    folder.mkdir()
    try:
        for each, name in zip(functions, names, strict=True):
            assert each.call
            shutil.copyfile(each.call.data, folder / f"{name}.zip")
        with output.open("x", encoding="utf-8") as file:
            file.write("\n\n".join(parts) + "\n")
    except BaseException:
        shutil.rmtree(folder)
        raise


def _entry(function: Finding, name: str, folder: str, here: Path, path: list[str]) -> str:
    call = function.call
    assert call
    script = call.script and _relative(call.script, here)
    values = ["__file__", *map(_quoted, (call.module or script, function.name, f"{folder}/{name}.zip"))]
    values += [f"script={_quoted(script)}"] * bool(script and call.module)
    values += [f"path=[{', '.join(map(_quoted, path))}]"] * bool(path)
    opening, listed = f"_{name} = pybench.Captured(", ", ".join(values)
    facts = f"{function.share:.0%} of the time, in {counted(function.calls, 'call')}."
    return "\n".join(
        [
            _comment(f"{facts} This one took {format_seconds(call.seconds)}: {name}({call.outline})"),
            f"{opening}{listed})" if len(opening + listed) < _WIDTH else f"{opening}\n    {listed}\n)",
            f"{name} = pybench.kernel(inputs=lambda rng: _{name}.arguments())(_{name}.function)",
        ]
    )


def _relative(place: str, here: Path) -> str:
    return os.path.relpath(Path(place).resolve(), here)


def _quoted(text: str) -> str:
    spelt = repr(text)
    return spelt if '"' in text or spelt[0] == '"' else f'"{spelt[1:-1]}"'


def _comment(text: str) -> str:
    return "\n".join(f"# {line}" for line in textwrap.wrap(one_line(text), _WIDTH, max_lines=4))
