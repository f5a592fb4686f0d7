"""Turns what --kernel names into kernels, described as plain data."""

import ast
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pybench.kernels.catalog import DEFAULT_KERNELS, bundled_files
from pybench.kernels.definition import Param
from pybench.runners.worker.decoding import read_source
from pybench.runners.worker.job import Job
from pybench.suite.errors import BadInput, JobFailed, unknown
from pybench.suite.planning.addresses import as_address, defines, locate, not_marked

StartJob = Callable[[Job], Future[Any]]
"""Runs a job in a worker. Planning needs no more of them than this."""


@dataclass(frozen=True)
class KernelInfo:
    name: str
    """The function's name, with its file in front where two clash."""
    file: Path
    function: str
    sizes: Mapping[str, Mapping[str, Param]] = field(default_factory=dict)
    parameters: Sequence[str] = ()
    summary: str = ""
    source: str = ""
    code: str = ""
    """A fingerprint of `files`: the kernel's own, and the user's files that it imports."""
    files: Sequence[str] = ()
    own_code: str = ""
    """A fingerprint of only that part of its file which the kernel can reach."""
    same_as: str = ""
    """For a rival: the name of its original, which `same_as_file` defines."""
    same_as_file: str = ""
    address: str = ""
    """`package.module:NAME`, if it was named so. It may then lie elsewhere in another environment."""
    failure: JobFailed | None = None
    """Set where the file could not be imported. This then stands for all of the file's kernels."""

    @property
    def is_bundled(self) -> bool:
        return bundled_files().get(self.file.stem) == self.file


@dataclass(frozen=True)
class Selection:
    file: Path
    function: str | None = None
    may_be_empty: bool = False
    address: str = ""


def find_kernels(specs: Sequence[str], start: StartJob, with_rivals: bool = False) -> list[KernelInfo]:
    """`with_rivals` adds each kernel's rivals from the files that were named, and each rival's original."""
    selections = select(specs or DEFAULT_KERNELS, start)
    listed = list_files((selection.file for selection in selections), start)
    found: dict[tuple[Path, str], KernelInfo] = {}
    for selection in selections:
        for kernel in _chosen(selection, listed[selection.file]):
            found.setdefault((kernel.file, kernel.function), replace(kernel, address=selection.address))
    if not found:
        raise BadInput(f"no kernel in {', '.join(specs)}. Mark a function with @kernel(inputs=...)")
    if with_rivals:
        chosen = {*found, *filter(None, map(_original_of, found.values()))}
        listed |= list_files((file for file, _ in chosen if file not in listed), start)
        every = {(kernel.file, kernel.function): kernel for each in listed.values() for kernel in each}
        found |= {
            key: found.get(key, kernel)
            for key, kernel in every.items()
            if key in chosen or _original_of(kernel) in found
        }
    return _with_distinct_names(list(found.values()))


def _original_of(kernel: KernelInfo) -> tuple[Path, str] | None:
    file = Path(kernel.same_as_file)
    is_bundled = bundled_files().get(file.stem) == file
    return (file if is_bundled else file.resolve(), kernel.same_as) if kernel.same_as_file else None


def select(specs: Iterable[str], start: StartJob) -> list[Selection]:
    """The files that the specs name. None of those is imported yet, so a slip is reported at once."""
    return [selection for spec in split_specs(specs) for selection in _select(spec, start)]


def split_specs(specs: Iterable[str]) -> list[str]:
    """Split comma lists, but not a path that has a comma in it."""
    is_path = os.path.exists  # unlike Path.exists, it takes a list that is too long for a file's name
    parts = [[spec] if is_path(_path_of(spec)[0]) and spec.strip() else spec.split(",") for spec in specs]
    if any(not any(part.strip() for part in each) for each in parts):
        raise BadInput(
            "--kernel is empty. Name a kernel, a file or a folder; `pybench list` shows the bundled ones"
        )
    return [part if Path(part).exists() else part.strip() for each in parts for part in each if part.strip()]


def portable_spec(spec: str) -> str:
    """`spec` with any path made relative to the working folder, for storing."""
    path, function = _path_of(spec)
    return os.path.relpath(path) + (f":{function}" if function else "") if path.is_absolute() else spec


def list_files(files: Iterable[Path], start: StartJob) -> dict[Path, list[KernelInfo]]:
    """Each file's kernels. A worker imports each user's file, so that a bad one harms no other."""
    distinct, bundled = list(dict.fromkeys(files)), set(bundled_files().values())
    started = {
        file: start(Job("pybench.runners.worker.listing:list_kernels", file=str(file)))
        for file in distinct
        if file not in bundled
    }
    listed = {}
    for file in distinct:
        try:
            entries = started[file].result() if file in started else _describe_bundled(file)
            listed[file] = [KernelInfo(entry["function"], file, **entry) for entry in entries]
        except JobFailed as failure:
            listed[file] = [KernelInfo(file.stem, file, "", failure=failure)]
    return listed


