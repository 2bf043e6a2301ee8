"""A base for new objectives on words and their contexts: write the loss, and JAX does the rest."""

import abc
import dataclasses
import math

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, PRNGKeyArray

from lexjax.corpus.corpus import Corpus
from lexjax.errors import InputError
from lexjax.methods.negative_sampling import measured
from lexjax.methods.sgns import SGNS
from lexjax.methods.tables import Tables
from lexjax.methods.word2vec import Batch, Data
from lexjax.training.chance import uniform
from lexjax.training.hardware import Hardware
from lexjax.training.method import Loss, Plan
from lexjax.training.rows import add_rows, take


@dataclasses.dataclass(frozen=True, kw_only=True)
class Objective(SGNS):
    """SGNS's sampling, settings and rates, under a loss of your own.

    The gradient is taken with respect to the rows that a step reads, so a step's cost does not grow
    with the vocabulary.
    """

    @abc.abstractmethod
    def loss(
        self,
        words: Float[Array, "groups words dim"],
        contexts: Float[Array, "groups contexts dim"],
        observed: Float[Array, "groups words contexts"],
        noise: Float[Array, "groups words contexts"],
    ) -> Float[Array, ""]:
        """A sum over pairs, each of which counts `observed` times as seen and `noise` as noise."""

    def step(
        self, tables: Tables, batch: Batch, data: Data, progress: Float[Array, ""]
    ) -> tuple[Tables, Loss]:
        targets = self.targets(batch, data)
        centres, repeats = self.centres(batch, len(targets.ids))
        rows = take(tables.inputs, centres), take(tables.outputs, targets.ids)
        arguments = (*rows, targets.observed.mT, targets.noise.mT)
        gradients = jax.grad(self.loss, argnums=(0, 1))(*arguments)

        sides = (centres, targets.ids), (repeats, targets.repeats), data.damping, gradients
        stepped = (
            add_rows(
                table, ids, -self.rates(progress, take(damping, ids), loads)[..., None] * slope
            )
            for table, ids, loads, damping, slope in zip(tables, *sides, strict=True)
        )
        loss = Loss(self.loss(*map(measured, arguments)), measured(targets.pairs).sum())
        return Tables._make(stepped), loss

    def prepare(
        self, corpus: Corpus, hardware: Hardware, fewest_rounds: int = 1, tables: int = 2
    ) -> Plan:
        if self.objective != "negative":
            raise InputError("An Objective brings its own loss. Leave out the setting objective.")
        plan = super().prepare(corpus, hardware, fewest_rounds, tables)
        return dataclasses.replace(plan, loss_ceiling=math.inf)

    def init(self, data: Data, *, key: PRNGKeyArray) -> Tables:
        """Both tables are random and unpadded, as a loss may divide by lengths or by `dim`."""
        return Tables(*jnp.unstack(uniform(key, (2, len(data.keep), self.dim)) / self.dim))
