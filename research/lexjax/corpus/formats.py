"""The text inside corpus files: plain text, JSON Lines, CSV, Parquet, WikiExtractor, archives.

Every reader yields marked text: UTF-8 in pieces that end between words, with a marker wherever a
line, record or file ends, and in place of an empty record. Markers are bytes that UTF-8 never uses,
so no text can pass for one.
"""

import codecs
import contextlib
import functools
import io
import itertools
import json
import re
import shutil
import tarfile
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePath
from typing import IO

from lexjax.corpus.cache import corpus_cache
from lexjax.corpus.settings import CorpusSettings
from lexjax.corpus.tables import MAX_RECORD_CHARS, find_column, no_column, read_table
from lexjax.errors import InputError
from lexjax.files import COMPRESSION, damaged, decoding, decompressed, is_hidden

END_OF_LINE, END_OF_RECORD, END_OF_FILE, NO_WORD = MARKERS = (b"\xfc", b"\xfd", b"\xfe", b"\xff")

BLOCK_CHARS = 1 << 22
MAX_UNBROKEN_CHARS = 1 << 24
MAX_ARCHIVE_DEPTH = 3
_FORMATS = {
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "jsonl",
    ".csv": "csv",
    ".tsv": "csv",
    ".parquet": "parquet",
    ".zip": "zip",
    ".tar": "tar",
    ".tgz": "tar",
}


def format_by_name(name: str) -> str | None:
    return _FORMATS.get(PurePath(COMPRESSION.sub("", name.lower())).suffix)


def read_file(
    source: Path | IO[bytes], name: str, settings: CorpusSettings, depth: int = 0
) -> Iterator[bytes]:
    """The marked text of one file, or of all the files in an archive."""
    named = format_by_name(name)
    with decompressed(source, name) as stream:
        if named in ("zip", "tar"):
            if depth == MAX_ARCHIVE_DEPTH:
                raise InputError(f"{name} is nested over {depth} archives deep. Unpack it first.")
            members = _unzip(source, stream, name) if named == "zip" else _untar(stream)
            try:
                for member, file in members:
                    if not is_hidden(PurePath(member)):
                        yield from read_file(file, f"{name}/{member}", settings, depth + 1)
            except (zipfile.BadZipFile, tarfile.TarError) as error:
                raise damaged(name, error) from error
            return
        if (settings.format or named) == "parquet":
            with _seekable(source, stream) as whole:
                yield from mark_records(_parquet(whole, name, settings.text_column))
        else:
            yield from _read_text(stream, name, settings.format or named, settings)
    yield b" %b " % END_OF_FILE


def mark_records(texts: Iterable[str]) -> Iterator[bytes]:
    for text in texts:
        marked = _mark_lines(text, END_OF_LINE) if text and not text.isspace() else NO_WORD
        yield b"%b %b " % (marked, END_OF_RECORD)


def _mark_lines(text: str, marker: bytes) -> bytes:
    data = text.encode(errors="replace")  # JSON can hold half a surrogate pair.
    return data.replace(b"\r", b"\n").replace(b"\n", b" %b " % marker)


@contextlib.contextmanager
def _seekable(source: Path | IO[bytes], stream: IO[bytes]) -> Iterator[Path | IO[bytes]]:
    """Zip and Parquet are read from their end, which a pipe or a decompressor cannot do."""
    if isinstance(source, Path) and source.is_file() and not COMPRESSION.search(source.name):
        yield source
        return
    with tempfile.TemporaryFile(dir=corpus_cache()) as copy:
        shutil.copyfileobj(stream, copy)
        yield copy


def _unzip(
    source: Path | IO[bytes], stream: IO[bytes], name: str
) -> Iterator[tuple[str, IO[bytes]]]:
    with _seekable(source, stream) as whole, zipfile.ZipFile(whole) as archive:
        for member in sorted(archive.infolist(), key=lambda member: PurePath(member.filename)):
            if not member.is_dir():
                try:
                    file = archive.open(member)
                except RuntimeError as error:  # A password, or a rare kind of compression.
                    raise InputError(f"Cannot open {name}: {error}. Unpack it first.") from error
                with file:
                    yield member.filename, file


def _untar(stream: IO[bytes]) -> Iterator[tuple[str, IO[bytes]]]:
    with tarfile.open(fileobj=stream, mode="r|") as archive:
        for member in archive:
            if member.isfile() and (file := archive.extractfile(member)):
                yield member.name, file


