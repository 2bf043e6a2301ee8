"""The leaderboard's short form, and its plot of quality against time. rebuild.py calls them."""

import statistics
from collections.abc import Iterator

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

import lexjax as lx
from lexjax.columns import figure
from lexjax.report.figures import STYLE, rendered
from lexjax.report.map_figure import label_places
from lexjax.report.summary import Row, summarise

KINDS = {
    "Similarity": ("ws353", "simlex", "men-test", "simverb-test", "rw"),
    "Analogy": ("google", "bats"),
    "Grouping": ("ap", "wikisem500"),
    "Texts": ("stsb", "sst2", "trec"),
}
PRETRAINED = "BERT-base"
PEERS = ("gensim's SGNS", "gensim's CBOW", "Stanford's GloVe", "fastText's own")


def mean(row: Row, kind: str) -> float:
    return statistics.fmean(row.cells[task].mean for task in KINDS[kind])


def lines(results: lx.Results) -> Iterator[str]:
    (block,) = summarise(results)
    yield f"| | {' | '.join(KINDS)} | Seconds |"
    yield "|---" * (len(KINDS) + 2) + "|"
    for row in block.rows:
        name = f"*{row.name}*" if row.name in (*PEERS, PRETRAINED) else row.name
        seconds = "" if row.name == PRETRAINED else f"{row.seconds:,.{int(row.seconds < 10)}f}"
        yield f"| {name} | {' | '.join(figure(mean(row, kind)) for kind in KINDS)} | {seconds} |"


def label(axes: Axes, points: dict[str, tuple[float, float]], colours: list[str]) -> None:
    """Names beside their dots, clear of each other."""
    dots = axes.transData.transform(list(points.values())) - axes.bbox.min
    places = label_places(list(points), dots, axes.bbox.size, 8, len(points))
    look = {"xycoords": "axes points", "size": 8, "ha": "center", "va": "center"}
    for (number, centre, edge), name in zip(places, points, strict=True):
        axes.annotate(name, centre, color=colours[number], **look)
        if edge is not None:
            line = {"arrowstyle": "-", "color": "0.7", "linewidth": 0.5, "shrinkA": 0}
            axes.annotate("", dots[number], edge, arrowprops=line, **look)


@matplotlib.rc_context(STYLE)
def plot(results: lx.Results) -> bytes:
    (block,) = summarise(results)
    rows = {row.name: row for row in block.rows}
    drawing = Figure(figsize=(11, 4.6), dpi=72)  # So that a pixel is a point until it is saved.
    margins = {"left": 0.04, "right": 0.99, "top": 0.94, "bottom": 0.1, "wspace": 0.1}
    panels = drawing.subplots(1, 2, sharey=True, gridspec_kw=margins)
    for axes, kind in zip(panels, ("Similarity", "Analogy"), strict=True):
        axes.set(xscale="log", xlim=(0.3, 15_000), ylim=(-0.02, 0.54), xlabel="seconds on one core")
        axes.set_title(f"{kind}: the mean of {', '.join(KINDS[kind])}")
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,g}"))
        axes.tick_params(labelleft=True)
        points = {name: (row.seconds, mean(row, kind)) for name, row in rows.items()}
        for name in PRETRAINED, "random":
            _, level = points.pop(name)
            axes.axhline(level, color="0.85", linewidth=0.8, linestyle="--", zorder=0)
            axes.annotate(name, (0.35, level), (0, 3), textcoords="offset points", color="0.4")
        colours = ["C1" if name in PEERS else "C0" for name in points]
        for (name, point), colour in zip(points.items(), colours, strict=True):
            axes.plot(*point, "s" if name in PEERS else "o", color=colour, markersize=4.5)
        label(axes, points, colours)
    return rendered(drawing, "png")
