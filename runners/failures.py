"""The ways in which a case ends without a time."""

from enum import StrEnum


class Status(StrEnum):
    OK = "ok"
    WRONG = "wrong"
    UNSUPPORTED = "unsupported"
    UNAVAILABLE = "unavailable"
    ERROR = "error"
    TIMEOUT = "timeout"


class Failure(Exception):
    """One line for the user (the thing, the cause, the next step), and the full output for a log."""

    status = Status.ERROR

    def __init__(self, message: str, log: str = "") -> None:
        super().__init__(message)
        self.log = log


class Wrong(Failure):
    """The answer differs from NumPy's, or there is no answer to check."""

    status = Status.WRONG


class Unsupported(Failure):
    """This framework cannot express this kernel. A fault in our own translation is not this."""

    status = Status.UNSUPPORTED


class Unavailable(Failure):
    """The framework, its compiler or the device is missing."""

    status = Status.UNAVAILABLE


class OtherBuildNeeded(Failure):
    """The build does not hold for these arguments, though they are of its types. Nothing has run."""
