"""`Vectors`: words, their vectors, and queries on them."""

import collections
import functools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from jaxtyping import Float, Int
from numpy.typing import ArrayLike

from lexjax.corpus.tokenizer import Tokenizer
from lexjax.errors import InputError, UnknownWordError
from lexjax.files import PathLike
from lexjax.settings import check_range
from lexjax.vectors import native, word2vec

Term = str | Float[np.ndarray, " dim"]


class Vectors:
    """Words, most frequent first, and a read-only float32 matrix with one row for each.

    A word that is not found as given is looked up again as `tokenizer` would have normalised it.
    `info` says how the vectors were made, in values that JSON can hold.
    """

    def __init__(
        self,
        words: Iterable[str],
        matrix: ArrayLike,
        *,
        counts: Int[np.ndarray, " vocab"] | None = None,
        tokenizer: Tokenizer | None = None,
        info: Mapping[str, Any] | None = None,
    ) -> None:
        self._words = tuple(words)
        self._rows = {word: row for row, word in enumerate(self._words)}
        self._matrix = np.ascontiguousarray(matrix, np.float32)
        if self._matrix.flags.writeable:  # Whoever can write to it could outdate the unit vectors.
            self._matrix = self._matrix.copy()
            self._matrix.flags.writeable = False
        self.counts, self.tokenizer, self.info = counts, tokenizer, dict(info or {})

        if self._matrix.ndim != 2 or len(self._matrix) != len(self) or not self._matrix.size:
            raise InputError(
                f"{len(self)} words do not fit a matrix of shape {self._matrix.shape}. Give at "
                "least one word, and one row for each."
            )
        if len(self._rows) < len(self):
            word, times = collections.Counter(self._words).most_common(1)[0]
            raise InputError(f"{word!r} is among the words {times} times. Give each word once.")
        if not (is_finite := np.isfinite(self._matrix).all(axis=1)).all():
            word = self._words[is_finite.argmin()]
            raise InputError(f"The vector of {word!r} holds NaN or infinity. Mend or remove it.")

    @property
    def words(self) -> tuple[str, ...]:
        return self._words

    @property
    def matrix(self) -> Float[np.ndarray, "vocab dim"]:
        return self._matrix

    @property
    def dim(self) -> int:
        return self._matrix.shape[1]

    @functools.cached_property
    def unit(self) -> Float[np.ndarray, "vocab dim"]:
        """The rows at length 1. A row of zeros stays zero."""
        unit = _unit(self._matrix)
        unit.flags.writeable = False
        return unit

    def __len__(self) -> int:
        return len(self._words)

    def __iter__(self) -> Iterator[str]:
        return iter(self._words)

    def __contains__(self, word: object) -> bool:
        return isinstance(word, str) and self._find(word) is not None

    def __getitem__(self, words: str | Iterable[str]) -> Float[np.ndarray, "*words dim"]:
        if isinstance(words, str) or not isinstance(words, Iterable):
            return self._matrix[self.index(words)]
        return self._matrix[[self.index(word) for word in words]]

    def __repr__(self) -> str:
        return f"Vectors({len(self):,} words, dim {self.dim})"

    def index(self, word: str) -> int:
        """The word's row."""
        row = self._find(word)
        if row is None:
            raise UnknownWordError(
                f"{word!r} is not among these {len(self):,} words. Check its spelling and case; "
                "if it is rare, train with a lower min_count."
            )
        return row

    def _find(self, word: str) -> int | None:
        if self.tokenizer and isinstance(word, str) and word not in self._rows:
            word = self.tokenizer.normalize(word)
        return self._rows.get(word)

    def similarity(self, first: str, second: str) -> float:
        """The cosine of two words."""
        left, right = _unit(self[first, second])
        return float(left @ right)

    def most_similar(
        self,
        positive: Term | Sequence[Term] = (),
        negative: Term | Sequence[Term] = (),
        topn: int = 10,
        restrict_vocab: int | None = None,
    ) -> list[tuple[str, float]]:
        """The words nearest to Σ positive - Σ negative, with their cosines, nearest first.

        A word enters the sum at length 1 and is left out of the answer; an array enters as it is.
        `restrict_vocab` limits the answer to that many of the most frequent words.
        """
        check_range("topn", topn, 1)
        if restrict_vocab is not None:
            check_range("restrict_vocab", restrict_vocab, 1)
        terms = [(1, term) for term in _listed(positive)] + [(-1, t) for t in _listed(negative)]
        query = np.zeros(self.dim, np.float32)
        for sign, term in terms:
            query += sign * self._direction(term)
        if not query.any():
            raise InputError(
                "The query is empty or adds up to zero. Give words that do not cancel."
            )
        asked = {self.index(term) for _, term in terms if isinstance(term, str)}
        cosines = self.unit[:restrict_vocab] @ _unit(query)
        wanted = min(topn + len(asked), len(cosines))
        best = np.flatnonzero(cosines >= np.partition(cosines, -wanted)[-wanted])
        ranked = best[np.argsort(-cosines[best], kind="stable")][:wanted].tolist()
        return [(self._words[row], float(cosines[row])) for row in ranked if row not in asked][
            :topn
        ]

    def _direction(self, term: Term) -> Float[np.ndarray, " dim"]:
        if isinstance(term, str):
            return _unit(self[term])
        vector = np.asarray(term)
        if vector.shape != (self.dim,) or vector.dtype.kind not in "fiu":
            raise InputError(f"{term!r:.40} is no query. Give a word or {self.dim} numbers.")
        return vector

    def doesnt_match(self, words: Sequence[str]) -> str:
        """The word farthest from the mean direction of them all."""
        if isinstance(words, str) or len(words) < 3:
            raise InputError(f"{words!r:.60} has no odd one out. Give a list of 3 words or more.")
        unit = _unit(self[words])
        return words[int(np.argmin(unit @ unit.mean(axis=0)))]

    def save(self, folder: PathLike) -> None:
        """Writes one file into `folder`, for `lexjax.load`. It holds everything, and no code."""
        native.write(
            Path(folder).expanduser(),
            self.words,
            self.matrix,
            self.counts,
            self.tokenizer,
            self.info,
        )

    def save_word2vec_format(self, path: PathLike, binary: bool = False) -> None:
        """Writes the words and matrix for other tools, compressed if the name says so."""
        word2vec.write(Path(path).expanduser(), self.words, self.matrix, binary)


def load(path: PathLike) -> Vectors:
    """Reads what `Vectors.save` wrote, or a word2vec or GloVe file, compressed or not."""
    path = Path(path).expanduser()
    if path.is_dir() or path.suffix == ".safetensors":
        return Vectors(**native.read(path))
    return Vectors(*word2vec.read(path))


def _unit(vectors: Float[np.ndarray, "*rows dim"]) -> Float[np.ndarray, "*rows dim"]:
    lengths = np.sqrt(np.einsum("...d,...d->...", vectors, vectors))[..., None]
    return vectors / np.where(lengths > 0, lengths, 1)


def _listed(terms: Term | Sequence[Term]) -> Iterable[Any]:
    is_one = isinstance(terms, str) or getattr(terms, "ndim", 0) == 1
    return terms if isinstance(terms, Iterable) and not is_one else [terms]
