"""Why a construct cannot be lowered, in kinds that tell a loop what else to try."""

from pybench.runners.compiler.interpreter.frames import Refusal


class Inexpressible(Refusal):
    pass


class NotConstant(Inexpressible):
    """A value must be known when compiling. Unrolling the loops around it may make it so."""


class Unstable(Inexpressible):
    """A variable is of one kind on one path and of another on the next. It may settle after an iteration."""


class SometimesNone(Unstable):
    """Lowering can start again, with a flag that says whether the variable `name` is None."""

    def __init__(self, message: str, name: str) -> None:
        super().__init__(message)
        self.name = name
