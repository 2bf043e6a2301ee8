"""Encoding a corpus once, and finding it in the cache after that."""

import dataclasses
import itertools
import os
import shutil
import sys
import weakref
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from lexjax import fingerprint
from lexjax.corpus import cache, formats
from lexjax.corpus.corpus import Corpus
from lexjax.corpus.places import STANDARD_INPUT, find_files, names_a_place
from lexjax.corpus.recipe import Recipe
from lexjax.corpus.settings import CorpusSettings
from lexjax.corpus.tokenizer import Tokenizer, are_lower_case
from lexjax.corpus.vocabulary import read_stop_words
from lexjax.errors import InputError
from lexjax.files import PathLike

Source = PathLike | Iterable[PathLike] | Iterable[Sequence[str]]

_DECIDING_WHAT_A_WORD_IS = ("lowercase", "turkish_i", "split", "stop_words")


def load_corpus(source: Corpus | Source, **settings: Any) -> Corpus:
    """Reads and encodes a corpus, with `settings` as in `CorpusSettings`.

    `source` is a file, folder, glob or catalogue name, or a list of those; "-" for standard input;
    or any iterable of token lists (taken as they are) or of strings of text. Files are encoded
    once and cached by their content. Anything else is read once, into a temporary folder.
    """
    if not isinstance(source, Corpus):
        return _load(source, CorpusSettings.from_mapping(settings))
    if settings:
        raise InputError(f"This corpus is already encoded. Give {settings} to its load_corpus.")
    return source


def load_like(
    earlier: Mapping[str, Any], known: Sequence[str], source: Corpus | Source, **settings: Any
) -> Corpus:
    """New text for a model, split into words and phrases as its corpus was.

    `earlier` is that corpus's `describe()`. The `known` words come first in the vocabulary,
    however seldom they occur.
    """
    if isinstance(source, Corpus):
        raise InputError("New text is encoded with the model's words. Give it, not a Corpus of it.")
    recorded = earlier.get("settings") or {"lowercase": are_lower_case(known)}
    inherited = {name: recorded[name] for name in recorded.keys() & _DECIDING_WHAT_A_WORD_IS}
    options = CorpusSettings.from_mapping(inherited | settings)
    corpus = _load(source, options, known, earlier.get("phrases", ()))
    if not corpus.documents:
        raise InputError("The new text is empty. Check that it is the text you meant.")
    return corpus


def load_whole(earlier: Mapping[str, Any], source: Corpus | Source, **settings: Any) -> Corpus:
    """Like `load_like`, with every word of the new text, in a vocabulary of its own."""
    every_word = {"min_count": 1, "max_vocab": None, "phrases": 0}
    # With one known word, text that has no words is no error.
    return load_like(earlier, ["_"], source, **settings | every_word)


def load_within(
    earlier: Mapping[str, Any], known: Sequence[str], source: Corpus | Source, **settings: Any
) -> Corpus:
    """Like `load_like`, for a model that learns nothing more: all other words are dropped."""
    return load_like(earlier, known, source, **settings | {"max_vocab": len(known), "phrases": 0})


def _load(
    source: Source,
    settings: CorpusSettings,
    known: Sequence[str] = (),
    phrases: Sequence[list[list[str]]] = (),
) -> Corpus:
    as_given = sorted(set(read_stop_words(settings.stop_words)))
    tokenizer = Tokenizer(settings.lowercase, settings.turkish_i, settings.split)

    first, items = _peek([source] if isinstance(source, str | os.PathLike) else source)
    in_files = isinstance(source, str) or names_a_place(first)
    is_text = in_files or isinstance(first, str)
    stop_words = sorted(set(map(tokenizer.normalize, as_given))) if is_text else as_given
    settings = dataclasses.replace(settings, stop_words=tuple(stop_words))
    recipe = Recipe(settings, tokenizer if is_text else None, known, phrases)
    if not in_files:
        return _encode(formats.mark_records(map(_as_text, items)) if is_text else items, recipe)

    paths = [path for place in items for path in find_files(place)]
    text = itertools.chain.from_iterable(_read(path, settings) for path in paths)
    if not all(path.is_file() and path != STANDARD_INPUT for path in paths):
        return _encode(text, recipe)  # A pipe reads only once.
    folder = cache.corpus_cache() / _cache_key(paths, recipe)
    cached = cache.reopened(folder, Corpus.open)
    return _encode(text, recipe, folder) if cached is None else cached


def _encode(content: Iterable[Any], recipe: Recipe, destination: Path | None = None) -> Corpus:
    from lexjax.corpus.encoding import encode  # Imports Arrow, which a cached corpus does without.

    folder = destination or cache.scratch_name(cache.corpus_cache())
    with cache.building(folder) as scratch:
        encode(content, recipe, scratch)
    corpus = Corpus.open(folder)
    if not destination:
        weakref.finalize(corpus.ids, shutil.rmtree, folder, ignore_errors=True)
    return corpus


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


def _cache_key(paths: list[Path], recipe: Recipe) -> str:
    files = [[formats.format_by_name(path.name), fingerprint.of_file(path)] for path in paths]
    code, settings = fingerprint.of_code(__name__), vars(recipe.settings)
    return fingerprint.of_values([code, files, settings, recipe.known, recipe.phrases])
