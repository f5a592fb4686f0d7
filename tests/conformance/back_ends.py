"""The ways to run a kernel. Each takes a function and arguments, and gives a callable and its notes."""

from functools import partial

from pybench.runners.adapters.numpy import NumpyAdapter
from pybench.runners.adapters.packing import Packing
from pybench.runners.adapters.source.convention import TranslatedCall
from pybench.runners.adapters.source.listing import Listing
from pybench.runners.adapters.source.target import Target
from pybench.runners.adapters.source.translation import translate
from support import build, request_for


def compiled(framework, function, args):
    built = build(framework, function, *args)

    def call(*others):
        # A build for lengths that were measured on the first arguments holds for no others.
        is_measured = getattr(getattr(built.compiled, "convention", None), "measured_on", None)
        return _call(build(framework, function, *others).compiled if is_measured else built.compiled, *others)

    return call, built.build.notes


def interpreted(target, function, args):
    """The translation for Numba or Pythran is plain Python, which runs at once."""
    return partial(_call, Packing(_Interpreted(target)).load(request_for(function, *args), None)), ()


class _Interpreted(NumpyAdapter):
    def __init__(self, target):
        self.target = target

    def load(self, request, folder):
        translation, namespace = translate(request, self.target), {"prange": range}
        exec(Listing.of(translation.module).text, namespace)
        return TranslatedCall(namespace[translation.entry.name], translation.convention, request)


def _call(loaded, *args):
    prepared = loaded.prepare(args)
    return loaded.outputs(prepared, loaded.call(prepared)).returned


BACK_ENDS = {
    "jax": partial(compiled, "jax"),
    "numba": partial(compiled, "numba"),
    "pythran": partial(compiled, "pythran"),
    "dace": partial(compiled, "dace"),
    "numba-python": partial(interpreted, Target("numba")),
    "pythran-python": partial(interpreted, Target("pythran")),
    "pythran-python-thorough": partial(interpreted, Target("pythran", thorough=True)),
}
