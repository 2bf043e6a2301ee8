"""Classifiers side by side on labelled texts: from counts, from nothing and from given vectors."""

import os
from collections.abc import Iterable, Mapping

from lexjax.corpus.examples import Examples, load_examples
from lexjax.corpus.terms import BagOfWords, TfIdf
from lexjax.corpus.tokenizer import Tokenizer
from lexjax.evaluation.classification import ClassificationTask
from lexjax.evaluation.lexicon import Lexicon
from lexjax.evaluation.score import Protocol
from lexjax.evaluation.table import Comparison, Scores
from lexjax.extras import require
from lexjax.files import PathLike
from lexjax.vectors import matrices
from lexjax.vectors.vectors import Vectors


def compare_classifiers(
    data: PathLike | tuple[Iterable[str], Iterable[object]] | Examples,
    rows: Mapping[str, Vectors] = {},
    *,
    seed: int = 0,
    text_column: str | None = None,
    label_column: str | None = None,
) -> Comparison:
    """Accuracies on the test split, or by cross-validation. `data` is as for `train_classifier`."""
    require("flax", "contextual")
    name = str(data) if isinstance(data, str | os.PathLike) else "texts"
    task = ClassificationTask(name, load_examples(data, text_column, label_column))
    protocol, words = Protocol(), list(map(Tokenizer(), task.examples.texts))
    attempts = {
        "bag of words": task.by_counts(BagOfWords(), words),
        "TF-IDF": task.by_counts(TfIdf(max_n=2, sublinear=True), words),
        "random table": task.by_network(None, False, seed),
    }
    for row, vectors in rows.items():
        attempts[f"{row}, linear"] = task.attempt(Lexicon(vectors, protocol), protocol)
        if not matrices.is_sparse(vectors.matrix):
            attempts[f"{row}, frozen"] = task.by_network(vectors, True, seed)
            attempts[f"{row}, tuned"] = task.by_network(vectors, False, seed)
    return Comparison({k: Scores([task.score(a.outcomes, protocol)]) for k, a in attempts.items()})
