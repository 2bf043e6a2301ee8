"""From the name of a benchmark or a suite, or the user's file, to tasks."""

import dataclasses
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from lexjax.corpus.examples import LABEL_COLUMNS, TEXT_COLUMNS, load_examples
from lexjax.corpus.places import find_files
from lexjax.corpus.tables import find_header, top_lines
from lexjax.datasets import catalogue
from lexjax.datasets.finding import find
from lexjax.errors import NotFoundError, did_you_mean
from lexjax.evaluation.categories import read_categories
from lexjax.evaluation.classification import ClassificationTask
from lexjax.evaluation.context import read_scws, read_wic
from lexjax.evaluation.outliers import read_outliers
from lexjax.evaluation.score import DEFAULT_TASKS, TUNING_TASKS
from lexjax.evaluation.sentences import read_sentences, read_stsb
from lexjax.evaluation.similarity import SimilarityTask
from lexjax.evaluation.task import Task
from lexjax.evaluation.translation import read_translations
from lexjax.evaluation.word_files import read_relations, read_word_task
from lexjax.files import PathLike

_RATINGS = ("score", "label", "similarity", "rating")
_GERMAN = tuple(name for name in catalogue.BENCHMARKS if name.startswith("de-"))
_NOT_IN_ALL = (*TUNING_TASKS, *_GERMAN, *catalogue.DICTIONARIES, "men", "simverb")
SUITES = {
    "quick": DEFAULT_TASKS,
    "standard": (
        *("ws353", "simlex", "men-test", "simverb-test", "rw"),
        *("google", "bats", "ap", "wikisem500", "stsb", "sst2", "trec"),
    ),
    "all": tuple(name for name in catalogue.BENCHMARKS if name not in _NOT_IN_ALL),
    "german": _GERMAN,
    "tuning": TUNING_TASKS,
}
_OWN_FORMATS: dict[str, Callable[[str, Sequence[Path]], Task]] = {
    "scws": lambda name, files: read_scws(name, files[0]),
    "wic": read_wic,
    "bats": read_relations,
    "stsb": read_stsb,
    "en-de": read_translations,
}


def in_suite(task: Any) -> Sequence[Any]:
    """A suite's tasks. Anything else stands for itself."""
    is_suite = isinstance(task, str) and task.lower() in SUITES and not Path(task).is_file()
    return SUITES[task.lower()] if is_suite else [task]


def load_task(task: Task | PathLike) -> Task:
    """A name in the catalogue, in any case; a file; or a folder of relations."""
    if isinstance(task, Task):
        return task
    name, files = os.fspath(task), task_files(task)
    if _is_named(task):
        return _load_named(name.lower(), files)
    return read_relations(name, files) if Path(name).expanduser().is_dir() else _read(name, *files)


def task_files(task: PathLike) -> list[Path]:
    name, path = os.fspath(task), Path(task).expanduser()
    if _is_named(task):
        return find(catalogue.BENCHMARKS[name.lower()])
    if not name or not (path.is_file() or path.is_dir()):
        raise NotFoundError(
            f"The task {name!r} is neither a file nor a benchmark."
            f"{did_you_mean(name, [*catalogue.BENCHMARKS, *SUITES])} `lexjax data` lists them."
        )
    return find_files(path.absolute()) if path.is_dir() else [path]


def _is_named(task: PathLike) -> bool:
    """A folder of results is often named after its task, so a folder of relations is ./bats."""
    return (
        isinstance(task, str) and task.lower() in catalogue.BENCHMARKS and not Path(task).is_file()
    )


def _load_named(name: str, files: list[Path]) -> Task:
    if name in _OWN_FORMATS:
        return _OWN_FORMATS[name](name, files)
    if name in catalogue.LABELLED:
        return ClassificationTask(name, load_examples(name))
    task = _read(name, files[0])
    if name in ("men-dev", "men-test"):  # Their words end in a part of speech: berry-n.
        assert isinstance(task, SimilarityTask)
        return dataclasses.replace(task, pairs=[(a[:-2], b[:-2]) for a, b in task.pairs])
    return task


def _read(name: str, path: Path) -> Task:
    top = top_lines(path)
    if find_header(top, [["sentence1"], ["sentence2"]]):
        (rating,) = find_header(top, [_RATINGS]) or ["score"]
        return read_sentences(name, path, rating)
    if find_header(top, [["words"], ["outliers"]]):
        return read_outliers(name, path)
    if find_header(top, [TEXT_COLUMNS, LABEL_COLUMNS], unless_rated=True):
        return ClassificationTask(name, load_examples(path))
    if names := find_header(top, [["word"], LABEL_COLUMNS], unless_rated=True):
        return read_categories(name, path, names[1])
    if find_header(top, [["source"], ["target"]]) and not find_header(top, [_RATINGS]):
        return read_translations(name, [path])
    return read_word_task(name, path)
