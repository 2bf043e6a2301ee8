"""The best rows of a matrix for each of many queries, exactly, a tile at a time.

NumPy answers a few queries at once. Many go to JAX's default device.
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float, Int

from lexjax.vectors.matrices import Matrix, dense, is_sparse

COSMUL_EPSILON = 1e-6  # gensim's.
WORTH_COMPILING = 1 << 29  # Scores.
TILE_ROWS = 1 << 13  # More would outgrow the memory that the allocator keeps between calls.
_QUERIES_AT_ONCE = 512
_SCORES_AT_ONCE = 1 << 22
_GROUP = 64


class Ranking(NamedTuple):
    """A row's score is its product with the query, times its scale, plus its offset."""

    scales: Float[np.ndarray, " rows"]
    offsets: Float[np.ndarray, " rows"] | None = None

    @classmethod
    def by_product(cls, rows: int) -> "Ranking":
        return cls(np.ones(rows, np.float32))


class Best(NamedTuple):
    """Best first. Of equals, the lower row comes first."""

    scores: Float[np.ndarray, "queries k"]
    rows: Int[np.ndarray, "queries k"]


def best_rows(
    queries: Matrix,
    matrix: Matrix,
    ranking: Ranking,
    k: int,
    signs: Int[np.ndarray, "queries terms"] | None = None,
) -> Best:
    """With `signs`, each query is that many rows in turn, whose cosines 3CosMul combines."""
    terms, size = 1 if signs is None else signs.shape[1], matrix.shape[0]
    count, k = queries.shape[0] // terms, min(k, size)
    is_large = count * terms * size >= WORTH_COMPILING and not is_sparse(matrix)
    # Even parts, so that at most two shapes of each compile.
    groups = np.array_split(np.arange(count), max(1, -(-count * terms // _QUERIES_AT_ONCE)))
    height = TILE_ROWS if is_large else _SCORES_AT_ONCE // max(1, len(groups[0]) * terms)
    height = max(height, 4 * k)
    on_host: Any = _best_of_tile, lambda tree: tree
    kernel, place = _on_device() if is_large else on_host

    def part(group: Int[np.ndarray, " _"]) -> tuple[Any, Any]:
        rows = (terms * group[:, None] + np.arange(terms)).ravel()
        return queries[rows], None if signs is None else signs[group]

    parts, best = place(list(map(part, groups))), None
    for first in range(0, size, height):
        span = slice(first, first + height)
        tile = place((matrix[span], [x if x is None else x[span] for x in ranking]))
        found = [kernel(*own, *tile, min(k, size - first)) for own in parts]
        scores, rows = map(np.concatenate, zip(*found, strict=True))
        best = Best(scores, rows + first) if best is None else _merged(best, scores, rows + first)
    assert best
    return best


def _merged(best: Best, scores: Float[np.ndarray, "queries _"], rows: np.ndarray) -> Best:
    both = np.hstack([best.scores, scores]), np.hstack([best.rows, rows])
    order = np.argsort(-both[0], axis=1, kind="stable")[:, : best.rows.shape[1]]
    return Best._make(np.take_along_axis(x, order, axis=1) for x in both)


def _best_of_tile(queries: Any, signs: Any, tile: Any, ranking: Any, k: int) -> tuple[Any, Any]:
    """For NumPy and JAX alike."""
    scores = dense(queries @ tile.T)
    scores *= ranking[0]
    xp = scores.__array_namespace__()
    if ranking[1] is not None:
        scores += ranking[1]
    if signs is not None:
        near, signs = (1 + scores.reshape(*signs.shape, -1)) / 2, signs[..., None]
        above, below = (xp.where(signs == sign, near, 1).prod(axis=1) for sign in (1, -1))
        scores = above / (below + COSMUL_EPSILON)

    count, size = scores.shape
    if size < 4 * k * _GROUP:
        return _top(scores, k)
    # The k best lie in the k groups with the highest peaks, and peaks are quick to find.
    if size % _GROUP:
        scores = xp.pad(scores, ((0, 0), (0, -size % _GROUP)), constant_values=-np.inf)
    grouped = scores.reshape(count, scores.shape[1] // _GROUP, _GROUP)
    chosen = xp.sort(_top(grouped.max(axis=2), k)[1], axis=1)
    within = grouped[np.arange(count)[:, None], chosen].reshape(count, k * _GROUP)
    scores, places = _top(within, k)
    return scores, xp.take_along_axis(chosen, places // _GROUP, axis=1) * _GROUP + places % _GROUP


def _top(scores: Any, k: int) -> tuple[Any, Any]:
    if not isinstance(scores, np.ndarray):
        import jax

        return jax.lax.top_k(scores, k)
    # Only those that could be among the best need sorting.
    rows, columns = np.nonzero(~(scores < np.partition(scores, -k)[:, -k, None]))
    in_order = columns[np.lexsort((-scores[rows, columns], rows))]
    places = in_order[np.searchsorted(rows, np.arange(len(scores)))[:, None] + np.arange(k)]
    return np.take_along_axis(scores, places, axis=1), places


@functools.cache
def _on_device() -> tuple[Callable[..., Any], Callable[..., Any]]:
    import jax

    # A GPU would otherwise multiply at a precision that reorders near ties.
    exact = jax.default_matmul_precision("highest")(_best_of_tile)
    return jax.jit(exact, static_argnums=4), jax.device_put
