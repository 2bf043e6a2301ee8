"""Telling how a text file of vectors is written, from its top lines."""

import collections
import contextlib
import csv
import itertools
import math
import re
from collections.abc import Sequence
from typing import NamedTuple

NUMBER = re.compile(rb"[-+]?(?:(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[-+]?\d+)?|nan|inf)", re.IGNORECASE)
is_blank = re.compile(rb"[\s,;|]*+").fullmatch
_SEPARATORS = (b"\t", b";", b",", b"|", b" ")  # A space stands for any run of whitespace.
_MOST_TITLES = 10
_WHOLE = re.compile(rb"\d{1,18}")
_FRACTION = re.compile(rb"(?i)\W*(?:\d*[.,]\d+(?:e.*)?|nan|inf(?:inity)?)")
_OF_WORDS = (b"", b"word", b"words", b"token", b"term", b"vocab", b"index")


class Dialect(NamedTuple):
    separator: bytes
    dim: int
    may_have_decimal_commas: bool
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
    filled = [(n, line) for n, line in enumerate(lines) if not is_blank(line)][: 2 * _MOST_TITLES]
    if not filled:
        return None
    tables = {s: [cells_of(line, s) for _, line in filled] for s in _SEPARATORS}
    shapes = {separator: _shape(rows) for separator, rows in tables.items()}
    separator = max(shapes, key=lambda s: math.prod(shapes[s]) or (s == b" ") / 2)
    rows, dim, promised, first = tables[separator], max(1, shapes[separator][0]), None, 0
    for cells in rows[:_MOST_TITLES]:
        if len(cells) == 2 and all(map(_WHOLE.fullmatch, cells)):
            (promised, dim), first = map(int, cells), first + 1
            break
        is_header = _numbers_the_columns(cells, dim, separator, rows[first + 1 :])
        if not (is_header or _is_title(cells, dim)):
            break
        first += 1
        if is_header or (separator != b" " and len(cells) == dim + 1 > 2):
            break  # Under the columns' names, a row with no numbers is a fault.
    if first == len(rows):  # With no numbers anywhere, the first line is at fault.
        return None if promised is not None else Dialect(b" ", dim, False, 0, None)
    commas = separator != b" " or any(b"," in c for cells in rows[first:] for c in cells[1:][-dim:])
    return Dialect(separator, dim, commas, filled[first][0], promised)


def lacks_words(lines: Sequence[bytes], dialect: Dialect) -> bool:
    """Whether a table's first column is mostly fractions."""
    firsts = [cells[0] for line in lines if (cells := cells_of(line, dialect.separator))]
    fractions = sum(map(bool, map(_FRACTION.fullmatch, firsts)))
    return dialect.separator != b" " and 2 * fractions >= len(firsts)


def _width(cells: Sequence[bytes]) -> int:
    """How many numbers end the row, after its word."""
    return len(list(itertools.takewhile(NUMBER.fullmatch, cells[:0:-1])))


def _shape(rows: Sequence[Sequence[bytes]]) -> tuple[int, int]:
    """The usual number of numbers in a row, and how many rows have it."""
    wide = [(width, cells) for cells in rows if (width := _width(cells))]
    # If every word seems to end in a number, this separator is not the only one.
    if all(_width(cells[0].split()) for _, cells in wide):
        return 0, 0
    return max(collections.Counter(width for width, _ in wide).items(), key=math.prod)


def _numbers_the_columns(
    cells: Sequence[bytes], dim: int, separator: bytes, below: Sequence[Sequence[bytes]]
) -> bool:
    """As pandas does. A short run such as 1, 2 may well be a vector."""
    if not any(cells[-dim:] == [b"%d" % (first + n) for n in range(dim)] for first in (0, 1)):
        return False
    if len(cells) == dim or (separator != b" " and cells[0].lower() in _OF_WORDS):
        return True
    is_named = not NUMBER.fullmatch(cells[0])
    return dim >= 5 and is_named and any(map(_FRACTION.fullmatch, itertools.chain(*below)))


def _is_title(cells: Sequence[bytes], dim: int) -> bool:
    """A line with many numbers, or any fraction, is a vector, though it may be a damaged one."""
    numbers = sum(map(bool, map(NUMBER.fullmatch, cells[1:])))
    return 2 * numbers < dim and not any(map(_FRACTION.fullmatch, cells[1:]))
