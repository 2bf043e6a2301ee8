"""`lexjax embed`, `score` and `predict`: a trained model on new documents."""

import sys
from pathlib import Path

import tyro

import lexjax as lx
from lexjax.cli.text import NewText, Places, corpus_files
from lexjax.cli.vectors import Source
from lexjax.columns import printable
from lexjax.files import replacing
from lexjax.settings import Pooling


def embed(
    vectors: Source,
    /,
    corpus: Places,
    text: tyro.conf.FlagConversionOff[NewText],
    out: Path | None = None,
    pooling: Pooling | None = None,
) -> None:
    """Give each document a vector.

    Args:
        vectors: A saved folder, another tool's file, a name from `lexjax data`, or a BERT model.
        corpus: Files, folders, globs, a name from `lexjax data`, or - for standard input.
        out: The .npy file to save to. None: print a line of numbers for each document.
        pooling: How its words' vectors are weighed. None: equally, but LSA uses its own space.
    """
    import numpy as np

    from lexjax.models.sources import deciding_files

    files = corpus_files(corpus, out, text.stop_words, *deciding_files(vectors))
    matrix = lx.embed_documents(vectors, files, pooling, **text.changed())
    if out is None:
        np.savetxt(sys.stdout, matrix, "%.7g", "\t")
    else:
        with replacing(out.expanduser()) as partial, partial.open("wb") as file:
            np.save(file, matrix)


def score(vectors: Path, /, corpus: Places, text: tyro.conf.FlagConversionOff[NewText]) -> None:
    """Print each document's log-probability under a model with hierarchical softmax.

    Args:
        vectors: A folder saved by a run with --objective hierarchical.
        corpus: Files, folders, globs, a name from `lexjax data`, or - for standard input.
    """
    files = corpus_files(corpus, None)
    for value in lx.log_probability(vectors, files, **text.changed()):
        print(f"{value:.4f}")


def predict(
    classifier: Path, /, corpus: Places, text: tyro.conf.FlagConversionOff[NewText]
) -> None:
    """Print each document's likeliest label and its probability.

    Args:
        classifier: A folder that `lexjax classify --out` saved.
        corpus: Files, folders, globs, a name from `lexjax data`, or - for standard input.
    """
    from lexjax.methods.embedding import documents_for

    model = lx.Classifier(classifier)
    documents = documents_for(model.vectors, corpus_files(corpus, None), **text.changed())
    for chances in model.probabilities(documents):
        print(f"{printable(str(model.labels[chances.argmax()]))}\t{chances.max():.4f}")
