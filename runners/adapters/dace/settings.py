"""Imports DaCe, with settings that depend on nothing in the user's home or working folder."""

import os
from pathlib import Path
from typing import Any

from pybench.runners.adapters.dace.internals import make_constants_sortable
from pybench.runners.adapters.reporting import import_framework

_SETTINGS = {
    "progress": False,
    "store_history": False,
    "compiler.allow_view_arguments": True,  # layouts are checked when a call is prepared
    "instrumentation.report_each_invocation": False,
}


def import_dace(toolchain_folder: Path) -> Any:
    os.environ["DACE_BUILD_CACHE_DIR"] = str(toolchain_folder.absolute() / "dace")
    dace = import_framework("dace", "'dace>=2.0.0b2'")
    _restore_defaults(dace.Config, dace.Config.get_metadata()["required"], ())
    for key, value in _SETTINGS.items():
        dace.Config.set(*key.split("."), value=value)
    make_constants_sortable(dace.symbolic)
    return dace


def _restore_defaults(config: Any, schema: dict[str, Any], path: tuple[str, ...]) -> None:
    """Undo .dace.conf and DACE_* variables, which the build cache knows nothing of."""
    for key, entry in schema.items():
        if entry["type"] == "dict":
            _restore_defaults(config, entry.get("required", {}), (*path, key))
        elif "default" in entry:
            config.set(*path, key, value=entry.get(f"default_{os.uname().sysname}", entry["default"]))
