"""Document vectors as a scikit-learn transformer."""

import functools
from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from lexjax.errors import InputError
from lexjax.files import PathLike
from lexjax.models.loading import load_encoder
from lexjax.settings import Pooling, check_range
from lexjax.vectors import matrices
from lexjax.vectors.documents import Documents, Pooler
from lexjax.vectors.encoder import Encoder, Text
from lexjax.vectors.search import Ranking, best_rows
from lexjax.vectors.vectors import Vectors


class DocumentEmbedder(TransformerMixin, BaseEstimator):
    """Pools each text's known words: by their "mean", or weighed by "tfidf" or "sif".

    The last two need fitting. A contextual model gives its words' vectors at `layer`.
    """

    def __init__(
        self,
        vectors: Vectors | Encoder | PathLike,
        pooling: Pooling = "mean",
        layer: int | None = None,
    ) -> None:
        self.vectors, self.pooling, self.layer = vectors, pooling, layer

    def fit(self, texts: Iterable[Text], y: object = None) -> Self:
        texts = _listed(texts)
        self._keep(self._new_pooler().fit(texts), texts)
        return self

    def transform(self, texts: Iterable[Text]) -> Documents:
        return self._pooler(_listed(texts))

    def fit_transform(self, texts: Iterable[Text], y: object = None) -> Documents:
        texts, pooler = _listed(texts), self._new_pooler()
        pooled = pooler.fit_and_pool(texts)
        self._keep(pooler, texts)
        return pooled

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:
        return np.array([f"embedding{n}" for n in range(self._pooler.encoder.dim)], object)

    def similarity(self, first: str | Iterable[Text], second: str | Iterable[Text]) -> Any:
        """The cosine of two texts, or of each pair from two lists."""
        sides = ([side] if isinstance(side, str) else _listed(side) for side in (first, second))
        cosines = self._pooler.similarity(*sides)
        return float(cosines[0]) if isinstance(first, str) and isinstance(second, str) else cosines

    def nearest(self, queries: Iterable[Text], topn: int = 10) -> list[list[tuple[int, float]]]:
        """For each query, the numbers of the nearest fitted texts, with their cosines."""
        check_range("topn", topn, 1)
        if not getattr(self, "texts_", None):
            raise InputError("There are no texts to search. Give them to fit first.")
        points = matrices.unit(self._pooler(_listed(queries)))
        ranking = Ranking.by_product(len(self.texts_))
        scores, rows = best_rows(points, self._fitted_unit, ranking, topn)
        found = zip(points.any(axis=1), rows.tolist(), scores.tolist(), strict=True)
        return [list(zip(*best, strict=True)) if has_words else [] for has_words, *best in found]

    def _new_pooler(self) -> Pooler:
        encoder = self.vectors if isinstance(self.vectors, Encoder) else load_encoder(self.vectors)
        return Pooler(encoder, self.pooling, self.layer)

    def _keep(self, pooler: Pooler, texts: list[Text]) -> None:
        self.pooler_, self.texts_ = pooler, texts
        self.__dict__.pop("_fitted_unit", None)

    @property
    def _pooler(self) -> Pooler:
        if not hasattr(self, "pooler_"):
            if self.pooling in ("tfidf", "sif"):
                raise InputError(f"{self.pooling!r} learns from texts. Call fit first.")
            self.fit([])
        return self.pooler_

    @functools.cached_property
    def _fitted_unit(self) -> Documents:
        return matrices.unit(self._pooler(self.texts_))


def _listed(texts: Iterable[Text]) -> list[Text]:
    if isinstance(texts, str) or hasattr(texts, "columns"):
        raise InputError("Give a list or a column of texts, not one text or a whole table.")
    is_column = isinstance(texts, np.ndarray) and texts.shape[1:] == (1,)
    return list(np.asarray(texts)[:, 0] if is_column else texts)
