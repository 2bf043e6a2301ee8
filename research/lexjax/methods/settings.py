"""The settings of the built-in methods. They stand apart so that `--help` needs no JAX."""

import dataclasses
from typing import Any, ClassVar, Literal, NamedTuple, Self

from lexjax.corpus.settings import CountSettings, Weights
from lexjax.corpus.term_settings import TermLimits, TfIdfSettings, check_lengths
from lexjax.errors import InputError
from lexjax.settings import MAX_N, Settings, setting

MOST_SHARED_NEGATIVES = 1024
Output = Literal["word", "context", "sum", "joined"]


class Sharing(NamedTuple):
    """Runs that differ only in `after` share their work, up to a `bound` on the first of those."""

    bound: str
    after: tuple[str, ...]


@dataclasses.dataclass(frozen=True, kw_only=True)
class Word2VecSettings(Settings):
    """What SGNS, CBOW and fastText share. A setting left at None is chosen, and recorded."""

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
    shared_negatives: int | None = setting(None, low=0, high=MOST_SHARED_NEGATIVES)
    """How many noise words a group of centres shares. 0: the textbook's slow draw per pair."""
    batch_size: int | None = setting(None, low=1, high=1 << 20)
    """About how many centre words a step takes. None: what suits the device and the corpus."""
    objective: Literal["negative", "hierarchical"] = "negative"
    """Negative sampling, or hierarchical softmax, which ignores the settings of the noise."""
    path_nodes: int | None = setting(None, low=0, high=128)
    """Room for each word's path in hierarchical softmax. None: enough for most. 0: for all."""
    output: Output = "word"
    """Which vectors to keep: the input table, the output table, their sum, or side by side."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.objective == "hierarchical" and self.output != "word":
            raise InputError("Hierarchical softmax has no context vectors. Give output='word'.")


@dataclasses.dataclass(frozen=True, kw_only=True)
class SGNSSettings(Word2VecSettings):
    """Skip-gram with negative sampling: each word predicts the words around it."""

    learning_rate: float = setting(0.05, low=1e-12, traced=True)
    """The rate at the start, scaled by 6 / (window + 1) if window > 5. It falls linearly."""


@dataclasses.dataclass(frozen=True, kw_only=True)
class CBOWSettings(Word2VecSettings):
    """Continuous bag of words: the mean of a word's context predicts the word."""

    ordered: float = setting(0.0, low=0, high=1)
    """In CBOW, the share of a vector that is read from the word just before or just after alone."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.ordered and self.objective == "hierarchical":
            raise InputError("Hierarchical softmax reads no word order. Give ordered=0.")
        if 0 < self.ordered * self.dim < 2:
            raise InputError(
                f"ordered={self.ordered} of dim={self.dim} is under two components, which read no "
                "word order. Raise either, or give ordered=0."
            )


@dataclasses.dataclass(frozen=True, kw_only=True)
class FastTextSettings(CBOWSettings):
    """fastText: a word is the mean of its character n-grams, so unseen words have vectors too."""

    model: Literal["skipgram", "cbow"] = "skipgram"
    """Whether a word predicts its context, or the context the word."""
    learning_rate: float | None = setting(None, low=1e-12, traced=True)  # type: ignore[assignment]
    """The rate at the start. None: that of SGNS or CBOW."""
    noise_exponent: float = setting(0.5, low=-1, high=2, traced=True)
    """Noise words are drawn in proportion to their counts raised to this power."""
    min_n: int = setting(3, low=1, high=MAX_N)
    """The fewest characters in an n-gram. The < and > around a word count."""
    max_n: int = setting(6, low=1, high=MAX_N)
    """The most characters in an n-gram."""
    buckets: int = setting(2_000_000, low=1, high=2**32 - 1)
    """How many rows the n-grams are hashed to. Only those in use take memory."""

    def __post_init__(self) -> None:
        super().__post_init__()
        check_lengths(self.min_n, self.max_n)
        if self.ordered and self.model != "cbow":
            raise InputError("Skip-gram reads no word order. Give model='cbow', or ordered=0.")


@dataclasses.dataclass(frozen=True, kw_only=True)
class GloVeSettings(CountSettings):
    """GloVe: dot products are fitted to the logarithms of co-occurrence counts."""

    dim: int = setting(100, low=1, high=10_000)
    """The length of a vector."""
    window: int = setting(10, low=1, high=200)
    """The most context words on each side."""
    weights: Weights = "harmonic"
    """A context at distance d counts 1, 1 / d or (window + 1 - d) / window."""
    epochs: int | None = setting(None, low=1, high=1_000_000)
    """Passes over the counts. None: 8, and more for a small corpus."""
    learning_rate: float = setting(0.25, low=1e-12, traced=True)
    """AdaGrad's rate."""
    x_max: float = setting(10.0, low=1e-12, traced=True)
    """Counts from this one up have the full weight in the loss."""
    weight_exponent: float = setting(0.75, low=0, high=4, traced=True)
    """A lower count X has the weight (X / x_max) to this power."""
    batch_size: int | None = setting(None, low=1, high=1 << 22)
    """About how many cells a step takes. None: what suits the device and the corpus."""
    output: Output = "sum"
    """Which vectors to keep: the words', the contexts', their sum, or side by side."""

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_square(self.contexts, self.output)


