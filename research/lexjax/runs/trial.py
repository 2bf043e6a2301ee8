"""One trial: as a sweep orders it, or as `wandb agent` runs it."""

import dataclasses
import os
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from lexjax.corpus.settings import CorpusSettings
from lexjax.evaluation.score import TUNING_TASKS, Protocol
from lexjax.runs.job import carry_out
from lexjax.runs.launchers import Processes
from lexjax.runs.order import MAX_CURVE, Order
from lexjax.runs.parameters import OF_SCORING, for_its_method, listed_tasks, parse_arguments
from lexjax.runs.record import Record
from lexjax.runs.run import Resolver, WordList
from lexjax.runs.scoring import Column, columns
from lexjax.runs.tracking import Tracker
from lexjax.settings import Settings, setting

CURVE_FOR_HYPERBAND = 10


@dataclasses.dataclass(frozen=True, kw_only=True)
class _Curve(Settings):
    curve: int = setting(0, low=0, high=MAX_CURVE)


def curve_points(values: Mapping[str, Any], default: int) -> int:
    return _Curve(curve=values.get("curve", default)).curve


def named_columns(values: Mapping[str, Any], tasks: Sequence[str]) -> tuple[Column, ...]:
    """Those tasks, under the protocol among `values`."""
    protocol = {name: values[name] for name in Protocol.names() if name in values}
    return columns(list(dict.fromkeys(tasks)), protocol)


def trial_word_list(values: Mapping[str, Any], resolver: Resolver) -> WordList:
    """No trial may win by having fewer words than is usual, though it cannot see the others."""
    usual = min(values.get("min_count", CorpusSettings.min_count), CorpusSettings.min_count)
    own = resolver.word_list({**values, "min_count": usual, "max_vocab": None})
    return resolver.named_word_list(values["vocabulary"]) if "vocabulary" in values else own


def run_trial(arguments: Sequence[str]) -> Record:
    """Trains and scores one run. Under an agent it logs to the agent's sweep."""
    values = parse_arguments(arguments)
    sweep_id, project = os.environ.get("WANDB_SWEEP_ID"), values.pop("wandb", None)
    folder = Path(
        str(values.pop("out", None) or Path("results", sweep_id or "trials"))
    ).expanduser()
    own, resolver = for_its_method(values), Resolver()
    if unused := sorted(values.keys() - own - set(OF_SCORING)):
        warnings.warn(
            f"{own['method']} has no {', '.join(unused)}, and goes without.", stacklevel=2
        )
    tasks = named_columns(values, listed_tasks(values, TUNING_TASKS))
    run = resolver.run(own)
    order = Order(
        run=run,
        results=folder.absolute(),
        corpus=resolver.corpus(own).folder,
        columns=tasks,
        words=trial_word_list(values, resolver),
        curve=curve_points(values, CURVE_FOR_HYPERBAND if sweep_id else 0),
        needs_number=True,
        is_worth_keeping=lambda _: not sweep_id,
        tracker=Tracker.of(str(project or ""), "") if sweep_id or project else None,
    )
    # So that it gives the same bits as under `lexjax sweep`. JAX has not been imported yet.
    os.environ.update(Processes(1, run.devices).thread_limits())
    if order.tracker and order.work() == "done":
        order.tracker.start(run).finish(Record.read(order.record_path))
    carry_out([order])
    return Record.read(order.record_path)
