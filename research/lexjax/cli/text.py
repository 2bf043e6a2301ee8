"""What the commands that read a corpus share."""

import dataclasses
from pathlib import Path
from typing import Annotated, Literal

import tyro

from lexjax.corpus.settings import CorpusSettings
from lexjax.errors import InputError
from lexjax.files import check_apart

Places = Annotated[tuple[str, ...], tyro.conf.arg(metavar="PATH_OR_NAME ...")]


@dataclasses.dataclass(frozen=True, kw_only=True)
class NewText(CorpusSettings):
    """How text is read, split into words and counted."""

    lowercase: bool | None = None  # type: ignore[assignment]
    """Lower-case the text. None: as the model's text was, or else True."""
    turkish_i: bool | None = None  # type: ignore[assignment]
    """Lower-case I to dotless ı. None: as the model's text was, or else False."""
    split: Literal["words", "whitespace"] | None = None  # type: ignore[assignment]
    """Keep Unicode words, or split at whitespace only. None: as the model's text, or else words."""


def corpus_files(places: tuple[str, ...], out: Path | None, *inputs: object) -> list[Path]:
    """The corpus's files, once it is clear that `out` will harm neither them nor other `inputs`."""
    from lexjax.corpus.places import find_files
    from lexjax.datasets.catalogue import CORPORA

    if out:
        check_apart([out], *inputs)
    files = [file for place in places for file in find_files(place)]
    if out:
        target = out.expanduser().resolve()
        corpus = [*files, *(Path(place) for place in places if place not in CORPORA)]
        if {path.resolve() for path in corpus} & {target, *target.parents}:
            raise InputError(f"{out} would be part of the corpus. Choose another place for --out.")
    return files
