import time

import jax
import numpy as np
import pytest

from jax_support import floats
from pybench.runners.failures import Unsupported
from pybench.runners.measure.arguments import Snapshot
from pybench.runners.registry import load_adapter
from support import agrees, build, request_for


def scale_rows(a, steps, factor):
    for _ in range(steps):
        for i in range(1, len(a)):
            a[i] += factor * a[i - 1]
    return a.sum()


def test_arrays_and_scalars_are_run_time_arguments():
    built = agrees("jax", scale_rows, floats(6, 3), 2, 0.5)
    built.check(floats(6, 3, seed=1), 5, -0.25)
    assert not built.build.specialised


def test_a_scalar_that_decides_a_shape_specialises_the_build():
    def ramp(n):
        return np.arange(n) * 2

    assert agrees("jax", ramp, 5).build.specialised


def test_each_shape_and_layout_has_its_own_build():
    arrays = floats(4, 4), floats(4, 4, seed=1), floats(4, 5), np.asfortranarray(floats(4, 4))
    signatures = [load_adapter("jax").signature(request_for(scale_rows, a, 1, 1.0)) for a in arrays]
    assert signatures[0] == signatures[1]
    assert len(set(signatures)) == 3


def test_nothing_is_compiled_inside_a_call_even_for_a_fortran_array():
    args = np.asfortranarray(floats(6, 3)), 2, 0.5
    compiled, events = agrees("jax", scale_rows, *args).compiled, []
    prepared = compiled.prepare(Snapshot(args).fresh())

    def listener(event, seconds, **details):
        events.append(event)

    jax.monitoring.register_event_duration_secs_listener(listener)
    try:
        compiled.call(prepared)
        assert events == []
        jax.jit(lambda x: x + 1)(1.0)
        assert events
    finally:
        jax.monitoring.unregister_event_duration_listener(listener)


def test_a_changed_argument_is_updated_in_its_own_buffer_and_not_in_the_callers():
    memory = np.ones(72)
    start = -memory.ctypes.data % 64 // 8  # JAX would adopt memory that is aligned like this
    a = memory[start : start + 64].reshape(8, 8)
    compiled = build("jax", scale_rows, a, 1, 1.0).compiled
    prepared = compiled.prepare((a, 1, 1.0))
    address = prepared.inputs[0].unsafe_buffer_pointer()
    assert compiled.call(prepared)[0].unsafe_buffer_pointer() == address
    assert (a == 1).all()
    assert not compiled.repeatable


@pytest.mark.parametrize("order", ["C", "F"])
def test_the_callers_own_array_gets_the_new_values(order):
    def doubled(a):
        a *= 2
        return a

    a = np.asarray(floats(4, 3), order=order)
    compiled = build("jax", doubled, a).compiled
    prepared = compiled.prepare((a,))
    outputs = compiled.outputs(prepared, compiled.call(prepared))
    assert outputs.returned is outputs.arguments[0] is a
    assert (a == 2 * floats(4, 3)).all()


def test_a_build_is_rewritten_unless_jax_alone_would_do_the_same():
    def waves(x):
        return np.sin(x).sum()

    def positive(x):
        return x[x > 0].sum()

    assert not build("jax", waves, floats(5)).build.rewritten
    assert build("jax", positive, floats(5)).build.rewritten
    assert build("jax", scale_rows, floats(6, 3), 2, 0.5).build.rewritten


@pytest.mark.parametrize("options", [{}, {"eager": True}])
def test_a_result_never_shares_memory_that_jax_adopted(options):
    def copied(a):
        return a.copy()

    memory = np.ones(72)
    start = -memory.ctypes.data % 64 // 8
    compiled = build("jax", copied, a := memory[start : start + 64], options=options).compiled
    prepared = compiled.prepare((a,))
    assert not np.shares_memory(compiled.outputs(prepared, compiled.call(prepared)).returned, a)


class Pending:
    is_ready = False

    def block_until_ready(self):
        time.sleep(0.05)
        self.is_ready = True
        return self


def test_a_call_awaits_every_output_and_the_dispatch_time_awaits_none():
    def corner_and_square(a):
        return a[0, 0], a @ a

    compiled = agrees("jax", corner_and_square, floats(4, 4)).compiled
    assert compiled.transfer_seconds > 0
    prepared, outputs = compiled.prepare((floats(4, 4),)), [Pending(), Pending()]
    compiled.program = lambda *inputs: outputs
    compiled.call(prepared)
    assert all(output.is_ready for output in outputs)
    began = time.perf_counter()
    dispatch = compiled.dispatch_seconds(prepared)
    assert time.perf_counter() - began - dispatch >= 0.1


def test_the_program_does_not_grow_with_the_trip_count(tmp_path):
    def smooth(x):
        for i in range(1, len(x)):
            x[i] += x[:i].mean()

    adapter = load_adapter("jax")
    programs = [
        adapter.inspect(request_for(smooth, floats(n)), tmp_path).stages["jaxpr"] for n in (300, 9000)
    ]
    assert programs[0].count("=") == programs[1].count("=")


def test_data_that_breaks_an_assumption_is_unsupported_rather_than_wrong():
    def every(x, steps):
        return x[:: steps[0]].sum()

    built = agrees("jax", every, floats(9), np.array([2]))
    with pytest.raises(Unsupported, match=r"^test_adapter.py:\d+: .*step must be positive"):
        built.check(floats(9), np.array([-2]))
