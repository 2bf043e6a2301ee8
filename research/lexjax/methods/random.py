"""The baseline that has learned nothing."""

import dataclasses

import numpy as np

from lexjax.corpus.corpus import Corpus
from lexjax.methods.settings import RandomVectorsSettings
from lexjax.training.method import ClosedForm, Learned


@dataclasses.dataclass(frozen=True, kw_only=True)
class RandomVectors(RandomVectorsSettings, ClosedForm):
    """Standard normal components, for each word of the corpus's vocabulary."""

    def solve(self, corpus: Corpus, seed: int) -> Learned:
        shape = len(corpus.vocabulary), self.dim
        return Learned(np.random.default_rng(seed).standard_normal(shape, np.float32))
