"""One-line news of work in progress."""

import sys

from pybench.suite.execution.progress import CaseLines
from pybench.suite.text import one_line


def tell(message: str) -> None:
    """A script's standard output is left to the script. A notebook would paint standard error red."""
    print(one_line(message), file=sys.stdout if "ipykernel" in sys.modules else sys.stderr, flush=True)


class Messages(CaseLines):
    def say(self, message: str) -> None:
        tell(message)
