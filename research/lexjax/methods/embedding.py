"""`embed_documents`: a vector for each document of a corpus."""

from typing import Any

import numpy as np
from jaxtyping import Float

from lexjax.corpus.corpus import Corpus
from lexjax.corpus.loading import Source, load_whole
from lexjax.corpus.tokenizer import are_lower_case
from lexjax.files import PathLike
from lexjax.models.loading import load_encoder
from lexjax.models.sources import is_checkpoint
from lexjax.settings import Pooling
from lexjax.vectors.documents import Pooler
from lexjax.vectors.numbered import Numbered
from lexjax.vectors.vectors import Vectors, as_vectors


def embed_documents(
    vectors: Vectors | PathLike,
    texts: Source,
    pooling: Pooling | None = None,
    **corpus_settings: Any,
) -> Float[np.ndarray, "documents dim"]:
    """Pools as `DocumentEmbedder` does, by default the mean. One with no known word is at zero.

    Without `pooling`, an LSA model places the documents in its own space.
    """
    if not isinstance(vectors, Vectors) and is_checkpoint(vectors):
        encoder = load_encoder(vectors)
        # BERT splits words from punctuation, and lowers their case, in its own way.
        raw = {"split": "whitespace", "lowercase": False}
        chunks = _numbered(load_whole({"settings": raw}, texts, **corpus_settings))
        documents = encoder.numbered(map(" ".join, chunks.sentences()))
    else:
        vectors = as_vectors(vectors)
        if pooling is None and "idf" in vectors.model:
            from lexjax.methods.lsa import fold_in

            return fold_in(vectors, texts, **corpus_settings)
        encoder, documents = load_encoder(vectors), documents_for(vectors, texts, **corpus_settings)
    return Pooler(encoder, pooling or "mean").fit_and_pool(documents)


def documents_for(vectors: Vectors, texts: Source, **corpus_settings: Any) -> Numbered:
    """All of each document's words, split as the vectors' own corpus was."""
    earlier = vectors.info.get("corpus") or {
        "settings": {"lowercase": are_lower_case(vectors.words)}
    }
    return _numbered(load_whole(earlier, texts, **corpus_settings))


def _numbered(corpus: Corpus) -> Numbered:
    return Numbered(corpus.vocabulary.words, corpus.ids, np.append(0, corpus.document_ends))
