"""word2vec's text format, which fastText's .vec shares. GloVe's is the same without a header."""

import itertools
import re
from collections.abc import Iterator
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lexjax.errors import InputError
from lexjax.threads import map_ahead
from lexjax.vectors.formats.rows import Block, Rows, check_dim

MAX_LINE_BYTES = 1 << 23
_BYTES_AT_ONCE = 1 << 20
_NUMBER = re.compile(rb"[-+]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?|nan|inf)", re.IGNORECASE)


def encode(matrix: Rows, separator: str = " ") -> list[bytes]:
    """Arrow prints the shortest digits that read back as the same float32."""
    numbers = pa.array(matrix.ravel()).cast(pa.string())
    rows = pa.ListArray.from_arrays(np.arange(0, matrix.size + 1, matrix.shape[1]), numbers)
    return pc.binary_join(rows, separator).cast(pa.binary()).to_pylist()


def blocks(
    head: bytes, stream: IO[bytes], dim: int | None, name: str, limit: int | None
) -> Iterator[Block]:
    """The rows of `head` and what follows it. Without a `dim`, the first row shows it."""
    batches = _numbered_lines(head, stream, name, limit)
    for first, lines in batches:
        if fields := next(filter(None, map(bytes.split, lines)), None):
            batches = itertools.chain([(first, lines)], batches)
            break
    else:
        return
    width = dim or max(1, len(list(itertools.takewhile(_NUMBER.fullmatch, fields[:0:-1]))))
    check_dim(width, name)

    def parse(batch: tuple[int, list[bytes]]) -> Block:
        try:
            return _parse(batch[1], width)
        except ValueError:
            number, line = _first_bad(*batch, width)
            raise InputError(
                f"{name}, line {number} is not a word and {width} numbers: "
                f"{line[:100].decode(errors='replace')!r:.60}. The formats of word2vec and GloVe "
                "have spaces between cells, decimal points, and no title."
            ) from None

    yield from map_ahead(parse, batches)


def _numbered_lines(
    head: bytes, stream: IO[bytes], name: str, limit: int | None
) -> Iterator[tuple[int, list[bytes]]]:
    number, rest = 1, head
    while rest and limit != 0:
        more = stream.read(_BYTES_AT_ONCE)
        lines = (rest + more).splitlines(keepends=True)
        rest = lines.pop() if more else b""
        if len(rest) > MAX_LINE_BYTES:
            raise InputError(f"{name} has a line of over {MAX_LINE_BYTES:,} bytes, so no vectors.")
        if limit:  # What lies beyond it is not read, and cannot be at fault.
            filled = [n for n, line in enumerate(lines, 1) if not line.isspace()][:limit]
            limit -= len(filled)
            lines = lines if limit else lines[: filled[-1]]
        yield number, lines
        number += len(lines)


def _parse(lines: list[bytes], dim: int) -> Block:
    """The last `dim` fields are the vector, as a word may hold spaces: GloVe has ". . ."."""
    filled = pa.array(filter(None, map(bytes.strip, lines)), pa.binary())
    split = pc.ascii_split_whitespace(filled.view(pa.string()))
    ends, fields = split.offsets.to_numpy(), split.values.view(pa.binary())
    if (np.diff(ends) <= dim).any():
        raise ValueError
    words, is_number = fields.take(ends[:-1]).to_pylist(), np.ones(len(fields), bool)
    is_number[ends[:-1]] = False
    for row in np.flatnonzero(np.diff(ends) > dim + 1):
        parts = fields[ends[row] : ends[row + 1] - dim].to_pylist()
        if _NUMBER.fullmatch(parts[-1]):  # One number too many.
            raise ValueError
        words[row], is_number[ends[row] : ends[row + 1] - dim] = b" ".join(parts), False
    return words, fields.filter(is_number).cast(pa.float32()).to_numpy().reshape(-1, dim)


def _first_bad(number: int, lines: list[bytes], dim: int) -> tuple[int, bytes]:
    while half := len(lines) // 2:
        try:
            _parse(lines[:half], dim)
            number, lines = number + half, lines[half:]
        except ValueError:
            lines = lines[:half]
    return number, lines[0].strip()
