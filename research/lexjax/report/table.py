"""Scores as a plain-text table."""

import math
from collections.abc import Mapping, Sequence

from rich.cells import cell_len

from lexjax.evaluation.score import Score


def score_table(scores: Mapping[str, Sequence[Score]], sections: bool = False) -> str:
    """What `compare` returns, with a line for each task and a column for each set of vectors."""
    lines = [["task", "metric", "answered", *scores]]
    for task in zip(*scores.values(), strict=True):
        lines.append(_line(task))
        if sections:
            parts = zip(*(score.sections for score in task), strict=True)
            lines += [_line(part, indent="  ") for part in parts]
    return align(lines, ruled=True)


def align(lines: Sequence[Sequence[str]], ruled: bool = False) -> str:
    """Cells in columns; if `ruled`, with a rule under the first line."""
    cells = [[_printable(cell) for cell in line] for line in lines]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    if ruled:
        cells.insert(1, ["-" * width for width in widths])
    padded = (
        (cell + " " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True))
        for line in cells
    )
    return "\n".join("  ".join(line).rstrip() for line in padded)


def _line(scores: Sequence[Score], indent: str = "") -> list[str]:
    first = scores[0]
    coverage = f"{first.answered:,} of {first.asked:,}"
    return [indent + first.task, first.metric, coverage, *map(_cell, scores)]


def _cell(score: Score) -> str:
    value, low, high, overall = map(_figure, (score.value, *score.interval, score.overall))
    return f"{value} [{low}, {high}] all {overall}" if score.answered else "n/a"


def _figure(number: float) -> str:
    return "n/a" if math.isnan(number) else f"{number:.3f}".replace("0.", ".", 1)


def _printable(text: str) -> str:
    """Control characters are spelt out, so that a word cannot steer the terminal."""
    return "".join(repr(c)[1:-1] if c < " " or "\x7f" <= c <= "\x9f" else c for c in text)
