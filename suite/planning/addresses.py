"""`--kernel package.module:NAME`, and what to say of a function that is not marked."""

import ast
import re
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from pybench.runners.worker.decoding import read_source
from pybench.runners.worker.job import Job
from pybench.suite.errors import BadInput, JobFailed, unknown

_DOTTED = r"[^\W\d]\w*(?:\.[^\W\d]\w*)*"


def as_address(spec: str) -> str | None:
    """`module:NAME`, if that is what `spec` is. `FILE.py:NAME` is not."""
    match = re.fullmatch(rf"({_DOTTED})::?\s*({_DOTTED})", spec)
    return f"{match[1]}:{match[2]}" if match and not match[1].lower().endswith(".py") else None


def locate(address: str, start: Callable[[Job], Future[Any]]) -> tuple[Path, str]:
    """The file that defines the kernel, and its name there. A worker does the importing."""
    module, _, name = address.partition(":")
    try:
        found = start(Job("pybench.runners.worker.addresses:locate", function=address)).result()
    except JobFailed as failure:
        raise BadInput(f"{module} cannot be imported: {failure}") from failure
    match found.get("missing"):
        case "module":
            is_file = Path(f"{module}.py").is_file()
            advice = (
                f"Write {module}.py:{name}" if is_file else "Install it, or start from the folder above it"
            )
            raise BadInput(f"there is no module {found['name']} here, in src/, or installed. {advice}")
        case "function":
            raise unknown(f"function in {module}:", name, found["known"])
        case "inputs":
            raise not_marked(address)
        case "code":
            raise BadInput(f"{address} is not a function. Name one, or a method as Class.method")
        case "home":
            raise BadInput(f"{address} is marked inside a function. Mark it at the top level of a module")
    return Path(found["file"]), found["function"]


def not_marked(address: str) -> BadInput:
    return BadInput(
        f"{address} has no inputs. Record those of a real call with `pybench capture {address} -- python "
        "SCRIPT.py` (or `-- pytest`), or mark it with @kernel(inputs=lambda rng: (...))"
    )


def defines(file: Path, name: str) -> bool:
    """Whether it has such a function or method, marked or not."""
    scope: Any = ast.parse(read_source(file))
    for part in name.split("."):
        scope = next((node for node in getattr(scope, "body", ()) if getattr(node, "name", "") == part), None)
    return isinstance(scope, ast.FunctionDef)
