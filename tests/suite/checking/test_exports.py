import json
from pathlib import Path
from xml.etree import ElementTree

import pytest
from stored_runs import command, failed, store, timed

from pybench.suite.checking.compare import compare_runs
from pybench.suite.errors import BadInput
from pybench.suite.planning.settings import Settings
from pybench.suite.plots.ratios import ratio_plot
from pybench.suite.store.reader import load_run

HOSTILE = "a|<b>$\\frac$ [bold]\x1b\n@x"


@pytest.fixture(autouse=True)
def two_runs(project):
    store("old", timed(1, "slow"), timed(1, "same"), timed(1, "unsure", processes=1), timed(1, HOSTILE))
    new = [timed(2, "slow"), timed(1, "same"), timed(1.2, "unsure", processes=1)]
    store("new", *new, failed("wrong", HOSTILE, message=HOSTILE))


def test_json_holds_each_verdict_and_the_exit_code():
    assert command("compare", "old", "new", "--json", "out/check.json").code == 3
    record = json.loads(Path("out/check.json").read_text())
    assert record["exit_code"] == 3
    assert [case["verdict"] for case in record["cases"]] == ["failed", "slower", "inconclusive", "unchanged"]
    slow = record["cases"][1]
    assert slow["interval"][0] < slow["ratio"] == pytest.approx(2)
    assert (slow["kernel"], slow["old"], slow["threshold_percent"]) == ("slow", 0.99, 10)


@pytest.mark.parametrize(("options", "failures", "skipped"), [((), "1", "1"), (("--strict",), "2", "0")])
def test_junit_has_a_test_for_each_case(options, failures, skipped):
    command("compare", "old", "new", "--junit", "check.xml", *options)
    suite = ElementTree.parse("check.xml").find("testsuite")
    counts = {"tests": "4", "failures": failures, "errors": "1", "skipped": skipped}
    assert suite.attrib == {"name": "pybench", **counts}
    assert "2.00×" in suite.find("testcase[@classname='pybench.slow']/failure").get("message")


def test_junit_fails_when_there_is_nothing_to_judge():
    assert command("compare", "old", store("other", timed(1)), "--junit", "check.xml").code == 4
    assert "Nothing to judge" in ElementTree.parse("check.xml").find(".//error").get("message")


def test_markdown_is_appended_to_the_step_summary_with_names_as_text(monkeypatch):
    Path("step.md").write_text("An earlier step\n")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", "step.md")
    command("compare", "old", "new", "--markdown", "check.md")
    markdown = Path("check.md").read_text(encoding="utf-8")
    assert Path("step.md").read_text(encoding="utf-8") == f"An earlier step\n\n{markdown}"
    table = [line.replace("\\|", "") for line in markdown.splitlines() if line.startswith("|")]
    assert [line.count("|") for line in table] == [9] * 6
    assert not any(raw in markdown for raw in ("<b>", "\x1b", "@x"))


def test_markdown_of_a_huge_check_fits_in_a_comment():
    many = store("many", *(timed(1, f"k{i}", processes=1) for i in range(1000)))
    command("compare", many, many, "--markdown", "check.md")
    markdown = Path("check.md").read_text(encoding="utf-8")
    assert len(markdown) < 65_536
    assert "800 better cases not shown" in markdown


def test_a_step_summary_that_cannot_be_written_leaves_the_verdict_standing(monkeypatch):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", "old")
    outcome = command("compare", "old", "new")
    assert outcome.code == 3
    assert "warning: old was not written" in outcome.output


@pytest.mark.parametrize("options", [("--json", "old/run.json/check.json"), ("--plot", "ratios.gif")])
def test_a_file_that_cannot_be_written_is_refused_up_front(options):
    with pytest.raises(BadInput, match=options[0]):
        command("compare", "old", "new", *options)


def test_the_plot_shows_each_ratio_worst_first():
    command("compare", "old", "new", "--plot", "ratios.png")
    assert Path("ratios.png").read_bytes().startswith(b"\x89PNG")
    (axes,) = ratio_plot(compare_runs(load_run(Path("old")), load_run(Path("new")), Settings(), "")).axes
    texts = [text.get_text() for text in axes.texts]
    assert texts == ["failed", "2.00× slower", "1.20× inconclusive", "1.00× unchanged"]
    points = [line.get_xdata()[0] for line in axes.lines if line.get_marker() == "o"]
    assert points == pytest.approx([2, 1.2, 1])


def test_markdown_fits_a_comment_however_long_the_names_and_messages():
    store("long", *(failed("error", f"{'é|' * 300}{number}", message="<&>" * 600) for number in range(300)))
    command("compare", "old", "long", "--markdown", "check.md")
    text = Path("check.md").read_text()
    assert (
        len(text.encode()) <= 65_536 and f"- {304 - text.count('| failed |')} better cases not shown" in text
    )
    assert text.count("| failed |") > 3
