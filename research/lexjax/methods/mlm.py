"""A masked language model (Devlin et al. 2019, arXiv:1810.04805)."""

import dataclasses
from typing import Self

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Int, PRNGKeyArray

from lexjax import fingerprint
from lexjax.corpus import cache
from lexjax.corpus.corpus import Corpus
from lexjax.corpus.tokenizer import Tokenizer
from lexjax.errors import InputError
from lexjax.methods.neural import Batch, Data, Model, Neural, Sums, summed, tokenizer_of
from lexjax.methods.settings import MaskedLMSettings
from lexjax.models.loading import load_network
from lexjax.models.spelling import UNKNOWN, WordPieces
from lexjax.models.transformer import Shape, Transformer
from lexjax.training.chance import fold_in, random_bits, uniform
from lexjax.training.method import PyTree
from lexjax.training.sequences import Sequences


@dataclasses.dataclass(frozen=True, kw_only=True)
class MaskedLM(MaskedLMSettings, Neural):
    """A Transformer learns to restore hidden pieces of text. With M the hidden places,

        L = -mean over i in M of log P(x_i | the text with M hidden)

    A hidden piece is shown as [MASK] 8 times in 10, and once each as a random piece and as itself.
    There is no dropout and no next-sentence loss.
    """

    def predict(self, weights: PyTree, batch: Batch, data: Data, exact: bool) -> Sums:
        ids, segments, _ = batch.text
        at, is_hidden = self.choose(batch.text, fold_in(batch.key, 0))
        targets = jnp.take_along_axis(ids, at, axis=1)
        luck, other = random_bits(fold_in(batch.key, 1), (2, *at.shape))
        random_pieces = (other % len(data.frequencies)).astype(jnp.int32)
        shown = jnp.select(
            [~is_hidden | (luck % 10 == 0), luck % 10 == 1], [targets, random_pieces], data.own
        )
        inputs = jnp.put_along_axis(ids, at, shown, axis=1, inplace=False)
        return summed(
            data.module.apply({"params": weights}, inputs, segments, at), targets, is_hidden, data
        )

    def choose(
        self, text: Sequences, key: PRNGKeyArray
    ) -> tuple[Int[Array, "rows masked"], Bool[Array, "rows masked"]]:
        """The places with the highest draws, and whether each is to be hidden.

        With `whole_words`, a word's pieces share a draw, and one that does not fit stays visible.
        """
        draws = uniform(key, text.ids.shape)
        if self.whole_words:
            firsts = np.arange(draws.shape[1]) - jnp.maximum(text.in_word, 0)
            draws = jnp.take_along_axis(draws, firsts, axis=1)
        masked = min(max(1, round(self.mask_rate * draws.shape[1])), draws.shape[1] - 1)
        highest, at = jax.lax.top_k(jnp.where(text.in_word < 0, -2, draws), masked + 1)
        return at[:, :-1], highest[:, :-1] > highest[:, -1:]

    def build(self, corpus: Corpus) -> tuple[Self, Model]:
        assert self.precision and self.length
        tokenizer: Tokenizer | None = tokenizer_of(corpus)
        weights = None
        if self.pretrained:
            network = load_network(self.pretrained)
            if not isinstance(network.spelling, WordPieces):
                raise InputError(
                    f"{self.pretrained} is not a masked LM. Name one, or a BERT model."
                )
            if network.tokenizer not in (None, tokenizer):
                raise InputError(
                    f"{self.pretrained} was trained with {network.tokenizer}, and this corpus has "
                    f"{tokenizer}. Give the corpus the same settings."
                )
            shape, weights = network.module.shape, network.weights
            spelling, tokenizer = network.spelling, network.tokenizer
        else:
            spelling = _word_pieces(corpus, self.pieces)
            shape = self._shape(len(spelling.pieces))
        words = corpus.vocabulary.words
        pieces = spelling.spell(words)
        if not pieces.counts.all():
            pieces = spelling.spell(
                [w if n else UNKNOWN for w, n in zip(words, pieces.counts, strict=True)]
            )
        counts = 1 + np.bincount(
            pieces.units, np.repeat(corpus.vocabulary.counts, pieces.counts), shape.pieces
        )
        if (unknown := counts[spelling.pieces.index(UNKNOWN)] - 1) > len(corpus) / 5:
            raise InputError(
                f"{unknown / len(corpus):.0%} of the corpus's words are unknown to the model's "
                "pieces. Choose a model for its script, and check that spaces part its words."
            )
        module = Transformer(dataclasses.replace(shape, dtype=self.precision))
        data = Data(
            module, (counts / counts.sum()).astype(np.float32), np.int32(spelling.mask), weights
        )
        sizes = {name: getattr(shape, name) for name in ("dim", "layers", "heads")}
        if self.pretrained:
            sizes |= {"pieces": shape.pieces, "architecture": "bert" if shape.is_bert else "modern"}
        method = dataclasses.replace(self, **sizes, length=min(self.length, shape.length))
        return method, Model(data, spelling, tokenizer, pieces, spelling.frame)

    def _shape(self, pieces: int) -> Shape:
        assert self.dim and self.layers and self.length
        heads, is_bert = self.heads or max(1, self.dim // 64), self.architecture == "bert"
        if self.dim % (2 * heads):
            raise InputError(
                f"dim={self.dim} does not divide into {heads} heads of even size. "
                "Change dim or heads."
            )
        # A gated layer has three matrices, so it is two thirds as wide for the same cost.
        inner = 4 * self.dim if is_bert else 32 * max(1, round(self.dim / 12))
        return Shape(
            pieces=pieces,
            dim=self.dim,
            layers=self.layers,
            heads=heads,
            inner=inner,
            length=self.length,
            is_bert=is_bert,
        )

    def init_weights(self, data: Data, key: PRNGKeyArray) -> PyTree:
        """It starts by predicting each piece's frequency."""
        blank = jnp.zeros((1, 1), jnp.int32)
        weights = data.module.init(key, blank, blank, blank)["params"]
        return weights | {"head": weights["head"] | {"bias": jnp.log(data.frequencies)}}


def _word_pieces(corpus: Corpus, size: int) -> WordPieces:
    key = fingerprint.of_values([fingerprint.of_class(WordPieces), size])
    return cache.shared(
        corpus.folder / f"pieces-{key}",
        lambda folder: WordPieces((folder / "tokenizer.json").read_text("utf-8")),
        lambda folder: (folder / "tokenizer.json").write_text(
            WordPieces.train(corpus.vocabulary, size).json, "utf-8"
        ),
    )
