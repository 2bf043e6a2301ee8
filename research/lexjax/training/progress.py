"""The progress bar, on standard error."""

import contextlib
import math
import time
from collections.abc import Callable, Iterator

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

from lexjax.training.loop import Snapshot
from lexjax.training.method import Plan

_SECONDS_BETWEEN_LOG_LINES = 30


@contextlib.contextmanager
def progress_bar(
    title: str, plan: Plan, done: int, visible: bool
) -> Iterator[Callable[[Snapshot], None]]:
    """Gives a function to call after each round. A log file gets a line now and then instead."""
    console = Console(stderr=True, quiet=not visible)
    bar = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(bar_width=20),
        TextColumn("{task.percentage:3.0f}% {task.fields[status]}"),
        TimeRemainingColumn(elapsed_when_finished=True),
        console=console,
        refresh_per_second=2,
        redirect_stdout=False,
        disable=not visible,
    )
    task = bar.add_task(title, total=plan.rounds, completed=done, status="compiling")
    if done:
        console.print(f"Going on from a checkpoint at {done / plan.rounds:.0%}")
    started = logged = time.perf_counter()

    def show(snapshot: Snapshot) -> None:
        nonlocal logged
        now = time.perf_counter()
        speed = plan.words * (snapshot.round - done) / plan.rounds / (now - started)
        loss = "" if math.isnan(snapshot.loss) else f", loss {snapshot.loss:.3f}"
        bar.update(task, completed=snapshot.round, status=f"{speed:,.0f} words/s{loss}")
        is_live = console.is_interactive or console.is_jupyter
        if not is_live and now - logged > _SECONDS_BETWEEN_LOG_LINES:
            logged = now
            console.print(bar.get_renderable())

    with bar:
        yield show


def spinner(title: str, visible: bool) -> contextlib.AbstractContextManager[object]:
    """For work whose length is not known."""
    return Console(stderr=True).status(title) if visible else contextlib.nullcontext()
