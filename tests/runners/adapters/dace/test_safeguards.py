import numpy as np

from pybench.runners.adapters.dace.adapter import DaceAdapter
from support import agrees, request_for


def test_fusion_keeps_the_first_value_of_an_array_that_is_then_partly_overwritten():
    def kernel(a):
        squares, rest = a * a, 1 - a
        shifted = squares - 0.03
        scaled = shifted * 0.9
        shifted[scaled > 0.6] = 0.1
        blend = rest * 0.5 + squares * 0.3
        rest[1:-1, 1:-1] = np.maximum(shifted[1:-1, 1:-1], blend[:-2, :-2]) - shifted.mean()
        return a + rest, scaled.max(axis=0)

    agrees("dace", kernel, np.random.default_rng(0).random((9, 9)))


def triangle(a, c):
    for i in range(len(c)):
        c[i, : i + 1] += a[: i + 1] @ a[i]


def test_each_thread_has_its_own_temporary_in_a_triangular_loop(tmp_path):
    adapter, request = DaceAdapter(), request_for(triangle, np.ones((9, 4)), np.ones((9, 9)))
    adapter.set_up(request)
    code = adapter.inspect(request, tmp_path).stages["cpp"]
    assert "#pragma omp parallel for" in code
    assert "tmp" in code
    assert "__state->" not in code
    assert "tmp" not in code.rpartition("void __program_kernel_internal")[2].partition("#pragma omp")[0]
