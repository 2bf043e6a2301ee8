"""The classifier's network, after Kim 2014 (arXiv:1408.5882), and its epochs."""

import collections
import functools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray

from lexjax.models.embedding import NO_WORD, padded
from lexjax.models.packing import power_of_two
from lexjax.models.products import Dense

Table = Float[np.ndarray, "words dim"]
Sentences = Sequence[Int[np.ndarray, " words"]]
_FILTERS = 128
_ADAM = optax.adam(2e-3)
_TABLE_RATE = 0.03
_MOST_EPOCHS, _FEWEST_STEPS = 30, 50
_NARROWEST, _TOKENS_AT_ONCE = 32, 1 << 16
_NO_TEXT = -1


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
        words *= is_word[..., None]
        # Shifting the responses, not the words, spares a copy of three times their size.
        before, at, after = jnp.split(Dense(3 * _FILTERS)(words), 3, axis=-1)
        edges = (0, 0), (1, 1), (0, 0)
        responses = jnp.pad(before, edges)[:, :-2] + at + jnp.pad(after, edges)[:, 2:]
        peaks = (nn.relu(responses) * is_word[..., None]).max(axis=1)
        means = words.sum(axis=1) / jnp.maximum(is_word.sum(axis=1, keepdims=True), 1)
        features = jnp.concatenate([peaks, means], axis=-1)
        return Dense(self.classes)(nn.Dropout(0.5)(features, key is None, key))


class State(NamedTuple):
    head: Any
    moments: Any
    table: Float[Array, "words dim"]
    squares: Float[Array, " words"]
    """AdaGrad's sum for each row. Unlike Adam, it leaves alone the rows that a step lacks."""


def epochs(
    table: Table,
    frozen: bool,
    sentences: Sentences,
    classes: Int[np.ndarray, " texts"],
    random: np.random.Generator,
) -> Iterator[tuple[Any, Table]]:
    """The head's weights and the table, after each epoch."""
    spare = -len(table) % max(1, power_of_two(len(table)) // 4)  # So that folds compile alike.
    head, seed = Head(int(classes.max()) + 1), np.uint32(random.integers(2**31))
    state, step = _first_state(head, np.pad(table, ((0, spare), (0, 0))), seed), 0
    height = max(32, len(sentences) // 500)
    for _ in range(_MOST_EPOCHS):
        last = step + _FEWEST_STEPS
        while step < last:
            batches = list(_batches(sentences, random.permutation(len(sentences)), height))
            for members, ids in map(batches.__getitem__, random.permutation(len(batches))):
                targets = np.full(len(ids), _NO_TEXT, np.int32)
                targets[: len(members)] = classes[members]
                state = _step(head, frozen, state, ids, targets, seed, step := step + 1)
        weights, rows = jax.tree.map(np.array, (state.head, state.table))
        yield weights, rows[: len(table)]


@functools.partial(jax.jit, static_argnums=0)
def _first_state(head: Head, table: Array, seed: Array) -> State:
    weights = head.init(jax.random.key(seed), table[None, :1], jnp.ones((1, 1), bool))["params"]
    return State(weights, _ADAM.init(weights), table, jnp.full(len(table), 1e-16, jnp.float32))


@functools.partial(jax.jit, static_argnums=(0, 1), donate_argnums=2)
def _step(
    head: Head,
    frozen: bool,
    state: State,
    ids: Int[Array, "texts width"],
    targets: Int[Array, " texts"],
    seed: Int[Array, ""],
    step: Int[Array, ""],
) -> State:
    def loss(weights: Any, words: Array) -> Array:
        dropping = jax.random.fold_in(jax.random.key(seed), step)
        logits: Any = head.apply({"params": weights}, words, ids != NO_WORD, dropping)
        losses = optax.softmax_cross_entropy_with_integer_labels(logits, jnp.maximum(targets, 0))
        return (losses * (targets != _NO_TEXT)).mean()

    of_head, of_words = jax.grad(loss, (0, 1))(state.head, state.table[ids])
    updates, moments = _ADAM.update(of_head, state.moments)
    state = state._replace(head=optax.apply_updates(state.head, updates), moments=moments)
    if frozen:
        return state
    squares = state.squares.at[ids].add((of_words**2).mean(axis=-1))
    changes = -_TABLE_RATE * of_words * jax.lax.rsqrt(squares[ids])[..., None]
    return state._replace(table=state.table.at[ids].add(changes), squares=squares)


def probabilities(
    classes: int, head: Any, table: Table, sentences: Sentences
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
    sentences: Sentences, order: Int[np.ndarray, " texts"], height: int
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
