"""A run between two rounds, on disk."""

import json
import time
import warnings
from pathlib import Path
from typing import Any

import jax
import numpy as np
import safetensors.numpy

from lexjax import fingerprint
from lexjax.files import check_version, replacing
from lexjax.training.loop import Snapshot

FORMAT_VERSION = 1
_WORK_PER_WRITE = 50  # So that writing takes at most 2% of a run.


class Checkpoint:
    """A file named after all that decides the run, so that no other run reads or replaces it."""

    def __init__(self, folder: Path, identity: Any, seconds: float) -> None:
        self.path = folder / f"checkpoint-{fingerprint.of_values(identity)}.safetensors"
        self._seconds = seconds
        self._due = time.monotonic() + seconds

    def read(self, fresh: Snapshot) -> tuple[Snapshot, Any] | None:
        """The snapshot and the notes, if there are any. `fresh` gives the state's structure."""
        blank, structure = jax.tree.flatten(fresh.state)
        try:
            with safetensors.safe_open(self.path, "numpy") as stored:
                header = json.loads(stored.metadata()["lexjax"])
                check_version(self.path, header["format_version"], FORMAT_VERSION)
                leaves = [stored.get_tensor(str(n)) for n in range(len(blank))]
        except FileNotFoundError:
            return None
        except safetensors.SafetensorError as error:
            warnings.warn(f"{self.path} is damaged ({error}). Starting again.", stacklevel=2)
            return None
        return Snapshot(jax.tree.unflatten(structure, leaves), *header["counters"]), header["notes"]

    def write_if_due(self, snapshot: Snapshot, notes: Any) -> None:
        started = time.monotonic()
        if started < self._due:
            return
        leaves = jax.device_get(jax.tree.leaves(snapshot.state))
        header = {"format_version": FORMAT_VERSION, "counters": snapshot[1:], "notes": notes}
        with replacing(self.path) as partial:
            tensors = {str(n): np.asarray(leaf, order="C") for n, leaf in enumerate(leaves)}
            safetensors.numpy.save_file(tensors, partial, {"lexjax": json.dumps(header)})
        now = time.monotonic()
        self._due = now + max(
            self._seconds, _WORK_PER_WRITE * (now - started) * bool(self._seconds)
        )

    def delete(self) -> None:
        """With any half-written copies that a killed process left."""
        for path in self.path.parent.glob(f"*{self.path.name}"):
            path.unlink(missing_ok=True)
