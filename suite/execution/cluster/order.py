"""What passes between the client and an agent: an order one way, lines of JSON the other."""

import io
import pickle
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pybench.runners.failures import Status
from pybench.suite.errors import JobFailed
from pybench.suite.execution.cluster.sent_files import SentFiles
from pybench.suite.execution.execute import Effort
from pybench.suite.planning.options import RunOptions
from pybench.suite.planning.plan import PlannedCase
from pybench.suite.records import Case, Measurement, Process


@dataclass(frozen=True)
class Order:
    cases: Sequence[PlannedCase]
    earlier: Sequence[Measurement]
    """What this host has already measured of these groups."""
    sent: SentFiles
    options: RunOptions
    effort: Effort
    cache_salt: str
    """One for the whole run, so that --no-cache still builds a kernel once on each host."""
    cache_limit: int

    def to_bytes(self) -> bytes:
        stream = io.BytesIO()
        pickler = pickle.Pickler(stream, protocol=5)
        pickler.dispatch_table = {JobFailed: lambda error: (JobFailed, (error.status, str(error), error.log))}
        pickler.dump(self)
        return stream.getvalue()


def decode_measurement(fields: Mapping[str, Any]) -> Measurement:
    """The inverse of `asdict`, after a trip through JSON."""
    nested = {
        "case": Case(*fields["case"]),
        "status": Status(fields["status"]),
        "processes": tuple(Process(**process) for process in fields["processes"]),
    }
    return Measurement(**{**fields, **nested})
