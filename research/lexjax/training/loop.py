"""The one training loop."""

import functools
import math
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int, PRNGKeyArray

from lexjax.errors import DivergedError
from lexjax.training.chance import fold_in, seeded
from lexjax.training.method import Loss, Method, Plan, PyTree


class Snapshot(NamedTuple):
    """A run between two rounds. With the plan and the seed, it is all that going on needs."""

    state: PyTree
    round: int = 0
    steps: int = 0
    loss: float = math.nan
    """The mean over the last round."""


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


def train_rounds(plan: Plan, seed: int, start: Snapshot | None = None) -> Iterator[Snapshot]:
    """Trains from `start`, or from the beginning, and yields after every round.

    The next round reuses a snapshot's memory, so copy its state (`jax.device_get`) to keep it.
    """
    data, traced_seed = jax.device_put(plan.data), np.uint32(seed)
    if start is None:
        start = first_snapshot(plan, seed)
    else:
        start = start._replace(state=jax.tree.map(jnp.array, start.state))
    state, steps = start.state, start.steps
    merges = plan.replicas > 1 or plan.always_merge
    copies = [_copy(None, state) for _ in range(plan.replicas)] if merges else []
    compiled = _compiled_train_part(one_core=plan.replicas > 1)

    def train_replica(round: int, replica: int) -> tuple[PyTree, Loss, Int[Array, ""]]:
        own = _copy(copies[replica], state) if copies else state
        number = round * plan.replicas + replica
        span = np.array([round, round + 1], np.float32) / plan.rounds
        part = plan.read(seed, number)
        return jax.block_until_ready(
            compiled(plan.method, own, data, part, traced_seed, np.uint32(number), span)
        )

    # Threads, not a collective: replicas meet only here on the host, so none can deadlock.
    with ThreadPoolExecutor(plan.replicas) as pool:
        for round in range(start.round, plan.rounds):
            results = pool.map(functools.partial(train_replica, round), range(plan.replicas))
            states, losses, counts = zip(*results, strict=True)
            if copies:
                state = _merge(plan.method, state, states, data, np.float32(round / plan.rounds))
                copies = list(states)
            else:
                (state,) = states
            total, examples = np.array(jax.device_get(losses), np.float64).sum(axis=0).tolist()
            steps += sum(map(int, counts))
            loss = total / examples if examples else math.nan
            if not math.isfinite(total) or loss > plan.loss_ceiling:
                raise diverged(steps, f"the loss is {loss:.3g}")
            yield Snapshot(state, round + 1, steps, loss)


def diverged(steps: int, sign: str) -> DivergedError:
    return DivergedError(
        f"Training diverged by step {steps:,}: {sign}. No vectors were made. Lower learning_rate."
    )


def _key(seed: Int[Array, ""], number: int | Int[Array, ""]) -> PRNGKeyArray:
    return fold_in(seeded(seed), number)


@jax.custom_batching.custom_vmap
def _longest(steps: Int[Array, ""]) -> Int[Array, ""]:
    """Under `vmap`, the most steps of any trial. Unequal loops would copy the state every step."""
    return steps


_longest.def_vmap(lambda _size, _batched, steps: (_longest(steps.max(axis=0)), False))

_initial_state = jax.jit(initial_state)


@functools.cache
def _compiled_train_part(one_core: bool) -> Callable[..., tuple[PyTree, Loss, Array]]:
    # Replicas already fill the cores, so spreading one's operations over them only adds waiting.
    options = {"xla_disable_hlo_passes": "cpu-parallel-task-assigner"} if one_core else None
    return jax.jit(train_part, donate_argnames="state", compiler_options=options)


@functools.partial(jax.jit, donate_argnames="into", keep_unused=True)
def _copy(into: PyTree, state: PyTree) -> PyTree:
    del into  # Only its memory is wanted: fresh pages cost more than the copy does.
    return jax.tree.map(jnp.copy, state)


@functools.partial(jax.jit, donate_argnames="state")
def _merge(
    method: Method, state: PyTree, ends: tuple[PyTree, ...], data: PyTree, progress: Array
) -> PyTree:
    return method.merge(state, ends, data, progress)
