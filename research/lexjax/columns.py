"""Plain text in columns."""

import math
from collections.abc import Sequence
from html import escape
from typing import Any, Self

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


class Table(str):
    """Aligned text under a row of headings, which a notebook shows as a table."""

    lines: Sequence[Sequence[str]]
    caption: str

    def __new__(cls, lines: Sequence[Sequence[str]], caption: str = "") -> Self:
        table = super().__new__(cls, align(lines, ruled=True))
        table.lines, table.caption = lines, caption
        return table

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self.lines, self.caption

    def _repr_html_(self) -> str:
        def row(cells: Sequence[str], tag: str) -> str:
            # A notebook would typeset text between dollar signs, unless a class stops it.
            style = 'class="tex2jax_ignore mathjax_ignore" style="text-align: left"'
            return f"<tr>{''.join(f'<{tag} {style}>{escape(c)}</{tag}>' for c in cells)}</tr>"

        caption = f"<caption>{escape(self.caption)}</caption>" * bool(self.caption)
        body = "".join(row(line, "td") for line in self.lines[1:])
        return f"<table>{caption}<thead>{row(self.lines[0], 'th')}</thead>{body}</table>"


def figure(score: float) -> str:
    return "n/a" if math.isnan(score) else f"{score:.3f}".replace("0.", ".", 1)


def printable(text: str) -> str:
    """Control characters are spelt out, so that a word cannot steer the terminal."""
    return "".join(repr(c)[1:-1] if c < " " or "\x7f" <= c <= "\x9f" else c for c in text)
