"""Truncated SVD of co-occurrences (Levy, Goldberg and Dagan 2015, aclanthology.org/Q15-1016)."""

import dataclasses

import numpy as np

from lexjax.corpus.cooccurrence import count
from lexjax.corpus.corpus import Corpus
from lexjax.methods.ppmi import positive_pmi
from lexjax.methods.settings import SVDSettings
from lexjax.methods.tables import exported
from lexjax.training.factorising import check_rank, truncated_svd
from lexjax.training.method import ClosedForm, Learned
from lexjax.training.segments import as_float32


@dataclasses.dataclass(frozen=True, kw_only=True)
class SVD(SVDSettings, ClosedForm):
    """With M ≈ U Σ Vᵀ, the words are U Σ^exponent and the contexts V Σ^exponent."""

    def solve(self, corpus: Corpus, seed: int) -> Learned:
        check_rank(self.dim, (len(corpus.vocabulary),) * 2)  # Before the counting, where it can be.
        matrix = count(corpus, self).matrix
        if self.cells == "ppmi":
            matrix = positive_pmi(matrix, self.smoothing, self.shift)
        elif self.cells == "log":
            matrix = as_float32(matrix)
            np.log1p(matrix.data, out=matrix.data)
        factors = truncated_svd(
            matrix, self.dim, iterations=self.iterations, seed=seed, centre=self.centre
        )
        weights = factors.weights(self.exponent)
        vectors = exported(factors.left * weights, factors.right * weights, self.output).matrix
        return Learned(vectors, {"singular_values": factors.values})
