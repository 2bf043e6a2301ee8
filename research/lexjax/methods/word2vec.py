"""What SGNS and CBOW share: two tables, batches of blocks, and SGD at a falling rate."""

import abc
import dataclasses
import math
from typing import ClassVar, NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int, PRNGKeyArray, UInt32

from lexjax.corpus.corpus import Corpus
from lexjax.corpus.vocabulary import keep_probabilities
from lexjax.errors import InputError
from lexjax.methods.hierarchical import Tree, huffman_turns
from lexjax.methods.settings import Word2VecSettings
from lexjax.methods.tables import Table, Tables, check_start, exported, overwritten, recovered
from lexjax.training import stream
from lexjax.training.chance import as_threshold, fold_in, random_bits, uniform
from lexjax.training.hardware import Hardware
from lexjax.training.method import Learned, Method, Plan
from lexjax.training.noise import Noise
from lexjax.training.rows import damping, merge_rows, merge_shares, padded, take
from lexjax.vectors.vectors import Vectors

# A row is taken to settle within this many updates of one step, and within this many of a round.
_HITS_IN_A_STEP = 0.5
_HITS_IN_A_ROUND = 20
_LARGE_STEP = 2048
_DECISIONS_IN_A_LARGE_STEP = 12
_HITS_OF_A_RARE_WORD = 3
_EPOCHS = 5


class Data(NamedTuple):
    keep: UInt32[Array | np.ndarray, " vocab"]
    """Each word's chance to survive subsampling."""
    noise: Noise
    noise_ratio: Float[Array | np.ndarray, " vocab"]
    """A word's probability as noise, over its share of the subsampled text."""
    damping: Tables
    """Factors on each row's rate; well below 1 for words that a step meets many times."""
    merge_shares: Tables
    tree: Tree | None


class Notes(NamedTuple):
    output_hits: Float[np.ndarray, " vocab"]
    """How often each output row is updated, for each word predicted."""
    turns: Int[np.ndarray, " children"] | None


class Batch(NamedTuple):
    """A step's blocks of text and its random draws. Draws that a method ignores are never made."""

    ids: Int[Array, "*steps blocks width"]
    repeats: Float[Array, "*steps blocks width"]
    """How often each word occurs close by."""
    lines: Float[Array, "*steps blocks width"]
    """Tokens may share a window only if their numbers here are equal."""
    radii: Float[Array, "*steps blocks centres"]
    """word2vec's dynamic window: each centre looks 1 to `window` tokens to each side."""
    noise: Int[Array, "*steps blocks shared"]
    """Noise words for each block to share."""
    key: PRNGKeyArray
    """For textbook sampling and paths, whose draws are too many to make ahead."""


