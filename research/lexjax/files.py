"""Reading that names the file at fault, and writing that never leaves half a file."""

import contextlib
import functools
import io
import os
import re
import uuid
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePath
from typing import IO, Any

import platformdirs
from xopen import xopen

from lexjax.errors import InputError, NotFoundError

PathLike = str | os.PathLike[str]
MAX_LIST_CHARS = 1 << 25
COMPRESSION = re.compile(r"\.(gz|bz2|xz|zst)$")


def cache_folder() -> Path:
    """Where downloads and encoded corpora are kept."""
    chosen = os.environ.get("LEXJAX_CACHE")
    return Path(chosen).expanduser() if chosen else platformdirs.user_cache_path("lexjax")


def trained_folder() -> Path:
    """Where checkpoints and the vectors of experiments are kept."""
    return cache_folder() / "trained"


def compiled_folder() -> Path:
    """Where the commands keep what JAX has compiled."""
    return cache_folder() / "compiled"


def is_hidden(path: PurePath) -> bool:
    """Whether a relative path is among what systems and editors leave beside the user's files."""
    litter = ("__MACOSX", "Thumbs.db", "desktop.ini")
    return any(part.startswith(".") or part in litter for part in path.parts)


class _NamingDamage(io.RawIOBase):
    """Passes reads on. Each decompressor has its own kind of error; all become an InputError."""

    def __init__(self, stream: IO[bytes], name: str) -> None:
        self._stream, self._name = stream, name

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            data = self._stream.read(len(buffer))
        except InputError:
            raise
        except Exception as error:
            raise damaged(self._name, error) from error
        buffer[: len(data)] = data
        return len(data)


def _naming_damage(stream: IO[bytes], name: str) -> io.BufferedReader:
    return io.BufferedReader(_NamingDamage(stream, name), 1 << 16)


def damaged(name: str, error: Exception) -> InputError:
    return InputError(
        f"{name} cannot be read ({error}). If it is damaged or cut short, replace it."
    )


def check_version(path: Path, found: int, newest: int) -> None:
    if found > newest:
        raise InputError(f"{path} was saved by a newer lexjax. Upgrade lexjax to read it.")


@contextlib.contextmanager
def decompressed(source: Path | IO[bytes], name: str) -> Iterator[io.BufferedReader]:
    """The bytes of a plain, gz, bz2, xz or zst file."""
    if isinstance(source, Path) and not source.exists():
        raise NotFoundError(f"{name} does not exist. Check the path.")
    with (
        source.open("rb") if isinstance(source, Path) else _naming_damage(source, name) as file,
        xopen(file, "rb", threads=0) as stream,
    ):
        yield _naming_damage(stream, name)


def check_encoding(encoding: str) -> None:
    try:
        io.TextIOWrapper(io.BytesIO(), encoding=encoding)
    except LookupError:
        raise InputError(
            f"encoding={encoding!r} is unknown. Give one such as utf-8, cp1252 or utf-16."
        ) from None


@contextlib.contextmanager
def decoding(name: str, fix: str = "Save it as UTF-8.") -> Iterator[None]:
    """Turns a decoding error into a message that shows the bytes at fault."""
    try:
        yield
    except UnicodeDecodeError as error:
        near = bytes(error.object[max(0, error.start - 20) : error.end + 20])
        raise InputError(f"{name} is not {error.encoding} text near {near!r}. {fix}") from error


def text_blocks(path: Path) -> Iterator[str]:
    """A UTF-8 file, with every kind of line end made a newline."""
    with decompressed(path, str(path)) as stream, decoding(str(path)):
        text = io.TextIOWrapper(stream, encoding="utf-8-sig")
        yield from iter(functools.partial(text.read, 1 << 20), "")


def read_text(path: Path, limit: int = MAX_LIST_CHARS) -> str:
    blocks, size = [], 0
    for block in text_blocks(path):
        blocks.append(block)
        if (size := size + len(block)) > limit:
            raise InputError(
                f"{path} has over {limit:,} characters. Check that it is the right file."
            )
    return "".join(blocks)


def check_writable(path: Path) -> None:
    """Refuses a file path that cannot be written, so that long work is not done in vain."""
    if path.exists() and not path.is_file():
        raise InputError(f"Cannot write {path}: it is a folder, pipe or device. Name a file.")
    ancestor = next(parent for parent in path.absolute().parents if parent.exists())
    if not (ancestor.is_dir() and os.access(ancestor, os.W_OK | os.X_OK)):
        raise InputError(
            f"Cannot write {path}: {ancestor} is not a writable folder. Choose another place."
        )


def check_apart(outputs: Iterable[Path], *inputs: object) -> None:
    """Refuses outputs that cannot be written, or that would replace one of the `inputs`."""
    named = [Path(x).expanduser() for x in inputs if isinstance(x, str | os.PathLike)]
    taken = {place.resolve() for path in named for place in (path, *path.parents)}
    for path in map(Path.expanduser, outputs):
        check_writable(path)
        if path.resolve() in taken:
            raise InputError(f"{path} is also an input. Choose another place for the output.")


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary path to write to, which takes the place of `path` only if all goes well."""
    check_writable(path)
    path = path.resolve()  # Through a link, replace what it points to.
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex[:8]}.{path.name}")
    try:
        yield partial
        with partial.open("r+b") as file:
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
