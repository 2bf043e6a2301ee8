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
        pending = [(order, work) for order in job if (work := order.work()) != "done"]
        groups: dict[Any, list[Attempt]] = collections.defaultdict(list)
        for attempt in (Attempt(order, work) for order, work in pending):
            if attempt.training:
                groups[len(pending) > 1 and attempt.training.shape].append(attempt)
        for group in groups.values():
            if not _train(group):
                for attempt in (attempt for attempt in group if attempt.training):
                    attempt.restart()
                    _train([attempt])


def _train(attempts: Sequence["Attempt"]) -> bool:
    """False if several failed together, as they will if only one at a time fits in memory."""
    from lexjax.training.ongoing import advance

    def rounds() -> None:
        trainings = [attempt.training for attempt in attempts if attempt.training]
        for _ in advance(trainings) if trainings else ():
            for attempt in attempts:
                if attempt.training:  # Those that have ended ride along, which saves compiling.
                    with attempt.recording_failure():
                        attempt.after_round()
            if not any(attempt.training for attempt in attempts):
                return

    if len(attempts) == 1:
        with attempts[0].recording_failure():
            rounds()
        return True
    try:
        rounds()
    except Exception:
        return False
    return True
