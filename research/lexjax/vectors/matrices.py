"""The few operations in which dense and sparse vectors differ."""

from typing import Any

import numpy as np
from jaxtyping import Float

COMPACT_DIM = 1024
Matrix = Any  # A NumPy array or a SciPy `csr_array`. Dense vectors never import SciPy.


def is_sparse(matrix: object) -> bool:
    return hasattr(matrix, "tocsr")


def dense(matrix: Matrix) -> Float[np.ndarray, "..."]:
    return matrix.toarray() if is_sparse(matrix) else matrix


def values_of(matrix: Matrix) -> Float[np.ndarray, "..."]:
    return matrix.data if is_sparse(matrix) else matrix


def frozen(matrix: Any) -> Matrix:
    """In float32, and copied if someone could write to it."""
    if is_sparse(matrix):
        from scipy import sparse

        matrix = sparse.csr_array(matrix, dtype=np.float32, copy=True)
        matrix.sum_duplicates()
    else:
        matrix = np.ascontiguousarray(matrix, np.float32)
        matrix = matrix.copy() if matrix.flags.writeable else matrix
    values_of(matrix).flags.writeable = False
    return matrix


def lengths(vectors: Matrix) -> Float[np.ndarray, "..."]:
    if is_sparse(vectors):
        return np.sqrt((vectors * vectors).sum(axis=1))
    return np.sqrt(np.einsum("...d,...d->...", vectors, vectors))


def unit(vectors: Matrix) -> Matrix:
    """Each row at length 1. A row of zeros stays zero."""
    divisors = lengths(vectors)
    divisors = np.where(divisors > 0, divisors, 1)
    if not is_sparse(vectors):
        return vectors / divisors[..., None]
    scaled = vectors.copy()
    scaled.data /= np.repeat(divisors, np.diff(vectors.indptr))
    return scaled


def compact(vectors: Matrix) -> Float[np.ndarray, "rows _"]:
    """Dense rows as they are. Sparse ones are folded into columns that keep products, on average.

    This is a count sketch (Charikar et al. 2002), the same for all matrices of one width.
    """
    if not is_sparse(vectors) or vectors.shape[1] <= COMPACT_DIM:
        return dense(vectors)
    from scipy import sparse

    random, width = np.random.default_rng(0), vectors.shape[1]
    signs, columns = random.choice(np.array([-1, 1], "f4"), width), random.permutation(width)
    folding = signs, (np.arange(width), columns % COMPACT_DIM)
    return dense(vectors @ sparse.csr_array(folding, (width, COMPACT_DIM)))


def rows_not_finite(matrix: Matrix, lengths: Float[np.ndarray, " rows"]) -> list[int]:
    suspects = np.flatnonzero(~np.isfinite(lengths)).tolist()  # Or their squares overflow.
    return [row for row in suspects if not np.isfinite(values_of(matrix[[row]])).all()]
