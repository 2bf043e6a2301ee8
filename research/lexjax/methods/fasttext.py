"""fastText (Bojanowski et al. 2017, arXiv:1607.04606): words as bags of character n-grams."""

import dataclasses
from typing import NamedTuple, Self

import jax.numpy as jnp
import numpy as np
import scipy.linalg  # noqa: F401  JAX takes LAPACK from it, whose threads the loop limits.
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray
from scipy import sparse

from lexjax.corpus.corpus import Corpus
from lexjax.errors import InputError
from lexjax.methods import word2vec
from lexjax.methods.cbow import CBOW
from lexjax.methods.settings import FastTextSettings
from lexjax.methods.sgns import SGNS
from lexjax.methods.tables import Tables
from lexjax.training.hardware import Hardware
from lexjax.training.method import Learned, Loss, Method, Plan
from lexjax.training.rows import take
from lexjax.training.segments import Segments, multiply, whole
from lexjax.training.stream import Pieces
from lexjax.vectors.subwords import Hashing, Subwords
from lexjax.vectors.vectors import Vectors

_TABLES = 6  # About as much as it holds, in tables of a row for each word.
_FEWEST_ROUNDS = 64
_PROBES = 1024
_STIFF_DIRECTIONS = 16
_HITS = 2.0 ** np.arange(-12, 20)  # Words are grouped by their hits in a round.
_CURVATURE = 0.5  # Of a pair's loss, noise included, with respect to its logits.
_MOST_GAIN = 1.5  # Above 2, the swings would grow.


class State(NamedTuple):
    tables: Tables
    """An input row is a whole word's vector: the mean of its own row and its n-grams' rows."""
    pushes: Float[Array, "vocab dim"]
    """The sum of all updates to each word, which is also the row of an n-gram that it alone has."""
    shared: Float[Array, "shared dim"]
    """The rows of the n-grams that several words have."""


class Data(NamedTuple):
    words: word2vec.Data
    to_shared: Segments
    """From the words' updates to those of the shared n-grams."""
    to_words: Segments
    """From those to the words' means."""
    unshared: Float[Array | np.ndarray, "vocab 1"]
    """The part of a word's update that reaches it through rows that no other word has."""
    users: Float[Array | np.ndarray, "shared hits"]
    """How many words of each group have each shared n-gram."""
    probes: Int[Array | np.ndarray, " probes"]
    """Output rows, as often as training meets them."""
    probe_weight: Float[Array | np.ndarray, ""]


class Notes(NamedTuple):
    words: word2vec.Notes
    buckets: Int[np.ndarray, " used"]
    is_shared: Bool[np.ndarray, " used"]
    to_unshared: sparse.csr_array


