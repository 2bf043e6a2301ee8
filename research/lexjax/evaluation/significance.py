"""Intervals and tests that allow for both the choice of items and the choice of seeds.

A mean over seeds errs in two ways. Its variance over seeds is seen directly. Its variance over
items is what a paired bootstrap would find, worked out from each item's influence on the score.
Noise between seeds inflates the second too, and is taken out of it, or it would count twice. With
so few seeds the sum is itself uncertain, so the tails are Student's, with Satterthwaite's degrees
of freedom.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from jaxtyping import Bool, Float
from scipy import special

from lexjax.evaluation.statistics import NO_INTERVAL

LEVEL = 0.05


class Sample(NamedTuple):
    """One row of a table on one task."""

    mean: float
    seeds: int
    over_seeds: float
    """The variance of the mean that is due to the seeds."""
    influences: Float[np.ndarray, " units"]
    """The mean over seeds."""
    noise: float
    """How much of the influences' sum of squares is due to the seeds."""

    @classmethod
    def of(cls, values: Sequence[float], influences: Float[np.ndarray, "seeds units"]) -> Self:
        seeds, influences = len(values), np.asarray(influences, np.float64)
        if seeds == 1:
            return cls(values[0], 1, 0, influences[0], 0)
        over_seeds, noise = np.var(values, ddof=1), influences.var(axis=0, ddof=1).sum()
        return cls(
            float(np.mean(values)), seeds, over_seeds / seeds, influences.mean(0), noise / seeds
        )


def interval(sample: Sample) -> tuple[float, float]:
    return _around(sample.mean, *_standard_error(sample.influences, [sample]))


def interval_of_difference(first: Sample, second: Sample) -> tuple[float, float]:
    paired = first.influences - second.influences
    return _around(first.mean - second.mean, *_standard_error(paired, [first, second]))


def p_value(first: Sample, second: Sample) -> float:
    """Two-sided, of there being no difference. The items are paired, and the seeds are not."""
    error, freedom = _standard_error(first.influences - second.influences, [first, second])
    if not error > 0:
        return float(math.isnan(error) or first.mean == second.mean)
    return 2 * float(special.stdtr(freedom, -abs(first.mean - second.mean) / error))


def among_the_best(samples: Sequence[Sample], maximize: bool = True) -> Bool[np.ndarray, " rows"]:
    """The best, and all that are not significantly worse, after Holm's correction.

    The best was picked after seeing the scores, so the correction counts every pair of rows.
    """
    best = (max if maximize else min)(samples, key=lambda sample: sample.mean)
    p_values = np.array([p_value(sample, best) for sample in samples])
    order = np.argsort(p_values, kind="stable")
    remaining = np.maximum(math.comb(len(samples), 2) - np.arange(len(samples)), 1)
    kept = np.empty(len(samples), bool)
    kept[order] = np.logical_or.accumulate(p_values[order] * remaining > LEVEL)
    return kept


def _around(mean: float, error: float, freedom: float) -> tuple[float, float]:
    if not error > 0:
        return NO_INTERVAL
    reach = float(special.stdtrit(freedom, 1 - LEVEL / 2)) * error
    return mean - reach, mean + reach


def _standard_error(
    influences: Float[np.ndarray, " units"], samples: Sequence[Sample]
) -> tuple[float, float]:
    """And its degrees of freedom."""
    units = len(influences)
    if units < 2:
        return math.nan, math.nan
    squares, unbiasing = influences @ influences, units / (units - 1)
    parts = [(max(0, squares - sum(sample.noise for sample in samples)) * unbiasing, units - 1)]
    parts += [(sample.over_seeds, sample.seeds - 1) for sample in samples if sample.seeds > 1]
    variance = sum(part for part, _ in parts)
    if not variance:  # Seeds that tie by luck, on different items, are no ground for certainty.
        return math.sqrt(squares * unbiasing), units - 1
    return math.sqrt(variance), 1 / sum((part / variance) ** 2 / df for part, df in parts)
