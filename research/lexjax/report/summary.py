"""From Records to the figures of a table. Every format and plot draws on these."""

import collections
import dataclasses
import math
import statistics
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from lexjax.evaluation.significance import Sample, among_the_best, interval
from lexjax.runs.record import Record
from lexjax.runs.results import Results
from lexjax.runs.run import brief


class Cell(NamedTuple):
    mean: float
    spread: float
    """The standard deviation over seeds."""
    low: float
    high: float
    answered: int
    is_best: bool
    """Whether it is the best, or not significantly worse."""


@dataclasses.dataclass
class Row:
    """Runs that differ only in their seed."""

    name: str
    records: list[Record]
    settings: dict[str, Any]
    """Those that tell it from other rows."""
    is_named: bool = False
    """Whether the file gives it a name that no other row has, which then says it all."""
    cells: dict[str, Cell] = dataclasses.field(default_factory=dict)

    @property
    def finished(self) -> list[Record]:
        return [record for record in self.records if record.status == "finished"]

    @property
    def seconds(self) -> float:
        return statistics.fmean([record.time for record in self.finished] or [math.nan])

    @property
    def shown(self) -> dict[str, Any]:
        return {} if self.is_named else self.settings

    @property
    def label(self) -> str:
        return " ".join([self.name, *(f"{k}={brief(v)}" for k, v in self.shown.items())])


class Coverage(NamedTuple):
    counted: int
    asked: int


class Block(NamedTuple):
    """Rows that were scored on the same items."""

    title: str
    tasks: dict[str, Coverage | None]
    rows: list[Row]

    @property
    def settings(self) -> list[str]:
        return list(dict.fromkeys(name for row in self.rows for name in row.settings))


def summarise(results: Results) -> list[Block]:
    """A block for each word list. A sweep's trials come best first, and then its winner."""
    index = results.index
    lists = collections.defaultdict(list)
    for record in results.records:
        lists[record.vocabulary.get("hash")].append(record)
    blocks = []
    for records in lists.values():
        source = records[0].vocabulary.get("source") or {}
        words = brief(source.get("corpus") or source.get("vectors") or "all items")
        title = f"{index.title}: {words}" if len(lists) > 1 else index.title
        blocks.append(_block(title, _rows(results, records), index.tasks, index.maximize))
    if index.metric:
        metric, sign = index.metric, -1 if index.maximize else 1
        for block in blocks:
            block.rows.sort(
                key=lambda r: (
                    sign * r.cells[metric].mean
                    if metric in r.cells and r.finished == r.records
                    else math.inf
                )
            )
    rows = (row for block in blocks for row in block.rows)
    if winners := [
        dataclasses.replace(r, cells={}) for r in rows if r.records[0].run.row == index.winner
    ]:
        title = f"The winner by {index.metric}, on tasks that did not choose it"
        blocks += [_block(title, winners, index.held_out, True)] * bool(index.held_out)
    return blocks


def _rows(results: Results, records: Sequence[Record]) -> list[Row]:
    groups = collections.defaultdict(list)
    platforms = {r.run.row: r.hardware["platform"] for r in records if r.hardware}
    for record in records:  # An accelerator takes larger steps, so its runs are another row.
        platform = record.hardware.get("platform", platforms.get(record.run.row))
        groups[record.run.row, platform].append(record)
    values = [values_of(group[0]) for group in groups.values()]
    given = dict.fromkeys(name for group in groups.values() for name in group[0].run.given)
    telling = [name for name in ("corpus", *given, "devices", "platform") if _differs(values, name)]
    rows = [
        Row(results.name(group[0]), group, {name: own[name] for name in telling if name in own})
        for group, own in zip(groups.values(), values, strict=True)
    ]
    names = collections.Counter(row.name for row in rows)
    for row in rows:
        row.is_named = names[row.name] == 1 and bool(results.index.names.get(row.records[0].run.id))
    labels = collections.Counter(row.label for row in rows)
    for row in rows:
        if labels[row.label] > 1:  # Another text, other code, or settings that round alike.
            row.settings["run"] = row.records[0].run.id.rpartition("-")[2]
    return rows


def values_of(record: Record) -> dict[str, Any]:
    """All that can tell its row from another."""
    run = record.run
    where = {"platform": record.hardware["platform"]} if record.hardware else {}
    return (
        record.settings | where | {"corpus": run.corpus, "devices": run.devices}
        if run.method
        else {}
    )


def _differs(values: Sequence[Mapping[str, Any]], name: str) -> bool:
    return len({repr(own[name]) for own in values if name in own}) > 1


def _block(title: str, rows: list[Row], tasks: Sequence[str], maximize: bool) -> Block:
    finished = [record for row in rows for record in row.finished]
    # Where a task has changed and only some runs have been scored again, the others are left out.
    latest = {t: r.scores[t] for r in sorted(finished, key=lambda r: r.written) for t in r.scores}
    samples: dict[str, list[tuple[Row, Sample]]] = {task: [] for task in tasks}
    for row in rows:
        scored = [
            t
            for t in tasks
            if row.finished and all(_is_current(r, t, latest) for r in row.finished)
        ]
        influences = [record.influences(scored) for record in row.finished]
        for task in scored:
            values = [record.value(task) for record in row.finished]
            samples[task].append((row, Sample.of(values, np.array([i[task] for i in influences]))))
    for task, found in samples.items():
        # A row that lost some of its seeds shows only its luckier ones.
        rivals = {id(row): sample for row, sample in found if row.finished == row.records}
        best = (
            dict(zip(rivals, among_the_best(list(rivals.values()), maximize), strict=True))
            if len(rivals) > 1
            else {}
        )
        for row, sample in found:
            spread = math.sqrt(sample.over_seeds * sample.seeds) if sample.seeds > 1 else math.nan
            lowest = -1 if latest[task]["metric"] == "spearman" else 0
            low, high = np.clip(interval(sample), lowest, 1).tolist()
            answered = row.finished[0].scores[task]["answered"]
            row.cells[task] = Cell(
                sample.mean, spread, low, high, answered, bool(best.get(id(row)))
            )
    coverage = {
        t: Coverage(latest[t]["counted"], latest[t]["asked"]) if t in latest else None
        for t in tasks
    }
    return Block(title, coverage, rows)


def _is_current(record: Record, task: str, latest: Mapping[str, Any]) -> bool:
    return not math.isnan(record.value(task)) and record.scores[task]["key"] == latest[task]["key"]
