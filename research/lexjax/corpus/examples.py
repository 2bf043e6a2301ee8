"""Labelled texts, and how they are split to train, validate and test on."""

import dataclasses
import functools
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from jaxtyping import Int

from lexjax.corpus.tables import find_header, read_columns, top_lines
from lexjax.datasets.catalogue import LABELLED
from lexjax.datasets.finding import find
from lexjax.errors import InputError, naming
from lexjax.files import PathLike

FOLDS = 5
MAX_CLASSES = 1000
_VALIDATING_ONE_IN = 10
_SPLITS = {"training": "train", "testing": "test"} | dict.fromkeys(
    ("val", "valid", "validation"), "dev"
)
_QUESTIONS = ("description", "entity", "abbreviation", "human", "location", "number")
TEXT_COLUMNS, LABEL_COLUMNS = (
    ("text", "sentence", "review"),
    ("label", "class", "category", "sentiment"),
)


class Fold(NamedTuple):
    training: Int[np.ndarray, " training"]
    validation: Int[np.ndarray, " validation"]
    test: Int[np.ndarray, " test"]


@dataclasses.dataclass(frozen=True, eq=False)
class Examples:
    texts: np.ndarray
    labels: np.ndarray
    splits: np.ndarray
    """Each is 'train', 'dev' or 'test'."""

    @classmethod
    def of(cls, texts: Iterable[str], labels: Iterable[object], splits: Iterable[str] = ()) -> Self:
        """Labels that differ only in case or outer spaces are one."""
        spellings: dict[Any, Any] = {}
        named = []
        for number, given in enumerate(labels, 1):
            label: Any = given.item() if isinstance(given, np.generic) else given
            label = label.strip() if isinstance(label, str) else label
            if not isinstance(label, str | int | float) or label != label or label == "":
                raise InputError(f"Label {number} is {label!r:.40}. Give text or a number.")
            key = label.casefold() if isinstance(label, str) else label
            named.append(spellings.setdefault(key, label))
        if len({isinstance(label, str) for label in spellings}) > 1:
            raise InputError("Some labels are text and some are numbers. Give one kind.")
        listed = list(texts)
        if len(listed) != len(named) or not all(isinstance(text, str) for text in listed):
            raise InputError("Give the texts as strings, and one label for each.")
        if not 2 <= len(spellings) <= MAX_CLASSES or len(set(listed)) < 2 * FOLDS:
            raise InputError(
                f"There are {len(set(listed)):,} different texts in {len(spellings):,} classes. "
                f"Give at least {2 * FOLDS} texts, in 2 to {MAX_CLASSES:,} classes."
            )
        parts = [_SPLITS.get(s.lower(), s.lower()) for s in splits] or ["train"] * len(listed)
        if set(parts) - {"train", "dev", "test"} or "train" not in parts:
            raise InputError(f"The splits are {set(parts)!r:.80}. Give train, and dev or test.")
        return cls(*(np.array(column, object) for column in (listed, named, parts)))

    @functools.cached_property
    def folds(self) -> list[Fold]:
        """The given test split, or else cross-validation."""
        if (is_test := self.splits == "test").any():
            return [self.fold(is_test)]
        turns = self._turns(np.arange(len(self.texts))) % FOLDS
        return [self.fold(turns == turn) for turn in range(FOLDS)]

    @functools.cached_property
    def tested(self) -> Int[np.ndarray, " asked"]:
        return np.sort(np.concatenate([fold.test for fold in self.folds]))

    def fold(self, is_test: np.ndarray) -> Fold:
        rest = np.flatnonzero(~is_test)
        validates = self.splits[rest] == "dev"
        if validates.all() or not validates.any():
            validates = self._turns(rest) % _VALIDATING_ONE_IN == 1
        if len(set(self.labels[rest[~validates]])) < 2 or not validates.any():
            raise InputError("Too few texts are left to learn from. Give each class at least five.")
        return Fold(rest[~validates], rest[validates], np.flatnonzero(is_test))

    def _turns(self, members: Int[np.ndarray, " members"]) -> Int[np.ndarray, " members"]:
        """Numbers them class by class, in a fixed random order. Copies of a text share a number."""
        numbers: dict[str, int] = {}
        shuffled = np.random.default_rng(0).permutation(members).tolist()
        for member in sorted(shuffled, key=self.labels.__getitem__):
            numbers.setdefault(self.texts[member], len(numbers))
        return np.array([numbers[text] for text in self.texts[members]])


def load_examples(
    source: PathLike | Examples | tuple[Iterable[str], Iterable[object]],
    text_column: str | None = None,
    label_column: str | None = None,
) -> Examples:
    """From a name in the catalogue, a table with a header, or the texts and their labels."""
    if isinstance(source, Examples):
        return source
    if not isinstance(source, str | os.PathLike):
        return Examples.of(*source)
    path = Path(source).expanduser()
    if isinstance(source, str) and source.lower() in LABELLED and not path.is_file():
        return _read_named(find(LABELLED[source.lower()]))
    top = top_lines(path)
    texts = [text_column] if text_column else TEXT_COLUMNS
    labels = [label_column] if label_column else LABEL_COLUMNS
    names = find_header(top, [texts, labels]) or [texts[0], labels[0]]
    names += ["split"] * bool(find_header(top, [[name] for name in [*names, "split"]]))
    columns = zip(*read_columns(path, names, may_lack=names[0]).values(), strict=True)
    with naming(path):
        return Examples.of(*columns)


def _read_named(files: Sequence[Path]) -> Examples:
    rows = []
    for file in files:
        split = next((part for part in ("dev", "test") if f".{part}" in file.name), "train")
        encoding = "utf-8" if file.name.startswith("stsa") else "latin-1"
        names = _QUESTIONS if file.name.startswith("TREC") else ("negative", "positive")
        for line in file.read_bytes().splitlines():
            label, _, text = line.decode(encoding).partition(" ")
            rows.append((text.strip(), names[int(label)], split))
    return Examples.of(*zip(*rows, strict=True))
