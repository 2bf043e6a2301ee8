"""The formats, and how files are read. They stand apart so that `--help` is quick."""

import codecs
import dataclasses
from collections.abc import Iterable
from typing import Literal

from lexjax.errors import InputError
from lexjax.files import check_encoding, decoding
from lexjax.settings import Settings, setting

Format = Literal["lexjax", "word2vec-text", "word2vec-binary", "glove", "projector", "gensim"]


@dataclasses.dataclass(frozen=True, kw_only=True)
class Reading(Settings):
    """How a file of vectors is read."""

    limit: int | None = setting(None, low=1)
    """Read only this many words, from the top."""
    encoding: str = "utf-8"
    """That of the words in other tools' files."""
    encoding_errors: Literal["strict", "replace"] = "strict"
    """Refuse a word that does not fit the encoding, or put U+FFFD for its stray bytes."""

    def __post_init__(self) -> None:
        super().__post_init__()
        check_encoding(self.encoding)
        if codecs.decode(b"a 1\n", self.encoding, "replace") != "a 1\n":
            raise InputError(f"Vector files cannot be in {self.encoding}. Save it as UTF-8.")

    def decoded(self, words: Iterable[bytes], name: str) -> list[str]:
        fix = "Set encoding, or encoding_errors to 'replace' if word2vec cut a long word short."
        with decoding(name, fix):
            return [word.decode(self.encoding, self.encoding_errors) for word in words]
