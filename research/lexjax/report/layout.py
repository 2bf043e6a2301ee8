"""What stands in each cell of a table, before any format's markup."""

import collections
import math
from collections.abc import Sequence
from typing import NamedTuple

from lexjax.columns import figure
from lexjax.methods.settings import UNFACTORISED
from lexjax.report.summary import Block, Cell, Coverage, Row
from lexjax.runs.results import Results
from lexjax.runs.run import brief


class Text(NamedTuple):
    main: str
    aside: str = ""
    is_bold: bool = False


class Layout(NamedTuple):
    title: str
    headings: list[Text]
    lines: list[list[Text]]
    labels: int
    """How many of the columns say which row it is."""


def lay_out(block: Block, intervals: bool = True, top: int | None = None) -> Layout:
    rows = block.rows[:top]
    settings = [name for name in block.settings if any(name in row.shown for row in block.rows)]
    headings = [Text("method"), *map(Text, settings), Text("seeds")]
    headings += [Text(task, _coverage(coverage)) for task, coverage in block.tasks.items()]
    lines = [
        [
            Text(row.name),
            *(Text(brief(row.settings[k]) if k in row.settings else "") for k in settings),
            _seeds(row),
            *(_score(row.cells.get(t), c, intervals) for t, c in block.tasks.items()),
            Text("" if math.isnan(row.seconds) else f"{row.seconds:,.1f}"),
        ]
        for row in rows
    ]
    shown = (
        f" (the first {len(rows):,} of {len(block.rows):,})" if len(rows) < len(block.rows) else ""
    )
    return Layout(block.title + shown, [*headings, Text("seconds")], lines, 1 + len(settings))


def notes(results: Results, blocks: Sequence[Block], bold: str, intervals: bool) -> list[str]:
    """What a reader needs to know about the table."""
    rows = [row for block in blocks for row in block.rows]
    over = ", [95% interval over items and seeds]" * intervals
    found = [f"Mean ± standard deviation over seeds{over}. Headings give the items that count."]
    if any(cell.is_best for row in rows for cell in row.cells.values()):
        found.append(
            f"{bold}: the best, and any that is not significantly worse (5%, Holm over all pairs)."
        )
    if any(
        len(row.finished) == 1
        and not math.isnan(row.seconds)
        and row.finished[0].run.method not in UNFACTORISED
        for row in rows
    ):
        found.append("For a row with one seed, the variation between seeds is left out.")
    if missing := len(results.index.names.keys() - {r.run.id for r in results.records}):
        found.append(f"{missing:,} of {len(results.index.names):,} runs have no Record yet.")
    failures = [record for record in results.records if record.error]
    found += [f"{r.run}: {r.error}" for r in failures[:5]]
    return found + [f"{len(failures) - 5:,} more runs failed."] * (len(failures) > 5)


def _coverage(coverage: Coverage | None) -> str:
    return f"({coverage.counted:,} of {coverage.asked:,})" if coverage else ""


def _seeds(row: Row) -> Text:
    others = collections.Counter(r.status for r in row.records if r.status != "finished")
    lost = ", ".join(f"{count} {status}" for status, count in others.items())
    return Text(str(len(row.finished)), lost and f"({lost})")


def _score(cell: Cell | None, coverage: Coverage | None, intervals: bool) -> Text:
    if cell is None or coverage is None:
        return Text("n/a")
    asides = [] if math.isnan(cell.spread) else [f"±{figure(cell.spread)}"]
    if intervals and not math.isnan(cell.low):
        asides.append(f"[{figure(cell.low)}, {figure(cell.high)}]")
    if cell.answered < coverage.counted:
        asides.append(f"({cell.answered:,} answered)")
    return Text(figure(cell.mean), " ".join(asides), cell.is_best)
