"""All that decides how text is encoded."""

from collections.abc import Sequence
from typing import NamedTuple

from lexjax.corpus.settings import CorpusSettings
from lexjax.corpus.tokenizer import Tokenizer


class Recipe(NamedTuple):
    settings: CorpusSettings
    """With `stop_words` spelt out as a list."""
    tokenizer: Tokenizer | None
    """None if the corpus comes as tokens."""
    known: Sequence[str] = ()
    """Words that head the vocabulary, in this order."""
    phrases: Sequence[list[list[str]]] = ()
    """Passes of word pairs to join, before any that `settings` asks to detect."""
