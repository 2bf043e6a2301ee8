"""The fast steps against the papers' losses, written out pair by pair."""

import collections
import dataclasses
import itertools

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import lexjax as lx
from lexjax.methods.hierarchical import Tree, huffman_turns
from lexjax.methods.tables import Tables
from lexjax.methods.word2vec import Batch
from lexjax.training.hardware import Hardware

VOCAB, DIM, WINDOW, NEGATIVES = 7, 4, 3, 2
SETTINGS = {"dim": DIM, "window": WINDOW, "negatives": NEGATIVES, "subsample": 0, "batch_size": 32}
# So late in a run, no cap on the rate applies, and a rate of 1024 has fallen to 1.
LATE = jnp.float32(1 - 1 / 1024)
log_sigmoid = jax.nn.log_sigmoid


@pytest.fixture(scope="module")
def lines():
    """Lines of many lengths, in which a word's neighbours depend on the word."""
    random = np.random.default_rng(0)
    lengths = [1, 2, 5, 9, 40, 3, 60]
    walks = (np.cumsum(random.choice(3, n, p=[0.3, 0.6, 0.1])) % VOCAB for n in lengths)
    return [[str(word) for word in walk] for walk in walks] * 20


@pytest.fixture(scope="module")
def tables():
    return Tables(*jax.random.normal(jax.random.key(0), (2, VOCAB, DIM)) / 2)


def undamped_plan(method, corpus):
    plan = dataclasses.replace(method, learning_rate=1024).prepare(corpus, Hardware.find(1))
    ones = np.ones(len(corpus.vocabulary), np.float32)
    return plan, jax.device_put(plan.data._replace(damping=Tables(ones, ones)))


def windows(corpus, block):
    """How often each (centre, words before, words after) occurs in an epoch, over all radii.

    With a `block` length, also over all ways to cut the text into such blocks.
    """
    found, phases = collections.Counter(), range(block or 1)
    for phase in phases:
        cuts = {
            *np.flatnonzero(corpus.starts),
            *(range(phase, len(corpus), block) if block else []),
        }
        for line in np.split(np.asarray(corpus.ids), sorted(cuts)):
            for (place, centre), radius in itertools.product(enumerate(line), range(1, WINDOW + 1)):
                before, after = line[max(0, place - radius) : place], line[place + 1 :][:radius]
                if len(line) > 1:
                    found[centre, tuple(before), tuple(after)] += 1 / WINDOW / len(phases)
    return found