@dataclasses.dataclass(frozen=True, kw_only=True)
class PPMISettings(CountSettings):
    """Sparse vectors of how much more often than by chance a word has each context."""

    window: int = setting(2, low=1, high=200)
    """The most context words on each side."""
    smoothing: float = setting(0.75, low=0, high=1)
    """The contexts' counts are raised to this power, so that rare ones gain less. 1: none."""
    shift: float = setting(1.0, low=1e-12)
    """Its logarithm is taken from each PMI, like the number of negatives in SGNS."""


@dataclasses.dataclass(frozen=True, kw_only=True)
class SVDSettings(PPMISettings):
    """Truncated SVD of PPMI, or of other cells of the co-occurrence matrix."""

    dim: int = setting(100, low=1, high=10_000)
    """The length of a vector."""
    rank: int | None = setting(None, low=1, high=10_000)
    """Find and cache this many components, for runs of any lower dim to share. None: just dim."""
    window: int = setting(3, low=1, high=200)
    """The most context words on each side."""
    weights: Weights = "harmonic"
    """A context at distance d counts 1, 1 / d or (window + 1 - d) / window."""
    cells: Literal["ppmi", "log", "counts"] = "ppmi"
    """What is factorised: PPMI, ln(1 + count) or the counts. Only PPMI is smoothed and shifted."""
    centre: bool = False
    """Take each column's mean from it first, which makes this PCA."""
    exponent: float = setting(0.5, low=0, high=4)
    """Components are scaled by their singular values to this power."""
    iterations: int = setting(5, low=0, high=1000)
    """Rounds of subspace iteration. More bring the last components nearer to the exact ones."""
    output: Output = "word"
    """Which vectors to keep: the words', the contexts', their sum, or side by side."""

    SHARING: ClassVar = Sharing("rank", ("dim", "exponent", "output"))

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_square(self.contexts, self.output)
        if self.rank and self.rank < self.dim:
            raise InputError(f"rank={self.rank} is below dim={self.dim}. Raise it, or give None.")


@dataclasses.dataclass(frozen=True, kw_only=True)
class LSASettings(TermLimits):
    """Latent semantic analysis: truncated SVD of documents by words. It embeds new documents."""

    dim: int = setting(100, low=1, high=10_000)
    """The length of a vector: the rank."""
    cells: Literal["log-tfidf", "tfidf", "counts"] = "log-tfidf"
    """What is factorised. TF-IDF is scikit-learn's form, on 1 + ln(count) or on the count."""
    exponent: float = setting(1.0, low=0, high=4)
    """The words' components are scaled by their singular values to this power."""
    iterations: int = setting(5, low=0, high=1000)
    """Rounds of subspace iteration. More bring the last components nearer to the exact ones."""


