"""Getting orders done: skipping what is finished, sharing out the rest, and showing progress."""

import collections
import contextlib
import dataclasses
import json
import math
from collections.abc import Iterator, Sequence

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from lexjax.columns import figure, printable
from lexjax.extras import require
from lexjax.runs.job import Job
from lexjax.runs.kinds import Kind
from lexjax.runs.launchers import InProcess, Launcher, Processes
from lexjax.runs.launching import LaunchSettings
from lexjax.runs.order import Order
from lexjax.runs.record import Record
from lexjax.runs.tracking import Tracker

_TOGETHER_ON_ACCELERATOR = 8
_FAMILIES_AT_ONCE = 4


class Dispatcher:
    def __init__(self, settings: LaunchSettings, bar: Progress, tracker: Tracker | None) -> None:
        self._settings, self._bar, self._tracker = settings, bar, tracker
        self._task = bar.add_task("", total=0)
        self.launcher = _launcher(settings, 1)

    @property
    def completed(self) -> int:
        return int(self._bar.tasks[0].completed)

    def expect(self, runs: int | None) -> None:
        self._bar.update(self._task, total=runs)

    def complete(self, orders: Sequence[Order]) -> list[Record]:
        """Each order's Record, once those that need work have had it."""
        pending, done = collections.defaultdict(list), {}
        for order in {order.run.id: order for order in orders}.values():
            if order.refusal:
                order.failure(order.refusal).write()
            elif (record := order.record()) and order.is_met_by(record):
                done[order.run.id] = _refreshed(record, order)
            else:
                pending[order.run.devices].append(order)
        self._bar.advance(self._task, len(orders) - sum(map(len, pending.values())))
        for devices, group in pending.items():
            if devices != self.launcher.cores_each:
                self.launcher.close()
                self.launcher = _launcher(self._settings, devices)
            self._work_on(group)
        return [done.get(order.run.id) or Record.read(order.record_path) for order in orders]

    def _work_on(self, orders: Sequence[Order]) -> None:
        for column in {column for order in orders for column in order.columns}:
            column.load()  # So that a fault in a task's file shows before any training.
        seconds, tracker = self._settings.checkpoint_seconds, self._tracker
        jobs = self._jobs(
            [dataclasses.replace(o, checkpoint_seconds=seconds, tracker=tracker) for o in orders]
        )
        self._bar.start()
        for ended in self.launcher.launch(list(jobs)):
            if ended is None:
                self._show_progress(jobs)
                continue
            job, lost = ended
            jobs.remove(job)
            for order in job:
                if lost and order.work() != "done":
                    order.failure(lost).write()
                self._bar.console.out(_outcome(order), highlight=False)
                self._bar.advance(self._task)

    def _jobs(self, orders: Sequence[Order]) -> list[Job]:
        most = self._settings.together
        most = most or (_TOGETHER_ON_ACCELERATOR if self.launcher.on_accelerator else 1)
        most = min(most, -(-len(orders) // self.launcher.slots))
        groups = collections.defaultdict(list)
        for order in _by_family(orders):
            # One network fills an accelerator, and several would fill its memory.
            is_large = "preset" in order.run.settings and not self._settings.together
            groups[order.run.id if most == 1 or is_large else _shape(order)].append(order)
        return [
            group[i : i + most] for group in groups.values() for i in range(0, len(group), most)
        ]

    def _show_progress(self, jobs: Sequence[Job]) -> None:
        shown = []
        for order, *_ in jobs[: min(self.launcher.slots, 4)]:
            with contextlib.suppress(FileNotFoundError):
                shown.append(f"{order.run.method} {order.progress_file.read_text()}%")
        self._bar.update(self._task, description=", ".join(shown))


@contextlib.contextmanager
def dispatching(settings: LaunchSettings, group: str) -> Iterator[Dispatcher]:
    console = Console(stderr=True, quiet=settings.quiet)
    bar = Progress(
        BarColumn(bar_width=20),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.description}", markup=False),
        console=console,
        refresh_per_second=2,
        transient=True,
        redirect_stdout=False,
        disable=not console.is_interactive,
    )
    tracker = Tracker.of(settings.wandb, group) if settings.wandb else None
    dispatcher = Dispatcher(settings, bar, tracker)
    try:
        yield dispatcher
    finally:
        dispatcher.launcher.close()
        if bar.live.is_started:
            bar.stop()


def _launcher(settings: LaunchSettings, cores_each: int) -> Launcher:
    if settings.slurm is None:
        return (InProcess if settings.workers == 0 else Processes)(settings.workers, cores_each)
    require("submitit", "slurm")
    from lexjax.runs.slurm import Slurm

    return Slurm(settings.workers, cores_each, settings.slurm_options())


def _refreshed(record: Record, order: Order) -> Record:
    """A file may have been renamed, or a task that failed to be scored may no longer be wanted."""
    error = None if record.status == "finished" else record.error
    current = dataclasses.replace(record, run=order.run, vocabulary=order.vocabulary, error=error)
    if current != record:
        current.write()
    return current


def _by_family(orders: Sequence[Order]) -> Iterator[Order]:
    """A few factorisations run side by side, and then all their users, before they are evicted."""
    grouped = collections.defaultdict(list)
    for order in orders:
        grouped[order.run.family].append(order)
    families = list(grouped.values())
    for first in range(0, len(families), _FAMILIES_AT_ONCE):
        few = families[first : first + _FAMILIES_AT_ONCE]
        yield from (family[0] for family in few)
        yield from (order for family in few for order in family[1:])


def _shape(order: Order) -> str:
    """Equal for orders that differ only in their seeds and traced settings."""
    run = order.run
    fields = dataclasses.fields(Kind(run.method).settings) if run.method else ()
    static = [run.settings[f.name] for f in fields if not f.metadata.get("traced")]
    if len(static) == len(fields):  # Nothing takes steps.
        return run.id
    return json.dumps([run.method, run.data, run.devices, static])


def _outcome(order: Order) -> str:
    record = Record.read(order.record_path)
    if record.status == "finished" and not record.error:
        outcome = ", ".join(f"{c.name} {figure(record.value(c.name))}" for c in order.columns)
        outcome += "" if math.isnan(record.time) else f" ({record.time:.1f} s)"
    else:
        outcome = record.error or "stopped early"
    return printable(f"{order.run}: {outcome}")
