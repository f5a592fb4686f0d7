"""The report as Markdown: what matters first, and the long tables folded away."""

from collections.abc import Iterator

from pybench.suite import markdown
from pybench.suite.markdown import escape
from pybench.suite.report import tables
from pybench.suite.report.contents import MachineResults, Report, conditions_of
from pybench.suite.report.tables import Cell, Table


def to_markdown(report: Report) -> str:
    tally = ", ".join(f"{count:,} {status}" for status, count in report.tally)
    blocks = [
        f"## pybench: {escape(report.title)}",
        f"{escape(report.scope)} Cases: **{tally}**.",
        "\n".join(f"> - {escape(caveat)}" for caveat in report.caveats),
        *(block for machine in report.machines for block in _machine(machine)),
        _folded("Runs", tables.run_table(report.runs)),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _machine(machine: MachineResults) -> Iterator[str]:
    yield f"### Machine {escape(machine.name)}"
    hardware = [f"{name}: {value}" for name, value in machine.hardware.items() if value]
    yield escape("; ".join(filter(None, (*hardware, conditions_of(machine.results)))))
    overview, cases = tables.overview_table(machine), tables.case_table(machine)
    in_view = {
        "Median time of a call; a ratio is the speed-up over NumPy": overview or cases,
        "Failures": tables.failure_table(machine),
        "Steps in the history": tables.step_table(machine),
    }
    yield from (f"**{title}**\n\n{_table(table)}" for title, table in in_view.items() if table)
    yield _folded("All cases", cases) if overview else ""
    yield _folded("Compile time and break-even", tables.compile_table(machine))
    yield _folded("Notes", tables.note_table(machine))
    yield escape("; ".join(f"{name} {versions}" for name, versions in machine.versions.items()))


def _folded(title: str, table: Table) -> str:
    return f"<details><summary>{title}</summary>\n\n{_table(table)}\n\n</details>" if table else ""


def _table(table: Table) -> str:
    return markdown.table(table.headings, ([_text(cell) for cell in row] for row in table.rows))


def _text(cell: Cell) -> str:
    asides = ", ".join(filter(None, (cell.detail, "shortest" * (cell.kind == "best"), *cell.flags)))
    return f"{cell.text} ({asides})" if asides else cell.text
