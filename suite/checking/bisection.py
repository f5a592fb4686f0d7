"""`pybench bisect`: the first slow commit, found with the statistics of `check --against`."""

import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from pybench.suite import git
from pybench.suite.checking.against import Cases, Project
from pybench.suite.checking.comparison import Comparison
from pybench.suite.checking.sides import Side
from pybench.suite.checking.statistics import Verdict
from pybench.suite.errors import BadInput, Exit
from pybench.suite.execution.progress import Progress
from pybench.suite.execution.workers import open_workers
from pybench.suite.planning.options import RunOptions
from pybench.suite.planning.settings import Settings
from pybench.suite.store.format import LOG_MARK
from pybench.suite.store.writer import new_run_folder
from pybench.suite.text import counted

Compare = Callable[[str, str], Comparison]
"""Measures an older and a newer commit."""

_ATTEMPTS = 2
_COMMITS_KEPT = 3  # written out at once: each may hold much data


@dataclass(frozen=True)
class Finding:
    code: Exit
    conclusion: str
    comparison: Comparison | None = None
    """The one that the conclusion rests on."""
    commit: str | None = None


def bisect(
    good: str, bad: str, options: RunOptions, settings: Settings, output: Path | None, progress: Progress
) -> Finding:
    root, first, last = git.repository_root(), git.resolve_commit(good), git.resolve_commit(bad)
    if len(line := git.line_between(first, last)) < 2:
        problem = "the same commit as" if line else "no ancestor of"
        raise BadInput(
            f"--good {good} is {problem} --bad {bad}. Name an earlier commit; in a shallow clone, fetch more"
        )
    with open_workers(options, settings, progress) as workers:
        project = Project(options, settings, workers, progress, root)
        if failed := next((each.kernel for each in project.cases if each.kernel.failure), None):
            raise BadInput(
                f"{failed.file.name} fails in the working tree, which names the cases: {failed.failure}"
            )
        commits = _Commits(project, output or workers.scratch, progress)
        progress.say(f"there are {counted(len(line) - 1, 'commit')} after {good}")
        whole = _settled(commits.compare, first, last)
        if not whole.having(Verdict.SLOWER):
            if _is_slower(whole) is False:
                return Finding(Exit.OK, f"Nothing got slower from {good} to {bad}.", whole)
            return Finding(Exit.NOTHING_TO_JUDGE, f"Cannot tell if anything got slower: {_why(whole)}", whole)
        commits.follow(whole)
        return find_culprit(line, commits.compare)


def find_culprit(line: Sequence[str], compare: Compare) -> Finding:
    """If that is a merge, the search goes on in the branch that it brought in."""
    finding = search(line, compare)
    if finding.commit is None:
        return finding
    mainline = line[line.index(finding.commit) - 1]
    for tip in (parent for parent in git.parents_of(finding.commit) if parent != mainline):
        branch = git.line_between(git.fork_point(mainline, tip), tip)
        if len(branch) > 1 and _is_slower(_settled(compare, branch[0], tip)):
            return find_culprit(branch, compare)
    return finding


