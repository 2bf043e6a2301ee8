"""Scoring a run on its own, on terms that are the same for every row of its table."""

import dataclasses
import functools
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Bool, Float

from lexjax import fingerprint
from lexjax.corpus.corpus import Corpus
from lexjax.errors import InputError
from lexjax.evaluation.lexicon import Lexicon
from lexjax.evaluation.score import Protocol
from lexjax.evaluation.task import Task
from lexjax.evaluation.tasks import in_suite, load_task, task_files
from lexjax.models.loading import load
from lexjax.models.sources import deciding_files
from lexjax.runs.kinds import BUILT_IN_SETTINGS
from lexjax.runs.run import WordList
from lexjax.settings import check_names
from lexjax.vectors.vectors import Vectors

_OTHER_COLUMNS = {"name", "method", "corpus", "seeds", "seconds", "status", *BUILT_IN_SETTINGS}


@dataclasses.dataclass(frozen=True)
class Column:
    """A task, and the rules by which it is scored."""

    name: str
    task: str
    protocol: Protocol
    data: str
    """A hash of its files."""
    code: str

    @functools.lru_cache(maxsize=256)  # noqa: B019
    def key(self, words: WordList) -> str:
        """It changes whenever the same vectors could get another score."""
        return fingerprint.of_values([self.data, vars(self.protocol), words.hash, self.code])[:12]

    def load(self) -> Task:
        return _task(self.task, self.data, self.protocol)


class Scored(NamedTuple):
    summary: dict[str, Any]
    """As it stands in a Record."""
    outcomes: Float[np.ndarray, " asked"]
    influences: Float[np.ndarray, " units"]


def columns(tasks: Sequence[Any], protocol: Mapping[str, Any]) -> tuple[Column, ...]:
    """Each is a name, a suite, a path, or a mapping with one as `task` and rules of its own."""
    code = fingerprint.of_code(__name__)
    found: dict[str, Column] = {}
    for entry in tasks:
        rules = dict(entry) if isinstance(entry, dict) else {"task": entry}
        check_names(rules, ["task", "name", *Protocol.names()])
        if not isinstance(task := rules.pop("task", None), str):
            raise InputError(f"{entry!r:.60} names no task. Give a benchmark's name or a file.")
        given, members = rules.pop("name", None), in_suite(task)
        own = Protocol(**{**protocol, **rules})
        for member in members:
            name = member if given is None else f"{given}{f' {member}' * (len(members) > 1)}"
            if name in found or name in _OTHER_COLUMNS:
                raise InputError(f"Two columns would be called {name!r}. Give a task another name.")
            files = task_files(member) + (deciding_files(own.target) if own.target else [])
            data = fingerprint.of_values(list(map(fingerprint.of_file, files)))
            found[name] = Column(name, member, own, data, code)
    return tuple(found.values())


def score(vectors: Vectors, wanted: Sequence[Column], words: WordList) -> dict[str, Scored]:
    """The items that `words` can answer count. One that `vectors` cannot answer is a miss."""

    @functools.cache
    def lexicon(protocol: Protocol) -> Lexicon:
        listed = _listed(words, protocol)
        if listed is None:
            return Lexicon(vectors, protocol)
        own = listed.vectors
        is_same = own.words == vectors.words and own.tokenizer == vectors.tokenizer
        if is_same and not vectors.subwords:
            return listed.over(vectors)
        # The list's order of frequency decides restrict_vocab, not each row's own.
        unrestricted = dataclasses.replace(protocol, restrict_vocab=None)
        return Lexicon(vectors, unrestricted).shared_with([listed])

    return {column.name: _score(lexicon(column.protocol), column, words) for column in wanted}


def _score(lexicon: Lexicon, column: Column, words: WordList) -> Scored:
    task = column.load()
    outcomes = task.outcomes(lexicon, column.protocol)
    counts = _counted(column, words)
    counted = np.where(counts, np.nan_to_num(outcomes, nan=task.UNANSWERED), np.nan)
    whole = task.score(counted, column.protocol).as_dict()
    summary = whole | {
        "task": column.task,
        "counted": whole["answered"],
        "answered": int((counts & ~np.isnan(outcomes)).sum()),
        "sections": {section["task"]: section["value"] for section in whole["sections"]},
        "data": column.data,
        "key": column.key(words),
    }
    return Scored(summary, outcomes, task.influences(counted))


@functools.lru_cache(maxsize=64)
def _task(source: str, _data: str, protocol: Protocol) -> Task:
    return load_task(source).under(protocol)


@functools.lru_cache(maxsize=4)
def _listed(words: WordList, protocol: Protocol) -> Lexicon | None:
    if words.source is None or words.place is None:
        return None
    if "vectors" in words.source:
        vectors = load(words.place)
        names, tokenizer = vectors.words, vectors.tokenizer
    else:
        corpus = Corpus.open(Path(words.place))
        names, tokenizer = corpus.vocabulary.words, corpus.tokenizer
    return Lexicon(Vectors(names, np.zeros((len(names), 1)), tokenizer=tokenizer), protocol)


@functools.lru_cache(maxsize=64)
def _counted(column: Column, words: WordList) -> Bool[np.ndarray, "#asked"]:
    listed = _listed(words, column.protocol)
    return np.array([True]) if listed is None else column.load().answerable(listed)
