"""One run on several hosts, through `jax.distributed`."""

from typing import Any

import jax
import numpy as np

from lexjax import fingerprint
from lexjax.errors import InputError


def join(coordinator: str, hosts: int | None, host: int | None) -> bool:
    """Waits for the other hosts, and says whether this is the first.

    The coordinator listens at the given address only. With "auto", JAX asks the cluster.
    """
    address = None if coordinator == "auto" else coordinator
    jax.config.update("jax_enable_preemption_service", False)  # It would swallow SIGTERM.
    try:
        jax.distributed.initialize(
            address,
            hosts,
            host,
            coordinator_bind_address=address,
            # Under Slurm, JAX would otherwise give each process only one of its host's GPUs.
            cluster_detection_method=None if hosts is None else "deactivate",
        )
    except (ValueError, TypeError) as error:
        raise InputError(
            f"The hosts cannot meet ({error}). Give coordinator as HOST:PORT, how many hosts there "
            "are, and this host's number from 0."
        ) from error
    wait()  # The first meeting has a short time limit, so it comes before any long work.
    return jax.process_index() == 0


def wait() -> None:
    """Until all hosts are here. One that left early would soon take the others down."""
    check_agreement(None)


def check_agreement(values: Any) -> None:
    """Hosts that differed would train on nonsense, or wait for each other for ever."""
    from jax.experimental import multihost_utils

    own = np.frombuffer(fingerprint.of_values(values).encode(), np.uint8)
    if (multihost_utils.process_allgather(own) != own).any():
        raise InputError(
            "The hosts differ in their settings, seed, corpus, code or checkpoint. Run one command "
            "on all. To go on from a checkpoint, they must all see its folder in LEXJAX_CACHE."
        )