@dataclasses.dataclass(frozen=True, kw_only=True)
class PoolingSettings(Settings):
    """How a contextual model gives one vector to each word."""

    words: int | str | tuple[str, ...] = setting(300_000, low=1)
    """Which words get vectors: this many of the most frequent, a file of them, or a list."""
    examples: int = setting(0, low=0)
    """Average each word over at least this many places in the corpus. 0: encode it alone."""
    centre: bool = True
    """Take the mean of all the words' vectors from each."""


@dataclasses.dataclass(frozen=True, kw_only=True)
class PooledSettings(PoolingSettings):
    """Static vectors from a masked LM, ELMo or BERT, pooled over places in the corpus."""

    pretrained: str = "google-bert/bert-base-uncased"
    """The model: saved vectors of a masked LM or ELMo, or a BERT model's folder or name."""
    layer: int = setting(1, low=0, high=1000)
    """The layer to take. 0 is the input."""
    depth: int | None = setting(None, low=0, high=1000)
    """Pool and cache all layers up to this one, for runs at any of them to share."""

    SHARING: ClassVar = Sharing("depth", ("layer", "centre"))

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.depth is not None and self.depth < self.layer:
            raise InputError(
                f"depth={self.depth} is below layer={self.layer}. Raise it, or give None."
            )


@dataclasses.dataclass(frozen=True, kw_only=True)
class NeuralSettings(PoolingSettings):
    """What the masked LM and ELMo share. A size left at None is the preset's."""

    preset: Literal["laptop", "gpu"] = "laptop"
    """A small model for a few cores, or a larger one for one GPU."""
    dim: int | None = setting(None, low=2, high=10_000)
    """The length of a vector."""
    layers: int | None = setting(None, low=1, high=100)
    """How many layers follow the input."""
    length: int | None = setting(None, low=4, high=8192)
    """Tokens in a training sequence."""
    batch_size: int | None = setting(None, low=1, high=1 << 22)
    """About how many tokens a step takes."""
    accumulate: int = setting(1, low=1, high=4096)
    """Take a step's gradient in this many parts, to save memory."""
    epochs: float | None = setting(None, low=1e-6, high=1_000_000)
    """Passes over the corpus, or a share of one. None: 1, and more for a small corpus."""
    learning_rate: float = setting(2e-3, low=1e-12, traced=True)
    """The highest rate. It rises linearly to this, and then falls linearly to zero."""
    optimizer: Literal["adamw", "muon"] = "adamw"
    """AdamW; or Muon for the layers' matrices, whose steps cost more and may go further."""
    warmup: float = setting(0.1, low=1e-6, high=0.9, traced=True)
    """The share of training over which the rate rises."""
    weight_decay: float = setting(0.01, low=0, traced=True)
    """Decoupled, as in AdamW, and on the matrices only."""
    clip: float = setting(1.0, low=1e-12, traced=True)
    """The greatest norm of a step's gradient."""
    precision: Literal["float32", "bfloat16"] | None = None
    """Of the products in training. None: float32 on CPU, else bfloat16."""
    held_out: float = setting(0.01, low=0, high=0.5)
    """The share at the corpus's end, up to 30,000 words, that is measured and not trained on."""
    layer: int | None = setting(None, low=0, high=100)
    """The layer that tasks see. None: the last."""

    PRESETS: ClassVar[dict[str, dict[str, Any]]]

    def filled_in(self, **changes: Any) -> Self:
        preset = {k: v for k, v in self.PRESETS[self.preset].items() if getattr(self, k) is None}
        return dataclasses.replace(self, **preset, **changes)


