"""Matching a task's words to rows of vectors, by one rule for all tasks."""

import copy
import dataclasses
from collections.abc import Callable, Iterable, Sequence
from typing import Self

import numpy as np
from jaxtyping import Int

from lexjax.evaluation.score import Protocol
from lexjax.vectors.vectors import Vectors

UNKNOWN = -1


class Lexicon:
    """The words of some vectors that count under a protocol. Spellings that fold alike are one."""

    def __init__(self, vectors: Vectors, protocol: Protocol) -> None:
        self.vectors = vectors
        self._fold = _folding(vectors, protocol.case_insensitive)
        self._rows: dict[str, int] = {}
        self._others: Sequence[Lexicon] = ()
        folded = map(self._fold, vectors.words[: protocol.restrict_vocab])
        self.main_rows = np.array([self._rows.setdefault(w, row) for row, w in enumerate(folded)])
        """For each row within `restrict_vocab`, the row of its word's most frequent spelling."""
        self.candidates = np.arange(len(self.main_rows))
        """The rows that can be answers."""

    def shared_with(self, others: Sequence["Lexicon"]) -> Self:
        """This lexicon, less the words that any of the others lacks."""
        shared = copy.copy(self)
        if others:
            shared._others = others
            words = self.vectors.words[: len(self.main_rows)]
            shared.candidates = np.flatnonzero(shared.rows(words) != UNKNOWN)
        return shared

    def rows(self, words: Iterable[str]) -> Int[np.ndarray, " words"]:
        """Each word's row, or UNKNOWN."""
        words = list(words)
        found = {word: self._rows.get(self._fold(word), UNKNOWN) for word in set(words)}
        rows = np.array([found[word] for word in words], np.int64)
        for other in self._others:
            rows[other.rows(words) == UNKNOWN] = UNKNOWN
        return rows


def _folding(vectors: Vectors, case_insensitive: bool) -> Callable[[str], str]:
    tokenizer = vectors.tokenizer
    if tokenizer is None:
        return str.upper if case_insensitive else str  # Upper case, as gensim has it.
    # Not upper case, which would merge words that the corpus keeps apart: Maße and Masse.
    return dataclasses.replace(tokenizer, lowercase=case_insensitive).normalize
