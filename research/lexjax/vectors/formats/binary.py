"""word2vec's binary format: a word, a space, its floats and perhaps a newline."""

import re
from collections.abc import Iterator
from typing import IO

import numpy as np

from lexjax.errors import InputError
from lexjax.vectors.formats.rows import MAX_WORD_BYTES, Block, Rows

_BYTES_AT_ONCE = 1 << 20


def encode(matrix: Rows) -> list[memoryview]:
    data, size = matrix.astype("<f4", copy=False).data.cast("B"), 4 * matrix.shape[1]
    return [data[start : start + size] for start in range(0, len(data), size)]


def blocks(head: bytes, stream: IO[bytes], dim: int, name: str) -> Iterator[Block]:
    """The rows of `head` and what follows it."""
    row_or_rest = re.compile(rb"(?s)\n?+([^ ]{1,%d}+) (.{%d})|(.+)" % (MAX_WORD_BYTES, 4 * dim))
    rest = head
    while found := row_or_rest.findall(rest + stream.read(_BYTES_AT_ONCE)):
        rest = found.pop()[2] if found[-1][2] else b""
        if not found:
            break
        words, rows, _ = zip(*found, strict=True)
        yield words, np.frombuffer(b"".join(rows), "<f4").reshape(-1, dim)
    if rest.strip():
        raise InputError(f"{name} breaks off in the middle of a vector. Replace it.")
