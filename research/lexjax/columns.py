"""Plain text in columns."""

import math
from collections.abc import Sequence

from rich.cells import cell_len


def align(lines: Sequence[Sequence[str]], ruled: bool = False) -> str:
    """Cells in columns; if `ruled`, with a rule under the first line."""
    cells = [[printable(cell) for cell in line] for line in lines]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    if ruled:
        cells.insert(1, ["-" * width for width in widths])
    padded = (
        (cell + " " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True))
        for line in cells
    )
    return "\n".join("  ".join(line).rstrip() for line in padded)


def figure(score: float) -> str:
    return "n/a" if math.isnan(score) else f"{score:.3f}".replace("0.", ".", 1)


def printable(text: str) -> str:
    """Control characters are spelt out, so that a word cannot steer the terminal."""
    return "".join(repr(c)[1:-1] if c < " " or "\x7f" <= c <= "\x9f" else c for c in text)
