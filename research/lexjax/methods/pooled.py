"""Static vectors from a contextual model (Bommasani, Davis and Cardie 2020)."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from jaxtyping import Float

from lexjax import fingerprint
from lexjax.corpus import cache
from lexjax.corpus.corpus import Corpus
from lexjax.corpus.word_lists import read_words
from lexjax.errors import InputError
from lexjax.methods.settings import PooledSettings, PoolingSettings
from lexjax.models.loading import load, load_network, reference_to
from lexjax.models.sources import deciding_files, is_checkpoint
from lexjax.training.method import ClosedForm, Learned
from lexjax.vectors.pooling import pooled


@dataclasses.dataclass(frozen=True, kw_only=True)
class Pooled(PooledSettings, ClosedForm):
    """A word's vector is the mean of its vectors at one layer, over places in the corpus."""

    def solve(self, corpus: Corpus, seed: int) -> Learned:
        words, network = listed_words(self, corpus), load_network(self.pretrained)
        network.checked(self.layer)
        seed *= bool(self.examples)
        if self.depth is None:
            (matrix,) = pooled(network, words, [self.layer], corpus, self.examples, seed)
        else:
            layers = range(min(self.depth, network.last_layer) + 1)
            files = list(map(fingerprint.of_file, deciding_files(self.pretrained)))
            code = fingerprint.of_class(type(self))
            deciding = [code, files, words, self.examples, layers.stop, seed]
            matrix = cache.shared(
                corpus.folder / f"layers-{fingerprint.of_values(deciding)}",
                lambda folder: np.load(folder / "layers.npy", "r"),
                lambda folder: np.save(
                    folder / "layers", pooled(network, words, layers, corpus, self.examples, seed)
                ),
            )[self.layer]
        learned = word_vectors(self, words, matrix)
        if is_checkpoint(self.pretrained):
            return learned._replace(model=reference_to(self.pretrained))
        info = load(self.pretrained).info
        seconds = info.get("seconds", {})  # The run is charged for training its network.
        cache.adjust_clock(seconds.get("preparing", 0) + seconds.get("training", 0))
        return learned._replace(model=network.to_arrays(), measures=info.get("measures", {}))


def listed_words(settings: PoolingSettings, corpus: Corpus) -> Sequence[str]:
    """The corpus's most frequent words, or those of a list, in the corpus's normalisation."""
    if isinstance(settings.words, int):
        return corpus.vocabulary.words[: settings.words]
    listed = settings.words
    if isinstance(listed, str):
        listed = read_words(Path(listed))
    if not listed:
        raise InputError(
            "words is an empty list. Name some, or give how many of the most frequent."
        )
    if not (tokenizer := corpus.tokenizer):
        return list(dict.fromkeys(listed))
    for word in listed:
        if tokenizer(word) != [tokenizer.normalize(word)]:
            raise InputError(
                f"{word!r:.40} is not one word as this corpus is split. Leave it out of words."
            )
    return list(dict.fromkeys(map(tokenizer.normalize, listed)))


def word_vectors(
    settings: PoolingSettings, words: Sequence[str], matrix: Float[np.ndarray, "words dim"]
) -> Learned:
    return Learned(matrix - matrix.mean(axis=0) * (settings.centre and len(words) > 1), words=words)
