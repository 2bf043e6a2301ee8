"""The few operations in which dense and sparse vectors differ."""

from typing import Any

import numpy as np
from jaxtyping import Float, Int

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


def unit(vectors: Matrix) -> Matrix:
    """Each row at length 1. A row of zeros stays zero."""
    if not is_sparse(vectors):
        lengths = np.sqrt(np.einsum("...d,...d->...", vectors, vectors))[..., None]
        return vectors / np.where(lengths > 0, lengths, 1)
    lengths, scaled = np.sqrt((vectors * vectors).sum(axis=1)), vectors.copy()
    scaled.data /= np.repeat(np.where(lengths > 0, lengths, 1), np.diff(vectors.indptr))
    return scaled


def rows_not_finite(matrix: Matrix) -> Int[np.ndarray, " rows"]:
    is_bad = ~np.isfinite(values_of(matrix))
    if is_sparse(matrix):
        return np.searchsorted(matrix.indptr, np.flatnonzero(is_bad), side="right") - 1
    return np.flatnonzero(is_bad.any(axis=1))
