"""Texts into rows of one width: long ones in overlapping windows, and short ones together."""

import collections
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Int

UNUSED = -1
OPENING, CLOSING = -2, -3
_USUAL_WIDTH = 64
_UNITS_AT_ONCE = 1024


class Window(NamedTuple):
    """A stretch of the units, and the part of it whose vectors are kept."""

    begin: int
    end: int
    keep_from: int
    keep_to: int


class Batch(NamedTuple):
    sources: Int[np.ndarray, "rows width"]
    """The unit at each place; or OPENING, CLOSING or UNUSED."""
    segments: Int[np.ndarray, "rows width"]
    is_kept: np.ndarray


def windows(begin: int, end: int, room: int) -> Iterator[Window]:
    """Each unit is kept from one window, with a quarter of `room` or more on each side."""
    if end - begin <= room:
        yield Window(begin, end, begin, end)
        return
    margin, kept = room // 4, begin
    while kept < end:
        first = min(max(begin, kept - margin), end - room)
        last = end if first + room == end else first + room - margin
        yield Window(first, first + room, kept, last)
        kept = last


def batches(lengths: Sequence[int], most: int, is_framed: bool) -> Iterator[Batch]:
    """For texts of those numbers of units, end to end. Shapes are powers of two, so few compile."""
    frame, by_width = 2 * is_framed, collections.defaultdict(list)
    for length, end in zip(lengths, np.cumsum(lengths).tolist(), strict=True):
        for window in windows(end - length, end, most - frame) if length else ():
            size = window.end - window.begin + frame
            by_width[min(most, max(_USUAL_WIDTH, power_of_two(size)))].append((size, window))
    for width, sized in by_width.items():
        rows = _filled(sized, width)
        height = max(1, _UNITS_AT_ONCE // width) if len(rows) * width > 2 * _UNITS_AT_ONCE else 1
        for first in range(0, len(rows), height):
            yield _batch(rows[first : first + height], (height, width), is_framed)


def power_of_two(at_least: int) -> int:
    return 1 << (at_least - 1).bit_length()


def _filled(sized: Sequence[tuple[int, Window]], width: int) -> list[list[Window]]:
    """The longest first, each into the row that it fills best."""
    rows: list[list[Window]] = []
    by_room: list[list[list[Window]]] = [[] for _ in range(width + 1)]
    for size, window in sorted(sized, reverse=True):
        room = next((room for room in range(size, width) if by_room[room]), width)
        if room == width:
            rows.append([])
        row = rows[-1] if room == width else by_room[room].pop()
        row.append(window)
        by_room[room - size].append(row)
    return rows


def _batch(rows: Sequence[Sequence[Window]], shape: tuple[int, int], is_framed: bool) -> Batch:
    batch = Batch(np.full(shape, UNUSED), np.full(shape, UNUSED, np.int32), np.zeros(shape, bool))
    for row, members in enumerate(rows):
        column = 0
        for segment, (begin, end, keep_from, keep_to) in enumerate(members):
            sources = [OPENING] * is_framed + [*range(begin, end)] + [CLOSING] * is_framed
            batch.sources[row, column : column + len(sources)] = sources
            batch.segments[row, column : column + len(sources)] = segment
            offset = column + is_framed - begin
            batch.is_kept[row, offset + keep_from : offset + keep_to] = True
            column += len(sources)
    return batch
