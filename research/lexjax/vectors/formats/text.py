"""A word and its numbers on each line: word2vec's text, fastText's .vec, GloVe's, and tables."""

import itertools
from collections.abc import Iterable, Iterator
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lexjax.errors import InputError
from lexjax.threads import map_ahead
from lexjax.vectors.formats.dialects import (
    NUMBER,
    Dialect,
    cells_of,
    find_dialect,
    is_blank,
    lacks_words,
)
from lexjax.vectors.formats.rows import Block, Rows, check_dim, collect
from lexjax.vectors.formats.settings import Reading

MAX_LINE_BYTES = 1 << 23
_BYTES_AT_ONCE = 1 << 20
_TOP_LINES = 50


def encode(matrix: Rows, separator: str = " ") -> list[bytes]:
    """Arrow prints the shortest digits that read back as the same float32."""
    numbers = pa.array(matrix.ravel()).cast(pa.string())
    rows = pa.ListArray.from_arrays(np.arange(0, matrix.size + 1, matrix.shape[1]), numbers)
    return pc.binary_join(rows, separator).cast(pa.binary()).to_pylist()


def read(head: bytes, stream: IO[bytes], name: str, reading: Reading) -> tuple[list[str], Rows]:
    """The rows of `head` and what follows it."""
    batches = _lines(head, stream, name)
    top: list[bytes] = []
    while len(top) < _TOP_LINES and (lines := next(batches, None)) is not None:
        top += lines
    if not (dialect := find_dialect(top[:_TOP_LINES])):
        return collect([], None, name, reading)
    check_dim(dialect.dim, name)
    if lacks_words(top[dialect.titles : _TOP_LINES], dialect):
        raise InputError(f"{name} has no column of words. Put each row's word before its numbers.")

    def parse(batch: tuple[int, list[bytes]]) -> Block:
        try:
            return _parse(batch[1], dialect)
        except ValueError:
            number, line = _first_bad(*batch, dialect)
            raise InputError(
                f"{name}, line {number} is not a word and {dialect.dim} numbers: "
                f"{line[:100].decode(errors='replace')!r:.60}. Each line needs its word first, "
                "and one kind of separator between all cells."
            ) from None

    rest = itertools.chain([top[dialect.titles :]], batches)
    numbered = _numbered(rest, dialect.titles + 1, reading.limit)
    return collect(map_ahead(parse, numbered), dialect.promised, name, reading)


def _lines(head: bytes, stream: IO[bytes], name: str) -> Iterator[list[bytes]]:
    rest = head
    while rest:
        more = stream.read(_BYTES_AT_ONCE)
        lines = (rest + more).splitlines(keepends=True)
        rest = lines.pop() if more else b""
        if len(rest) > MAX_LINE_BYTES:
            raise InputError(f"{name} has a line of over {MAX_LINE_BYTES:,} bytes, so no vectors.")
        yield lines


def _numbered(
    batches: Iterable[list[bytes]], number: int, limit: int | None
) -> Iterator[tuple[int, list[bytes]]]:
    """Each with its first line's number. What lies beyond `limit` is not read, so has no faults."""
    for lines in batches:
        if limit:
            filled = [n for n, line in enumerate(lines, 1) if not is_blank(line)][:limit]
            if not (limit := limit - len(filled)):
                yield number, lines[: filled[-1]]
                return
        yield number, lines
        number += len(lines)


def _parse(lines: list[bytes], dialect: Dialect) -> Block:
    """The last `dim` fields are the vector, as a word may hold spaces: GloVe has ". . ."."""
    dim, filled = dialect.dim, itertools.filterfalse(is_blank, lines)
    if dialect.separator == b" ":
        split = pc.ascii_split_whitespace(
            pa.array(map(bytes.strip, filled), pa.binary()).view(pa.string())
        )
    else:
        split = pa.array(
            [cells_of(line, dialect.separator) for line in filled], pa.list_(pa.binary())
        )
    ends, fields = split.offsets.to_numpy(), split.values.view(pa.binary())
    if (np.diff(ends) <= dim).any():
        raise ValueError
    words, is_number = fields.take(ends[:-1]).to_pylist(), np.ones(len(fields), bool)
    is_number[ends[:-1]] = False
    for row in np.flatnonzero(np.diff(ends) > dim + 1):
        parts = fields[ends[row] : ends[row + 1] - dim].to_pylist()
        if NUMBER.fullmatch(parts[-1]) or dialect.separator != b" ":  # One cell too many.
            raise ValueError
        words[row], is_number[ends[row] : ends[row + 1] - dim] = b" ".join(parts), False
    numbers = fields.filter(is_number)
    if dialect.may_have_decimal_commas:
        numbers = pc.replace_substring(numbers, ",", ".")
    return words, numbers.cast(pa.float32()).to_numpy().reshape(-1, dim)


def _first_bad(number: int, lines: list[bytes], dialect: Dialect) -> tuple[int, bytes]:
    while half := len(lines) // 2:
        try:
            _parse(lines[:half], dialect)
            number, lines = number + half, lines[half:]
        except ValueError:
            lines = lines[:half]
    return number, lines[0].strip()
