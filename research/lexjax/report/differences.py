"""By how much one row of a table beats another."""

import statistics
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from lexjax.errors import InputError
from lexjax.evaluation.significance import Sample, interval_of_difference, p_value
from lexjax.report.summary import values_of
from lexjax.runs.record import Record
from lexjax.runs.results import Results


class Difference(NamedTuple):
    mean: float
    low: float
    high: float
    """With `low`, the 95% interval over items and seeds."""
    p_value: float


def difference(
    results: Results,
    first: str | Mapping[str, Any],
    second: str | Mapping[str, Any],
    tasks: str | Sequence[str],
    second_tasks: str | Sequence[str] | None = None,
) -> Difference:
    """The first row's mean over those tasks, less the second's.

    A row is picked by its name, or a mapping of `name` or any settings. `second_tasks` are the same
    items under another protocol.
    """
    ours, theirs = ([t] if isinstance(t, str) else t for t in (tasks, second_tasks or tasks))
    sides = (_runs(results, first, ours), ours), (_runs(results, second, theirs), theirs)
    items = {
        (
            r.vocabulary["hash"],
            *((r.scores[t]["data"], r.scores[t]["counted"], r.scores[t]["asked"]) for t in own),
        )
        for runs, own in sides
        for r in runs
    }
    if len(items) > 1:
        raise InputError("The two rows were not scored on the same items. Give one vocabulary.")
    one, other = (_sample(*side) for side in sides)
    return Difference(
        one.mean - other.mean, *interval_of_difference(one, other), p_value(one, other)
    )


def _runs(results: Results, row: str | Mapping[str, Any], tasks: Sequence[str]) -> list[Record]:
    wanted = {"name": row} if isinstance(row, str) else row

    def facts(record: Record) -> dict[str, Any]:
        return values_of(record) | {"name": results.name(record), "method": record.run.method}

    runs = [record for record in results.records if wanted.items() <= facts(record).items()]
    if (rows := len({record.run.row for record in runs})) != 1:
        raise InputError(f"{dict(wanted)} fits {rows} rows. Give the name and settings of one.")
    for task in (task for task in tasks if any(np.isnan(run.value(task)) for run in runs)):
        raise InputError(f"Not every run of {dict(wanted)} has a score on {task!r}.")
    return runs


def _sample(runs: Sequence[Record], tasks: Sequence[str]) -> Sample:
    influences = [np.concatenate(list(run.influences(tasks).values())) for run in runs]
    means = [statistics.fmean(map(run.value, tasks)) for run in runs]
    return Sample.of(means, np.array(influences) / len(tasks))
