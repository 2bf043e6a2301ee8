"""Word similarity: Spearman's correlation between cosines and people's ratings."""

import dataclasses
from collections.abc import Sequence

import numpy as np
from jaxtyping import Bool, Float, Int

from lexjax.evaluation.lexicon import UNKNOWN, Lexicon
from lexjax.evaluation.score import Protocol, Score
from lexjax.evaluation.statistics import spearman, spearman_influences, spearman_interval
from lexjax.evaluation.task import Mistake, Outcomes, Task


@dataclasses.dataclass(frozen=True)
class SimilarityTask(Task):
    pairs: list[tuple[str, str]]
    ratings: list[float]

    def subjects(self) -> Sequence[Sequence[str]]:
        return self.pairs

    def answerable(self, lexicon: Lexicon) -> Bool[np.ndarray, " asked"]:
        return (self._rows(lexicon) != UNKNOWN).all(axis=1)

    def outcomes(self, lexicon: Lexicon, protocol: Protocol) -> Float[np.ndarray, " asked"]:
        """Each pair's cosine."""
        rows = self._rows(lexicon)
        known = (rows != UNKNOWN).all(axis=1)
        left, right = (lexicon.unit(side).astype(np.float64) for side in rows[known].T)
        cosines = np.full(len(rows), np.nan)
        cosines[known] = (left * right).sum(axis=1)
        return cosines

    def part(self, outcomes: Outcomes, items: np.ndarray, protocol: Protocol) -> Score:
        outcomes, ratings = outcomes[items], np.array(self.ratings)[items]
        known = ~np.isnan(outcomes)
        return Score(
            task=self.name,
            metric="spearman",
            value=spearman(outcomes[known], ratings[known]),
            interval=spearman_interval(outcomes[known], ratings[known]),
            answered=int(known.sum()),
            asked=len(outcomes),
            overall=spearman(np.nan_to_num(outcomes), ratings),
            protocol=protocol,
            outcomes=outcomes,
        )

    def influences(self, outcomes: Float[np.ndarray, " asked"]) -> Float[np.ndarray, " units"]:
        """How far each answered pair moves the score."""
        known = ~np.isnan(outcomes)
        return spearman_influences(outcomes[known], np.array(self.ratings)[known])

    def mistakes(self, lexicon: Lexicon, protocol: Protocol) -> list[Mistake]:
        """The worst first."""
        from scipy.stats import rankdata

        cosines = self.outcomes(lexicon, protocol)
        known = np.flatnonzero(~np.isnan(cosines))
        ours, theirs = rankdata(-cosines[known]), rankdata(-np.array(self.ratings)[known])
        gaps = np.abs(ours - theirs)
        return [
            Mistake(" ~ ".join(self.pairs[known[n]]), f"rank {theirs[n]:g}", f"rank {ours[n]:g}")
            for n in np.argsort(-gaps, kind="stable")[: np.sum(3 * gaps > len(known))]
        ]

    def _rows(self, lexicon: Lexicon) -> Int[np.ndarray, "asked 2"]:
        return lexicon.rows(word for pair in self.pairs for word in pair).reshape(-1, 2)
