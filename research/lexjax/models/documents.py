"""A vector for each sentence or document, from those of its words."""

import collections
import functools
import itertools
import math
from collections.abc import Iterable, Sequence
from typing import Any, Literal, Self, get_args

import numpy as np
from jaxtyping import Float
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin

from lexjax.errors import InputError
from lexjax.files import PathLike
from lexjax.models.loading import load_encoder
from lexjax.settings import check_range
from lexjax.vectors import matrices
from lexjax.vectors.encoder import Encoder, StaticEncoder, Text
from lexjax.vectors.search import Ranking, best_rows
from lexjax.vectors.vectors import Vectors

Pooling = Literal["mean", "tfidf", "sif"]
Documents = Float[np.ndarray, "documents dim"]
_SIF_SMOOTHING = 1e-3


class DocumentEmbedder(TransformerMixin, BaseEstimator):
    """A scikit-learn transformer. Unknown words are left out, and a text with no others is zero.

    "mean" needs no fitting. "tfidf" weighs each word by its IDF in the fitted texts. "sif" (Arora,
    Liang and Ma 2017) weighs it by a / (a + its frequency), and takes out the fitted texts' first
    singular direction. A contextual model gives its words' vectors at `layer`.
    """

    def __init__(
        self,
        vectors: Vectors | Encoder | PathLike,
        pooling: Pooling = "mean",
        layer: int | None = None,
    ) -> None:
        self.vectors, self.pooling, self.layer = vectors, pooling, layer

    def fit(self, texts: Iterable[Text], y: object = None) -> Self:
        if self.pooling not in get_args(Pooling):
            raise InputError(f"There is no pooling {self.pooling!r}. Give mean, tfidf or sif.")
        source = self.vectors
        self.encoder_ = source if isinstance(source, Encoder) else load_encoder(source)
        self.texts_, self.common_ = self._listed(texts), None
        self.__dict__.pop("_fitted_unit", None)
        if self.pooling != "mean":
            sentences = self._split(self.texts_)
            counted = map(set, sentences) if self.pooling == "tfidf" else sentences
            self.counts_ = collections.Counter(itertools.chain.from_iterable(counted))
            self._total = max(1, self.counts_.total())
        if self.pooling == "sif":
            if len(sentences) < 2:
                raise InputError("SIF would take all there is out of one text. Fit it on more.")
            pooled = self._pooled(sentences).astype(np.float64)
            self.common_ = np.linalg.eigh(pooled.T @ pooled)[1][:, -1].astype(np.float32)
        return self

    def transform(self, texts: Iterable[Text]) -> Documents:
        if not hasattr(self, "encoder_"):
            if self.pooling in ("tfidf", "sif"):
                raise InputError(f"{self.pooling!r} learns from texts. Call fit first.")
            self.fit([])
        pooled = self._pooled(self._split(self._listed(texts)))
        if self.common_ is not None:
            pooled -= np.outer(pooled @ self.common_, self.common_)
        return pooled

    def fit_transform(self, texts: Iterable[Text], y: object = None) -> Documents:
        return self.fit(texts).transform(self.texts_)  # An iterator can be read only once.

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:
        return np.array([f"embedding{n}" for n in range(self.encoder_.dim)], object)

    def similarity(self, first: str | Iterable[Text], second: str | Iterable[Text]) -> Any:
        """The cosine of two texts, or of each pair from two lists."""
        sides = ([side] if isinstance(side, str) else side for side in (first, second))
        left, right = (matrices.unit(np.asarray(self.transform(side))) for side in sides)
        if len(left) != len(right) and 1 not in (len(left), len(right)):
            raise InputError(f"{len(left)} and {len(right)} texts do not pair up. Give as many.")
        cosines = np.vecdot(left, right)
        return float(cosines[0]) if isinstance(first, str) and isinstance(second, str) else cosines

    def nearest(self, queries: Iterable[Text], topn: int = 10) -> list[list[tuple[int, float]]]:
        """For each query, the numbers of the nearest fitted texts, with their cosines."""
        check_range("topn", topn, 1)
        if not getattr(self, "texts_", None):
            raise InputError("There are no texts to search. Give them to fit first.")
        points = matrices.unit(np.asarray(self.transform(queries)))
        ranking = Ranking.by_product(len(self.texts_))
        scores, rows = best_rows(points, self._fitted_unit, ranking, topn)
        found = zip(points.any(axis=1), rows.tolist(), scores.tolist(), strict=True)
        return [list(zip(*best, strict=True)) if has_words else [] for has_words, *best in found]

    @functools.cached_property
    def _fitted_unit(self) -> Documents:
        return matrices.unit(np.asarray(self.transform(self.texts_)))

    def _listed(self, texts: Iterable[Text]) -> list[Text]:
        if isinstance(texts, str) or hasattr(texts, "columns"):
            raise InputError("Give a list or a column of texts, not one text or a whole table.")
        is_column = isinstance(texts, np.ndarray) and texts.shape[1:] == (1,)
        return list(np.asarray(texts)[:, 0] if is_column else texts)

    def _split(self, texts: Sequence[Text]) -> list[list[str]]:
        """Spellings that share a vector are one word."""
        encoder = self.encoder_
        if not isinstance(encoder, StaticEncoder):
            return list(map(encoder.split, texts))
        spell = functools.cache(encoder.vectors.spelling)
        return [list(map(spell, encoder.split(text))) for text in texts]

    def _pooled(self, sentences: Sequence[Sequence[str]]) -> Documents:
        encoder, weight, parts = self.encoder_, functools.cache(self._weight), []
        layer = encoder.usual_layer if self.layer is None else encoder.checked(self.layer)
        for some, table, rows in encoder.tables(sentences, layer):
            is_known = (matrices.lengths(table) > 0)[rows]
            weights = np.array([weight(word) for words in some for word in words], "f4") * is_known
            owners = np.repeat(np.arange(len(some)), list(map(len, some)))
            sizes = np.bincount(owners, weights if self.pooling == "tfidf" else is_known, len(some))
            adding = sparse.csr_array((weights, (owners, rows)), (len(some), len(table)))
            parts.append(adding @ table / np.where(sizes > 0, sizes, 1).astype("f4")[:, None])
        return np.concatenate(parts) if parts else np.empty((0, encoder.dim), np.float32)

    def _weight(self, word: str) -> float:
        if self.pooling == "mean":
            return 1
        if self.pooling == "tfidf":
            return 1 + math.log((1 + len(self.texts_)) / (1 + self.counts_[word]))
        if isinstance(self.encoder_, StaticEncoder):
            frequency = self.encoder_.frequency(word)
        else:
            frequency = self.counts_[word] / self._total
        return _SIF_SMOOTHING / (_SIF_SMOOTHING + frequency)
