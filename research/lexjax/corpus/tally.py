"""Adding up the cells of a sparse matrix exactly, in bounded memory."""

import itertools
import tempfile
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from jaxtyping import Float, Int
from scipy import sparse

from lexjax.threads import map_ahead

STRIP_CELLS = 1 << 21


class Strip(NamedTuple):
    """Consecutive rows of a matrix. Within a row, the cells are in no order."""

    first: int
    rows: sparse.csr_array


def pair_keys(
    lefts: Int[np.ndarray, " pairs"], rights: Int[np.ndarray, " pairs"]
) -> Int[np.ndarray, " pairs"]:
    """One number for each pair, which sorts by the left and then by the right."""
    return lefts.astype(np.int64) << 32 | rights


def sum_rows(
    rows: Int[np.ndarray, " groups"],
    columns: Int[np.ndarray, "groups cells"],
    weights: Float[np.ndarray, "#groups #cells"] | float,
    width: int,
) -> Strip:
    """Adds each group's weights to its row, at its columns. `rows` must be in order."""
    first, height = (int(rows[0]), int(rows[-1] - rows[0]) + 1) if len(rows) else (0, 0)
    values = np.broadcast_to(np.asarray(weights, np.float64), columns.shape).ravel()
    bounds = np.searchsorted(rows, first + np.arange(height + 1)) * columns.shape[1]
    repeated = _csr(values, columns.ravel(), bounds, width)
    # A product adds up repeated cells in linear time, where `sum_duplicates` would sort them.
    return Strip(first, sparse.eye_array(height, format="csr") @ repeated)


def add_strips(strips: Sequence[Strip], first: int, height: int) -> Strip:
    """The sum of strips that lie within `height` rows from `first`."""
    rows = np.concatenate([s.first - first + np.arange(s.rows.shape[0]) for s in strips])
    order = np.argsort(rows, kind="stable")
    bounds = np.searchsorted(rows[order], np.arange(height + 1))
    picker = _csr(np.ones(len(rows)), order, bounds, len(rows))
    return Strip(first, picker @ sparse.vstack([strip.rows for strip in strips], format="csr"))


class Tally:
    """Strips are spilled to disk as they come, and summed by rows at the end."""

    def __init__(self, shape: tuple[int, int], folder: Path) -> None:
        self._width = shape[1]
        self._cells = np.zeros(shape[0], np.int64)
        self._spilled: list[tuple[int, int, int, int]] = []  # Rows from and to, cells, place.
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._file.close()

    def add(self, strip: Strip) -> None:
        first, rows = strip
        self._cells[first : first + rows.shape[0]] += np.diff(rows.indptr)
        self._spilled.append((first, first + rows.shape[0], rows.nnz, self._file.tell()))
        for array in (rows.indptr.astype(np.int32), rows.indices.astype(np.int32), rows.data):
            self._file.write(array.data)

    def strips(self) -> Iterator[Strip]:
        """The whole matrix, from its first row to its last."""
        cuts = 1 + np.flatnonzero(np.diff(np.cumsum(self._cells) // STRIP_CELLS))
        return map_ahead(self._sum, itertools.pairwise([0, *cuts.tolist(), len(self._cells)]))

    def _sum(self, span: tuple[int, int]) -> Strip:
        first, end = span
        strips, waiting = [Strip(first, sparse.csr_array((end - first, self._width)))], 0
        for top, bottom, cells, place in self._spilled:
            if (low := max(top, first)) < (high := min(bottom, end)):
                bounds = self._read(place, np.int32, low - top, high - top + 1)
                place += 4 * (bottom - top + 1)
                columns = self._read(place, np.int32, bounds[0], bounds[-1])
                values = self._read(place + 4 * cells, np.float64, bounds[0], bounds[-1])
                strips.append(Strip(low, _csr(values, columns, bounds - bounds[0], self._width)))
                waiting += len(values)
            if waiting > 2 * STRIP_CELLS:  # One row of a large corpus comes in very many strips.
                strips, waiting = [add_strips(strips, first, end - first)], 0
        return add_strips(strips, first, end - first)

    def _read(self, place: int, dtype: type, start: int, end: int) -> np.ndarray:
        array: np.ndarray = np.empty(end - start, dtype)
        with self._lock:
            self._file.seek(place + int(start) * array.itemsize)
            self._file.readinto(array.data)
        return array


def _csr(
    values: Float[np.ndarray, " cells"],
    columns: Int[np.ndarray, " cells"],
    bounds: Int[np.ndarray, " bounds"],
    width: int,
) -> sparse.csr_array:
    indices = (array.astype(np.int32, copy=False) for array in (columns, bounds))
    return sparse.csr_array((values, *indices), shape=(len(bounds) - 1, width))