@dataclasses.dataclass(frozen=True, kw_only=True)
class MaskedLMSettings(NeuralSettings):
    """A BERT-style Transformer that learns to restore hidden pieces of text."""

    architecture: Literal["modern", "bert"] = "modern"
    """Rotary positions, norms first, a gated GELU and no biases; or the original's choices."""
    heads: int | None = setting(None, low=1, high=1024)
    """Attention heads. None: one for each 64 of dim."""
    pieces: int = setting(8192, low=1, high=1_000_000)
    """The size of the WordPiece vocabulary. It has every character, whatever this is."""
    mask_rate: float = setting(0.25, low=0.01, high=0.9)
    """The share of the pieces that is hidden."""
    whole_words: bool = False
    """Hide all of a word's pieces or none."""
    pretrained: str | None = None
    """Train on from a saved masked LM, or a BERT model's folder or name. It decides the shape."""
    learning_rate: float | None = setting(None, low=1e-12, traced=True)  # type: ignore[assignment]
    """The highest rate. None: the preset's, or 5e-5 from a pretrained model."""

    PRESETS: ClassVar = {
        "laptop": {
            "dim": 256,
            "layers": 4,
            "length": 64,
            "batch_size": 2048,
            "learning_rate": 2e-3,
        },
        "gpu": {
            "dim": 512,
            "layers": 8,
            "length": 128,
            "batch_size": 32_768,
            "learning_rate": 1.5e-3,
        },
    }

    def filled_in(self, **changes: Any) -> Self:
        rate = self.learning_rate or (5e-5 if self.pretrained else None)
        return super(MaskedLMSettings, dataclasses.replace(self, learning_rate=rate)).filled_in(
            **changes
        )


@dataclasses.dataclass(frozen=True, kw_only=True)
class ELMoSettings(NeuralSettings):
    """ELMo: forward and backward LSTM language models that read words as characters."""

    cells: int | None = setting(None, low=1, high=10_000)
    """In each LSTM, before their projection to half of dim. None: dim."""
    filters: int | None = setting(None, low=4, high=10_000)
    """Convolution filters over characters, of widths 2 to 5. None: dim."""
    characters: int | None = setting(None, low=3, high=200)
    """How many UTF-8 bytes are read, from a word's two ends. None: enough for 99% of words."""
    targets: int = setting(20_000, low=1)
    """How many of the most frequent words are predicted. The others are one class."""
    negatives: int = setting(512, low=1)
    """Words that a step draws to stand for the whole softmax."""
    optimizer: Literal["adamw", "muon"] = "muon"
    """AdamW; or Muon for the layers' matrices, whose steps cost more and may go further."""
    learning_rate: float = setting(4e-3, low=1e-12, traced=True)
    """The highest rate. It rises linearly to this, and then falls linearly to zero."""

    PRESETS: ClassVar = {
        "laptop": {"dim": 256, "layers": 2, "length": 32, "batch_size": 2048},
        "gpu": {"dim": 1024, "layers": 2, "length": 32, "batch_size": 16_384},
    }


@dataclasses.dataclass(frozen=True, kw_only=True)
class TfIdfVectorsSettings(TfIdfSettings):
    """Sparse vectors of each word's TF-IDF in the documents. Tasks on texts fit TF-IDF anew."""


@dataclasses.dataclass(frozen=True, kw_only=True)
class RandomVectorsSettings(Settings):
    """Random vectors, which show what a task gives for nothing."""

    dim: int = setting(100, low=1, high=10_000)
    """The length of a vector."""


def _check_square(contexts: object, output: str) -> None:
    if contexts is not None and output != "word":
        raise InputError(
            f"output={output!r} needs a context vector for every word, which contexts="
            f"{contexts!r:.40} does not give. Set output='word'."
        )


SETTINGS: dict[str, type[Settings]] = {
    "SGNS": SGNSSettings,
    "CBOW": CBOWSettings,
    "FastText": FastTextSettings,
    "GloVe": GloVeSettings,
    "PPMI": PPMISettings,
    "SVD": SVDSettings,
    "LSA": LSASettings,
    "TfIdfVectors": TfIdfVectorsSettings,
    "RandomVectors": RandomVectorsSettings,
    "MaskedLM": MaskedLMSettings,
    "ELMo": ELMoSettings,
    "Pooled": PooledSettings,
}
SHORT_NAMES = {
    {"MaskedLM": "mlm"}.get(name, name.removesuffix("Vectors").lower()): name for name in SETTINGS
}
"""From a method's name in commands and files, which is also its module's, to its public name."""
UNFACTORISED = ("ppmi", "tfidf")
"""Their vectors are sparse, and no seed changes them."""
