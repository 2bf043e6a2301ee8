"""A small text classifier on an embedding layer, after Kim 2014 (arXiv:1408.5882)."""

import collections
import functools
import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import optax
from flax import traverse_util
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray

from lexjax.corpus.examples import Examples, Fold, load_examples
from lexjax.corpus.tokenizer import Tokenizer
from lexjax.errors import InputError
from lexjax.files import PathLike
from lexjax.models.embedding import NO_WORD, RANDOM_SPREAD, Embedding, check_dense, padded
from lexjax.models.loading import load
from lexjax.models.packing import power_of_two
from lexjax.models.products import Dense
from lexjax.settings import MAX_SEED, check_range
from lexjax.vectors.encoder import StaticEncoder, Text
from lexjax.vectors.vectors import Vectors

_KEY = "classifier"
_FILTERS = 128
_SPREAD = 0.2  # Any vectors are scaled to this, so that one learning rate suits them all.
_ADAM = optax.adam(2e-3)
_MOST_EPOCHS, _PATIENCE, _FEWEST_STEPS = 30, 2, 50
_NARROWEST, _TOKENS_AT_ONCE = 32, 1 << 16


class Head(nn.Module):
    """Each filter's highest response over three neighbouring words, beside the words' mean."""

    classes: int

    @nn.compact
    def __call__(
        self,
        words: Float[Array, "texts width dim"],
        is_word: Bool[Array, "texts width"],
        key: PRNGKeyArray | None = None,
    ) -> Float[Array, "texts classes"]:
        edged = jnp.pad(words, ((0, 0), (1, 1), (0, 0)))
        windows = jnp.concatenate([edged[:, :-2], words, edged[:, 2:]], axis=-1)
        peaks = (nn.relu(Dense(_FILTERS)(windows)) * is_word[..., None]).max(axis=1)
        means = words.sum(axis=1) / jnp.maximum(is_word.sum(axis=1, keepdims=True), 1)
        features = jnp.concatenate([peaks, means], axis=-1)
        return Dense(self.classes)(nn.Dropout(0.5)(features, key is None, key))


class Classifier:
    """All of it is in `vectors`, the learned table, so saving those saves the classifier."""

    def __init__(self, vectors: Vectors | PathLike) -> None:
        self.vectors = vectors if isinstance(vectors, Vectors) else load(vectors)
        if _KEY not in self.vectors.info or not self.vectors.model:
            raise InputError("These vectors hold no classifier. Make one with train_classifier.")
        self.labels: list[Any] = self.vectors.info[_KEY]["labels"]

    def __repr__(self) -> str:
        return f"Classifier({len(self.labels)} labels, on {self.vectors})"

    def probabilities(self, texts: Iterable[Text]) -> Float[np.ndarray, "texts labels"]:
        if isinstance(texts, str):
            raise InputError("Give a list of texts. Put this one in brackets.")
        encoder = StaticEncoder(self.vectors)
        words, sentences = _numbered([encoder.split(text) for text in texts])
        table = encoder.table(words) * np.float32(self.vectors.info[_KEY]["scale"])
        head = traverse_util.unflatten_dict(self.vectors.model, sep=".")[_KEY]
        return _probabilities(len(self.labels), head, table, sentences)

    def predict(self, texts: Iterable[Text]) -> list[Any]:
        return [self.labels[best] for best in self.probabilities(texts).argmax(axis=1)]


def train_classifier(
    data: PathLike | tuple[Iterable[str], Iterable[object]] | Examples,
    vectors: Vectors | PathLike | None = None,
    *,
    frozen: bool = False,
    dim: int = 100,
    seed: int = 0,
    text_column: str | None = None,
    label_column: str | None = None,
) -> Classifier:
    """Learns from a labelled table, a name such as "sst2", or (texts, labels); never a test split.

    Its table starts from `vectors`, or else at random with length `dim`.
    """
    check_range("dim", dim, 1, 10_000)
    examples = load_examples(data, text_column, label_column)
    start = vectors if isinstance(vectors, Vectors | None) else load(vectors)
    return fit(examples, examples.fold(examples.splits == "test"), start, frozen, seed, dim)


