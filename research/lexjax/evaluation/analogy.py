"""Analogies, a : a* :: b : ?, by 3CosAdd or 3CosMul (Levy and Goldberg 2014).

    3CosAdd(x) = cos(x, a*) - cos(x, a) + cos(x, b)
    3CosMul(x) = s(x, a*) s(x, b) / (s(x, a) + ε),  with s = (1 + cos) / 2

Questions reuse few words, so one product of those words with the vocabulary gives every cosine.
In logarithms 3CosMul is a sum of three terms too, and the same search serves both.
"""

import dataclasses
import functools
import math
from typing import ClassVar, NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int

from lexjax.evaluation.lexicon import UNKNOWN, Lexicon
from lexjax.evaluation.score import Protocol, Score
from lexjax.evaluation.statistics import accuracy_influences, accuracy_interval
from lexjax.vectors.matrices import dense

EPSILON = 1e-6  # gensim's.
TILE_WORDS = 4096
_GROUP_QUESTIONS = 64
_TILE_CELLS = 1 << 24


class Question(NamedTuple):
    prompt: tuple[str, str, str]
    answers: tuple[str, ...]
    """Any of them is right."""
    section: str = ""


class _Rows(NamedTuple):
    prompts: Int[np.ndarray, "asked 3"]
    answers: Int[np.ndarray, " answers"]
    owners: Int[np.ndarray, " answers"]
    known: Bool[np.ndarray, " asked"]


@dataclasses.dataclass(frozen=True)
class AnalogyTask:
    name: str
    questions: list[Question]

    UNANSWERED: ClassVar = 0.0

    def answerable(self, lexicon: Lexicon) -> Bool[np.ndarray, " asked"]:
        return self._look_up(lexicon).known

    def outcomes(self, lexicon: Lexicon, protocol: Protocol) -> Float[np.ndarray, " asked"]:
        """1 for each right answer, and 0 for each wrong one."""
        prompts, answers, owners, known = self._look_up(lexicon)
        guesses = np.full(len(prompts), UNKNOWN)
        guesses[known] = solve(lexicon, prompts[known], protocol.analogy)
        hits = owners[(answers == guesses[owners]) & (answers != UNKNOWN)]
        return np.where(known, np.isin(range(len(prompts)), hits), np.nan)

    def score(self, outcomes: Float[np.ndarray, " asked"], protocol: Protocol) -> Score:
        members: dict[str, list[int]] = {}
        for number, question in enumerate(self.questions):
            members.setdefault(question.section, []).append(number)
        sections = tuple(
            _accuracy(name, outcomes[rows], self._targets[rows], protocol)
            for name, rows in members.items()
            if name
        )
        total = _accuracy(self.name, outcomes, self._targets, protocol)
        return dataclasses.replace(total, sections=sections)

    def influences(self, outcomes: Float[np.ndarray, " asked"]) -> Float[np.ndarray, " units"]:
        """How far the questions about each target move the score."""
        return accuracy_influences(*_by_target(outcomes, self._targets))

    def items(self) -> set[tuple[str, ...]]:
        return {tuple(map(str.casefold, question.prompt)) for question in self.questions}

    @functools.cached_property
    def _targets(self) -> Int[np.ndarray, " asked"]:
        """Questions that end in the same pair tend to be right or wrong together."""
        numbers: dict[object, int] = {}
        targets = ((question.prompt[2], question.answers) for question in self.questions)
        return np.array([numbers.setdefault(target, len(numbers)) for target in targets])

    def _look_up(self, lexicon: Lexicon) -> _Rows:
        """A question is answered if its three words and at least one right answer are known."""
        prompts = lexicon.rows(w for question in self.questions for w in question.prompt)
        prompts = prompts.reshape(-1, 3)
        answers = lexicon.rows(w for question in self.questions for w in question.answers)
        answers[~np.isin(answers, lexicon.main_rows[lexicon.candidates])] = UNKNOWN
        owners = np.repeat(range(len(prompts)), [len(q.answers) for q in self.questions])
        known = (prompts != UNKNOWN).all(axis=1)
        known &= np.isin(range(len(prompts)), owners[answers != UNKNOWN])
        return _Rows(prompts, answers, owners, known)


