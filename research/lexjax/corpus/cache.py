"""Folders of arrays that are worked out once. Each appears whole, or not at all."""

import contextlib
import errno
import hashlib
import json
import shutil
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Literal, TypeVar

import numpy as np

from lexjax.errors import InputError
from lexjax.files import cache_folder

_Entry = TypeVar("_Entry")


def corpus_cache() -> Path:
    return cache_folder() / "encoded"


def key(recipe: Any) -> str:
    return hashlib.sha256(json.dumps(recipe).encode()).hexdigest()[:32]


def scratch_name(parent: Path) -> Path:
    return parent / f"scratch-{uuid.uuid4().hex}"


def reopened(folder: Path, open_entry: Callable[[Path], _Entry]) -> _Entry | None:
    """The entry, if it is there. A damaged one is deleted."""
    if folder.exists():
        try:
            return open_entry(folder)
        except (FileNotFoundError, ValueError):
            shutil.rmtree(folder, ignore_errors=True)
    return None


@contextlib.contextmanager
def building(folder: Path) -> Iterator[Path]:
    """A folder to write into, which becomes `folder` only if all goes well."""
    scratch = scratch_name(folder.parent)
    try:
        scratch.mkdir(mode=0o700, parents=True)
    except OSError as error:
        raise _failure(error) from error
    try:
        yield scratch
        try:
            scratch.rename(folder)
        except OSError:
            if not folder.exists():  # If it does, another process wrote the same bytes.
                raise
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise _failure(error) from error
        raise
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def map_array(path: Path, length: int, mode: Literal["r", "c"] = "r") -> np.ndarray:
    """Maps a raw file whose suffix names its type. In mode "c", changes stay in memory."""
    dtype = np.dtype(path.suffix[1:])
    return np.memmap(path, dtype, mode, shape=(length,)) if length else np.empty(0, dtype)


def _failure(error: OSError) -> InputError:
    return InputError(
        f"Cannot write to {corpus_cache()} ({error.strerror}). Set LEXJAX_CACHE to another "
        "folder, or make room with `lexjax data clean`."
    )
