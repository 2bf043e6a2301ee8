"""From a path, folder, glob or catalogue name to the files of a corpus."""

import glob
import os
from pathlib import Path

from lexjax.datasets import catalogue
from lexjax.datasets.finding import find
from lexjax.errors import InputError, NotFoundError, did_you_mean
from lexjax.files import PathLike, is_hidden

STANDARD_INPUT = Path("-")


def names_a_place(item: object) -> bool:
    """Whether the first item of a list says where text is, rather than being text."""
    if not isinstance(item, str):
        return isinstance(item, os.PathLike)
    return item in catalogue.CORPORA or (any(map(str.isalnum, item)) and bool(_matches(item)))


def find_files(place: PathLike) -> list[Path]:
    """The files that a path, glob or catalogue name stands for."""
    name = os.fspath(place)
    # A folder of outputs is often named after its corpus, and must not stand in for it.
    if isinstance(place, str) and name in catalogue.CORPORA and not Path(name).is_file():
        return find(catalogue.CORPORA[name])
    if Path(name) == STANDARD_INPUT:
        return [STANDARD_INPUT]
    if not name:
        raise InputError("The corpus's path is empty. Name a file, a folder or a data set.")
    if not (matches := _matches(name)):
        raise NotFoundError(
            f"The corpus {name!r:.200} matches no file, folder or named data set."
            f"{did_you_mean(name[:200], catalogue.CORPORA)} Check the path; `lexjax data` lists "
            "the names. To train on text itself, put it in a list."
        )
    files = list(dict.fromkeys(file for match in matches for file in _files_under(match)))
    if not files:
        raise InputError(f"{name} holds no files. Name a folder with text in it.")
    return files


def _matches(name: str) -> list[Path]:
    if "\n" in name or "\0" in name:
        return []
    name = os.path.expanduser(name)
    found = [name] if os.path.exists(name) else glob.glob(name, recursive=True)
    return sorted(map(Path, found))


def _files_under(path: Path, above: tuple[Path, ...] = ()) -> list[Path]:
    """Follows links to folders, except those that lead back up."""
    if not path.is_dir():
        return [path]
    if path.resolve() in above:
        return []
    inside = (child for child in sorted(path.iterdir()) if not is_hidden(Path(child.name)))
    return [file for child in inside for file in _files_under(child, (*above, path.resolve()))]
