"""Rank correlation and bootstrap intervals. Seeded, so that a score is the same every time."""

import math

import numpy as np
from jaxtyping import Float, Int

RESAMPLES = 1000
_CELLS_AT_ONCE = 1 << 20
NO_INTERVAL = (math.nan, math.nan)


def spearman(first: Float[np.ndarray, " items"], second: Float[np.ndarray, " items"]) -> float:
    """Ties get their mean rank. NaN if either side is constant."""
    if len(first) < 2:
        return math.nan
    return float(_resampled_spearman(first, second, np.arange(len(first))[None])[0])


def spearman_interval(
    first: Float[np.ndarray, " items"], second: Float[np.ndarray, " items"]
) -> tuple[float, float]:
    if len(first) < 3:
        return NO_INTERVAL
    random, items = np.random.default_rng(0), len(first)
    batches = np.array_split(
        range(RESAMPLES), min(RESAMPLES, 1 + RESAMPLES * items // _CELLS_AT_ONCE)
    )
    draws = (random.integers(items, size=(len(batch), items)) for batch in batches)
    return _middle_95(np.concatenate([_resampled_spearman(first, second, d) for d in draws]))


def accuracy_interval(right: int, items: int) -> tuple[float, float]:
    if not items:
        return NO_INTERVAL
    # Resampling right and wrong answers is drawing from a binomial.
    return _middle_95(
        np.random.default_rng(0).binomial(items, right / items, 10 * RESAMPLES) / items
    )


def _resampled_spearman(
    first: Float[np.ndarray, " items"],
    second: Float[np.ndarray, " items"],
    draws: Int[np.ndarray, "resamples items"],
) -> Float[np.ndarray, " resamples"]:
    x, y = _centred_ranks(first, draws), _centred_ranks(second, draws)
    with np.errstate(invalid="ignore"):
        return np.vecdot(x, y) / np.sqrt(np.vecdot(x, x) * np.vecdot(y, y))


def _centred_ranks(
    values: Float[np.ndarray, " items"], draws: Int[np.ndarray, "resamples items"]
) -> Float[np.ndarray, "resamples items"]:
    """Ranks every resample by counting how often it drew each value, with no sort of its own."""
    distinct, levels = np.unique(values, return_inverse=True)
    cells = levels[draws] + len(distinct) * np.arange(len(draws))[:, None]
    counts = np.bincount(cells.ravel(), minlength=len(draws) * len(distinct))
    counts = counts.reshape(len(draws), -1)
    return (counts.cumsum(axis=1) - (counts + len(values)) / 2).take(cells)


def _middle_95(values: Float[np.ndarray, " resamples"]) -> tuple[float, float]:
    defined = values[~np.isnan(values)]
    if not len(defined):
        return NO_INTERVAL
    low, high = np.percentile(defined, [2.5, 97.5])
    return float(low), float(high)
