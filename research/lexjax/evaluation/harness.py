"""Scoring one set of vectors, or several on equal terms."""

import dataclasses
import itertools
import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from lexjax.errors import InputError
from lexjax.evaluation.lexicon import UNKNOWN, Lexicon
from lexjax.evaluation.score import DEFAULT_TASKS, Protocol, Score
from lexjax.evaluation.table import Comparison, Scores
from lexjax.evaluation.task import Mistake, Task
from lexjax.evaluation.tasks import in_suite, load_task
from lexjax.files import PathLike
from lexjax.vectors.vectors import Vectors

Tasks = Task | PathLike | Iterable[Task | PathLike]
_BANDS = (0, 1000, 3000, 10_000, 30_000, 100_000)


def evaluate(
    vectors: Vectors, tasks: Tasks = DEFAULT_TASKS, *, by_frequency: bool = False, **protocol: Any
) -> Scores:
    """A score for each task: the name of a benchmark or of a suite, or a file.

    With `by_frequency`, a score's sections are bands of its items' rarest words. The other keywords
    are those of `Protocol`.
    """
    return compare({"": vectors}, tasks, by_frequency=by_frequency, **protocol)[""]


def compare(
    rows: Mapping[str, Vectors],
    tasks: Tasks = DEFAULT_TASKS,
    *,
    by_frequency: bool = False,
    **protocol: Any,
) -> Comparison:
    """Like `evaluate` for each row, but on the words that all rows know.

    Every row then answers the same items from the same candidates, so none gains by lacking hard
    words or rival answers.
    """
    rules = Protocol.from_mapping(protocol)
    loaded = load_tasks(tasks, rules)
    lexicons = {name: _lexicon(vectors, rules) for name, vectors in rows.items()}
    scores = Comparison()
    for name, lexicon in lexicons.items():
        shared = lexicon.shared_with([other for other in lexicons.values() if other is not lexicon])
        found = [task.score(task.outcomes(shared, rules), rules) for task in loaded]
        if by_frequency:
            first = next(iter(lexicons.values()))
            found = [_in_bands(*scored, first) for scored in zip(loaded, found, strict=True)]
        scores[name] = Scores(found)
    return scores


def mistakes(vectors: Vectors, task: Task | PathLike, **protocol: Any) -> list[Mistake]:
    """The wrong answers. Of rated pairs: those ranked over a third of the list from their place."""
    rules = Protocol.from_mapping(protocol)
    return load_task(task).under(rules).mistakes(_lexicon(vectors, rules), rules)


def load_tasks(tasks: Tasks, protocol: Protocol) -> list[Task]:
    listed = [tasks] if isinstance(tasks, str | os.PathLike | Task) else tasks
    return [load_task(task).under(protocol) for entry in listed for task in in_suite(entry)]


def _lexicon(vectors: Vectors, protocol: Protocol) -> Lexicon:
    if not isinstance(vectors, Vectors):
        raise InputError(f"{vectors!r:.60} cannot be scored. Give Vectors, as from lexjax.load.")
    return Lexicon(vectors, protocol)


def _in_bands(task: Task, score: Score, lexicon: Lexicon) -> Score:
    if task.IS_OF_TEXTS:
        return score
    subjects, size = task.subjects(), len(lexicon.main_rows)
    rows = lexicon.own_rows([word for own in subjects for word in own])
    firsts = np.cumsum([0, *map(len, subjects)])[:-1]
    rarest = np.maximum.reduceat(np.where(rows == UNKNOWN, size, rows), firsts)
    sections = []
    for low, high in itertools.pairwise([*(b for b in _BANDS if b < size), size, np.inf]):
        if (within := (low <= rarest) & (rarest < high)).any():
            part = task.part(score.outcomes, within, score.protocol)
            name = f"ranks {low + 1:,} to {high:,}" if high <= size else "rarer or unknown"
            sections.append(dataclasses.replace(part, task=name))
    return dataclasses.replace(score, sections=tuple(sections))
