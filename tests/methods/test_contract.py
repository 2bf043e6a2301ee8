"""What every method must do."""

import itertools

import numpy as np
import pytest

import lexjax as lx
from lexjax.methods.settings import SETTINGS

pytestmark = pytest.mark.parametrize("method", [getattr(lx, name) for name in SETTINGS])


def train(method, lines, **keywords):
    return lx.train(method, lines, min_count=1, progress=False, **keywords)


def assert_finds_topics(vectors):
    """Words that share a first letter are nearer to each other than to the rest."""
    topics = np.array([word[0] for word in vectors.words])
    cosines, is_same = vectors.unit @ vectors.unit.T, topics[:, None] == topics
    np.fill_diagonal(cosines, np.nan)
    assert np.nanmean(cosines[is_same]) > np.nanmean(cosines[~is_same]) + 0.3


@pytest.mark.parametrize(
    ("settings", "shape"),
    [
        ({}, {}),
        ({}, {"lines": 3000, "length": 2}),
        ({"subsample": 0, "dim": 300, "window": 15}, {"lines": 100, "length": 50}),
        ({"shared_negatives": 0, "epochs": 10}, {}),
        ({"subsample": 0, "batch_size": 16_384, "epochs": 1000, "dim": 16}, {}),
        ({"noise_exponent": 0, "negatives": 15, "window": 1}, {}),
    ],
    ids=["defaults", "short lines", "large", "textbook", "accelerator steps", "much noise"],
)
def test_learns_from_twenty_words(method, topic_lines, settings, shape):
    assert_finds_topics(train(method(**settings), topic_lines(**shape)))


def test_long_runs_of_one_rare_word_do_no_harm(method, topic_lines):
    runs = [[f"{letter}!"] * 300 for letter in "cdef"] + [["g!", "h!"] * 150]
    lines = topic_lines(lines=8000, length=25, topic_words=1000) + runs
    vectors = train(method(dim=32, epochs=5, subsample=0), lines)
    assert np.linalg.norm(vectors.matrix, axis=1).max() < 20
    ordinary = [word for word in vectors if "!" not in word]
    assert_finds_topics(lx.Vectors(ordinary, vectors[ordinary] - vectors[ordinary].mean(axis=0)))


def test_learns_from_three_sentences(method):
    sentences = ["ant ape asp auk ant ape", "bat bee boa bug bee bat", "cat cod cow cub cat cow"]
    assert_finds_topics(train(method(), sentences))


def test_learns_with_replicas_and_repeats_itself(method, topic_lines):
    first, again, other = (
        train(method(dim=16), topic_lines(), seed=seed, devices=3) for seed in [5, 5, 6]
    )
    assert_finds_topics(first)
    assert first.matrix.tobytes() == again.matrix.tobytes() != other.matrix.tobytes()


def test_the_end_of_a_long_line_is_trained(method, topic_lines):
    line = list(itertools.chain(*topic_lines(lines=50, length=500)))
    line[24_520::12] = ["zebra"] * 40
    vectors = train(method(dim=16), (line for line in [line]))
    assert vectors.counts.sum() == 25_000
    assert vectors.similarity("zebra", "b0") > max(0.5, vectors.similarity("zebra", "a0") + 0.3)
    assert_finds_topics(vectors)


def test_the_record_of_a_run_repeats_it(method, topic_lines):
    first = train(method(dim=16), topic_lines(), seed=3)
    info = first.info
    assert None not in info["settings"].values()
    again = lx.train(
        method(**info["settings"]),
        topic_lines(),
        seed=info["seed"],
        devices=info["hardware"]["devices"],
        **info["corpus"]["settings"],
    )
    np.testing.assert_array_equal(again.matrix, first.matrix)


def test_outputs_are_the_word_context_and_summed_vectors(method, topic_lines):
    word, context, both = (
        train(method(dim=16, output=output), topic_lines()).matrix
        for output in ["word", "context", "sum"]
    )
    assert not np.allclose(word, context)
    np.testing.assert_array_equal(word + context, both)


@pytest.mark.parametrize("learning_rate", [20, 1e30])
def test_divergence_stops_the_run(method, topic_lines, learning_rate):
    with pytest.raises(lx.DivergedError, match=r"by step \d+.*Lower learning_rate"):
        train(method(dim=16, learning_rate=learning_rate), topic_lines())


def test_no_pairs_is_an_error_not_random_vectors(method, topic_lines):
    with pytest.raises(lx.InputError, match="no pairs"):
        train(method(), [["a"], ["b"], ["a"]])
    with pytest.raises(lx.InputError, match="Raise subsample"):
        train(method(dim=16, subsample=1e-15), topic_lines())
