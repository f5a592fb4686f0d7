import contextlib
import json
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cli_support import REPOSITORY
from pybench.suite.errors import BadInput
from pybench.suite.planning.settings import Thresholds, load_settings, read_settings

SEEDED = settings(derandomize=True, database=None, deadline=None)
FULL = """\
# Réglages
[run]
kernels = ['bench\\k.py', "heat3d, more.py:f"]
frameworks = "JAX, DaCe"
timeout = "2 min"
Memory-Limit = "8G"
[check]
threshold = "12,5%"
compile_threshold = 50
[check.kernels.heat3d]
threshold = 25
[cache]
limit = "1 GB"
[variants."JAX:mine"]
options = { unroll = true }
passes = ["passes.py:rewrite"]
"""


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def load(text, name="pybench.toml", encoding="utf-8"):
    Path(name).write_bytes(text.encode(encoding))
    return load_settings()


def test_every_setting_is_read_as_people_type_it():
    loaded = load(FULL)
    run = loaded.run
    assert (run.kernels, run.frameworks) == (("bench/k.py", "heat3d", "more.py:f"), ("jax", "dace"))
    assert (run.timeout, run.memory_limit, loaded.cache_limit) == (120, 8 << 30, 1 << 30)
    assert loaded.thresholds_for("heat3d") == Thresholds(0.25, 0.5, None)
    assert loaded.thresholds_for("other") == Thresholds(0.125, 0.5, None)
    mine = loaded.variants["jax:mine"]
    assert (mine.options, mine.passes) == ({"unroll": True}, [str(Path.cwd() / "passes.py:rewrite")])
    assert "numba:parallel" in loaded.variants


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_settings_saved_on_windows_or_pasted_from_a_page_are_the_same(encoding):
    assert load(FULL.replace("\n", "\r\n").replace(" = ", "\xa0=\xa0"), encoding=encoding) == load(FULL)


def test_pyproject_holds_the_same_settings_and_pybench_toml_wins():
    nested = re.sub(r"(?m)^\[", "[tool.pybench.", FULL)
    assert load("not even TOML", "pyproject.toml").thresholds == Thresholds()
    assert load(f'[project]\nname = "x"\n{nested}', "pyproject.toml") == load(FULL) == load(nested)
    assert load("[check]\nthreshold = 7").thresholds.time == 0.07


def test_settings_above_count_only_within_a_repository_and_their_paths_start_at_them(monkeypatch):
    load(FULL)
    Path("sub").mkdir()
    monkeypatch.chdir("sub")
    assert load_settings().run.kernels == ()
    Path("../.git").mkdir()
    assert load_settings().run.kernels == ("../bench/k.py", "heat3d", "../more.py:f")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[check]\ntreshold = 5", "unknown setting 'check.treshold'. Did you mean check.threshold"),
        ("[chek]\nthreshold = 5", "Did you mean check"),
        ("[run]\nthreshold = 5", "Did you mean check.threshold"),
        ("threshold = 5", r"Move it under \[check\]"),
        ("[check.kernels.a]\nmemory = 5", "Did you mean check.kernels.a.memory_threshold"),
        ("[check]\nthreshold = 5\nThreshold = 6", "set twice"),
        ("[check]\nthreshold = -5", "takes a percentage above 0"),
        ("[check]\nthreshold = true", "takes a percentage above 0"),
        ("[run]\nmemory_limit = 8", "with its unit"),
        ("[run]\nkernels = 5", "takes text or a list"),
        ("[check]\n[tool.pybench.run]", "only some of its headings"),
        ('[variants."jaxx:a"]', "Did you mean jax"),
        ("[variants.mine]", "framework:name"),
        ('[variants."jax:a"]\noption = {}', "Did you mean .*options"),
        ('[variants."jax:a"]\npasses = ["p.py"]', "my_passes.py:rewrite"),
        ('[run]\nkernels = "C:\\Users\\k.py"', "line 2.*single quotes"),
        ("[run]\nkernels = “k.py”", "line 2.*straight quotes"),
    ],
)
def test_a_slip_is_named_with_its_file_and_the_way_out(text, message):
    with pytest.raises(BadInput, match=f"pybench.toml.*{message}"):
        load(text)


def test_the_examples_in_the_docs_are_valid():
    pages = [
        (REPOSITORY / "docs" / name).read_text(encoding="utf-8") for name in ("settings.md", "ci-checks.md")
    ]
    examples = re.findall(r"```toml\n(.*?)```", "".join(pages), re.DOTALL)
    defaults = load("")
    assert examples
    assert all(load(example) != defaults for example in examples)


keys = st.sampled_from(
    [
        *(
            "run",
            "check",
            "variants",
            "tool",
            "tool.pybench",
            "cache.limit",
            "check.threshold",
            "check.kernels",
        ),
        *(f"run.{key}" for key in ("kernels", "frameworks", "timeout", "memory_limit")),
        *(f'variants."jax:a".{key}' for key in ("options", "passes", "source")),
        "check.kernels.a.threshold",
    ]
)
scalars = (
    st.text(max_size=6) | st.integers() | st.booleans() | st.sampled_from(["a.py", "", "x" * 300])
).map(json.dumps) | st.sampled_from(["nan", "inf", "1e308", "0.5", "2027-01-05", "{}", "{ a = 2027-01-05 }"])


@settings(SEEDED, max_examples=300)
@given(key=keys, value=scalars | st.lists(scalars, max_size=2).map(lambda items: f"[{', '.join(items)}]"))
def test_any_value_is_refused_or_gives_usable_settings(tmp_path_factory, key, value):
    file = tmp_path_factory.getbasetemp() / "any.toml"
    file.write_text(f"{key} = {value}")
    with contextlib.suppress(BadInput):
        loaded = read_settings(file)
        assert 0 < loaded.thresholds_for("a").time < float("inf")
        assert 0 < (loaded.run.timeout or 1) < float("inf")
        assert all(loaded.run.kernels)
        json.dumps([variant.options for variant in loaded.variants.values()])


@SEEDED
@given(percent=st.integers(1, 99_999), form=st.sampled_from(["{}", '"{}"', '"{}%"', '" {} % "']))
def test_a_threshold_is_a_percentage_however_it_is_written(tmp_path_factory, percent, form):
    file = tmp_path_factory.getbasetemp() / "percent.toml"
    file.write_text(f"check.threshold = {form.format(percent / 100)}")
    assert read_settings(file).thresholds.time == pytest.approx(percent / 10_000)
