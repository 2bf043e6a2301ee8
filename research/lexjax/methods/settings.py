"""The settings of the built-in methods. They stand apart so that `--help` needs no JAX."""

import dataclasses
from typing import Literal

from lexjax.settings import Settings, setting


@dataclasses.dataclass(frozen=True, kw_only=True)
class Word2VecSettings(Settings):
    """What SGNS and CBOW share. A setting left at None is chosen for the corpus and recorded."""

    dim: int = setting(100, low=1, high=10_000)
    """The length of a vector."""
    window: int = setting(5, low=1, high=200)
    """The most context words on each side. Nearer ones count for more."""
    epochs: int | None = setting(None, low=1, high=1_000_000)
    """Passes over the corpus. None: 5, and more for a small corpus."""
    learning_rate: float = setting(0.1, low=1e-12, traced=True)
    """The rate at the start. It falls linearly to nearly zero."""
    negatives: int = setting(10, low=1, high=200)
    """Noise words for each observed pair."""
    subsample: float | None = setting(None, low=0, high=1, traced=True)
    """Thin out words above about this share of the text; 0 keeps all. None: 1e-4 or more."""
    noise_exponent: float = setting(0.75, low=-1, high=2, traced=True)
    """Noise words are drawn in proportion to their counts raised to this power."""
    shared_negatives: int | None = setting(None, low=0, high=1024)
    """How many noise words a group of centres shares. 0: the textbook's slow draw per pair."""
    batch_size: int | None = setting(None, low=1, high=1 << 20)
    """About how many centre words a step takes. None: what suits the device and the corpus."""
    output: Literal["word", "context", "sum"] = "word"
    """Which vectors to keep: the input table, the output table or their sum."""


@dataclasses.dataclass(frozen=True, kw_only=True)
class SGNSSettings(Word2VecSettings):
    """Skip-gram with negative sampling: each word predicts the words around it."""

    learning_rate: float = setting(0.05, low=1e-12, traced=True)
    """The rate at the start, scaled by 6 / (window + 1) if window > 5. It falls linearly."""


@dataclasses.dataclass(frozen=True, kw_only=True)
class CBOWSettings(Word2VecSettings):
    """Continuous bag of words: the mean of a word's context predicts the word."""


# By the method's public name, which in lower case is its name on the command line.
SETTINGS = {"SGNS": SGNSSettings, "CBOW": CBOWSettings}
