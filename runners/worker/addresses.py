"""Finds the kernel that `package.module:NAME` stands for."""

import importlib
import importlib.util
import inspect
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pybench.kernels.definition import kernel_of
from pybench.runners.worker.job import Job
from pybench.runners.worker.user_files import address_of, import_roots

_ABSENT = object()


def locate(job: Job, report_phase: Callable[[str], None]) -> dict[str, Any]:
    """For `job.function`: the `file` that defines it and its `function` there, or else what is `missing`."""
    report_phase("import")
    name, _, attribute = job.function.partition(":")
    sys.path.extend(map(str, import_roots()))
    try:
        module = importlib.import_module(name)
    except Exception as error:
        if isinstance(error, ModuleNotFoundError) and f"{name}.".startswith(f"{error.name}."):
            return {"missing": "module", "name": error.name}
        spec = importlib.util.find_spec(name)  # the kernel gets a row that says what is wrong with its file
        return {"file": spec and spec.origin, "function": attribute}
    value: object = module
    for part in attribute.split("."):
        value = getattr(value, part, _ABSENT)
    if value is _ABSENT:
        known = [key for key, each in vars(module).items() if callable(each) and not key.startswith("_")]
        return {"missing": "function", "known": known}
    if (definition := kernel_of(value)) is None:
        return {"missing": "inputs" if inspect.isroutine(value) or hasattr(value, "__wrapped__") else "code"}
    file, function = address_of(definition)
    return {"file": str(Path(file).resolve()), "function": function} if file else {"missing": "home"}
