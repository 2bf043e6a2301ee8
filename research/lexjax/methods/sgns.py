"""Skip-gram with negative sampling (Mikolov et al. 2013, arXiv:1310.4546)."""

import dataclasses

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from lexjax.methods.negative_sampling import Targets, train_outputs, with_own_negatives
from lexjax.methods.settings import MOST_SHARED_NEGATIVES, SGNSSettings
from lexjax.methods.tables import Tables
from lexjax.methods.word2vec import Batch, Data, Word2Vec
from lexjax.training.method import Loss
from lexjax.training.rows import add_rows, mix, padded, take
from lexjax.training.stream import Layout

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
        targets = self.targets(batch, data)
        centres, repeats = self.centres(batch, len(targets.ids))
        rates = self.rates(progress, take(data.damping.outputs, targets.ids), targets.repeats)
        outputs, errors, rows, loss = train_outputs(
            tables.outputs, take(tables.inputs, centres), targets, rates
        )
        loads = repeats + jnp.abs(errors.sum(1)) / _ERRORS_PER_LOAD
        rates = self.rates(progress, take(data.damping.inputs, centres), loads)
        inputs = add_rows(tables.inputs, centres, mix((errors * rates[:, None, :]).mT, rows))
        return Tables(inputs, outputs), loss

    def centres(
        self, batch: Batch, groups: int
    ) -> tuple[Int[Array, "groups centres"], Float[Array, "groups centres"]]:
        """Their ids and repeats."""
        ids, repeats = batch.ids[:, self.shape.middle], batch.repeats[:, self.shape.middle]
        return ids.reshape(groups, -1), repeats.reshape(groups, -1)

    def targets(self, batch: Batch, data: Data) -> Targets:
        """A group is a block. Its targets are its own words and then its noise words, or nodes."""
        if self.is_textbook:
            return self.own_targets(batch, data)
        length, after = self.shape.centres, ((0, 0), (0, self.shared))
        apart = np.minimum(self.shape.distances(), self.window + 1)
        in_window = (self.window + 1 - apart) / self.window  # The chance, over all radii.
        in_one_block = np.maximum(length - apart, 1) / length  # The chance, over all cuts.
        in_line = jnp.pad(batch.lines, after)[:, :, None] == batch.lines[:, None, :]
        observed = jnp.where(in_line, np.pad(in_window / in_one_block, after).T, 0)
        if data.tree is not None:
            return data.tree.targets(batch.ids, batch.repeats, observed, self.path_nodes, batch.key)
        per_pair = np.pad(np.zeros(length, np.float32), after[1], constant_values=self.negatives)
        pairs = observed.sum(1)
        noise = pairs[:, None, :] * (per_pair / self.shared)[:, None]
        ids = jnp.concatenate([batch.ids, batch.noise], axis=1)
        return Targets(
            ids, jnp.pad(batch.repeats, after, constant_values=1), observed, noise, pairs
        )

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

    @property
    def is_textbook(self) -> bool:
        return self.objective == "negative" and not self.shared

    @property
    def initial_rate(self) -> float:
        """All of a word's pairs come at once, so those of a wide window would overshoot."""
        return self.learning_rate * min(1, 1 / self.window_weight)

    @property
    def block_length(self) -> int:
        """A narrow window loses nothing in a short block, whose products cost half as much."""
        is_narrow = self.window <= 3 and self.objective == "negative"
        return 8 if is_narrow else super().block_length

    def layout(self, batch_size: int) -> Layout:
        blocks = max(1, round(batch_size / self.block_length))
        return Layout(blocks, self.block_length, halo=self.window if self.is_textbook else 0)

    def enough_shared_negatives(self) -> int:
        # With fewer, each noise word stands for so many draws that its update is mostly noise.
        return min(padded(self.block_length * max(5, self.negatives) // 5), MOST_SHARED_NEGATIVES)