def fit(
    examples: Examples, fold: Fold, start: Vectors | None, frozen: bool, seed: int, dim: int = 100
) -> Classifier:
    """It keeps the epoch with the lowest loss on the validation texts."""
    check_range("seed", seed, 0, MAX_SEED)
    if start:
        check_dense(start)
    elif frozen:
        raise InputError("A random table would stay random if frozen. Give vectors too.")
    random, members = np.random.default_rng(seed), np.append(fold.training, fold.validation)
    split = StaticEncoder(start).split if start else Tokenizer()
    spell = functools.cache(start.spelling if start else str)
    words, sentences = _numbered([list(map(spell, split(t))) for t in examples.texts[members]])
    training, validation = sentences[: len(fold.training)], sentences[len(fold.training) :]
    counts = np.bincount(np.concatenate(training), minlength=len(words))
    if not counts.any():
        raise InputError("The training texts have no words. Check which column holds them.")
    labels, classes = np.unique(examples.labels[members], return_inverse=True)

    table = StaticEncoder(start).table(words) if start else np.zeros((len(words), dim), np.float32)
    is_new = ~table.any(axis=1)
    scale = 1.0 if is_new.all() else _SPREAD / float(np.sqrt(np.mean(table[~is_new] ** 2)))
    table *= scale
    is_new &= (counts > 0) & (not frozen)
    table[is_new] = random.normal(0, RANDOM_SPREAD, (is_new.sum(), table.shape[1]))

    def validation_loss(head: Any, table: Float[np.ndarray, "words dim"]) -> float:
        chances = _probabilities(len(labels), head, table, validation)
        return -np.log(1e-12 + chances[range(len(validation)), classes[len(training) :]]).mean()

    best, losses = None, [np.inf]
    for learned in _epochs(table, frozen, training, classes, random):
        losses.append(validation_loss(*learned))
        best = learned if losses[-1] == min(losses) else best
        if len(losses) - np.argmin(losses) > _PATIENCE:
            break
    assert best
    info: dict[str, Any] = {
        _KEY: {"labels": labels.tolist(), "scale": scale, "frozen": frozen},
        "seed": seed,
    }
    if start and "corpus" in start.info:  # So that files of new text are split alike.
        info["corpus"] = start.info["corpus"]
    changed = np.argsort(-counts, kind="stable")[: 0 if frozen else np.count_nonzero(counts)]
    tuned = dict(zip((words[row] for row in changed), best[1][changed] / scale, strict=True))
    model = traverse_util.flatten_dict({_KEY: best[0]}, sep=".")
    return Classifier(_updated(start, tuned, model=model, info=info | {"method": "Classifier"}))


