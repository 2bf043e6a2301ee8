"""A vector for each sentence or document, from those of its words."""

from collections.abc import Iterable, Sequence
from typing import Self, get_args

import numpy as np
from jaxtyping import Float
from scipy import sparse

from lexjax.errors import InputError
from lexjax.settings import Pooling
from lexjax.threads import map_ahead
from lexjax.vectors import matrices
from lexjax.vectors.encoder import Encoder, StaticEncoder, Table, Text
from lexjax.vectors.numbered import Numbered

Documents = Float[np.ndarray, "documents dim"]
_SIF_SMOOTHING = 1e-3


class Pooler:
    """Unknown words are left out, and a text with no others is zero.

    "tfidf" weighs each word by its IDF in the fitted texts. "sif" (Arora, Liang and Ma 2017)
    weighs it by a / (a + its frequency), and takes out the fitted texts' first singular direction.
    """

    def __init__(self, encoder: Encoder, pooling: Pooling, layer: int | None = None) -> None:
        if pooling not in get_args(Pooling):
            raise InputError(f"There is no pooling {pooling!r}. Give mean, tfidf or sif.")
        self.encoder, self.pooling = encoder, pooling
        self.layer = encoder.usual_layer if layer is None else encoder.checked(layer)

    def fit(self, texts: Iterable[Text] | Numbered) -> Self:
        if self.pooling == "sif":
            self._fit_sif(self.encoder.numbered(texts))
        elif self.pooling == "tfidf":
            self._count(self.encoder.numbered(texts))
        return self

    def fit_and_pool(self, texts: Iterable[Text] | Numbered) -> Documents:
        """Splits and encodes the texts once for both."""
        texts = self.encoder.numbered(texts)
        if self.pooling == "sif":
            return self._less_common(self._fit_sif(texts))
        return self.fit(texts)._pooled(texts)

    def __call__(self, texts: Iterable[Text] | Numbered) -> Documents:
        pooled = self._pooled(self.encoder.numbered(texts))
        return self._less_common(pooled) if self.pooling == "sif" else pooled

    def _count(self, texts: Numbered) -> None:
        self._texts, self._tokens = texts.size, max(1, len(texts.ids))
        counted = texts.ids
        if self.pooling == "tfidf":
            counted = np.concatenate([counted[:0], *map(np.unique, texts.rows())])
        self._counts = dict(zip(texts.words, np.bincount(counted).tolist(), strict=False))

    def _fit_sif(self, texts: Numbered) -> Documents:
        """Returns the pooled texts, with their common direction still in them."""
        if texts.size < 2:
            raise InputError("SIF would take all there is out of one text. Fit it on more.")
        self._count(texts)
        pooled = self._pooled(texts)
        wide = pooled.astype(np.float64)
        self._common = np.linalg.eigh(wide.T @ wide)[1][:, -1].astype(np.float32)
        return pooled

    def _less_common(self, pooled: Documents) -> Documents:
        pooled -= np.outer(pooled @ self._common, self._common)
        return pooled

    def _pooled(self, texts: Numbered) -> Documents:
        weights = self._weights(texts.words)

        def pool(table: Table) -> Documents:
            own, bounds = weights[table.texts.ids] * table.is_known, table.texts.bounds
            shape = table.texts.size, len(table.vectors)
            sums = sparse.csr_array((own, table.rows, bounds), shape) @ table.vectors
            counted = own if self.pooling == "tfidf" else table.is_known
            sizes = np.diff(np.append(0, np.cumsum(counted, dtype=np.float64))[bounds])
            return sums / np.where(sizes > 0, sizes, 1).astype(np.float32)[:, None]

        parts = map_ahead(pool, self.encoder.tables(texts, self.layer))
        return np.concatenate([np.empty((0, self.encoder.dim), np.float32), *parts])

    def _weights(self, words: Sequence[str]) -> Float[np.ndarray, " words"]:
        if self.pooling == "mean":
            return np.ones(len(words), np.float32)
        counts = np.array([self._counts.get(word, 0) for word in words], np.float32)
        if self.pooling == "tfidf":
            return 1 + np.log((1 + self._texts) / (1 + counts))
        frequencies = counts / self._tokens
        if isinstance(self.encoder, StaticEncoder):
            frequencies = self.encoder.frequencies(words)
        return _SIF_SMOOTHING / (_SIF_SMOOTHING + frequencies)

    def similarity(
        self, first: Iterable[Text], second: Iterable[Text]
    ) -> Float[np.ndarray, " pairs"]:
        left, right = matrices.unit(self(first)), matrices.unit(self(second))
        if len(left) != len(right) and 1 not in (len(left), len(right)):
            raise InputError(f"{len(left)} and {len(right)} texts do not pair up. Give as many.")
        return np.vecdot(left, right)
