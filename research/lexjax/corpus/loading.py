"""Encoding a corpus once, and finding it in the cache after that."""

import dataclasses
import errno
import hashlib
import itertools
import json
import os
import shutil
import sys
import tempfile
import weakref
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from lexjax.corpus import formats
from lexjax.corpus.corpus import Corpus
from lexjax.corpus.places import STANDARD_INPUT, find_files, names_a_place
from lexjax.corpus.settings import CorpusSettings
from lexjax.corpus.tokenizer import Tokenizer
from lexjax.corpus.vocabulary import read_stop_words
from lexjax.errors import InputError
from lexjax.files import PathLike, cache_folder

Source = PathLike | Iterable[PathLike] | Iterable[Sequence[str]]

_CACHE_VERSION = 1  # Raise it whenever the same files and settings would encode differently.


def corpus_cache() -> Path:
    return cache_folder() / "encoded"


def load_corpus(source: Source, **settings: Any) -> Corpus:
    """Reads and encodes a corpus, with `settings` as in `CorpusSettings`.

    `source` is a file, folder, glob or catalogue name, or a list of those; "-" for standard input;
    or any iterable of token lists (taken as they are) or of strings of text. Files are encoded
    once and cached by their content. Anything else is read once, into a temporary folder.
    """
    options = CorpusSettings.from_mapping(settings)
    stop_words = read_stop_words(options.stop_words)
    tokenizer = Tokenizer(options.lowercase, options.turkish_i, options.split)
    normal_stop_words = frozenset(map(tokenizer.normalize, stop_words))

    first, items = _peek([source] if isinstance(source, str | os.PathLike) else source)
    if not (isinstance(source, str) or names_a_place(first)):
        if not isinstance(first, str):
            return _encode(items, None, frozenset(stop_words), options)
        records = formats.mark_records(map(_as_text, items))
        return _encode(records, tokenizer, normal_stop_words, options)

    paths = [path for place in items for path in find_files(place)]
    text = itertools.chain.from_iterable(_read(path, options) for path in paths)
    if not all(path.is_file() and path != STANDARD_INPUT for path in paths):
        return _encode(text, tokenizer, normal_stop_words, options)  # A pipe reads only once.
    folder = corpus_cache() / _cache_key(paths, options, normal_stop_words)
    if folder.exists():
        try:
            return Corpus.open(folder)
        except (OSError, ValueError):  # Damaged: an entry appears whole, or not at all.
            shutil.rmtree(folder, ignore_errors=True)
    return _encode(text, tokenizer, normal_stop_words, options, folder)


def _encode(
    content: Iterable[Any],
    tokenizer: Tokenizer | None,
    stop_words: frozenset[str],
    settings: CorpusSettings,
    destination: Path | None = None,
) -> Corpus:
    from lexjax.corpus.encoding import encode  # Imports Arrow, which a cached corpus does without.

    try:
        corpus_cache().mkdir(parents=True, exist_ok=True)
        scratch = Path(tempfile.mkdtemp(prefix="scratch-", dir=corpus_cache()))
    except OSError as error:
        raise _cache_failure(error) from error
    try:
        encode(content, tokenizer, stop_words, settings, scratch)
        if destination:
            try:
                scratch.rename(destination)
            except OSError:
                if not destination.exists():  # If it does, another process wrote the same bytes.
                    raise
                shutil.rmtree(scratch)
        corpus = Corpus.open(destination or scratch)
    except BaseException as error:
        shutil.rmtree(scratch, ignore_errors=True)
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise _cache_failure(error) from error
        raise
    weakref.finalize(corpus.ids, shutil.rmtree, scratch, ignore_errors=True)
    return corpus


def _cache_failure(error: OSError) -> InputError:
    return InputError(
        f"Cannot write to {corpus_cache()} ({error.strerror}). Set LEXJAX_CACHE to another "
        "folder, or make room with `lexjax data clean`."
    )


def _peek(source: Any) -> tuple[object, Iterator[Any]]:
    """The first item of `source`, if any, and all its items."""
    if not isinstance(source, Iterable) or hasattr(source, "columns"):
        raise InputError(
            f"A {type(source).__name__} is not a corpus. Give a path, or a column or list of texts."
        )
    items = iter(source)
    head = list(itertools.islice(items, 1))
    return next(iter(head), None), itertools.chain(head, items)


def _as_text(item: object) -> str:
    if not isinstance(item, str):
        raise InputError(f"The corpus holds {item!r:.40} among its texts. Give strings throughout.")
    return item


def _read(path: Path, settings: CorpusSettings) -> Iterator[bytes]:
    if path == STANDARD_INPUT:
        return formats.read_file(sys.stdin.buffer, "standard input", settings)
    return formats.read_file(path, str(path), settings)


def _cache_key(paths: list[Path], settings: CorpusSettings, stop_words: frozenset[str]) -> str:
    """Hashes the bytes themselves: sizes and times miss some edits, and hashing is quick."""
    files = []
    for path in paths:
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        files.append([formats.format_by_name(path.name), digest])
    recipe = dataclasses.asdict(settings) | {"stop_words": sorted(stop_words)}
    return hashlib.sha256(json.dumps([_CACHE_VERSION, files, recipe]).encode()).hexdigest()[:32]
