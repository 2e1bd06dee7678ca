"""A comparison as the terminal shows it."""

from typing import Any

from evodrome.api.comparison import Finished
from evodrome.comparison.table import table_notes, table_rows
from evodrome.reports.wording import counted, number


def describe_run(finished: Finished) -> str:
    state, seed = finished.run.state, finished.run.experiment.training.seed
    ending = "solved" if finished.run.summary["solved"] else "ended"
    return (
        f"[{finished.done}/{finished.total}] {finished.variant}, seed {seed}: "
        f"{ending} after {counted(state.evaluations, 'evaluation')}"
        f", held-out fitness {number((state.heldout or {}).get('fitness'))}"
    )


def describe(summary: dict[str, Any]) -> str:
    """Plain columns, which stay whole in a pipe or a narrow terminal."""
    rows = table_rows(summary)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["   ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows]
    files = f"Each seed: {summary['csv']}", f"Curves: {summary['curves']}"
    return "\n".join([*lines, "", *table_notes(summary), *files])