def search(line: Sequence[str], compare: Compare) -> Finding:
    """`line` is oldest first, and its last commit is slower than its first.

    Only a commit that is slower than its parent, in a measurement made for that alone, is ever named.
    """
    end, attempts = len(line) - 1, _ATTEMPTS
    is_slow: dict[int, bool | None] = {0: False, end: True}
    while True:
        slow = min(number for number in is_slow if is_slow[number])
        fast = max(number for number in is_slow if is_slow[number] is False and number < slow)
        if untried := [number for number in range(fast + 1, slow) if number not in is_slow]:
            # The middle of those left, not of the range: failing commits tend to come in a row.
            number = untried[len(untried) // 2]
            is_slow[number] = _is_slower(_settled(compare, line[0], line[number]))
            continue
        if slow - fast > 1:
            span = f"{line[fast][:10]}..{line[slow][:10]}"
            why = "all but the last of them fail or give no verdict"
            return Finding(
                Exit.NOTHING_TO_JUDGE, f"Cannot tell which of the {slow - fast} commits in {span}: {why}."
            )
        step = _settled(compare, line[fast], line[slow])
        if _is_slower(step):
            return Finding(Exit.REGRESSION, f"The first slow commit is {line[slow]}", step, line[slow])
        if not (attempts := attempts - 1):
            return Finding(
                Exit.NOTHING_TO_JUDGE,
                f"Cannot tell: the threshold is crossed at {line[slow][:10]}, but it is not that much slower "
                "than its parent. The slow-down may have come in small steps: try a lower --threshold.",
                step,
            )
        for number in {fast, slow} - {0, end}:  # noise may have misled the search at one of these two
            del is_slow[number]


def _settled(compare: Compare, old: str, new: str) -> Comparison:
    for _ in range(_ATTEMPTS):
        comparison = compare(old, new)
        if comparison.having(Verdict.SLOWER) or not comparison.having(Verdict.INCONCLUSIVE):
            break
    return comparison


def _is_slower(comparison: Comparison) -> bool | None:
    """None unless a case is slower, or every case that could be is known not to be."""
    if comparison.having(Verdict.SLOWER):
        return True
    return None if comparison.exit_code(strict=True) or comparison.having(Verdict.NEW) else False


def _why(comparison: Comparison) -> str:
    unjudged = (j for j in comparison.judgements if j.remark and j.verdict is not Verdict.SKIPPED)
    if comparison.obstacle or not (worst := next(unjudged, None)):
        return comparison.conclusion()
    return f"{worst.subject}: {worst.verdict}: {worst.remark.partition(LOG_MARK)[0]}"


class _Commits:
    def __init__(self, project: Project, output: Path, progress: Progress) -> None:
        self._project, self._output, self._progress = project, output, progress
        self._cases, self._is_following = project.cases, False
        self._sides: dict[str, tuple[Side, Cases]] = {}

    def follow(self, comparison: Comparison) -> None:
        """From now on, measure only the cases that got slower."""
        slower = {judgement.case.in_plan for judgement in comparison.having(Verdict.SLOWER)}
        self._cases, self._is_following = [each for each in self._cases if each.case.in_plan in slower], True

    def compare(self, old: str, new: str) -> Comparison:
        title = f"{new[:10]} against {old[:10]}"
        try:
            sides = self._side(old), self._side(new)
        except git.GitFailed as error:
            comparison = Comparison(title, obstacle=str(error))
        else:
            comparison = self._project.compare(
                *sides, new_run_folder(self._output), title, "bisect"
            ).comparison
        timed = {judgement.case.in_plan for judgement in comparison.judgements if judgement.ratio}
        if self._is_following and len(timed) < len(self._cases) and _is_slower(comparison) is False:
            comparison = Comparison(title, obstacle="A case that got slower is missing from one of them.")
        ratios = [judgement.ratio.value for judgement in comparison.judgements if judgement.ratio]
        verdict = {True: "slower", False: "not slower", None: "no verdict"}[answer := _is_slower(comparison)]
        self._progress.say(
            f"{title}: {verdict} ({_why(comparison) if answer is None else f'{max(ratios):.2f}×'})"
        )
        return comparison

    def _side(self, commit: str) -> tuple[Side, Cases]:
        if not (known := self._sides.pop(commit, None)):
            side = self._project.side(commit, self._project.today.options.python)
            known = side, self._project.cases_on(side, self._cases, lends_tracked=True)
        self._sides[commit] = side, cases = known
        if len(self._sides) > _COMMITS_KEPT and (tree := self._sides.pop(next(iter(self._sides)))[0].tree):
            shutil.rmtree(tree.folder, ignore_errors=True)
        return side, {each: cases[each] for each in self._cases if each in cases}