@dataclasses.dataclass(frozen=True, kw_only=True)
class FastText(FastTextSettings, Method):
    """SGNS or CBOW in which a word's vector is the mean of its own row and its n-grams' rows.

    fastText adds a word's update to each of those rows, so the mean moves by just that update. We
    therefore train the means themselves with the SGNS or CBOW step, and at the end of each round
    pass the updates through the n-grams to the other words that have them.
    """

    @property
    def on_words(self) -> word2vec.Word2Vec:
        kind = SGNS if self.model == "skipgram" else CBOW
        rate = kind.learning_rate if self.learning_rate is None else self.learning_rate
        return kind.unchecked(vars(self) | {"learning_rate": rate})

    @property
    def steps_at_once(self) -> int:
        return self.on_words.steps_at_once

    @property
    def hashing(self) -> Hashing:
        return Hashing(self.min_n, self.max_n, self.buckets)

    def prepare(self, corpus: Corpus, hardware: Hardware) -> Plan:
        plan = self.on_words.prepare(corpus, hardware, _FEWEST_ROUNDS, _TABLES)
        method = dataclasses.replace(self, **vars(plan.method))
        assert method.epochs
        vocabulary = corpus.vocabulary
        owners, buckets = self.hashing(vocabulary.words)
        used, ngrams = np.unique(buckets, return_inverse=True)
        ones, shape = np.ones(len(owners), np.float32), (len(used), len(vocabulary))
        has = sparse.csr_array((ones, (ngrams, owners)), shape)
        sizes: np.ndarray = 1 + has.sum(axis=0)
        is_shared = np.diff(has.indptr) > 1
        shared, unshared = has[is_shared], has[~is_shared]
        if not is_shared.any():  # A table needs a row.
            shared = sparse.csr_array((1, len(vocabulary)), dtype=np.float32)

        kept = vocabulary.counts * (plan.data.keep / 2**32)
        groups = np.searchsorted(_HITS[:-1] * 2**0.5, kept * method.epochs / plan.rounds)
        met = np.cumsum(plan.notes.output_hits)
        data = Data(
            words=plan.data,
            to_shared=whole(shared, 4),
            to_words=whole(sparse.diags_array(1 / sizes) @ shared.T.tocsr(), 8),
            unshared=((1 + (unshared**2).sum(axis=0)) / sizes).astype(np.float32)[:, None],
            users=shared @ np.eye(len(_HITS), dtype=np.float32)[groups],
            probes=np.searchsorted(met, (np.arange(_PROBES) + 0.5) * met[-1] / _PROBES),
            probe_weight=np.asarray(met[-1] / _PROBES, np.float32),
        )
        notes = Notes(plan.notes, used, is_shared, unshared)
        return dataclasses.replace(plan, method=method, data=data, always_merge=True, notes=notes)

    def init(self, data: Data, *, key: PRNGKeyArray) -> State:
        """The n-grams start at zero."""
        tables = self.on_words.init(data.words, key=key)
        shared = jnp.zeros((len(data.users), tables.inputs.shape[1]), jnp.float32)
        return State(tables, jnp.zeros_like(tables.inputs), shared)

    def sample(
        self, part: Pieces, data: Data, *, key: PRNGKeyArray
    ) -> tuple[word2vec.Batch, Int[Array, ""]]:
        return self.on_words.sample(part, data.words, key=key)

    def step(
        self, state: State, batch: word2vec.Batch, data: Data, progress: Float[Array, ""]
    ) -> tuple[State, Loss]:
        tables, loss = self.on_words.step(state.tables, batch, data.words, progress)
        return state._replace(tables=tables), loss

    def merge(
        self, start: State, ends: tuple[State, ...], data: Data, progress: Float[Array, ""]
    ) -> State:
        all_tables = tuple(end.tables for end in ends)
        merged = self.on_words.merge(start.tables, all_tables, data.words, progress)
        pushes = merged.inputs - start.tables.inputs
        summed = multiply(data.to_shared, pushes, jnp.zeros_like(start.shared))
        changes = self.damped(summed, merged.outputs, data, progress)
        inputs = multiply(data.to_words, changes, start.tables.inputs + data.unshared * pushes)
        return State(merged._replace(inputs=inputs), start.pushes + pushes, start.shared + changes)

    def damped(
        self,
        changes: Float[Array, "shared dim"],
        outputs: Float[Array, "vocab dim"],
        data: Data,
        progress: Float[Array, ""],
    ) -> Float[Array, "shared dim"]:
        """Words that each went most of the way to their targets would, added up, overshoot.

        How far a word goes in a round depends on its hits and on the loss's curvature, which is
        far higher along the output table's main axes than along the others.
        """
        probes = take(outputs, data.probes)
        spreads, axes = jnp.linalg.eigh(data.probe_weight * probes.T @ probes)
        spreads, axes = spreads[-_STIFF_DIRECTIONS:], axes[:, -_STIFF_DIRECTIONS:]
        rate = self.on_words.initial_rate * (1 - progress)
        per_hit = _CURVATURE * rate * (self.window + 1) * spreads
        gains = data.users @ -jnp.expm1(-jnp.outer(_HITS, per_hit))
        shares = 1 / jnp.maximum(gains / _MOST_GAIN, 1)
        softest = shares[:, :1]  # It serves for all the other axes too.
        return softest * changes + ((shares - softest) * (changes @ axes)) @ axes.T

    def export(self, state: State, plan: Plan) -> Learned:
        words, buckets, is_shared, to_unshared = plan.notes
        learned = self.on_words.export(state.tables, dataclasses.replace(plan, notes=words))
        if self.output == "context":  # These have no n-grams.
            return learned
        table = np.zeros((len(buckets), learned.matrix.shape[1]), np.float32)
        table[is_shared, : self.dim] = np.asarray(state.shared)[: is_shared.sum(), : self.dim]
        table[~is_shared, : self.dim] = to_unshared @ np.asarray(state.pushes)[:, : self.dim]
        return learned._replace(subwords=Subwords(self.hashing, buckets, table))

    def continuing(self, start: Vectors) -> Self:
        if not start.subwords or start.subwords.hashing != self.hashing:
            has = start.subwords.hashing if start.subwords else "no n-grams"
            raise InputError(
                f"start has {has}, and this method has {self.hashing}. Give the same min_n, max_n "
                "and buckets, or go on with SGNS or CBOW."
            )
        return dataclasses.replace(self, **vars(self.on_words.continuing(start)))

    def resume(self, state: State, start: Vectors, corpus: Corpus) -> State:
        """A new word starts from its n-grams and a random row of its own."""
        assert start.subwords
        tables = self.on_words.resume(state.tables, start, corpus)
        new = corpus.vocabulary.words[len(start) :]
        ngrams = np.bincount(self.hashing(new)[0], minlength=len(new))[:, None]
        inputs = np.array(tables.inputs)
        composed = start.subwords.compose(new)[:, : self.dim]
        inputs[len(start) :, : self.dim] += composed * ngrams / (ngrams + 1)
        return state._replace(tables=tables._replace(inputs=jnp.asarray(inputs)))
