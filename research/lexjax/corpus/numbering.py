"""The first pass over a corpus: every distinct word gets a number when it is first seen."""

import collections
import functools
import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from jaxtyping import Int

from lexjax.corpus.formats import END_OF_RECORD, MARKERS, NO_WORD
from lexjax.corpus.tokenizer import Tokenizer
from lexjax.errors import InputError
from lexjax.threads import map_ahead

BATCH_BYTES = 6 << 20
BATCH_TOKENS = 1 << 20
REMEMBERED_CHUNKS = 1 << 18
FIRST_WORD = len(MARKERS)
NO_WORD_NUMBER = MARKERS.index(NO_WORD)  # The markers below it each end something.


class Numbering:
    """Turns text or tokens into numbers. The markers come first, then the `known` words."""

    def __init__(self, known: Iterable[str] = ()) -> None:
        self._numbers: dict[object, int] = collections.defaultdict(itertools.count().__next__)
        self.of_words(itertools.chain(MARKERS, known))

    def of_words(self, words: Iterable[object]) -> Int[np.ndarray, " words"]:
        return np.fromiter(map(self._numbers.__getitem__, words), np.int32)

    @property
    def words(self) -> list[str]:
        """The words seen so far, in the order of their numbers."""
        words: list[Any] = list(self._numbers)[FIRST_WORD:]
        return words if set(map(type, words)) == {str} else list(map(_as_word, words))

    def of_text(
        self, text: Iterable[bytes], tokenizer: Tokenizer
    ) -> Iterator[Int[np.ndarray, " tokens"]]:
        """Arrow splits at whitespace and looks the chunks up; only new ones are tokenized."""
        known = pa.array([b"", *MARKERS], pa.large_binary())  # A batch's edge gives an empty chunk.
        numbers = pa.array([[], *([number] for number in range(FIRST_WORD))], pa.list_(pa.int32()))
        for chunks in map_ahead(functools.partial(_split, edges=tokenizer.edges), _batches(text)):
            distinct = chunks.dictionary.view(pa.large_binary())
            # This way round, the hash table is of the few distinct chunks, and stays in cache.
            matches = pc.index_in(known, distinct).fill_null(-1).to_numpy()
            places = np.full(len(distinct) + 1, -1, np.int32)
            places[matches] = np.arange(len(known))
            places = places[:-1]
            is_new = places < 0
            new = distinct.filter(is_new)
            places[is_new] = np.arange(len(known), len(known) + len(new))
            added = self._of_chunks(new.view(pa.large_string()).to_pylist(), tokenizer)
            numbers = pa.concat_arrays([numbers, added])
            yield numbers.take(places.take(chunks.indices)).flatten().to_numpy()
            # The chunks seen first include the frequent ones, which are those worth remembering.
            known = pa.concat_arrays([known, new])[:REMEMBERED_CHUNKS]
            numbers = numbers[:REMEMBERED_CHUNKS]

    def _of_chunks(self, chunks: list[str], tokenizer: Tokenizer) -> pa.ListArray:
        """Each chunk's words, or NO_WORD if it has none."""
        found = tokenizer.words_and_line_ends("\n".join([*chunks, ""]))
        is_word = np.fromiter(map(bool, found), bool, len(found))
        numbers = np.full(len(found), NO_WORD_NUMBER, np.int32)
        numbers[is_word] = self.of_words(filter(None, found))
        stays = is_word | ~np.r_[False, is_word][:-1]
        ends = np.r_[0, np.cumsum(stays)[~is_word]].astype(np.int32)
        return pa.ListArray.from_arrays(ends, numbers[stays])

    def of_tokens(self, lines: Iterable[Sequence[str]]) -> Iterator[Int[np.ndarray, " tokens"]]:
        ended = (part for line in lines for part in (_as_line(line), [NO_WORD, END_OF_RECORD]))
        tokens = itertools.chain.from_iterable(ended)
        try:
            while len(batch := self.of_words(itertools.islice(tokens, BATCH_TOKENS))):
                yield batch
        except TypeError as error:
            if "unhashable" not in str(error):  # It may come from the user's own generator.
                raise
            raise InputError(
                f"A token cannot be used ({error}). Give tokens as strings."
            ) from error


def _as_word(token: object) -> str:
    if not isinstance(token, str):
        raise InputError(f"The corpus holds the token {token!r:.40}. Give tokens as strings.")
    return str(token)


def _as_line(line: object) -> Iterable[object]:
    if isinstance(line, str | bytes | dict) or not isinstance(line, Iterable):
        raise InputError(
            f"The corpus holds {line!r:.40} where a list of tokens should be. Give lists of "
            "tokens throughout, or strings of text throughout."
        )
    return line


def _batches(pieces: Iterable[bytes]) -> Iterator[bytes]:
    batch, size = [], 0
    for piece in pieces:
        batch.append(piece)
        size += len(piece)
        if size >= BATCH_BYTES:
            yield b"".join(batch)
            batch, size = [], 0
    yield b"".join(batch)


def _split(text: bytes, edges: str) -> pa.DictionaryArray:
    """Chunks between whitespace. Without their `edges`, there are about half as many kinds."""
    # A view skips the UTF-8 check, which the markers would fail.
    whole = pa.array([text], pa.large_binary()).view(pa.large_string())
    chunks = pc.ascii_split_whitespace(whole).flatten().dictionary_encode()
    trimmed = pc.ascii_trim(chunks.dictionary, edges)
    is_left = pc.binary_length(trimmed).cast(pa.bool_())
    return pc.if_else(is_left, trimmed, chunks.dictionary).dictionary_encode().take(chunks.indices)
