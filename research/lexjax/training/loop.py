"""The one training loop."""

import contextlib
import itertools
import math
import operator
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from threadpoolctl import threadpool_limits

from lexjax.threads import map_ahead
from lexjax.training.hardware import readers
from lexjax.training.method import Plan, PyTree
from lexjax.training.part import initial_state
from lexjax.training.teams import MeshTeam, ThreadTeam


class Snapshot(NamedTuple):
    """A run between two rounds. With the plan and the seed, it is all that going on needs."""

    state: PyTree
    round: int = 0
    steps: int = 0
    loss: float = math.nan
    """The mean over the last round: infinite if it overflowed, NaN if it measured nothing."""


def first_snapshot(plan: Plan, seed: int) -> Snapshot:
    return Snapshot(_initial_state(plan.method, plan.data, np.uint32(seed)))


def train_rounds(
    plans: Sequence[Plan], seeds: Sequence[int], starts: Sequence[Snapshot]
) -> Iterator[list[Snapshot]]:
    """Trains runs of one shape from one round on, and yields their snapshots after every round.

    Several runs train together under `vmap`. The next round may reuse a snapshot's memory, and
    the first that of `starts`, so copy a state (`jax.device_get`) to keep it.
    """
    plan, together = plans[0], len(plans) > 1
    team = MeshTeam(plan) if plan.mesh else ThreadTeam(plan, together)
    stack: Callable[[Sequence[PyTree]], PyTree] = _stack if together else operator.itemgetter(0)
    method, data, traced_seeds, state = (
        stack(team.place(trees))
        for trees in (
            [plan.method for plan in plans],
            [plan.data for plan in plans],
            list(map(np.uint32, seeds)),
            [start.state for start in starts],
        )
    )
    steps = np.array([start.steps for start in starts])

    def read(job: tuple[int, int, tuple[Plan, int]]) -> PyTree:
        round, replica, (plan, seed) = job
        return team.send(plan.read(seed, round * plan.replicas + replica), replica)

    rounds = range(starts[0].round, plan.rounds)
    del starts  # Under vmap or on a mesh, they are a spare copy of the state.
    jobs = itertools.product(rounds, team.replicas, zip(plans, seeds, strict=True))
    with (
        contextlib.closing(team),
        contextlib.closing(map_ahead(read, jobs, readers())) as parts,
        threadpool_limits(1, "blas"),  # After a merge's LAPACK call, idle threads would spin.
    ):
        for round in rounds:
            dealt = [stack([next(parts) for _ in plans]) for _ in team.replicas]
            state, losses, counts = team.train(method, state, data, dealt, traced_seeds, round)
            losses, counts = jax.device_get((losses, counts))
            totals, examples = np.sum(losses, axis=0, dtype=np.float64).reshape(2, -1).tolist()
            steps = steps + np.sum(counts, axis=0)
            states = _unstack(state) if together else (team.local(state),)
            yield [
                Snapshot(own, round + 1, int(taken), _mean(total, count))
                for own, taken, total, count in zip(states, steps, totals, examples, strict=True)
            ]
        jax.block_until_ready(state)


def _mean(total: float, examples: float) -> float:
    if not math.isfinite(total):
        return math.inf
    return total / examples if examples else math.nan


_initial_state = jax.jit(initial_state)


@jax.jit
def _stack(trees: Sequence[PyTree]) -> PyTree:
    return jax.tree.map(lambda *leaves: jnp.stack(leaves), *trees)


@jax.jit
def _unstack(tree: PyTree) -> tuple[PyTree, ...]:
    leaves, structure = jax.tree.flatten(tree)
    return tuple(jax.tree.unflatten(structure, own) for own in zip(*leaves, strict=True))
