"""A variant's options and passes."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from jax.extend.mlir import ir
from jax.extend.mlir.dialects import stablehlo

from jax_support import floats
from pybench.runners.adapters.jax.compilation import Compilation
from pybench.runners.failures import Failure, Wrong
from support import agrees, build, request_for

EXAMPLE = runpy.run_path(str(Path(__file__).parents[4] / "examples/passes/jax_passes.py"))


def damped(x, steps):
    for _ in range(steps):
        x[1:] = np.sin(x[:-1]) * 2 + 1
        if x[2] > 2:
            x /= 3


def sine_to_cosine(module):
    for sine in EXAMPLE["operations"](module, "stablehlo.sine"):
        with ir.InsertionPoint(sine), sine.location:
            sine.results[0].replace_all_uses_with(stablehlo.cosine(sine.operands[0]))
        sine.erase()


def notes(**fields):
    found = agrees("jax", damped, floats(8), 3, **fields).build
    return "; ".join([*found.notes, *(f"warning: {warning}" for warning in found.warnings)])


def test_unroll_leaves_no_loop_and_says_so():
    assert "loops unrolled" in notes(options={"unroll": True})
    for unroll in (True, False):
        compilation = Compilation(request_for(damped, floats(8), 3, options={"unroll": unroll}))
        assert ("stablehlo.while" in compilation.lowered.as_text()) != unroll


def test_eager_is_right_and_never_passes_for_compiled():
    assert "not compiled" in notes(options={"eager": True})


def test_fastmath_reaches_xla_and_leaves_numpys_subnormals_alone(tmp_path):
    request = request_for(damped, floats(8), 3, options={"fastmath": True})
    Compilation(request, {"xla_dump_to": str(tmp_path)})
    assert any(
        "xla_cpu_enable_fast_math: true" in file.read_text() for file in tmp_path.glob("*debug_options")
    )
    assert notes(options={"fastmath": True}) == ""
    assert np.array([1e-310])[0] * 1.5 > 0


def test_an_xla_option_that_changes_nothing_earns_a_warning():
    assert "warning" not in notes(options={"xla_disable_hlo_passes": ["fusion", "algsimp"]})
    assert "xla_disable_hlo_passes changed nothing" in notes(options={"xla_disable_hlo_passes": "fuison"})


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"options": {"unrol": True}}, "unrol is neither ours nor XLA's.*did you mean unroll"),
        ({"options": {"unroll": 3}}, "Use true or false"),
        ({"options": {"xla_cpu_prefer_vector_width": "wide"}}, "Correct the variant's options"),
        ({"options": {"eager": True, "fastmath": True}}, "no meaning with eager"),
        ({"options": {"eager": True}, "passes": (sine_to_cosine,)}, "eager has none"),
        ({"passes": (lambda module: 1 / 0,)}, r"the pass <lambda> failed \(ZeroDivisionError"),
    ],
)
def test_a_bad_variant_is_explained_in_one_line(fields, message):
    with pytest.raises(Failure, match=f"^jax: .*{message}.*$"):
        build("jax", damped, floats(8), 3, **fields)


def test_a_pass_changes_its_own_build_and_no_other():
    assert notes() == ""
    rewritten = build("jax", damped, floats(8), 3, passes=(sine_to_cosine,))
    assert rewritten.build.notes == ("pass sine_to_cosine applied",)
    with pytest.raises(Wrong):
        rewritten.check(floats(8), 3)
    assert notes() == ""


def test_a_pass_that_changes_nothing_earns_a_warning():
    assert "warning: the pass powers_by_square_root changed nothing" in notes(
        passes=(EXAMPLE["powers_by_square_root"],)
    )


def test_the_example_pass_replaces_half_integer_powers_and_no_others():
    def powers(x, single):
        for _ in range(2):
            x += x**-1.5 + single**2.5 + x**0.3
        return x

    args, passes = (floats(9) + 2, floats(9, dtype=np.float32) * 0 + 4), (EXAMPLE["powers_by_square_root"],)
    agrees("jax", powers, *args, passes=passes)
    assert (
        Compilation(request_for(powers, *args, passes=passes)).lowered.as_text().count("stablehlo.power") == 1
    )
