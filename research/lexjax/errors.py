"""Errors that a user can mend. Each message gives the cause and the fix."""

import contextlib
import difflib
from collections.abc import Iterable, Iterator


class LexjaxError(Exception):
    """Shown by the command line as one message, without a traceback."""


class InputError(LexjaxError, ValueError):
    """A setting, a name or the content of a file cannot be used."""


class NotFoundError(LexjaxError, FileNotFoundError):
    """A file or a data set cannot be found."""


class UnknownWordError(LexjaxError, KeyError):
    """A word has no vector."""

    def __str__(self) -> str:
        return str(self.args[0])  # KeyError would put the message in quotes.


class DivergedError(LexjaxError, ArithmeticError):
    """Training blew up."""


@contextlib.contextmanager
def naming(place: object) -> Iterator[None]:
    """Says where an error is."""
    try:
        yield
    except LexjaxError as error:
        raise type(error)(f"{place}: {error}") from error


@contextlib.contextmanager
def naming_memory() -> Iterator[None]:
    """Turns running out of memory, on the device or the host, into a message."""
    try:
        yield
    except (RuntimeError, MemoryError, ValueError) as error:
        if not isinstance(error, MemoryError) and "RESOURCE_EXHAUSTED" not in str(error):
            raise
        raise InputError(
            f"Out of memory ({str(error).partition(chr(10))[0]:.120}). Lower dim, max_vocab or "
            "batch_size (for counts, window), or train fewer runs together."
        ) from error


def check_listed(given: object, plural: str) -> None:
    """A lone string would be taken letter by letter."""
    if isinstance(given, str):
        raise InputError(f"Give a list of {plural}. Put this one in brackets.")


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence, after a space, that offers the closest of `known`; empty if none is close."""
    close = difflib.get_close_matches(name, list(known), n=1, cutoff=0.7)
    return f" Did you mean {close[0]!r}?" if close else ""
