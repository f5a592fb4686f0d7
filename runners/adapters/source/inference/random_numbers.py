"""np.random, which each compiler has with a generator of its own."""

from typing import Any

import numpy as np

from pybench.runners.adapters.source.frame import Frame
from pybench.runners.compiler.library.generators import ADVICE
from pybench.runners.failures import Unsupported

_SAME_ON_NUMBA = (
    "seed rand random random_sample randn standard_normal normal lognormal uniform exponential "
    "randint choice permutation shuffle poisson binomial"
)
"""These were compared with NumPy's after the same seed. Gamma and beta variates differ."""


class OtherRandomNumbers(Unsupported):
    """The compiler would take the kernel as it was written, and give another answer."""


def require_numpys_stream(frame: Frame, function: Any) -> None:
    owner, module = getattr(function, "__self__", None), str(getattr(function, "__module__", ""))
    if not (isinstance(owner, np.random.RandomState) or module.startswith("numpy.random")):
        return
    target = frame.target
    # In parallel, each of Numba's threads has a stream of its own.
    if not target.numba or target.parallel or function.__name__ not in _SAME_ON_NUMBA.split():
        reason = f"{target.compiler.title()} would not draw NumPy's numbers. {ADVICE}"
        raise OtherRandomNumbers(str(frame.unsupported(reason)))
