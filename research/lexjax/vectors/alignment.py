"""Translation by orthogonal Procrustes and CSLS (Conneau et al. 2018, arXiv:1710.04087)."""

import functools
import itertools
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
from jaxtyping import Float

from lexjax.corpus.sheets import Row, Sheet
from lexjax.datasets.catalogue import DICTIONARIES
from lexjax.datasets.finding import find
from lexjax.errors import InputError
from lexjax.files import PathLike
from lexjax.settings import check_range
from lexjax.vectors import matrices
from lexjax.vectors.queries import Neighbours
from lexjax.vectors.search import Best, Ranking, best_rows
from lexjax.vectors.vectors import Vectors, as_vectors

Pairs = Sequence[tuple[str, str]]
_CROWD = 10
_SAMPLE_WORDS = 4096
_MOST_TITLES = 5
_HEADERS = (("source", "target"), ("word", "translation"), ("word", "answer"), ("word1", "word2"))


class Translator:
    """Turns one space onto another, so that the pairs of a dictionary meet as nearly as they can.

    `source` and `target` are then in one space, centred and at length 1. They keep only their first
    `restrict_vocab` words, but any word of the source can be translated.
    """

    def __init__(
        self,
        source: Vectors | PathLike,
        target: Vectors | PathLike,
        dictionary: Iterable[tuple[str, str]] | Mapping[str, str] | PathLike,
        restrict_vocab: int | None = 200_000,
    ) -> None:
        if restrict_vocab is not None:
            check_range("restrict_vocab", restrict_vocab, 1)
        if isinstance(dictionary, str | os.PathLike):
            named = DICTIONARIES.get(dictionary.lower()) if isinstance(dictionary, str) else None
            dictionary = read_dictionary(find(named)[-1] if named else Path(dictionary))
        pairs: Any = dictionary.items() if isinstance(dictionary, Mapping) else dictionary
        self._original = as_vectors(source)
        source, self._centre = _centred(self._original, restrict_vocab)
        self.target = _centred(as_vectors(target), restrict_vocab)[0]
        spelt = ((source.spelling(a), self.target.spelling(b)) for a, b in pairs)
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
        self._is_exact = np.full(len(self.target), len(source) <= _SAMPLE_WORDS)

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
        own = self._original.rows_of(map(self._original.spelling, words))
        queries = matrices.unit((_directions(own) - self._centre) @ self.rotation)
        if retrieval == "csls":
            scores, rows = self._by_csls(queries, topn)
        else:
            scores, rows = best_rows(
                queries, self.target.matrix, Ranking.by_product(len(self.target)), topn
            )
        return [
            [(self.target.words[row], score) for row, score in zip(*best, strict=True)]
            for best in zip(rows.tolist(), scores.tolist(), strict=True)
        ]

    def _by_csls(self, queries: Float[np.ndarray, "queries dim"], topn: int) -> Best:
        """r(y) is worked out in full only for the words that lead while it is a lower bound."""
        candidates, reach = self.target.matrix, 8 * topn
        ranking = Ranking(np.full(len(candidates), 2, np.float32), self._offsets)
        while True:
            scores, rows = best_rows(queries, candidates, ranking, reach)
            is_open = ~self._is_exact[rows[:, :topn]].all(axis=1)
            if not is_open.any():
                break
            leading = np.unique(rows[is_open])
            leading = leading[~self._is_exact[leading]]
            self._offsets[leading] = -_crowding(candidates[leading], self.source.matrix)
            self._is_exact[leading], reach = True, min(2 * reach, 256 * topn)
        return Best(scores[:, :topn] - _crowding(queries, candidates)[:, None], rows[:, :topn])

    @functools.cached_property
    def _offsets(self) -> Float[np.ndarray, " target"]:
        """At least -r(y) for each target word, and just that where `_is_exact`."""
        sample = self.source.matrix[:: -(-len(self.source) // _SAMPLE_WORDS)]
        return -_crowding(self.target.matrix, sample)


def _crowding(
    points: Float[np.ndarray, "points dim"], others: Float[np.ndarray, "others dim"]
) -> Float[np.ndarray, " points"]:
    return best_rows(points, others, Ranking.by_product(len(others)), _CROWD).scores.mean(axis=1)


def _directions(rows: matrices.Matrix) -> Float[np.ndarray, "rows dim"]:
    return matrices.compact(matrices.unit(rows))


def _centred(vectors: Vectors, limit: int | None) -> tuple[Vectors, Float[np.ndarray, " dim"]]:
    unit = _directions(vectors.matrix[:limit])
    unit -= (centre := unit.mean(axis=0))
    return _with_rows(vectors, matrices.unit(unit)), centre


def _with_rows(vectors: Vectors, matrix: Float[np.ndarray, "vocab dim"]) -> Vectors:
    matrix.flags.writeable = False
    return Vectors(vectors.words[: len(matrix)], matrix, tokenizer=vectors.tokenizer)


def read_dictionary(path: Path) -> Pairs:
    """A word and a translation on each line. Any further cells are notes."""
    sheet = Sheet.read(path.expanduser(), fewest_cells=2)
    rows, columns = sheet.rows, (sheet.word_columns if len(sheet.word_columns) > 1 else [0, 1])[:2]
    for number, row in enumerate(rows[:20]):
        for header in filter(set(names := row.names()).issuperset, _HEADERS):
            rows, columns = sheet.rows[number + 1 :], list(map(names.index, header))

    def is_pair(row: Row) -> bool:
        """Between spaces, a further word may be part of a phrase or of a title."""
        is_longer = len(row.cells) > max(columns) + 1 and row.number(max(columns) + 1) is None
        return all(map(row.cell, columns)) and not (is_longer and sheet.separator == " ")

    titles = next((n for n, row in enumerate(rows[: _MOST_TITLES + 1]) if is_pair(row)), 0)
    for row in itertools.filterfalse(is_pair, rows[titles:]):
        raise sheet.bad_row(row, "a word and its translation")
    return [(row.cell(columns[0]), row.cell(columns[1])) for row in rows[titles:]]
