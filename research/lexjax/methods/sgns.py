"""Skip-gram with negative sampling (Mikolov et al. 2013, arXiv:1310.4546)."""

import dataclasses
import math

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int, PRNGKeyArray

from lexjax.methods.negative_sampling import Targets, train_outputs, with_own_negatives
from lexjax.methods.settings import SGNSSettings
from lexjax.methods.word2vec import Batch, Data, Tables, Word2Vec
from lexjax.training.chance import fold_in
from lexjax.training.method import Loss
from lexjax.training.rows import add_rows, mix, take
from lexjax.training.stream import Layout, Part

_ERRORS_PER_LOAD = 16  # This many errors of one sign weigh on a centre as one more repeat does.


@dataclasses.dataclass(frozen=True, kw_only=True)
class SGNS(SGNSSettings, Word2Vec):
    """Skip-gram with negative sampling. For each word w and each word c in its window,

        L = -log σ(w·c) - Σ_k log σ(-w·n_k),  with n_1 ... n_k drawn from the noise.

    The paper visits one pair at a time. We take a block of consecutive words and one set of noise
    words for all of them, and weigh each pair so that the expected loss is the paper's.
    """

    def step(
        self, tables: Tables, batch: Batch, data: Data, progress: Float[Array, ""]
    ) -> tuple[Tables, Loss]:
        targets = self.block_targets(batch) if self.shared else self.own_targets(batch, data)
        centres, repeats = (
            x[:, self.shape.middle].reshape(len(targets.ids), -1)
            for x in (batch.ids, batch.repeats)
        )
        rates = self.rates(progress, take(data.damping.outputs, targets.ids), targets.repeats)
        outputs, errors, rows, loss = train_outputs(
            tables.outputs, take(tables.inputs, centres), targets, rates
        )
        loads = repeats + jnp.abs(errors.sum(-1)) / _ERRORS_PER_LOAD
        rates = self.rates(progress, take(data.damping.inputs, centres), loads)
        inputs = add_rows(tables.inputs, centres, mix(errors * rates[..., None], rows))
        return Tables(inputs, outputs), loss

    def block_targets(self, batch: Batch) -> Targets:
        """A group is a block. Its targets are its own words, and then its noise words."""
        length, after = self.shape.centres, ((0, 0), (0, self.shared))
        apart = np.minimum(self.shape.distances(), self.window + 1)
        in_window = (self.window + 1 - apart) / self.window  # The chance, over all radii.
        in_one_block = np.maximum(length - apart, 1) / length  # The chance, over all cuts.
        in_line = batch.lines[:, :, None] == jnp.pad(batch.lines, after)[:, None, :]
        observed = jnp.where(in_line, np.pad(in_window / in_one_block, after), 0)
        per_pair = np.pad(np.zeros(length, np.float32), after[1], constant_values=self.negatives)
        noise = observed.sum(-1, keepdims=True) * (per_pair / self.shared)
        return Targets(batch.ids, batch.repeats, observed, noise)

    def own_targets(self, batch: Batch, data: Data) -> Targets:
        """The textbook's way: a group is one centre, with a radius, and noise for each pair."""
        offsets = np.delete(np.arange(-self.window, self.window + 1), self.window)
        around = np.arange(self.shape.centres)[:, None] + self.window + offsets
        in_line = batch.lines[:, around] == batch.lines[:, self.shape.middle, None]
        is_pair = in_line & (np.abs(offsets) <= batch.radii[..., None])
        ids, repeats, is_pair = (
            x.reshape(-1, len(offsets))
            for x in (batch.ids[:, around], batch.repeats[:, around], is_pair)
        )
        negatives = data.noise.draw(batch.key, (*ids.shape, self.negatives))
        return with_own_negatives(ids, repeats, is_pair, negatives)

    def sample(self, part: Part, data: Data, *, key: PRNGKeyArray) -> tuple[Batch, Int[Array, ""]]:
        """Each block is followed by its noise words."""
        batches, steps = super().sample(part, data, key=fold_in(key, 0))
        noise = data.noise.draw(fold_in(key, 1), (*batches.ids.shape[:2], self.shared))
        return batches._replace(
            ids=jnp.concatenate([batches.ids, noise], axis=-1),
            repeats=jnp.concatenate([batches.repeats, jnp.ones(noise.shape, jnp.float32)], axis=-1),
        ), steps

    @property
    def initial_rate(self) -> float:
        """All of a word's pairs come at once, so those of a wide window would overshoot."""
        return self.learning_rate * min(1, 1 / self.window_weight)

    def layout(self, batch_size: int) -> Layout:
        blocks = max(1, round(batch_size / self.block_length))
        return Layout(blocks, self.block_length, halo=0 if self.shared else self.window)

    def enough_shared_negatives(self) -> int:
        # With fewer, each noise word stands for so many draws that its update is mostly noise.
        return min(8 * math.ceil(self.block_length * max(1, self.negatives / 5) / 8), 1024)
