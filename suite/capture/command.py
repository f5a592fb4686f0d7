"""Runs the user's command as their shell would, with the recorder in every Python that it starts."""

import contextlib
import os
import shlex
import signal
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

from pybench.runners import capture
from pybench.suite.cache import cache_root
from pybench.suite.errors import BadInput

# Python imports sitecustomize as it starts. This one then makes way for any that it has hidden.
_SITECUSTOMIZE = """\
import importlib.util, os, sys

sys.path[:] = [entry for entry in sys.path if entry != os.path.dirname(__file__)]
own = sys.modules.pop(__name__)
try:
    if importlib.util.find_spec(__name__):
        importlib.import_module(__name__)
finally:
    sys.modules.setdefault(__name__, own)
    if sys.version_info >= (3, 11):
        spec = importlib.util.spec_from_file_location("_pybench_capture", {package!a})
        sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        importlib.import_module(spec.name + ".recorder").Recorder({spool!a}, {named!a}, {folder!a}).start()
"""


def run_command(command: Sequence[str], named: Sequence[str], spool: Path) -> tuple[int, float]:
    """Its exit code, which is negative for a signal, and its seconds. The reports are left in `spool`."""
    (startup := spool / "startup").mkdir()
    settings = {"package": capture.__file__, "spool": str(spool), "named": list(named), "folder": os.getcwd()}  # noqa: PTH109
    (startup / "sitecustomize.py").write_text(_SITECUSTOMIZE.format(**settings))
    environment = dict(os.environ)
    if environment.get("MPLCONFIGDIR") == str(cache_root() / "matplotlib"):  # ours, and not the program's
        del environment["MPLCONFIGDIR"]
    environment["PYTHONPATH"] = os.pathsep.join(filter(None, (str(startup), environment.get("PYTHONPATH"))))
    start = time.perf_counter()
    try:
        process = subprocess.Popen(command, env=environment, close_fds=False)
    except OSError as error:
        advice = f"python {shlex.join(command)}" if command[0].endswith(".py") else "python SCRIPT.py"
        raise BadInput(
            f"cannot run {command[0]}: {error.strerror}. Give a command such as {advice}"
        ) from error

    def pass_on(number: int, _: object) -> None:
        if number != signal.SIGINT or not _is_in_foreground():  # Ctrl-C has reached it already
            process.send_signal(number)

    numbers = [
        n for n in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP) if signal.getsignal(n) != signal.SIG_IGN
    ]
    handlers = {number: signal.signal(number, pass_on) for number in numbers}
    try:
        return process.wait(), time.perf_counter() - start
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


def _is_in_foreground() -> bool:
    for stream in (0, 1, 2):
        with contextlib.suppress(OSError):
            return os.tcgetpgrp(stream) == os.getpgrp()
    return False