def _read_text(
    stream: io.BufferedReader, name: str, file_format: str | None, settings: CorpusSettings
) -> Iterator[bytes]:
    # WikiExtractor's files have no suffix, in either of its formats.
    head = stream.peek(64).removeprefix(codecs.BOM_UTF8).lstrip()
    if file_format is None and head.startswith(b"<doc "):
        file_format = "wikiextractor"
    elif file_format is None and re.match(rb'\{\s*"[^"\n]*"\s*:', head):
        file_format = "jsonl"
    is_utf8 = codecs.lookup(settings.encoding).name == "utf-8"
    encoding = "utf-8-sig" if is_utf8 else settings.encoding
    text = io.TextIOWrapper(stream, encoding, settings.encoding_errors)
    fix = "Set encoding (cp1252 or utf-16, say), or encoding_errors to 'replace' for stray bytes."
    with decoding(name, fix):
        lines = _lines(text, name)
        if file_format == "jsonl":
            yield from mark_records(_json_lines(lines, name, settings.text_column))
        elif file_format == "csv":
            yield from mark_records(_csv(lines, name, settings.text_column))
        elif file_format == "wikiextractor":
            yield from mark_records(_articles(lines, name))
        else:
            yield from _plain_text(text, name)


def _plain_text(text: IO[str], name: str) -> Iterator[bytes]:
    """Reads by blocks, as one line may be the whole corpus. Each line is a record."""
    unfinished = ""
    while block := text.read(BLOCK_CHARS):
        if "\0" in block:
            raise InputError(
                f"{name} holds NUL bytes, so it is binary or UTF-16. Leave it out, or set encoding."
            )
        block = unfinished + block
        end = 1 + max(block.rfind(space) for space in " \n\t")
        unfinished = block[end:]
        if len(unfinished) > MAX_UNBROKEN_CHARS:
            raise InputError(
                f"{name} runs for over {MAX_UNBROKEN_CHARS:,} characters without a space or line "
                "end. Segment it into words first."
            )
        yield _mark_lines(block[:end], END_OF_RECORD)
    yield _mark_lines(unfinished, END_OF_RECORD)


def _lines(text: IO[str], name: str) -> Iterator[str]:
    for line in iter(functools.partial(text.readline, MAX_RECORD_CHARS), ""):
        _check_record(len(line), name)
        yield line


def _check_record(size: int, name: str) -> None:
    if size >= MAX_RECORD_CHARS:
        raise InputError(
            f"{name} has a record of {MAX_RECORD_CHARS:,} characters or more. Cut it up, or set "
            "format to 'text'."
        )


def _articles(lines: Iterator[str], name: str) -> Iterator[str]:
    for is_tag, group in itertools.groupby(
        lines, lambda line: line.startswith(("<doc ", "</doc>"))
    ):
        text = io.StringIO()
        for line in () if is_tag else group:
            text.write(line)
            _check_record(text.tell(), name)
        if text.getvalue().strip():
            yield text.getvalue()


def _json_lines(lines: Iterator[str], name: str, column: str) -> Iterator[str]:
    for number, line in enumerate(lines, 1):
        if line.isspace():
            continue
        try:
            record = json.loads(line)
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise InputError(
                f"{name}, line {number} is not a JSON object. JSON Lines has one object to a "
                "line; for plain text, set format to 'text'."
            )
        key = column if column in record else find_column(record, column)
        if key is None:
            raise no_column(f"{name}, line {number}", column, record)
        if not isinstance(record[key], str | None):
            raise InputError(
                f"{name}, line {number}: {key!r} holds {record[key]!r:.40}, not a string. "
                "Set text_column to the key that holds the text."
            )
        yield record[key] or ""


def _csv(lines: Iterator[str], name: str, column: str) -> Iterator[str]:
    header, rows = read_table(lines, name, column)
    position = header.index(find_column(header, column) or column)
    return (row[position] for _, row in rows)


def _parquet(source: Path | IO[bytes], name: str, column: str) -> Iterator[str]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(source)
        key = find_column(file.schema_arrow.names, column)
        if key is None:
            raise no_column(name, column, file.schema_arrow.names)
        for batch in file.iter_batches(batch_size=1024, columns=[key]):
            yield from batch[0].cast(pa.large_string()).fill_null("").to_pylist()
    except pa.ArrowException as error:
        raise InputError(
            f"{name} is not Parquet with text in column {column!r} ({error}). Check the file and "
            "text_column."
        ) from error
