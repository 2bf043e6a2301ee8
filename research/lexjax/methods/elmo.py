"""ELMo (Peters et al. 2018, arXiv:1802.05365)."""

import dataclasses
from typing import NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int, PRNGKeyArray

from lexjax.corpus.corpus import Corpus
from lexjax.errors import InputError
from lexjax.methods.neural import Batch, Data, Model, Neural, Sums, summed, tokenizer_of
from lexjax.methods.settings import ELMoSettings
from lexjax.models.bilm import BiLM, Shape
from lexjax.models.spelling import Characters, Spelt
from lexjax.training.method import PyTree
from lexjax.training.noise import Noise


class Words(NamedTuple):
    spellings: Int[Array | np.ndarray, "vocab characters"]
    noise: Noise
    log_chances: Float[Array | np.ndarray, " targets"]
    """Of being drawn as noise."""


@dataclasses.dataclass(frozen=True, kw_only=True)
class ELMo(ELMoSettings, Neural):
    """Two LSTM language models, one for each direction, read words as characters:

        L = -mean over k of [log P(w_k | w_1 ... w_k-1) + log P(w_k | w_k+1 ... w_n)] / 2

    Words beyond the `targets` most frequent are read as themselves, and predicted as one class. In
    training, the softmax's sum over other words is estimated from `negatives` of them. The paper
    has AdaGrad, dropout and states that carry over between batches; we have Muon and neither.
    """

    def predict(self, weights: PyTree, batch: Batch, data: Data, exact: bool) -> Sums:
        ids, segments, _ = batch.text
        states = data.module.apply(
            {"params": weights}, jnp.asarray(data.own.spellings)[ids], segments
        )
        classes = jnp.minimum(ids, len(data.frequencies) - 1)
        targets = jnp.stack([classes[:, 1:], classes[:, :-1]])
        counts = jnp.broadcast_to(segments[:, 1:] == segments[:, :-1], targets.shape)
        table, bias = weights["table"], weights["bias"]
        if exact or self.negatives >= len(table):
            return summed(states @ table.T + bias, targets, counts, data)

        noise = data.own.noise.draw(batch.key, (self.negatives,))
        own = (states * table[targets]).sum(axis=-1) + bias[targets]
        others = states @ table[noise].T + (
            bias[noise] - jnp.asarray(data.own.log_chances)[noise] - np.log(self.negatives)
        )
        rest = jax.nn.logsumexp(jnp.where(noise == targets[..., None], -1e9, others), axis=-1)
        loss = jnp.where(counts, jax.nn.softplus(rest - own), 0).sum()
        return Sums(counts.sum(dtype=jnp.float32), loss, jnp.float32(jnp.nan), jnp.float32(jnp.nan))

    def build(self, corpus: Corpus) -> tuple[Self, Model]:
        assert self.dim and self.layers and self.precision
        if self.dim % 2:
            raise InputError(f"dim={self.dim} is shared by two directions. Give an even number.")
        counts = corpus.vocabulary.counts
        counts = np.add.reduceat(counts, np.arange(min(self.targets + 1, len(counts)))) + 1
        noise = counts**0.75 / (counts**0.75).sum()
        method = dataclasses.replace(
            self, cells=self.cells or self.dim, filters=self.filters or self.dim
        )
        assert method.cells and method.filters
        shape = Shape(
            targets=len(counts),
            dim=self.dim,
            layers=self.layers,
            cells=method.cells,
            filters=method.filters,
            dtype=self.precision,
        )
        lengths = [len(word.encode(errors="replace")) for word in corpus.vocabulary.words]
        spelling = Characters(self.characters or int(np.clip(np.percentile(lengths, 99), 8, 48)))
        method = dataclasses.replace(method, characters=spelling.width)
        units, ones = spelling.spell(corpus.vocabulary.words)
        words = Words(units, Noise.from_weights(noise), np.log(noise, dtype=np.float32))
        data = Data(BiLM(shape), (counts / counts.sum()).astype(np.float32), words)
        themselves = Spelt(np.arange(len(ones), dtype=np.int32), ones)
        return method, Model(
            data, spelling, tokenizer_of(corpus), themselves, np.empty(0, np.int32)
        )

    def init_weights(self, data: Data, key: PRNGKeyArray) -> PyTree:
        """It starts by predicting each word's frequency."""
        weights = data.module.init(key, data.own.spellings[None, :1], jnp.zeros((1, 1), jnp.int32))
        return weights["params"] | {"bias": jnp.log(data.frequencies)}
