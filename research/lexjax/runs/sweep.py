"""Running a sweep file with no server."""

import collections
import dataclasses
import functools
import math
import statistics
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from lexjax import fingerprint
from lexjax.errors import InputError, LexjaxError, naming
from lexjax.evaluation.score import TUNING_TASKS
from lexjax.extras import require
from lexjax.files import PathLike, replacing, trained_folder
from lexjax.runs.dispatch import Dispatcher, dispatching
from lexjax.runs.kinds import Kind
from lexjax.runs.launching import LaunchSettings, SearchSettings
from lexjax.runs.order import Order
from lexjax.runs.parameters import for_its_method, listed_tasks
from lexjax.runs.record import Record
from lexjax.runs.results import Index, Results, results_folder
from lexjax.runs.run import Resolver, Run
from lexjax.runs.scoring import Column
from lexjax.runs.sweep_file import SweepFile, read_sweep
from lexjax.runs.trial import CURVE_FOR_HYPERBAND, curve_points, named_columns, trial_word_list
from lexjax.settings import split_settings

_MOST_SHARED_ITEMS = 0.1
_RANDOM_AT_ONCE = 200


def run_sweep(
    file: PathLike, out: PathLike | None = None, *, corpus: PathLike | None = None, **settings: Any
) -> Results:
    """Runs the trials that are not yet done, and scores the winner on tasks that did not choose it.

    `corpus` takes the place of the file's. The keywords are `SearchSettings` and `LaunchSettings`.
    """
    searching, launching = split_settings(settings, SearchSettings, LaunchSettings)
    search, launch = SearchSettings(**searching), LaunchSettings(**launching)
    require("optuna", "sweep")
    path, folder = Path(file).expanduser(), results_folder(file, out)
    sweep = read_sweep(path, search.run_cap, str(corpus) if corpus else None)
    with naming(path):
        trials = _Trials(sweep, folder, search)
        held_out = trials.independent(named_columns(sweep.fixed, search.held_out))
    with dispatching(launch, folder.name) as dispatcher:
        trials.search(dispatcher)
        trials.crown(dispatcher, held_out)
    return Results.of(folder, trials.index)


def _is_best_yet(file: Path, sign: int, value: float) -> bool:
    """Only such trials' vectors are stored. A race costs one set too many, or a second training."""
    if not sign * value > (float(file.read_text()) if file.exists() else -math.inf):
        return False
    with replacing(file) as partial:
        partial.write_text(str(sign * value))
    return True


