import pickle

import numpy as np
import pytest

from pybench.runners.measure.arguments import Snapshot, exact_signature, type_signature

GRID = np.arange(24.0).reshape(4, 6)


@pytest.mark.parametrize("array", [GRID, np.asfortranarray(GRID), GRID[::2, 1::2], GRID[::-1]])
def test_copies_keep_the_layout_even_through_a_file(array):
    (copy,) = pickle.loads(pickle.dumps(Snapshot((array,)))).fresh()
    assert copy.strides == array.strides
    assert np.array_equal(copy, array) and not np.shares_memory(copy, array)


def test_arguments_that_overlap_still_overlap_in_a_copy():
    whole = np.zeros(6)
    left, right = Snapshot((whole[:4], whole[2:])).fresh()
    left[3] = 7
    assert right[1] == 7 and not whole.any()


def test_a_read_only_argument_stays_read_only():
    array = np.ones(3)
    array.flags.writeable = False
    assert not Snapshot((array,)).fresh()[0].flags.writeable


def test_only_what_was_written_counts_as_changed_and_is_restored_in_place():
    snapshot = Snapshot((np.array([np.nan]), np.zeros(2), [1], 3))
    args = snapshot.fresh()
    args[1][0] = -0.0
    args[2].append(2)
    assert snapshot.changed_in(args) == (1, 2)
    restored = snapshot.restore(args, (1, 2))
    assert snapshot.changed_in(restored) == () and restored[1] is args[1]


def test_a_type_signature_ignores_sizes_but_not_dtypes_layouts_or_overlaps():
    plain = (GRID, GRID.copy(), 1)
    larger = (np.ones((9, 9)), np.ones((9, 9)), 2)
    assert type_signature(plain) == type_signature(larger)
    assert exact_signature(plain) != exact_signature(larger)
    others = [(GRID, GRID, 1), (GRID, GRID.astype("f4"), 1), (GRID, GRID.copy("F"), 1), (*plain[:2], 1.0)]
    assert len({type_signature(args) for args in (plain, *others)}) == 5
