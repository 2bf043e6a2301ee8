"""Truncated SVD of a sparse matrix, by subspace iteration (Halko et al. 2011, arXiv:0909.4061)."""

import functools
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int
from scipy import sparse

from lexjax.errors import InputError
from lexjax.training.chance import seeded, uniform
from lexjax.training.hardware import check_memory
from lexjax.training.rows import padded
from lexjax.training.segments import Segments, multiply, whole

_SPARE_COLUMNS = 16
_SEGMENT_WIDTH = 16
_RIDGE = 2e-6  # Just above float32's rounding, which could make a Gram matrix indefinite.


class Factors(NamedTuple):
    """matrix ≈ left · diag(values) · rightᵀ, with the largest value first."""

    left: Float[np.ndarray, "rows rank"]
    values: Float[np.ndarray, " rank"]
    right: Float[np.ndarray, "columns rank"]

    def weights(self, exponent: float) -> Float[np.ndarray, " rank"]:
        """values^exponent; 0 beyond the matrix's rank, where the directions are arbitrary."""
        return np.where(self.values > 1e-5 * self.values[0], self.values**exponent, 0)


def truncated_svd(
    matrix: sparse.csr_array, rank: int, *, iterations: int, seed: int, centre: bool = False
) -> Factors:
    """If `centre`, each column's mean is taken from it first, and this is PCA."""
    check_rank(rank, matrix.shape)
    size = min(padded(rank + _SPARE_COLUMNS), *matrix.shape)
    check_memory(10 * size * sum(matrix.shape) + 26 * matrix.nnz, "Lower dim, max_vocab or window.")
    scale = float(max(matrix.data.max(), -matrix.data.min()))  # So that no power overflows.
    means = np.float32(matrix.sum(axis=0) / (scale * matrix.shape[0])) if centre else None

    def on_device(segments: Segments) -> Segments:
        np.divide(segments.values, scale, out=np.asarray(segments.values))
        return jax.block_until_ready(jax.device_put(segments))

    # One after the other, so that few copies of the cells exist at once.
    backward = on_device(whole(matrix.T.tocsr(), _SEGMENT_WIDTH))
    forward = on_device(whole(matrix, _SEGMENT_WIDTH))
    with jax.default_matmul_precision("highest"):
        left, values, right = _factorise(
            forward, backward, means, np.uint32(seed), iterations, matrix.shape, size, rank
        )
    return Factors(np.asarray(left), np.asarray(values) * scale, np.asarray(right))


def check_rank(rank: int, shape: tuple[int, int]) -> None:
    if rank > min(shape):
        raise InputError(
            f"dim={rank}, but the matrix is only {shape[0]:,} x {shape[1]:,}. Give a dim of at "
            f"most {min(shape):,}, or use a larger corpus or a lower min_count."
        )


@functools.partial(jax.jit, static_argnames=("shape", "size", "rank"))
def _factorise(
    forward: Segments,
    backward: Segments,
    means: Float[Array, " columns"] | None,
    seed: Int[Array, ""],
    iterations: int,
    shape: tuple[int, int],
    size: int,
    rank: int,
) -> tuple[Array, Array, Array]:
    def times(x: Float[Array, "columns size"]) -> Float[Array, "rows size"]:
        offset = jnp.zeros(size) if means is None else -means @ x
        return multiply(forward, x, jnp.broadcast_to(offset, (shape[0], size)))

    def transposed_times(y: Float[Array, "rows size"]) -> Float[Array, "columns size"]:
        offset = jnp.zeros((shape[1], size)) if means is None else -jnp.outer(means, y.sum(0))
        return multiply(backward, y, offset)

    def iterate(_: Array, y: Array) -> Array:
        return _straightened(times(transposed_times(y)))

    basis = _straightened(times(uniform(seeded(seed), (shape[1], size))))
    basis = _straightened(jax.lax.fori_loop(0, iterations, iterate, basis))
    # The matrix is now nearly basis · imageᵀ, and only a small square is left to factorise.
    image = transposed_times(basis)
    other = _straightened(_straightened(image))
    rotation, values, other_rotation = jnp.linalg.svd(image.T @ other)
    left, right = basis @ rotation[:, :rank], other @ other_rotation[:rank].T
    signs = jnp.where((left**3).sum(0) < 0, -1, 1)  # So that they do not depend on the seed.
    return left * signs, values[:rank], right * signs


def _straightened(x: Float[Array, "rows size"]) -> Float[Array, "rows size"]:
    """Columns that span the same space and are nearly orthonormal; after two calls, quite so.

    Whitening, unlike a QR factorisation, is nearly all in two large products.
    """
    gram = x.T @ x
    scales = jax.lax.rsqrt(jnp.maximum(jnp.diag(gram), 1e-30))
    values, vectors = jnp.linalg.eigh(gram * scales * scales[:, None])
    return x @ (scales[:, None] * vectors * jax.lax.rsqrt(jnp.maximum(values, _RIDGE * values[-1])))
