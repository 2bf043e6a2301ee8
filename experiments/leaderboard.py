"""The leaderboard's short form, and its plot of quality against time. rebuild.py calls them."""

import statistics
from collections.abc import Iterator

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

import lexjax as lx
from lexjax.columns import figure
from lexjax.report.figures import STYLE, rendered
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
        seconds = "" if row.name == PRETRAINED else f"{row.seconds:,.0f}"
        yield f"| {name} | {' | '.join(figure(mean(row, kind)) for kind in KINDS)} | {seconds} |"


@matplotlib.rc_context(STYLE)
def plot(results: lx.Results) -> bytes:
    (block,) = summarise(results)
    rows = {row.name: row for row in block.rows}
    drawing = Figure(figsize=(11, 4.6), layout="constrained")
    for axes, kind in zip(drawing.subplots(1, 2), ("Similarity", "Analogy"), strict=True):
        points = {name: (row.seconds, mean(row, kind)) for name, row in rows.items()}
        for name in PRETRAINED, "random":
            _, level = points.pop(name)
            axes.axhline(level, color="0.6", linewidth=0.8, linestyle="--")
            axes.annotate(name, (0.6, level), (0, 3), textcoords="offset points", color="0.4")
        for name, point in points.items():
            colour = "C1" if name in PEERS else "C0"
            axes.plot(*point, "s" if name in PEERS else "o", color=colour, markersize=5)
            axes.annotate(name, point, (5, -3), textcoords="offset points", color=colour, size=8)
        axes.set(xscale="log", xlim=(0.5, 15_000), xlabel="seconds on one core")
        axes.set_title(f"{kind}: the mean of {', '.join(KINDS[kind])}")
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,g}"))
    return rendered(drawing, "png")
