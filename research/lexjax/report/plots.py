"""Plots of scores by row, against settings and time, of learning curves, and of what mattered."""

import collections
import functools
import math
import textwrap
import warnings
from collections.abc import Callable, Container, Iterator, Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator

from lexjax.columns import printable
from lexjax.report.figures import STYLE, rendered
from lexjax.report.importance import importances
from lexjax.report.summary import Block, Row
from lexjax.runs.run import brief

_MOST_SERIES = 10
_MOST_LISTED = 30
_MARKERS = "os^Dv"  # Another for each time that the colours come round.
_ACROSS = 3
_PANEL_INCHES = 2.95
_LEGEND_INCHES = 2.3


def draw(
    blocks: Sequence[Block], format: str, only: Container[str] | None = None
) -> dict[str, bytes]:
    """Each plot that the blocks allow, or `only` some, by name, as "png", "pdf" or "svg"."""
    drawn = {}
    compared = [block for block in blocks if len(block.rows) > 1] or blocks[:1]
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        for number, block in enumerate(compared, 1):
            for name, figure in _figures(block):
                name = f"{name}-{number}" if len(compared) > 1 else name
                if only is None or name in only:
                    drawn[name] = rendered(figure(), format)
    return drawn


def _figures(block: Block) -> Iterator[tuple[str, Callable[[], Figure]]]:
    tasks = [task for task in block.tasks if any(task in row.cells for row in block.rows)]
    if not tasks:
        return
    if 1 < len(block.rows) <= _MOST_LISTED:
        yield "scores", functools.partial(_scores, block, tasks)
    for name in block.settings:
        if name != "run":
            yield f"score-by-{name}", functools.partial(_against, block, tasks, name)
    if any(row.seconds > 0 for row in block.rows):
        yield "score-by-time", functools.partial(_against, block, tasks, None)
    if any(record.losses for row in block.rows for record in row.records):
        yield "curves", functools.partial(_curves, block, tasks)
    if shares := importances(block, tasks):
        yield "importance", functools.partial(_importance, shares, tasks)


def _scores(block: Block, tasks: Sequence[str]) -> Figure:
    """A line for each row, with its 95% interval. The best and its equals are filled in."""
    labels = [printable(row.label) for row in block.rows]
    labels = [label if len(label) <= 120 else f"{label[:40]}…{label[-79:]}" for label in labels]
    indent, height = 0.15 + 0.075 * max(map(len, labels)), 1 + 0.18 * len(labels)
    figure, panels = _panels(tasks, "", left=0.15, height=height, margins=(indent, 0))
    for number, (task, axes) in enumerate(zip(tasks, panels, strict=True)):
        cells = {n: row.cells[task] for n, row in enumerate(block.rows) if task in row.cells}
        means, _, lows, highs, _, are_best = zip(*cells.values(), strict=True)
        axes.hlines(list(cells), lows, highs, linewidth=1)
        faces = ["C0" if is_best else "white" for is_best in are_best]
        axes.scatter(means, list(cells), 18, faces, edgecolors="C0", zorder=3)
        axes.set_yticks(range(len(labels)), labels if number % _ACROSS == 0 else [])
        axes.set_ylim(len(labels) - 0.5, -0.5)
        axes.locator_params("x", nbins=5)
    return figure


