"""An embedding layer for Flax models."""

from collections.abc import Iterable, Sequence
from typing import Self

import flax.linen as nn
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from lexjax.corpus.tokenizer import Tokenizer, are_lower_case
from lexjax.errors import InputError
from lexjax.vectors.encoder import StaticEncoder, Text
from lexjax.vectors.matrices import is_sparse
from lexjax.vectors.numbered import Numbered
from lexjax.vectors.vectors import Vectors

NO_WORD = -1
RANDOM_SPREAD = 0.05


class Embedding(nn.Module):
    """A table of `vocab` rows, at random unless it is made by `of`. The id -1 gives zeros.

    A `frozen` table is in the collection "frozen", where no optimiser or weight decay can reach it.
    Otherwise it is among the "params". An id past the table's end gives NaN.
    """

    vocab: int
    dim: int
    frozen: bool = False
    start: Vectors | None = None

    @classmethod
    def of(cls, vectors: Vectors, frozen: bool = False, name: str | None = None) -> Self:
        check_dense(vectors)
        return cls(len(vectors), vectors.dim, frozen, vectors, name=name)

    @nn.compact
    def __call__(self, ids: Int[Array, "*places"]) -> Float[Array, "*places dim"]:
        def first() -> Array:
            if self.start:
                return jnp.asarray(self.start.matrix)
            random = nn.initializers.normal(RANDOM_SPREAD)
            return random(self.make_rng("params"), (self.vocab, self.dim))

        table = self.variable("frozen" if self.frozen else "params", "table", first).value
        return jnp.where(ids[..., None] < 0, 0, jnp.take(table, jnp.maximum(ids, 0), axis=0))


def check_dense(vectors: Vectors) -> None:
    if is_sparse(vectors.matrix):
        raise InputError("Sparse vectors cannot fill an embedding layer. Factorise them with SVD.")


def word_ids(
    vocabulary: Vectors | Sequence[str], texts: Iterable[Text]
) -> Int[np.ndarray, "texts longest"]:
    """The rows of each text's words, with -1 for an unknown word and after the text's end."""
    if not isinstance(vocabulary, Vectors):
        tokenizer = Tokenizer(are_lower_case(vocabulary))
        vocabulary = Vectors(vocabulary, np.zeros((len(vocabulary), 1)), tokenizer=tokenizer)
    words, ids, bounds = StaticEncoder(vocabulary).numbered(texts)
    found = np.array([vocabulary.index(w) if w in vocabulary else NO_WORD for w in words], np.int32)
    rows = Numbered(vocabulary.words, found[ids], bounds).rows()
    return padded(rows, max(map(len, rows), default=0))


def padded(rows: Sequence[Sequence[int] | np.ndarray], width: int) -> Int[np.ndarray, "rows width"]:
    ids = np.full((len(rows), width), NO_WORD, np.int32)
    for row, own in zip(ids, rows, strict=True):
        row[: len(own)] = own
    return ids
