import numpy as np

from support import agrees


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
