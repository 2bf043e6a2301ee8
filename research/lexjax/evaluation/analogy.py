"""Analogies, a : a* :: b : ?, by 3CosAdd or 3CosMul (Levy and Goldberg 2014).

    3CosAdd(x) = cos(x, a*) - cos(x, a) + cos(x, b)
    3CosMul(x) = s(x, a*) s(x, b) / (s(x, a) + ε),  with s = (1 + cos) / 2

Questions reuse few words, so one product of those words with the vocabulary gives every cosine.
In logarithms 3CosMul is a sum of three terms too, and the same search serves both.
"""

import collections
import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int

from lexjax.evaluation.lexicon import UNKNOWN, Answers, Lexicon
from lexjax.evaluation.relations import Pair, RelationTask
from lexjax.evaluation.score import Protocol
from lexjax.evaluation.task import AccuracyTask, Attempt, Task
from lexjax.vectors.matrices import dense
from lexjax.vectors.search import COSMUL_EPSILON

TILE_WORDS = 4096
_GROUP_QUESTIONS = 64
_GENSIM_DEPTH = 5
_TILE_CELLS = 1 << 24


class Question(NamedTuple):
    prompt: tuple[str, str, str]
    answers: tuple[str, ...]
    """Any of them is right."""
    section: str = ""


@dataclasses.dataclass(frozen=True)
class AnalogyTask(AccuracyTask):
    questions: list[Question]

    def under(self, protocol: Protocol) -> Task:
        if protocol.analogy in ("3cosadd", "3cosmul"):
            return self
        pairs = {Pair(q.prompt[2], q.answers, q.section) for q in self.questions}
        asked = {(pair.word, pair.section) for pair in pairs}
        examples = (Pair(q.prompt[0], q.prompt[1:2], q.section) for q in self.questions)
        pairs |= {pair for pair in examples if (pair.word, pair.section) not in asked}
        return RelationTask(self.name, sorted(pairs, key=lambda pair: (pair.section, pair)))

    def subjects(self) -> Sequence[Sequence[str]]:
        return [(*question.prompt, question.answers[0]) for question in self.questions]

    def items(self) -> set[tuple[str, ...]]:
        return {tuple(map(str.casefold, question.prompt)) for question in self.questions}

    def describe(self, item: int) -> tuple[str, str]:
        prompt, answers, _ = self.questions[item]
        return "{} : {} :: {} : ?".format(*prompt), "/".join(answers)

    def metric(self, protocol: Protocol) -> str:
        return protocol.analogy

    def section_names(self) -> Sequence[str]:
        return [question.section for question in self.questions]

    def groups(self) -> Sequence[object]:
        return [(question.prompt[2], question.answers) for question in self.questions]

    def answerable(self, lexicon: Lexicon) -> Bool[np.ndarray, " asked"]:
        return self._look_up(lexicon)[2]

    def attempt(self, lexicon: Lexicon, protocol: Protocol) -> Attempt:
        prompts, answers, known = self._look_up(lexicon)
        guesses = np.full(len(prompts), UNKNOWN)
        guesses[known] = solve(lexicon, prompts[known], protocol.analogy)
        return Attempt(np.where(known, answers.hits(guesses), np.nan), lexicon.spelt(guesses))

    def _look_up(
        self, lexicon: Lexicon
    ) -> tuple[Int[np.ndarray, "asked 3"], Answers, Bool[np.ndarray, " asked"]]:
        """A question is answered if its three words and at least one right answer are known."""
        prompts = lexicon.rows(w for question in self.questions for w in question.prompt)
        prompts = prompts.reshape(-1, 3)
        answers = lexicon.answers([question.answers for question in self.questions])
        return prompts, answers, (prompts != UNKNOWN).all(axis=1) & answers.exist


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

    evaluator = lexicon.protocol.evaluator
    tile_words = max(64, min(TILE_WORDS, _TILE_CELLS // len(asked)))

    def best_in(start: int) -> tuple[Float[np.ndarray, " questions"], Int[np.ndarray, " _"]]:
        tile = lexicon.candidates[start : start + tile_words]  # Its rows stay in cache.
        plus, minus = _terms(dense(asked_vectors @ lexicon.unit(tile).T), rule)
        # word2vec leaves out the three rows only, so another spelling of one of them can win.
        words = tile if evaluator == "word2vec" else lexicon.main_rows[tile]
        excluded = np.flatnonzero(np.isin(words, asked))
        own = np.searchsorted(asked, words[excluded]), excluded
        plus[own] = minus[own] = -np.inf
        tops, columns = np.empty_like(best), np.empty_like(guesses)
        for questions, a, a_star, b in groups:
            scores = plus[b]
            scores += plus[a_star] + minus[a]
            columns[questions] = winners = scores.argmax(axis=1)
            tops[questions] = scores[np.arange(len(b)), winners]
        return tops, lexicon.main_rows[tile[columns]]

    for tops, winners in map(best_in, range(0, len(lexicon.candidates), tile_words)):
        better = tops > best
        best[better], guesses[better] = tops[better], winners[better]
    if evaluator == "word2vec" and rule == "3cosadd":
        guesses[best <= 0] = UNKNOWN
    if evaluator == "gensim":
        guesses[_crowded_out(lexicon, prompts, best, rule)] = UNKNOWN
    return guesses


def _crowded_out(
    lexicon: Lexicon,
    prompts: Int[np.ndarray, "questions 3"],
    best: Float[np.ndarray, " questions"],
    rule: str,
) -> list[int]:
    """Where other spellings of a question's words fill the five places that gensim looks at."""
    variants = collections.defaultdict(list)
    for row in lexicon.candidates[lexicon.main_rows[lexicon.candidates] != lexicon.candidates]:
        variants[lexicon.main_rows[row]].append(row)
    lost = []
    for number, prompt in enumerate(prompts):
        if len(rows := [row for word in set(prompt) for row in variants[word]]) >= _GENSIM_DEPTH:
            plus, minus = _terms(dense(lexicon.unit(prompt) @ lexicon.unit(np.array(rows)).T), rule)
            lost += [number] * int(
                sum(minus[0] + plus[1] + plus[2] > best[number]) >= _GENSIM_DEPTH
            )
    return lost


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
    return np.log(shifted), -np.log(shifted + COSMUL_EPSILON)
