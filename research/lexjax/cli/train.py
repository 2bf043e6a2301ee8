"""`lexjax train METHOD`."""

import dataclasses
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

import tyro

import lexjax as lx
from lexjax.cli.text import Places, corpus_files
from lexjax.corpus.settings import CorpusSettings
from lexjax.files import trained_folder
from lexjax.methods.settings import SETTINGS, SHORT_NAMES
from lexjax.settings import CHECKPOINT_SECONDS, Settings


@dataclasses.dataclass(frozen=True, kw_only=True)
class Run:
    """What to train on, and where the vectors go."""

    corpus: Places
    """Files, folders, globs, a name from `lexjax data`, or - for standard input."""
    out: Path
    """The folder to save to, or the file if it is in a word2vec format."""
    out_format: Literal["lexjax", "word2vec-text", "word2vec-binary"] = "lexjax"
    """Only lexjax's own format keeps the counts, settings and text normalisation."""
    start: Path | None = None
    """Vectors to train on from. Their words are kept, and new ones are added."""
    seed: int = 0
    """Fixes every random choice."""
    devices: int | None = None
    """On CPU, how many cores take steps. None: up to 4, and fewer for a small corpus."""
    checkpoint_seconds: float = CHECKPOINT_SECONDS
    """The least time between checkpoints, from which the same command goes on if it is stopped."""
    quiet: bool = False
    """Show no progress."""


def _train(name: str, run: Run, settings: Settings, text: CorpusSettings) -> None:
    out = run.out.expanduser()
    if name == "PPMI" and run.out_format != "lexjax":
        raise lx.InputError("PPMI's vectors are sparse, which only --out-format lexjax can hold.")
    files = _check_places(run, out, text)
    vectors = lx.train(
        getattr(lx, name)(**vars(settings)),
        files,
        seed=run.seed,
        start=run.start,
        devices=run.devices,
        progress=not run.quiet,
        checkpoints=trained_folder(),
        checkpoint_seconds=run.checkpoint_seconds,
        **text.changed(),
    )
    if run.out_format == "lexjax":
        vectors.save(out)
    else:
        vectors.save_word2vec_format(out, binary=run.out_format == "word2vec-binary")
    if not run.quiet:
        print(f"Saved {len(vectors):,} words of dim {vectors.dim} to {out}", file=sys.stderr)


def _check_places(run: Run, out: Path, text: CorpusSettings) -> list[Path]:
    """The corpus's files, once it is clear that the vectors can be saved without harming them."""
    from lexjax.vectors.native import FILE_NAME

    if run.out_format == "lexjax" and out.suffix in (".bin", ".txt", ".vec", ".gz"):
        raise lx.InputError(
            f"--out {out} is named like a file. Name a folder, or set --out-format."
        )
    return corpus_files(
        run.corpus, out / FILE_NAME if run.out_format == "lexjax" else out, text.stop_words
    )


def _command(name: str, settings_class: Any) -> Callable[..., None]:
    # Settings take True or False rather than being switches, as that is how sweeps pass them.
    def command(
        run: Run,
        method: tyro.conf.FlagConversionOff[settings_class],
        text: tyro.conf.FlagConversionOff[CorpusSettings],
    ) -> None:
        _train(name, run, method, text)

    command.__doc__ = settings_class.__doc__
    return command


COMMANDS = {short: _command(name, SETTINGS[name]) for short, name in SHORT_NAMES.items()}
