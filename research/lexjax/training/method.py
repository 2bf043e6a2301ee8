"""What the loop asks of a method."""

import abc
import dataclasses
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import jax
import numpy as np
from jaxtyping import Array, Float, Int, PRNGKeyArray

from lexjax.corpus.corpus import Corpus
from lexjax.settings import Settings
from lexjax.training.hardware import Hardware

PyTree = Any


class Loss(NamedTuple):
    """A sum of losses, and how many examples it covers. A step may measure only a few."""

    total: Float[Array, ""]
    examples: Float[Array, ""]


@dataclasses.dataclass(frozen=True, eq=False)
class Plan:
    """A method made ready for one corpus. Any number of seeds can train from it.

    Training is cut into `rounds`. In a round, each replica runs one compiled call on its own part
    of the data, and then the replicas are merged.
    """

    method: "Method"
    """With every automatic setting filled in."""
    data: PyTree
    """Arrays that stay on the device for the whole run."""
    read: Callable[[int, int], PyTree]
    """Given the seed and `round * replicas + replica`, that part of the data, always one shape."""
    rounds: int
    words: int
    """Corpus tokens times epochs, for the progress bar."""
    loss_ceiling: float
    """A round with a higher mean loss has diverged."""
    replicas: int = 1
    merge_shares: PyTree = None
    """For each array of the state, how much of the replicas' summed change to keep."""
    derived: Mapping[str, float] = dataclasses.field(default_factory=dict)
    """Values worked out from the settings, to be recorded beside them."""


class Method(Settings, abc.ABC):
    """Settings with pure functions. A subclass is a frozen dataclass, and becomes a pytree.

    Its leaves are the fields marked `traced`; all other fields are static under `jit`.
    """

    def __init_subclass__(cls) -> None:
        def names(traced: bool) -> list[str]:
            fields = dataclasses.fields(cls)
            return [field.name for field in fields if field.metadata.get("traced", False) == traced]

        def flatten(method: Method) -> tuple[tuple[Any, ...], tuple[Any, ...]]:
            leaves, static = (tuple(getattr(method, n) for n in names(t)) for t in (True, False))
            return leaves, static

        def unflatten(static: tuple[Any, ...], leaves: tuple[Any, ...]) -> Method:
            method = object.__new__(cls)  # Skips the checks, which tracers would fail.
            vars(method).update(zip(names(True) + names(False), (*leaves, *static), strict=True))
            return method

        jax.tree_util.register_pytree_node(cls, flatten, unflatten)

    @abc.abstractmethod
    def prepare(self, corpus: Corpus, hardware: Hardware) -> Plan:
        """All the work that is done on the host."""

    @abc.abstractmethod
    def init(self, data: PyTree, *, key: PRNGKeyArray) -> PyTree:
        """The state before training: everything that steps change."""

    @abc.abstractmethod
    def sample(
        self, part: PyTree, data: PyTree, *, key: PRNGKeyArray
    ) -> tuple[PyTree, Int[Array, ""]]:
        """Makes all of a round's random choices, from what `Plan.read` gave.

        Returns batches stacked along the first axis, and how many of them to train on. Under
        `vmap` all trials take as many steps as the longest, so the rest must change nothing.
        """

    @abc.abstractmethod
    def step(
        self, state: PyTree, batch: PyTree, data: PyTree, progress: Float[Array, ""]
    ) -> tuple[PyTree, Loss]:
        """Trains on one batch. `progress` runs from 0 to 1 over the whole run."""

    @abc.abstractmethod
    def export(self, state: PyTree) -> Float[np.ndarray, "vocab dim"]:
        """One vector for each word of the vocabulary."""
