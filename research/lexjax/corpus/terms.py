"""Documents as sparse vectors: one-hot, bag of words and TF-IDF. None of this needs JAX."""

import dataclasses
import functools
import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float, Int
from scipy import sparse

from lexjax.corpus.corpus import Corpus
from lexjax.corpus.labelled import Label, LabelledMatrix, load_matrix
from lexjax.corpus.loading import Source, load_corpus, load_whole
from lexjax.corpus.tally import Strip, add_strips, pair_keys, sum_rows
from lexjax.corpus.term_settings import BagOfWordsSettings, OneHotSettings, TfIdfSettings
from lexjax.errors import InputError
from lexjax.files import PathLike
from lexjax.threads import map_ahead

_TOKENS_AT_ONCE = 1 << 21


class Terms(NamedTuple):
    """A corpus's n-grams. Single words come first, in the vocabulary's order."""

    counts: sparse.csr_array
    """Documents by terms."""
    places: list[Int[np.ndarray, " ngrams"]]
    """For n = 2, 3, ...: a place in the corpus where each n-gram starts."""
    corpus: Corpus
    min_n: int

    def names(self, terms: Int[np.ndarray, " terms"]) -> list[str]:
        """`terms` must be in rising order."""
        words = np.array(self.corpus.vocabulary.words, object)
        first = len(words) if self.min_n == 1 else 0
        names = words[terms[terms < first]].tolist()
        for n, places in enumerate(self.places, max(2, self.min_n)):
            starts = places[terms[(first <= terms) & (terms < first + len(places))] - first]
            names += map(" ".join, words[self.corpus.ids[starts[:, None] + np.arange(n)]].tolist())
            first += len(places)
        return names


def count_terms(corpus: Corpus, min_n: int = 1, max_n: int = 1) -> Terms:
    """An n-gram may cross the end of a line, but not of a document."""
    terms, width = np.asarray(corpus.ids), len(corpus.vocabulary)
    blocks = [_by_documents(corpus, terms, None, width)] if min_n == 1 else []
    starts, places = np.arange(len(corpus) if max_n > 1 else 0), []
    for n in range(2, max_n + 1):  # An n-gram is an (n - 1)-gram and one more word.
        goes_on = starts + n <= corpus.document_ends[corpus.documents_of(starts)]
        starts = starts[goes_on]
        keys = pair_keys(terms[goes_on], corpus.ids[starts + n - 1])
        distinct, terms = np.unique(keys, return_inverse=True)
        if n >= min_n:
            places.append(np.empty(len(distinct), np.int64))
            places[-1][terms] = starts
            blocks.append(_by_documents(corpus, terms, starts, len(distinct)))
    return Terms(sparse.hstack(blocks, format="csr"), places, corpus, min_n)


def _by_documents(
    corpus: Corpus,
    terms: Int[np.ndarray, " terms"],
    places: Int[np.ndarray, " terms"] | None,
    width: int,
) -> sparse.csr_array:
    """Counts terms that start at those places, or one at every place."""

    def add_block(start: int) -> Strip:
        block = np.arange(start, min(start + _TOKENS_AT_ONCE, len(terms)))
        documents = corpus.documents_of(block if places is None else places[block])
        return sum_rows(documents, terms[block, None], 1, width)

    strips = list(map_ahead(add_block, range(0, max(1, len(terms)), _TOKENS_AT_ONCE)))
    return add_strips(strips, 0, corpus.documents).rows


def terms_within_limits(
    counts: sparse.csr_array, min_df: float, max_df: float
) -> tuple[Int[np.ndarray, " terms"], Int[np.ndarray, " terms"]]:
    """Those terms, and how many documents each is in."""
    documents = counts.shape[0]
    frequencies = np.bincount(counts.indices, minlength=counts.shape[1])
    low = max(1, min_df if min_df >= 1 else min_df * documents)
    high = max_df if max_df > 1 else max_df * documents
    terms = np.flatnonzero((low <= frequencies) & (frequencies <= high))
    if not len(terms):
        raise InputError(
            f"No term is in at least {low:g} and at most {high:g} of the {documents:,} documents. "
            "Lower min_df, raise max_df, or ask for shorter n-grams."
        )
    return terms, frequencies[terms]


