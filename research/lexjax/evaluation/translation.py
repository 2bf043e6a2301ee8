"""Word translation: align two spaces by some pairs of a dictionary, and ask the others."""

import dataclasses
import functools
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from jaxtyping import Bool

from lexjax.errors import InputError
from lexjax.evaluation.lexicon import UNKNOWN, Lexicon
from lexjax.evaluation.score import Protocol
from lexjax.evaluation.task import AccuracyTask, Attempt
from lexjax.models.loading import load
from lexjax.vectors.alignment import Pairs, Translator, read_dictionary
from lexjax.vectors.vectors import Vectors

_ASKED_ONE_IN = 5


@dataclasses.dataclass(frozen=True)
class TranslationTask(AccuracyTask):
    """Precision at 1. Any listed translation of a word is right."""

    training: Pairs
    asked: list[tuple[str, tuple[str, ...]]]
    protocol: Protocol | None = None

    def under(self, protocol: Protocol) -> "TranslationTask":
        if protocol.target is None:
            raise InputError(
                f"{self.name} is taken for a dictionary, which needs the other language's vectors "
                "as target. For labelled texts, head its columns text and label; for categories, "
                "word and category."
            )
        return self if protocol == self.protocol else dataclasses.replace(self, protocol=protocol)

    @functools.cached_property
    def target(self) -> Lexicon:
        assert self.protocol and self.protocol.target
        return Lexicon(load(self.protocol.target, limit=self.protocol.limit), self.protocol)

    def subjects(self) -> Sequence[Sequence[str]]:
        return [(word,) for word, _ in self.asked]

    def describe(self, item: int) -> tuple[str, str]:
        return self.asked[item][0], "/".join(self.asked[item][1])

    def answerable(self, lexicon: Lexicon) -> Bool[np.ndarray, " asked"]:
        words, translations = zip(*self.asked, strict=True)
        return _are_candidates(words, lexicon) & self.target.answers(translations).exist

    def attempt(self, lexicon: Lexicon, protocol: Protocol) -> Attempt:
        target, known = self.target, self.answerable(lexicon)
        words, translations = zip(*self.asked, strict=True)
        sources, targets = zip(*self.training, strict=True)
        usable = _are_candidates(sources, lexicon) & _are_candidates(targets, target)
        guesses, known = np.full(len(words), UNKNOWN), known & usable.any()
        if known.any():
            # Only shared words count, so that the rows of a table are aligned on equal terms.
            rows = lexicon.candidates
            source = Vectors(lexicon.spelt(rows), lexicon.vectors.matrix[rows])
            left = lexicon.spelt(lexicon.rows(sources)[usable])
            right = target.spelt(target.rows(targets)[usable])
            translator = Translator(source, target.vectors, zip(left, right, strict=True), None)
            asked = lexicon.spelt(lexicon.rows(words)[known])
            found = translator.translate(asked, 1, protocol.retrieval)
            guesses[known] = target.rows(best for ((best, _),) in found)
        hits = target.answers(translations).hits(guesses)
        return Attempt(np.where(known, hits, np.nan), target.spelt(guesses))


def _are_candidates(words: Sequence[str], lexicon: Lexicon) -> Bool[np.ndarray, " words"]:
    return np.isin(lexicon.rows(words), lexicon.candidates)


def read_translations(name: str, files: Sequence[Path]) -> TranslationTask:
    """A test file and a training file; or one file, of which every fifth word is asked."""
    test, *training = map(read_dictionary, files)
    listed: dict[str, list[str]] = {}
    for word, translation in test:
        listed.setdefault(word.casefold(), [word]).append(translation)
    if not training:
        listed = dict(list(listed.items())[_ASKED_ONE_IN - 1 :: _ASKED_ONE_IN])
    if not listed:
        raise InputError(
            f"{files[0]} holds no task: as a dictionary, it needs {_ASKED_ONE_IN} words or more."
        )
    pairs = training[0] if training else [p for p in test if p[0].casefold() not in listed]
    return TranslationTask(name, pairs, [(word, tuple(rest)) for word, *rest in listed.values()])
