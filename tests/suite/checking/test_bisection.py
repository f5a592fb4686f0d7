from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from stored_runs import case, command

from cli_support import write_kernels
from pybench.suite.checking.bisection import search
from pybench.suite.checking.comparison import Comparison, Judgement
from pybench.suite.checking.statistics import Interval, Verdict, decide
from pybench.suite.errors import BadInput

LINE = [f"commit{number}" for number in range(33)]


def comparing(seconds, slips=None):
    """`seconds` has each commit's time, or None if it fails. `slips` replace the verdicts of those calls."""
    calls = []

    def compare(old, new):
        before, after = (seconds[LINE.index(commit)] for commit in (old, new))
        verdict = decide(Interval(*[after / before] * 3), 0.1) if before and after else Verdict.FAILED
        verdict = (slips or {}).get(len(calls), verdict)
        calls.append(new)
        return Comparison("", (Judgement(case(), verdict),))

    compare.calls = calls
    return compare


@settings(derandomize=True, database=None, deadline=None)
@given(st.integers(1, 32), st.sets(st.integers(1, 31), max_size=12))
def test_failing_commits_are_skipped_and_only_a_failing_parent_or_culprit_hides_the_answer(step, failing):
    compare = comparing([None if n in failing else 1.25 if n >= step else 1 for n in range(33)])
    finding = search(LINE, compare)
    assert (finding.code, finding.commit) == ((4, None) if failing & {step - 1, step} else (1, LINE[step]))
    assert len(compare.calls) <= 7 + len(failing)


@pytest.mark.parametrize("slip", [Verdict.SLOWER, Verdict.UNCHANGED, Verdict.INCONCLUSIVE])
def test_one_wrong_or_unsure_verdict_does_not_change_the_answer(slip):
    for step in range(1, 33):
        for call in range(6):
            seconds = [1.25 if number >= step else 1 for number in range(33)]
            assert search(LINE, comparing(seconds, {call: slip})).commit == LINE[step]


def test_many_small_steps_have_no_culprit():
    finding = search(LINE, comparing([1.02**number for number in range(33)]))
    assert (finding.code, finding.commit) == (4, None)
    assert "small steps" in finding.conclusion


@pytest.fixture
def commit(git, project, bench):
    """The kernel file is not in git. It takes the seconds that its commit's library names."""
    git("init", "--initial-branch", "main")
    write_kernels(project / "k.py", "import lib\n@kernel(inputs=inputs)\ndef first(x): return x + 1\n")
    measure = bench._measurement

    def by_commit(planned, processes):
        bench.outcomes["first"] = float(Path(planned.origin.folder, "lib.py").read_text())
        return measure(planned, processes)

    bench._measurement = by_commit

    def commit(seconds):
        Path("lib.py").write_text(str(seconds))
        git("add", "lib.py")
        git("commit", "--allow-empty", "-m", f"Take {seconds} s")
        return git("rev-parse", "HEAD").strip()

    return commit


def test_the_culprit_is_found_inside_a_merged_branch_and_the_checkout_is_untouched(commit, git, snapshot):
    good = commit(1.0)
    git("checkout", "-b", "branch")
    _, culprit = commit(1.01), commit(1.3)
    git("checkout", "main")
    commit(1.0)
    git("merge", "--no-edit", "branch")
    before = snapshot(".")
    outcome = command("bisect", "--good", good, "-k", "k.py", "-f", "numpy")
    assert (outcome.code, outcome.last_line) == (1, f"The first slow commit is {culprit}")
    assert snapshot(".") == before
    assert command("bisect", "--good", good, "-k", "k.py", "-f", "numpy", "--threshold", "50").code == 0


def test_good_must_come_before_bad(commit):
    first, _ = commit(1), commit(2)
    for good, message in (("HEAD", "no ancestor of"), (first, "the same commit as")):
        with pytest.raises(BadInput, match=message):
            command("bisect", "--good", good, "--bad", first)
