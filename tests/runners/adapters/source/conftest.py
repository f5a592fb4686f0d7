"""A translation is plain Python, so most rules are checked by running it, with no compiler."""

import runpy
import textwrap
from dataclasses import dataclass

import pytest

from pybench.runners.adapter import Build
from pybench.runners.adapters.source.convention import TranslatedCall
from pybench.runners.adapters.source.listing import Listing
from pybench.runners.adapters.source.target import Target
from pybench.runners.adapters.source.translation import translate
from support import Built, request_for


@dataclass
class Translated:
    source: str
    notes: str


@pytest.fixture
def translated():
    """Translates, and checks that the translation gives NumPy's answer."""

    def run(function, *args, compiler="numba", **target):
        request = request_for(function, *args)
        translation = translate(request, Target(compiler, **target))
        source, namespace = Listing.of(translation.module).text, {"prange": range}
        exec(source, namespace)
        call = TranslatedCall(namespace[translation.entry.name], translation.convention, request)
        Built(function, Build(), call).check(*args)
        return Translated(source, "; ".join(translation.notes))

    return run


@pytest.fixture
def written(tmp_path):
    """The function with this body, from a real file whose line 3 is the body's first."""

    def write(parameters, body):
        lines = textwrap.indent(textwrap.dedent(body).strip(), "    ")
        path = tmp_path / f"kernel{len(list(tmp_path.iterdir()))}.py"
        path.write_text(f"import math, numpy as np\ndef kernel({parameters}):\n{lines}\n")
        return runpy.run_path(str(path))["kernel"]

    return write
