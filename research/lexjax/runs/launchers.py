"""Where jobs run: in local processes, one for each core or GPU, or as a Slurm job array."""

import abc
import functools
import importlib.metadata
import importlib.util
import os
import signal
import subprocess
import sys
import threading
import time
import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any

import psutil

from lexjax.runs.job import Job, carry_out
from lexjax.threads import usable_cores

POLL_SECONDS = 0.5
_BYTES_PER_WORKER = 2e9
Ended = tuple[Job, str | None]
"""A job, and why its process was lost, if it was."""


class Launcher(abc.ABC):
    def __init__(self, workers: int | None, cores_each: int) -> None:
        self.workers, self.cores_each = workers, cores_each

    @property
    @abc.abstractmethod
    def slots(self) -> int:
        """How many jobs run at once."""

    @property
    @abc.abstractmethod
    def on_accelerator(self) -> bool: ...

    @abc.abstractmethod
    def launch(self, jobs: Sequence[Job]) -> Iterator[Ended | None]:
        """Yields each job as it ends, and None from time to time."""

    @abc.abstractmethod
    def close(self) -> None:
        """Stops whatever still runs."""

    def thread_limits(self) -> dict[str, str]:
        """The order of a threaded sum depends on the number of threads, and so do its bits."""
        names = ("PJRT_NPROC", "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS")
        return {} if self.on_accelerator else dict.fromkeys(names, str(self.cores_each))


class InProcess(Launcher):
    """For a debugger."""

    slots = 1

    @property
    def on_accelerator(self) -> bool:
        import jax

        return jax.default_backend() != "cpu"

    def launch(self, jobs: Sequence[Job]) -> Iterator[Ended | None]:
        for job in jobs:
            carry_out(job)
            yield job, None

    def close(self) -> None: ...


class Processes(Launcher):
    """Each process lasts for many jobs, which share its imports and compiled steps."""

    def __init__(self, workers: int | None, cores_each: int) -> None:
        super().__init__(workers, cores_each)
        self._pools: dict[int, Any] = {}  # One for each slot, so that a crash loses one job.

    @functools.cached_property
    def _accelerators(self) -> list[dict[str, str]]:
        """For each worker, the variables that give it as many as its runs use."""
        has_plugin = importlib.metadata.entry_points(group="jax_plugins")
        if not (has_plugin or importlib.util.find_spec("libtpu")):
            return []
        # Asked of another process, as JAX would hold on to the devices' memory in this one.
        question = "import jax; print(jax.default_backend(), jax.local_device_count())"
        answer = subprocess.run([sys.executable, "-c", question], stdout=subprocess.PIPE, text=True)
        backend, count = answer.stdout.split()[-2:] or ["cpu", "1"]
        if backend != "gpu":
            return [] if backend == "cpu" else [{}]
        visible = os.environ.get("CUDA_VISIBLE_DEVICES") or ",".join(map(str, range(int(count))))
        sharing = {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
        gpus, each = visible.split(",")[: int(count)], self.cores_each
        teams = [
            gpus[first : first + each] for first in range(0, max(1, len(gpus) - each + 1), each)
        ]
        return [{"CUDA_VISIBLE_DEVICES": ",".join(team), **sharing} for team in teams]

    @property
    def on_accelerator(self) -> bool:
        return bool(self._accelerators)

    @functools.cached_property
    def slots(self) -> int:
        fitting = int(psutil.virtual_memory().total // _BYTES_PER_WORKER)
        on_cpu = max(1, min(usable_cores() // self.cores_each, fitting))
        return self.workers or len(self._accelerators) or on_cpu

    def launch(self, jobs: Sequence[Job]) -> Iterator[Ended | None]:
        waiting, free = list(reversed(jobs)), list(reversed(range(self.slots)))
        running: dict[Future[None], tuple[int, Job]] = {}
        while waiting or running:
            while waiting and free:
                slot, job = free.pop(), waiting.pop()
                running[self._pool(slot).submit(carry_out, job)] = slot, job
            yield None
            for future in wait(running, POLL_SECONDS, FIRST_COMPLETED).done:
                slot, job = running.pop(future)
                free.append(slot)
                if error := future.exception():
                    self._pools.pop(slot).shutdown(kill_workers=True)
                yield job, _reason(error) if error else None

    def _pool(self, slot: int) -> Any:
        import loky

        if slot not in self._pools:
            accelerators = self._accelerators or [{}]
            variables = self.thread_limits() | accelerators[slot % len(accelerators)]
            # loky replaces a worker that has grown. A few corpora and compiled steps are no leak.
            variables["LOKY_MAX_MEMORY_LEAK_SIZE"] = str(_BYTES_PER_WORKER)
            warnings.filterwarnings("ignore", "A worker was restarted")
            self._pools[slot] = loky.ProcessPoolExecutor(
                1, env=variables, initializer=_follow, initargs=[os.getpid()]
            )
        return self._pools[slot]

    def close(self) -> None:
        while self._pools:
            self._pools.popitem()[1].shutdown(kill_workers=True)


def _reason(error: BaseException) -> str:
    import loky

    if isinstance(error, loky.BrokenProcessPool):
        return "Its process was killed, perhaps for want of memory. Lower --workers or dim."
    return f"{type(error).__name__}: {error}"


def _follow(parent: int) -> None:
    """Makes a worker end with its parent, even one that is killed outright."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.1)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
