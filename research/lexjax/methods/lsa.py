"""Latent semantic analysis (Deerwester et al. 1990): truncated SVD of documents by words."""

import dataclasses
from typing import Any

import numpy as np
from jaxtyping import Float
from scipy import sparse

from lexjax.corpus.corpus import Corpus
from lexjax.corpus.loading import Source, load_within
from lexjax.corpus.terms import TfIdf, count_terms, terms_within_limits
from lexjax.methods.settings import LSASettings
from lexjax.training.factorising import truncated_svd
from lexjax.training.method import ClosedForm, Learned
from lexjax.vectors.vectors import Vectors


@dataclasses.dataclass(frozen=True, kw_only=True)
class LSA(LSASettings, ClosedForm):
    """With the weighted documents A ≈ U Σ Vᵀ, the words are V Σ^exponent. A document a is a V."""

    def solve(self, corpus: Corpus, seed: int) -> Learned:
        corpus.check_documents("LSA")
        counts = count_terms(corpus).counts
        ids, frequencies = terms_within_limits(counts, self.min_df, self.max_df)
        idf = TfIdf().term_weights(frequencies, corpus.documents)
        matrix = _weighted(counts[:, ids], idf, self.cells)
        factors = truncated_svd(matrix, self.dim, iterations=self.iterations, seed=seed)
        scales = factors.weights(self.exponent)
        model = {"idf": idf, "singular_values": factors.values, "scales": scales}
        return Learned(
            factors.right * scales, model, words=[corpus.vocabulary.words[id] for id in ids]
        )


def fold_in(
    vectors: Vectors, texts: Source, **corpus_settings: Any
) -> Float[np.ndarray, "documents dim"]:
    """Each document's place in the space of an LSA model."""
    corpus = load_within(vectors.info["corpus"], vectors.words, texts, **corpus_settings)
    cells, scales = vectors.info["settings"]["cells"], vectors.model["scales"]
    matrix = _weighted(count_terms(corpus).counts, vectors.model["idf"], cells)
    return matrix.astype(np.float32) @ vectors.matrix / np.where(scales > 0, scales, np.inf)


def _weighted(
    counts: sparse.csr_array, idf: Float[np.ndarray, " terms"], cells: str
) -> sparse.csr_array:
    if cells == "counts":
        return counts
    return TfIdf(sublinear=cells == "log-tfidf").weigh(counts, idf, counts.sum(axis=1))