class DocumentMatrix(LabelledMatrix):
    """What `fit` returns: the corpus as a matrix, which can put new text in the same columns."""

    def transform(self, texts: Source, **corpus_settings: Any) -> "DocumentMatrix":
        """Terms that were not fitted are left out. The weights are those of the fitted corpus."""
        vectorizer = VECTORIZERS[self.info["method"]](**self.info["settings"])
        corpus = load_whole(self.info["corpus"], texts, **corpus_settings)
        if "vocabulary" in self.info:  # The fitted corpus closed the gaps that rare words left.
            is_kept = np.array([word in self._vocabulary for word in corpus.vocabulary.words])
            kept = np.flatnonzero(is_kept[corpus.ids])
            ends = np.searchsorted(kept, corpus.document_ends)
            corpus = dataclasses.replace(corpus, ids=corpus.ids[kept], document_ends=ends)
        return vectorizer.in_columns(corpus, self)

    def selection(self, names: Iterable[str]) -> sparse.csr_array:
        """The matrix that moves those terms to their columns here."""
        found = np.array([self._places.get(name, -1) for name in names], np.int32)
        rows = np.flatnonzero(found >= 0).astype(np.int32)  # Much of scikit-learn takes no int64.
        shape = len(found), len(self.columns)
        return sparse.csr_array((np.ones(len(rows)), (rows, found[rows])), shape)

    @functools.cached_property
    def _places(self) -> dict[Label, int]:
        return {name: number for number, name in enumerate(self.columns)}

    @functools.cached_property
    def _vocabulary(self) -> frozenset[str]:
        return frozenset(self.info["vocabulary"])

    @classmethod
    def load(cls, path: PathLike) -> "DocumentMatrix":
        loaded = load_matrix(path)
        if loaded.info.get("method") not in VECTORIZERS:
            raise InputError(f"{path} holds no documents. Name a file from `lexjax vectorize`.")
        return cls(**vars(loaded))


def _fitted_corpus(source: Corpus | Source, settings: dict[str, Any]) -> Corpus:
    """Rare words tell documents apart, so here all words are kept by default."""
    return load_corpus(
        source, **({} if isinstance(source, Corpus) else {"min_count": 1}) | settings
    )


def _info(vectorizer: Any, corpus: Corpus) -> dict[str, Any]:
    info = {"method": type(vectorizer).__name__, "settings": dataclasses.asdict(vectorizer)}
    if corpus.settings["min_count"] > 1 or corpus.settings["max_vocab"]:
        info["vocabulary"] = corpus.vocabulary.words
    return info | {"corpus": corpus.describe()}


@dataclasses.dataclass(frozen=True, kw_only=True)
class OneHot(OneHotSettings):
    """A row for each token. `info["document_ends"]` gives the row after each document's last."""

    def fit(self, corpus: Corpus | Source, **corpus_settings: Any) -> DocumentMatrix:
        corpus = _fitted_corpus(corpus, corpus_settings)
        words = corpus.vocabulary.words
        empty = DocumentMatrix(sparse.csr_array((0, len(words))), (), words, _info(self, corpus))
        return self.in_columns(corpus, empty)

    def in_columns(self, corpus: Corpus, fitted: DocumentMatrix) -> DocumentMatrix:
        words = corpus.vocabulary.words
        return DocumentMatrix(
            fitted.selection(words)[np.asarray(corpus.ids)],
            np.array(words, object)[corpus.ids].tolist(),
            fitted.columns,
            {**fitted.info, "document_ends": corpus.document_ends.tolist()},
        )


