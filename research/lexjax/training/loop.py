"""The one training loop."""

import contextlib
import functools
import itertools
import math
import operator
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int, PRNGKeyArray

from lexjax.threads import map_ahead
from lexjax.training.chance import fold_in, seeded
from lexjax.training.hardware import readers
from lexjax.training.method import Loss, Method, Plan, PyTree


class Snapshot(NamedTuple):
    """A run between two rounds. With the plan and the seed, it is all that going on needs."""

    state: PyTree
    round: int = 0
    steps: int = 0
    loss: float = math.nan
    """The mean over the last round: infinite if it overflowed, NaN if it measured nothing."""


def initial_state(method: Method, data: PyTree, seed: Int[Array, ""]) -> PyTree:
    return method.init(data, key=_key(seed, 0))


def train_part(
    method: Method,
    state: PyTree,
    data: PyTree,
    part: PyTree,
    seed: Int[Array, ""],
    number: Int[Array, ""],
    span: Float[Array, "2"],
) -> tuple[PyTree, Loss, Int[Array, ""]]:
    """Samples from part `number` and trains on it, as progress runs over `span`.

    Pure, and all on the device: under `vmap` it trains several seeds or settings at once.
    """
    batches, steps = method.sample(part, data, key=_key(seed, number + 1))

    def step(index: Int[Array, ""], carry: tuple[PyTree, Loss]) -> tuple[PyTree, Loss]:
        state, so_far = carry
        # Without the barrier XLA starts a dozen tiny operations at once, on several threads.
        batch = jax.lax.optimization_barrier(jax.tree.map(lambda x: x[index], batches))
        progress = span[0] + (span[1] - span[0]) * index / jnp.maximum(steps, 1)
        state, loss = method.step(state, batch, data, progress)
        return state, jax.tree.map(jnp.add, so_far, loss)

    nothing = Loss(jnp.float32(0), jnp.float32(0))
    state, loss = jax.lax.fori_loop(0, _longest(steps), step, (state, nothing))
    return state, loss, steps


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
    stack: Callable[[Sequence[PyTree]], PyTree] = _stack if together else operator.itemgetter(0)
    method, data, traced_seeds, state = (
        stack(jax.device_put(trees))
        for trees in (
            [plan.method for plan in plans],
            [plan.data for plan in plans],
            list(map(np.uint32, seeds)),
            [start.state for start in starts],
        )
    )
    steps = np.array([start.steps for start in starts])
    merges = plan.replicas > 1 or plan.always_merge
    copies = [_copy(None, state) for _ in range(plan.replicas)] if merges else []
    train, merge = _compiled(together, one_core=plan.replicas > 1)

    def read(job: tuple[int, tuple[Plan, int]]) -> PyTree:
        number, (plan, seed) = job
        return jax.device_put(plan.read(seed, number))

    def train_replica(round: int, replica: int, part: PyTree) -> tuple[PyTree, Loss, Array]:
        own = _copy(copies[replica], state) if copies else state
        number = np.uint32(round * plan.replicas + replica)
        span = np.array([round, round + 1], np.float32) / plan.rounds
        return jax.block_until_ready(train(method, own, data, part, traced_seeds, number, span))

    numbers = range(starts[0].round * plan.replicas, plan.rounds * plan.replicas)
    parts = map_ahead(read, itertools.product(numbers, zip(plans, seeds, strict=True)), readers())
    # Threads, not a collective: replicas meet only here on the host, so none can deadlock.
    with ThreadPoolExecutor(plan.replicas) as pool, contextlib.closing(parts):
        for round in range(starts[0].round, plan.rounds):
            dealt = [stack([next(parts) for _ in plans]) for _ in range(plan.replicas)]
            results = pool.map(functools.partial(train_replica, round), itertools.count(), dealt)
            states, losses, counts = zip(*results, strict=True)
            if copies:
                state = merge(method, state, states, data, np.float32(round / plan.rounds))
                copies = list(states)
            else:
                (state,) = states
            losses, counts = jax.device_get((losses, counts))
            totals, examples = np.sum(losses, axis=0, dtype=np.float64).reshape(2, -1).tolist()
            steps = steps + np.sum(counts, axis=0)
            states = _unstack(state) if together else (state,)
            yield [
                Snapshot(own, round + 1, int(taken), _mean(total, count))
                for own, taken, total, count in zip(states, steps, totals, examples, strict=True)
            ]


def _mean(total: float, examples: float) -> float:
    if not math.isfinite(total):
        return math.inf
    return total / examples if examples else math.nan


def _key(seed: Int[Array, ""], number: int | Int[Array, ""]) -> PRNGKeyArray:
    return fold_in(seeded(seed), number)


@jax.custom_batching.custom_vmap
def _longest(steps: Int[Array, ""]) -> Int[Array, ""]:
    """Under `vmap`, the most steps of any trial. Unequal loops would copy the state every step."""
    return steps


_longest.def_vmap(lambda _size, _batched, steps: (_longest(steps.max(axis=0)), False))

_initial_state = jax.jit(initial_state)


@functools.cache
def _compiled(together: bool, one_core: bool) -> tuple[Callable[..., Any], Callable[..., Any]]:
    """`train_part` and `merge`."""

    def merge(method: Method, *arguments: Any) -> PyTree:
        return method.merge(*arguments)

    train: Callable[..., Any] = train_part
    if together:
        train = jax.vmap(train, (0, 0, 0, 0, 0, None, None))
        merge = jax.vmap(merge, (0, 0, 0, 0, None))
    # Replicas already fill the cores, so spreading one's operations over them only adds waiting.
    options = {"xla_disable_hlo_passes": "cpu-parallel-task-assigner"} if one_core else None
    train = jax.jit(train, donate_argnums=1, compiler_options=options)
    return train, jax.jit(merge, donate_argnums=1)


@jax.jit
def _stack(trees: Sequence[PyTree]) -> PyTree:
    return jax.tree.map(lambda *leaves: jnp.stack(leaves), *trees)


@jax.jit
def _unstack(tree: PyTree) -> tuple[PyTree, ...]:
    leaves, structure = jax.tree.flatten(tree)
    return tuple(jax.tree.unflatten(structure, own) for own in zip(*leaves, strict=True))


@functools.partial(jax.jit, donate_argnames="into", keep_unused=True)
def _copy(into: PyTree, state: PyTree) -> PyTree:
    del into  # Only its memory is wanted: fresh pages cost more than the copy does.
    return jax.tree.map(jnp.copy, state)
