"""Tables for the terminal, Markdown, LaTeX and spreadsheets. Users' text stays text in each."""

import csv
import io
import math
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from lexjax.columns import align, printable
from lexjax.errors import InputError, did_you_mean
from lexjax.extras import require
from lexjax.files import replacing
from lexjax.report.layout import Layout, Text, lay_out, notes
from lexjax.report.summary import Block, summarise
from lexjax.runs.results import Results

_IN_LATEX = {c: "\\" + c for c in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "±": r"$\pm$",
}


def results_table(
    results: Results, format: str = "terminal", *, intervals: bool = True, top: int | None = None
) -> str:
    """The table as "terminal", "markdown", "latex", "csv", "notebook" or an "html" page.

    `top` keeps that many rows of each block. CSV always has all rows and intervals.
    """
    formats = [*_WRITERS, "csv", "html"]
    if format not in formats:
        raise InputError(
            f"There is no format {format!r}.{did_you_mean(format, formats)} "
            f"Give one of {', '.join(formats)}."
        )
    blocks = summarise(results)
    if format == "csv":
        return _csv(flat_table(blocks))
    layouts = [lay_out(block, intervals, top) for block in blocks]
    remarks = notes(results, blocks, "*" if format == "terminal" else "Bold", intervals)
    if format == "html":
        from lexjax.report.page import page

        return page(results, blocks, layouts, remarks)
    return _WRITERS[format](layouts, remarks)


def _terminal(layouts: Sequence[Layout], remarks: Sequence[str]) -> str:
    def table(layout: Layout) -> str:
        def cell(text: Text) -> str:
            mark = "*" if text.is_bold else " " * text.aside.startswith(("±", "["))
            return f"{text.main}{mark} {text.aside}"

        lines = [[cell(text).strip() for text in line] for line in [layout.headings, *layout.lines]]
        return f"{printable(layout.title)}\n{align(lines, ruled=True)}"

    return "\n\n".join([*map(table, layouts), "\n".join(map(printable, remarks))])


def _markdown(layouts: Sequence[Layout], remarks: Sequence[str]) -> str:
    def plain(text: str) -> str:
        return re.sub(r"[\\`*_<>|&~$#@]|\](?=[(\[:])|:(?=//)", r"\\\g<0>", printable(text))

    def line(texts: Iterable[Text]) -> str:
        cells = (
            f"{f'**{t.main}**' if t.is_bold else plain(t.main)} {plain(t.aside)}" for t in texts
        )
        return f"| {' | '.join(map(str.strip, cells))} |"

    def table(layout: Layout) -> str:
        rule = "|---" * len(layout.headings) + "|"
        lines = [line(layout.headings), rule, *map(line, layout.lines)]
        return "\n".join([f"### {plain(layout.title)}\n", *lines])

    return "\n\n".join([*map(table, layouts), " ".join(map(plain, remarks))])


def _notebook(layouts: Sequence[Layout], remarks: Sequence[str]) -> str:
    from lexjax.report.page import fragment

    return fragment(layouts, remarks)


def _latex(layouts: Sequence[Layout], remarks: Sequence[str]) -> str:
    def plain(text: str) -> str:
        escaped = "".join(_IN_LATEX.get(c, c) for c in printable(text))
        return re.sub(r"([-`'!?,])(?=[-`',])", r"\1{}", escaped)  # These would form ligatures.

    def cell(text: Text) -> str:
        main = rf"\textbf{{{plain(text.main)}}}" if text.is_bold else plain(text.main)
        return main + (rf" {{\scriptsize {plain(text.aside)}}}" if text.aside else "")

    def line(texts: Iterable[Text]) -> str:
        joined = " & ".join(map(cell, texts))
        # After a line end, LaTeX would take [ or * for part of the command.
        return "{}" * joined.lstrip().startswith(("[", "*", "(")) + joined + r" \\"

    def table(layout: Layout) -> str:
        columns = "l" * (len(layout.headings) - 1) + "r"
        return "\n".join(
            [
                f"% {printable(layout.title)}",
                rf"\begin{{tabular}}{{{columns}}}",
                r"\toprule",
                line(Text(heading.main) for heading in layout.headings),
                line(Text("", heading.aside) for heading in layout.headings),
                r"\midrule",
                *map(line, layout.lines),
                r"\bottomrule",
                r"\end{tabular}",
            ]
        )

    comments = [r"Needs \usepackage{booktabs}.", *map(printable, remarks)]
    return "\n\n".join(["\n".join(f"% {comment}" for comment in comments), *map(table, layouts)])


def flat_table(blocks: Sequence[Block]) -> list[list[Any]]:
    """Headings, and then a line of plain values for each row. None stands for no value."""
    rows = []
    for block in blocks:
        for row in block.rows:
            settings = {
                k: str(v) if isinstance(v, list | None) else v for k, v in row.settings.items()
            }
            values = {"table": block.title, "method": row.name, **settings}
            values |= {
                "seeds": len(row.finished),
                "unfinished": len(row.records) - len(row.finished),
            }
            values["seconds"] = round(row.seconds, 3)
            for task, cell in row.cells.items():
                parts = cell._asdict() | (block.tasks[task] or cell)._asdict()
                values |= {task if k == "mean" else f"{task} {k}": v for k, v in parts.items()}
            rows.append(values)
    first = ["table", "method", *(name for block in blocks for name in block.settings)]
    headings = list(dict.fromkeys([*first, *(name for values in rows for name in values)]))
    lines = ([values.get(name) for name in headings] for values in rows)
    return [
        headings,
        *([None if isinstance(v, float) and math.isnan(v) else v for v in line] for line in lines),
    ]


def _csv(lines: Sequence[Sequence[Any]]) -> str:
    def inert(value: Any) -> Any:
        """A spreadsheet would run text that starts like a formula."""
        is_formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
        return f"'{value}" if is_formula else value

    text = io.StringIO()
    cells = (
        [printable(v) if isinstance(v, str) else v for v in map(inert, line)] for line in lines
    )
    csv.writer(text, lineterminator="\n").writerows(cells)
    return text.getvalue().removesuffix("\n")


def save_plots(results: Results, format: str = "png") -> list[Path]:
    """Writes the plots, as "png", "pdf" or "svg", to plots/ in the results' folder."""
    require("matplotlib", "report")
    from lexjax.report.plots import draw

    paths = []
    for name, content in draw(summarise(results), format).items():
        paths.append(path := results.folder / "plots" / f"{name}.{format}")
        with replacing(path) as partial:
            partial.write_bytes(content)
    return paths


def neighbour_lists(results: Results) -> str:
    """The nearest words to those that the file names, by each row's first run."""
    rows = [row for block in summarise(results) for row in block.rows if row.finished]
    parts = []
    for word in results.index.neighbours:
        found = [(row.label, row.finished[0].neighbours.get(word)) for row in rows]
        if lines := [[f"  {label}", ", ".join(near)] for label, near in found if near]:
            parts.append(f"Nearest to {printable(word)}:\n{align(lines)}")
        else:
            parts.append(f"No row has a vector for {word!r}.")
    return "\n\n".join(parts)


_WRITERS: dict[str, Callable[[Sequence[Layout], Sequence[str]], str]] = {
    "terminal": _terminal,
    "markdown": _markdown,
    "latex": _latex,
    "notebook": _notebook,
}
