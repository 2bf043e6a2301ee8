"""Normalising text and splitting it into words, in any script."""

import dataclasses
import string
import unicodedata
from collections.abc import Iterable

import regex

# Marks and joiners continue a word. An apostrophe or underscore joins two parts of one (don't,
# new_york), and so does a point or comma between digits.
_PART = r"[\p{L}\p{N}][\p{L}\p{N}\p{M}\u200c\u200d]*"
_WORD = rf"{_PART}(?:(?:['_]|(?<=\d)[.,](?=\d)){_PART})*"
_WORDS_AND_ENDS = {
    "words": regex.compile(rf"({_WORD})|\n"),
    "whitespace": regex.compile(r"([^\s\x1c-\x1f]+)|\n"),
}


@dataclasses.dataclass(frozen=True)
class Tokenizer:
    """The text normalisation of a corpus. It is saved with the vectors and applied to queries."""

    lowercase: bool = True
    turkish_i: bool = False
    split: str = "words"

    @property
    def edges(self) -> str:
        """Characters that can be taken from the ends of any text without changing its words."""
        return string.punctuation if self.split == "words" else ""

    def normalize(self, text: str) -> str:
        if not text.isascii():
            # A typeset apostrophe becomes a plain one; soft hyphens and byte-order marks go.
            plain = text.replace("’", "'").replace("\u00ad", "").replace("\ufeff", "")
            text = unicodedata.normalize("NFC", plain)
        if not self.lowercase:
            return text
        if self.turkish_i:
            text = text.replace("I", "ı")
        return text.replace("İ", "i").lower()  # lower() alone leaves İ's dot as a stray mark.

    def __call__(self, text: str) -> list[str]:
        return list(filter(None, self.words_and_line_ends(text)))

    def words_and_line_ends(self, text: str) -> list[str]:
        """A line's end is an empty string. One call for many lines is far quicker than one each."""
        return _WORDS_AND_ENDS[self.split].findall(self.normalize(text))


def are_lower_case(words: Iterable[str]) -> bool:
    """Whether new text must be lower-cased to meet words that came with no tokenizer."""
    return all(word == word.lower() for word in words)