def _against(block: Block, tasks: Sequence[str], setting: str | None) -> Figure:
    """Scores against a setting, or else against seconds."""
    values = {
        id(r): r.settings.get(setting, math.nan) if setting else r.seconds for r in block.rows
    }
    rows = [row for row in block.rows if row.cells and values[id(row)] == values[id(row)]]
    is_numeric = all(type(values[id(row)]) in (int, float) for row in rows)
    places: dict[int, Any] = {
        id(r): values[id(r)] if is_numeric else printable(brief(values[id(r)])) for r in rows
    }
    series, are_lines = _series(rows, setting)
    figure, panels = _panels(tasks, setting or "seconds to train")
    for task, axes in zip(tasks, panels, strict=True):
        for number, (label, members) in enumerate(series.items()):
            points = sorted((places[id(r)], *r.cells[task][:2]) for r in members if task in r.cells)
            x, y, spread = zip(*points, strict=True) if points else ((), (), ())
            bars = np.nan_to_num(spread) if len(rows) <= 100 else None
            marker = _MARKERS[number // _MOST_SERIES % len(_MARKERS)]
            style = marker + "-" * (are_lines and is_numeric)
            size = 4 if len(rows) <= 100 else 2
            axes.errorbar(x, y, bars, fmt=style, color=f"C{number}", markersize=size, label=label)
        if is_numeric and places:
            _scale(axes, sorted(set(places.values())))
        else:
            axes.margins(x=0.25)
    return _with_legend(figure, panels[0])


def _series(rows: Sequence[Row], setting: str | None) -> tuple[dict[str, list[Row]], bool]:
    """Rows that differ only in the setting, which lines may join; or if too many, each method's."""
    exact, by_name = collections.defaultdict(list), collections.defaultdict(list)
    for row in rows:
        others = [f"{k}={brief(v)}" for k, v in row.shown.items() if k != setting]
        exact[" ".join([row.name, *others])].append(row)
        by_name[row.name].append(row)
    return (exact, True) if len(exact) <= _MOST_SERIES else (by_name, False)


def _scale(axes: Axes, values: Sequence[float]) -> None:
    if values[0] > 0 and values[-1] >= 8 * values[0]:
        axes.set_xscale("log")
        axes.xaxis.set_major_locator(
            LogLocator(subs=(1, 2, 5) if values[-1] < 100 * values[0] else (1,))
        )
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        axes.minorticks_off()
    if len(values) <= 6 and all(float(f"{value:.3g}") == value for value in values):
        axes.set_xticks(values, [f"{value:g}" for value in values])


def _curves(block: Block, tasks: Sequence[str]) -> Figure:
    def points(record: Any, task: str | None) -> list[list[Any]]:
        return record.scores.get(task, {}).get("curve", []) if task else record.losses

    records = [record for row in block.rows for record in row.records]
    shown = [task for task in [*tasks, None] if any(points(record, task) for record in records)]
    figure, panels = _panels([task or "loss" for task in shown], "share of training done")
    series, _ = _series([row for row in block.rows if any(r.losses for r in row.records)], None)
    for task, axes in zip(shown, panels, strict=True):
        for number, (label, rows) in enumerate(series.items()):
            curves = [points(record, task) for row in rows for record in row.records]
            joined = np.array([p for curve in curves for p in [*curve, [None, None]]], float)
            alpha = 1 if len(curves) <= 10 else 0.4
            axes.plot(
                *joined.T,
                color=f"C{number}",
                linewidth=1,
                alpha=alpha,
                label=label,
                marker="." if task else "",
                markersize=3,
                rasterized=len(curves) > 100,
            )
    return _with_legend(figure, panels[0])


def _importance(shares: dict[str, dict[str, dict[str, float]]], tasks: Sequence[str]) -> Figure:
    figure, panels = _panels(tasks, "share of the score's variance", left=1.5)
    names = list(
        dict.fromkeys(n for by_task in shares.values() for s in by_task.values() for n in s)
    )
    height = 0.8 / len(shares)
    for task, axes in zip(tasks, panels, strict=True):
        for number, (method, by_task) in enumerate(shares.items()):
            widths = [by_task.get(task, {}).get(name, 0) for name in names]
            places = np.arange(len(names)) - 0.4 + height * (number + 0.5)
            axes.barh(places, widths, height, color=f"C{number}", label=method)
        axes.set_yticks(range(len(names)), names)
        axes.set(xlim=(0, 1), ylim=(len(names) - 0.5, -0.5))
    return _with_legend(figure, panels[0])


def _panels(
    titles: Sequence[str],
    x_label: str,
    left: float = 0.65,
    height: float = 2.9,
    margins: tuple[float, float] = (0, _LEGEND_INCHES),
) -> tuple[Figure, list[Axes]]:
    """Margins are set in inches, as Matplotlib's own layout takes longer than the drawing."""
    across = min(_ACROSS, len(titles))
    down = -(-len(titles) // across)
    cell = left + _PANEL_INCHES
    size = across * cell + sum(margins), down * height
    figure, panels = Figure(figsize=size), []
    for number, title in enumerate(titles):
        row, column = divmod(number, across)
        corner = np.array([margins[0] + column * cell + left, (down - 1 - row) * height + 0.5])
        inside = np.array([cell - left - 0.15, height - 0.85])
        panels.append(axes := figure.add_axes((*corner / size, *inside / size)))
        axes.set_title(printable(title), y=1)
        axes.set_xlabel(x_label)
    return figure, panels


def _with_legend(figure: Figure, axes: Axes) -> Figure:
    handles: list[Any] = [*axes.containers] or [*axes.lines]
    labels = [
        textwrap.fill(printable(str(handle.get_label())), 28, max_lines=3) for handle in handles
    ]
    corner = 1 - _LEGEND_INCHES / figure.get_figwidth(), 1 - 0.1 / figure.get_figheight()
    figure.legend(
        handles, labels, loc="upper left", bbox_to_anchor=corner, frameon=False, fontsize=8
    )
    return figure
