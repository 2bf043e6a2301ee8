"""Writing a corpus to a folder in bounded memory: number and count, then renumber by frequency."""

import dataclasses
import hashlib
import json
import tempfile
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
from jaxtyping import Int, UInt8

from lexjax.corpus import corpus, formats
from lexjax.corpus.numbering import Numbering
from lexjax.corpus.settings import CorpusSettings
from lexjax.corpus.tokenizer import Tokenizer
from lexjax.corpus.vocabulary import choose_words

BLOCK_TOKENS = 1 << 20
_FIRST_WORD = len(formats.MARKERS)
# What each marker (end of line, record, file) makes of the next token, by the `document` setting.
_LINE, _DOCUMENT = corpus.LINE_START, corpus.DOCUMENT_START
_MARKER_STARTS: dict[str | int, tuple[int, int, int]] = {
    "line": (_DOCUMENT, _DOCUMENT, _DOCUMENT),
    "record": (_LINE, _DOCUMENT, _DOCUMENT),
    "file": (_LINE, _LINE, _DOCUMENT),
}


def encode(
    content: Iterable[Any],
    tokenizer: Tokenizer | None,
    stop_words: Collection[str],
    settings: CorpusSettings,
    folder: Path,
) -> None:
    """Writes a corpus for `Corpus.open` from marked text or, with no tokenizer, token lists."""
    numbering = Numbering()
    batches = numbering.of_text(content, tokenizer) if tokenizer else numbering.of_tokens(content)
    with tempfile.TemporaryFile(dir=folder) as spill:
        counts = _spill_and_count(batches, spill)[_FIRST_WORD:]
        pa.default_memory_pool().release_unused()
        seen = numbering.words
        chosen = np.array(choose_words(seen, counts, stop_words, settings))
        ids = np.full(_FIRST_WORD + len(seen), -1, np.int32)
        ids[_FIRST_WORD + chosen] = np.arange(len(chosen))
        words = [seen[position] for position in chosen]
        summary = _write_tokens(_renumber(spill, ids, settings.document), words, folder)
    index = {
        "words": words,
        "counts": counts[chosen].tolist(),
        "tokenizer": tokenizer and dataclasses.asdict(tokenizer),
        "settings": dataclasses.asdict(settings) | {"stop_words": sorted(stop_words)},
    }
    (folder / corpus.INDEX_FILE).write_text(json.dumps(index | summary), encoding="ascii")


def _spill_and_count(
    batches: Iterable[Int[np.ndarray, " tokens"]], spill: IO[bytes]
) -> Int[np.ndarray, " numbers"]:
    counts = np.zeros(_FIRST_WORD, np.int64)
    for batch in batches:
        spill.write(batch.data)
        grown = np.bincount(batch, minlength=len(counts))
        grown[: len(counts)] += counts
        counts = grown
    spill.seek(0)
    return counts


def _renumber(
    spill: IO[bytes], new_ids: Int[np.ndarray, " numbers"], document: str | int
) -> Iterator[tuple[Int[np.ndarray, " tokens"], UInt8[np.ndarray, " tokens"]]]:
    """Blocks of ids and starts. A boundary before a dropped word passes to the next word kept."""
    marker_starts = np.array(_MARKER_STARTS.get(document, (_LINE,) * 3), np.uint8)
    pending, done = _DOCUMENT, 0
    while block := spill.read(4 * BLOCK_TOKENS):
        numbers = np.frombuffer(block, np.int32)
        ids = new_ids.take(numbers)
        kept = np.flatnonzero(ids >= 0)
        markers = np.flatnonzero(numbers < _FIRST_WORD)
        starts = np.zeros(len(kept) + 1, np.uint8)
        starts[0] = pending
        np.maximum.at(starts, np.searchsorted(kept, markers), marker_starts[numbers[markers]])
        if isinstance(document, int):
            starts[-done % document :: document] = _DOCUMENT
        pending, done = starts[-1], done + len(kept)
        yield ids.take(kept), starts[:-1]


def _write_tokens(
    blocks: Iterable[tuple[Int[np.ndarray, " tokens"], UInt8[np.ndarray, " tokens"]]],
    words: list[str],
    folder: Path,
) -> dict[str, int | str]:
    hashes = hashlib.sha256(json.dumps(words).encode()), hashlib.sha256()
    lines = documents = 0
    with (
        (folder / corpus.IDS_FILE).open("wb") as ids_file,
        (folder / corpus.STARTS_FILE).open("wb") as starts_file,
    ):
        for ids, starts in blocks:
            for array, file, digest in zip(
                (ids, starts), (ids_file, starts_file), hashes, strict=True
            ):
                file.write(array.data)
                digest.update(array.data)
            lines += int(np.count_nonzero(starts))
            documents += int(np.count_nonzero(starts == _DOCUMENT))
    both = b"".join(digest.digest() for digest in hashes)
    return {"lines": lines, "documents": documents, "hash": hashlib.sha256(both).hexdigest()}
