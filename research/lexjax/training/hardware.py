"""What a run trains on."""

import dataclasses
import os
from typing import Self

import jax

from lexjax.errors import InputError
from lexjax.settings import check_range

MAX_DEVICES = 64
_MOST_CORES_BY_DEFAULT = 4
_FEWEST_MERGES_PER_REPLICA = 32  # The more replicas, the further they drift apart between merges.


@dataclasses.dataclass(frozen=True)
class Hardware:
    """JAX's default device. On CPU, `devices` counts cores, each of which trains a replica."""

    platform: str
    kind: str
    devices: int
    automatic: bool
    """Whether `devices` is only an offer, of which a small job may take less."""

    @classmethod
    def find(cls, devices: int | None = None) -> Self:
        device = jax.devices()[0]
        on_cpu = device.platform == "cpu"
        if devices is None:
            offered = min(_usable_cores(), _MOST_CORES_BY_DEFAULT) if on_cpu else 1
            return cls(device.platform, device.device_kind, offered, automatic=True)
        check_range("devices", devices, 1, MAX_DEVICES)
        if devices > 1 and not on_cpu:
            raise InputError(f"devices={devices}, but a run uses one {device.platform}. Give 1.")
        return cls(device.platform, device.device_kind, devices, automatic=False)

    @property
    def batch_size(self) -> int:
        """Tokens a step: few enough to stay in a core's cache, or enough to fill an accelerator."""
        return 512 if self.platform == "cpu" else 16_384

    def split_work(self, words: int, vocab: int, batch_size: int) -> tuple[int, int]:
        """How many replicas train on `words` tokens, and for how many rounds."""
        # A merge reads whole tables, so a part must be long beside the vocabulary to be worth one.
        part = min(max(8 * vocab, 128 * batch_size, 1 << 15), 1 << 23)
        replicas = self.devices
        if self.automatic:
            replicas = max(1, min(replicas, words // (_FEWEST_MERGES_PER_REPLICA * part)))
        rounds = -(-words // (part * replicas))
        if replicas == 1:
            return replicas, rounds
        return replicas, max(rounds, _FEWEST_MERGES_PER_REPLICA * replicas)


def _usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):  # Honours what a scheduler such as Slurm has granted.
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
