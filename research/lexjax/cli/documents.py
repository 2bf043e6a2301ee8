"""`lexjax embed` and `lexjax score`: a trained model on new documents."""

import sys
from pathlib import Path

import tyro

import lexjax as lx
from lexjax.cli.text import Places, corpus_files
from lexjax.corpus.settings import CorpusSettings
from lexjax.files import replacing


def embed(
    vectors: Path,
    /,
    corpus: Places,
    text: tyro.conf.FlagConversionOff[CorpusSettings],
    out: Path | None = None,
) -> None:
    """Give each document a vector in the space of an LSA model.

    Args:
        vectors: A folder that `lexjax train lsa` saved.
        corpus: Files, folders, globs, a name from `lexjax data`, or - for standard input.
        out: The .npy file to save to. None: print a line of numbers for each document.
    """
    import numpy as np

    from lexjax.vectors.native import FILE_NAME

    files = corpus_files(corpus, out, text.stop_words, vectors, vectors / FILE_NAME)
    matrix = lx.embed_documents(vectors, files, **text.changed())
    if out is None:
        np.savetxt(sys.stdout, matrix, "%.7g", "\t")
    else:
        with replacing(out.expanduser()) as partial, partial.open("wb") as file:
            np.save(file, matrix)


def score(
    vectors: Path, /, corpus: Places, text: tyro.conf.FlagConversionOff[CorpusSettings]
) -> None:
    """Print each document's log-probability under a model with hierarchical softmax.

    Args:
        vectors: A folder saved by a run with --objective hierarchical.
        corpus: Files, folders, globs, a name from `lexjax data`, or - for standard input.
    """
    files = corpus_files(corpus, None)
    for value in lx.log_probability(vectors, files, **text.changed()):
        print(f"{value:.4f}")