def _epochs(
    table: Float[np.ndarray, "words dim"],
    frozen: bool,
    sentences: Sequence[Int[np.ndarray, " words"]],
    classes: Int[np.ndarray, " texts"],
    random: np.random.Generator,
) -> Iterator[tuple[Any, Float[np.ndarray, "words dim"]]]:
    """The head's weights and the table, after each epoch."""
    spare = -len(table) % max(1, power_of_two(len(table)) // 4)  # So that folds compile alike.
    embedding = Embedding(len(table) + spare, table.shape[1], frozen)
    head, key = Head(int(classes.max()) + 1), jax.random.key(random.integers(2**31))
    own = {"table": jnp.pad(table, ((0, spare), (0, 0)))}
    weights = {
        "head": _first_weights(head, key, table[None, :1]),
        "embedding": {} if frozen else own,
    }
    moments, step = _ADAM.init(weights), 0
    height = max(32, len(sentences) // 500)
    for _ in range(_MOST_EPOCHS):
        last = step + _FEWEST_STEPS
        while step < last:
            batches = list(_batches(sentences, random.permutation(len(sentences)), height))
            for members, ids in map(batches.__getitem__, random.permutation(len(batches))):
                targets = np.append(classes[members], [-1] * (len(ids) - len(members))).astype("i4")
                step += 1
                weights, moments = _step(
                    embedding,
                    head,
                    weights,
                    moments,
                    own if frozen else {},
                    ids,
                    targets,
                    key,
                    step,
                )
        learned = jax.tree.map(np.array, weights)
        yield learned["head"], table if frozen else learned["embedding"]["table"][: len(table)]


@functools.partial(jax.jit, static_argnums=0)
def _first_weights(head: Head, key: PRNGKeyArray, words: Array) -> Any:
    return head.init(key, words, words[..., 0] > 0)["params"]


@functools.partial(jax.jit, static_argnums=(0, 1), donate_argnums=(2, 3))
def _step(
    embedding: Embedding,
    head: Head,
    weights: Any,
    moments: Any,
    frozen: Any,
    ids: Int[Array, "texts width"],
    targets: Int[Array, " texts"],
    key: PRNGKeyArray,
    step: Int[Array, ""],
) -> tuple[Any, Any]:
    def loss(weights: Any) -> Array:
        words = embedding.apply({"params": weights["embedding"], "frozen": frozen}, ids)
        dropping = jax.random.fold_in(key, step)
        logits: Any = head.apply({"params": weights["head"]}, words, ids != NO_WORD, dropping)
        losses = optax.softmax_cross_entropy_with_integer_labels(logits, jnp.maximum(targets, 0))
        return (losses * (targets >= 0)).mean()

    updates, moments = _ADAM.update(jax.grad(loss)(weights), moments)
    return optax.apply_updates(weights, updates), moments


def _probabilities(
    classes: int,
    head: Any,
    table: Float[np.ndarray, "words dim"],
    sentences: Sequence[Int[np.ndarray, " words"]],
) -> Float[np.ndarray, "texts classes"]:
    found, table = np.empty((len(sentences), classes), np.float32), np.pad(table, ((0, 1), (0, 0)))
    for members, ids in _batches(sentences, np.arange(len(sentences)), 64):
        chances = _apply(Head(classes), head, table[ids], ids != NO_WORD)
        found[members] = np.asarray(chances)[: len(members)]
    return found


@functools.partial(jax.jit, static_argnums=0)
def _apply(head: Head, weights: Any, words: Array, is_word: Array) -> Array:
    logits: Any = head.apply({"params": weights}, words, is_word)
    return jax.nn.softmax(logits)


def _batches(
    sentences: Sequence[Int[np.ndarray, " words"]], order: Int[np.ndarray, " texts"], height: int
) -> Iterator[tuple[list[int], Int[np.ndarray, "texts width"]]]:
    """Texts of like length go together, in a few shapes. None is cut."""
    by_width = collections.defaultdict(list)
    for number in order.tolist():
        by_width[power_of_two(max(_NARROWEST, len(sentences[number])))].append(number)
    for width, numbers in by_width.items():
        rows = max(1, min(height, _TOKENS_AT_ONCE // width))
        for members in (numbers[first : first + rows] for first in range(0, len(numbers), rows)):
            blanks = [()] * (rows - len(members))
            yield members, padded([*(sentences[n] for n in members), *blanks], width)


def _numbered(texts: Sequence[Sequence[str]]) -> tuple[list[str], list[Int[np.ndarray, " words"]]]:
    words = list(dict.fromkeys(itertools.chain.from_iterable(texts)))
    numbers = {word: number for number, word in enumerate(words)}
    return words, [np.array([numbers[word] for word in text], np.int32) for text in texts]


def _updated(start: Vectors | None, rows: dict[str, np.ndarray], **extras: Any) -> Vectors:
    """All of `start`'s words, and then the new ones."""
    if not start:
        return Vectors(rows, np.array(list(rows.values())), tokenizer=Tokenizer(), **extras)
    new = [word for word in rows if word not in start]
    matrix = np.pad(start.matrix, ((0, len(new)), (0, 0))) if rows else start.matrix
    for word in rows.keys() - set(new):
        matrix[start.index(word)] = rows[word]
    if new:
        matrix[len(start) :] = [rows[word] for word in new]
    matrix.flags.writeable = False
    kept: dict[str, Any] = {"tokenizer": start.tokenizer, "subwords": start.subwords}
    counts = None if start.counts is None else np.pad(start.counts, (0, len(new)))
    return Vectors([*start.words, *new], matrix, counts=counts, **kept, **extras)
