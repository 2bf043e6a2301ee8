"""Outlier detection (Camacho-Collados and Navigli 2016): which word does not belong?"""

import dataclasses
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Int

from lexjax.corpus.tables import read_columns
from lexjax.errors import InputError
from lexjax.evaluation.lexicon import UNKNOWN, Lexicon
from lexjax.evaluation.score import Protocol
from lexjax.evaluation.task import AccuracyTask, Attempt
from lexjax.vectors.matrices import dense

MAX_CLUSTER = 1000


class Case(NamedTuple):
    cluster: tuple[str, ...]
    outlier: str


@dataclasses.dataclass(frozen=True)
class OutlierTask(AccuracyTask):
    """The outlier should have the lowest sum of cosines to the others. A tie counts against it."""

    cases: list[Case]

    def subjects(self) -> Sequence[Sequence[str]]:
        return [(*cluster, outlier) for cluster, outlier in self.cases]

    def describe(self, item: int) -> tuple[str, str]:
        return " ".join(self.cases[item].cluster), self.cases[item].outlier

    def metric(self, protocol: Protocol) -> str:
        return protocol.outliers

    def groups(self) -> Sequence[object]:
        return [case.cluster for case in self.cases]

    def answerable(self, lexicon: Lexicon) -> Bool[np.ndarray, " asked"]:
        """Unknown words leave their cluster, which needs two."""
        known = [rows != UNKNOWN for rows in self._rows(lexicon)]
        return np.array([own[-1] and own.sum() >= 3 for own in known])

    def attempt(self, lexicon: Lexicon, protocol: Protocol) -> Attempt:
        outcomes, guesses = np.full(len(self.cases), np.nan), [""] * len(self.cases)
        cases, words = self._rows(lexicon), self.subjects()
        for item in np.flatnonzero(self.answerable(lexicon)).tolist():
            places = np.flatnonzero(cases[item] != UNKNOWN)
            unit = lexicon.unit(cases[item][places]).astype(np.float64)
            cosines = dense(unit @ unit.T)
            sums = (cosines.sum(axis=1) - cosines.diagonal()).round(12)
            position = (sums[:-1] > sums[-1]).mean()
            outcomes[item] = position if protocol.outliers == "position" else position == 1
            guesses[item] = words[item][places[sums.argmin()]]
        return Attempt(outcomes, guesses)

    def _rows(self, lexicon: Lexicon) -> list[Int[np.ndarray, " words"]]:
        words = self.subjects()
        rows = lexicon.rows(word for own in words for word in own)
        return np.split(rows, np.cumsum(list(map(len, words)))[:-1])


def read_outliers(name: str, path: Path) -> OutlierTask:
    cases = []
    for line, cells in read_columns(path, ["words", "outliers"]).items():
        separator = "[,;]" if re.search("[,;]", cells[0]) else "[,; ]"
        cluster, outliers = (_listed(cell, separator) for cell in cells)
        if not (2 <= len(cluster) <= MAX_CLUSTER and outliers):
            raise InputError(
                f"{path}, line {line} should hold 2 to {MAX_CLUSTER:,} words and an outlier. "
                "Put spaces or commas between the words of a cell."
            )
        cases += [Case(cluster, outlier) for outlier in outliers]
    return OutlierTask(name, cases)


def _listed(cell: str, separator: str) -> tuple[str, ...]:
    """Quoted words in brackets, or words between separators."""
    if cell.startswith("[") and (quoted := re.findall(r"""(['"])(.*?)\1(?=,|\s*\])""", cell)):
        words = [word for _, word in quoted]
    else:
        words = re.split(separator, cell.strip("[]"))
    return tuple("_".join(word.split()) for word in words if word.strip())
