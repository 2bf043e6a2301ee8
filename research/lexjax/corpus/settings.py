"""How text becomes a corpus."""

import dataclasses
from typing import Literal

from lexjax.files import check_encoding
from lexjax.settings import Settings, setting

Weights = Literal["flat", "harmonic", "linear"]


@dataclasses.dataclass(frozen=True, kw_only=True)
class CorpusSettings(Settings):
    """How text is read, split into words and counted."""

    min_count: int = setting(5, low=1)
    """Drop words seen fewer times than this."""
    max_vocab: int | None = setting(None, low=1)
    """Keep only this many of the most frequent words."""
    stop_words: str | tuple[str, ...] | None = None
    """Words to drop: 'english', a file of words, or a list of them."""
    phrases: int = setting(0, low=0, high=8)
    """Passes that join word pairs, as in new_york. Two passes find phrases of up to 4 words."""
    phrase_threshold: float = setting(100.0, low=0)
    """The word2phrase score that a pair must exceed. Lower it to find more phrases."""
    lowercase: bool = True
    """Lower-case the text."""
    turkish_i: bool = False
    """Lower-case I to dotless ı, as Turkish and Azerbaijani do."""
    split: Literal["words", "whitespace"] = "words"
    """Keep Unicode words and drop punctuation, or split at whitespace only."""
    document: Literal["record", "line", "file"] | int = setting("record", low=1)
    """What a document is: a record or article (a line in plain text), a line, a file, N tokens."""
    format: Literal["text", "jsonl", "csv", "parquet", "wikiextractor"] | None = None
    """The files' format. None: go by each file's name, or its first line for WikiExtractor."""
    text_column: str = "text"
    """The column or key that holds the text in JSON Lines, CSV and Parquet."""
    encoding: str = "utf-8"
    """The files' character encoding."""
    encoding_errors: Literal["strict", "replace"] = "strict"
    """Refuse bytes that do not fit the encoding, or read them as U+FFFD, which is no letter."""

    def __post_init__(self) -> None:
        super().__post_init__()
        check_encoding(self.encoding)


@dataclasses.dataclass(frozen=True, kw_only=True)
class CountSettings(Settings):
    """How co-occurrences are counted."""

    window: int = setting(5, low=1, high=200)
    """The most context words on each side."""
    side: Literal["both", "left", "right"] = "both"
    """Where a word's contexts are."""
    weights: Weights = "flat"
    """A context at distance d counts 1, 1 / d or (window + 1 - d) / window."""
    subsample: float = setting(0.0, low=0, high=1)
    """Thin out words above about this share of the text, by one fixed draw. 0 keeps all."""
    contexts: int | Literal["documents"] | tuple[str, ...] | None = setting(None, low=1)
    """The columns: all words (None), the N most frequent, a list of words, or 'documents'."""
