"""Words as the units that a network reads: WordPiece pieces, or rows of characters."""

import dataclasses
import functools
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from jaxtyping import Int

from lexjax.corpus.vocabulary import Vocabulary
from lexjax.errors import InputError

UNKNOWN, MASK = "[UNK]", "[MASK]"
_TRAINING_WORDS = 2_000_000
_MOST_CHARACTERS = 100


class Spelt(NamedTuple):
    units: Int[np.ndarray, "units ..."]
    counts: Int[np.ndarray, " words"]
    """How many of the units are each word's."""


@dataclasses.dataclass(frozen=True)
class WordPieces:
    json: str
    """A `tokenizers.Tokenizer`."""

    @classmethod
    def train(cls, vocabulary: Vocabulary, size: int) -> Self:
        from tokenizers import Tokenizer, models, trainers

        characters = sorted({character for word in vocabulary.words for character in word})
        inner = sorted({f"##{character}" for word in vocabulary.words for character in word[1:]})
        # The trainer would number these in a random order, and break ties by the numbers.
        first = [UNKNOWN, MASK, *characters, *inner]
        trainer = trainers.WordPieceTrainer(
            vocab_size=size, special_tokens=first, show_progress=False
        )
        learner = Tokenizer(models.WordPiece(unk_token=UNKNOWN))
        learner.train_from_iterator(_in_proportion(vocabulary), trainer)
        model = models.WordPiece(
            learner.get_vocab(), unk_token=UNKNOWN, max_input_chars_per_word=_MOST_CHARACTERS
        )
        return cls(Tokenizer(model).to_str())

    @functools.cached_property
    def tokenizer(self) -> Any:
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_str(self.json)
        tokenizer.no_padding()
        tokenizer.no_truncation()
        return tokenizer

    @functools.cached_property
    def pieces(self) -> list[str]:
        return list(map(self.tokenizer.id_to_token, range(self.tokenizer.get_vocab_size())))

    @functools.cached_property
    def frame(self) -> Int[np.ndarray, " _"]:
        """[CLS] and [SEP], if a text stands between them. Else nothing."""
        return np.array(self.tokenizer.encode("").ids, np.int32)

    @property
    def mask(self) -> int:
        if (id := self.tokenizer.token_to_id(MASK)) is None:
            raise InputError(f"This model's vocabulary has no {MASK}. Choose a BERT model.")
        return id

    def split(self, text: str) -> list[str]:
        """The words that its own pre-tokenizer finds, as they stand in the text."""
        encoding = self.tokenizer.encode(text, add_special_tokens=False)
        spans: dict[int, list[int]] = {}
        for word, (begin, end) in zip(encoding.word_ids, encoding.offsets, strict=True):
            spans.setdefault(word, [begin, end])[1] = end
        return [text[begin:end] for begin, end in spans.values()]

    def spell(self, words: Sequence[str]) -> Spelt:
        """A word that BERT's normaliser removes, such as a soft hyphen, has no pieces."""
        encodings = self.tokenizer.encode_batch_fast(list(words), add_special_tokens=False)
        spellings = [encoding.ids for encoding in encodings]
        units = np.array([id for spelling in spellings for id in spelling], np.int32)
        return Spelt(units, np.array(list(map(len, spellings)), np.int32))


def _in_proportion(vocabulary: Vocabulary) -> Iterator[str]:
    scale = min(1, _TRAINING_WORDS / vocabulary.counts.sum())
    for word, count in zip(
        vocabulary.words, np.ceil(vocabulary.counts * scale).tolist(), strict=True
    ):
        if len(word) <= _MOST_CHARACTERS:
            yield from [word] * int(count)


@dataclasses.dataclass(frozen=True)
class Characters:
    """A word is one unit: a mark, its UTF-8 bytes, another mark, and padding.

    A word that is too long loses its middle.
    """

    width: int

    BEGIN: ClassVar = 256
    END: ClassVar = 257
    PADDING: ClassVar = 258
    COUNT: ClassVar = 259

    @property
    def frame(self) -> Int[np.ndarray, "0 characters"]:
        return np.empty((0, self.width + 2), np.int32)

    def spell(self, words: Sequence[str]) -> Spelt:
        units = np.full((len(words), self.width + 2), self.PADDING, np.int32)
        for row, word in zip(units, words, strict=True):
            letters = list(word.encode(errors="replace"))
            del letters[self.width - self.width // 3 : max(0, len(letters) - self.width // 3)]
            spelling = [self.BEGIN, *letters, self.END]
            row[: len(spelling)] = spelling
        return Spelt(units, np.ones(len(words), np.int32))
