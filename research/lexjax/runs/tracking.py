"""Logging to wandb, which happens only when it is asked for."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

from lexjax.errors import InputError
from lexjax.extras import require
from lexjax.runs.record import Record
from lexjax.runs.run import Run


class Tracker(NamedTuple):
    """Where logs go. Under `wandb agent`, the agent says that."""

    entity: str | None = None
    project: str | None = None
    group: str | None = None

    @classmethod
    def of(cls, project: str, group: str) -> Self:
        require("wandb", "wandb")
        entity, _, project = project.rpartition("/")
        return cls(entity or None, project or None, group or None)

    def start(self, run: Run) -> "Log":
        sources = {"method": run.method, "vectors": run.vectors, "corpus": run.corpus}
        config = {name: value for name, value in sources.items() if value}
        config |= run.corpus_settings | run.settings | run.given
        return Log(self._open(run.id, "run", config | {"seed": run.seed, "devices": run.devices}))

    def log_table(self, lines: Sequence[Sequence[Any]]) -> None:
        """The first line holds the headings."""
        with self._open(f"{self.group} table", "table", {}) as run:
            import wandb

            run.log({"table": wandb.Table(list(lines[0]), list(map(list, lines[1:])))})

    def _open(self, name: str, job_type: str, config: dict[str, Any]) -> Any:
        os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
        import wandb

        # Left to itself the client also sends the terminal's output, the host, paths and packages.
        settings = wandb.Settings(
            console="off",
            disable_git=True,
            host="lexjax",
            save_code=False,
            silent=True,
            x_disable_meta=True,
            x_disable_stats=True,
            x_save_requirements=False,
        )
        try:
            return wandb.init(
                **self._asdict(),
                name=name,
                job_type=job_type,
                config=config,
                settings=settings,
                reinit="create_new",
            )
        except wandb.Error as error:
            raise InputError(
                f"wandb cannot start ({error}). Run `wandb login`, or set WANDB_MODE=offline."
            ) from error


class Log:
    """One run's log. Each task is logged once for each point of its curve."""

    def __init__(self, run: Any) -> None:
        self._run, self._progress = run, 0.0
        run.define_metric("*", step_metric="progress")

    def curves(self, curves: Mapping[str, Sequence[Sequence[Any]]]) -> None:
        """Logs the points that are new."""
        points: dict[float, dict[str, float]] = {}
        for task, curve in curves.items():
            for progress, value in curve:
                if progress > self._progress and value is not None:
                    points.setdefault(progress, {})[task] = value
        for self._progress, values in sorted(points.items()):
            self._run.log({"progress": self._progress, **values})

    def finish(self, record: Record) -> None:
        for progress, loss in record.losses:
            self._run.log({"progress": progress, "loss": loss})
        if record.status in ("finished", "stopped"):
            scores = record.scores.items()
            self.curves({task: s.get("curve", [[1.0, s["value"]]]) for task, s in scores})
        self._run.config.update({"chosen": record.chosen, "derived": record.derived})
        self._run.summary.update(
            {"status": record.status, "error": record.error, "seconds": record.seconds}
        )
        self._run.finish(exit_code=int(record.error is not None))
