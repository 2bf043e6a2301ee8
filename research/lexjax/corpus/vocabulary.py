"""Choosing the words of a corpus."""

import dataclasses
import warnings
from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np
import regex
from jaxtyping import Float, Int

from lexjax.corpus.settings import CorpusSettings
from lexjax.corpus.word_lists import read_words
from lexjax.errors import InputError, NotFoundError

_ENGLISH_STOP_WORDS = """
    a about after all also am an and any are as at be because been before being between both but by
    can could did do does each for from had has have having he her here hers him his how i if in
    into is it its me more most my no nor not of off on only or other our ours out over own same
    shall she should so some such than that the their theirs them then there these they this those
    through to too under until up us very was we were what when where which while who whom whose
    why will with would you your yours
"""
_UNSPACED_RUN = regex.compile(
    r"[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}]{8}|[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]{20}"
)


@dataclasses.dataclass(frozen=True, eq=False)
class Vocabulary:
    """Words and their counts, most frequent first; ties are in code-point order."""

    words: tuple[str, ...]
    counts: Int[np.ndarray, " vocab"]
    earlier: Int[np.ndarray, " vocab"] | int = 0
    """Counts in the text that a model has already been trained on."""

    def __len__(self) -> int:
        return len(self.words)


def keep_probabilities(
    counts: Int[np.ndarray, " vocab"], subsample: float
) -> Float[np.ndarray, " vocab"]:
    """min(1, √(t/f) + t/f) for a word with share f of the text: word2vec's code, not its paper."""
    if subsample == 0:
        return np.ones(len(counts))
    ratio = subsample * counts.sum() / np.maximum(counts, 1)
    return np.minimum(1, np.sqrt(ratio) + ratio)


def read_stop_words(stop_words: str | tuple[str, ...] | None) -> tuple[str, ...]:
    """The words that the `stop_words` setting stands for."""
    if not isinstance(stop_words, str):
        return stop_words or ()
    if stop_words.lower() == "english":
        return tuple(_ENGLISH_STOP_WORDS.split())
    path = Path(stop_words).expanduser()
    if not path.exists():
        raise NotFoundError(
            f"stop_words={stop_words!r} is not a file. Give 'english', a file of words or a list."
        )
    return read_words(path)


def choose_words(
    seen: Sequence[str],
    counts: Int[np.ndarray, " seen"],
    stop_words: Collection[str],
    settings: CorpusSettings,
    known: int = 0,
) -> list[int]:
    """The positions in `seen` of the vocabulary's words, in the vocabulary's order.

    The first `known` words are kept, and stay first, whatever their counts.
    """
    if not seen:
        raise InputError("The corpus has no words. Check that it is the text you meant.")
    _warn_if_unspaced(seen[:10_000])
    frequent = (known + np.flatnonzero(counts[known:] >= settings.min_count)).tolist()
    if not frequent and not known:
        raise InputError(
            f"The vocabulary is empty: min_count={settings.min_count}, but the highest count of "
            f"any word is {counts.max()}. Lower min_count or use a larger corpus."
        )
    chosen = [i for i in frequent if seen[i] not in stop_words] if stop_words else frequent
    chosen.sort(key=seen.__getitem__)
    if not chosen and not known:
        raise InputError(
            f"The vocabulary is empty: every word that reaches min_count={settings.min_count} is "
            "a stop word. Lower min_count or use fewer stop_words."
        )
    room = settings.max_vocab and max(0, settings.max_vocab - known)
    in_order = np.array(chosen, int)
    return [*range(known), *in_order[np.argsort(-counts[in_order], kind="stable")[:room]].tolist()]


def _warn_if_unspaced(words: Sequence[str]) -> None:
    runs = [word for word in words if _UNSPACED_RUN.search(word)]
    if len(runs) > len(words) / 10:
        warnings.warn(
            f"This text seems to be written without spaces, so whole clauses such as "
            f"{runs[0][:30]!r} count as words. Segment it first (with jieba, fugashi or PyThaiNLP, "
            "for example) and pass the tokens, as lists or with spaces between them.",
            stacklevel=2,
        )
