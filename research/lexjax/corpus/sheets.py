"""Small tables as people type and save them: any usual separator, titles, blank rows, comments."""

import csv
import dataclasses
import itertools
import re
from pathlib import Path
from typing import NamedTuple, Self

from lexjax.errors import InputError
from lexjax.files import read_text

_SEPARATORS = ("\t", ";", ",", "|", " ")  # A cell is likelier to hold the later ones.
_NUMBER = re.compile(r"[-+]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d+)?")
_SAMPLE_ROWS = 200


def as_number(cell: str) -> float | None:
    """With a decimal point or a decimal comma."""
    cell = cell.replace("−", "-")
    return float(cell.replace(",", ".")) if _NUMBER.fullmatch(cell) else None


class Row(NamedTuple):
    line: int
    cells: list[str]
    section: str
    """From the last line above of the form `: name`."""

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""

    def number(self, column: int) -> float | None:
        return as_number(self.cell(column))

    def names(self) -> list[str]:
        """The cells as column names: in lower case, without spaces or punctuation."""
        return [re.sub(r"[\W_]", "", cell.lower().replace("*", "star")) for cell in self.cells]


@dataclasses.dataclass(frozen=True)
class Sheet:
    path: Path
    separator: str
    rows: list[Row]
    """All but blank rows, comments and section names. Titles and a header are still there."""
    word_columns: list[int]
    number_columns: list[int]
    """Without any column that only counts the rows."""

    @classmethod
    def read(cls, path: Path, fewest_cells: int = 3) -> Self:
        lines = [(n, text) for n, text in enumerate(read_text(path).split("\n"), 1) if text.strip()]
        rows, section = [], ""
        try:
            separator = _find_separator([text for _, text in lines[-_SAMPLE_ROWS:]], fewest_cells)
            for number, text in lines:
                cells = _split(text, separator)
                if (joined := " ".join(cells).strip()).startswith(": "):
                    section = joined[1:].strip()
                elif joined and not _is_comment(cells, fewest_cells):
                    if text.count('"') % 2 and re.search(rf'(^|[{separator}])\s*"', text):
                        raise csv.Error(f"line {number} opens a quote and does not close it")
                    rows.append(Row(number, cells, section))
        except csv.Error as error:
            raise InputError(f"{path} is not a table of words ({error}). Check it.") from error
        return cls(path, separator, rows, *_classify_columns(rows[-_SAMPLE_ROWS:], fewest_cells))

    def bad_row(self, row: Row, expected: str) -> InputError:
        return InputError(
            f"{self.path}, line {row.line} should hold {expected}, but holds {row.cells!r:.80}. "
            "Mend or remove the line."
        )


def _find_separator(lines: list[str], fewest: int) -> str:
    lines = [line for line in lines if not line.startswith(("# ", ": "))]
    fits = {s: sum(_is_item(_split(line, s), fewest) for line in lines) for s in _SEPARATORS}
    # A title can split at spaces where it does not at the real separator, so a third is enough.
    return next(s for s, count in fits.items() if 3 * count >= max(fits.values()))


def _split(line: str, separator: str) -> list[str]:
    if separator == " ":
        line = " ".join(line.split())
    cells = line.split(separator)
    if '"' in line:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def _is_item(cells: list[str], fewest: int) -> bool:
    return sum(map(bool, cells)) >= fewest


def _is_comment(cells: list[str], fewest: int) -> bool:
    """A row that starts with # is a comment, unless it is an item about a hashtag."""
    return cells[0].startswith("#") and not (
        re.fullmatch(r"#\w+", cells[0]) and _is_item(cells, fewest)
    )


def _classify_columns(rows: list[Row], fewest: int) -> tuple[list[int], list[int]]:
    """The columns that mostly hold words, and those that mostly hold numbers."""
    items = [row for row in rows if _is_item(row.cells, fewest)]
    words: list[int] = []
    numbers: list[int] = []
    for column in range(max((len(row.cells) for row in items), default=0)):
        values = [value for row in items if (value := row.number(column)) is not None]
        if 2 * len(values) >= len(items):
            steps = [after - before for before, after in itertools.pairwise(values)]
            is_index = not words and all(step > 0 and step.is_integer() for step in steps)
            if not is_index:
                numbers.append(column)
        elif 2 * sum(bool(row.cell(column)) for row in items) > len(items):
            words.append(column)
    return words, numbers
