"""`Encoder`: a vector for each word of a text, layer by layer."""

import abc
from collections.abc import Iterable, Sequence

import numpy as np
from jaxtyping import Float

from lexjax.corpus.tokenizer import Tokenizer
from lexjax.errors import InputError
from lexjax.vectors.vectors import Vectors

Text = str | Sequence[str]


class Encoder(abc.ABC):
    """Layer 0 is the input, in which a word's vector does not depend on its neighbours."""

    dim: int
    last_layer: int
    tokenizer: Tokenizer | None

    @abc.abstractmethod
    def by_layer(
        self, sentences: Sequence[Sequence[str]], layers: Sequence[int]
    ) -> Float[np.ndarray, "layers words dim"]:
        """The words of all the sentences, end to end. One that it cannot read is at zero."""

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
        self.vectors, self.dim, self.tokenizer = vectors, vectors.dim, vectors.tokenizer

    def by_layer(
        self, sentences: Sequence[Sequence[str]], layers: Sequence[int]
    ) -> Float[np.ndarray, "layers words dim"]:
        words = [word for sentence in sentences for word in sentence]
        known = [
            place
            for place, word in enumerate(words)
            if self.vectors.subwords or word in self.vectors
        ]
        found = np.zeros((len(layers), len(words), self.dim), np.float32)
        found[:, known] = self.vectors[[words[place] for place in known]]
        return found
