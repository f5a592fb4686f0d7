"""The results of timed blocks, and how they are stored as an ordinary run.

Numeric labels become a case's params and the other labels its framework, so the command line's plots draw
the methods side by side, against the numbers. run.json keeps the labels exactly.
"""

import hashlib
import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pybench.suite.api.results import Results, Row, execution_times
from pybench.suite.errors import BadInput
from pybench.suite.labels import Labels, beside, describe, is_number, plain
from pybench.suite.planning.options import RunOptions
from pybench.suite.planning.sizes import ONLY_SIZE, format_params
from pybench.suite.records import BENCHMARK_COMMAND, Case, Measurement, Run, RunInfo
from pybench.suite.store.format import INFO
from pybench.suite.store.writer import save_run
from pybench.suite.tables.model import Table
from pybench.suite.tables.results import spread_cell
from pybench.suite.text import format_bytes, format_seconds, one_line

if TYPE_CHECKING:
    from matplotlib.figure import Figure

KERNEL = "benchmark"


@dataclass(frozen=True)
class TimedBlock:
    labels: Labels
    measurement: Measurement
    first_run_s: float
    source: str
    facts: dict[str, Any]

    @property
    def spread(self) -> str:
        cell = spread_cell(self.measurement)
        return cell.text if cell.number else ""


class BlockResults(Results):
    _choices = ("x", "y", "by", "reference", "figsize")

    def __init__(self, blocks: Sequence[TimedBlock] = (), info: RunInfo | None = None) -> None:
        self._blocks, self._info = list(blocks), info

    def __len__(self) -> int:
        return len(self._blocks)

    def to_dicts(self) -> list[Row]:
        taken = {name for block in self._blocks for name in block.labels}
        return [beside(block.labels, taken, _fields(block)) for block in self._blocks]

    def _table(self) -> Table:
        blocks = self._blocks
        names = list(dict.fromkeys(name for block in blocks for name in block.labels))
        numeric = [name for name in names if all(is_number(block.labels.get(name, 0)) for block in blocks)]
        figures: dict[str, Callable[[TimedBlock], str]] = {
            "median": lambda block: format_seconds(block.measurement.median_s),
            "spread": lambda block: block.spread,
            "first run": lambda block: format_seconds(block.first_run_s),
            "compile": _compile_cell,
            "temporaries": lambda block: format_bytes(size) if (size := block.facts.get("temp_size")) else "",
        }
        rows = (
            [
                *(str(plain(block.labels.get(name, ""))) for name in names),
                *(cell(block) for cell in figures.values()),
            ]
            for block in blocks
        )
        remarks = [
            f"{describe(block.labels) or f'block {number}'}: {block.measurement.notes}"
            for number, block in enumerate(blocks, 1)
            if block.measurement.notes
        ]
        return Table([*names, *figures], rows, [*numeric, *figures], remarks)

    def _drawings(self, **choices: Any) -> list[Callable[[], "Figure"]]:
        from pybench.suite.plots.blocks import draw_blocks

        blocks = [(b.labels, replace(b.measurement, first_call_s=b.first_run_s)) for b in self._blocks]
        return [partial(draw_blocks, blocks, **choices)]

    def _save_as(self, folder: Path) -> None:
        from pybench.suite.planning.provenance import describe_run

        cases = _distinct_cases(self._blocks)
        source = "\n\n".join(dict.fromkeys(block.source for block in self._blocks))
        records = [
            {
                "labels": {name: plain(v) for name, v in b.labels.items()},
                "first_run_s": b.first_run_s,
                "source": b.source,
                "facts": b.facts,
            }
            for b in self._blocks
        ]
        code = hashlib.sha256(source.encode(errors="replace")).hexdigest()[:16]
        info = replace(
            self._info or describe_run([], RunOptions(), folder, BENCHMARK_COMMAND),
            finished=True,
            validated=False,
            planned=len(cases),
            kernels={KERNEL: {"function": KERNEL, "code": code, "source": source, "blocks": records}},
        )
        stored = [
            replace(block.measurement, case=case) for block, case in zip(self._blocks, cases, strict=True)
        ]
        save_run(folder, info, stored)


def stored_blocks(run: Run) -> list[TimedBlock]:
    try:
        return [
            TimedBlock(
                {n: plain(v) for n, v in r["labels"].items()},
                measurement,
                float(r["first_run_s"]),
                r["source"],
                dict(r["facts"]),
            )
            for r, measurement in zip(run.info.kernels[KERNEL]["blocks"], run.measurements, strict=True)
        ]
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise BadInput(f"{run.folder / INFO} is damaged: it lacks the blocks' labels. Restore it") from error


def _fields(block: TimedBlock) -> Row:
    measurement = block.measurement
    return {
        "median_execution_time": measurement.median_s,
        "execution_times": execution_times(measurement),
        "first_execution_time": block.first_run_s,
        **block.facts,
        "notes": measurement.notes,
    }


def _compile_cell(block: TimedBlock) -> str:
    is_unjitted = block.facts.get("jitted") is False
    return "not jitted" if is_unjitted else format_seconds(block.facts.get("compilation_time"))


def _distinct_cases(blocks: Sequence[TimedBlock]) -> list[Case]:
    """A run holds each case once, and reads a framework's name in lower case."""
    cases, taken = [], set()
    for block in blocks:
        numbers = {name: plain(v) for name, v in block.labels.items() if name.isidentifier() and is_number(v)}
        others = {name: value for name, value in block.labels.items() if name not in numbers}
        params, wanted = (
            format_params(numbers),
            one_line(describe(others)) or ("jax" if block.facts else "python"),
        )
        names = itertools.chain([wanted], (f"{wanted} #{number}" for number in itertools.count(2)))
        name = next(name for name in names if (name.lower(), params) not in taken)
        taken.add((name.lower(), params))
        case = block.measurement.case
        cases.append(case._replace(kernel=KERNEL, framework=name, size=params or ONLY_SIZE, params=params))
    return cases
