import inspect

import numpy as np

from jax_support import floats
from pybench.kernels.basics import gather as bundled
from pybench.kernels.definition import kernel_of
from pybench.runners.registry import load_adapter
from support import request_for


def line_of(function, text):
    lines, first = inspect.getsourcelines(function)
    return first + next(number for number, line in enumerate(lines) if text in line)


def product_of_sines(a):
    sines = np.sin(a)
    return sines @ a


def test_the_digest_of_gather_shows_n_times_the_table_at_the_users_line(tmp_path):
    adapter, gather = load_adapter("jax"), kernel_of(bundled.gather).function
    weights, table, index = bundled.inputs(np.random.default_rng(0), N=6)
    inspection = adapter.inspect(request_for(gather, weights, table, index), tmp_path)
    largest, where = inspection.buffers[0], f"gather.py:{line_of(gather, 'table[index]')}"
    assert [length for length in largest.shape if length > 1] == [36, 100, 100]
    assert (largest.size_bytes, largest.location) == (6 * table.nbytes, where)
    assert inspection.temporary_bytes >= 6 * table.nbytes
    assert f"XLA materialises all of 36 × 100 × 100 at {where}: 6 times the memory" in " ".join(
        inspection.notes
    )
    assert tuple(inspection.stages) == adapter.stages
    assert inspection.stage_seconds["optimise"] is None
    assert inspection.code_bytes > 0


def test_eager_has_no_stage_after_the_jaxpr(tmp_path):
    request = request_for(product_of_sines, floats(3, 3), options={"eager": True})
    assert list(load_adapter("jax").inspect(request, tmp_path).stages) == ["source", "jaxpr"]


def test_a_profile_has_a_region_for_each_fused_operation_with_its_line(tmp_path):
    profile = load_adapter("jax").profile(request_for(product_of_sines, floats(200, 200)), tmp_path)
    lines = [line_of(product_of_sines, text) for text in ("np.sin", "@")]
    assert [region.location for region in profile.regions] == [f"test_inspection.py:{line}" for line in lines]
    assert all(0 < region.seconds <= profile.seconds for region in profile.regions)
