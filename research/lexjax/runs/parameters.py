"""A trial's parameters: from a sweep file or `wandb agent`'s arguments, to an order."""

import ast
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from lexjax.errors import InputError
from lexjax.evaluation.score import Protocol
from lexjax.files import read_text
from lexjax.runs.kinds import BUILT_IN_SETTINGS, Kind
from lexjax.runs.run import setting_names
from lexjax.runs.yaml_files import MAX_CHARACTERS, plain_name
from lexjax.settings import check_names

OF_SCORING = ("tasks", "curve", "vocabulary", *Protocol.names())
"""The parameters that say how a trial is scored. They cannot vary within a sweep."""


def flattened(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """Settings have one name each, so the group or the dotted prefix that holds one is dropped."""
    values: dict[str, Any] = {}
    for name, value in _leaves(pairs):
        if name in values:
            raise InputError(f"{name!r} is given twice. Keep one.")
        values[name] = value
    return values


def _leaves(pairs: Iterable[tuple[str, Any]]) -> Iterator[tuple[str, Any]]:
    for key, value in pairs:
        name = plain_name(key).rpartition(".")[2]
        if isinstance(value, dict) and name != "vocabulary":
            yield from _leaves(value.items())
        else:
            yield name, value


def parse_arguments(words: Sequence[str]) -> dict[str, Any]:
    """Takes what any of wandb's ${args...} macros gives. A later value overrides an earlier one."""
    values: dict[str, Any] = {}
    waiting = list(reversed(words))
    while waiting:
        word = waiting.pop()
        key, equals, text = word.lstrip("-+").partition("=")
        if word.startswith("{") or (word.endswith(".json") and not equals):
            found = _from_json(word)
        elif equals:
            found = {key: _literal(text)}
        elif word.startswith("--"):
            has_value = waiting and not waiting[-1].startswith("--")
            found = {key: _literal(waiting.pop()) if has_value else True}
        else:
            raise InputError(f"{word!r:.60} is not understood. Write a setting as --name=value.")
        values |= flattened(found.items())
    return values


def _from_json(word: str) -> dict[str, Any]:
    try:
        return dict(
            json.loads(word if word.startswith("{") else read_text(Path(word), MAX_CHARACTERS))
        )
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError(f"{word!r:.60} is not a JSON object of settings ({error}).") from error


def _literal(text: str) -> Any:
    """The agent writes values as Python does."""
    try:
        return ast.literal_eval({"true": "True", "false": "False", "null": "None"}.get(text, text))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return text


def for_its_method(values: Mapping[str, Any], others: Iterable[str] = ()) -> dict[str, Any]:
    """The values of the run. A sweep over methods passes each one the others' settings too."""
    for name in ("method", "corpus"):
        if name not in values:
            raise InputError(f"No {name} is given. Add the parameter `{name}`.")
    own = setting_names(Kind.named(values["method"]))
    check_names(values, [*own, *OF_SCORING, *BUILT_IN_SETTINGS, *others])
    return {name: value for name, value in values.items() if name in own}


def listed_tasks(values: Mapping[str, Any], default: Sequence[str]) -> list[str]:
    tasks = values.get("tasks") or list(default)
    return list(map(str, tasks)) if isinstance(tasks, list | tuple) else [str(tasks)]
