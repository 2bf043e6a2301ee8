"""Overlapping array work on the host. NumPy, SciPy and Arrow let go of the interpreter's lock."""

import collections
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_WORKERS = 2  # More would only wait for the one thread that consumes their results.


def map_ahead(function: Callable[[_Item], _Result], items: Iterable[_Item]) -> Iterator[_Result]:
    """Like `map`, on threads, and never more than a few items ahead of the reader."""
    with ThreadPoolExecutor(_WORKERS) as pool:
        pending: collections.deque[Future[_Result]] = collections.deque()
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > _WORKERS:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)
