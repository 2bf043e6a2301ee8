"""`lexjax count` and `lexjax vectorize`."""

import dataclasses
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import tyro

import lexjax as lx
from lexjax.cli.text import NewText, Places, corpus_files
from lexjax.corpus.settings import CorpusSettings, CountSettings
from lexjax.corpus.term_settings import VECTORIZER_SETTINGS
from lexjax.settings import setting


@dataclasses.dataclass(frozen=True, kw_only=True)
class Job:
    """What to read, and where the matrix goes."""

    corpus: Places
    """Files, folders, globs, a name from `lexjax data`, or - for standard input."""
    out: Path | None = None
    """The .npz file to save to. None: print the matrix, or its corner."""


@dataclasses.dataclass(frozen=True, kw_only=True)
class DocumentSettings(CorpusSettings):
    """How text is read, split into words and counted."""

    min_count: int = setting(1, low=1)
    """Drop words seen fewer times than this."""


def count(
    job: Job,
    counting: tyro.conf.FlagConversionOff[CountSettings],
    text: tyro.conf.FlagConversionOff[CorpusSettings],
) -> None:
    """Count how often each word has each context."""
    files = corpus_files(job.corpus, job.out, text.stop_words)
    _deliver(lx.cooccurrence(files, **vars(counting), **vars(text)), job.out)


def transform(
    fitted: tyro.conf.Positional[Path],
    job: Job,
    text: tyro.conf.FlagConversionOff[NewText],
) -> None:
    """Put new documents in the columns of a saved matrix, with its weights.

    Args:
        fitted: A file that `lexjax vectorize` saved.
    """
    files = corpus_files(job.corpus, job.out, text.stop_words, fitted)
    _deliver(lx.DocumentMatrix.load(fitted).transform(files, **text.changed()), job.out)


def _vectorizer(name: str, settings_class: Any) -> Callable[..., None]:
    def command(
        job: Job,
        method: tyro.conf.FlagConversionOff[settings_class],
        text: tyro.conf.FlagConversionOff[DocumentSettings],
    ) -> None:
        files = corpus_files(job.corpus, job.out, text.stop_words)
        _deliver(getattr(lx, name)(**vars(method)).fit(files, **vars(text)), job.out)

    command.__doc__ = settings_class.__doc__
    return command


def _deliver(result: "lx.LabelledMatrix", out: Path | None) -> None:
    if out is None:
        print(result)
    else:
        result.save(out)
        print("Saved a matrix of {:,} x {:,} to".format(*result.matrix.shape), out, file=sys.stderr)


VECTORIZERS = {name.lower(): _vectorizer(name, kind) for name, kind in VECTORIZER_SETTINGS.items()}
VECTORIZERS["like"] = transform
