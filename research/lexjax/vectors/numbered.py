"""`Numbered`: texts in which each distinct word is handled once."""

import collections
import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np
from jaxtyping import Int


class Numbered(NamedTuple):
    words: Sequence[str]
    ids: Int[np.ndarray, " tokens"]
    """Of the texts' words, end to end."""
    bounds: Int[np.ndarray, " texts+1"]

    @classmethod
    def of(cls, texts: Iterable[Sequence[str]]) -> Self:
        numbers: dict[str, int] = collections.defaultdict(itertools.count().__next__)
        listed = list(texts)
        ids = np.fromiter(map(numbers.__getitem__, itertools.chain.from_iterable(listed)), np.int32)
        return cls(list(numbers), ids, np.cumsum([0, *map(len, listed)]))

    @property
    def size(self) -> int:
        """The number of texts."""
        return len(self.bounds) - 1

    def respelt(self, spellings: Sequence[str]) -> "Numbered":
        """With those in place of its words. Any that are equal become one."""
        words, ids, _ = Numbered.of([spellings])
        merged = self.ids if len(words) == len(spellings) else ids[self.ids]
        return Numbered(words, merged, self.bounds)

    def parts(self, texts: int) -> Iterator["Numbered"]:
        for first in range(0, self.size, texts):
            bounds = self.bounds[first : first + texts + 1]
            yield Numbered(self.words, self.ids[bounds[0] : bounds[-1]], bounds - bounds[0])

    def rows(self) -> list[Int[np.ndarray, " words"]]:
        """Each text's ids."""
        return np.split(np.asarray(self.ids), self.bounds[1:])[:-1]

    def sentences(self) -> list[list[str]]:
        return [[self.words[id] for id in row.tolist()] for row in self.rows()]
