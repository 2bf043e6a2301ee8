"""Scores as a table, in a terminal or a notebook."""

from collections.abc import Mapping, Sequence

from lexjax.columns import Table, figure
from lexjax.evaluation.score import Score


class Scores(list[Score]):
    def _repr_html_(self) -> str:
        return score_table({"score": self})._repr_html_()


class Comparison(dict[str, Scores]):
    def _repr_html_(self) -> str:
        return score_table(self)._repr_html_()


def score_table(scores: Mapping[str, Sequence[Score]], sections: bool = False) -> Table:
    """What `compare` returns, with a line for each task and a column for each set of vectors."""
    lines = [["task", "metric", "answered", *scores]]
    for task in zip(*scores.values(), strict=True):
        lines.append(_line(task))
        if sections:
            parts = zip(*(score.sections for score in task), strict=True)
            lines += [_line(part, indent="  ") for part in parts]
    return Table(lines)


def _line(scores: Sequence[Score], indent: str = "") -> list[str]:
    first = scores[0]
    coverage = f"{first.answered:,} of {first.asked:,}"
    return [indent + first.task, first.metric, coverage, *map(_cell, scores)]


def _cell(score: Score) -> str:
    value, low, high, overall = map(figure, (score.value, *score.interval, score.overall))
    return f"{value} [{low}, {high}] all {overall}" if score.answered else "n/a"
