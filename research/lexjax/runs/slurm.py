"""Jobs as a Slurm array, through submitit."""

import os
import subprocess
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import submitit

from lexjax.errors import InputError
from lexjax.files import cache_folder, compiled_folder
from lexjax.runs.job import Job, carry_out
from lexjax.runs.launchers import POLL_SECONDS, Ended, Launcher

_ARRAY_SIZE = 1000  # Slurm's default limit.
_SECONDS_BETWEEN_QUERIES = 15
_DEFAULTS = {"time": "240", "mem": "8G"}


class _Requeued(submitit.helpers.Checkpointable):
    """After pre-emption or a time-out it is queued again, and goes on from its checkpoints."""

    def __call__(self, job: Job) -> None:
        carry_out(job)


def _absent(ids: Iterable[str]) -> set[str]:
    """submitit would ask sacct, which a cluster without accounting cannot answer."""
    command = ["squeue", "--me", "--all", "--array", "--noheader", "--format=%i"]
    queue = subprocess.run(command, capture_output=True, text=True)
    return set() if queue.returncode else set(ids) - set(queue.stdout.split())


class Slurm(Launcher):
    """`options` are those of sbatch, without the dashes."""

    cluster = "slurm"

    def __init__(self, workers: int | None, cores_each: int, options: Mapping[str, Any]) -> None:
        super().__init__(workers, cores_each)
        self._options = {**_DEFAULTS, **options}
        if self._options.keys() & {"mem-per-cpu", "mem-per-gpu"} and "mem" not in options:
            del self._options["mem"]
        for name, unit in {"time": "whole minutes", "cpus-per-task": "a whole number"}.items():
            if not str(value := self._options.get(name, 1)).isdigit():
                raise InputError(f"{name}={value} cannot be used. Give {unit}.")
        self._running: dict[Any, Job] = {}

    @property
    def slots(self) -> int:
        return self.workers or 32

    @property
    def on_accelerator(self) -> bool:
        has_gpus = any(option.startswith("gpus") for option in self._options)
        return has_gpus or "gpu" in str(self._options.get("gres"))

    def launch(self, jobs: Sequence[Job]) -> Iterator[Ended | None]:
        for first in range(0, len(jobs), _ARRAY_SIZE):
            array = jobs[first : first + _ARRAY_SIZE]
            self._running = dict(zip(self._submit(array), array, strict=True))
            yield from self._follow()

    def _follow(self) -> Iterator[Ended | None]:
        """A job is lost once it has been out of the queue for a while and has left no result."""
        asked, missed, lost = time.monotonic(), set[str](), set[str]()
        while self._running:
            yield None
            time.sleep(POLL_SECONDS)
            if self.cluster == "slurm" and time.monotonic() > asked + _SECONDS_BETWEEN_QUERIES:
                asked, absent = time.monotonic(), _absent(task.job_id for task in self._running)
                missed, lost = absent, absent & missed
            for task in list(self._running):
                has_result = task.paths.result_pickle.exists()
                if has_result and not task.exception():
                    yield self._running.pop(task), None
                elif has_result or task.job_id in lost:
                    why = f"Slurm job {task.job_id} ended early. Its log is {task.paths.stderr}."
                    yield self._running.pop(task), why

    def _submit(self, jobs: Sequence[Job]) -> list[Any]:
        try:
            executor = submitit.AutoExecutor(
                cache_folder() / "slurm", self.cluster, slurm_max_num_timeout=100
            )
            executor.update_parameters(**self.parameters())
            return executor.map_array(_Requeued(), jobs)
        except RuntimeError as error:
            raise InputError(
                f"Slurm did not take the jobs ({str(error).strip():.300}). Run this where sbatch "
                "works, and check the options after --slurm."
            ) from error

    def parameters(self) -> dict[str, Any]:
        """For submitit."""
        options, variables = dict(self._options), self.thread_limits()
        if Path(os.environ.get("JAX_COMPILATION_CACHE_DIR", "")).parent == compiled_folder():
            variables["JAX_ENABLE_COMPILATION_CACHE"] = "false"  # It is for this machine.
        parameters = {
            "name": options.pop("job-name", "lexjax"),
            "timeout_min": int(options.pop("time")),
            "slurm_array_parallelism": self.slots,
            "slurm_setup": [f"export {k}={v}" for k, v in variables.items()],
        }
        if "cpus-per-gpu" not in options:  # sbatch takes one or the other.
            cores = int(options.pop("cpus-per-task", self.cores_each))
            # In Slurm 22.05 and 23.02, srun does not inherit it.
            parameters |= {"cpus_per_task": cores, "slurm_srun_args": [f"--cpus-per-task={cores}"]}
        requeue = {} if "no-requeue" in options else {"requeue": True}
        return parameters | {"slurm_additional_parameters": requeue | options}

    def close(self) -> None:
        while self._running:
            self._running.popitem()[0].cancel(check=False)
