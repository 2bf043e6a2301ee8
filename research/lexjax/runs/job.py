"""What a worker process does."""

import collections
import contextlib
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import filelock

from lexjax.runs.order import Order

if TYPE_CHECKING:
    from lexjax.runs.attempt import Attempt

Job = Sequence[Order]
"""Orders that may be able to train together."""


def carry_out(job: Job) -> None:
    """Leaves a Record for each order. One that another process has in hand is waited for."""
    from lexjax.runs.attempt import Attempt

    with contextlib.ExitStack() as locks:
        for store in sorted(order.store for order in job):
            store.mkdir(parents=True, exist_ok=True)
            locks.enter_context(filelock.FileLock(store / "lock"))
        attempts = [Attempt(order) for order in job if order.work() != "done"]
        if len(attempts) > 1:
            # If they fail together, as they do when only one fits in memory, each is tried alone.
            with contextlib.suppress(Exception):
                _train(attempts)
            for attempt in attempts:
                attempt.training = None
        for attempt in attempts:
            if not attempt.is_over:
                with attempt.recording_failure():
                    _train([attempt])


def _train(attempts: Sequence["Attempt"]) -> None:
    groups: dict[Any, list[Attempt]] = collections.defaultdict(list)
    for attempt in attempts:
        attempt.begin()
        if attempt.training:
            groups[len(attempts) > 1 and attempt.training.shape].append(attempt)
    for group in groups.values():
        from lexjax.training.ongoing import advance

        for _ in advance([attempt.training for attempt in group if attempt.training]):
            # Those that have ended ride along, which saves compiling for a smaller group.
            for attempt in (attempt for attempt in group if not attempt.is_over):
                with attempt.recording_failure():
                    attempt.after_round()
            if all(attempt.is_over for attempt in group):
                break
