"""The settings of one-hot, bag of words and TF-IDF. They stand apart so that `--help` is quick."""

import dataclasses
import math
from typing import Literal

from lexjax.errors import InputError
from lexjax.settings import Settings, setting


@dataclasses.dataclass(frozen=True, kw_only=True)
class TermLimits(Settings):
    min_df: float = setting(1.0, low=0)
    """Drop terms that are in fewer documents: a number, or a share if below 1."""
    max_df: float = setting(1.0, low=0)
    """Drop terms that are in more documents: a share, or a number if above 1."""


@dataclasses.dataclass(frozen=True, kw_only=True)
class OneHotSettings(Settings):
    """A row for each token, with a 1 in its word's column."""


@dataclasses.dataclass(frozen=True, kw_only=True)
class BagOfWordsSettings(TermLimits):
    """A row for each document, with the count of each word or n-gram."""

    binary: bool = False
    """Count a term once at most."""
    min_n: int = setting(1, low=1, high=16)
    """The fewest words in a term."""
    max_n: int = setting(1, low=1, high=16)
    """The most words in a term."""

    def __post_init__(self) -> None:
        super().__post_init__()
        check_lengths(self.min_n, self.max_n)


@dataclasses.dataclass(frozen=True, kw_only=True)
class TfIdfSettings(BagOfWordsSettings):
    """A row for each document, with counts weighted by how few documents have the term."""

    form: Literal["scikit-learn", "textbook"] = "scikit-learn"
    """Smoothed, with rows at length 1; or count / length times log(documents / df)."""
    sublinear: bool = False
    """Use 1 + ln(count) for the count."""
    base: float = setting(math.e, low=1.001)
    """Of the textbook form's logarithm."""
    plus_one: bool = False
    """Add 1 to the textbook form's df."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.form != "textbook" and (self.plus_one or self.base != math.e):
            raise InputError("base and plus_one belong to the textbook form. Set form='textbook'.")


def check_lengths(min_n: int, max_n: int) -> None:
    if min_n > max_n:
        raise InputError(f"min_n={min_n} is above max_n={max_n}. Raise max_n or lower min_n.")


VECTORIZER_SETTINGS = {
    "OneHot": OneHotSettings,
    "BagOfWords": BagOfWordsSettings,
    "TfIdf": TfIdfSettings,
}
