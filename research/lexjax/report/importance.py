"""Which settings mattered: each one's share of a score's variance, by regression trees."""

import collections
from collections.abc import Sequence
from typing import Any

import numpy as np
from jaxtyping import Float

from lexjax.report.summary import Block

_FEWEST_ROWS = 4


def importances(block: Block, tasks: Sequence[str]) -> dict[str, dict[str, dict[str, float]]]:
    """By method, task and setting, for the methods in which two settings or more vary."""
    methods = collections.defaultdict(list)
    for row in block.rows:
        methods[row.name].append(row)
    shares: dict[str, dict[str, dict[str, float]]] = collections.defaultdict(dict)
    for method, all_rows in methods.items():
        for task in tasks:
            rows = [row for row in all_rows if task in row.cells]
            values = {
                k: [row.settings.get(k) for row in rows] for k in block.settings if k != "run"
            }
            features = {k: _features(v) for k, v in values.items() if len(set(map(repr, v))) > 1}
            if len(rows) >= _FEWEST_ROWS and len(features) > 1:
                shares[method][task] = _fit(features, [row.cells[task].mean for row in rows])
    return shares


def _features(values: Sequence[Any]) -> Float[np.ndarray, "rows features"]:
    """Numbers as ranks, which need no scale. Anything else as a column for each value."""
    if all(type(value) in (int, float) for value in values):
        return np.unique(values, return_inverse=True)[1][:, None].astype(float)
    labels = np.array(list(map(repr, values)))
    return (labels[:, None] == np.unique(labels)).astype(float)


def _fit(features: dict[str, np.ndarray], scores: Sequence[float]) -> dict[str, float]:
    from sklearn.ensemble import ExtraTreesRegressor

    forest = ExtraTreesRegressor(32, random_state=0).fit(np.hstack(list(features.values())), scores)
    firsts = np.cumsum([0, *(columns.shape[1] for columns in features.values())])[:-1]
    shares = np.add.reduceat(forest.feature_importances_, firsts)
    return dict(zip(features, shares.tolist(), strict=True))
