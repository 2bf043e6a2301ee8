"""Matching a task's words to rows of vectors, by one rule for all tasks."""

import copy
import dataclasses
import functools
import string
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, Self

import numpy as np
from jaxtyping import Bool, Float, Int

from lexjax.corpus.tokenizer import are_lower_case
from lexjax.evaluation.score import Protocol
from lexjax.models.loading import load_encoder
from lexjax.vectors import matrices
from lexjax.vectors.encoder import Encoder, StaticEncoder
from lexjax.vectors.vectors import Vectors

UNKNOWN = -1
_ASCII_UPPER = str.maketrans(string.ascii_lowercase, string.ascii_uppercase)


class Answers(NamedTuple):
    """Those right answers to some questions that are among the candidates."""

    rows: Int[np.ndarray, " answers"]
    owners: Int[np.ndarray, " answers"]
    questions: int

    @property
    def exist(self) -> Bool[np.ndarray, " questions"]:
        return np.bincount(self.owners, minlength=self.questions) > 0

    def hits(self, guesses: Int[np.ndarray, " questions"]) -> Bool[np.ndarray, " questions"]:
        return np.bincount(self.owners, self.rows == guesses[self.owners], self.questions) > 0


class Lexicon:
    """The words of some vectors that count under a protocol. Spellings that fold alike are one."""

    def __init__(self, vectors: Vectors, protocol: Protocol) -> None:
        self.vectors, self.protocol = vectors, protocol
        self._fold = _folding(vectors, protocol)
        self._rows: dict[str, int] = {}
        is_ours = protocol.evaluator == "lexjax"
        self._composes = bool(vectors.subwords) and protocol.unseen_words and is_ours
        is_bare = self._composes and protocol.case_insensitive and not vectors.tokenizer
        self._lowers = is_bare and are_lower_case(vectors.words)
        self._composed: list[Float[np.ndarray, "words dim"]] = []
        self._others: Sequence[Lexicon] = ()
        # GloVe's evaluator has its questions in lower case, and takes the vectors as they are.
        is_glove = protocol.evaluator == "glove"
        folded = map(str if is_glove else self._fold, vectors.words[: protocol.limit])
        self.main_rows = np.array([self._rows.setdefault(w, row) for row, w in enumerate(folded)])
        """For each row within `restrict_vocab`, the row of its word's most frequent spelling."""
        self.candidates = np.arange(len(self.main_rows))
        """The rows that can be answers."""
        if is_glove and "<unk>" in self._rows:
            self.candidates = np.delete(self.candidates, self._rows.pop("<unk>"))

    def over(self, vectors: Vectors) -> Self:
        """The same words, for other vectors that have them in the same order and no n-grams."""
        lexicon = copy.copy(self)
        lexicon.vectors = vectors
        vars(lexicon).pop("encoder", None)
        return lexicon

    def shared_with(self, others: Sequence["Lexicon"]) -> Self:
        """This lexicon, less the words that any of the others lacks."""
        shared = copy.copy(self)
        if others:
            shared._others = others
            words = self.vectors.words[: len(self.main_rows)]
            is_shared = np.all([other.can_answer(words) for other in others], axis=0)
            shared.candidates = self.candidates[is_shared[self.candidates]]
        return shared

    def rows(self, words: Iterable[str]) -> Int[np.ndarray, " words"]:
        """Each word's row, or UNKNOWN. A composed word's row is past the vectors' last."""
        rows = self.own_rows(words := list(words))
        for other in self._others:
            rows[other.rows(words) == UNKNOWN] = UNKNOWN
        return rows

    def own_rows(self, words: Sequence[str]) -> Int[np.ndarray, " words"]:
        if self._composes:
            self._compose({self._fold(word): word for word in sorted(set(words))})
        found = {word: self._rows.get(self._fold(word), UNKNOWN) for word in set(words)}
        return np.array([found[word] for word in words], np.int64)

    def answers(self, lists: Sequence[Sequence[str]]) -> Answers:
        rows = self.rows(word for answers in lists for word in answers)
        owners = np.repeat(np.arange(len(lists)), list(map(len, lists)))
        can_win = np.isin(rows, self.main_rows[self.candidates])
        return Answers(rows[can_win], owners[can_win], len(lists))

    def spelt(self, rows: Int[np.ndarray, " rows"]) -> list[str]:
        words = self.vectors.words
        return ["" if row == UNKNOWN else words[row] for row in rows.tolist()]

    @functools.cached_property
    def encoder(self) -> Encoder | None:
        """The contextual model behind the vectors, if there is one."""
        encoder = load_encoder(self.vectors)
        return None if isinstance(encoder, StaticEncoder) else encoder

    def can_read(self, words: Iterable[str]) -> Bool[np.ndarray, " words"]:
        """Whether each word has a vector in a sentence. A contextual model reads any word."""
        words = list(words)
        own = np.ones(len(words), bool) if self.encoder else self.own_rows(words) != UNKNOWN
        return np.all([own, *(other.can_read(words) for other in self._others)], axis=0)

    def can_answer(self, words: Iterable[str]) -> list[bool]:
        """Whether each word is one of those that count, and not composed."""
        return [0 <= self._rows.get(self._fold(w), UNKNOWN) < len(self.vectors) for w in words]

    def unit(self, rows: Int[np.ndarray, " rows"]) -> matrices.Matrix:
        """Those rows at length 1."""
        beyond = rows - len(self.vectors)
        unit = matrices.unit(self.vectors.matrix[np.where(beyond < 0, rows, 0)])
        if (beyond >= 0).any():
            unit[beyond >= 0] = np.concatenate(self._composed)[beyond[beyond >= 0]]
        return unit

    def _compose(self, spellings: dict[str, str]) -> None:
        """A word with no n-gram that training met stays unknown."""
        for folded, word in spellings.items():  # The vectors may know it by another spelling.
            if word in self.vectors and (row := self.vectors.index(word)) < len(self.main_rows):
                self._rows.setdefault(folded, int(self.main_rows[row]))
        new = [folded for folded in spellings if folded not in self._rows]
        words = [spellings[folded] for folded in new]
        unit = matrices.unit(self.vectors[map(str.lower, words) if self._lowers else words])
        first = len(self.vectors) + sum(map(len, self._composed))
        rows = np.where(unit.any(axis=1), first + np.arange(len(new)), UNKNOWN)
        self._rows.update(zip(new, rows.tolist(), strict=True))
        self._composed.append(unit)


def _folding(vectors: Vectors, protocol: Protocol) -> Callable[[str], str]:
    tokenizer, case_insensitive = vectors.tokenizer, protocol.case_insensitive
    if tokenizer is None or protocol.evaluator != "lexjax":
        peers: dict[str, Callable[[str], str]] = {
            "word2vec": lambda word: word.translate(_ASCII_UPPER),
            "glove": str.lower,
        }
        return peers.get(protocol.evaluator, str.upper) if case_insensitive else str
    # Not upper case, which would merge words that the corpus keeps apart: Maße and Masse.
    return dataclasses.replace(tokenizer, lowercase=case_insensitive).normalize