def textbook_loss(tables, corpus, method):
    """An epoch's expected loss."""
    examples, neighbours = [], []
    is_cut = isinstance(method, lx.CBOW) and not method.shape.halo
    for (centre, before, after), times in windows(corpus, 16 if is_cut else None).items():
        context = before + after
        neighbours.append((before[-1:], after[:1]))
        if isinstance(method, lx.SGNS):
            examples += [([centre], word, times) for word in context]
        else:
            examples.append((context, centre, times))
    inputs, targets, times = zip(*examples, strict=True)
    bags = np.array([np.bincount(words, minlength=VOCAB) for words in inputs], np.float32)
    sums = bags @ tables.inputs
    # The value is the mean, but each word receives the whole error, as if it were the sum.
    hidden = sums + jax.lax.stop_gradient(sums / bags.sum(1, keepdims=True) - sums)
    length = int(getattr(method, "ordered", 0) * DIM / 2)
    for side, words in enumerate(zip(*neighbours, strict=True) if length else []):
        part = slice(side * length, (side + 1) * length)
        alone = np.array([np.isin(range(VOCAB), word) for word in words]) @ tables.inputs[:, part]
        hidden = hidden.at[:, part].set(alone - jax.lax.stop_gradient(alone / 2))
    logits, is_target = hidden @ tables.outputs.T, np.eye(VOCAB)[list(targets)]
    if method.objective == "hierarchical":
        paths, lengths = Tree.from_turns(huffman_turns(corpus.vocabulary.counts))
        signs = np.zeros((VOCAB, VOCAB))
        for word in range(VOCAB):
            for turn in paths[word, : lengths[word]]:
                signs[word, turn // 2] = -1 if turn % 2 else 1
        signs = is_target @ signs
        return -(np.array(times) * (abs(signs) * log_sigmoid(signs * logits)).sum(1)).sum()
    noise = corpus.vocabulary.counts**method.noise_exponent
    noise = NEGATIVES * noise / noise.sum() * (1 - is_target * (method.shared_negatives == 0))
    losses = is_target * log_sigmoid(logits) + noise * log_sigmoid(-logits)
    return -(np.array(times) * losses.sum(1)).sum()


SAMPLINGS = [
    {"batch_size": 128},
    {"shared_negatives": 3, "noise_exponent": -1},
    {"shared_negatives": 0},
    {"objective": "hierarchical", "path_nodes": 0},
    {"objective": "hierarchical", "path_nodes": 2},
]


@pytest.mark.parametrize(
    ("method_class", "sampling"),
    [
        *itertools.product([lx.SGNS, lx.CBOW], SAMPLINGS),
        (lx.CBOW, {"batch_size": 128, "ordered": 0.5}),
        (lx.CBOW, {"shared_negatives": 0, "ordered": 1}),
    ],
    ids=str,
)
def test_the_expected_update_is_the_textbook_gradient(lines, tables, method_class, sampling):
    corpus = lx.load_corpus(lines)
    method = method_class(epochs=2000, **SETTINGS | sampling)
    plan, data = undamped_plan(method, corpus)

    @jax.jit
    def summed_updates(part, key):
        batches, _ = plan.method.sample(part, data, key=key)
        after, _ = jax.vmap(lambda b: plan.method.step(tables, b, data, LATE))(batches)
        return (jnp.stack(after, 1) - jnp.stack(tables)).sum(0)

    updates = sum(summed_updates(plan.read(0, n), jax.random.key(n)) for n in range(plan.rounds))
    expected = -np.stack(jax.grad(textbook_loss)(tables, corpus, plan.method))
    for got, wanted in zip(updates / method.epochs, expected, strict=True):
        assert np.linalg.norm(got - wanted) < 0.015 * np.linalg.norm(wanted)


@pytest.mark.parametrize(
    "settings", [{}, {"model": "cbow", "objective": "hierarchical"}, {"model": "cbow", "dim": 6}]
)
def test_word_order_is_refused_where_it_would_be_ignored(settings):
    with pytest.raises(lx.InputError, match="no word order"):
        lx.FastText(ordered=0.3, **settings)


def test_cbow_gives_each_of_four_context_words_the_whole_error():
    corpus = lx.load_corpus([list("abcdef")], min_count=1)
    method = lx.CBOW(dim=2, window=2, negatives=1, shared_negatives=1, batch_size=1, subsample=0)
    plan, data = undamped_plan(method, corpus)
    inputs = np.array([[1, 0], [0, 1], [9, 9], [1, 1], [2, 2], [9, 9]], np.float32)
    outputs = np.array([[0, 0], [0, 0], [1, -1], [0, 0], [0, 0], [-3, 3]], np.float32)
    # c is the one centre, between a, b and d, e. The second block is empty, and lends f as noise.
    batch = Batch(
        ids=jnp.array([[0, 1, 2, 3, 4], [5] * 5]),
        repeats=jnp.ones((2, 5)),
        lines=jnp.array([[1.0] * 5, [-1, -2, -3, -4, -5]]),
        radii=jnp.full((2, 1), 2.0),
        noise=None,
        key=jax.random.key(0),
    )
    before = Tables(jnp.asarray(inputs), jnp.asarray(outputs))
    after, loss = plan.method.step(before, batch, data, LATE)
    # The mean is (1, 1), so both logits are 0, and the errors are 1/2 for c and -1/2 for f.
    inputs[[0, 1, 3, 4]] += [2, -2]
    outputs[2] += 0.5
    outputs[5] -= 0.5
    np.testing.assert_allclose(after, [inputs, outputs], atol=1e-6)
    assert tuple(loss) == pytest.approx((2 * np.log(2), 1))


@pytest.mark.parametrize("method_class", [lx.SGNS, lx.CBOW])
@pytest.mark.parametrize("shared_negatives", [None, 0])
def test_words_on_different_lines_never_pair(method_class, shared_negatives):
    corpus = lx.load_corpus([["a", "b"], ["c", "d"]] * 50)
    plan, data = undamped_plan(method_class(dim=4, shared_negatives=shared_negatives), corpus)
    # With logits far below zero noise has no effect, and output row j gains input i only by a pair.
    before = Tables(jnp.eye(4), jnp.full((4, 4), -50.0))

    @jax.jit
    def pairings(part):
        batches, _ = plan.method.sample(part, data, key=jax.random.key(0))
        after, _ = jax.vmap(lambda b: plan.method.step(before, b, data, LATE))(batches)
        return (after.outputs - before.outputs).sum(0)

    assert np.argwhere(abs(pairings(plan.read(0, 0))) > 1e-6).tolist() == [
        [0, 1],
        [1, 0],
        [2, 3],
        [3, 2],
    ]


@dataclasses.dataclass(frozen=True, kw_only=True)
class Logistic(lx.Objective):
    def loss(self, words, contexts, observed, noise):
        logits = words @ contexts.mT
        return -(observed * log_sigmoid(logits) + noise * log_sigmoid(-logits)).sum()


def test_an_objective_with_sgnss_loss_takes_sgnss_step_and_never_touches_a_whole_table(
    lines, tables
):
    corpus = lx.load_corpus(lines)
    (derived, data), (by_hand, _) = (
        undamped_plan(m(**SETTINGS), corpus) for m in (Logistic, lx.SGNS)
    )
    batches, _ = by_hand.method.sample(by_hand.read(0, 0), data, key=jax.random.key(0))
    arguments = tables, jax.tree.map(lambda x: x[0], batches), data, LATE
    steps = [jax.tree.leaves(plan.method.step(*arguments)) for plan in (derived, by_hand)]
    for got, expected in zip(*steps, strict=True):
        np.testing.assert_allclose(got, expected, rtol=1e-4, atol=1e-4)

    operations = jax.make_jaxpr(derived.method.step)(*arguments).eqns
    on_tables = [op for op in operations if op.outvars[0].aval.shape == (VOCAB, DIM)]
    assert [op.primitive.name for op in on_tables] == ["scatter-add"] * 2
