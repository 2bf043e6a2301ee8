"""What the formats that hold a word and its vector in each row share."""

import re
import warnings
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np
from jaxtyping import Float
from xopen import xopen

from lexjax.errors import InputError
from lexjax.files import replacing
from lexjax.threads import map_ahead
from lexjax.vectors.formats.settings import Reading

MAX_DIM = 100_000
MAX_WORD_BYTES = 10_000
_NUMBERS_AT_ONCE = 1 << 18
Rows = Float[np.ndarray, "rows dim"]
Block = tuple[Sequence[bytes], Rows]


def check_dim(dim: int, name: str) -> None:
    if not 0 < dim <= MAX_DIM:
        raise InputError(f"{name} gives the dimension {dim:,}, not within 1 to {MAX_DIM:,}.")


def collect(
    blocks: Iterable[Block], promised: int | None, name: str, reading: Reading
) -> tuple[list[str], Rows]:
    """Of a repeated word, the first vector is kept."""
    words: list[str] = []
    seen: set[str] = set()
    values, found = bytearray(), 0  # Grows with what the file holds, not what it promises.
    for spellings, rows in blocks:
        room = reading.limit - found if reading.limit else None
        new, rows = reading.decoded(spellings[:room], name), rows[:room]
        found += len(new)
        if len(set(new) - seen) < len(new):
            firsts = {word: row for row, word in reversed(list(enumerate(new))) if word not in seen}
            kept = sorted(firsts.values())
            new, rows = [new[row] for row in kept], rows[kept]
        seen.update(new)
        words += new
        values += rows.reshape(-1).data
        if found == reading.limit:
            break
    if not words:
        raise InputError(f"{name} holds no vectors. Check that it is the file you meant.")
    if promised is not None and found != min(promised, reading.limit or promised):
        raise InputError(
            f"The header of {name} promises {promised:,} words, but it holds {found:,}. "
            "Replace the file, or mend its first line."
        )
    if found > len(words):
        warnings.warn(f"{name} repeats {found - len(words)} words; kept the first.", stacklevel=2)
    return words, np.frombuffer(memoryview(values).toreadonly(), "<f4").reshape(len(words), -1)


def write(
    path: Path,
    words: Sequence[str],
    matrix: Rows,
    encode: Callable[[Rows], Iterable[bytes | memoryview]],
    has_header: bool = True,
) -> None:
    """Compressed if the name says so."""
    space = re.compile(r"[ \t\n\r\v\f]")
    if not all(words) or space.search("".join(words)):
        word = next(word for word in words if not word or space.search(word))
        raise InputError(
            f"This format cannot hold the word {word!r}, as it ends a word at a space. "
            "Join its parts with '_', or use lexjax's own."
        )

    def lines(block: slice) -> bytes:
        parts: list[bytes | memoryview] = [b"\n"] * (3 * len(words[block]))
        parts[0::3] = [f"{word} ".encode() for word in words[block]]
        parts[1::3] = encode(matrix[block])
        return b"".join(parts)

    with replacing(path) as partial, xopen(partial, "wb", threads=0) as file:
        file.write(b"%d %d\n" % matrix.shape * has_header)
        for text in map_ahead(lines, blocks_of(matrix)):
            file.write(text)


def blocks_of(matrix: Rows) -> list[slice]:
    height = max(1, _NUMBERS_AT_ONCE // matrix.shape[1])
    return [slice(first, first + height) for first in range(0, len(matrix), height)]
