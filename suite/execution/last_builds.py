"""Which build served a case last time.

Only a worker can compute a build's key, and starting one just for that costs as much as a quick timing.
So the first process that times a case is told of its last build, and checks the key on the way. This is a
guess and no more: a wrong one costs a process, never a stale build.
"""

import contextlib
import hashlib
from functools import cache
from pathlib import Path

from pybench.suite.cache import cache_root
from pybench.suite.execution.workers import Workers
from pybench.suite.planning.environments import versions_in
from pybench.suite.planning.plan import PlannedCase
from pybench.suite.planning.variants import variant_fingerprint


class LastBuilds:
    def __init__(self, workers: Workers) -> None:
        self._workers, self._versions = workers, cache(versions_in)

    def recall(self, planned: PlannedCase) -> str | None:
        """The name of its folder, if that is still there."""
        try:
            return self._link(planned).resolve(strict=True).name
        except OSError:
            return None

    def remember(self, planned: PlannedCase, folder: str) -> None:
        with contextlib.suppress(OSError):  # another run was quicker, or the file system has no links
            link = self._link(planned)
            link.unlink(missing_ok=True)
            link.symlink_to(Path(folder).name)

    def _link(self, planned: PlannedCase) -> Path:
        code = planned.kernel.code, variant_fingerprint(planned.variant)
        parts = (
            planned.case,
            code,
            self._versions(planned.options.python),
            planned.options.seed,
            self._workers.salt,
        )
        return cache_root() / "builds" / f"{hashlib.sha256(repr(parts).encode()).hexdigest()[:32]}.link"
