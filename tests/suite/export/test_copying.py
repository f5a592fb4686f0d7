"""The copy of the original does what the original does, without any of the user's modules."""

import importlib
import runpy
import sys
import textwrap

import pytest

from pybench.runners.adapters.spelling import module_text
from pybench.suite.export.copying import Copier

FILES = {
    "lab/__init__.py": "",
    "lab/units.py": """
        import enum, logging
        from collections import namedtuple
        from dataclasses import dataclass, field

        SCALE, log = 3, logging.getLogger("lab")
        Pair = namedtuple("Pair", "low high")

        class Edge(enum.Enum):
            OPEN, SHUT = 1, 2

        @dataclass(frozen=True)
        class Params:
            rate: float = 0.5
            edges: tuple[Edge, ...] = field(default=(Edge.SHUT,))

            @property
            def twice(self):
                return scaled(self.rate)

        def scaled(x):
            log.debug("scaling")
            return SCALE * x
    """,
    "lab/model.py": """
        import functools
        from math import sqrt as root
        import numpy as np
        from scipy.special import erf
        from pybench import kernel
        from . import units

        SCALE, TABLE, USUAL = 5, np.linspace(0, np.pi, 99), units.Params(0.25)

        def doubling(function):
            @functools.wraps(function)
            def wrapper(*args):
                return 2 * function(*args)
            return wrapper

        @doubling
        def scaled(x):
            return SCALE * units.scaled(x)

        @functools.lru_cache(maxsize=None)
        def count(n):
            return n and n + count(n - 1)

        shifted = functools.partial(lambda by, x: x + by, float("-inf"))

        @kernel(inputs=lambda rng: (2.0,))
        def model(x, params=USUAL, *, edge=units.Edge.OPEN):
            from .units import Pair
            SCALE = [root(SCALE) for SCALE in (4, 9)]
            return Pair(scaled(x), params.twice), params, edge, SCALE, erf(TABLE).sum(), count(4), shifted(x)
    """,
}


@pytest.fixture
def model(tmp_path, monkeypatch):
    (tmp_path / "lab").mkdir()
    for name, text in FILES.items():
        (tmp_path / name).write_text(textwrap.dedent(text))
    monkeypatch.syspath_prepend(tmp_path)
    yield importlib.import_module("lab.model").model
    for name in ("lab", "lab.model", "lab.units"):
        del sys.modules[name]


def test_functions_classes_and_data_of_several_files_become_one_module(model, tmp_path):
    copier = Copier(tmp_path, "constant")
    name = copier.named(model, "model")
    text = module_text("", copier.imports, *copier.definitions)
    (tmp_path / "copy_.py").write_text(text)
    assert not any(word in " ".join(copier.imports) for word in ("lab", "pybench"))
    assert repr(runpy.run_path(str(tmp_path / "copy_.py"))[name](2.0)) == repr(model(2.0))
