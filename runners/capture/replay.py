"""`pybench.Captured`: a call that `pybench capture` has kept."""

import importlib
import json
import pickle
import re
import sys
import zipfile
from collections.abc import Sequence
from pathlib import Path
from types import FunctionType, ModuleType
from typing import IO, Any

from pybench.kernels.definition import Call
from pybench.runners.capture.functions import find_function
from pybench.runners.capture.keeping import FORMAT
from pybench.runners.capture.script import Script
from pybench.runners.failures import Failure

_AGAIN = "Capture it again"


class Captured:
    """`function` as it is defined today, and the `arguments()` of one call of it.

    `home` is the module or the script that defines `name`. `script` is one whose classes or functions are
    among the arguments, and `path` has the folders to import from. These and `data` start at the folder of
    `kernel_file`. The data is a pickle, so trust it as you would code.
    """

    def __init__(
        self, kernel_file: str, home: str, name: str, data: str, *, script: str = "", path: Sequence[str] = ()
    ) -> None:
        here = Path(kernel_file).parent
        folders = (str((here / folder).resolve()) for folder in path)
        sys.path.extend(folder for folder in folders if folder not in sys.path)
        self._data = here / data
        with self._open() as archive:
            self._contents = json.loads(archive.read("call.json"))
            if self._contents["format"] > FORMAT:
                raise Failure(f"{data} is from a newer pybench. Upgrade pybench")
            for each in self._contents["modules"]:  # now, so that a check or a cluster knows of them
                importlib.import_module(each)
            script = script or (home if self._contents["script"] else "")
            self._script = self._script_in(here / script) if script else None
            self._restore_globals(archive)
        module = self._module(self._contents["script"] if home == script else home)
        if (function := find_function(vars(module), name)) is None:
            error = self._script and self._script.errors.get(name.partition(".")[0])
            cause = f"cannot define {name} ({error!r})" if error else f"no longer defines {name}"
            raise Failure(f"{home} {cause}. {_AGAIN}")
        self.function: FunctionType = function

    def arguments(self) -> Call:
        """A new copy each time."""
        with self._open() as archive, archive.open("arguments") as stream:
            unpickler = _Unpickler(stream, self)
            values = [(keyword, unpickler.load()) for keyword in self._contents["keywords"]]
        return Call(
            tuple(value for keyword, value in values if keyword is None),
            {keyword: value for keyword, value in values if keyword is not None},
        )

    def _open(self) -> zipfile.ZipFile:
        try:
            return zipfile.ZipFile(self._data)
        except (OSError, zipfile.BadZipFile) as error:
            cause = getattr(error, "strerror", None) or error
            raise Failure(f"{self._data} cannot be read ({cause}). Restore it, or capture again") from error

    def _script_in(self, file: Path) -> Script:
        if not file.is_file():
            raise Failure(f"{file} is missing. Correct its path in the kernel file")
        return Script(file.resolve(), re.sub(r"\W", "_", self._data.stem), self._contents["made"])

    def _restore_globals(self, archive: zipfile.ZipFile) -> None:
        """A definition may need a variable, and a variable a definition. So each is tried until it works."""
        waiting, errors = list(self._contents["globals"]), list[Exception]()
        for _ in range(3):
            if self._script:
                self._script.define()
            errors.clear()
            for module, name in list(waiting):
                try:
                    with archive.open(f"globals/{module}/{name}") as stream:
                        setattr(self._module(module), name, _Unpickler(stream, self).load())
                    waiting.remove([module, name])
                except AttributeError as error:
                    errors.append(error)
        if waiting:
            raise Failure(f"the global {waiting[0][1]} cannot be restored ({errors[0]}). {_AGAIN}")

    def _module(self, name: str) -> ModuleType:
        is_script = self._script and name == self._contents["script"]
        return self._script.module if self._script and is_script else importlib.import_module(name)


class _Unpickler(pickle.Unpickler):
    def __init__(self, stream: IO[bytes], call: Captured) -> None:
        super().__init__(stream)
        self._call = call

    def find_class(self, module: str, name: str) -> Any:
        is_script = module == self._call._contents["script"]
        return super().find_class(self._call._module(module).__name__ if is_script else module, name)
