"""`Encoder`: a vector for each word of a text, layer by layer."""

import abc
import functools
import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np
from jaxtyping import Bool, Float, Int

from lexjax.corpus.tokenizer import Tokenizer
from lexjax.errors import InputError, check_listed
from lexjax.vectors.matrices import compact, lengths
from lexjax.vectors.numbered import Numbered
from lexjax.vectors.vectors import Vectors

Text = str | Sequence[str]
_SENTENCES_AT_ONCE = 512


class Table(NamedTuple):
    """Vectors for the tokens of some texts."""

    texts: Numbered
    vectors: Float[np.ndarray, "rows dim"]
    rows: Int[np.ndarray, " tokens"]
    is_known: Bool[np.ndarray, " tokens"]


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

    def tables(self, texts: Numbered, layer: int) -> Iterator[Table]:
        for some in texts.parts(_SENTENCES_AT_ONCE):
            (vectors,) = self.by_layer(some.sentences(), [layer])
            yield Table(some, vectors, np.arange(len(vectors)), vectors.any(axis=1))

    def numbered(self, texts: Iterable[Text] | Numbered) -> Numbered:
        if isinstance(texts, Numbered):
            return texts
        check_listed(texts, "texts")
        return Numbered.of(map(self.split, texts))

    def split(self, text: Text) -> list[str]:
        """The words that `encode` gives vectors to. A list of words is taken as it is."""
        if isinstance(text, str):
            return self.split_string(text)
        words = list(text) if isinstance(text, Iterable) else [text]
        if not all(issubclass(kind, str) for kind in set(map(type, words))):
            raise InputError(f"{text!r:.40} is not a text. Give a string, or a list of words.")
        return words

    def split_string(self, text: str) -> list[str]:
        return (self.tokenizer or Tokenizer(lowercase=False))(text)

    def encode(
        self, texts: Iterable[Text], layer: int | Sequence[float] = -1
    ) -> list[Float[np.ndarray, "words dim"]]:
        """An array for each text. `layer` is one layer, or a weight for each, to mix them."""
        check_listed(texts, "texts")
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
        words, ids, _ = Numbered.of(sentences)
        return np.stack([self.table(words)[ids]] * len(layers))

    def numbered(self, texts: Iterable[Text] | Numbered) -> Numbered:
        """Spellings that share a vector are one word."""
        texts = super().numbered(texts)
        return texts.respelt(list(map(self.vectors.spelling, texts.words)))

    def tables(self, texts: Numbered, layer: int) -> Iterator[Table]:
        vectors, rows = self._known(texts.words)
        is_known = (lengths(vectors) > 0)[rows]
        for some in texts.parts(_SENTENCES_AT_ONCE):
            yield Table(some, vectors, rows[some.ids], is_known[some.ids])

    def table(self, words: Sequence[str]) -> Float[np.ndarray, "words dim"]:
        """An unknown word is at zero."""
        vectors, rows = self._known(list(map(self.vectors.spelling, words)))
        return vectors[rows]

    def _known(
        self, words: Sequence[str]
    ) -> tuple[Float[np.ndarray, "known dim"], Int[np.ndarray, " words"]]:
        """Vectors for the words that have one, after a row of zeros for the rest."""
        vectors = self.vectors
        has_one = np.array([bool(vectors.subwords) or word in vectors for word in words], bool)
        known = compact(vectors.rows_of(itertools.compress(words, has_one)))
        return np.pad(known, ((1, 0), (0, 0))), np.cumsum(has_one, dtype=np.int32) * has_one

    def frequencies(self, words: Sequence[str]) -> Float[np.ndarray, " words"]:
        """Their shares of the training text. Without counts, Zipf's law gives them by rank."""
        vectors = self.vectors
        rows = [vectors.index(word) if word in vectors else -1 for word in words]
        return self._frequencies[rows]

    @functools.cached_property
    def _frequencies(self) -> Float[np.ndarray, " vocab+1"]:
        counts = self.vectors.counts
        weights = 1 / np.arange(1, len(self.vectors) + 1) if counts is None else counts
        return np.append(weights / max(1, weights.sum()), 0).astype(np.float32)