@dataclasses.dataclass(frozen=True, kw_only=True)
class Word2Vec(Word2VecSettings, Method):
    """A subclass says how a step is laid out, and supplies `step`."""

    averages_context: ClassVar[bool] = False

    @abc.abstractmethod
    def layout(self, batch_size: int) -> stream.Layout: ...

    @abc.abstractmethod
    def enough_shared_negatives(self) -> int:
        """The automatic value of `shared_negatives`."""

    @property
    def shared(self) -> int:
        chosen = 0 if self.objective == "hierarchical" else self.shared_negatives
        return self.enough_shared_negatives() if chosen is None else chosen

    @property
    def shape(self) -> stream.Layout:
        assert self.batch_size, "Steps belong to the method that `prepare` returns."
        return self.layout(self.batch_size)

    def prepare(
        self, corpus: Corpus, hardware: Hardware, fewest_rounds: int = 1, tables: int = 2
    ) -> Plan:
        if corpus.lines == len(corpus):
            raise InputError(
                "No line of the corpus has two words of the vocabulary, so there are no pairs to "
                "learn from. Put a sentence or more on each line, or lower min_count."
            )
        if self.objective == "hierarchical" and len(corpus.vocabulary) < 2:
            raise InputError("A tree needs two words, and the vocabulary has one. Lower min_count.")
        # Noise and subsampling that followed a small new text alone would cancel its own pairs.
        ever = corpus.vocabulary.counts + corpus.vocabulary.earlier
        method = self._filled_in(len(corpus), int(ever.sum()), hardware)
        assert method.epochs and method.batch_size and method.subsample is not None
        counts, words = corpus.vocabulary.counts, method.epochs * len(corpus)
        state_bytes = tables * 4 * len(counts) * self.dim
        replicas, rounds = hardware.split_work(words, len(counts), method.batch_size, state_bytes)
        rounds = max(rounds, fewest_rounds)

        keep = keep_probabilities(ever, method.subsample)
        text = counts * keep / (counts @ keep)
        noise = (ever > 0) * np.maximum(ever, 1) ** self.noise_exponent
        noise /= noise.sum()
        # How often each row is updated, for each centre word trained on.
        hits = (text, (text + self.negatives * noise) / (1 + self.negatives))
        turns = tree = None
        if self.objective == "hierarchical":
            tree = Tree.from_turns(turns := huffman_turns(ever))
            hits = (text, tree.node_shares(text))
        nodes = self.path_nodes
        if nodes is None:
            group = 1 if self.averages_context else self.block_length
            nodes = 0 if tree is None else tree.enough_nodes(text, group)
        in_a_step = method.batch_size * self.window_weight / method.hits_in_a_step(text)
        in_a_round = counts @ keep * method.epochs / (rounds * replicas) / _HITS_IN_A_ROUND
        decisions = 1 + self.negatives if tree is None else text @ tree.lengths
        return Plan(
            method=dataclasses.replace(method, path_nodes=nodes),
            data=Data(
                keep=as_threshold(keep),
                noise=Noise.from_weights(noise),
                noise_ratio=(noise / np.maximum(text, 1e-30)).astype(np.float32),
                damping=Tables._make(damping(h * in_a_step) for h in hits),
                merge_shares=Tables._make(merge_shares(h * in_a_round, replicas) for h in hits),
                tree=tree,
            ),
            read=stream.Reader(corpus, method.epochs, rounds * replicas),
            rounds=rounds,
            words=words,
            loss_ceiling=10 * decisions * math.log(2),  # Ten times the untrained loss.
            replicas=replicas,
            derived={"initial_rate": self.initial_rate},
            notes=Notes(hits[1], turns),
        )

    def _filled_in(self, tokens: int, ever: int, hardware: Hardware) -> Self:
        """What suits a large corpus would leave a small one a few words and a few steps."""
        epochs = self.epochs or max(_EPOCHS, min(10_000_000 // tokens, 100), 10_000 // tokens)
        subsample = min(max(1e-4, 300 / ever), 1) if self.subsample is None else self.subsample
        fitting = hardware.fitting_batch_size(epochs * tokens)
        floats = self.dim * (4 if self.objective == "hierarchical" else 1)  # A path is many rows.
        blocks, centres, _ = self.layout(
            self.batch_size or min(fitting, hardware.batch_size(floats))
        )
        return dataclasses.replace(
            self,
            epochs=epochs,
            subsample=subsample,
            shared_negatives=self.shared,
            batch_size=blocks * centres,
        )

    @property
    def steps_at_once(self) -> int:
        return 8 if (self.batch_size or 0) >= _LARGE_STEP else 1

    def hits_in_a_step(self, text: Float[np.ndarray, " vocab"]) -> float:
        """A large step meets each word about as often as expected, and so needs less margin."""
        if not self.batch_size or self.batch_size < _LARGE_STEP:
            return _HITS_IN_A_STEP
        # A mean of context words is steadied by the rare ones among them, so CBOW can take more.
        rare = float(text @ (text * self.batch_size < _HITS_OF_A_RARE_WORD)) * self.averages_context
        return min(2, _DECISIONS_IN_A_LARGE_STEP / (1 + self.negatives)) * (1 + 3 * rare)

    @property
    def initial_rate(self) -> float:
        return self.learning_rate

    @property
    def block_length(self) -> int:
        """Three windows long, a block holds most of its words' pairs."""
        return max(16, padded(3 * self.window + 1))

    @property
    def window_weight(self) -> float:
        """The mean number of words in a window, relative to the usual `window=5`."""
        return (self.window + 1) / 6

    def init(self, data: Data, *, key: PRNGKeyArray) -> Tables:
        """As in gensim: inputs uniform within ±1/dim, outputs zero.

        Rows are padded to whole vector registers. The padding starts at zero, and so stays there.
        """
        shape = (len(data.keep), padded(self.dim))
        inputs = jnp.where(np.arange(shape[1]) < self.dim, uniform(key, shape) / self.dim, 0)
        return Tables(inputs, jnp.zeros(shape, jnp.float32))

    def sample(
        self, part: stream.Pieces, data: Data, *, key: PRNGKeyArray
    ) -> tuple[Batch, Int[Array, ""]]:
        centres = self.shape.centres
        thinned = stream.thin(part.joined(), data.keep, key=fold_in(key, 0))
        repeats = stream.count_repeats(thinned.ids, reach=max(8, centres // 2))
        places, lines, steps = stream.cut_blocks(
            thinned, self.shape, self.steps_at_once, key=fold_in(key, 1)
        )
        radii = 1 + random_bits(fold_in(key, 2), (*places.shape[:2], centres)) % self.window
        return Batch(
            ids=take(thinned.ids, places),
            repeats=take(repeats, places),
            lines=lines,
            radii=radii.astype(jnp.float32),
            noise=data.noise.draw(fold_in(key, 3), (*places.shape[:2], self.shared)),
            key=jax.vmap(fold_in, (None, 0))(key, 4 + jnp.arange(len(places))),
        ), steps

    def rates(
        self,
        progress: Float[Array, ""],
        dampings: Float[Array, "groups rows"],
        loads: Float[Array, "groups rows"],
    ) -> Float[Array, "groups rows"]:
        """Each row's rate, which falls linearly over the run.

        A load of n, as from a word repeated n times in a block, caps the rate at 1/n of the initial
        one. The falling rate soon passes under the cap, so training ends on the exact objective.
        """
        scheduled = jnp.maximum(1 - progress, 1e-4) * dampings
        return self.initial_rate * jnp.minimum(scheduled, 1 / loads)

    def merge(
        self, start: Tables, ends: tuple[Tables, ...], data: Data, progress: Float[Array, ""]
    ) -> Tables:
        return merge_rows(start, ends, data.merge_shares)

    def export(self, state: Tables, plan: Plan) -> Learned:
        inputs, outputs = (np.asarray(table)[:, : self.dim] for table in state)
        if self.objective == "hierarchical":
            is_cbow = np.array([self.averages_context])
            return Learned(
                inputs, {"turns": plan.notes.turns, "nodes": outputs[:-1], "is_cbow": is_cbow}
            )
        return exported(inputs, outputs, self.output)

    def continuing(self, start: Vectors) -> Self:
        """The many epochs that a small corpus gets on its own would wipe out what `start` knows."""
        check_start(start, self.dim)
        if self.output in ("context", "joined") and self._recovered(start)[1] is None:
            raise InputError(
                f"output={self.output!r} needs every word's context vector, and start has none "
                "that this method can use. Give output='word'."
            )
        return dataclasses.replace(self, epochs=self.epochs or _EPOCHS)

    def _recovered(self, start: Vectors) -> tuple[Table, Table | None]:
        return recovered(start, "SGNS", "CBOW", "FastText", type(self).__name__)

    def resume(self, state: Tables, start: Vectors, corpus: Corpus) -> Tables:
        words, contexts = self._recovered(start)
        rows = words, None if self.objective == "hierarchical" else contexts
        return Tables._make(jnp.asarray(table) for table in map(overwritten, state, rows))
