import os
import subprocess
import sys
from pathlib import Path

import pytest

from jax_support import floats
from pybench.runners.adapters.jax import devices
from pybench.runners.failures import Unavailable
from support import build

ON_THREE_DEVICES = """
import numpy as np
from pybench.runners.adapters.jax.devices import describe_devices
from support import agrees

def double(x):
    x *= 2
    return x.sum(), 7

for options in ({}, {"eager": True}):
    compiled = agrees("jax", double, np.ones(4), device_index=2, options=options).compiled
    prepared = compiled.prepare((np.ones(4),))
    placed = [array.device.id for array in prepared.inputs]
    print(placed, [array.device.id for array in compiled.call(prepared)])
print([(name, is_right) for name, _, is_right in describe_devices()])
"""


def double(x):
    return x * 2


def test_data_and_work_are_on_the_chosen_device_and_each_device_is_described(tmp_path):
    (tmp_path / "script.py").write_text(ON_THREE_DEVICES)
    variables = {
        "JAX_NUM_CPU_DEVICES": "3",
        "JAX_PLATFORMS": "cpu",
        "PYTHONPATH": str(Path(__file__).parents[3]),
    }
    done = subprocess.run(
        [sys.executable, tmp_path / "script.py"],
        env=os.environ | variables,
        capture_output=True,
        text=True,
        check=False,
    )
    described = str([(f"cpu:{index}", True) for index in range(3)])
    assert done.stdout.splitlines() == ["[2] [2, 2]", "[2] [2, 2]", described], done.stderr


@pytest.mark.parametrize(
    ("fields", "message"),
    [({"platform": "ipu"}, "no ipu device"), ({"device_index": 99}, "no device cpu:99")],
)
def test_a_missing_device_is_unavailable(fields, message):
    with pytest.raises(Unavailable, match=message):
        build("jax", double, floats(3), **fields)


def test_a_device_that_draws_other_numbers_fails_the_threefry_check(monkeypatch):
    monkeypatch.setattr(devices, "_KNOWN_DRAWS", devices._KNOWN_DRAWS[::-1])
    assert not any(is_right for _, _, is_right in devices.describe_devices())
