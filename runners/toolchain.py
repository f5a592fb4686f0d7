"""The C++ compiler that Pythran and DaCe share."""

import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from pybench.runners.failures import Unavailable

_FLAG_VARIABLES = ("CC", "CXX", "CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS", "CPATH", "LIBRARY_PATH")


def cxx_command(framework: str) -> list[str]:
    """The compiler that CXX names, as a command with an absolute path."""
    named = os.environ.get("CXX", "").strip() or "g++"
    words = [named] if shutil.which(named) else shlex.split(named)
    found = shutil.which(words[0])
    if found is None:
        raise Unavailable(f"{framework}: no C++ compiler found (CXX={named}). Install g++ or set CXX.")
    return [str(Path(found).absolute()), *words[1:]]


def cxx_version(framework: str) -> str:
    command = cxx_command(framework)
    try:
        answer = subprocess.run([*command, "--version"], capture_output=True, text=True, check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        raise Unavailable(
            f"{framework}: the C++ compiler does not run (CXX={shlex.join(command)}). "
            "Install g++ or set CXX.",
            log=str(error),
        ) from error
    return answer.stdout.partition("\n")[0]


def cxx_identity(framework: str) -> str:
    """All that the environment adds to a C++ build, for a cache key."""
    flags = [os.environ.get(name, "") for name in _FLAG_VARIABLES]
    return repr((cxx_command(framework), cxx_version(framework), flags))


def add_own_tools_to_path() -> None:
    """Let builds find the cmake and ninja installed beside us when the environment is not activated."""
    own = dict.fromkeys([sysconfig.get_path("scripts"), str(Path(sys.executable).parent)])
    os.environ["PATH"] = os.pathsep.join([*own, os.environ.get("PATH", os.defpath)])
