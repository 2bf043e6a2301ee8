"""Sharing out shuffled epochs among the parts of a run."""

import functools
from collections.abc import Callable

import numpy as np
from jaxtyping import Int, Shaped
from numpy.lib.stride_tricks import sliding_window_view


def deal(
    seed: int, part: int, parts: int, items: int, epochs: int
) -> tuple[Int[np.ndarray, " dealt"], Int[np.ndarray, " dealt"]]:
    """The items that fall to a part, and for each a random number that all of its epoch share."""
    first, last = (items * epochs * p // parts for p in (part, part + 1))
    return dealt_between(seed, first, last, items)


def dealt_between(
    seed: int, first: int, last: int, items: int
) -> tuple[Int[np.ndarray, " dealt"], Int[np.ndarray, " dealt"]]:
    """Like `deal`, for those places in an endless row of epochs."""
    dealt = [np.zeros((2, 0), np.int64)]
    for epoch in range(first // items, -(-last // items)):
        shared, order = _shuffles(seed, items)(epoch)
        chosen = order[max(0, first - epoch * items) : last - epoch * items]
        dealt.append(np.stack([chosen, np.full(len(chosen), shared)]))
    numbers, offsets = np.concatenate(dealt, axis=1)
    return numbers, offsets


def stretches(
    array: Shaped[np.ndarray, " length"], begins: Int[np.ndarray, " wanted"], width: int
) -> Shaped[np.ndarray, "wanted width"]:
    """`width` items from each beginning, going round at the end. Each is copied in one move."""
    if len(array) < width:
        array = np.tile(array, width)
    last = len(array) - width
    found = sliding_window_view(array, width)[np.minimum(begins, last)]
    past = np.flatnonzero(begins > last)
    found[past] = array.take(begins[past, None] + np.arange(width), mode="wrap")
    return found


@functools.lru_cache(maxsize=16)  # Seeds that train together read in turn.
def _shuffles(seed: int, items: int) -> Callable[[int], tuple[int, Int[np.ndarray, " items"]]]:
    @functools.lru_cache(maxsize=2)
    def shuffle(epoch: int) -> tuple[int, Int[np.ndarray, " items"]]:
        random = np.random.default_rng([seed, epoch])
        return int(random.integers(1 << 62)), random.permutation(items)

    return shuffle
