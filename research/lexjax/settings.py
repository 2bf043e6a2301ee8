"""The base of all settings: frozen dataclasses whose values are checked when they are made."""

import dataclasses
import math
import numbers
import os
import types
import typing
from collections.abc import Mapping
from typing import Any, Literal, Self

from lexjax.errors import InputError, did_you_mean

MAX_SEED = 2**32 - 1
_DESCRIPTIONS = {
    int: "a whole number",
    float: "a finite number",
    bool: "True or False",
    str: "a string",
    tuple: "a list of strings",
    types.NoneType: "None",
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
        hints = typing.get_type_hints(type(self))
        for field in dataclasses.fields(self):
            value = _as_type(field.name, getattr(self, field.name), hints[field.name])
            if "range" in field.metadata and isinstance(value, int | float):
                check_range(field.name, value, *field.metadata["range"])
            object.__setattr__(self, field.name, value)

    @classmethod
    def from_mapping(cls, values: Mapping[str, Any]) -> Self:
        """Like `cls(**values)`, but an unknown name is answered with the nearest known one."""
        return cls(**split_settings(values, cls)[0])


def split_settings(values: Mapping[str, Any], *kinds: type[Settings]) -> list[dict[str, Any]]:
    """The values that belong to each kind of settings. A name that none has is refused."""
    groups = [[field.name for field in dataclasses.fields(kind)] for kind in kinds]
    names = [name for group in groups for name in group]
    for name in values.keys() - names:
        raise InputError(
            f"{name!r} is not a setting here.{did_you_mean(name, names)} "
            f"The settings are: {', '.join(names)}."
        )
    return [{name: values[name] for name in group if name in values} for group in groups]


def check_range(name: str, value: float, low: float, high: float = math.inf) -> None:
    if not (isinstance(value, numbers.Real) and low <= value <= high):
        allowed = f"at least {low:,}" if high == math.inf else f"between {low:,} and {high:,}"
        raise InputError(f"{name}={value!s:.20} is out of range. Give a value {allowed}.")


def _as_type(name: str, value: Any, hint: Any) -> Any:
    is_union = typing.get_origin(hint) in (typing.Union, types.UnionType)
    is_number = isinstance(value, numbers.Real) and not isinstance(value, bool)
    expected: list[str] = []
    for option in typing.get_args(hint) if is_union else [hint]:
        kind = typing.get_origin(option) or option
        if kind is Literal:
            if isinstance(value, str) and value in typing.get_args(option):
                return value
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
    raise InputError(f"{name}={value!r:.40} cannot be used. Give {' or '.join(expected)}.")
