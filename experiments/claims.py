"""The findings of Levy, Goldberg and Dagan (2015), as contrasts between rows of levy.yaml."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import matplotlib
from matplotlib.figure import Figure

import lexjax as lx
from lexjax.columns import figure
from lexjax.report.differences import Difference
from lexjax.report.figures import STYLE, rendered

MEASURES = {"similarity": ["ws353", "simlex", "men-test", "simverb-test"], "analogy": ["3cosmul"]}
FAR = 0.05
PPMI = {"name": "ppmi", "window": 2, "smoothing": 0.75}
SVD = {"name": "svd", "window": 2, "smoothing": 0.75, "shift": 1, "exponent": 0.5}
SGNS = {"name": "sgns", "negatives": 15, "output": "word"}
TUNED = {name: {"name": f"tuned {name.lower()}"} for name in ("PPMI", "SVD", "SGNS", "GloVe")}


class Contrast(NamedTuple):
    """It holds if the first row's score, less the second's, is above `floor`."""

    title: str
    first: dict[str, Any]
    second: dict[str, Any]
    measure: str
    floor: float = 0
    second_tasks: str | None = None

    def of(self, results: lx.Results) -> Difference:
        tasks = MEASURES[self.measure]
        return lx.difference(results, self.first, self.second, tasks, self.second_tasks)

    def verdict(self, results: lx.Results) -> str:
        _, low, high, _ = self.of(results)
        return "confirmed" if low > self.floor else "refuted" if high < self.floor else "undecided"


def on_both(title: str, first: Any, second: Any, floor: float = 0) -> list[Contrast]:
    return [Contrast(title, first, second, measure, floor) for measure in MEASURES]


CLAIMS = {
    "(a) Smoothing the contexts helps PPMI and SVD": [
        *on_both("PPMI, 0.75 less 1", PPMI, PPMI | {"smoothing": 1}),
        *on_both("SVD, 0.75 less 1", SVD, SVD | {"smoothing": 1}),
    ],
    "(b) SVD is worse with the full singular values": [
        *on_both("exponent 0.5 less 1", SVD, SVD | {"exponent": 1}),
        *on_both("exponent 0 less 1", SVD | {"exponent": 0}, SVD | {"exponent": 1}),
    ],
    "(c) Shifting harms SVD": on_both("shift 1 less 5", SVD, SVD | {"shift": 5}),
    "(d) SGNS prefers many negatives": on_both("15 less 1", SGNS, SGNS | {"negatives": 1}),
    "(e) PPMI and SVD prefer short windows": [
        *on_both("PPMI, 2 less 10", PPMI, PPMI | {"window": 10}),
        *on_both("SVD, 2 less 10", SVD, SVD | {"window": 10}),
    ],
    "(f) Adding the context vectors can help": [
        *on_both("SGNS, sum less word", SGNS | {"output": "sum"}, SGNS),
        *on_both("GloVe, sum less word", TUNED["GloVe"], {"name": "glove"}),
    ],
    "(g) 3CosMul beats 3CosAdd": [
        Contrast(name, row, row, "analogy", second_tasks="3cosadd") for name, row in TUNED.items()
    ],
    "(h) SGNS is never far behind, and GloVe does not beat it": [
        *on_both("SGNS less PPMI", TUNED["SGNS"], TUNED["PPMI"], -FAR),
        *on_both("SGNS less SVD", TUNED["SGNS"], TUNED["SVD"], -FAR),
        *on_both("SGNS less GloVe", TUNED["SGNS"], TUNED["GloVe"]),
    ],
    "(i) SVD leads on similarity, and SGNS on analogy": [
        Contrast("SVD less SGNS", TUNED["SVD"], TUNED["SGNS"], "similarity"),
        Contrast("SGNS less SVD", TUNED["SGNS"], TUNED["SVD"], "analogy"),
    ],
}


def verdict(claim: str, results: lx.Results) -> str:
    """A claim needs all its contrasts; one that says only "can" needs any."""
    found = {contrast.verdict(results) for contrast in CLAIMS[claim]}
    order = ["refuted", "undecided", "confirmed"][:: -1 if " can " in claim else 1]
    return next(word for word in order if word in found)


def lines(results: lx.Results) -> Iterator[str]:
    yield "| Claim | Verdict | Contrast | Measure | Difference | On its own |"
    yield "|---" * 6 + "|"
    for claim, contrasts in CLAIMS.items():
        for number, contrast in enumerate(contrasts):
            head = ["", ""] if number else [claim, f"**{verdict(claim, results)}**"]
            found = "{} [{}, {}]".format(*map(figure, contrast.of(results)[:3]))
            cells = [*head, contrast.title, contrast.measure, found, contrast.verdict(results)]
            yield f"| {' | '.join(cells)} |"


@matplotlib.rc_context(STYLE)
def plot(results: lx.Results) -> bytes:
    labelled = [(f"{claim[:3]} {c.title}", c) for claim, own in CLAIMS.items() for c in own]
    places = {label: row for row, label in enumerate(dict(labelled))}
    drawing = Figure(figsize=(7, 5.5), layout="constrained")
    axes = drawing.add_subplot(xlabel="difference, with its 95% interval")
    for offset, measure in zip((-0.15, 0.15), MEASURES, strict=True):
        own = [(places[k] + offset, *c.of(results)) for k, c in labelled if c.measure == measure]
        rows, means, lows, _, _ = zip(*own, strict=True)
        reaches = [mean - low for mean, low in zip(means, lows, strict=True)]
        axes.errorbar(means, rows, xerr=reaches, fmt="o", markersize=4, label=measure)
    axes.axvline(0, color="0.6", linewidth=0.8)
    axes.set_yticks(range(len(places)), list(places))
    axes.invert_yaxis()
    axes.legend(frameon=False)
    return rendered(drawing, "png")
