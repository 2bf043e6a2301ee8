"""Carrying out one order, from its checkpoint or stored vectors to its Record."""

import contextlib
import dataclasses
import functools
import json
import platform
import shutil
import time
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from lexjax import fingerprint
from lexjax.corpus.corpus import Corpus
from lexjax.errors import DivergedError, InputError, LexjaxError, naming_memory
from lexjax.models.loading import load
from lexjax.runs.kinds import Kind
from lexjax.runs.order import Curve, Order
from lexjax.runs.record import Record, Status, coarse
from lexjax.runs.scoring import score
from lexjax.vectors.matrices import values_of
from lexjax.vectors.vectors import Vectors

if TYPE_CHECKING:
    from lexjax.training.ongoing import Training

_NEIGHBOURS = 6
_corpus = functools.lru_cache(maxsize=2)(Corpus.open)


class Attempt:
    """It is over once its Record is written. If `begin` leaves a `training`, advance that."""

    def __init__(self, order: Order) -> None:
        self.order = order
        self.training: Training | None = None
        self._log = order.tracker.start(order.run) if order.tracker else None
        self._shown, self.is_over = -1, False

    def begin(self) -> None:
        """It may begin again, from its checkpoint."""
        order = self.order
        if order.work() == "score":
            self._finish(load(order.run.vectors or order.store), is_new=False)
        else:
            self._begin()

    def _begin(self) -> None:
        # Scoring stored vectors needs no JAX.
        from lexjax.training.hardware import Hardware
        from lexjax.training.method import ClosedForm
        from lexjax.training.ongoing import Training
        from lexjax.training.train import solve

        order, run = self.order, self.order.run
        assert run.method and order.corpus
        method = _loaded(Kind(run.method), run.code)(**run.settings | order.automatic)
        corpus, hardware = _corpus(order.corpus), Hardware.find(run.devices)
        if isinstance(method, ClosedForm):
            self._finish(solve(method, corpus, run.seed, hardware))
            return
        self.training = Training(
            method, corpus, run.seed, hardware, None, self._checkpoints, order.checkpoint_seconds
        )

    @property
    def _checkpoints(self) -> Path:
        """A checkpoint holds the curves so far, so each number of points has its own."""
        return self.order.store / f"curve-{self.order.curve}"

    def after_round(self) -> None:
        order, training = self.order, self.training
        assert training
        training.check()
        if training.progress == 1:
            self._finish(training.vectors())
            return
        done, rounds = training.snapshot.round, training.plan.rounds
        if done * order.curve // rounds > (done - 1) * order.curve // rounds:
            vectors = training.vectors()
            for name, scored in score(vectors, order.columns, order.words).items():
                curve = training.history.notes.setdefault(scored.summary["key"] + name, [])
                curve.append([training.progress, scored.summary["value"]])
            if self._log:
                self._log.curves(self._curves())
            if order.should_stop and order.should_stop(self._curves()[order.columns[0].name]):
                self._finish(vectors, status="stopped")
                return
        training.save_if_due()
        if (percent := 100 * done // rounds) > self._shown:
            self._shown = percent
            order.progress_file.write_text(str(percent))

    def _curves(self) -> dict[str, Curve]:
        notes = self.training.history.notes if self.training else {}
        return {c.name: notes.get(c.key(self.order.words) + c.name, []) for c in self.order.columns}

    def _finish(self, vectors: Vectors, status: Status = "finished", is_new: bool = True) -> None:
        order, started = self.order, time.perf_counter()
        record = self._record_for(vectors)
        wanted = order.columns if is_new else order.unscored(record)
        curves, arrays = self._curves(), {}
        for name, (summary, outcomes, influences) in score(vectors, wanted, order.words).items():
            if self.training and order.curve:
                last = [[1.0, summary["value"]]] if status == "finished" else []
                summary |= {"curve": curves[name] + last}
            record.scores[name] = summary
            arrays[f"{summary['key']}.outcomes"] = outcomes.astype(np.float32)
            arrays[f"{summary['key']}.influences"] = coarse(influences)
        for word in order.neighbours:
            has_direction = word in vectors and vectors[word].any()
            found = vectors.most_similar(word, topn=_NEIGHBOURS) if has_direction else []
            record.neighbours[word] = [neighbour for neighbour, _ in found]
        record.status, record.error, first = status, None, order.columns[0].name
        record.curve = order.curve if is_new else record.curve
        record.stopping_rule = order.stopping_rule if status == "stopped" else None
        if order.needs_number and record.scores[first]["value"] is None:
            record.status, record.error = "failed", f"Its score on {first} is NaN."
        record.seconds["scoring"] = round(time.perf_counter() - started, 3)
        is_worth_keeping = order.is_worth_keeping or (lambda _: True)
        if is_new and status == "finished" and is_worth_keeping(record.value(first)):
            vectors.save(order.store)
        self._conclude(record, arrays)

    def _record_for(self, vectors: Vectors) -> Record:
        """It keeps its earlier scores if they are of these very vectors, on this word list."""
        order, info = self.order, {} if self.order.run.vectors else vectors.info
        vectors_hash = fingerprint.of_arrays([values_of(vectors.matrix)])
        earlier = order.record()
        if earlier and earlier.vectors_hash == vectors_hash:
            scores = earlier.scores if earlier.vocabulary["hash"] == order.words.hash else {}
            return dataclasses.replace(
                earlier, run=order.run, vocabulary=order.vocabulary, scores=scores
            )
        used = json.loads(json.dumps(info.get("settings", {})))
        return Record(
            path=order.record_path,
            run=order.run,
            chosen={k: v for k, v in used.items() if v != order.run.settings[k]},
            derived=info.get("derived", {}),
            measures=info.get("measures", {}),
            hardware=info.get("hardware", {}) | {k: info[k] for k in info.keys() & {"together"}},
            versions=info.get("versions", {}) | {"python": platform.python_version()},
            seconds={k: round(v, 3) for k, v in vectors.info.get("seconds", {}).items()},
            losses=info.get("losses", []),
            vectors_hash=vectors_hash,
            vocabulary=order.vocabulary,
        )

    def _conclude(self, record: Record, arrays: dict[str, Any]) -> None:
        record.write(arrays)
        self.training, self.is_over = None, True
        if record.status == "diverged" or arrays:
            shutil.rmtree(self._checkpoints, ignore_errors=True)
        self.order.progress_file.unlink(missing_ok=True)
        log, self._log = self._log, None
        if log:
            log.finish(record)

    @contextlib.contextmanager
    def recording_failure(self) -> Iterator[None]:
        try:
            with naming_memory():
                yield
        except Exception as error:
            is_expected = isinstance(error, LexjaxError | OSError)
            if not is_expected:
                traceback.print_exc()
            message = str(error) if is_expected else f"{type(error).__name__}: {error}"
            status: Status = "diverged" if isinstance(error, DivergedError) else "failed"
            self._conclude(self.order.failure(message, status), {})


@functools.cache
def _loaded(kind: Kind, code: str) -> Any:
    """The method's class. Once a process has it, later edits to its files do not matter."""
    if kind.code() != code:
        raise InputError(
            f"The code of {kind.name} changed after the work was planned. Run it again."
        )
    return kind.reload()
