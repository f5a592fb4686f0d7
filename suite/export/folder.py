"""Puts an export in its place. It replaces only files that an earlier export wrote, and nobody has edited."""

import hashlib
import json
import shutil
from pathlib import Path, PurePosixPath

from pybench.suite.errors import BadInput
from pybench.suite.files import require_writable

_RECORD = "pybench-export.json"


def require_room(output: Path, name: str, files: tuple[str, ...] = ()) -> dict[str, str]:
    """Raises unless `files` may be written. Returns those of the earlier export, with their digests."""
    package = f"{name}_fast"
    require_writable(output / package / _RECORD, "--output")
    own = _recorded(output / package / _RECORD, name)
    for file in dict.fromkeys(
        [f"{package}.py", f"{package}/__init__.py", f"test_{package}.py", *own, *files]
    ):
        path = output / file
        if path.is_symlink() or (path.exists() and not (path.is_file() and _digest(path) == own.get(file))):
            cause = (
                "has been edited since it was exported"
                if file in own
                else "was not written by pybench export"
            )
            raise BadInput(f"{path} {cause}, so it is left alone. Move it away, or choose another --output")
    return own


def install(draft: Path, output: Path, name: str) -> None:
    paths = (path for path in sorted(draft.rglob("*")) if path.is_file() and "__pycache__" not in path.parts)
    new = {path.relative_to(draft).as_posix(): _digest(path) for path in paths}
    old = require_room(output, name, tuple(new))
    record = f"{name}_fast/{_RECORD}"
    (draft / record).write_text(json.dumps({"files": new}, indent=1) + "\n")
    # Renamed once all are there, so that a full disk changes nothing, and a library in use is not touched.
    staged = {file: (output / file).with_name(f".{PurePosixPath(file).name}.new") for file in (*new, record)}
    try:
        for file, place in staged.items():
            place.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(draft / file, place)
        for file, place in staged.items():
            place.replace(output / file)
        for file in old.keys() - new.keys():
            (output / file).unlink(missing_ok=True)
    except OSError as error:
        raise BadInput(f"cannot write to {output}: {error.strerror}. Choose another --output") from error
    finally:
        for place in filter(Path.exists, staged.values()):
            place.unlink()


def _recorded(record: Path, name: str) -> dict[str, str]:
    if not record.exists():
        return {}
    places = (f"{name}_fast", f"test_{name}_fast.py", f"test_{name}_fast_data")
    try:
        files: dict[str, str] = json.loads(record.read_bytes())["files"]
        if all(file.split("/")[0] in places and ".." not in file for file in files.keys()):  # noqa: SIM118
            return files
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        pass
    raise BadInput(f"{record} is not as pybench wrote it. Move that folder away, or choose another --output")


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
