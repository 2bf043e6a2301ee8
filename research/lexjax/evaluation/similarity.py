"""Word similarity: Spearman's correlation between cosines and people's ratings."""

import dataclasses

import numpy as np

from lexjax.evaluation.lexicon import UNKNOWN, Lexicon
from lexjax.evaluation.score import Protocol, Score
from lexjax.evaluation.statistics import spearman, spearman_interval


@dataclasses.dataclass(frozen=True)
class SimilarityTask:
    name: str
    pairs: list[tuple[str, str]]
    ratings: list[float]

    def score(self, lexicon: Lexicon, protocol: Protocol) -> Score:
        rows = lexicon.rows(word for pair in self.pairs for word in pair).reshape(-1, 2)
        known = (rows != UNKNOWN).all(axis=1)
        left, right = (lexicon.unit(side).astype(np.float64) for side in rows[known].T)
        cosines, ratings = np.full(len(rows), np.nan), np.array(self.ratings)
        cosines[known] = (left * right).sum(axis=1)
        return Score(
            task=self.name,
            metric="spearman",
            value=spearman(cosines[known], ratings[known]),
            interval=spearman_interval(cosines[known], ratings[known]),
            answered=int(known.sum()),
            asked=len(rows),
            overall=spearman(np.nan_to_num(cosines), ratings),
            protocol=protocol,
            outcomes=cosines,
        )