def _describe_bundled(file: Path) -> list[dict[str, Any]]:
    from pybench.runners.worker.listing import describe
    from pybench.runners.worker.user_files import import_file, kernels_in

    sources = {str(file): read_source(file)}
    return [
        describe(name, kernel, sources, str(file)) for name, kernel in kernels_in(import_file(file)).items()
    ]


def _path_of(spec: str) -> tuple[Path, str | None]:
    match = re.fullmatch(r"(.+\.py)::?\s*(\w+(?:\.\w+)*)", spec, re.IGNORECASE | re.DOTALL)
    text, function = (match[1], match[2]) if match else (spec, None)
    path = Path(os.path.expanduser(text))  # noqa: PTH111 - Path.expanduser raises for an unknown user
    return path if os.path.exists(path) else Path(str(path).replace("\\", "/")), function  # noqa: PTH110


def _select(spec: str, start: StartJob) -> list[Selection]:
    bundled, (path, function) = bundled_files(), _path_of(spec)
    name = spec.lower().replace("-", "_")
    if name == "all":
        return [Selection(file) for file in bundled.values()]
    if name in bundled:
        return [Selection(bundled[name])]
    if path.is_file():
        return [Selection(path.resolve(), function)]
    if path.is_dir():
        return [Selection(file, may_be_empty=True) for file in _kernel_files(path.resolve())]
    if address := as_address(spec):
        return [Selection(*locate(address, start), address=address)]
    if path.suffix == ".py" or "/" in spec:
        beside = [str(path.with_name(file.name)) for file in path.parent.glob("*.py")]
        raise unknown("kernel file or folder", str(path), beside, "It does not exist.")
    nearby = [*bundled, *(file.name for file in Path().glob("*.py"))]
    advice = "`pybench list` shows the bundled ones; give your own as FILE.py or package.module:NAME."
    raise unknown("kernel", spec, nearby, advice)


def _kernel_files(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        is_environment = [name for name in folders if Path(parent, name, "pyvenv.cfg").exists()]
        folders[:] = sorted(name for name in folders if name[0] not in "._" and name not in is_environment)
        files = (Path(parent, name) for name in sorted(names) if name.endswith(".py") and name[0] not in "._")
        yield from filter(_may_hold_kernels, files)


def _may_hold_kernels(file: Path) -> bool:
    """Importing runs a file, so a folder's other scripts are left alone. A broken file earns its row."""
    try:
        tree = ast.parse(read_source(file))
    except (OSError, SyntaxError, ValueError):
        return True
    for node in ast.walk(tree):
        is_imported = isinstance(node, ast.alias) and node.name == "kernel"
        called = node.func if isinstance(node, ast.Call) else None
        if is_imported or "kernel" in (getattr(called, "id", None), getattr(called, "attr", None)):
            return True
    return False


def _chosen(selection: Selection, kernels: list[KernelInfo]) -> list[KernelInfo]:
    is_listed = any(kernel.failure or kernel.function == selection.function for kernel in kernels)
    if selection.function and not is_listed and defines(selection.file, selection.function):
        raise not_marked(f"{os.path.relpath(selection.file)}:{selection.function}")
    if not kernels and not selection.may_be_empty:
        raise BadInput(
            f"{selection.file.name} defines no kernel. Mark a function with @kernel(inputs=...), "
            "or let `pybench capture` write a kernel file"
        )
    if selection.function is None:
        return kernels
    if kernels[0].failure:
        return [replace(kernels[0], name=selection.function, function=selection.function)]
    if chosen := [kernel for kernel in kernels if kernel.function == selection.function]:
        return chosen
    raise unknown(f"kernel in {selection.file.name}:", selection.function, [k.function for k in kernels])


def _with_distinct_names(kernels: list[KernelInfo]) -> list[KernelInfo]:
    names = Counter(kernel.name for kernel in kernels)
    files = Counter((kernel.file.name, kernel.name) for kernel in kernels if not kernel.is_bundled)

    def distinct(kernel: KernelInfo) -> str:
        if names[kernel.name] == 1 or kernel.is_bundled:
            return kernel.name
        is_clear = files[kernel.file.name, kernel.name] == 1
        return f"{kernel.file.name if is_clear else os.path.relpath(kernel.file)}:{kernel.name}"

    final: dict[object, str] = {(kernel.file, kernel.function): distinct(kernel) for kernel in kernels}
    return [replace(k, name=distinct(k), same_as=final.get(_original_of(k), k.same_as)) for k in kernels]
