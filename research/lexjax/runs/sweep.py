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
from lexjax.corpus.settings import CorpusSettings
from lexjax.errors import InputError, LexjaxError, naming
from lexjax.evaluation.score import DEFAULT_TASKS, TUNING_TASKS
from lexjax.extras import require
from lexjax.files import PathLike, replacing, trained_folder
from lexjax.methods.settings import SVDSettings
from lexjax.runs.dispatch import Dispatcher, dispatching
from lexjax.runs.kinds import Kind
from lexjax.runs.launching import LaunchSettings
from lexjax.runs.order import Order
from lexjax.runs.parameters import for_its_method
from lexjax.runs.record import Record
from lexjax.runs.results import Index, Results, load_results, results_folder
from lexjax.runs.run import Resolver, Run
from lexjax.runs.scoring import Column
from lexjax.runs.sweep_file import SweepFile, read_sweep
from lexjax.runs.trial import CURVE_FOR_HYPERBAND, curve_points, listed_tasks, named_columns
from lexjax.settings import MAX_SEED, check_range

_MOST_SHARED_ITEMS = 0.1
_MOST_IN_A_BATCH = 200


def run_sweep(
    file: PathLike,
    out: PathLike | None = None,
    *,
    seed: int = 0,
    run_cap: int | None = None,
    corpus: PathLike | None = None,
    held_out: Sequence[str] = DEFAULT_TASKS,
    **launch: Any,
) -> Results:
    """Runs the trials that are not yet done, and scores the winner on the `held_out` tasks.

    `seed` fixes the search, not the training. `run_cap` and `corpus` take the place of the file's.
    The other keywords are `LaunchSettings`.
    """
    settings = LaunchSettings.from_mapping(launch)
    require("optuna", "sweep")
    check_range("seed", seed, 0, MAX_SEED)
    path, folder = Path(file).expanduser(), results_folder(file, out)
    sweep = read_sweep(path, run_cap, str(corpus) if corpus else None)
    with naming(path):
        trials = _Trials(sweep, folder, seed)
        later = trials.independent(named_columns(sweep.fixed, held_out))
    with dispatching(settings, folder.name, max(sweep.examples("devices") or [1])) as dispatcher:
        trials.search(dispatcher)
        trials.crown(dispatcher, later)
    return load_results(folder)


def _is_best_yet(file: Path, sign: int, value: float) -> bool:
    """Only such trials' vectors are stored. A race costs one set too many, or a second training."""
    if not sign * value > (float(file.read_text()) if file.exists() else -math.inf):
        return False
    with replacing(file) as partial:
        partial.write_text(str(sign * value))
    return True


