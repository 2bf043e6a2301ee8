"""What every method must do, the one on the page about adding a method included."""

import dataclasses
import functools
import re
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.preprocessing import normalize

import lexjax as lx
from lexjax.methods.settings import SETTINGS, PoolingSettings
from lexjax.training.method import Method
from lexjax.vectors.matrices import dense

PAGE = (Path(__file__).parents[2] / "docs/new-method.md").read_text("utf-8")
EXAMPLE = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)[0]
exec(EXAMPLE, example := {"__name__": __name__})
# The contextual ones are in test_contextual.py: they have no tables to train on from.
STATIC = [name for name, settings in SETTINGS.items() if not issubclass(settings, PoolingSettings)]
KINDS = [*(getattr(lx, name) for name in STATIC if name != "RandomVectors"), example["Margin"]]


def small(kind):
    dim = 16 if issubclass(kind, Method) else 3
    return kind(dim=dim) if "dim" in vars(kind()) else kind()


def each(condition):
    methods = [small(kind) for kind in KINDS if condition(kind)]
    return pytest.mark.parametrize("method", methods, ids=lambda method: type(method).__name__)


each_method = each(lambda kind: True)
each_that_takes_steps = each(lambda kind: issubclass(kind, Method))
train = functools.partial(lx.train, min_count=1, progress=False)


@pytest.fixture(scope="module")
def topic_lines(topic_lines):
    """GloVe ignores pairs that never occur, so it needs some strays to tell topics apart."""
    return functools.partial(topic_lines, strays=0.03)


@pytest.fixture(scope="module")
def trained(topic_lines):
    return functools.cache(lambda method: train(method, topic_lines(), seed=3))


def test_the_example_is_short():
    assert len(EXAMPLE.splitlines()) < 100


def test_random_vectors_follow_the_seed_and_not_the_text(topic_lines):
    first, again, other = (
        train(lx.RandomVectors(dim=400), topic_lines(), seed=seed) for seed in [1, 1, 2]
    )
    assert first.matrix.tobytes() == again.matrix.tobytes() != other.matrix.tobytes()
    np.testing.assert_allclose(first.unit @ first.unit.T, np.eye(20), atol=0.25)


@each_method
def test_finds_topics_and_is_scored(method, trained, assert_finds_topics, write):
    assert_finds_topics(trained(method))
    pairs = write("pairs.csv", "a0,a1,9\nb0,b1,9\na0,b0,1\na1,b1,1\n")
    analogies = write("analogies.txt", "a0 a1 b0 " + "/".join(f"b{n}" for n in range(1, 10)))
    similarity, analogy = lx.evaluate(trained(method), [pairs, analogies])
    assert (similarity.value > 0.8, analogy.value) == (True, 1)


@each_method
def test_learns_from_three_sentences(method, assert_finds_topics):
    sentences = ["ant ape asp auk ant ape", "bat bee boa bug bee bat", "cat cod cow cub cat cow"]
    # As above, GloVe needs pairs across the topics.
    assert_finds_topics(
        train(method, [" ".join(sentences)] if "x_max" in vars(method) else sentences)
    )


@pytest.mark.cpu_only
@each_method
def test_the_record_of_a_run_repeats_it(method, trained, topic_lines, tmp_path):
    trained(method).save(tmp_path)
    first = lx.load(tmp_path)
    info = first.info
    assert [name for name, value in info["settings"].items() if value is None] in (
        [],
        ["contexts"],
        ["contexts", "rank"],
    )
    again = lx.train(
        type(method)(**info["settings"]),
        topic_lines(),
        seed=info["seed"],
        devices=info["hardware"]["devices"],
        **info["corpus"]["settings"],
    )
    assert again.words == first.words
    np.testing.assert_array_equal(dense(again.matrix), dense(first.matrix))
    np.testing.assert_equal(again.model, first.model)


@pytest.mark.cpu_only
@each(lambda kind: "output" in vars(kind()))
def test_outputs_are_the_word_context_and_summed_vectors(method, trained):
    word, context, both = (
        trained(dataclasses.replace(method, output=output)).matrix
        for output in ["word", "context", "sum"]
    )
    assert not np.allclose(word, context)
    np.testing.assert_array_equal(word + context, both)
    joined = trained(dataclasses.replace(method, output="joined"))
    np.testing.assert_array_equal(joined.matrix[:, : method.dim], word)
    centred = normalize(context) - normalize(context).mean(axis=0)
    cosines = (cosine_similarity(word) + cosine_similarity(centred)) / 2
    np.testing.assert_allclose(cosine_similarity(joined.matrix), cosines, atol=1e-5)


