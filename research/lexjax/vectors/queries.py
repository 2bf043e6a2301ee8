"""Nearest words, for one query or many."""

import itertools
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, get_args

import numpy as np
from jaxtyping import Float

from lexjax.errors import InputError
from lexjax.settings import check_range
from lexjax.vectors import matrices
from lexjax.vectors.expressions import parse_expression
from lexjax.vectors.search import Best, Ranking, best_rows

if TYPE_CHECKING:
    from lexjax.vectors.vectors import Vectors

Term = str | Float[np.ndarray, " dim"]
Terms = Term | Sequence[Term]
Metric = Literal["cosine", "euclidean", "3cosmul"]
Neighbours = list[tuple[str, float]]
_NUMBERS_AT_ONCE = 1 << 24


class Query(NamedTuple):
    positive: Sequence[Any]
    negative: Sequence[Any] = ()

    @classmethod
    def of(cls, positive: Terms, negative: Terms) -> "Query":
        def listed(terms: Any) -> list[Any]:
            is_vector = getattr(terms, "ndim", 0) == 1 and terms.dtype.kind not in "OU"
            is_one = isinstance(terms, str) or is_vector
            return list(terms) if isinstance(terms, Iterable) and not is_one else [terms]

        return cls(listed(positive), listed(negative))

    @classmethod
    def read(cls, query: Term, vectors: "Vectors") -> "Query":
        return cls(*parse_expression(query, vectors)) if isinstance(query, str) else cls([query])


def nearest(
    vectors: "Vectors", queries: Sequence[Query], topn: int, limit: int | None, metric: Metric
) -> list[Neighbours]:
    check_range("topn", topn, 1)
    if limit is not None:
        check_range("restrict_vocab", limit, 1)
    if metric not in get_args(Metric):
        raise InputError(f"There is no metric {metric!r}. Give {', '.join(get_args(Metric))}.")
    step = max(1, _NUMBERS_AT_ONCE // max(vectors.dim, min(topn, len(vectors))))
    batches = (queries[first : first + step] for first in range(0, len(queries), step))
    return [found for some in batches for found in _nearest(vectors, some, topn, limit, metric)]


def neighbours_of_all(vectors: "Vectors", topn: int) -> Best:
    """Each word's nearest others by cosine."""
    found = best_rows(vectors.unit, vectors.matrix, Ranking(vectors.inverse_lengths), topn + 1)
    others = np.argsort(found.rows == np.arange(len(vectors))[:, None], kind="stable")[:, :-1]
    return Best._make(np.take_along_axis(x, others, axis=1) for x in found)


def _nearest(
    vectors: "Vectors", queries: Sequence[Query], topn: int, limit: int | None, metric: Metric
) -> list[Neighbours]:
    terms = [[*query.positive, *query.negative] for query in queries]
    signs = np.zeros((len(queries), max(map(len, terms))), np.float32)
    for own, (positive, negative) in zip(signs, queries, strict=True):
        own[: len(positive) + len(negative)] = [1] * len(positive) + [-1] * len(negative)
    points = np.zeros((*signs.shape, vectors.dim), np.float32)
    points[signs != 0] = _points(vectors, list(itertools.chain(*terms)), metric)
    sums = np.einsum("qt,qtd->qd", signs, points)
    if not all(terms) or (metric == "cosine" and not sums.any(axis=1).all()):
        raise InputError("The query is empty or adds up to zero. Give words that do not cancel.")

    matrix, k = vectors.matrix[:limit] if limit else vectors.matrix, topn + signs.shape[1]
    cosines = Ranking(vectors.inverse_lengths[:limit])
    if metric == "cosine":
        scores, rows = best_rows(matrices.unit(sums), matrix, cosines, k)
    elif metric == "3cosmul":
        scores, rows = best_rows(points.reshape(-1, vectors.dim), matrix, cosines, k, signs)
    else:
        closeness = Ranking(np.full_like(cosines.scales, 2), -(matrices.lengths(matrix) ** 2))
        rows = best_rows(sums, matrix, closeness, 2 * k).rows
        # Small distances are lost in 2 q·x - |x|², so the best are measured again.
        gaps = (matrices.dense(matrix[own]) - q for own, q in zip(rows, sums, strict=True))
        scores = np.stack(list(map(matrices.lengths, gaps)))
        order = np.argsort(scores, axis=1, kind="stable")
        scores, rows = (np.take_along_axis(x, order, axis=1) for x in (scores, rows))

    found, words = [], vectors.words
    for own_terms, own_rows, values in zip(terms, rows.tolist(), scores.tolist(), strict=True):
        asked = {vectors.index(term) for term in own_terms if term in vectors}
        pairs = zip(own_rows, values, strict=True)
        found.append([(words[row], value) for row, value in pairs if row not in asked][:topn])
    return found


def _points(vectors: "Vectors", terms: list[Any], metric: Metric) -> Float[np.ndarray, "terms dim"]:
    points, is_word = np.empty((len(terms), vectors.dim), np.float32), np.ones(len(terms), bool)
    for number, term in enumerate(terms):
        if not isinstance(term, str):
            vector = np.asarray(term)
            is_real = vector.dtype.kind in "fiu" and np.isfinite(vector).all()
            if vector.shape != (vectors.dim,) or not is_real:
                raise InputError(f"{term!r:.40} is no query. Give a word or {vectors.dim} numbers.")
            points[number], is_word[number] = vector, False
    points[is_word] = vectors[itertools.compress(terms, is_word)]
    scaled = is_word if metric == "cosine" else np.full(len(terms), metric == "3cosmul")
    points[scaled] = matrices.unit(points[scaled])
    return points
