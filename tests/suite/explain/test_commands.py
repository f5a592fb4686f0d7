"""`inspect`, `profile` and `doctor`, with the real compilers."""

import json
import re

from cli_support import pybench, rows


def test_the_digest_shows_that_xla_materialises_every_gathered_slice(tmp_path):
    printed = pybench(tmp_path, "inspect", "--kernel", "gather", "--frameworks", "jax", "--size", "N=10")
    assert re.search(r"100 × (1 × )?100 × 100 +7.63 MB +10.0× +gather.py:\d+", printed)
    assert re.search(r"optimise +unknown", printed)


def test_two_variants_are_diffed(tmp_path):
    (tmp_path / "pybench.toml").write_text(
        '[variants."jax:nofusion"]\noptions = { xla_disable_hlo_passes = "fusion" }\n'
    )
    both = ("inspect", "--kernel", "twomaps", "--size", "S", "--frameworks", "jax,jax:nofusion")
    digest = pybench(tmp_path, *both)
    assert "stablehlo: identical" in digest and "\nhlo: differs" in digest
    assert "--- jax\n+++ jax:nofusion\n" in pybench(tmp_path, *both, "--stage", "HLO")


def test_the_translated_source_is_shown_for_every_framework(tmp_path):
    frameworks = ("--frameworks", "numpy,jax,numba")
    printed = pybench(tmp_path, "inspect", "-k", "go_fast", "--size", "S", *frameworks, "--stage", "source")
    sources = printed.split("==> ")[1:]
    assert len(sources) == 3 and all("tanh" in source for source in sources)


def test_a_profile_names_regions_in_a_table_a_csv_and_a_trace(tmp_path):
    frameworks = ("--frameworks", "numpy,jax,numba,dace:plain")
    printed = pybench(tmp_path, "profile", "--kernel", "twomaps", *frameworks, "--output", "out")
    regions = {}
    for file in (tmp_path / "out").glob("*.csv"):
        found = rows(file.parent, file.name)
        regions[found[0]["framework"]] = found
        events = json.loads(file.with_suffix(".json").read_text())["traceEvents"]
        assert {event["name"] for event in events if event["ph"] == "X"} == {row["region"] for row in found}
    assert {row["region"] for row in regions["numpy"]} == {"sine = np.sin(x)", "return sine * 2.0"}
    assert "fusion" in regions["jax"][0]["region"]
    assert len(regions["dace:plain"]) >= 2
    assert any("sin" in row["region"] and "twomaps.py" in row["location"] for row in regions["dace:plain"])
    assert [row["region"] for row in regions["numba"]] == ["whole call"]
    assert "numba gives no times inside this call" in printed and "page faults" in printed
    assert not (tmp_path / "results").exists()


def test_doctor_builds_with_what_is_there_and_gives_the_fix_for_what_is_missing(tmp_path):
    printed = pybench(tmp_path, "doctor", env={"CXX": "no-such-c++", "JAX_NUM_CPU_DEVICES": "2"})
    assert re.search(r"numba +ok +built a tiny kernel", printed)
    assert re.search(r"device cpu:1 +ok .*ThreeFry gives the known", printed)
    for subject in ("compiler", "pythran", "dace"):
        assert re.search(rf"{subject} +unavailable .*Install g\+\+", printed)
