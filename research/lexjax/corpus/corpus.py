"""`Corpus`: word ids on disk, with their line and document boundaries."""

import dataclasses
import json
from pathlib import Path
from typing import Any, Self

import numpy as np
from jaxtyping import Int, UInt8

from lexjax.corpus.cache import map_array
from lexjax.corpus.tokenizer import Tokenizer, are_lower_case
from lexjax.corpus.vocabulary import Vocabulary
from lexjax.errors import InputError

# Values of `Corpus.starts`. A token that starts a document starts a line too.
INSIDE, LINE_START, DOCUMENT_START = range(3)

ARRAY_FILES, INDEX_FILE = ("ids.int32", "starts.uint8", "document_ends.int64"), "corpus.json"


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Corpus:
    """Encoded text. Words outside the vocabulary are gone, and the gaps they left are closed."""

    ids: Int[np.ndarray, " tokens"]
    starts: UInt8[np.ndarray, " tokens"]
    """For each token: INSIDE, LINE_START or DOCUMENT_START."""
    document_ends: Int[np.ndarray, " documents"]
    """The place after each document's last token. A document may have no tokens."""
    vocabulary: Vocabulary
    tokenizer: Tokenizer | None
    """None if the corpus came as tokens."""
    lines: int
    settings: dict[str, Any]
    """The `CorpusSettings` that made it."""
    phrases: list[list[list[str]]]
    """For each pass of phrase detection, the pairs of words that it joined."""
    hash: str
    """SHA-256 of the words, ids and boundaries: the same for the same text in any file format."""
    folder: Path
    """Holds the arrays, and whatever is cached about them."""

    @classmethod
    def open(cls, folder: Path) -> Self:
        index = json.loads((folder / INDEX_FILE).read_bytes())
        counts = np.array(index["counts"], np.int64)
        lengths = (int(counts.sum()),) * 2 + (index["documents"],)
        ids, starts, ends = map(map_array, (folder / name for name in ARRAY_FILES), lengths)
        return cls(
            ids=ids,
            starts=starts,
            document_ends=ends,
            vocabulary=Vocabulary(tuple(index["words"]), counts),
            tokenizer=index["tokenizer"] and Tokenizer(**index["tokenizer"]),
            lines=index["lines"],
            settings=index["settings"],
            phrases=index["phrases"],
            hash=index["hash"],
            folder=folder,
        )

    @property
    def documents(self) -> int:
        return len(self.document_ends)

    def documents_of(self, places: Int[np.ndarray, " places"]) -> Int[np.ndarray, " places"]:
        """The number of the document that holds each token."""
        return np.searchsorted(self.document_ends, places, side="right")

    def check_documents(self, user: str) -> None:
        if self.documents < 2:
            raise InputError(
                f"{user} compares documents, and this corpus is only one. Cut it up with the "
                "setting document: 'line', or a number of tokens such as 1000."
            )

    def describe(self) -> dict[str, Any]:
        """What a model records of its corpus. From it, new text can be read in the same way."""
        recorded: dict[str, Any] = {
            "hash": self.hash,
            "tokens": len(self),
            "settings": dict(self.settings),
        }
        if not self.tokenizer:
            recorded["settings"]["lowercase"] = are_lower_case(self.vocabulary.words)
        return recorded | ({"phrases": self.phrases} if self.phrases else {})

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        return (
            f"Corpus({len(self):,} tokens, {len(self.vocabulary):,} words, "
            f"{self.lines:,} lines, {self.documents:,} documents)"
        )
