"""Analogies that see all the other pairs of a relation (Drozd, Gladkova and Matsuoka 2016).

3CosAvg(x) = cos(x, b + mean(a*) - mean(a))
LRCos(x) = P(x is an a*) cos(x, b),  with P a logistic regression of the a* against the a
"""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int

from lexjax.evaluation.lexicon import UNKNOWN, Answers, Lexicon
from lexjax.evaluation.score import Protocol
from lexjax.evaluation.task import AccuracyTask, Attempt
from lexjax.vectors.matrices import compact, dense, is_sparse

_SCORES_AT_ONCE = 1 << 22
_SOURCE_WEIGHT = 4  # vecto's. It also adds one random word for each source.


class Pair(NamedTuple):
    word: str
    answers: tuple[str, ...]
    """Any of them is right. The first stands for the pair in other questions."""
    section: str


@dataclasses.dataclass(frozen=True)
class RelationTask(AccuracyTask):
    pairs: list[Pair]

    def subjects(self) -> Sequence[Sequence[str]]:
        return [(pair.word, pair.answers[0]) for pair in self.pairs]

    def describe(self, item: int) -> tuple[str, str]:
        word, answers, section = self.pairs[item]
        return f"{section}: {word}" if section else word, "/".join(answers)

    def metric(self, protocol: Protocol) -> str:
        return protocol.analogy

    def section_names(self) -> Sequence[str]:
        return [pair.section for pair in self.pairs]

    def answerable(self, lexicon: Lexicon) -> Bool[np.ndarray, " asked"]:
        return _are_answerable(*self._look_up(lexicon))

    def attempt(self, lexicon: Lexicon, protocol: Protocol) -> Attempt:
        rows, examples, answers = self._look_up(lexicon)
        known = _are_answerable(rows, examples, answers)
        guesses = np.full(len(known), UNKNOWN)
        # Sparse vectors make long queries, so fewer of those are asked at once.
        step = 64 if is_sparse(lexicon.vectors.matrix) else 4096
        asked = np.flatnonzero(known)
        for some in (asked[first : first + step] for first in range(0, len(asked), step)):
            others = [rows[examples[item]] for item in some]
            guesses[some] = _solve(lexicon, rows[some, 0], others, protocol.analogy)
        return Attempt(np.where(known, answers.hits(guesses), np.nan), lexicon.spelt(guesses))

    def _look_up(
        self, lexicon: Lexicon
    ) -> tuple[Int[np.ndarray, "asked 2"], list[Int[np.ndarray, " others"]], Answers]:
        """Each pair's rows, the known pairs of its relation about other words, and its answers."""
        rows = lexicon.rows(word for own in self.subjects() for word in own).reshape(-1, 2)
        sections, known = np.array(self.section_names()), (rows != UNKNOWN).all(axis=1)
        members = {name: np.flatnonzero(known & (sections == name)) for name in set(sections)}
        lists = zip(map(members.__getitem__, sections), rows[:, 0], strict=True)
        examples = [others[rows[others, 0] != own] for others, own in lists]
        return rows, examples, lexicon.answers([pair.answers for pair in self.pairs])


def _are_answerable(
    rows: Int[np.ndarray, "asked 2"], examples: Sequence[np.ndarray], answers: Answers
) -> Bool[np.ndarray, " asked"]:
    return (rows[:, 0] != UNKNOWN) & answers.exist & [len(others) > 0 for others in examples]


def _solve(
    lexicon: Lexicon,
    words: Int[np.ndarray, " asked"],
    examples: Sequence[Int[np.ndarray, "others 2"]],
    rule: str,
) -> Int[np.ndarray, " asked"]:
    """The row of each word's best answer, other than itself."""
    queries = dense(lexicon.unit(words))
    if rule == "3cosavg":
        for query, pairs in zip(queries, examples, strict=True):
            sources, answers = (lexicon.unit(side).mean(axis=0) for side in pairs.T)
            query += answers - sources
    else:
        from scipy.special import expit

        planes = np.array([_plane(lexicon, pairs, n) for n, pairs in enumerate(examples)], "f4")
    guesses, best = np.full(len(words), UNKNOWN), np.full(len(words), -np.inf)
    step = _SCORES_AT_ONCE // len(words)
    for first in range(0, len(lexicon.candidates), step):
        tile = lexicon.candidates[first : first + step]
        unit, main_rows = lexicon.unit(tile), lexicon.main_rows[tile]
        scores = queries @ unit.T
        if rule == "lrcos":
            scores *= expit(planes[:, :-1] @ compact(unit).T + planes[:, -1:])
        scores[words[:, None] == main_rows] = -np.inf
        better = (tops := scores.max(axis=1)) > best
        best[better], guesses[better] = tops[better], main_rows[scores.argmax(axis=1)[better]]
    return guesses


def _plane(
    lexicon: Lexicon, pairs: Int[np.ndarray, "others 2"], seed: int
) -> Float[np.ndarray, " dim+1"]:
    """Weights, then bias. As in vecto, the classes weigh the same, and the bias is penalised."""
    from sklearn.linear_model import LogisticRegression

    count = len(pairs)
    noise = np.random.default_rng(seed).choice(lexicon.candidates, count)
    points = compact(lexicon.unit(np.concatenate([pairs[:, 1], pairs[:, 0], noise])))
    total = _SOURCE_WEIGHT + 2
    weights = np.array([total - 1, _SOURCE_WEIGHT, 1]) * total / (2 * (total - 1))
    model = LogisticRegression(fit_intercept=False)
    points = np.pad(points, ((0, 0), (0, 1)), constant_values=1)
    return model.fit(points, np.repeat([1, 0, 0], count), weights.repeat(count)).coef_[0]
