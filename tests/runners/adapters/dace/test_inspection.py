import json

import numpy as np

from pybench.runners.adapters.dace.adapter import DaceAdapter
from support import request_for


def waves(x, steps):
    sines = np.sin(x)
    for _ in range(steps):
        x += sines[::-1]
    return x * 2.0


def line(offset):
    return f"test_inspection.py:{waves.__code__.co_firstlineno + offset}"


def prepared(**fields):
    adapter, request = DaceAdapter(), request_for(waves, np.ones((300, 200)), 3, **fields)
    adapter.set_up(request)
    return adapter, request


def test_inspect_shows_each_stage_and_the_line_behind_a_buffer(tmp_path):
    adapter, request = prepared()
    found = adapter.inspect(request, tmp_path)
    assert tuple(found.stages) == adapter.stages
    assert line(1) in found.stages["source"]
    assert json.loads(found.stages["sdfg"])["type"] == "SDFG"
    assert "#pragma omp parallel for" in found.stages["cpp"]
    assert all(found.stage_seconds[stage] > 0 for stage in ("trace", "lower", "optimise", "back end"))
    assert [(x.shape, x.location) for x in found.buffers] == [([300, 200], line(1))]
    assert found.temporary_bytes == 300 * 200 * 8
    assert found.flops is None


def test_profile_gives_each_map_its_line_and_adds_up_its_executions(tmp_path):
    adapter, request = prepared(options={"auto_optimize": False})
    found = adapter.profile(request, tmp_path)
    regions = {region.name: (region.location, region.count) for region in found.regions}
    assert regions["map sin"] == (line(1), 1)
    assert regions["map add"] == (line(3), 3)
    assert 0 < sum(region.seconds for region in found.regions) <= found.seconds
    assert (request.args[0] == 1).all()
