"""`Vectors`: words, their vectors, and queries on them."""

import collections
import functools
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np
from jaxtyping import Float, Int

from lexjax.columns import Table
from lexjax.corpus.tokenizer import Tokenizer
from lexjax.errors import InputError, UnknownWordError, check_listed
from lexjax.files import PathLike
from lexjax.settings import check_range
from lexjax.vectors import matrices
from lexjax.vectors.expressions import similar_spellings
from lexjax.vectors.formats import exports, recognising
from lexjax.vectors.formats.settings import Format, Reading
from lexjax.vectors.matrices import Matrix, dense
from lexjax.vectors.queries import Metric, Neighbours, Query, Term, Terms, nearest
from lexjax.vectors.subwords import Subwords

_SHOWN = 6  # Rows and columns, in a notebook.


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
        self._rows = dict(zip(self._words, range(len(self._words)), strict=True))
        self._matrix = matrices.frozen(matrix)  # A write would outdate the lengths.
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
        lengths = matrices.lengths(self._matrix)
        for row in matrices.rows_not_finite(self._matrix, lengths):
            word = self._words[row]
            raise InputError(f"The vector of {word!r} holds NaN or infinity. Mend or remove it.")
        self.inverse_lengths = 1 / np.where(lengths > 0, lengths, 1)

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
        return dense(self.rows_of(words))

    def rows_of(self, words: Iterable[str]) -> Matrix:
        """Like indexing, but sparse rows stay sparse."""
        words = list(words)
        rows = list(map(self._rows.get, words))
        unseen = {i for i, row in enumerate(rows) if row is None and self._is_unseen(words[i])}
        for place in (i for i, row in enumerate(rows) if row is None):
            rows[place] = 0 if place in unseen else self.index(words[place])
        vectors = self._matrix[rows]
        if self.subwords and unseen:
            normalize = self.tokenizer.normalize if self.tokenizer else str
            vectors[list(unseen)] = self.subwords.compose([normalize(words[i]) for i in unseen])
        return vectors

    def _is_unseen(self, word: object) -> bool:
        return bool(self.subwords) and isinstance(word, str) and word not in self

    def __repr__(self) -> str:
        return f"Vectors({len(self):,} words, dim {self.dim})"

    def _repr_html_(self) -> str:
        corner = dense(self._matrix[:_SHOWN][:, :_SHOWN]).tolist()
        rows = zip(self._words, corner, strict=False)
        lines = [[word, *(f"{x:.3f}" for x in row)] for word, row in rows]
        made = f", by {self.info['method']}" if "method" in self.info else ""
        title = f"{len(self):,} words of dim {self.dim}{made}"
        return Table([["word", *map(str, range(len(corner[0])))], *lines], title)._repr_html_()

    def __sklearn_clone__(self) -> Self:
        return self  # Read-only, and often large.

    def index(self, word: str) -> int:
        """The word's row."""
        row = self._find(word)
        if row is None:
            close = similar_spellings(word, self._rows) if isinstance(word, str) else []
            fix = "Check its spelling; if it is rare, train with a lower min_count."
            raise UnknownWordError(
                f"{word!r:.80} is not among these {len(self):,} words. "
                + (f"Did you mean {' or '.join(map(repr, close))}?" if close else fix)
            )
        return row

    def spelling(self, word: str) -> str:
        """A word of running text: in lower case, if only that form is known."""
        lower = word.lower()
        return lower if lower != word and word not in self and lower in self else word

    def _find(self, word: str) -> int | None:
        if self.tokenizer and isinstance(word, str) and word not in self._rows:
            word = self.tokenizer.normalize(word)
        return self._rows.get(word)

    def similarity(self, first: str | Iterable[str], second: str | Iterable[str]) -> Any:
        """The cosine of two words, or of each pair from two lists."""
        left, right = map(matrices.unit, self._sides(first, second))
        return np.vecdot(left, right) if left.ndim + right.ndim > 2 else float(left @ right)

    def distance(
        self, first: str | Iterable[str], second: str | Iterable[str], metric: str = "cosine"
    ) -> Any:
        """1 - the cosine, or the "euclidean" distance: of two words, or each pair of two lists."""
        if metric not in ("cosine", "euclidean"):
            raise InputError(f"There is no distance {metric!r}. Give 'cosine' or 'euclidean'.")
        if metric == "cosine":
            return 1 - self.similarity(first, second)
        found = matrices.lengths(np.subtract(*self._sides(first, second)))
        return found if found.ndim else float(found)

    def _sides(self, *sides: str | Iterable[str]) -> list[Float[np.ndarray, "*words dim"]]:
        left, right = found = [self[side] for side in sides]
        if left.ndim == right.ndim and len(left) != len(right):
            raise InputError(f"{len(left)} and {len(right)} words do not pair up. Give as many.")
        return found

    def most_similar(
        self,
        positive: Terms = (),
        negative: Terms = (),
        topn: int = 10,
        restrict_vocab: int | None = None,
        metric: Metric = "cosine",
    ) -> Neighbours:
        """The words nearest to Σ positive - Σ negative, with their cosines, nearest first.

        A word enters the sum at length 1 and is left out of the answer; an array enters as it is.
        `restrict_vocab` limits the answer to that many of the most frequent words. The other
        metrics are "3cosmul", and the "euclidean" distance from the sum of unscaled vectors.
        """
        return nearest(self, [Query.of(positive, negative)], topn, restrict_vocab, metric)[0]

    def neighbours(
        self,
        queries: Iterable[Term],
        topn: int = 10,
        restrict_vocab: int | None = None,
        metric: Metric = "cosine",
    ) -> list[Neighbours]:
        """`most_similar` for each of many words, vectors or sums such as "king - man + woman"."""
        check_listed(queries, "queries")
        return nearest(self, [Query.read(q, self) for q in queries], topn, restrict_vocab, metric)

    def clusters(
        self, count: int, words: Iterable[str] | None = None, seed: int = 0
    ) -> list[list[str]]:
        """Those words, or all, grouped by k-means on their directions. Each keeps their order."""
        from sklearn.cluster import KMeans

        listed = self._words if words is None else list(dict.fromkeys(words))
        check_range("count", count, 1, len(listed))
        unit = self.unit if words is None else matrices.unit(self.rows_of(listed))
        means = KMeans(count, n_init=10 if len(listed) <= 2000 else 1, random_state=seed)
        groups = collections.defaultdict(list)
        for word, label in zip(listed, means.fit_predict(matrices.compact(unit)), strict=True):
            groups[label].append(word)
        return list(groups.values())

    def doesnt_match(self, words: Iterable[str]) -> str:
        """The word farthest from the mean direction of them all."""
        listed = [words] if isinstance(words, str) else list(words)
        if len(listed) < 3:
            raise InputError(f"{listed!r:.60} has no odd one out. Give a list of 3 words or more.")
        unit = matrices.unit(self[listed])
        return listed[int(np.argmin(unit @ unit.mean(axis=0)))]

    def save(self, folder: PathLike) -> None:
        """Writes one file into `folder`, for `lexjax.load`. It holds everything, and no code."""
        exports.write(Path(folder).expanduser(), self, "lexjax")

    def save_word2vec_format(self, path: PathLike, binary: bool = False) -> None:
        """Writes the words and matrix for other tools, compressed if the name says so."""
        self.export(path, "word2vec-binary" if binary else "word2vec-text")

    def export(self, path: PathLike, format: Format | None = None) -> None:
        """Writes them in any format. Without one, it goes by the name."""
        path = Path(path).expanduser()
        exports.write(path, self, exports.format_for(path, format))

    def to_gensim(self) -> Any:
        """A copy of the words, matrix and counts as gensim's `KeyedVectors`."""
        return exports.to_gensim(self)


def load(path: PathLike, **reading: Any) -> Vectors:
    return Vectors(**recognising.read(path, Reading.from_mapping(reading)))


def as_vectors(given: Vectors | PathLike) -> Vectors:
    if not isinstance(given, Vectors | str | os.PathLike):
        raise InputError(f"{given!r:.60} cannot be used. Give Vectors, or the path of saved ones.")
    return given if isinstance(given, Vectors) else load(given)
