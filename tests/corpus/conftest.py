import numpy as np
import pytest

from lexjax.corpus.corpus import LINE_START


@pytest.fixture
def decode():
    """A corpus as strings, one for each line, or for each unit that starts at `level`."""

    def decode(corpus, level=LINE_START):
        parts = np.split(corpus.ids, np.flatnonzero(corpus.starts >= level)[1:])
        return [" ".join(corpus.vocabulary.words[i] for i in part) for part in parts]

    return decode
