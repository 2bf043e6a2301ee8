"""The entry point: picks the command, and turns a user's mistake into one message."""

import contextlib
import io
import os
import sys
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import tyro

import lexjax
from lexjax.cli import data, evaluate, query, train
from lexjax.errors import LexjaxError


def main(arguments: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if arguments is None else arguments)

    def train_method() -> None:
        """Train word vectors on a corpus and save them."""

    commands = {
        "train": train_method,
        "eval": evaluate.evaluate,
        "query": query.query,
        "data": data.data,
    }
    with plain_messages():
        if words[:1] == ["train"]:
            _dispatch("lexjax train", train_method.__doc__, train.COMMANDS, words[1:])
        else:
            _dispatch("lexjax", lexjax.__doc__, commands, words)
    return 0


def _dispatch(prog: str, about: str | None, commands: Mapping[str, Any], words: list[str]) -> None:
    """Builds the parser of the command named first; only help and errors need them all."""
    config = (tyro.conf.OmitArgPrefixes, tyro.conf.FlagCreatePairsOff)
    if words and words[0] in commands:
        tyro.cli(commands[words[0]], prog=f"{prog} {words[0]}", args=words[1:], config=config)
    else:
        tyro.extras.subcommand_cli_from_dict(
            dict(commands), prog=prog, description=about, args=words or ["--help"], config=config
        )


@contextlib.contextmanager
def plain_messages() -> Iterator[None]:
    """Ends the program with one line, not a traceback, on anything that the user can mend."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # A word may be outside the terminal's encoding.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: print(f"warning: {message}", file=sys.stderr)
            yield
            sys.stdout.flush()
    except BrokenPipeError:  # The reader, such as `head`, has had enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except (LexjaxError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(1)
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        sys.exit(130)
