"""Finds out early that an output cannot be written, before minutes are spent on what goes in it."""

import os
from pathlib import Path

from pybench.suite.errors import BadInput


def require_writable(file: Path, option: str) -> None:
    nearest = next(place for place in (file, *file.absolute().parents) if place.exists())
    if not os.access(nearest, os.W_OK) or (nearest != file and not nearest.is_dir()):
        raise BadInput(f"cannot write {file}. Choose another {option}")
