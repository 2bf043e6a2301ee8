"""What a map of words shows. It stands apart so that `--help` is quick."""

import dataclasses
from typing import Literal

from lexjax.settings import MAX_SEED, Settings, setting

MAX_WORDS = 50_000
_STRONG = "#1f77b4 #ff7f0e #2ca02c #d62728 #9467bd #8c564b #e377c2 #7f7f7f #bcbd22 #17becf"
_PALE = "#aec7e8 #ffbb78 #98df8a #ff9896 #c5b0d5 #c49c94 #f7b6d2 #c7c7c7 #dbdb8d #9edae5"
PALETTE = _STRONG.split() + _PALE.split()  # Tableau's.


@dataclasses.dataclass(frozen=True, kw_only=True)
class MapSettings(Settings):
    """What a map of words shows."""

    words: tuple[str, ...] = ()
    """The words to show."""
    pairs: tuple[str, ...] = ()
    """Arrows to draw, each written as man:woman. Their words are shown too."""
    neighbours: int = setting(0, low=0, high=1000)
    """Show this many of each word's nearest too."""
    top: int | None = setting(None, low=0, high=MAX_WORDS)
    """Show this many of the most frequent words too. None: if no words are named, 300 or 10,000."""
    projection: Literal["pca", "tsne"] | None = None
    """None: PCA for arrows or up to 50 words, as it keeps directions, and t-SNE otherwise."""
    clusters: int | None = setting(None, low=0, high=len(PALETTE))
    """Colour this many k-means clusters. None: 10, if there are over 50 words."""
    seed: int = setting(0, low=0, high=MAX_SEED)
    """For t-SNE and k-means."""
