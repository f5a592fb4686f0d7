import dace
import numpy as np
import pytest

from pybench.runners.failures import Failure, Unsupported
from support import Built, build

N = dace.symbol("N")


@dace.program
def port(a: dace.float64[N, N], x: dace.float64[N]):
    for i in dace.map[0:N]:
        x[i] += 1
    return a @ x


def original(a, x):
    x += 1
    return a @ x


@pytest.mark.parametrize("options", [{}, {"jit": True, "auto_optimize": False}])
def test_a_hand_port_is_compiled_as_it_is_written_for_its_own_arguments(options):
    args = np.arange(16.0).reshape(4, 4), np.arange(4.0)
    built = build("dace", port, *args, hand_port=True, options=options)
    assert built.build.specialised
    assert (built.build.notes, built.build.rewritten) == ((), False)
    against_numpy = Built(original, built.build, built.compiled)
    against_numpy.check(*args)
    with pytest.raises(Failure, match="does not hold"):
        against_numpy.check(np.eye(5), np.ones(5))


def test_a_port_declared_for_another_dtype_is_unsupported():
    with pytest.raises(Unsupported, match="a is declared float64 but is float32"):
        build("dace", port, np.eye(3, dtype=np.float32), np.ones(3), hand_port=True)


def unwrapped(x):
    x[:] = np.unwrap(x)


def test_a_call_back_into_python_is_never_built():
    with pytest.raises(Unsupported, match=r"test_as_written\.py:\d+: DaCe would call back into Python"):
        build("dace", unwrapped, np.ones(3), options={"translate": False})
