"""What --scheduler names: an address, or the file in which a scheduler leaves its address."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

from pybench.suite.errors import BadInput

DEFAULT_WAIT_SECONDS = 30.0
_ADDRESS = re.compile(r"(?:[a-z][a-z0-9+]*://)?(?:[\w.-]+|\[[0-9a-f:.]+\]):([0-9]{1,5})", re.IGNORECASE)
_EXAMPLE = "such as tcp://head-node:8786"


@dataclass(frozen=True)
class Scheduler:
    name: str
    """As it was typed. It is shown, and never stored."""
    wait: float = DEFAULT_WAIT_SECONDS
    """The seconds to wait for the scheduler and a first worker, and for either when it is lost."""

    def __post_init__(self) -> None:
        if "://" in self.name or re.search(r"@[^/]*:[0-9]+$", self.name):
            _checked(self.name, "--scheduler")
        elif not self.name.strip() or Path(self.name).is_dir():
            raise BadInput(f"--scheduler takes an address, {_EXAMPLE}, or a scheduler file")

    def address(self) -> str | None:
        """None while the file is not there: a job script starts its scheduler in the background."""
        if "://" in self.name or _ADDRESS.fullmatch(self.name):
            return _checked(self.name, "--scheduler")
        try:
            text = Path(self.name).expanduser().read_bytes()
            return _checked(json.loads(text)["address"], self.name) if text else None
        except FileNotFoundError:
            return None
        except BadInput:
            raise
        except (OSError, ValueError, KeyError, TypeError, RuntimeError) as error:
            raise BadInput(
                f"{self.name} is not a readable scheduler file. "
                f"Give the one that `dask scheduler --scheduler-file` wrote, or an address, {_EXAMPLE}"
            ) from error


def _checked(address: str, origin: str) -> str:
    """A refused address is not repeated, since it may hold a password."""
    if "@" in address:
        raise BadInput(f"{origin}: Dask takes no user or password in an address. Use TLS certificates")
    address = address.strip().rstrip("/")
    if not (match := _ADDRESS.fullmatch(address)) or not 0 < int(match[1]) < 65536:
        raise BadInput(f"{origin}: an address has a host and a port, {_EXAMPLE}")
    return address
