"""`embed_documents`: a vector for each document of a corpus."""

from typing import Any, Literal

import numpy as np
from jaxtyping import Float

from lexjax.corpus.loading import Source, load_like
from lexjax.files import PathLike
from lexjax.models.loading import load
from lexjax.vectors.vectors import Vectors

_SHOWING_THE_CASE = 5000  # Words that are enough to tell whether a vocabulary has capitals.


def embed_documents(
    vectors: Vectors | PathLike,
    texts: Source,
    pooling: Literal["mean", "tfidf", "sif"] | None = None,
    **corpus_settings: Any,
) -> Float[np.ndarray, "documents dim"]:
    """Pools as `DocumentEmbedder` does, by default the mean. One with no known word is at zero.

    Without `pooling`, an LSA model places the documents in its own space.
    """
    vectors = vectors if isinstance(vectors, Vectors) else load(vectors)
    if pooling is None and "idf" in vectors.model:
        from lexjax.methods.lsa import fold_in

        return fold_in(vectors, texts, **corpus_settings)
    from lexjax.models.documents import DocumentEmbedder

    documents = documents_for(vectors, texts, **corpus_settings)
    return DocumentEmbedder(vectors, pooling or "mean").fit_transform(documents)


def documents_for(vectors: Vectors, texts: Source, **corpus_settings: Any) -> list[list[str]]:
    """All of each document's words, split as the vectors' own corpus was."""
    settings = corpus_settings | {"min_count": 1, "max_vocab": None, "phrases": 0}
    known = vectors.words[:_SHOWING_THE_CASE]
    corpus = load_like(vectors.info.get("corpus", {}), known, texts, **settings)
    words = np.array(corpus.vocabulary.words, object)
    return [words[ids].tolist() for ids in np.split(corpus.ids, corpus.document_ends[:-1])]