def solve(
    lexicon: Lexicon, prompts: Int[np.ndarray, "questions 3"], rule: str
) -> Int[np.ndarray, " questions"]:
    """The row of each question's best answer, other than its own words in any spelling."""
    guesses, best = np.full(len(prompts), UNKNOWN), np.full(len(prompts), -np.inf, np.float32)
    if not len(prompts):
        return guesses
    asked, places = np.unique(prompts, return_inverse=True)
    places = places.reshape(prompts.shape)
    groups = [(q, *places[q[0], :2], places[q, 2]) for q in _sharing_a_pair(places)]
    asked_vectors = lexicon.unit(asked)

    tile_words = max(64, min(TILE_WORDS, _TILE_CELLS // len(asked)))
    tops, columns = np.empty_like(best), np.empty_like(guesses)
    for start in range(0, len(lexicon.candidates), tile_words):  # A tile's rows stay in cache.
        tile = lexicon.candidates[start : start + tile_words]
        words = lexicon.main_rows[tile]
        plus, minus = _terms(dense(asked_vectors @ lexicon.unit(tile).T), rule)
        excluded = np.flatnonzero(np.isin(words, asked))
        own = np.searchsorted(asked, words[excluded]), excluded
        plus[own] = minus[own] = -np.inf
        for questions, a, a_star, b in groups:
            scores = plus[b]
            scores += plus[a_star] + minus[a]
            columns[questions] = winners = scores.argmax(axis=1)
            tops[questions] = scores[np.arange(len(b)), winners]
        better = tops > best
        best[better], guesses[better] = tops[better], words[columns[better]]
    return guesses


def _sharing_a_pair(prompts: Int[np.ndarray, "questions 3"]) -> list[Int[np.ndarray, " group"]]:
    """Small groups of questions with the same a and a*."""
    order = np.lexsort(prompts[:, :2].T)
    changes = 1 + np.flatnonzero(np.diff(prompts[order, :2], axis=0).any(axis=1))
    return [
        run[start : start + _GROUP_QUESTIONS]
        for run in np.split(order, changes)
        for start in range(0, len(run), _GROUP_QUESTIONS)
    ]


def _terms(
    cosines: Float[np.ndarray, "asked tile"], rule: str
) -> tuple[Float[np.ndarray, "asked tile"], Float[np.ndarray, "asked tile"]]:
    """What a word adds to each candidate's score as a* or b, and as a."""
    if rule == "3cosadd":
        return cosines, -cosines
    shifted = np.maximum((1 + cosines) / 2, 1e-30)
    return np.log(shifted), -np.log(shifted + EPSILON)


def _by_target(
    outcomes: Float[np.ndarray, " asked"], targets: Int[np.ndarray, " asked"]
) -> tuple[Float[np.ndarray, " units"], Int[np.ndarray, " units"]]:
    """How many questions about each target were right, and how many were answered."""
    known = ~np.isnan(outcomes)
    _, units, answered = np.unique(targets[known], return_inverse=True, return_counts=True)
    return np.bincount(units, outcomes[known]), answered


def _accuracy(
    name: str,
    outcomes: Float[np.ndarray, " asked"],
    targets: Int[np.ndarray, " asked"],
    protocol: Protocol,
) -> Score:
    right, answered = int(np.nansum(outcomes)), int(np.isfinite(outcomes).sum())
    return Score(
        task=name,
        metric=protocol.analogy,
        value=right / answered if answered else math.nan,
        interval=accuracy_interval(*_by_target(outcomes, targets)),
        answered=answered,
        asked=len(outcomes),
        overall=right / len(outcomes),
        protocol=protocol,
        outcomes=outcomes,
    )
