"""From a corpus to batches: the host reads shuffled pieces, the device thins and cuts them up."""

import dataclasses
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float, Int, PRNGKeyArray, UInt8, UInt32

from lexjax.corpus.corpus import Corpus
from lexjax.errors import InputError
from lexjax.training.chance import random_bits
from lexjax.training.dealing import deal, stretches
from lexjax.training.rows import take

PIECE_TOKENS = 1024
PADDING = -1


class Pieces(NamedTuple):
    """Pieces of the corpus as the host reads them: with little work, and few bytes to send."""

    ids: Int[Array | np.ndarray, "pieces width"]
    starts: UInt8[Array | np.ndarray, "pieces width"]
    lengths: Int[Array | np.ndarray, " pieces"]

    def joined(self) -> "Part":
        columns = np.arange(self.ids.shape[1])
        lines = jnp.cumsum(((self.starts > 0) | (columns == 0)).ravel(), dtype=jnp.int32)
        is_used = (columns < self.lengths[:, None]).ravel()
        return Part(self.ids.ravel(), jnp.where(is_used, lines, PADDING))


class Part(NamedTuple):
    """Pieces of the corpus, end to end."""

    ids: Int[Array | np.ndarray, " tokens"]
    lines: Int[Array | np.ndarray, " tokens"]
    """Tokens that may share a window have the same number here. PADDING marks an empty place."""


class Layout(NamedTuple):
    """The shape of a step: `blocks` runs of `centres` tokens, with `halo` more on each side."""

    blocks: int
    centres: int
    halo: int

    @property
    def middle(self) -> slice:
        """Where a block's centres are."""
        return slice(self.halo, self.halo + self.centres)

    def distances(self) -> Float[np.ndarray, "centres width"]:
        """From each centre to each token of its block; infinite to itself, which is no context."""
        apart = np.abs(self._offsets())
        return np.where(apart == 0, np.inf, apart).astype(np.float32)

    def neighbours(self) -> Float[np.ndarray, "2 centres width"]:
        """1 at the token just before each centre, and then at the one just after."""
        return np.array([self._offsets() == side for side in (-1, 1)], np.float32)

    def _offsets(self) -> Int[np.ndarray, "centres width"]:
        places = np.arange(self.centres + 2 * self.halo)
        return places - places[self.middle, None]


@dataclasses.dataclass(frozen=True, eq=False)
class Reader:
    """Deals all the epochs of a corpus out as `parts` parts of one size.

    Each epoch cuts the corpus into pieces, from a random offset, and shuffles them. Every token is
    in exactly one piece of every epoch.
    """

    corpus: Corpus
    epochs: int
    parts: int

    def __call__(self, seed: int, part: int) -> Pieces:
        tokens = len(self.corpus)
        per_epoch = -(-tokens // PIECE_TOKENS)
        width = -(-tokens // per_epoch)
        pieces, offsets = deal(seed, part, self.parts, per_epoch, self.epochs)
        begins, lengths = np.zeros((2, -(-per_epoch * self.epochs // self.parts)), np.int64)
        begins[: len(pieces)] = (pieces * width + offsets) % tokens
        lengths[: len(pieces)] = np.minimum(width, tokens - pieces * width)
        ids = stretches(self.corpus.ids, begins, width)
        if ids.min() < 0 or ids.max() >= len(self.corpus.vocabulary):  # JAX would not notice.
            raise InputError(
                "The corpus holds an id outside its vocabulary, so it is damaged. Run "
                "`lexjax data clean` and load it again."
            )
        return Pieces(ids, stretches(self.corpus.starts, begins, width), lengths.astype(np.int32))


def thin(part: Part, keep: UInt32[Array | np.ndarray, " vocab"], *, key: PRNGKeyArray) -> Part:
    """Subsamples a part, and closes the gaps by moving the tokens that stay to the front."""
    size = len(part.ids)
    stays = (random_bits(key, (size,)) <= take(keep, part.ids)) & (part.lines != PADDING)
    targets = jnp.where(stays, jnp.cumsum(stays, dtype=jnp.int32) - 1, size)
    return Part(
        jnp.zeros(size, jnp.int32).at[targets].set(part.ids, mode="drop"),
        jnp.full(size, PADDING, jnp.int32).at[targets].set(part.lines, mode="drop"),
    )


def count_repeats(ids: Int[Array | np.ndarray, " tokens"], reach: int) -> Float[Array, " tokens"]:
    """How often each token's word occurs within `reach` places of it, itself included."""
    padded = jnp.pad(ids, reach, constant_values=-1)

    def add(
        start: int | Int[Array, ""], repeats: Float[Array, " tokens"]
    ) -> Float[Array, " tokens"]:
        return repeats + (lax.dynamic_slice_in_dim(padded, start, len(ids)) == ids)

    return lax.fori_loop(0, 2 * reach + 1, add, jnp.zeros(len(ids), jnp.float32))


def cut_blocks(
    part: Part, layout: Layout, at_once: int = 1, *, key: PRNGKeyArray
) -> tuple[Int[Array, "steps blocks width"], Float[Array, "steps blocks width"], Int[Array, ""]]:
    """The places and lines of a thinned part's blocks, and how many steps have any tokens.

    The part is divided into one lane for each block of a step. Steps stride through a lane, so that
    they seldom dwell on one passage. An empty place holds a word from elsewhere
    in the part, and a negative line number of its own so that it pairs with nothing.
    """
    blocks, centres, halo = layout
    length = jnp.sum(part.lines != PADDING, dtype=jnp.int32)
    shift = (random_bits(key, ()) % centres).astype(jnp.int32)  # So that blocks end at random.
    steps = -(-(length + shift) // (blocks * centres))
    groups = -(-(len(part.ids) + centres) // (blocks * centres * at_once))
    index = jnp.arange(groups * at_once, dtype=jnp.int32)

    turns = _scramble(index, steps)[:, None]
    firsts = (jnp.arange(blocks, dtype=jnp.int32) * steps + turns) * centres - shift
    firsts = jnp.where(index[:, None] < steps, firsts, length + halo)
    columns = np.arange(-halo, centres + halo, dtype=np.int32)
    places = firsts[..., None] + columns
    is_real = (places >= 0) & (places < length)
    wrapped = jnp.where(places < length, places, places - length)
    places = jnp.clip(wrapped, 0, jnp.maximum(length - 1, 0))
    lines = jnp.where(is_real, take(part.lines, places), -1 - halo - columns)
    # Floats compare faster than integers in the masks, and are exact for any part's lines.
    return places, lines.astype(jnp.float32), steps


def _scramble(index: Int[Array, " steps"], count: Int[Array, ""]) -> Int[Array, " steps"]:
    """A permutation of range(count): multiplication by a prime that does not divide the count."""
    prime = jnp.where(count % 127 == 0, jnp.where(count % 131 == 0, 1, 131), 127)
    return index * prime % jnp.maximum(count, 1)
