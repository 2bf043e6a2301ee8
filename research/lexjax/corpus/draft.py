"""A corpus on its way to being encoded: a number for every word and marker, on disk."""

import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Self

import numpy as np
from jaxtyping import Int

BLOCK_TOKENS = 1 << 20


class Draft:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        self._counts = np.zeros(0, np.int64)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._file.close()

    def __iter__(self) -> Iterator[Int[np.ndarray, " tokens"]]:
        place = 0
        while block := self._read(place):
            place += len(block)
            yield np.frombuffer(block, np.int32)

    def _read(self, place: int) -> bytes:
        self._file.seek(place)
        return self._file.read(4 * BLOCK_TOKENS)

    def rewrite(self, batches: Iterable[Int[np.ndarray, " tokens"]]) -> None:
        """Replaces the content. The batches may be made from it, if they are no longer than it."""
        place, counts = 0, np.zeros(0, np.int64)
        for batch in batches:
            self._file.seek(place)
            place += self._file.write(batch.data)
            grown = np.bincount(batch, minlength=len(counts))
            grown[: len(counts)] += counts
            counts = grown
        self._file.truncate(place)
        self._counts = counts

    def counts(self, numbers: int) -> Int[np.ndarray, " numbers"]:
        """How often each number occurs."""
        return np.pad(self._counts, (0, numbers - len(self._counts)))
