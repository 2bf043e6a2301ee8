"""word2vec's text and binary formats, and GloVe's text, which is the same without a header."""

import codecs
import io
import itertools
import re
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from jaxtyping import Float
from xopen import xopen

from lexjax.errors import InputError
from lexjax.files import decoding, decompressed, replacing

MAX_DIM = 100_000
_ROWS_AT_ONCE = 4096
_HEADER = re.compile(rb"\s*(\d{1,18})[ \t]+(\d{1,18})\s*")
_NUMBER = rb"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_OTHER_FORMATS = {
    b"\xba\x16\x4f\x2f": "a fastText model. Load its .vec file instead",
    b"PK\x03\x04": "a zip archive. Unpack it first",
    b"\x80": "a pickle, which is never loaded. Export it with gensim's save_word2vec_format",
}


def write(
    path: Path, words: Sequence[str], matrix: Float[np.ndarray, "vocab dim"], binary: bool
) -> None:
    for word in words:
        if not re.fullmatch(r"[^ \t\n\r\v\f]+", word):
            raise InputError(
                f"word2vec's formats cannot hold the word {word!r}, as they end a word at a space. "
                "Join its parts with '_', or use save()."
            )
    with replacing(path) as partial, xopen(partial, "wb", threads=0) as file:
        file.write(b"%d %d\n" % matrix.shape)
        for start in range(0, len(words), _ROWS_AT_ONCE):
            block = slice(start, start + _ROWS_AT_ONCE)
            rows = map(bytes, matrix[block].astype("<f4")) if binary else _as_text(matrix[block])
            pairs = zip(words[block], rows, strict=True)
            file.write(b"".join(b"%b %b\n" % (word.encode(), row) for word, row in pairs))


def _as_text(matrix: Float[np.ndarray, "rows dim"]) -> list[bytes]:
    """Arrow prints the shortest digits that read back as the same float32."""
    import pyarrow as pa
    import pyarrow.compute as pc

    numbers = pa.array(matrix.ravel()).cast(pa.string())
    rows = pa.ListArray.from_arrays(np.arange(0, matrix.size + 1, matrix.shape[1]), numbers)
    return pc.binary_join(rows, " ").cast(pa.binary()).to_pylist()


def read(path: Path) -> tuple[list[str], Float[np.ndarray, "vocab dim"]]:
    """Tells the formats apart by content. Of a repeated word, the first vector is kept."""
    with decompressed(path, str(path)) as stream, decoding(str(path)):
        for start, what in _OTHER_FORMATS.items():
            if stream.peek(4).startswith(start):
                raise InputError(f"{path} is {what}.")
        first, *others = stream.readline().removeprefix(codecs.BOM_UTF8).splitlines() or [b""]
        promised = dim = None
        if header := _HEADER.fullmatch(first):
            promised, dim = map(int, header.groups())
            if not 0 < dim <= MAX_DIM:
                raise InputError(f"{path}, line 1: dimension {dim} is not within 1 to {MAX_DIM:,}.")
        if dim and _looks_binary(stream.peek(4096)[:4096]):
            rows = _binary_rows(stream, dim, path)
        else:
            lines = itertools.chain([b"" if header else first], others, stream)
            rows = _text_rows(lines, dim, path)
        words: dict[str, None] = {}
        values, found = bytearray(), 0  # Grows with what the file holds, not what it promises.
        for word, vector in rows:
            found += 1
            if (text := word.decode()) not in words:
                words[text] = None
                values += vector
    if not words:
        raise InputError(f"{path} holds no vectors. Check that it is the file you meant.")
    if promised not in (None, found):
        raise InputError(
            f"The header of {path} promises {promised:,} words, but it holds {found:,}. "
            "Replace the file, or mend its first line."
        )
    if found > len(words):
        warnings.warn(f"{path} repeats {found - len(words)} words; kept the first.", stacklevel=2)
    matrix = np.frombuffer(memoryview(values).toreadonly(), "<f4")
    return list(words), matrix.reshape(len(words), -1)


def _looks_binary(head: bytes) -> bool:
    if re.match(rb"\S+(?:[ \t]%b){2,}[ \t\r]*\n" % _NUMBER, head):
        return False
    text = codecs.getincrementaldecoder("utf-8")("replace").decode(head)
    return bool(re.search("[\0-\x08\x0e-\x1f\ufffd]", text))


def _binary_rows(stream: io.BufferedReader, dim: int, path: Path) -> Iterator[tuple[bytes, bytes]]:
    row = re.compile(rb"\n?([^ ]{1,10000}) (.{%d})" % (4 * dim), re.DOTALL)
    rest = b""
    while block := stream.read(1 << 22):
        rest, end = rest + block, 0
        while match := row.match(rest, end):
            yield match[1], match[2]
            end = match.end()
        rest = rest[end:]
        if not end:
            break
    if rest.strip():
        raise InputError(f"{path} breaks off in the middle of a vector. Replace it.")


def _text_rows(
    lines: Iterator[bytes], dim: int | None, path: Path
) -> Iterator[tuple[bytes, bytes]]:
    for number, line in enumerate(lines, 1):
        if not (fields := line.split()):
            continue
        dim = dim or max(1, len(list(itertools.takewhile(_is_number, fields[:0:-1]))))
        # A word may hold spaces, as ". . ." does in GloVe; a number before the vector is an extra.
        extra = fields[1:-dim]
        try:
            if len(fields) <= dim or (extra and _is_number(extra[-1])):
                raise ValueError
            vector = np.array(list(map(float, fields[-dim:])), "<f4")
        except ValueError:
            raise InputError(
                f"{path}, line {number} is not a word and {dim} numbers: "
                f"{line.decode(errors='replace')!r:.60}. Is it a word2vec or GloVe file?"
            ) from None
        yield b" ".join([fields[0], *extra]), vector.tobytes()


def _is_number(field: bytes) -> bool:
    return bool(re.fullmatch(_NUMBER, field))
