"""TF-IDF as a method, so that it can stand in a table beside the others."""

import dataclasses

from lexjax.corpus.corpus import Corpus
from lexjax.corpus.terms import TfIdf
from lexjax.methods.settings import TfIdfVectorsSettings
from lexjax.training.method import ClosedForm, Learned


@dataclasses.dataclass(frozen=True, kw_only=True)
class TfIdfVectors(TfIdfVectorsSettings, ClosedForm):
    """A word's vector is its column of the documents' TF-IDF. N-grams serve only tasks on texts."""

    def solve(self, corpus: Corpus, seed: int) -> Learned:
        fitted = dataclasses.replace(TfIdf(**vars(self)), min_n=1, max_n=1).fit(corpus)
        return Learned(fitted.matrix.T, words=list(map(str, fitted.columns)))
