"""Which words a map shows, and where."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int

from lexjax.errors import InputError
from lexjax.report.map_settings import MAX_WORDS, MapSettings
from lexjax.vectors import matrices
from lexjax.vectors.queries import neighbours_of_all
from lexjax.vectors.search import Best
from lexjax.vectors.vectors import Vectors

NEIGHBOURS = 12


class Map(NamedTuple):
    vectors: Vectors
    """Of its words alone, with the named ones first."""
    points: Float[np.ndarray, "words 2"]
    colours: Int[np.ndarray, " words"]
    arrows: list[tuple[int, int]]
    named: int
    caption: str
    near: Best | None
    """Each word's nearest on the map, if they have been found."""


def lay_out_map(vectors: Vectors, settings: MapSettings, usual_top: int) -> Map:
    def spelt(words: Iterable[str]) -> list[str]:
        return [vectors.words[vectors.index(w)] if w in vectors else w for w in words]

    pairs = [spelt(_pair(pair, vectors)) for pair in settings.pairs]
    named = list(dict.fromkeys(spelt(settings.words) + [word for pair in pairs for word in pair]))
    near = []
    if settings.neighbours:
        near = vectors.neighbours(vectors[named], settings.neighbours + 1)
    top = usual_top * (not named) if settings.top is None else settings.top
    others = [*(word for found in near for word, _ in found), *vectors.words[:top]]
    words = list(dict.fromkeys(named + others))
    vectors.rows_of(named)  # An unknown word is the likelier fault.
    if not 3 <= len(words) <= MAX_WORDS:
        raise InputError(f"A map shows 3 to {MAX_WORDS:,} words, not {len(words):,}.")
    own = Vectors(words, vectors.rows_of(words))

    is_small = len(words) <= 50
    projection = settings.projection or ("pca" if pairs or is_small else "tsne")
    (points, caption), nearest = _principal(matrices.compact(own.unit), settings.seed), None
    if projection == "tsne":
        from lexjax.report.tsne import tsne  # Imports SciPy.

        nearest = neighbours_of_all(own, NEIGHBOURS)
        points += np.random.default_rng(settings.seed).normal(0, points.std() / 100, points.shape)
        points = tsne(points, nearest.rows[:, : max(1, len(words) // 4)])
        caption = "t-SNE: near words are alike, but far distances mean little"
    count = (0 if is_small else 10) if settings.clusters is None else settings.clusters
    colours = np.zeros(len(words), int)
    for colour, members in enumerate(own.clusters(count, seed=settings.seed) if count else ()):
        colours[list(map(own.index, members))] = colour
    arrows = [(own.index(tail), own.index(head)) for tail, head in pairs]
    return Map(own, points, colours, arrows, len(named), caption, nearest)


def _pair(text: str, vectors: Vectors) -> Sequence[str]:
    """A word may hold a colon too."""
    splits = [(text[:n], text[n + 1 :]) for n, sign in enumerate(text) if sign == ":"]
    if not splits:
        raise InputError(f"{text!r:.40} is not a pair. Write it as man:woman.")
    return next((pair for pair in splits if all(word in vectors for word in pair)), splits[0])


def _principal(
    unit: Float[np.ndarray, "words dim"], seed: int
) -> tuple[Float[np.ndarray, "words 2"], str]:
    from sklearn.decomposition import PCA

    if unit.shape[1] < 2 or not np.ptp(unit, axis=0).any():
        raise InputError("These vectors do not spread over two dimensions, so they have no map.")
    pca = PCA(2, random_state=seed).fit(unit)
    return pca.transform(unit), f"PCA, {pca.explained_variance_ratio_.sum():.0%} of the variance"
