"""CSV files with a header, as spreadsheets save them. A cell may hold any text."""

import csv
import io
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from lexjax.errors import InputError
from lexjax.files import read_text, text_blocks

MAX_TABLE_CHARS = 1 << 28
MAX_RECORD_CHARS = 1 << 27
HEADER_LINES = 100  # How far down the header may be.
_RATED = re.compile(r"[,\t;|] *[-+]?[\d.]+ *(?:[,\t;|]|$)")
Rows = Iterator[tuple[int, list[str]]]


def read_table(
    lines: Iterator[str], name: str, column: str, ahead: int = HEADER_LINES
) -> tuple[list[str], Rows]:
    """The header, which is the first line with `column`; and each row's line number and cells.

    The first `ahead` lines decide whether a tab-separated file is quoted.
    """
    head = list(itertools.islice(lines, ahead))
    skipped, separator, header = _header_with(head[:HEADER_LINES], name, column)
    body = head[skipped:]
    has_bare_quotes = separator == "\t" and _has_bare_quotes(body, len(head) < ahead)
    reader = csv.reader(
        itertools.chain(body, lines),
        delimiter=separator,
        quoting=csv.QUOTE_NONE if has_bare_quotes else csv.QUOTE_MINIMAL,
        skipinitialspace=True,
        strict=True,
    )

    def rows() -> Rows:
        try:
            for row in reader:
                if not row or (len(header) > 1 and not "".join(row).strip()):
                    continue
                if len(header) == 1:
                    row = [separator.join(row)]
                elif any(cell.strip() for cell in row[len(header) :]):
                    raise csv.Error(f"{len(row)} cells under a header of {len(header)}")
                yield skipped + reader.line_num, row + [""] * (len(header) - len(row))
        except csv.Error as error:
            raise InputError(
                f"{name}, line {skipped + reader.line_num}: {error}. Put quotes around text that "
                f"holds {separator!r} or a quote, and double the quotes inside it."
            ) from error

    return header, rows()


def top_lines(path: Path) -> list[str]:
    """Those among which a header may be."""
    return next(text_blocks(path), "").split("\n", HEADER_LINES)[:HEADER_LINES]


def find_header(
    lines: Iterable[str], wanted: Sequence[Sequence[str]], unless_rated: bool = False
) -> list[str] | None:
    """If one of the lines has one of the names for each wanted column: those names.

    With `unless_rated`, a line with a number in it is none: `word,class,7` is an item.
    """
    if unless_rated:
        lines = itertools.filterfalse(_RATED.search, lines)
    for cells in (cells for line in lines for cells in _splits(line).values()):
        found = [next((n for n in names if find_column(cells, n)), "") for names in wanted]
        if all(found):
            return found
    return None


def read_columns(
    path: Path, names: Sequence[str], may_lack: str = "", skip_without: str = ""
) -> dict[int, list[str]]:
    """Those cells of each row, by its line number. Only the last two arguments' may be empty."""
    lines = read_text(path, MAX_TABLE_CHARS).split("\n")
    wanted = [[name] for name in names]
    # A title may be one of the names, so the header is the first line that has them all.
    top = next((n for n, one in enumerate(lines[:HEADER_LINES]) if find_header([one], wanted)), -1)
    if top < 0:
        raise InputError(
            f"{path} has no header with the columns {', '.join(names)}. Add one, or set "
            "text_column and label_column to your own names."
        )
    text = io.StringIO("\n" * top + "\n".join(lines[top:]))
    header, rows = read_table(text, str(path), names[0], ahead=len(lines) + 1)
    places, found = [header.index(find_column(header, name) or name) for name in names], {}
    for line, row in rows:
        cells = [row[place].strip() for place in places]
        empty = [name for name, cell in zip(names, cells, strict=True) if not cell]
        if skip_without not in empty and row != header:
            for name in set(empty) - {may_lack}:
                raise InputError(f"{path}, line {line} has no {name}. Fill it in, or remove it.")
            found[line] = cells
    if not found:
        raise InputError(f"{path} has no rows under its header. Check that it is the right file.")
    return found


def _splits(line: str) -> dict[str, list[str]]:
    csv.field_size_limit(
        max(csv.field_size_limit(), MAX_RECORD_CHARS)
    )  # The default refuses a novel.
    return {s: next(csv.reader([line], delimiter=s, skipinitialspace=True)) for s in ",\t;|"}


def _has_bare_quotes(lines: list[str], is_whole: bool) -> bool:
    """Tab-separated files are often written with no quoting, so a quote is just a character."""
    rows = csv.reader(lines, delimiter="\t", strict=True)
    try:
        records = len(list(rows))
    except csv.Error:
        return is_whole or rows.line_num < len(lines)  # The last line may be inside a long cell.
    # Quotes that join lines, each of which is a whole row, are stray ones.
    tabs = {line.count("\t") for line in lines if line.strip()}
    return records < len(lines) and len(tabs) == 1 and 0 not in tabs


def _header_with(head: list[str], name: str, column: str) -> tuple[int, str, list[str]]:
    """The header's line number, separator and names."""
    widest: list[str] = []
    above: dict[str, list[str]] = {}
    doubt = ""
    for number, line in enumerate(head, 1):
        splits = _splits(line)
        for separator, header in sorted(splits.items(), key=lambda split: -len(split[1])):
            if find_column(header, column) is not None:
                # Under a row as wide and as full, this may be data that happens to hold the name.
                if len(header) < 3 or len(header) != sum(map(bool, above.get(separator, []))):
                    return number, separator, header
                doubt = doubt or f" If line {number} is the header, delete the lines above it."
            if len(widest) < 2 and len(header) > len(widest):
                widest = header
        above = splits
    raise InputError(f"{no_column(name, column, widest)}{doubt}")


def find_column(names: Iterable[str], column: str) -> str | None:
    alike = [name for name in names if name.strip().casefold() == column.casefold()]
    return column if column in alike else next(iter(alike), None)


def no_column(place: str, column: str, names: Iterable[str]) -> InputError:
    found = ", ".join(f"{name!r:.30}" for name in itertools.islice(names, 12)) or "nothing"
    return InputError(
        f"{place} has no column {column!r}; it has {found}. Set text_column to the one that holds "
        "the text, or format to 'text' to read everything."
    )
