import subprocess
import sys

import pytest

from pybench.suite.errors import BadInput


def test_the_page_goes_into_the_folder_by_default_and_names_no_path(results, tmp_path):
    results.add(results.timed(1.0))
    outcome = results.command(results.folder)
    assert outcome.exit_code == 0 and "report.html" in outcome.stdout
    assert str(tmp_path) not in (results.folder / "report.html").read_text()


def test_a_file_of_a_run_stands_for_the_run(results):
    folder = results.add(results.timed(1.0), finished=False)
    assert "unfinished" in results.command(folder / "summary.csv").stderr
    assert (folder / "report.html").is_file()


def test_a_run_in_which_everything_failed_has_a_report(results):
    results.add(results.failed("error", "jax", "it raised"), results.failed("timeout", "dace", "it hung"))
    for name in ("report.html", "report.md"):
        assert "it hung" in results.write(name).read_text()


def test_markdown_has_the_verdicts_and_keeps_text_as_text(results):
    name = "<b>a|b</b> @you"
    results.add(results.timed(4.0, kernel=name), results.timed(1.0, "jax", kernel=name))
    results.add(results.timed(2.0, "jax", kernel=name), results.failed("wrong", "dace", "x\ny", kernel=name))
    text = results.write("deep/er/comment.MD").read_text()
    subject = r"| &lt;b&gt;a\|b&lt;/b&gt; @&#8203;you | N=100 |"
    assert f"{subject} 4.00 s | 2.00× (2.00 s, fastest) | wrong |" in text
    assert f"{subject} dace | wrong | x y |" in text
    assert f"{subject} jax | slower | 2.00×" in text
    assert "<b>" not in text


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["results", "--output", "report.pdf"], "must end in .html or .md"),
        (["results", "--output", "results/run1/summary.csv"], "must end in .html or .md"),
        (["results", "--output", "results/run1/run.json/report.md"], "cannot write"),
        (["results/run2"], "no measured case"),
        (["elsewhere"], "does not exist"),
    ],
)
def test_bad_usage_is_named_and_writes_nothing(results, tmp_path, arguments, complaint):
    results.add(results.timed(1.0))
    results.add(finished=False)
    before = set(tmp_path.rglob("*"))
    with pytest.raises(BadInput, match=complaint):
        results.command(*arguments)
    assert set(tmp_path.rglob("*")) == before


def test_listing_the_command_imports_nothing_heavy():
    code = "import sys, pybench.cli; print(*{'jinja2', 'pandas', 'matplotlib'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-P", "-c", code], text=True).strip() == ""
