"""Choosing a sweep's trials, and stopping poor ones, with Optuna.

A trial's draws depend only on the seed, its number and the trials of earlier batches. So a study
need not be stored: asking a new one, and telling it the Records, makes it again.
"""

import bisect
import copy
import math
import warnings
from typing import Any

import numpy as np
import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution

from lexjax.runs.order import Curve
from lexjax.runs.record import Record
from lexjax.runs.sweep_file import Hyperband, SweepFile

_RANDOM_AT_FIRST = 5


class Referee:
    """Passes a curve on to the pruner at each bracket. An iteration is one of its `points`."""

    def __init__(self, trial: optuna.Trial, rule: Hyperband, points: int) -> None:
        self._trial, self._rule, self._points, self._passed = trial, rule, points, 0

    def __call__(self, curve: Curve) -> bool:
        brackets, verdicts = self._rule.brackets, []
        for progress, value in curve:
            reached = bisect.bisect(brackets, progress * self._points + 1e-9)
            if reached > self._passed:  # The pruner's own brackets are the powers of eta.
                step = self._rule.eta ** (reached - 1)
                self._trial.report(math.nan if value is None else value, step)
                verdicts.append(self._trial.should_prune())
                self._passed = reached
        return any(verdicts)


class Search:
    """Each draw is a share between 0 and 1, or the number of a choice."""

    def __init__(self, sweep: SweepFile, seed: int, points: int) -> None:
        self._sweep, self._seed, self._points = sweep, seed, points
        self._space: dict[str, BaseDistribution] = {
            name: CategoricalDistribution(range(len(d.choices)))
            if d.choices
            else FloatDistribution(0, 1)
            for name, d in sweep.varied.items()
            if sweep.method != "grid"
        }
        self._grid = sweep.grid() if sweep.method == "grid" else None
        self._open: dict[int, optuna.Trial] = {}
        pruner: optuna.pruners.BasePruner = optuna.pruners.NopPruner()
        if rule := sweep.hyperband:  # wandb's Hyperband is one ladder of brackets, as this is.
            pruner = optuna.pruners.SuccessiveHalvingPruner(1, rule.eta)
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        goal = sweep.metric.goal if sweep.metric else "maximize"
        self._study = optuna.create_study(pruner=pruner, direction=goal)

    def ask(self, number: int) -> dict[str, Any]:
        """The values of the parameters that vary."""
        seed = int(np.random.SeedSequence([self._seed, number]).generate_state(1)[0])
        self._study.sampler = optuna.samplers.RandomSampler(seed)
        if self._sweep.method == "bayes":
            with warnings.catch_warnings(action="ignore"):  # Some versions call these experimental.
                self._study.sampler = optuna.samplers.TPESampler(
                    seed=seed,
                    n_startup_trials=_RANDOM_AT_FIRST,
                    multivariate=True,
                    constant_liar=True,
                )
        trial = self._open[number] = self._study.ask(self._space)
        if self._grid:
            return next(self._grid)
        draws, values = trial.params, {}
        for name, distribution in self._sweep.varied.items():
            choices = distribution.choices
            values[name] = choices[draws[name]] if choices else distribution.at(draws[name])
        return values

    def referee(self, number: int) -> Referee:
        """It has its own copy of the study, so that no trial's fate depends on timing."""
        assert self._sweep.hyperband
        return Referee(copy.deepcopy(self._open[number]), self._sweep.hyperband, self._points)

    def tell(self, number: int, record: Record) -> None:
        trial, metric = self._open.pop(number), self._sweep.metric
        value = record.value(metric.name) if metric else 0
        if metric and self._sweep.hyperband:
            curve = record.scores.get(metric.name, {}).get("curve", [])
            Referee(trial, self._sweep.hyperband, self._points)(curve)
        if record.status == "stopped":
            self._study.tell(trial, state=optuna.trial.TrialState.PRUNED)
        else:  # A failure counts as the worst score, so that the search moves away from it.
            worst = -math.inf * (metric.sign if metric else 1)
            self._study.tell(trial, worst if math.isnan(value) else value)