class _Trials:
    def __init__(self, sweep: SweepFile, folder: Path, seed: int) -> None:
        self.sweep, self.folder, self.seed, self.resolver = sweep, folder, seed, Resolver()
        fixed, metric = sweep.fixed, [sweep.metric.name] if sweep.metric else []
        self.columns = named_columns(fixed, metric + listed_tasks(fixed, metric or TUNING_TASKS))
        self.curve = curve_points(fixed, CURVE_FOR_HYPERBAND if sweep.hyperband else 0)
        if sweep.hyperband and sweep.hyperband.first_bracket >= self.curve:
            raise InputError(
                f"A trial is scored {self.curve} times, so Hyperband would never stop one at "
                f"iteration {sweep.hyperband.first_bracket}. "
                "Lower that, or raise the parameter curve."
            )
        first = {"corpus": sweep.examples("corpus")[0]}
        if "min_count" in sweep.varied:
            first["min_count"] = min(CorpusSettings.min_count, *sweep.examples("min_count"))
        named = fixed.get("vocabulary")
        self.words = (
            self.resolver.named_word_list(named)
            if named
            else self.resolver.word_list(fixed | first)
        )
        for corpus in sweep.examples("corpus")[1:]:
            self.resolver.corpus(fixed | first | {"corpus": corpus})  # A wrong path shows now.

        deciding = [sweep.method, seed, [[k, vars(d)] for k, d in sweep.varied.items()]]
        if sweep.method == "bayes":
            deciding += [fixed, metric, sweep.metric and sweep.metric.goal]
        self.index = Index(
            kind="sweep",
            title=sweep.title,
            tasks=[column.name for column in self.columns],
            metric=sweep.metric.name if sweep.metric else None,
            maximize=not sweep.metric or sweep.metric.sign > 0,
            search=fingerprint.of_values(deciding),
        )
        if (stored := Index.read(folder)) and stored.search == self.index.search:
            self.index.trials = stored.trials
        contest = [
            str(folder.absolute()),
            self.index.search,
            self.columns[0].key(self.words),
            fixed,
        ]
        self._best_file = trained_folder() / f"best-{fingerprint.of_values(contest)}"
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

        sweep, stored = self.sweep, self.index.trials
        search, first = Search(sweep, self.seed, self.curve), 0
        dispatcher.expect(sweep.trials)
        while first < sweep.trials and not self._has_reached_target():
            size = stored[first]["batch"] if first < len(stored) else self._batch_size(dispatcher)
            numbers = range(first, min(first + size, sweep.trials))
            orders = {}
            for number in numbers:
                draws, values = search.ask(
                    number, stored[number]["draws"] if number < len(stored) else None
                )
                if number == len(stored):
                    stored.append({"batch": size, "draws": draws})
                orders[number] = self._order(sweep.fixed | values)
            if sweep.hyperband:
                referees = search.referees(numbers)
                orders = {
                    n: dataclasses.replace(o, should_stop=referees[n]) for n, o in orders.items()
                }
            self.index.names |= {order.run.id: None for order in orders.values()}
            self.index.write(self.folder)
            records = dispatcher.complete(list(orders.values()))
            for (number, order), record in zip(orders.items(), records, strict=True):
                search.tell(number, record)
                self.done[order.run.id] = order, record
            first = numbers.stop

    def _batch_size(self, dispatcher: Dispatcher) -> int:
        """Trials of one batch run side by side, and know nothing of each other."""
        sweep, slots = self.sweep, dispatcher.launcher.slots
        if (
            sweep.method == "bayes"
            or sweep.hyperband
            or (sweep.metric and sweep.metric.target is not None)
        ):
            return 1 if slots == 1 else 2 * min(slots, -(-sweep.trials // 8))
        return max(_MOST_IN_A_BATCH, 4 * slots)

    def _order(self, values: Mapping[str, Any]) -> Order:
        own = for_its_method(values, self.sweep.setting_names)
        corpus = refusal = None
        try:
            run, corpus = self.resolver.run(own), self.resolver.corpus(own).folder
        except LexjaxError as error:  # Values that are each valid may not be so together.
            given = {k: v for k, v in own.items() if k not in ("method", "corpus", "seed")}
            run = Run(
                method=Kind.named(own["method"]).name,
                corpus=own["corpus"],
                settings=given,
                given=given,
            )
            refusal = str(error)
        sign = self.sweep.metric.sign if self.sweep.metric else 0
        return Order(
            run=run,
            results=self.folder.absolute(),
            corpus=corpus,
            columns=self.columns,
            words=self.words,
            curve=self.curve,
            automatic=self._shared_rank(run),
            is_worth_keeping=functools.partial(_is_best_yet, self._best_file, sign),
            needs_number=bool(sign),
            refusal=refusal,
        )

    def _shared_rank(self, run: Run) -> dict[str, int]:
        """Lets SVD's trials share factorisations, if the settings before it can ever be equal."""
        varied = self.sweep.varied
        after = varied.keys() & SVDSettings.AFTER_FACTORISING
        if run.method != "svd" or run.settings.get("rank") or not after:
            return {}
        return {"rank": int(max([run.settings.get("dim", 1), *self.sweep.examples("dim")]))}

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
        dispatcher.expect(len(self.index.trials) + len(best))
        dispatcher.complete(best)
        self.index.winner, self.index.held_out = winner, [column.name for column in held_out]
        self.index.write(self.folder)
