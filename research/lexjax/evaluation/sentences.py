"""Sentence similarity: rated pairs of texts, as in the STS benchmark."""

import copy
import dataclasses
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from jaxtyping import Bool

from lexjax.corpus.sheets import as_number
from lexjax.corpus.tables import read_columns
from lexjax.corpus.tokenizer import Tokenizer, are_lower_case
from lexjax.errors import InputError
from lexjax.evaluation.lexicon import Lexicon
from lexjax.evaluation.score import Protocol
from lexjax.evaluation.similarity import SimilarityTask
from lexjax.evaluation.task import Outcomes, Task
from lexjax.files import read_text
from lexjax.models.loading import load_encoder
from lexjax.vectors import matrices
from lexjax.vectors.vectors import Vectors

if TYPE_CHECKING:
    from lexjax.corpus.terms import TfIdf
    from lexjax.vectors.documents import Pooler

Words = list[list[str]]


@dataclasses.dataclass(frozen=True)
class SentenceTask(SimilarityTask):
    fitting: list[str]
    """The texts from which TF-IDF and SIF learn. They see no ratings."""

    IS_OF_TEXTS: ClassVar = True

    def answerable(self, lexicon: Lexicon) -> Bool[np.ndarray, " asked"]:
        return Task.answerable(self, lexicon)

    def outcomes(self, lexicon: Lexicon, protocol: Protocol) -> Outcomes:
        first, second = zip(*self.pairs, strict=True)
        if vectorizer := vectorizer_of(lexicon.vectors):
            fitting, *sides = (terms_of(lexicon.vectors, t) for t in (self.fitting, first, second))
            cosines = _cosines_of_terms(vectorizer, fitting, *sides)
        else:
            cosines = pooler_of(lexicon).fit(self.fitting).similarity(first, second)
        return cosines.astype(np.float64).round(6)  # So that texts with the same known words tie.


def _cosines_of_terms(vectorizer: "TfIdf", fitting: Words, first: Words, second: Words) -> Outcomes:
    """A term that the fitting texts lack counts as if one of them had it."""
    fitted = vectorizer.fit([*fitting, *first, *second])
    held_by = np.bincount(fitted.matrix[: len(fitting)].indices, minlength=len(fitted.columns))
    learned = {"documents": len(fitting), "document_frequencies": np.maximum(held_by, 1)}
    fitted = dataclasses.replace(fitted, info={**fitted.info, **learned})
    left, right = (matrices.unit(fitted.transform(side).matrix) for side in (first, second))
    return (left * right).sum(axis=1)


def vectorizer_of(vectors: Vectors) -> "TfIdf | None":
    """TF-IDF reads a text by its own terms, and not by the vectors of its words."""
    if vectors.info.get("method") != "TfIdfVectors":
        return None
    from lexjax.corpus.terms import TfIdf  # Imports SciPy.

    return TfIdf(**vectors.info["settings"])


def terms_of(vectors: Vectors, texts: Iterable[str]) -> Words:
    """Split as the vectors' corpus was, and without its stop words."""
    split = vectors.tokenizer or Tokenizer(are_lower_case(vectors.words))
    stop_words = set(vectors.info["corpus"]["settings"]["stop_words"])
    return [[word for word in split(text) if word not in stop_words] for text in texts]


def pooler_of(lexicon: Lexicon) -> "Pooler":
    from lexjax.vectors.documents import Pooler  # Imports SciPy.

    return Pooler(load_encoder(for_texts(lexicon)), lexicon.protocol.pooling)


def for_texts(lexicon: Lexicon) -> Vectors:
    """All their words count: lacking one gains a row nothing here."""
    vectors = copy.copy(lexicon.vectors)
    vectors.subwords = vectors.subwords if lexicon.protocol.unseen_words else None
    return vectors


def read_stsb(name: str, files: Sequence[Path]) -> SentenceTask:
    """Its quotes are unbalanced, so no CSV reader can be used."""
    rows = {
        file.stem: [line.split("\t") for line in read_text(file).split("\n") if line]
        for file in files
    }
    test, fitting = rows["sts-test"], [text for row in rows["sts-train"] for text in row[5:7]]
    return SentenceTask(name, [(r[5], r[6]) for r in test], [float(r[4]) for r in test], fitting)


def read_sentences(name: str, path: Path, column: str) -> SentenceTask:
    pairs, ratings = [], []
    for line, (*pair, cell) in read_columns(path, ["sentence1", "sentence2", column]).items():
        if (rating := as_number(cell)) is None:
            raise InputError(f"{path}, line {line}: the score {cell!r:.40} is no number. Mend it.")
        pairs.append((pair[0], pair[1]))
        ratings.append(rating)
    return SentenceTask(name, pairs, ratings, [text for pair in pairs for text in pair])