@each(lambda kind: kind in (lx.GloVe, lx.FastText))
@pytest.mark.parametrize(("before", "after"), [("joined", "word"), ("word", "joined")])
def test_trains_on_from_and_to_joined_vectors(method, before, after, trained, topic_lines):
    old = trained(dataclasses.replace(method, output=before))
    still = dataclasses.replace(method, learning_rate=1e-12, output=after)
    new = train(still, [*topic_lines(), ["a1", "a1x"]], start=old)
    np.testing.assert_allclose(new.matrix[:-1, :16], old.matrix[:, :16], atol=1e-6)
    np.testing.assert_allclose(new.model["contexts"][:-1], old.model["contexts"], atol=1e-6)
    assert new.dim + old.dim == 48
    if new.subwords:
        np.testing.assert_allclose(new["a1xy"][:16], old["a1xy"][:16], atol=1e-6)
        assert (new["a1xy"][:16].any(), new["a1xy"][16:].any()) == (True, False)


@pytest.mark.parametrize("output", ["context", "joined"])
def test_outside_vectors_have_no_contexts_to_give(output, topic_lines):
    start = lx.Vectors(["a1", "absent"], np.eye(2, 16))
    with pytest.raises(lx.InputError, match="Give output='word'"):
        train(lx.CBOW(dim=16, output=output), topic_lines(), start=start)


@each(lambda kind: "window" in vars(kind()))
def test_no_pairs_is_an_error_not_random_vectors(method):
    with pytest.raises(lx.InputError, match="no pairs"):
        train(method, [["a"], ["b"], ["c"], ["a"]])


@pytest.mark.cpu_only
@each_that_takes_steps
def test_learns_with_replicas_and_repeats_itself(method, topic_lines, assert_finds_topics):
    first, again, other = (train(method, topic_lines(), seed=seed, devices=3) for seed in [5, 5, 6])
    assert_finds_topics(first)
    assert first.matrix.tobytes() == again.matrix.tobytes() != other.matrix.tobytes()


@each_that_takes_steps
def test_divergence_stops_the_run(method, topic_lines):
    for rate in [1e30] if isinstance(method, lx.Objective) else [100, 1e30]:
        with pytest.raises(lx.DivergedError, match=r"by step \d+.*Lower learning_rate"):
            train(dataclasses.replace(method, learning_rate=rate), topic_lines())


@each_that_takes_steps
def test_trains_on_from_its_own_vectors(method, trained, topic_lines, tmp_path):
    old = trained(method)
    old.save(tmp_path)
    lines = topic_lines()[1::2]
    text = [["zebra" if word == "b0" else word for word in line if word != "a1"] for line in lines]
    new = train(method, text, start=tmp_path)
    assert new.words == (*old.words, "zebra")
    assert new.counts.sum() == old.counts.sum() + sum(map(len, text))
    assert new.most_similar("zebra")[0][0].startswith("b")
    assert not np.allclose(new["b1"], old["b1"], atol=1e-3)
    np.testing.assert_allclose(new["a1"], old["a1"], atol=0.1 if new.subwords else 1e-6)

    still = train(dataclasses.replace(method, learning_rate=1e-12), text, start=old)
    np.testing.assert_allclose(still.matrix[:-1], old.matrix, atol=1e-6)
    np.testing.assert_allclose(still.model["contexts"][:-1], old.model["contexts"], atol=1e-6)


@each(lambda kind: issubclass(kind, Method) and kind is not lx.FastText)
def test_trains_on_from_bare_vectors(method, trained, topic_lines, assert_finds_topics):
    old = lx.Vectors([*trained(method).words, "absent"], np.eye(21, 16))
    new = train(method, topic_lines(), start=old)
    np.testing.assert_array_equal(new["absent"], old["absent"])
    assert_finds_topics(lx.Vectors(new.words[:-1], new.matrix[:-1] - new.matrix[:-1].mean(0)))
