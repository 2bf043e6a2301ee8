"""fastText's .bin models, with the n-grams that give unseen words their vectors."""

import codecs
import io
import struct
from typing import Any

import numpy as np
from jaxtyping import Float

from lexjax.errors import InputError
from lexjax.settings import MAX_N
from lexjax.vectors.formats.rows import MAX_WORD_BYTES, blocks_of, check_dim, collect
from lexjax.vectors.formats.settings import Reading
from lexjax.vectors.subwords import Hashing, Subwords

MAGIC = struct.pack("<i", 793712314)
_NEWEST_VERSION = 12
_SUPERVISED = 3
_END_OF_LINE = "</s>"
_BYTES_AT_ONCE = 1 << 22


def read(stream: io.BufferedReader, name: str, reading: Reading) -> dict[str, Any]:
    """The arguments of `Vectors`."""

    def unpack(layout: str) -> tuple[Any, ...]:
        return struct.unpack(layout, _exactly(stream, struct.calcsize(layout), name))

    version, dim, model, buckets, min_n, max_n = unpack("<4x2i24x4i12x")
    entries, vocab, pruned = unpack("<2i12xq")
    if version > _NEWEST_VERSION:
        raise InputError(f"{name} is of fastText's format {version}. Load its .vec file instead.")
    check_dim(dim, name)
    spellings, counts = [], []
    for _ in range(entries):
        spellings.append(_until_nul(stream, name))
        counts.append(unpack("<qx")[0])
    if pruned >= 0 or unpack("?")[0]:
        raise InputError(f"{name} is a quantised fastText model. Load the .bin it was made from.")
    if unpack("<2q") != (vocab + buckets, dim) or not 0 < vocab <= entries or buckets < 0:
        raise InputError(f"The sizes in the header of {name} do not agree. Replace the file.")
    if max_n > MAX_N:
        raise InputError(f"{name} has n-grams of over {MAX_N} characters. Load its .vec file.")

    kept = min(vocab, reading.limit or vocab)
    own = _rows(stream, kept, dim, name)
    subwords = None
    # Before format 12, supervised models recorded a max_n that they did not use.
    if buckets and max_n >= max(1, min_n) and (version == _NEWEST_VERSION or model != _SUPERVISED):
        if codecs.lookup(reading.encoding).name != "utf-8":
            raise InputError(f"The n-grams of {name} must be UTF-8. Load its .vec file instead.")
        for first in range(kept, vocab, height := _BYTES_AT_ONCE // dim):
            _rows(stream, min(height, vocab - first), dim, name)
        table = _rows(stream, buckets, dim, name)
        subwords = Subwords(Hashing(max(1, min_n), max_n, buckets), np.arange(buckets), table)

    def finished(block: slice) -> Float[np.ndarray, "words dim"]:
        """The mean of a word's own row and its n-grams'."""
        if not subwords:
            return own[block]
        words = reading.decoded(spellings[block], name)
        sums, ngrams = subwords.sums(words)
        has_ngrams = np.array(words, object)[:, None] != _END_OF_LINE
        return (own[block] + sums * has_ngrams) / (1 + ngrams[:, None] * has_ngrams).astype("f4")

    del spellings[kept:]
    blocks = ((spellings[block], finished(block)) for block in blocks_of(own))
    words, matrix = collect(blocks, None, name, reading)
    return {
        "words": words,
        "matrix": matrix,
        "counts": np.array(counts[:kept]) if len(words) == kept else None,
        "subwords": subwords,
    }


def _rows(stream: io.BufferedReader, rows: int, dim: int, name: str) -> Float[np.ndarray, "_ dim"]:
    return np.frombuffer(_exactly(stream, 4 * rows * dim, name), "<f4").reshape(rows, dim)


def _exactly(stream: io.BufferedReader, size: int, name: str) -> bytearray:
    data = bytearray()  # Grows with what the file holds, not what it promises.
    while len(data) < size:
        if not (more := stream.read(min(size - len(data), _BYTES_AT_ONCE))):
            raise _cut_short(name)
        data += more
    return data


def _until_nul(stream: io.BufferedReader, name: str) -> bytes:
    word = bytearray()
    while (byte := stream.read(1)) != b"\0":
        if not byte or len(word) == MAX_WORD_BYTES:
            raise _cut_short(name)
        word += byte
    return bytes(word)


def _cut_short(name: str) -> InputError:
    return InputError(f"{name} holds less than its fastText header promises. Replace the file.")
