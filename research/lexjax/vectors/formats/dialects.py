"""Telling how a text file of vectors is written, from its top lines."""

import contextlib
import csv
import itertools
import re
from collections.abc import Sequence
from typing import NamedTuple

NUMBER = re.compile(rb"[-+]?(?:(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[-+]?\d+)?|nan|inf)", re.IGNORECASE)
is_blank = re.compile(rb"[\s,;|]*+").fullmatch
_SEPARATORS = (b" ", b";", b",", b"|", b"\t")  # A space stands for any run of whitespace.
_MOST_TITLES = 10


class Dialect(NamedTuple):
    separator: bytes
    dim: int
    has_decimal_commas: bool
    titles: int
    """How many lines come before the first vector."""
    promised: int | None
    """The number of words, if one of those lines gives it as word2vec does."""


def cells_of(line: bytes, separator: bytes) -> list[bytes]:
    """Without the empty ones at the end."""
    if separator == b" ":
        return line.split()
    line = line.rstrip(b" \t\r\n" + separator)
    cells = line.split(separator) if line else []
    if b'"' in line:
        with contextlib.suppress(csv.Error):  # A word may be a bare quote.
            quoted = csv.reader([line.decode("latin-1")], delimiter=separator.decode(), strict=True)
            cells = [cell.encode("latin-1") for cell in next(quoted)]
    return list(map(bytes.strip, cells))


def find_dialect(lines: Sequence[bytes]) -> Dialect | None:
    """The separator is the one that gives the most numbers. None if the lines hold no vector."""
    filled = [(n, line) for n, line in enumerate(lines) if not is_blank(line)]
    filled = filled[: 2 * _MOST_TITLES]
    if not filled:
        return None
    separator = max(_SEPARATORS, key=lambda s: sum(_width(cells_of(line, s)) for _, line in filled))
    rows = [(n, cells_of(line, separator)) for n, line in filled]
    usual = max(_width(cells) for _, cells in rows)
    promised = dim = None
    for place, (number, cells) in enumerate(rows):
        if len(cells) == 2 and all(map(re.compile(rb"\d{1,18}").fullmatch, cells)) and not dim:
            promised, dim = map(int, cells)
        elif place == _MOST_TITLES or not _is_title(cells, usual, place + 1 < len(rows)):
            dim = max(1, _width(cells)) if dim is None else dim
            commas = any(b"," in cell for _, own in rows[place:] for cell in own[1:][-dim:])
            return Dialect(separator, dim, commas, number, promised)
    return None


def _width(cells: Sequence[bytes]) -> int:
    """How many numbers end the row, after its word."""
    return len(list(itertools.takewhile(NUMBER.fullmatch, cells[:0:-1])))


def _is_title(cells: Sequence[bytes], dim: int, has_more: bool) -> bool:
    """Or a row of column names. One that has many numbers, or any fraction, is a damaged vector."""
    for first in (0, 1) if dim > 1 and has_more else ():
        if cells[-dim:] == [b"%d" % (first + n) for n in range(dim)]:
            return len(cells) == dim or cells[0].lower() in (b"", b"word", b"token", b"term")
    numbers = list(filter(NUMBER.fullmatch, cells[1:]))
    return len(numbers) <= (dim - 1) // 2 and (len(numbers) < 2 or b"".join(numbers).isdigit())
