"""`Vectors`: words, their vectors, and queries on them."""

import collections
import functools
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from jaxtyping import Float, Int

from lexjax.corpus.tokenizer import Tokenizer
from lexjax.errors import InputError, UnknownWordError
from lexjax.files import PathLike
from lexjax.settings import check_range
from lexjax.vectors import matrices, native, word2vec
from lexjax.vectors.matrices import Matrix, dense
from lexjax.vectors.subwords import Subwords

Term = str | Float[np.ndarray, " dim"]


class Vectors:
    """Words, most frequent first, and a read-only float32 matrix, dense or sparse, of their rows.

    A word that is not found as given is looked up again as `tokenizer` would have normalised it.
    With `subwords`, any other word gets a vector from its n-grams. `model` holds the method's other
    arrays. `info` says how the vectors were made, in values that JSON can hold.
    """

    def __init__(
        self,
        words: Iterable[str],
        matrix: Matrix,
        *,
        counts: Int[np.ndarray, " vocab"] | None = None,
        tokenizer: Tokenizer | None = None,
        subwords: Subwords | None = None,
        model: Mapping[str, np.ndarray] | None = None,
        info: Mapping[str, Any] | None = None,
    ) -> None:
        self._words = tuple(words)
        self._rows = {word: row for row, word in enumerate(self._words)}
        self._matrix = matrices.frozen(matrix)  # A write would outdate the unit vectors.
        self.subwords, self.model = subwords, dict(model or {})
        self.counts, self.tokenizer, self.info = counts, tokenizer, dict(info or {})

        shape = self._matrix.shape
        if len(shape) != 2 or shape[0] != len(self) or 0 in shape:
            raise InputError(
                f"{len(self)} words do not fit a matrix of shape {shape}. Give at "
                "least one word, and one row for each."
            )
        if len(self._rows) < len(self):
            word, times = collections.Counter(self._words).most_common(1)[0]
            raise InputError(f"{word!r} is among the words {times} times. Give each word once.")
        for row in matrices.rows_not_finite(self._matrix):
            word = self._words[row]
            raise InputError(f"The vector of {word!r} holds NaN or infinity. Mend or remove it.")

    @property
    def words(self) -> tuple[str, ...]:
        return self._words

    @property
    def matrix(self) -> Matrix:
        return self._matrix

    @property
    def dim(self) -> int:
        return self._matrix.shape[1]

    @functools.cached_property
    def unit(self) -> Matrix:
        """The rows at length 1. A row of zeros stays zero."""
        unit = matrices.unit(self._matrix)
        matrices.values_of(unit).flags.writeable = False
        return unit

    def __len__(self) -> int:
        return len(self._words)

    def __iter__(self) -> Iterator[str]:
        return iter(self._words)

    def __contains__(self, word: object) -> bool:
        return isinstance(word, str) and self._find(word) is not None

    def __getitem__(self, words: str | Iterable[str]) -> Float[np.ndarray, "*words dim"]:
        if isinstance(words, str) or not isinstance(words, Iterable):
            return self[[words]][0]
        words = list(words)
        unseen = [i for i, word in enumerate(words) if self._is_unseen(word)]
        rows = [0 if self._is_unseen(word) else self.index(word) for word in words]
        vectors = dense(self._matrix[rows])
        if self.subwords and unseen:
            normalize = self.tokenizer.normalize if self.tokenizer else str
            vectors[unseen] = self.subwords.compose([normalize(words[i]) for i in unseen])
        return vectors

    def _is_unseen(self, word: object) -> bool:
        return bool(self.subwords) and isinstance(word, str) and word not in self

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
        left, right = matrices.unit(self[first, second])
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
        asked = {self._find(term) for _, term in terms if isinstance(term, str)}
        cosines = (self.unit[:restrict_vocab] if restrict_vocab else self.unit) @ matrices.unit(
            query
        )
        wanted = min(topn + len(asked), len(cosines))
        best = np.flatnonzero(cosines >= np.partition(cosines, -wanted)[-wanted])
        ranked = best[np.argsort(-cosines[best], kind="stable")][:wanted].tolist()
        return [(self._words[row], float(cosines[row])) for row in ranked if row not in asked][
            :topn
        ]

    def _direction(self, term: Term) -> Float[np.ndarray, " dim"]:
        if isinstance(term, str):
            return matrices.unit(self[term])
        vector = np.asarray(term)
        if vector.shape != (self.dim,) or vector.dtype.kind not in "fiu":
            raise InputError(f"{term!r:.40} is no query. Give a word or {self.dim} numbers.")
        return vector

    def doesnt_match(self, words: Sequence[str]) -> str:
        """The word farthest from the mean direction of them all."""
        if isinstance(words, str) or len(words) < 3:
            raise InputError(f"{words!r:.60} has no odd one out. Give a list of 3 words or more.")
        unit = matrices.unit(self[words])
        return words[int(np.argmin(unit @ unit.mean(axis=0)))]

    def save(self, folder: PathLike) -> None:
        """Writes one file into `folder`, for `lexjax.load`. It holds everything, and no code."""
        native.write(Path(folder).expanduser(), self)

    def save_word2vec_format(self, path: PathLike, binary: bool = False) -> None:
        """Writes the words and matrix for other tools, compressed if the name says so."""
        if matrices.is_sparse(self.matrix):
            raise InputError("word2vec's formats cannot hold sparse vectors. Use lexjax's own.")
        word2vec.write(Path(path).expanduser(), self.words, self.matrix, binary)


def load(path: PathLike) -> Vectors:
    """Reads what `Vectors.save` wrote, or a word2vec or GloVe file, compressed or not."""
    path = Path(path).expanduser()
    if path.is_dir() or path.suffix == ".safetensors":
        return Vectors(**native.read(path))
    return Vectors(*word2vec.read(path))


def as_vectors(given: Vectors | PathLike) -> Vectors:
    if not isinstance(given, Vectors | str | os.PathLike):
        raise InputError(f"{given!r:.60} cannot be used. Give Vectors, or the path of saved ones.")
    return given if isinstance(given, Vectors) else load(given)


def _listed(terms: Term | Sequence[Term]) -> Iterable[Any]:
    is_one = isinstance(terms, str) or getattr(terms, "ndim", 0) == 1
    return terms if isinstance(terms, Iterable) and not is_one else [terms]