@dataclasses.dataclass(frozen=True, kw_only=True)
class BagOfWords(BagOfWordsSettings):
    """A row for each document, with the count of each term."""

    def fit(self, corpus: Corpus | Source, **corpus_settings: Any) -> DocumentMatrix:
        """The keywords are those of `load_corpus`, except that `min_count` is 1 by default."""
        corpus = _fitted_corpus(corpus, corpus_settings)
        terms = count_terms(corpus, self.min_n, self.max_n)
        kept, frequencies = terms_within_limits(terms.counts, self.min_df, self.max_df)
        info = _info(self, corpus) | self.learn(corpus, frequencies)
        counts = terms.counts[:, kept] if len(kept) < terms.counts.shape[1] else terms.counts
        return self._finished(counts, corpus, terms.names(kept), info)

    def in_columns(self, corpus: Corpus, fitted: DocumentMatrix) -> DocumentMatrix:
        terms = count_terms(corpus, self.min_n, self.max_n)
        counts = terms.counts @ fitted.selection(terms.names(np.arange(terms.counts.shape[1])))
        return self._finished(counts, corpus, fitted.columns, fitted.info)

    def learn(self, corpus: Corpus, frequencies: Int[np.ndarray, " terms"]) -> dict[str, Any]:
        """What `values` needs to know of the fitted corpus."""
        return {}

    def values(self, counts: sparse.csr_array, corpus: Corpus, info: Any) -> sparse.csr_array:
        return counts

    def _finished(
        self, counts: sparse.csr_array, corpus: Corpus, columns: Any, info: Any
    ) -> DocumentMatrix:
        if self.binary:
            counts.data[:] = 1
        matrix = self.values(counts, corpus, info)
        return DocumentMatrix(matrix, range(corpus.documents), columns, info)


@dataclasses.dataclass(frozen=True, kw_only=True)
class TfIdf(TfIdfSettings, BagOfWords):
    """For a term that is n times in a document, and in df of the N documents:

    scikit-learn's form:  n · (1 + ln((1 + N) / (1 + df))),  and then each row at length 1
    the textbook's:       n / (the document's length) · log(N / df)
    """

    def learn(self, corpus: Corpus, frequencies: Int[np.ndarray, " terms"]) -> dict[str, Any]:
        corpus.check_documents("TF-IDF")
        return {"documents": corpus.documents, "document_frequencies": frequencies.tolist()}

    def values(self, counts: sparse.csr_array, corpus: Corpus, info: Any) -> sparse.csr_array:
        columns, frequencies = (
            np.flatnonzero(np.bincount(counts.indices)),
            info["document_frequencies"],
        )
        idf = np.zeros(len(frequencies))  # A short text needs few of them.
        own = np.array([frequencies[column] for column in columns.tolist()])
        idf[columns] = self.term_weights(own, info["documents"])
        return self.weigh(counts, idf, np.diff(corpus.document_ends, prepend=0))

    def term_weights(
        self, frequencies: Int[np.ndarray, " terms"], documents: int
    ) -> Float[np.ndarray, " terms"]:
        if self.form == "scikit-learn":
            return 1 + np.log((1 + documents) / (1 + frequencies))
        return np.log(documents / (frequencies + self.plus_one)) / math.log(self.base)

    def weigh(
        self,
        counts: sparse.csr_array,
        idf: Float[np.ndarray, " terms"],
        lengths: Int[np.ndarray, " documents"],
    ) -> sparse.csr_array:
        values = (1 + np.log(counts.data) if self.sublinear else counts.data) * idf[counts.indices]
        rows = np.repeat(np.arange(len(lengths)), np.diff(counts.indptr))
        divisors = lengths if self.form == "textbook" else np.sqrt(np.bincount(rows, values**2))
        return sparse.csr_array(
            (values / divisors[rows], counts.indices, counts.indptr), counts.shape
        )


VECTORIZERS: dict[str, Any] = {kind.__name__: kind for kind in (OneHot, BagOfWords, TfIdf)}
