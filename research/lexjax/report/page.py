"""One HTML page with the tables and plots. It loads nothing from anywhere."""

import base64
import string
from collections.abc import Sequence
from html import escape
from pathlib import Path

from lexjax.extras import require
from lexjax.report.layout import Layout, Text
from lexjax.report.summary import Block
from lexjax.runs.results import Results


def page(
    results: Results, blocks: Sequence[Block], layouts: Sequence[Layout], remarks: Sequence[str]
) -> str:
    require("matplotlib", "report")
    from lexjax.report.plots import draw

    setups = dict.fromkeys(
        ", ".join([r.hardware["kind"], *(f"{name} {v}" for name, v in r.versions.items())])
        for r in results.records
        if r.hardware
    )
    template = string.Template(Path(__file__).with_name("page.html").read_text("utf-8"))
    return template.substitute(
        title=escape(results.index.title),
        tables="\n".join(_table(layout, layout.title != results.index.title) for layout in layouts),
        notes="\n".join(
            f"<p>{escape(note)}</p>"
            for note in [*remarks, *(f"Trained with: {s}." for s in setups)]
        ),
        figures="\n".join(_figure(name, svg) for name, svg in draw(blocks, "svg").items()),
    )


def fragment(layouts: Sequence[Layout], remarks: Sequence[str]) -> str:
    """For a notebook, which would typeset text between dollar signs without these classes."""
    tables = "".join(_table(layout, is_titled=True, can_sort=False) for layout in layouts)
    notes = f"<p><small>{escape(' '.join(remarks))}</small></p>"
    return f'<div class="tex2jax_ignore mathjax_ignore">{tables}{notes}</div>'


def _figure(name: str, svg: bytes) -> str:
    caption, encoded = escape(name.replace("-", " ").capitalize()), base64.b64encode(svg).decode()
    return f'<h2>{caption}</h2>\n<img alt="{caption}" src="data:image/svg+xml;base64,{encoded}">'


def _table(layout: Layout, is_titled: bool, can_sort: bool = True) -> str:
    cell = "<th><button>{}</button></th>" if can_sort else "<th>{}</th>"
    headings = "".join(cell.format(_content(text)) for text in layout.headings)
    lines = ("".join(f"<td>{_content(text)}</td>" for text in line) for line in layout.lines)
    body = "\n".join(f"<tr>{line}</tr>" for line in lines)
    title = f"<h2>{escape(layout.title)}</h2>" * is_titled
    table = f"<table><thead><tr>{headings}</tr></thead><tbody>\n{body}\n</tbody></table>"
    return f'{title}<div class="table">{table}</div>'


def _content(text: Text) -> str:
    tag = "b" if text.is_bold else "span"
    aside = f" <small>{escape(text.aside)}</small>" if text.aside else ""
    return f"<{tag}>{escape(text.main)}</{tag}>{aside}"
