"""SGNS and CBOW stay finite and learn on odd corpora and at odd settings."""

import itertools

import numpy as np
import pytest

import lexjax as lx

pytestmark = pytest.mark.parametrize("method", [lx.SGNS, lx.CBOW])


def train(method, lines, **keywords):
    return lx.train(method, lines, min_count=1, progress=False, **keywords)


@pytest.mark.parametrize(
    ("settings", "shape"),
    [
        ({}, {"lines": 3000, "length": 2}),
        ({"subsample": 0, "dim": 300, "window": 15}, {"lines": 100, "length": 50}),
        ({"shared_negatives": 0, "epochs": 10}, {}),
        ({"subsample": 0, "batch_size": 16_384, "epochs": 1000, "dim": 16}, {}),
        ({"noise_exponent": 0, "negatives": 15, "window": 1}, {}),
        ({"objective": "hierarchical", "epochs": 20}, {}),
    ],
    ids=["short lines", "large", "textbook", "accelerator steps", "much noise", "tree"],
)
def test_learns_from_twenty_words(method, assert_finds_topics, topic_lines, settings, shape):
    assert_finds_topics(train(method(**settings), topic_lines(**shape)))


def test_long_runs_of_one_rare_word_do_no_harm(method, assert_finds_topics, topic_lines):
    runs = [[f"{letter}!"] * 300 for letter in "cdef"] + [["g!", "h!"] * 150]
    lines = topic_lines(lines=8000, length=25, topic_words=1000) + runs
    vectors = train(method(dim=32, epochs=5, subsample=0), lines)
    assert np.linalg.norm(vectors.matrix, axis=1).max() < 20
    ordinary = [word for word in vectors if "!" not in word]
    assert_finds_topics(lx.Vectors(ordinary, vectors[ordinary] - vectors[ordinary].mean(axis=0)))


def test_the_end_of_a_long_line_is_trained(method, assert_finds_topics, topic_lines):
    line = list(itertools.chain(*topic_lines(lines=50, length=500)))
    line[24_520::12] = ["zebra"] * 40
    vectors = train(method(dim=16), (line for line in [line]))
    assert vectors.counts.sum() == 25_000
    assert vectors.similarity("zebra", "b0") > max(0.5, vectors.similarity("zebra", "a0") + 0.3)
    assert_finds_topics(vectors)


def test_subsampling_all_away_is_an_error_not_random_vectors(method, topic_lines):
    with pytest.raises(lx.InputError, match="Raise subsample"):
        train(method(dim=16, subsample=1e-15), topic_lines())
