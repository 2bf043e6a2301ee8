"""`Order`: a run and all that is wanted of it. It travels to the process that does the work."""

import dataclasses
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Literal

from lexjax.files import trained_folder
from lexjax.runs.record import Record, Status
from lexjax.runs.run import Run, WordList
from lexjax.runs.scoring import Column
from lexjax.runs.tracking import Tracker
from lexjax.settings import CHECKPOINT_SECONDS
from lexjax.vectors.formats import native

MAX_CURVE = 1000
Curve = list[list[Any]]
"""Pairs of progress and score."""


@dataclasses.dataclass(frozen=True, kw_only=True, eq=False)
class Order:
    run: Run
    results: Path
    corpus: Path | None
    """The folder of the encoded corpus."""
    columns: tuple[Column, ...]
    words: WordList
    curve: int = 0
    """How many times to score it in the course of training."""
    neighbours: tuple[str, ...] = ()
    automatic: dict[str, Any] = dataclasses.field(default_factory=dict)
    """Values for the settings that the run leaves open."""
    should_stop: Callable[[Curve], bool] | None = None
    """Given the first column's curve so far."""
    stopping_rule: str | None = None
    """A hash of all that decides `should_stop`."""
    is_worth_keeping: Callable[[float], bool] | None = None
    """Given the first column's score, whether to store the vectors. None: always."""
    needs_number: bool = False
    """Whether the run has come to nothing if the first column's score is NaN."""
    refusal: str | None = None
    """Why the run cannot be made, if that is known already."""
    checkpoint_seconds: float = CHECKPOINT_SECONDS
    tracker: Tracker | None = None
    trained: Path = dataclasses.field(default_factory=trained_folder)

    @property
    def store(self) -> Path:
        """Holds its checkpoint, and then its vectors."""
        return self.trained / self.run.id

    @property
    def progress_file(self) -> Path:
        return self.store / "progress"

    @property
    def record_path(self) -> Path:
        return Record.place(self.results, self.run.id)

    def record(self) -> Record | None:
        return Record.read(self.record_path) if self.record_path.is_file() else None

    @property
    def vocabulary(self) -> dict[str, Any]:
        return {"source": self.words.source, "hash": self.words.hash}

    def failure(self, error: str, status: Status = "failed") -> Record:
        """Its Record. One that had finished stays so, with the scores that it had."""
        record = self.record()
        if record and record.status == "finished":
            return dataclasses.replace(record, error=error)
        return Record(
            path=self.record_path,
            run=self.run,
            status=status,
            error=error,
            vocabulary=self.vocabulary,
        )

    def work(self) -> Literal["done", "score", "resume", "train"]:
        record = self.record()
        if record and self.is_met_by(record):
            return "done"
        if self.run.vectors or (
            (self.store / native.FILE_NAME).is_file() and not self._lacks_curve(record)
        ):
            return "score"
        return "resume" if any(self.store.glob("*/checkpoint-*")) else "train"

    def unscored(self, record: Record) -> Sequence[Column]:
        keys = {name: score["key"] for name, score in record.scores.items()}
        return [c for c in self.columns if keys.get(c.name) != c.key(self.words)]

    def is_met_by(self, record: Record) -> bool:
        if record.status == "finished":
            has_neighbours = record.neighbours.keys() >= set(self.neighbours)
            return has_neighbours and not (self.unscored(record) or self._lacks_curve(record))
        if record.status == "stopped":
            return record.stopping_rule == self.stopping_rule
        if record.status == "failed":  # The same task would give the same NaN again.
            return (
                self.needs_number
                and self.columns[0] not in self.unscored(record)
                and record.scores[self.columns[0].name]["value"] is None
            )
        return True

    def _lacks_curve(self, record: Record | None) -> bool:
        """A task that is added later goes without a curve, rather than cost a second training."""
        if record is None or record.status != "finished":
            return bool(self.curve)
        return bool(self.curve and record.losses) and record.curve != self.curve
