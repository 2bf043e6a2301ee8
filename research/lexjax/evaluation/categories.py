"""Categorisation: do the words of one class cluster together?"""

import dataclasses
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from jaxtyping import Bool

from lexjax.corpus.tables import read_columns
from lexjax.errors import InputError
from lexjax.evaluation.lexicon import UNKNOWN, Lexicon
from lexjax.evaluation.score import Protocol
from lexjax.evaluation.task import AccuracyTask, Attempt
from lexjax.vectors.matrices import dense

MAX_WORDS = 20_000  # Clustering them takes a distance for every pair.


@dataclasses.dataclass(frozen=True)
class CategoryTask(AccuracyTask):
    """Purity: the share of words whose class is the commonest in their cluster.

    There are as many clusters as classes. They are always Ward's, on unit vectors: to keep the best
    of several methods would be to tune on the labels.
    """

    words: list[str]
    classes: list[str]

    def subjects(self) -> Sequence[Sequence[str]]:
        return [(word,) for word in self.words]

    def describe(self, item: int) -> tuple[str, str]:
        return self.words[item], self.classes[item]

    def metric(self, protocol: Protocol) -> str:
        return "purity"

    def answerable(self, lexicon: Lexicon) -> Bool[np.ndarray, " asked"]:
        known = lexicon.rows(self.words) != UNKNOWN
        return known & (len(set(np.array(self.classes)[known])) > 1)  # One class is always pure.

    def attempt(self, lexicon: Lexicon, protocol: Protocol) -> Attempt:
        from scipy.cluster import hierarchy
        from scipy.spatial.distance import squareform

        known, classes = self.answerable(lexicon), np.array(self.classes)
        guesses = classes.copy()
        if known.any():
            names, labels = np.unique(classes[known], return_inverse=True)
            unit = lexicon.unit(lexicon.rows(self.words)[known])
            cosines = squareform(dense(unit @ unit.T), checks=False)
            tree = hierarchy.ward(np.sqrt(np.maximum(2 - 2 * cosines, 0)))
            clusters = hierarchy.fcluster(tree, len(names), "maxclust") - 1
            members = np.zeros((len(names), len(names)), int)
            np.add.at(members, (clusters, labels), 1)
            guesses[known] = names[members.argmax(axis=1)[clusters]]
        return Attempt(np.where(known, guesses == classes, np.nan), guesses)


def read_categories(name: str, path: Path, class_column: str = "category") -> CategoryTask:
    """A row with no word is left out, and a phrase is looked for with underscores."""
    rows = read_columns(path, ["word", class_column], skip_without="word")
    if len(rows) > MAX_WORDS:
        raise InputError(f"{path} has over {MAX_WORDS:,} words to cluster. Take a sample.")
    words, classes = zip(*rows.values(), strict=True)
    return CategoryTask(
        name, ["_".join(word.split()) for word in words], [c.casefold() for c in classes]
    )
