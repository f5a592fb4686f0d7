"""The ways to run a kernel. Each takes a function and arguments, and gives a callable and its notes."""

from functools import partial

from pybench.runners.adapter import Build
from pybench.runners.adapters.numba.adapter import NumbaAdapter
from pybench.runners.adapters.numpy import NumpyAdapter
from pybench.runners.adapters.packing import Packing
from pybench.runners.adapters.source.convention import TranslatedCall
from pybench.runners.adapters.source.listing import Listing
from pybench.runners.adapters.source.target import Target
from pybench.runners.adapters.source.translation import translate
from pybench.runners.registry import load_adapter
from support import build_with, request_for


def compiled(framework, function, args):
    adapter = _UnstoredNumba() if framework == "numba" else load_adapter(framework)
    built = build_with(Packing(adapter), function, *args)

    def call(*others):
        # A build for lengths that were measured on the first arguments holds for no others.
        is_measured = getattr(getattr(built.compiled, "convention", None), "measured_on", None)
        fitting = build_with(Packing(adapter), function, *others) if is_measured else built
        return _call(fitting.compiled, *others)

    return call, built.build.notes


class _UnstoredNumba(NumbaAdapter):
    """Unoptimised code is built twice as fast, but holds this process's addresses: it cannot be stored."""

    def build(self, request, folder):
        from pybench.runners.adapters.numba.compiling import compile_kernel

        self.product = compile_kernel(request)
        return Build(notes=self.product.notes)

    def load(self, request, folder):
        return TranslatedCall(self.product.result.entry_point, self.product.convention, request)


def interpreted(target, function, args, **fields):
    """The translation for Numba or Pythran is plain Python, which runs at once."""
    request = request_for(function, *args, **fields)
    return partial(_call, Packing(_Interpreted(target)).load(request, None)), ()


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
    # What `export` and `compile` build: no check may break the translation, or stop where NumPy goes on.
    "numba-python-checked": partial(interpreted, Target("numba"), checked=True),
}
