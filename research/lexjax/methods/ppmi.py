"""Positive pointwise mutual information (Levy et al. 2015, aclanthology.org/Q15-1016)."""

import dataclasses

import numpy as np
from scipy import sparse

from lexjax.corpus.cooccurrence import count
from lexjax.corpus.corpus import Corpus
from lexjax.errors import InputError
from lexjax.methods.settings import PPMISettings
from lexjax.training.method import ClosedForm, Learned
from lexjax.training.segments import as_float32


@dataclasses.dataclass(frozen=True, kw_only=True)
class PPMI(PPMISettings, ClosedForm):
    """Sparse vectors with a component for each context."""

    def solve(self, corpus: Corpus, seed: int) -> Learned:
        return Learned(positive_pmi(count(corpus, self).matrix, self.smoothing, self.shift))


def positive_pmi(counts: sparse.csr_array, smoothing: float, shift: float) -> sparse.csr_array:
    """max(0, ln(P(c | w) / P(c)) - ln shift), with P(c) ∝ (the column's sum)^smoothing."""
    contexts = counts.sum(axis=0)
    np.power(contexts, smoothing, out=contexts, where=contexts > 0)
    contexts *= shift / contexts.sum()
    matrix = as_float32(counts)
    matrix.data /= np.repeat(counts.sum(axis=1).astype(np.float32), np.diff(counts.indptr))
    matrix.data /= contexts.astype(np.float32)[matrix.indices]
    np.log(np.maximum(matrix.data, 1, out=matrix.data), out=matrix.data)
    matrix.eliminate_zeros()
    if not matrix.nnz:
        raise InputError(
            f"No pair is more than shift={shift:g} times as common as chance, so all of the PPMI "
            "is zero. Lower shift, or use a larger corpus."
        )
    return matrix
