"""Drawing words from a fixed distribution in constant time, by Walker's alias method."""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int, PRNGKeyArray, UInt32

from lexjax.training.chance import as_threshold, random_bits
from lexjax.training.rows import take


class Noise(NamedTuple):
    """A column for each word, which yields that word below its threshold and its alias above."""

    thresholds: UInt32[Array | np.ndarray, " vocab"]
    aliases: Int[Array | np.ndarray, " vocab"]

    @classmethod
    def from_weights(cls, weights: Float[np.ndarray, " vocab"]) -> "Noise":
        heights = weights * (len(weights) / weights.sum())
        is_tall = heights >= min(1, heights.max())
        short, tall = np.flatnonzero(~is_tall), np.flatnonzero(is_tall)
        # Short columns are topped up in turn by the first tall one with surplus left. What a tall
        # one gives beyond its surplus, it gets back from the next.
        given = np.cumsum(np.append(0, 1 - heights[short]))
        surplus = np.cumsum(heights[tall] - 1)
        last_gifts = np.searchsorted(given[:-1], surplus, side="right")
        donors = np.searchsorted(surplus, given[:-1], side="left")
        heights[tall] = 1 - (given[last_gifts] - surplus)
        aliases = np.empty(len(weights), np.int32)
        aliases[short] = tall[np.minimum(donors, len(tall) - 1)]
        aliases[tall] = np.append(tall[1:], tall[-1])
        return cls(as_threshold(heights), aliases)

    def draw(self, key: PRNGKeyArray, shape: tuple[int, ...]) -> Int[Array, "..."]:
        which, coin = random_bits(key, (2, *shape))
        columns = (which % len(self.aliases)).astype(jnp.int32)
        # Arithmetic, as a select would compile to a branch that the CPU cannot predict.
        is_alias = coin >= take(self.thresholds, columns)
        return columns + is_alias * (take(self.aliases, columns) - columns)
