"""Scoring one set of vectors, or several on equal terms."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

from lexjax.errors import InputError
from lexjax.evaluation.lexicon import Lexicon
from lexjax.evaluation.score import DEFAULT_TASKS, Protocol, Score
from lexjax.evaluation.tasks import Task, load_task
from lexjax.files import PathLike
from lexjax.vectors.vectors import Vectors

Tasks = Task | PathLike | Iterable[Task | PathLike]


def evaluate(vectors: Vectors, tasks: Tasks = DEFAULT_TASKS, **protocol: Any) -> list[Score]:
    """A score for each task: a benchmark's name, or a file of rated pairs or of analogies.

    The keywords are those of `Protocol`: `restrict_vocab`, `case_insensitive` and `analogy`.
    """
    return compare({"": vectors}, tasks, **protocol)[""]


def compare(
    rows: Mapping[str, Vectors], tasks: Tasks = DEFAULT_TASKS, **protocol: Any
) -> dict[str, list[Score]]:
    """Like `evaluate` for each row, but on the words that all rows know.

    Every row then answers the same items from the same candidates, so none gains by lacking hard
    words or rival answers.
    """
    rules = Protocol.from_mapping(protocol)
    loaded = [
        load_task(t) for t in ([tasks] if isinstance(tasks, str | os.PathLike | Task) else tasks)
    ]
    for vectors in rows.values():
        if not isinstance(vectors, Vectors):
            raise InputError(
                f"{vectors!r:.60} cannot be scored. Give Vectors, as from lexjax.load."
            )
    lexicons = {name: Lexicon(vectors, rules) for name, vectors in rows.items()}
    scores = {}
    for name, lexicon in lexicons.items():
        shared = lexicon.shared_with([other for other in lexicons.values() if other is not lexicon])
        scores[name] = [task.score(task.outcomes(shared, rules), rules) for task in loaded]
    return scores
