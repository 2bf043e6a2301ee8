"""How far two models, or two seeds of one, agree on each word's neighbours."""

import numpy as np

from lexjax.errors import InputError
from lexjax.settings import check_range
from lexjax.vectors.queries import neighbours_of_all
from lexjax.vectors.vectors import Vectors


def neighbour_overlap(
    first: Vectors, second: Vectors, topn: int = 10, words: int = 10_000
) -> dict[str, float]:
    """For each word, the share of its `topn` neighbours that both models give.

    Only the first `words` words of `first` that `second` has too are asked, or can be neighbours.
    """
    check_range("topn", topn, 1)
    check_range("words", words, 2)
    shared = [word for word in first.words if word in second][:words]
    if len(shared) <= topn:
        raise InputError(f"{len(shared):,} shared words are too few for topn={topn}. Lower it.")
    lists = (neighbours_of_all(Vectors(shared, v.rows_of(shared)), topn) for v in (first, second))
    both = np.sort(np.hstack([found.rows for found in lists]))
    return dict(zip(shared, ((np.diff(both) == 0).sum(axis=1) / topn).tolist(), strict=True))
