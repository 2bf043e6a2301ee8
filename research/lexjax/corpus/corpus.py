"""`Corpus`: word ids on disk, with their line and document boundaries."""

import dataclasses
import json
from pathlib import Path
from typing import Any, Self

import numpy as np
from jaxtyping import Int, UInt8

from lexjax.corpus.tokenizer import Tokenizer
from lexjax.corpus.vocabulary import Vocabulary

# Values of `Corpus.starts`. A token that starts a document starts a line too.
INSIDE, LINE_START, DOCUMENT_START = range(3)

IDS_FILE, STARTS_FILE, INDEX_FILE = "ids.int32", "starts.uint8", "corpus.json"


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Corpus:
    """Encoded text. Words outside the vocabulary are gone, and the gaps they left are closed."""

    ids: Int[np.ndarray, " tokens"]
    starts: UInt8[np.ndarray, " tokens"]
    """For each token: INSIDE, LINE_START or DOCUMENT_START."""
    vocabulary: Vocabulary
    tokenizer: Tokenizer | None
    """None if the corpus came as tokens."""
    lines: int
    documents: int
    settings: dict[str, Any]
    """The `CorpusSettings` that made it."""
    hash: str
    """SHA-256 of the words, ids and boundaries: the same for the same text in any file format."""

    @classmethod
    def open(cls, folder: Path) -> Self:
        index = json.loads((folder / INDEX_FILE).read_bytes())
        counts = np.array(index["counts"], np.int64)
        shape = (int(counts.sum()),)
        return cls(
            ids=np.memmap(folder / IDS_FILE, np.int32, "r", shape=shape),
            starts=np.memmap(folder / STARTS_FILE, np.uint8, "r", shape=shape),
            vocabulary=Vocabulary(tuple(index["words"]), counts),
            tokenizer=index["tokenizer"] and Tokenizer(**index["tokenizer"]),
            lines=index["lines"],
            documents=index["documents"],
            settings=index["settings"],
            hash=index["hash"],
        )

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        return (
            f"Corpus({len(self):,} tokens, {len(self.vocabulary):,} words, "
            f"{self.lines:,} lines, {self.documents:,} documents)"
        )