class _Trials:
    def __init__(self, sweep: SweepFile, folder: Path, settings: SearchSettings) -> None:
        self.sweep, self.folder, self.settings, self.resolver = sweep, folder, settings, Resolver()
        fixed, metric = sweep.fixed, [sweep.metric.name] if sweep.metric else []
        self.columns = named_columns(fixed, metric + listed_tasks(fixed, metric or TUNING_TASKS))
        self.curve = curve_points(fixed, CURVE_FOR_HYPERBAND if sweep.hyperband else 0)
        if sweep.hyperband and sweep.hyperband.brackets[0] >= self.curve:
            raise InputError(
                f"A trial is scored {self.curve} times, so Hyperband would never stop one at "
                f"iteration {sweep.hyperband.brackets[0]}. Lower that, or raise the parameter "
                "curve."
            )
        lowest = (
            {"min_count": min(sweep.examples("min_count"))} if sweep.examples("min_count") else {}
        )
        # All the corpora are read, so that a wrong path shows now.
        self.words, *_ = [
            trial_word_list(fixed | lowest | {"corpus": corpus}, self.resolver)
            for corpus in sweep.examples("corpus")
        ]
        self.index = Index(
            kind="sweep",
            title=sweep.title,
            tasks=[column.name for column in self.columns],
            metric=sweep.metric.name if sweep.metric else None,
            maximize=not sweep.metric or sweep.metric.sign > 0,
        )
        # What decides which trials meet, and how they are ranked.
        spaces = {name: vars(distribution) for name, distribution in sweep.varied.items()}
        rules = [sweep.method, sweep.hyperband and vars(sweep.hyperband), self.index.maximize]
        searching = [settings.seed, settings.batch, self.columns[0].key(self.words)]
        self.contest = fingerprint.of_values([fixed, spaces, *rules, *searching])
        self.done: dict[str, tuple[Order, Record]] = {}

    def independent(self, columns: Sequence[Column]) -> tuple[Column, ...]:
        """Those that share few items with the metric."""
        if not self.sweep.metric:
            return ()
        chooser = self.columns[0].load().items()
        sizes = ((column, column.load().items()) for column in columns)
        return tuple(
            c for c, items in sizes if len(items & chooser) <= _MOST_SHARED_ITEMS * len(items)
        )

    def search(self, dispatcher: Dispatcher) -> None:
        from lexjax.runs.search import Search

        sweep, search = self.sweep, Search(self.sweep, self.settings.seed, self.curve)
        has_target = sweep.metric is not None and sweep.metric.target is not None
        size = sweep.trials if sweep.method == "grid" else _RANDOM_AT_ONCE
        if sweep.method == "bayes" or sweep.hyperband or has_target:
            size = self.settings.batch
        dispatcher.expect(sweep.trials)
        tried = set()
        for first in range(0, sweep.trials, size):
            drawn = {n: search.ask(n) for n in range(first, min(first + size, sweep.trials))}
            orders = {n: self._order(sweep.fixed | values) for n, values in drawn.items()}
            self.index.names |= {order.run.id: None for order in orders.values()}
            if pending := [n for n, order in orders.items() if order.work() != "done"]:
                self.index.write(self.folder)
            for n in pending if sweep.hyperband else ():
                orders[n] = dataclasses.replace(orders[n], should_stop=search.referee(n))
            records = dispatcher.complete(list(orders.values()))
            for (number, order), record in zip(orders.items(), records, strict=True):
                search.tell(number, record)
                self.done[order.run.id] = order, record
            tried |= set(map(repr, drawn.values()))
            if len(tried) >= sweep.combinations or self._has_reached_target():
                break

    def _order(self, values: Mapping[str, Any]) -> Order:
        own = for_its_method(values, self.sweep.setting_names)
        corpus = refusal = None
        try:
            run = self.resolver.run(
                own, {name: self.sweep.examples(name) for name in self.sweep.varied}
            )
            corpus = self.resolver.corpus(own).folder
        except LexjaxError as error:  # Values that are each valid may not be so together.
            given = {k: v for k, v in own.items() if k not in ("method", "corpus", "seed")}
            run = Run(
                method=Kind.named(own["method"]).name,
                corpus=own["corpus"],
                settings=given,
                given=given,
            )
            refusal = str(error)
        best = trained_folder() / f"best-{self.contest}"
        sign = self.sweep.metric.sign if self.sweep.metric else 0
        return Order(
            run=run,
            results=self.folder.absolute(),
            corpus=corpus,
            columns=self.columns,
            words=self.words,
            curve=self.curve,
            stopping_rule=self.contest,
            is_worth_keeping=None
            if self.settings.keep_vectors
            else functools.partial(_is_best_yet, best, sign),
            needs_number=bool(sign),
            refusal=refusal,
        )

    def _best(self) -> tuple[str | None, float]:
        """The row with the best mean over its seeds, and that mean. A row with a NaN is out."""
        if not (metric := self.sweep.metric):
            return None, math.nan
        rows = collections.defaultdict(list)
        for order, record in self.done.values():
            rows[order.run.row].append(record.value(metric.name))
        means = [(row, statistics.fmean(values)) for row, values in rows.items()]
        valid = [(row, mean) for row, mean in means if not math.isnan(mean)]
        return max(valid, key=lambda pair: metric.sign * pair[1], default=(None, math.nan))

    def _has_reached_target(self) -> bool:
        metric = self.sweep.metric
        if not metric or metric.target is None:
            return False
        return metric.sign * (self._best()[1] - metric.target) >= 0

    def crown(self, dispatcher: Dispatcher, held_out: tuple[Column, ...]) -> None:
        winner, _ = self._best()
        own = {column.name for column in self.columns}
        columns = self.columns + tuple(column for column in held_out if column.name not in own)
        changes: dict[str, Any] = {
            "columns": columns,
            "should_stop": None,
            "is_worth_keeping": None,
        }
        best = [
            dataclasses.replace(o, **changes) for o, _ in self.done.values() if o.run.row == winner
        ]
        dispatcher.expect(dispatcher.completed + len(best))
        dispatcher.complete(best)
        self.index.winner, self.index.held_out = winner, [column.name for column in held_out]
        self.index.write(self.folder)
