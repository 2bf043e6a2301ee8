"""What the commands that read a corpus share."""

from pathlib import Path
from typing import Annotated

import tyro

from lexjax.errors import InputError
from lexjax.files import check_apart

Places = Annotated[tuple[str, ...], tyro.conf.arg(metavar="PATH_OR_NAME ...")]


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
