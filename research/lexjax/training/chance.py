"""Cheap random bits for sampling, and probabilities as thresholds on them.

On CPU, JAX's own generator is a loop that fuses with nothing and is slow to compile. Hashing a
counter costs almost nothing, and gives the same bits on every device.
"""

import math

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Integer, PRNGKeyArray, UInt32

KEY_KIND = "threefry2x32"


def seeded(seed: Integer[Array, ""]) -> PRNGKeyArray:
    return jax.random.key(seed, impl=KEY_KIND)


def uniform(key: PRNGKeyArray, shape: tuple[int, ...]) -> Float[Array, "..."]:
    """From -1 to 1."""
    return random_bits(key, shape).astype(jnp.float32) / 2.0**31 - 1


def random_bits(key: PRNGKeyArray, shape: tuple[int, ...]) -> UInt32[Array, "..."]:
    """Like `jax.random.bits`."""
    return _hash(key, jnp.arange(math.prod(shape), dtype=jnp.uint32).reshape(shape))


def fold_in(key: PRNGKeyArray, number: int | Integer[Array, ""]) -> PRNGKeyArray:
    """Like `jax.random.fold_in`. The result is an ordinary key, which all of JAX accepts."""
    counters = 2 * jnp.asarray(number).astype(jnp.uint32) + np.arange(2, dtype=np.uint32)
    return jax.random.wrap_key_data(_hash(key, ~counters), impl=KEY_KIND)


def _hash(key: PRNGKeyArray, bits: UInt32[Array, "*shape"]) -> UInt32[Array, "*shape"]:
    """Two rounds of MurmurHash3's finaliser, each after mixing in half of the key."""
    for word in jax.random.key_data(key):
        bits ^= word
        bits = (bits ^ (bits >> 16)) * np.uint32(0x85EBCA6B)
        bits = (bits ^ (bits >> 13)) * np.uint32(0xC2B2AE35)
        bits ^= bits >> 16
    return bits


def as_threshold(probabilities: Float[np.ndarray, " events"]) -> UInt32[np.ndarray, " events"]:
    """Random bits fall below the result with the given probability, to 2^-32; for 0, never."""
    return np.clip(probabilities * 2.0**32, 0, 2.0**32 - 1).astype(np.uint32)
