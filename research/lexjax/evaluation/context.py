"""Tasks on words in their sentences: rated pairs (SCWS), and same sense or not (WiC)."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar, NamedTuple

import numpy as np
from jaxtyping import Bool, Float

from lexjax.evaluation.lexicon import Lexicon
from lexjax.evaluation.score import Protocol
from lexjax.evaluation.similarity import SimilarityTask
from lexjax.evaluation.task import AccuracyTask, Attempt
from lexjax.files import read_text
from lexjax.vectors import matrices
from lexjax.vectors.encoder import Encoder

_USES_AT_ONCE = 256
_VERDICTS = ("two senses", "one sense")


class Use(NamedTuple):
    sentence: Sequence[str]
    place: int

    @property
    def word(self) -> str:
        return self.sentence[self.place]


Pairs = Sequence[tuple[Use, Use]]


@dataclasses.dataclass(frozen=True)
class ContextSimilarityTask(SimilarityTask):
    uses: Pairs

    def outcomes(self, lexicon: Lexicon, protocol: Protocol) -> Float[np.ndarray, " asked"]:
        return _cosines(self.uses, lexicon)

    def answerable(self, lexicon: Lexicon) -> Bool[np.ndarray, " asked"]:
        return _are_known(self.uses, lexicon)


@dataclasses.dataclass(frozen=True)
class SenseTask(AccuracyTask):
    """Two uses have one sense if their cosine is above a threshold set on the training pairs."""

    training: Pairs
    training_labels: Bool[np.ndarray, " training"]
    uses: Pairs
    labels: Bool[np.ndarray, " asked"]

    UNANSWERED: ClassVar = 0.5  # A guess.

    def answerable(self, lexicon: Lexicon) -> Bool[np.ndarray, " asked"]:
        return _are_known(self.uses, lexicon)

    def attempt(self, lexicon: Lexicon, protocol: Protocol) -> Attempt:
        threshold = best_threshold(_cosines(self.training, lexicon), self.training_labels)
        cosines = _cosines(self.uses, lexicon)
        outcomes = np.where(np.isnan(cosines), np.nan, (cosines > threshold) == self.labels)
        return Attempt(outcomes, [_VERDICTS[same] for same in (cosines > threshold).tolist()])

    def subjects(self) -> Sequence[Sequence[str]]:
        return [(first.word, second.word) for first, second in self.uses]

    def describe(self, item: int) -> tuple[str, str]:
        sentences = " ~ ".join(" ".join(use.sentence) for use in self.uses[item])
        return f"{self.uses[item][0].word}: {sentences}", _VERDICTS[int(self.labels[item])]

    def items(self) -> set[tuple[str, ...]]:
        return {(*first.sentence, *second.sentence) for first, second in self.uses}


def best_threshold(
    cosines: Float[np.ndarray, " pairs"], labels: Bool[np.ndarray, " pairs"]
) -> float:
    known = ~np.isnan(cosines)
    levels, places = np.unique(cosines[known], return_inverse=True)
    gains = np.cumsum(np.append(0, np.bincount(places, np.where(labels[known], -1, 1))))
    return float(np.append(-np.inf, levels)[gains.argmax()])


def encoded(
    encoder: Encoder, pairs: Pairs, layers: Sequence[int]
) -> Float[np.ndarray, "2 layers pairs dim"]:
    uses, found = [use for side in zip(*pairs, strict=True) for use in side], []
    for first in range(0, len(uses), _USES_AT_ONCE):
        some = uses[first : first + _USES_AT_ONCE]
        starts = np.cumsum([0, *(len(use.sentence) for use in some[:-1])])
        vectors = encoder.by_layer([use.sentence for use in some], layers)
        found.append(vectors[:, starts + [use.place for use in some]])
    return np.stack(np.split(np.concatenate(found, axis=1), 2, axis=1))


def _are_known(pairs: Pairs, lexicon: Lexicon) -> Bool[np.ndarray, " pairs"]:
    known = lexicon.can_read(use.word for pair in pairs for use in pair)
    return known[::2] & known[1::2]


def _cosines(pairs: Pairs, lexicon: Lexicon) -> Float[np.ndarray, " pairs"]:
    known, cosines = _are_known(pairs, lexicon), np.full(len(pairs), np.nan)
    pairs = [pair for pair, is_known in zip(pairs, known, strict=True) if is_known]
    if not pairs:
        return cosines
    if encoder := lexicon.encoder:
        sides = encoded(encoder, pairs, [encoder.usual_layer])[:, 0]
        left, right = map(matrices.unit, sides)
    else:
        left, right = (
            lexicon.unit(lexicon.own_rows([use.word for use in side]))
            for side in zip(*pairs, strict=True)
        )
    # Rounded, so that a word is exactly as near to itself as any other is.
    cosines[known] = np.round((left.astype(np.float64) * right).sum(axis=1), 5)
    return cosines


def read_scws(name: str, path: Path) -> ContextSimilarityTask:
    def use(context: str) -> Use:
        before, _, rest = context.partition("<b>")
        return Use((before + rest.replace("</b>", "")).split(), len(before.split()))

    rows = [line.split("\t") for line in read_text(path).split("\n") if line]
    uses = [(use(row[5]), use(row[6])) for row in rows]
    return ContextSimilarityTask(
        name, [(row[1], row[3]) for row in rows], [float(row[7]) for row in rows], uses
    )


def read_wic(name: str, files: Sequence[Path]) -> SenseTask:
    lines = {file.name: read_text(file).splitlines() for file in files}

    def pair(line: str) -> tuple[Use, Use]:
        _, _, places, *sentences = line.split("\t")
        first, second = map(Use, map(str.split, sentences), map(int, places.split("-")))
        return first, second

    def split(part: str) -> tuple[Pairs, Bool[np.ndarray, " pairs"]]:
        labels = np.array(lines[f"{part}.gold.txt"]) == "T"
        return list(map(pair, lines[f"{part}.data.txt"])), labels

    return SenseTask(name, *split("train"), *split("dev"))
