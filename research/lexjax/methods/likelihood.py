"""The log-probability of text under a model that was trained with hierarchical softmax."""

import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int

from lexjax.corpus.loading import Source, load_within
from lexjax.errors import InputError
from lexjax.files import PathLike
from lexjax.methods.hierarchical import Tree
from lexjax.threads import map_ahead
from lexjax.training.rows import take
from lexjax.vectors.vectors import Vectors, as_vectors

_TOKENS_AT_ONCE = 512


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
    model = jax.device_put((vectors.matrix, vectors.model["nodes"], tree))

    def score(start: int) -> tuple[Int[np.ndarray, " tokens"], Float[np.ndarray, " tokens"]]:
        places = np.arange(start - window, start + _TOKENS_AT_ONCE + window)
        lines = np.cumsum((corpus.starts.take(places, mode="clip") > 0) | (places >= len(corpus)))
        around = np.lib.stride_tricks.sliding_window_view(lines, 2 * window + 1)
        is_pair = (around == around[:, window, None]) & (np.arange(2 * window + 1) != window)
        with jax.default_matmul_precision("highest"):
            scores = _score(*model, corpus.ids.take(places, mode="clip"), is_pair, is_cbow)
        centres = places[window:-window][: len(corpus) - start]
        return corpus.documents_of(centres), np.asarray(scores)[: len(centres)]

    totals = np.zeros(corpus.documents)
    for documents, scores in map_ahead(score, range(0, len(corpus), _TOKENS_AT_ONCE)):
        np.add.at(totals, documents, scores.astype(np.float64))
    return totals


@functools.partial(jax.jit, static_argnames="is_cbow")
def _score(
    words: Float[Array, "vocab dim"],
    nodes: Float[Array, "nodes dim"],
    tree: Tree,
    ids: Int[Array, " tokens_and_margins"],
    is_pair: Bool[Array, "tokens width"],
    is_cbow: bool,
) -> Float[Array, " tokens"]:
    tokens, width = is_pair.shape
    centres = ids[width // 2 :][:tokens]
    hidden = take(words, take(ids, np.arange(tokens)[:, None] + np.arange(width)))
    if is_cbow:
        sizes = is_pair.sum(1, keepdims=True)
        hidden = (is_pair / jnp.maximum(sizes, 1))[:, None, :] @ hidden
        is_pair = sizes > 0
    turns = take(tree.paths, centres)
    logits = jnp.einsum("tcd,tnd->tcn", hidden, take(nodes, turns // 2))
    on_path = np.arange(turns.shape[1]) < take(tree.lengths, centres)[:, None]
    terms = jax.nn.log_sigmoid(logits * (1 - 2 * (turns % 2))[:, None, :])
    return jnp.where(is_pair[:, :, None] & on_path[:, None, :], terms, 0).sum((1, 2))
