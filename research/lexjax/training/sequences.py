"""A corpus as sequences of one length. Short documents share a sequence."""

import dataclasses
from typing import NamedTuple

import numpy as np
from jaxtyping import Array, Int, UInt8

from lexjax.corpus.corpus import DOCUMENT_START
from lexjax.training.dealing import dealt_between, stretches


class Sequences(NamedTuple):
    ids: Int[Array | np.ndarray, "*rows length"]
    segments: Int[Array | np.ndarray, "*rows length"]
    """Places of one document have the same number."""
    in_word: Int[Array | np.ndarray, "*rows length"]
    """Which piece of its word this is, from 0. Negative for [CLS] and [SEP]."""


@dataclasses.dataclass(frozen=True, eq=False)
class Text:
    """Words, and the pieces that each of them is."""

    ids: Int[np.ndarray, " tokens"]
    starts: UInt8[np.ndarray, " tokens"]
    pieces: Int[np.ndarray, " pieces"]
    counts: Int[np.ndarray, " vocab"]
    frame: Int[np.ndarray, " _"]
    """The two pieces between which each document stands, or none."""
    length: int
    stride: int
    """About how many words fill a sequence."""

    def __len__(self) -> int:
        return -(-len(self.ids) // self.stride)

    def part(self, places: slice) -> "Text":
        return dataclasses.replace(self, ids=self.ids[places], starts=self.starts[places])

    def shuffled(self, seed: int, first: int, last: int) -> Sequences:
        """Those sequences of endless epochs, each of which is cut from a new offset."""
        numbers, offsets = dealt_between(seed, first, last, len(self))
        return self.read((numbers * self.stride + offsets) % len(self.ids))

    def read(self, begins: Int[np.ndarray, " rows"]) -> Sequences:
        """The sequences that begin at those words."""
        room, framed = self.length - len(self.frame), len(self.frame)
        words = stretches(self.ids, begins, room)
        is_new = stretches(self.starts, begins, room) == DOCUMENT_START
        is_new |= (begins[:, None] + np.arange(room)) % len(self.ids) == 0
        is_new[:, 0] = False
        # A document's first word brings the last one's [SEP], and then its own [CLS].
        ends = np.cumsum(self.counts[words] + framed * is_new).reshape(words.shape)
        places = np.append(0, ends[:-1, -1])[:, None] + np.arange(room)
        owners = np.searchsorted(ends.ravel(), places, side="right")
        words, is_new = words.take(owners), is_new.take(owners)
        in_word = (places - ends.take(owners) + self.counts[words]).astype(np.int32)
        ids = self.pieces[
            np.cumsum(self.counts)[words] - self.counts[words] + np.maximum(in_word, 0)
        ]
        segments = np.cumsum(is_new & (in_word == -framed // 2), axis=1, dtype=np.int32)
        if not framed:
            return Sequences(ids, segments, in_word)
        edges = (0, 0), (1, 1)
        in_word = np.pad(in_word, edges, constant_values=(-1, -2))
        ids = np.where(in_word < 0, self.frame[np.clip(-1 - in_word, 0, 1)], np.pad(ids, edges))
        return Sequences(ids, np.pad(segments, edges, mode="edge"), in_word)
