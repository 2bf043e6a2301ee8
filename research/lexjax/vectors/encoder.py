"""`Encoder`: a vector for each word of a text, layer by layer."""

import abc
import functools
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np
from jaxtyping import Float, Int

from lexjax.corpus.tokenizer import Tokenizer
from lexjax.errors import InputError
from lexjax.vectors.matrices import compact
from lexjax.vectors.vectors import Vectors

Text = str | Sequence[str]
_SENTENCES_AT_ONCE = 512


class Table(NamedTuple):
    sentences: Sequence[Sequence[str]]
    vectors: Float[np.ndarray, "rows dim"]
    rows: Int[np.ndarray, " words"]
    """Of the sentences' words, end to end."""


class Encoder(abc.ABC):
    """Layer 0 is the input, in which a word's vector does not depend on its neighbours."""

    dim: int
    last_layer: int
    tokenizer: Tokenizer | None
    chosen_layer: int | None = None

    @property
    def usual_layer(self) -> int:
        """The one that its vectors were asked for, or else the last."""
        return self.last_layer if self.chosen_layer is None else self.chosen_layer

    def __sklearn_clone__(self) -> Self:
        return self

    @abc.abstractmethod
    def by_layer(
        self, sentences: Sequence[Sequence[str]], layers: Sequence[int]
    ) -> Float[np.ndarray, "layers words dim"]:
        """The words of all the sentences, end to end. One that it cannot read is at zero."""

    def tables(self, sentences: Sequence[Sequence[str]], layer: int) -> Iterator[Table]:
        for first in range(0, len(sentences), _SENTENCES_AT_ONCE):
            some = sentences[first : first + _SENTENCES_AT_ONCE]
            (vectors,) = self.by_layer(some, [layer])
            yield Table(some, vectors, np.arange(len(vectors)))

    def split(self, text: Text) -> list[str]:
        """The words that `encode` gives vectors to. A list of words is taken as it is."""
        if isinstance(text, str):
            return self.split_string(text)
        words = list(text) if isinstance(text, Iterable) else [text]
        if not all(isinstance(word, str) for word in words):
            raise InputError(f"{text!r:.40} is not a text. Give a string, or a list of words.")
        return words

    def split_string(self, text: str) -> list[str]:
        return (self.tokenizer or Tokenizer(lowercase=False))(text)

    def encode(
        self, texts: Iterable[Text], layer: int | Sequence[float] = -1
    ) -> list[Float[np.ndarray, "words dim"]]:
        """An array for each text. `layer` is one layer, or a weight for each, to mix them."""
        if isinstance(texts, str):
            raise InputError("encode takes a list of texts. Put this one in brackets.")
        sentences = list(map(self.split, texts))
        if isinstance(layer, int | np.integer):
            (vectors,) = self.by_layer(sentences, [self.checked(int(layer))])
        elif len(layer) == self.last_layer + 1:
            every = self.by_layer(sentences, range(len(layer)))
            vectors = np.tensordot(np.asarray(layer, np.float32), every, 1)
        else:
            raise InputError(f"A mix needs {self.last_layer + 1} weights, not {len(layer)}.")
        return np.split(vectors, np.cumsum(list(map(len, sentences)), dtype=int))[:-1]

    def checked(self, layer: int) -> int:
        """Its number from 0. A negative one counts from the end."""
        if not -self.last_layer - 1 <= layer <= self.last_layer:
            raise InputError(f"layer={layer}, but this model's are 0 to {self.last_layer}.")
        return layer % (self.last_layer + 1)


class StaticEncoder(Encoder):
    """Gives a word the same vector wherever it stands."""

    last_layer = 0

    def __init__(self, vectors: Vectors) -> None:
        self.vectors, self.tokenizer = vectors, vectors.tokenizer
        self.dim = self.table([]).shape[1]

    def by_layer(
        self, sentences: Sequence[Sequence[str]], layers: Sequence[int]
    ) -> Float[np.ndarray, "layers words dim"]:
        ((_, vectors, rows),) = self.tables(sentences, 0)
        return np.stack([vectors[rows]] * len(layers))

    def tables(self, sentences: Sequence[Sequence[str]], layer: int) -> Iterator[Table]:
        numbers: dict[str, int] = {}
        rows = [numbers.setdefault(word, len(numbers)) for words in sentences for word in words]
        yield Table(sentences, self.table(list(numbers)), np.array(rows, int))

    def table(self, words: Sequence[str]) -> Float[np.ndarray, "words dim"]:
        """An unknown word is at zero."""
        vectors, spelt = self.vectors, list(map(self.vectors.spelling, words))
        known = [place for place, word in enumerate(spelt) if vectors.subwords or word in vectors]
        rows = compact(vectors.rows_of(spelt[place] for place in known))
        found = np.zeros((len(words), rows.shape[1]), np.float32)
        found[known] = rows
        return found

    def frequency(self, word: str) -> float:
        """Its share of the training text. Without counts, Zipf's law gives it from its rank."""
        word = self.vectors.spelling(word)
        return self._frequencies[self.vectors.index(word)] if word in self.vectors else 0

    @functools.cached_property
    def _frequencies(self) -> Float[np.ndarray, " vocab"]:
        counts = self.vectors.counts
        weights = 1 / np.arange(1, len(self.vectors) + 1) if counts is None else counts
        return weights / max(1, weights.sum())
