"""Sharing out shuffled epochs among the parts of a run."""

import functools

import numpy as np
from jaxtyping import Int


def deal(
    seed: int, part: int, parts: int, items: int, epochs: int
) -> tuple[Int[np.ndarray, " dealt"], Int[np.ndarray, " dealt"]]:
    """The items that fall to a part, and for each a random number that all of its epoch share."""
    first, last = (items * epochs * p // parts for p in (part, part + 1))
    dealt = [np.zeros((2, 0), np.int64)]
    for epoch in range(first // items, -(-last // items)):
        shared, order = _shuffle(seed, epoch, items)
        chosen = order[max(0, first - epoch * items) : last - epoch * items]
        dealt.append(np.stack([chosen, np.full(len(chosen), shared)]))
    numbers, offsets = np.concatenate(dealt, axis=1)
    return numbers, offsets


@functools.lru_cache(maxsize=2)
def _shuffle(seed: int, epoch: int, items: int) -> tuple[int, Int[np.ndarray, " items"]]:
    random = np.random.default_rng([seed, epoch])
    return int(random.integers(1 << 62)), random.permutation(items)
