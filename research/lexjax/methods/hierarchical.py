"""Hierarchical softmax over a Huffman tree (Mikolov et al. 2013, arXiv:1310.4546, eq. 3).

    P(w | h) = Π σ(±h·u),  over the nodes u between the root and w, with the sign of the turn there.

That is the logistic loss of negative sampling, with nodes as targets: one turn counts as observed,
the other as noise.
"""

import math
from typing import NamedTuple, Self

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray

from lexjax.methods.negative_sampling import Targets
from lexjax.training.chance import uniform
from lexjax.training.rows import take


def huffman_turns(counts: Int[np.ndarray, " vocab"]) -> Int[np.ndarray, " children"]:
    """For each word, and then each node but the root: 2 · (its parent node) + (its side)."""
    order = np.argsort(counts, kind="stable")
    words = len(counts)
    # Nodes are made in order of weight, so two queues do the work of a heap.
    leaves, nodes = [*counts[order].tolist(), np.inf], [np.inf] * words
    turns, leaf, node = [0] * (2 * words - 2), 0, 0
    for parent in range(words - 1):
        weight = 0.0
        for side in (0, 1):
            if leaves[leaf] <= nodes[node]:
                child, weight, leaf = order[leaf], weight + leaves[leaf], leaf + 1
            else:
                child, weight, node = words + node, weight + nodes[node], node + 1
            turns[child] = 2 * parent + side
        nodes[parent] = weight
    return np.array(turns, np.int32)


class Tree(NamedTuple):
    paths: Int[Array | np.ndarray, "vocab depth"]
    """Each word's turns from itself up to the root, as 2 · node + side, and then zeros."""
    lengths: Int[Array | np.ndarray, " vocab"]

    @classmethod
    def from_turns(cls, turns: Int[np.ndarray, " children"]) -> Self:
        words = len(turns) // 2 + 1
        places, levels = np.arange(words), []
        while (is_child := places < len(turns)).any():
            levels.append(np.where(is_child, turns.take(places, mode="clip"), -1))
            places = np.where(is_child, words + levels[-1] // 2, places)
        paths = np.stack(levels, axis=1).astype(np.int32)
        return cls(np.maximum(paths, 0), (paths >= 0).sum(axis=1, dtype=np.int32))

    def on_path(self) -> Bool[np.ndarray, "vocab depth"]:
        return np.arange(self.paths.shape[1]) < np.asarray(self.lengths)[:, None]

    def node_shares(self, shares: Float[np.ndarray, " vocab"]) -> Float[np.ndarray, " vocab"]:
        """For each node, the summed shares of the words below it."""
        nodes = np.asarray(self.paths)[self.on_path()] // 2
        return np.bincount(nodes, np.repeat(shares, self.lengths), len(shares))

    def enough_nodes(self, shares: Float[np.ndarray, " vocab"], group: int) -> int:
        """Room for each word at which most groups of that many words fit their whole paths."""
        mean = shares @ self.lengths
        return math.ceil(mean + math.sqrt(shares @ (self.lengths - mean) ** 2 / group) - 1e-6)

    def targets(
        self,
        ids: Int[Array, "groups words"],
        repeats: Float[Array, "groups words"],
        pairs: Float[Array, "groups words centres"],
        nodes: int | None,
        key: PRNGKeyArray,
    ) -> Targets:
        """The nodes through which each centre predicts the words that it is paired with.

        A group's paths are laid end to end in room for `nodes` a word, or for the longest. If they
        do not fit, nodes that are evenly spaced from a random start stand for them all.
        """
        (groups, words), depth = ids.shape, self.paths.shape[1]
        slots, lengths = words * (nodes or depth), take(self.lengths, ids)
        ends = jnp.cumsum(lengths, axis=1)
        spacing = jnp.maximum(ends[:, -1:] / slots, 1)
        start = (1 + uniform(key, spacing.shape)) * 0.499
        places = ((np.arange(slots) + start) * spacing).astype(jnp.int32)
        weights = jnp.where(places < ends[:, -1:], spacing, 0)

        owners = (ends[:, :-1, None] <= places[:, None, :]).sum(1)
        owners += words * np.arange(groups)[:, None]
        levels = jnp.minimum(places - take((ends - lengths).ravel(), owners), depth - 1)
        turns = take(self.paths.ravel(), take(ids.ravel(), owners) * depth + levels)
        sides = (take(side, turns % 2) * weights for side in np.eye(2, dtype=np.float32))
        each = take(pairs.reshape(groups * words, -1), owners)
        observed, noise = (each * side[..., None] for side in sides)
        return Targets(turns // 2, take(repeats.ravel(), owners), observed, noise, pairs.sum(1))
