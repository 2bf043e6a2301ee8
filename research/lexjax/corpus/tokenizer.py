"""Normalising text and splitting it into words, in any script."""

import dataclasses
import unicodedata
from collections.abc import Iterable

import regex

# Marks and joiners continue a word. An apostrophe or underscore joins two parts of one (don't,
# new_york), and so does a point or comma between digits.
_PART = r"[\p{L}\p{N}][\p{L}\p{N}\p{M}\u200c\u200d]*"
_WORD = regex.compile(rf"{_PART}(?:(?:['_]|(?<=\d)[.,](?=\d)){_PART})*")
# A typeset apostrophe becomes a plain one; soft hyphens and byte-order marks are not text.
_TYPOGRAPHY = str.maketrans({"’": "'", "\u00ad": None, "\ufeff": None})


@dataclasses.dataclass(frozen=True)
class Tokenizer:
    """The text normalisation of a corpus. It is saved with the vectors and applied to queries."""

    lowercase: bool = True
    turkish_i: bool = False
    split: str = "words"

    def normalize(self, text: str) -> str:
        if not text.isascii():
            text = unicodedata.normalize("NFC", text.translate(_TYPOGRAPHY))
        if not self.lowercase:
            return text
        if self.turkish_i:
            text = text.replace("I", "ı")
        return text.replace("İ", "i").lower()  # lower() alone leaves İ's dot as a stray mark.

    def __call__(self, text: str) -> list[str]:
        text = self.normalize(text)
        if text.isalpha():
            return [text]
        return _WORD.findall(text) if self.split == "words" else text.split()


def are_lower_case(words: Iterable[str]) -> bool:
    """Whether new text must be lower-cased to meet words that came with no tokenizer."""
    return all(word == word.lower() for word in words)
