"""`Training`: a run of a method that takes steps, from its plan to its vectors."""

import dataclasses
import math
import statistics
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import jax
import numpy as np

from lexjax import fingerprint
from lexjax.corpus import cache
from lexjax.corpus.corpus import Corpus
from lexjax.errors import DivergedError, InputError
from lexjax.settings import CHECKPOINT_SECONDS
from lexjax.training import hosts
from lexjax.training.checkpoint import Checkpoint
from lexjax.training.hardware import Hardware
from lexjax.training.loop import Snapshot, first_snapshot, train_rounds
from lexjax.training.method import Method
from lexjax.training.packaging import package
from lexjax.vectors.vectors import Vectors

_LOSS_POINTS = 50


@dataclasses.dataclass
class History:
    """What a run has noted so far. It is kept in the checkpoint."""

    losses: list[float] = dataclasses.field(default_factory=list)
    seconds: list[float] = dataclasses.field(default_factory=list)
    firsts: list[int] = dataclasses.field(default_factory=list)
    """The rounds with which a process began, and in which it compiled."""
    notes: dict[str, Any] = dataclasses.field(default_factory=dict)
    """For the caller."""


class Training:
    """With `checkpoints`, it goes on from where the same run last wrote to that folder."""

    def __init__(
        self,
        method: Method,
        corpus: Corpus,
        seed: int,
        hardware: Hardware,
        start: Vectors | None = None,
        checkpoints: Path | None = None,
        checkpoint_seconds: float = CHECKPOINT_SECONDS,
    ) -> None:
        self.corpus, self.seed, self.hardware, self.start = corpus, seed, hardware, start
        started = cache.clock()
        self.plan = dataclasses.replace(method.prepare(corpus, hardware), mesh=hardware.mesh)
        self.preparing = cache.clock() - started
        self.snapshot, self.history = first_snapshot(self.plan, seed), History()
        if start is not None:
            self.snapshot = Snapshot(self.plan.method.resume(self.snapshot.state, start, corpus))
        self.together = 1
        self.checkpoint = checkpoints and Checkpoint(
            checkpoints, self._identity(), checkpoint_seconds
        )
        if self.checkpoint and (stored := self.checkpoint.read(self.snapshot)):
            self.snapshot, self.history = stored[0], History(**stored[1])
        if jax.process_count() > 1:
            hosts.check_agreement([self._identity(), self.snapshot.round])
        if jax.process_index():  # The first host writes for all.
            self.checkpoint = None

    def _identity(self) -> Any:
        plan = self.plan
        begun_from = fingerprint.of_arrays(
            jax.tree.leaves((plan.data, self.start and self.snapshot))
        )
        code = fingerprint.of_class(type(plan.method), __name__)
        settings = dataclasses.asdict(plan.method)
        return [code, settings, self.corpus.hash, self.seed, plan.rounds, plan.replicas, begun_from]

    @property
    def progress(self) -> float:
        return self.snapshot.round / self.plan.rounds

    @property
    def shape(self) -> Any:
        """Runs whose shapes are equal can train together."""
        plan = self.plan
        leaves, structure = jax.tree.flatten((plan.method, plan.data, plan.read(self.seed, 0)))
        counters = plan.rounds, plan.replicas, self.snapshot.round, plan.mesh and id(self)
        return structure, tuple(map(np.shape, leaves)), counters

    def check(self) -> None:
        """Call it after each round."""
        if self.snapshot.loss > self.plan.loss_ceiling or math.isinf(self.snapshot.loss):
            raise self._diverged(f"the loss is {self.snapshot.loss:.3g}")

    def save_if_due(self) -> None:
        if self.checkpoint and self.progress < 1:
            self.checkpoint.write_if_due(self.snapshot, vars(self.history))

    def vectors(self) -> Vectors:
        """As they are now."""
        plan, snapshot, start = self.plan, self.snapshot, self.start
        if self.progress == 1 and np.isnan(self.history.losses).all():
            raise InputError(
                "Subsampling left no two words in a line, so nothing was learned. Raise subsample "
                "(0 turns it off), or epochs."
            )
        started = cache.clock()
        learned = plan.method.export(snapshot.state, plan)
        exporting = cache.clock() - started
        if not np.abs(learned.matrix).max() < 1e6:  # The last steps come after the last loss.
            raise self._diverged("the vectors overflowed")
        if start is not None and start.subwords and learned.subwords:
            learned = learned._replace(subwords=start.subwords + learned.subwords)
        facts = {
            "derived": dict(plan.derived),
            "rounds": plan.rounds,
            "steps": snapshot.steps,
            "together": self.together,
            "loss": None if math.isnan(snapshot.loss) else snapshot.loss,
            "losses": self._loss_curve(),
            "seconds": self._seconds() | {"exporting": exporting},
        }
        return package(
            learned, plan.method, self.corpus, self.seed, self.hardware, plan.devices, start, facts
        )

    def _loss_curve(self) -> list[list[float]]:
        """Pairs of progress and loss."""
        losses = np.array(self.history.losses)
        measured = np.flatnonzero(~np.isnan(losses))
        spans = filter(len, np.array_split(measured, _LOSS_POINTS))
        return [
            [round(float(span[-1] + 1) / self.plan.rounds, 4), float(f"{losses[span].mean():.5g}")]
            for span in spans
        ]

    def _seconds(self) -> dict[str, float]:
        """Compiling is taken to be the time by which a first round was longer than is usual."""
        seconds, firsts = self.history.seconds, self.history.firsts
        usual = statistics.median(np.delete(seconds, firsts).tolist() or [math.inf])
        compiling = sum(max(0, seconds[first] - usual) for first in firsts)
        return {
            "preparing": self.preparing,
            "compiling": compiling,
            "training": sum(seconds) - compiling,
        }

    def _diverged(self, sign: str) -> DivergedError:
        return DivergedError(
            f"Training diverged by step {self.snapshot.steps:,}: {sign}. No vectors were made. "
            "Lower learning_rate."
        )


def advance(trainings: Sequence[Training]) -> Iterator[None]:
    """Takes runs of one shape through their rounds together, and pauses after each round."""
    for training in trainings:
        training.together = len(trainings)
        training.history.firsts.append(training.snapshot.round)
    plans, seeds, starts = zip(*((t.plan, t.seed, t.snapshot) for t in trainings), strict=True)
    resumed, rounds = time.perf_counter(), train_rounds(plans, seeds, starts)
    del starts
    for snapshots in rounds:
        share = (time.perf_counter() - resumed) / len(trainings)
        for training, snapshot in zip(trainings, snapshots, strict=True):
            training.snapshot = snapshot
            training.history.losses.append(snapshot.loss)
            training.history.seconds.append(share)
        yield
        resumed = time.perf_counter()
