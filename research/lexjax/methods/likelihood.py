"""The log-probability of text under a model that was trained with hierarchical softmax."""

import functools
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Bool, Float, Int

from lexjax.corpus.loading import Source, load_within
from lexjax.errors import InputError
from lexjax.files import PathLike
from lexjax.methods.hierarchical import Tree
from lexjax.models.packing import power_of_two
from lexjax.threads import map_ahead, usable_cores
from lexjax.training.hardware import ON_ONE_CORE
from lexjax.training.rows import take
from lexjax.vectors.vectors import Vectors, as_vectors

_TOKENS_AT_ONCE = 1 << 17
_TOKENS_IN_CACHE = 256
_LEVELS_AT_ONCE = 4
_MOST_TOP_NODES = 255
_MOST_TOP_CELLS = 1 << 26
_PAIRS_PER_TOP_CELL = 4


class Top(NamedTuple):
    """The nodes nearest the root, which every path crosses, worked out once for each context."""

    sums: Float[Array, "vocab exits"]
    """ln P(leaving the top by that turn | that word)."""
    exits: Int[Array | np.ndarray, " vocab"]
    """The turn that leads to each word."""


def log_probability(
    vectors: Vectors | PathLike, texts: Source, **corpus_settings: Any
) -> Float[np.ndarray, " documents"]:
    """For each document, Σ ln P(word | context) in nats, like gensim's `score`.

    Skip-gram sums over each pair within the whole window; CBOW over each word, given its window's
    mean. Unknown words are dropped. A longer document scores lower.
    """
    vectors = as_vectors(vectors)
    if "turns" not in vectors.model:
        raise InputError(
            "These vectors give no probabilities. Train SGNS, CBOW or FastText with "
            "objective='hierarchical', and save them in lexjax's own format."
        )
    window, is_cbow = vectors.info["settings"]["window"], vectors.model["is_cbow"].item()
    corpus = load_within(vectors.info["corpus"], vectors.words, texts, **corpus_settings)
    tree = Tree.from_turns(vectors.model["turns"])
    words, nodes, top = jax.device_put(vectors.matrix), vectors.model["nodes"], None
    if not is_cbow and (count := _top_nodes(2 * window * len(corpus), len(vectors))):
        top, tree = _cut_top(words, nodes, tree, count)
    model = jax.device_put((words, nodes, top, tree))

    depths = np.minimum(-(-tree.lengths // _LEVELS_AT_ONCE) * _LEVELS_AT_ONCE, tree.paths.shape[1])
    size = min(_TOKENS_AT_ONCE, max(1024, power_of_two(len(corpus))))

    def score(start: int) -> Float[np.ndarray, " tokens"]:
        """Words whose paths are about as long go together, as the longest is twice the mean."""
        places = np.arange(start - window, start + size + window)
        lines = np.cumsum((corpus.starts.take(places, mode="clip") > 0) | (places >= len(corpus)))
        text = jax.device_put((corpus.ids.take(places, mode="clip"), lines.astype(np.int32)))
        own, scores = depths[corpus.ids[start : start + size]], np.zeros(size, np.float32)
        for depth in np.unique(own).tolist():
            chosen = np.flatnonzero(own == depth)
            centres = np.pad(chosen.astype(np.int32), (0, size + _TOKENS_IN_CACHE - len(chosen)))
            found = _score(*model, *text, centres, len(chosen), window, depth, is_cbow)
            scores[chosen] = np.asarray(found)[: len(chosen)]
        return scores[: len(own)]

    totals, starts = np.zeros(corpus.documents), range(0, len(corpus), size)
    for start, scores in zip(starts, map_ahead(score, starts, usable_cores()), strict=True):
        documents = corpus.documents_of(start + np.arange(len(scores)))
        np.add.at(totals, documents, scores.astype(np.float64))
    return totals


def _top_nodes(pairs: int, vocab: int) -> int:
    """As many as the text repays, rounded down so that few shapes compile."""
    repaid = min(pairs // _PAIRS_PER_TOP_CELL, _MOST_TOP_CELLS) // vocab
    exits = power_of_two(repaid + 2) // 2
    return min(exits - 1, vocab - 1, _MOST_TOP_NODES)


def _cut_top(
    words: Float[Array, "vocab dim"], nodes: Float[np.ndarray, "nodes dim"], tree: Tree, count: int
) -> tuple[Top, Tree]:
    """The `count` heaviest nodes, which were made last; and the paths up to them."""
    first = len(words) - 1 - count
    in_top = tree.on_path() & (tree.paths >= 2 * first)
    lengths = in_top.argmax(axis=1).astype(np.int32)
    turns = tree.paths[np.arange(len(words)), lengths]
    _, examples, exits = np.unique(turns, return_index=True, return_inverse=True)
    routes = np.zeros((2 * count, len(examples)), np.float32)
    routes[tree.paths[examples][in_top[examples]] - 2 * first, in_top[examples].nonzero()[0]] = 1
    sums = _sum_routes(words, nodes[first : first + count], routes)
    return Top(sums, exits.astype(np.int32)), tree._replace(lengths=lengths)


@jax.jit
@jax.default_matmul_precision("highest")
def _sum_routes(
    words: Float[Array, "vocab dim"],
    nodes: Float[Array | np.ndarray, "top dim"],
    routes: Float[Array | np.ndarray, "turns exits"],
) -> Float[Array, "vocab exits"]:
    turns = jnp.stack([nodes, -nodes], axis=1).reshape(len(routes), -1)
    return lax.map(lambda word: jax.nn.log_sigmoid(turns @ word) @ routes, words, batch_size=1024)


@functools.partial(
    jax.jit, static_argnames=("window", "depth", "is_cbow"), compiler_options=ON_ONE_CORE
)
@jax.default_matmul_precision("highest")
def _score(
    words: Float[Array, "vocab dim"],
    nodes: Float[Array, "nodes dim"],
    top: Top | None,
    tree: Tree,
    ids: Int[Array, " tokens_and_margins"],
    lines: Int[Array, " tokens_and_margins"],
    centres: Int[Array, " room"],
    count: Int[Array, ""],
    window: int,
    depth: int,
    is_cbow: bool,
) -> Float[Array, " room"]:
    """For the first `count` centres, a few at a time."""
    offsets = np.delete(np.arange(-window, window + 1), window)

    def below_top(
        contexts: Int[Array, "centres around"],
        predicted: Int[Array, " centres"],
        is_pair: Bool[Array, "centres around"],
    ) -> Float[Array, " centres"]:
        hidden = take(words, contexts)
        if is_cbow:
            sizes = is_pair.sum(1, keepdims=True)
            hidden, is_pair = (is_pair / jnp.maximum(sizes, 1))[:, None, :] @ hidden, sizes > 0
        turns = take(tree.paths, predicted)[:, :depth]
        logits = jnp.einsum("tcd,tnd->tcn", hidden, take(nodes, turns // 2))
        on_path = np.arange(depth) < take(tree.lengths, predicted)[:, None]
        signed = logits * (1 - 2 * (turns % 2))[:, None, :]
        signed = jnp.where(is_pair[:, :, None] & on_path[:, None, :], signed, 100)  # ln σ is 0.
        # Fused with their neighbours, the logarithms would be taken one number at a time.
        terms = jax.nn.log_sigmoid(lax.optimization_barrier(signed.ravel()))
        return lax.optimization_barrier(terms).reshape(len(predicted), -1).sum(1)

    def add(number: Int[Array, ""], scores: Float[Array, " room"]) -> Float[Array, " room"]:
        first = number * _TOKENS_IN_CACHE
        places = window + lax.dynamic_slice_in_dim(centres, first, _TOKENS_IN_CACHE)
        around, predicted = places[:, None] + offsets, take(ids, places)
        contexts, is_pair = take(ids, around), take(lines, around) == take(lines, places)[:, None]
        sums = below_top(contexts, predicted, is_pair) if depth else jnp.zeros(len(places))
        if top:
            cells = contexts * top.sums.shape[1] + take(top.exits, predicted)[:, None]
            sums += (take(top.sums.ravel(), cells) * is_pair).sum(1)
        return lax.dynamic_update_slice_in_dim(scores, sums, first, 0)

    return lax.fori_loop(0, -(-count // _TOKENS_IN_CACHE), add, jnp.zeros(len(centres)))
