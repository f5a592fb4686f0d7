"""np.random, which each compiler has with a generator of its own."""

from typing import Any

import numpy as np

from pybench.runners.adapters.source.frame import Frame


def require_numpys_stream(frame: Frame, function: Any) -> None:
    owner, module = getattr(function, "__self__", None), str(getattr(function, "__module__", ""))
    is_random = isinstance(owner, np.random.RandomState) or module.startswith("numpy.random")
    if is_random and frame.target.pythran:
        raise frame.unsupported("Pythran's random numbers are not NumPy's. Draw them in the inputs function")
