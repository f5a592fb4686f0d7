"""The report as Markdown: what matters first, and the long tables folded away."""

from collections.abc import Iterator

from pybench.suite.report import tables
from pybench.suite.report.contents import MachineResults, Report, conditions_of
from pybench.suite.tables.formats import as_markdown, escape_markdown
from pybench.suite.tables.model import Table


def to_markdown(report: Report) -> str:
    tally = ", ".join(f"{count:,} {status}" for status, count in report.tally)
    blocks = [
        f"## pybench: {escape_markdown(report.title)}",
        f"{escape_markdown(report.scope)} Cases: **{tally}**.",
        "\n".join(f"> - {escape_markdown(caveat)}" for caveat in report.caveats),
        *(block for machine in report.machines for block in _machine(machine)),
        _folded("Runs", tables.run_table(report.runs)),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _machine(machine: MachineResults) -> Iterator[str]:
    yield f"### Machine {escape_markdown(machine.name)}"
    hardware = [f"{name}: {value}" for name, value in machine.hardware.items() if value]
    yield escape_markdown("; ".join(filter(None, (*hardware, conditions_of(machine.results)))))
    yield "\n".join(f"- {escape_markdown(line)}" for line in machine.verdicts)
    overview, cases = tables.overview_table(machine), tables.case_table(machine)
    in_view = {
        "Over all kernels": tables.totals_table(machine),
        "Median time of a call; a ratio is the speed-up over NumPy": overview or cases,
        "Failures": tables.failure_table(machine),
        "Steps in the history": tables.step_table(machine),
    }
    yield from (f"**{title}**\n\n{as_markdown(table)}" for title, table in in_view.items() if table)
    yield from map(escape_markdown, machine.keys)
    yield _folded("All cases", cases) if overview else ""
    yield _folded("Compile time and break-even", tables.compile_table(machine))
    yield _folded("Notes", tables.note_table(machine))
    yield escape_markdown("; ".join(f"{name} {versions}" for name, versions in machine.versions.items()))


def _folded(title: str, table: Table) -> str:
    return f"<details><summary>{title}</summary>\n\n{as_markdown(table)}\n\n</details>" if table else ""
