"""Truncated SVD of co-occurrences (Levy, Goldberg and Dagan 2015, aclanthology.org/Q15-1016)."""

import dataclasses
from pathlib import Path

import numpy as np

from lexjax import fingerprint
from lexjax.corpus import cache
from lexjax.corpus.cooccurrence import count
from lexjax.corpus.corpus import Corpus
from lexjax.methods.ppmi import positive_pmi
from lexjax.methods.settings import SVDSettings
from lexjax.methods.tables import exported
from lexjax.training.factorising import Factors, check_rank, truncated_svd
from lexjax.training.method import ClosedForm, Learned
from lexjax.training.segments import as_float32


@dataclasses.dataclass(frozen=True, kw_only=True)
class SVD(SVDSettings, ClosedForm):
    """With M ≈ U Σ Vᵀ, the words are U Σ^exponent and the contexts V Σ^exponent."""

    def solve(self, corpus: Corpus, seed: int) -> Learned:
        check_rank(self.dim, (len(corpus.vocabulary),) * 2)  # Before the counting, where it can be.
        factors = self._shared(corpus, seed) if self.rank else self._factorise(corpus, seed)
        weights = factors.weights(self.exponent)[: self.dim]
        left, right = (side[:, : self.dim] for side in (factors.left, factors.right))
        check_rank(self.dim, (len(left), len(right)))
        vectors = exported(left * weights, right * weights, self.output).matrix
        return Learned(vectors, {"singular_values": np.array(factors.values[: self.dim])})

    def _factorise(self, corpus: Corpus, seed: int) -> Factors:
        matrix = count(corpus, self).matrix
        if self.cells == "ppmi":
            matrix = positive_pmi(matrix, self.smoothing, self.shift)
        elif self.cells == "log":
            matrix = as_float32(matrix)
            np.log1p(matrix.data, out=matrix.data)
        rank = min(self.rank, *matrix.shape) if self.rank else self.dim
        return truncated_svd(
            matrix, rank, iterations=self.iterations, seed=seed, centre=self.centre
        )

    def _shared(self, corpus: Corpus, seed: int) -> Factors:
        def write(folder: Path) -> None:
            for name, array in self._factorise(corpus, seed)._asdict().items():
                np.save(folder / name, array)

        def read(folder: Path) -> Factors:
            return Factors._make(np.load(folder / f"{name}.npy", "r") for name in Factors._fields)

        deciding = {k: v for k, v in vars(self).items() if k not in self.SHARING.after}
        key = fingerprint.of_values([fingerprint.of_class(type(self)), deciding, seed])
        return cache.shared(corpus.folder / f"factors-{key}", read, write)
