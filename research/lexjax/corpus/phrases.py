"""Phrases by word2phrase's rule (Mikolov et al. 2013, arXiv:1310.4546, eq. 6).

    score(a, b) = (n(ab) - min_count) · tokens / (n(a) · n(b))

A pass joins the pairs that score above the threshold, from the left and without overlap.
"""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from jaxtyping import Int

from lexjax.corpus.draft import Draft
from lexjax.corpus.numbering import FIRST_WORD, Numbering
from lexjax.corpus.settings import CorpusSettings
from lexjax.corpus.tally import Tally, pair_keys, sum_rows

Pairs = list[list[str]]


def join_phrases(
    draft: Draft, numbering: Numbering, given: Sequence[Pairs], settings: CorpusSettings
) -> list[Pairs]:
    """Makes the given passes, and any more that `settings` asks for. Returns them all."""
    passes = list(given)
    for number in range(max(len(given), settings.phrases)):
        if number >= len(given):
            passes.append(_detect(draft, numbering.words, settings))
        if passes[number]:
            draft.rewrite(_join(draft, passes[number], numbering))
    return passes


def _detect(draft: Draft, words: list[str], settings: CorpusSettings) -> Pairs:
    counts = draft.counts(FIRST_WORD + len(words)).astype(np.float64)
    counts[:FIRST_WORD] = 0
    is_frequent, tokens, pairs = counts >= settings.min_count, counts.sum(), []
    frequent, ranks = np.flatnonzero(is_frequent), np.cumsum(is_frequent) - 1
    with Tally((len(frequent), len(counts)), draft.folder) as tally:
        last = np.zeros(1, np.int32)
        for block in draft:
            numbers, last = np.concatenate([last, block]), block[-1:]
            allowed = is_frequent.take(numbers)
            keys = np.sort(
                pair_keys(ranks.take(numbers[:-1]), numbers[1:])[allowed[:-1] & allowed[1:]]
            )
            tally.add(sum_rows(keys >> 32, keys.astype(np.int32)[:, None], 1, len(counts)))
        for first, summed in tally.strips():
            cells = summed.tocoo()
            left, right = frequent[first + cells.row], cells.col
            scores = (cells.data - settings.min_count) * tokens / (counts[left] * counts[right])
            found = np.stack([left, right], 1)[scores > settings.phrase_threshold] - FIRST_WORD
            pairs += [[words[a], words[b]] for a, b in found.tolist()]
    return sorted(pairs)


def _join(
    blocks: Iterable[Int[np.ndarray, " tokens"]], pairs: Pairs, numbering: Numbering
) -> Iterator[Int[np.ndarray, " tokens"]]:
    lefts, rights = map(numbering.of_words, zip(*pairs, strict=True))
    phrases = numbering.of_words(map("_".join, pairs))
    keys, order = np.unique(pair_keys(lefts, rights), return_index=True)
    held = np.empty(0, np.int32)  # A block's last word may begin a phrase.
    for block in blocks:
        numbers = np.concatenate([held, block])
        places = np.flatnonzero(np.isin(numbers[:-1], lefts) & np.isin(numbers[1:], rights))
        candidates = pair_keys(numbers[places], numbers[places + 1])
        which = np.minimum(np.searchsorted(keys, candidates), len(keys) - 1)
        places, which = (x[keys[which] == candidates] for x in (places, which))
        # In a run of overlapping pairs, the first, third, ... are joined.
        run_starts = np.maximum.accumulate(np.where(np.diff(places, prepend=-2) > 1, places, 0))
        places, which = (x[(places - run_starts) % 2 == 0] for x in (places, which))
        numbers[places] = phrases[order[which]]
        end = len(numbers) if len(numbers) - 2 in places[-1:] else len(numbers) - 1
        held = numbers[end:]
        yield np.delete(numbers[:end], places + 1)
    yield held
