"""Translation by orthogonal Procrustes and CSLS (Conneau et al. 2018, arXiv:1710.04087)."""

import functools
import itertools
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal

import numpy as np
from jaxtyping import Float

from lexjax.corpus.sheets import Sheet
from lexjax.datasets.catalogue import DICTIONARIES
from lexjax.datasets.finding import find
from lexjax.errors import InputError
from lexjax.files import PathLike
from lexjax.settings import check_range
from lexjax.vectors import matrices
from lexjax.vectors.queries import Neighbours
from lexjax.vectors.search import Ranking, best_rows
from lexjax.vectors.vectors import Vectors, as_vectors

Pairs = Sequence[tuple[str, str]]
_CROWD = 10


class Translator:
    """Turns one space onto another, so that the pairs of a dictionary meet as nearly as they can.

    `source` and `target` are then in one space, centred and at length 1. Only the first
    `restrict_vocab` words of each can be answers, or count in CSLS.
    """

    def __init__(
        self,
        source: Vectors | PathLike,
        target: Vectors | PathLike,
        dictionary: Pairs | PathLike,
        restrict_vocab: int | None = 200_000,
    ) -> None:
        if restrict_vocab is not None:
            check_range("restrict_vocab", restrict_vocab, 1)
        if isinstance(dictionary, str | os.PathLike):
            named = DICTIONARIES.get(dictionary.lower()) if isinstance(dictionary, str) else None
            dictionary = read_dictionary(find(named)[-1] if named else Path(dictionary))
        source, self.target = (_centred(as_vectors(side)) for side in (source, target))
        spelt = ((source.spelling(a), self.target.spelling(b)) for a, b in dictionary)
        self.pairs = [(a, b) for a, b in spelt if a in source and b in self.target]
        """Those of the dictionary whose words are both known."""
        if not self.pairs:
            raise InputError(
                "No pair of the dictionary has both its words among the vectors. Check that the "
                "source language comes first."
            )
        left, right = zip(*self.pairs, strict=True)
        u, _, vt = np.linalg.svd(source[left].T @ self.target[right].astype(float), False)
        self.rotation = (u @ vt).astype(np.float32)
        self.source = _with_rows(source, matrices.unit(source.matrix @ self.rotation))
        self._limit = restrict_vocab

    def translate(
        self, words: Iterable[str], topn: int = 5, retrieval: Literal["csls", "cosine"] = "csls"
    ) -> list[Neighbours]:
        """Each word's likeliest translations, with their scores.

            CSLS(x, y) = 2 cos(x, y) - r(x) - r(y)

        r is a word's mean cosine to its 10 nearest in the other language, so hubs lose out.
        """
        check_range("topn", topn, 1)
        if isinstance(words, str) or retrieval not in ("csls", "cosine"):
            raise InputError("Give a list of words, and 'csls' or 'cosine' as the retrieval.")
        queries = self.source[map(self.source.spelling, words)]
        candidates = self.target.matrix[: self._limit]
        ones = np.ones(len(candidates), np.float32)
        is_csls = retrieval == "csls"
        ranking = Ranking(2 * ones, -self._target_crowding) if is_csls else Ranking(ones)
        scores, rows = best_rows(queries, candidates, ranking, topn)
        if is_csls:
            scores = scores - _crowding(queries, candidates)[:, None]
        return [
            [(self.target.words[row], score) for row, score in zip(*own, strict=True)]
            for own in zip(rows.tolist(), scores.tolist(), strict=True)
        ]

    @functools.cached_property
    def _target_crowding(self) -> Float[np.ndarray, " target"]:
        return _crowding(self.target.matrix[: self._limit], self.source.matrix[: self._limit])


def _crowding(
    points: Float[np.ndarray, "points dim"], others: Float[np.ndarray, "others dim"]
) -> Float[np.ndarray, " points"]:
    ranking = Ranking(np.ones(len(others), np.float32))
    return best_rows(points, others, ranking, _CROWD).scores.mean(axis=1)


def _centred(vectors: Vectors) -> Vectors:
    unit = matrices.compact(matrices.unit(vectors.matrix))
    unit -= unit.mean(axis=0)
    return _with_rows(vectors, matrices.unit(unit))


def _with_rows(vectors: Vectors, matrix: Float[np.ndarray, "vocab dim"]) -> Vectors:
    matrix.flags.writeable = False
    return Vectors(vectors.words, matrix, counts=vectors.counts, tokenizer=vectors.tokenizer)


def read_dictionary(path: Path) -> Pairs:
    """A word and a translation on each line."""
    sheet = Sheet.read(path.expanduser(), fewest_cells=2)
    columns = sheet.word_columns if len(sheet.word_columns) == 2 else [0, 1]
    rows = sheet.rows
    for number, row in enumerate(rows[:20]):
        if {"source", "target"} <= set(names := row.names()):
            rows, columns = rows[number + 1 :], [names.index("source"), names.index("target")]
            break

    def is_faulty(cells: list[str]) -> bool:
        is_longer = rows is sheet.rows and any(cells[max(columns) + 1 :])
        return is_longer or len(cells) <= max(columns) or not all(cells[c] for c in columns)

    pairs = []
    for row in itertools.dropwhile(lambda row: is_faulty(row.cells), rows):  # Titles.
        if is_faulty(row.cells):
            raise sheet.bad_row(row, "a word and its translation")
        pairs.append((row.cell(columns[0]), row.cell(columns[1])))
    return pairs
