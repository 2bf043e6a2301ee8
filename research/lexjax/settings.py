"""The base of all settings: frozen dataclasses whose values are checked when they are made."""

import dataclasses
import functools
import math
import numbers
import os
import re
import types
import typing
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal, Self

from lexjax.errors import InputError, did_you_mean

MAX_SEED = 2**32 - 1
MAX_DEVICES = 64
MAX_N = 32  # Characters in an n-gram.
CHECKPOINT_SECONDS = 10.0
Pooling = Literal["mean", "tfidf", "sif"]
_DESCRIPTIONS = {
    int: "a whole number",
    float: "a finite number",
    bool: "True or False",
    str: "a string",
    tuple: "a list of strings",
    types.NoneType: "None",
}


_ADVICE = {
    r"[-+]?[\d.]+(e[-+]?\d+)?": ", without quotes",
    r"[-+]?\d+,\d+": ", with no comma in it",
    r".+,.+": ". In a file, values to vary go in brackets",
}


def setting(default: Any, *, low: float, high: float = math.inf, traced: bool = False) -> Any:
    """A numeric field that must lie in [low, high].

    A `traced` one fixes no array's shape, so a method takes a new value without compiling again.
    """
    return dataclasses.field(default=default, metadata={"range": (low, high), "traced": traced})


@dataclasses.dataclass(frozen=True, kw_only=True)
class Settings:
    """Checks each field against its annotation and range, and stores it as a plain Python value."""

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            object.__setattr__(
                self, field.name, self.checked(field.name, getattr(self, field.name))
            )

    @classmethod
    def checked(cls, name: str, value: Any) -> Any:
        """One setting on its own, as it would be stored."""
        value = _as_type(name, value, _hints(cls)[name])
        limits = cls.__dataclass_fields__[name].metadata.get("range")
        if limits and isinstance(value, int | float):
            check_range(name, value, *limits)
        return value

    @classmethod
    def names(cls) -> list[str]:
        return [field.name for field in dataclasses.fields(cls)]

    def changed(self) -> dict[str, Any]:
        """The settings that are not at their defaults."""
        defaults = {field.name: field.default for field in dataclasses.fields(self)}
        return {name: value for name, value in vars(self).items() if value != defaults[name]}

    @classmethod
    def from_mapping(cls, values: Mapping[str, Any]) -> Self:
        """Like `cls(**values)`, but an unknown name is answered with the nearest known one."""
        return cls(**split_settings(values, cls)[0])


def split_settings(values: Mapping[str, Any], *kinds: type[Settings]) -> list[dict[str, Any]]:
    """The values that belong to each kind of settings. A name that none has is refused."""
    check_names(values, [name for kind in kinds for name in kind.names()])
    return [{name: values[name] for name in kind.names() if name in values} for kind in kinds]


def check_names(given: Iterable[str], known: Iterable[str]) -> None:
    known = list(dict.fromkeys(known))
    for name in sorted(set(given) - set(known)):
        raise InputError(
            f"{name!r:.60} is not a setting here.{did_you_mean(name[:60], known)} "
            f"The settings are: {', '.join(known)}."
        )


def check_range(name: str, value: float, low: float, high: float = math.inf) -> None:
    if not (isinstance(value, numbers.Real) and low <= value <= high):
        allowed = f"at least {low:,}" if high == math.inf else f"between {low:,} and {high:,}"
        raise InputError(f"{name}={value!s:.20} is out of range. Give a value {allowed}.")


_hints: Callable[[Any], dict[str, Any]] = functools.cache(typing.get_type_hints)


def _as_type(name: str, value: Any, hint: Any) -> Any:
    is_union = typing.get_origin(hint) in (typing.Union, types.UnionType)
    is_number = isinstance(value, numbers.Real) and not isinstance(value, bool)
    expected: list[str] = []
    for option in typing.get_args(hint) if is_union else [hint]:
        kind = typing.get_origin(option) or option
        if kind is Literal:
            for choice in typing.get_args(option) if isinstance(value, str) else ():
                if choice.lower() == value.lower():
                    return choice
            expected += map(repr, typing.get_args(option))
            continue
        if kind in (int, float):
            if is_number and abs(value) < 1e38 and (kind is float or value == int(value)):
                return kind(value)
        elif kind is tuple:
            is_collection = isinstance(value, list | tuple | set | frozenset)
            if is_collection and all(isinstance(item, str) for item in value):
                return tuple(sorted(value) if isinstance(value, set | frozenset) else value)
        elif kind is str and isinstance(value, os.PathLike):
            return os.fspath(value)
        elif isinstance(value, kind):
            return value
        expected.append(_DESCRIPTIONS.get(kind, f"a {kind.__name__}"))
    advice = (
        own for form, own in _ADVICE.items() if isinstance(value, str) and re.fullmatch(form, value)
    )
    fix = " or ".join(expected) + next(advice, "")
    raise InputError(f"{name}={value!r:.40} cannot be used. Give {fix}.")
