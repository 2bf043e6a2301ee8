"""Vectors for character n-grams, found by fastText's hash (Bojanowski et al. 2017)."""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int

_FNV_START, _FNV_PRIME = np.uint32(2166136261), np.uint32(16777619)


class Hashing(NamedTuple):
    min_n: int
    max_n: int
    buckets: int

    def __call__(
        self, words: Sequence[str]
    ) -> tuple[Int[np.ndarray, " ngrams"], Int[np.ndarray, " ngrams"]]:
        """For each n-gram of each `<word>`: the word's position, and the n-gram's bucket.

        The hash is 32-bit FNV-1a over UTF-8, with each byte sign-extended as fastText's are.
        """
        text = "".join(f"<{word}>" for word in words).encode(errors="surrogatepass")
        signed = np.frombuffer(text, np.int8)
        firsts = np.flatnonzero(signed >= -64)  # Lower bytes continue a character.
        sizes, wide = np.diff(firsts, append=len(text)), signed.astype(np.uint32)
        lengths = np.array([len(word) + 2 for word in words], np.int64)
        ends = np.cumsum(lengths)

        # All n-grams grow by one character at a time.
        owners, places = np.repeat(np.arange(len(words)), lengths), np.arange(len(firsts))
        hashes = np.full(len(places), _FNV_START)
        found = [(owners[:0], hashes[:0])]
        for n in range(1, self.max_n + 1):
            fits = places < ends[owners]
            owners, places, hashes = owners[fits], places[fits], hashes[fits]
            size = sizes[places]
            for byte in range(size.max(initial=0)):
                has = size > byte
                hashes[has] = (hashes[has] ^ wide[firsts[places[has]] + byte]) * _FNV_PRIME
            if n == self.min_n == 1:
                is_letter = (places > (ends - lengths)[owners]) & (places < ends[owners] - 1)
                found.append((owners[is_letter], hashes[is_letter]))
            elif n >= self.min_n:
                found.append((owners, hashes))
            places = places + 1
        owners, hashes = map(np.concatenate, zip(*found, strict=True))
        return owners, (hashes % self.buckets).astype(np.int64)


@dataclasses.dataclass(frozen=True, eq=False)
class Subwords:
    """The buckets that training touched. All others hold zeros."""

    hashing: Hashing
    used: Int[np.ndarray, " used"]
    """In rising order."""
    table: Float[np.ndarray, "used dim"]

    def compose(self, words: Sequence[str]) -> Float[np.ndarray, "words dim"]:
        """The mean of each word's n-grams; zeros if it has none."""
        sums, ngrams = self.sums(words)
        return sums / np.maximum(ngrams, 1, dtype=np.float32)[:, None]

    def sums(
        self, words: Sequence[str]
    ) -> tuple[Float[np.ndarray, "words dim"], Int[np.ndarray, " words"]]:
        """The sum of each word's n-grams, and their number."""
        from scipy import sparse

        owners, buckets = self.hashing(words)
        rows = np.searchsorted(self.used, buckets)
        is_used = rows < len(self.used)
        is_used[is_used] = self.used[rows[is_used]] == buckets[is_used]
        cells = np.ones(is_used.sum(), np.float32), (owners[is_used], rows[is_used])
        adding = sparse.csr_array(cells, (len(words), len(self.table)))
        return adding @ self.table, np.bincount(owners, minlength=len(words))

    def __add__(self, other: "Subwords") -> "Subwords":
        """It has the width of `other`. Joined vectors are wider only by columns of zeros."""
        used, width = np.union1d(self.used, other.used), other.table.shape[1]
        table = np.zeros((len(used), width), np.float32)
        for part in (self, other):
            table[np.searchsorted(used, part.used), : part.table.shape[1]] += part.table[:, :width]
        return Subwords(self.hashing, used, table)
