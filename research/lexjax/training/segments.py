"""Sparse matrices on the device: each row's cells, cut into segments of one width."""

import dataclasses
from typing import NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int
from scipy import sparse

from lexjax.training.dealing import deal, stretches
from lexjax.training.rows import add_rows, take

_SEGMENTS_READ_AT_ONCE = 16_384
_SEGMENTS_AT_ONCE = 2048
_SEGMENTS_ON_ACCELERATOR = 1 << 18


class Segments(NamedTuple):
    """Cells of a matrix. An unused place has the value 0."""

    rows: Int[Array | np.ndarray, "*segments"]
    columns: Int[Array | np.ndarray, "*segments width"]
    values: Float[Array | np.ndarray, "*segments width"]


class Cuts(NamedTuple):
    """Where a matrix's segments are, so that any of them can be read when it is wanted."""

    matrix: sparse.csr_array
    width: int
    rows: Int[np.ndarray, " segments"]
    begins: Int[np.ndarray, " segments"]

    @classmethod
    def of(cls, matrix: sparse.csr_array, width: int) -> Self:
        bounds = matrix.indptr.astype(np.int64)
        counts = -(-np.diff(bounds) // width)
        rows = np.repeat(np.arange(len(counts), dtype=np.int32), counts)
        within_row = np.arange(len(rows)) - (np.cumsum(counts) - counts)[rows]
        return cls(matrix, width, rows, bounds[rows] + width * within_row)

    def read(self, numbers: Int[np.ndarray, " wanted"], size: int) -> Segments:
        """Those segments, and then empty ones up to `size`."""
        rows, columns, values = Segments(
            np.zeros(size, np.int32),
            np.zeros((size, self.width), np.int32),
            np.zeros((size, self.width), np.float32),
        )
        for start in range(0, len(numbers), _SEGMENTS_READ_AT_ONCE):
            chosen = numbers[start : start + _SEGMENTS_READ_AT_ONCE]
            block = slice(start, start + len(chosen))
            rows[block] = self.rows[chosen]
            begins = self.begins[chosen]
            columns[block] = stretches(self.matrix.indices, begins, self.width)
            values[block] = stretches(self.matrix.data, begins, self.width)
            lengths = self.matrix.indptr[1:][rows[block]] - begins
            short = np.flatnonzero(lengths < self.width)
            values[start + short] *= np.arange(self.width) < lengths[short, None]
        return Segments(rows, columns, values)


def as_float32(matrix: sparse.csr_array) -> sparse.csr_array:
    """A copy. SciPy's own `astype` would sort every row first."""
    arrays = matrix.data.astype(np.float32), matrix.indices.copy(), matrix.indptr.copy()
    return sparse.csr_array(arrays, matrix.shape)


def whole(matrix: sparse.csr_array, width: int) -> Segments:
    """All of a matrix, in the chunks that `multiply` takes one at a time."""
    cuts = Cuts.of(matrix, width)
    at_once = _SEGMENTS_AT_ONCE if jax.default_backend() == "cpu" else _SEGMENTS_ON_ACCELERATOR
    chunks = max(1, -(-len(cuts.rows) // at_once))
    size = max(1, -(-len(cuts.rows) // chunks))
    segments = cuts.read(np.arange(len(cuts.rows)), chunks * size)
    return Segments._make(x.reshape(chunks, size, *x.shape[1:]) for x in segments)


def multiply(
    matrix: Segments, dense: Float[Array, "columns dim"], onto: Float[Array, "rows dim"]
) -> Float[Array, "rows dim"]:
    """`onto + matrix @ dense`, for a matrix from `whole`."""

    def add(total: Array, chunk: Segments) -> tuple[Array, None]:
        # Written out, the terms fuse into one loop that never copies the rows it reads.
        terms = (
            chunk.values[:, place, None] * take(dense, chunk.columns[:, place])
            for place in range(chunk.columns.shape[1])
        )
        return add_rows(total, jnp.asarray(chunk.rows), sum(terms, jnp.float32(0))), None

    return jax.lax.scan(add, onto, matrix)[0]


@dataclasses.dataclass(frozen=True, eq=False)
class Dealer:
    """Deals all the epochs of a matrix's segments out as `parts` parts of one size, shuffled."""

    cuts: Cuts
    epochs: int
    parts: int
    per_step: int

    def __call__(self, seed: int, part: int) -> Segments:
        """Segments by steps."""
        numbers, _ = deal(seed, part, self.parts, len(self.cuts.rows), self.epochs)
        steps = -(-len(self.cuts.rows) * self.epochs // (self.parts * self.per_step))
        segments = self.cuts.read(numbers, steps * self.per_step)
        return Segments._make(x.reshape(steps, self.per_step, *x.shape[1:]) for x in segments)
