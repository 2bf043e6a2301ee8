"""Reading experiment and sweep files."""

import itertools
import re
from pathlib import Path
from typing import Any

import yaml

from lexjax.errors import InputError
from lexjax.files import read_text

MAX_CHARACTERS = 1 << 18
_MAX_VALUES = 200_000
_MAX_DEPTH = 20


class _Loader(yaml.SafeLoader):
    """Reads 1e-4 as a number and None as none, and refuses what YAML would quietly misread."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if (name := plain_name(key.value)) in seen:
                raise _problem(key, f"{name!r:.60} is given twice. Keep one")
            if node.flow_style and name.isdigit():
                raise _problem(key, f"{name} is not a name. Write a decimal comma as a point")
            seen.add(name)
        return {plain_name(k): v for k, v in super().construct_mapping(node, deep).items()}

    def construct_sequence(self, node: yaml.SequenceNode, deep: bool = False) -> list[Any]:
        pairs = itertools.pairwise(item for item in node.value if item.tag.endswith(":int"))
        gaps = {after.start_mark.index - before.end_mark.index for before, after in pairs}
        if node.flow_style and len(node.value) > 3 and gaps == {1, 2}:
            raise _problem(
                node, "some of these commas may be decimal. Write a space after each, or a point"
            )
        return super().construct_sequence(node, deep)


def _fraction(loader: Any, node: Any) -> float:
    if re.fullmatch(r"[1-9]\d{0,2}\.000", node.value):
        raise _problem(node, f"{node.value} is ambiguous. Write it without the point")
    return loader.construct_yaml_float(node)


def _decimal(loader: Any, node: Any) -> int:
    if re.match(r"[-+]?0\d", node.value):
        fix = "Write it without the leading zero, or with a decimal point for the comma"
        raise _problem(node, f"{node.value} is ambiguous. {fix}")
    if ":" in node.value:
        raise _problem(node, f"{node.value} is not a number. For a range, list its values")
    return loader.construct_yaml_int(node)


_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"^[-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d+$"), "-+.0123456789"
)
_Loader.add_implicit_resolver("tag:yaml.org,2002:null", re.compile("^(None|none)$"), "Nn")
_Loader.add_constructor("tag:yaml.org,2002:float", _fraction)
_Loader.add_constructor("tag:yaml.org,2002:int", _decimal)
_Loader.add_constructor("tag:yaml.org,2002:timestamp", lambda _, node: node.value)


def plain_name(key: object) -> str:
    """Learning-Rate is learning_rate."""
    return re.sub(r"[- ]", "_", str(key).strip().lower())


def read_yaml(path: Path) -> dict[str, Any]:
    text = read_text(path, MAX_CHARACTERS).replace("\xa0", " ")  # As pasted from a web page.
    try:
        content = yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        place = f"{path}, line {mark.line + 1}" if mark else path
        fix = " Use spaces, not tabs." * ("'\\t'" in str(error.problem))
        raise InputError(f"{place}: {error.problem}.{fix}") from None
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        raise InputError(f"{path} cannot be read as YAML ({error!s:.100}).") from None
    if not isinstance(content, dict):
        raise InputError(f"{path} holds no settings. Write lines such as `corpus: wiki-sample`.")
    _check_size(path, content)
    return content


def _check_size(path: Path, content: Any) -> None:
    """Aliases can make a short file stand for a huge one, or for an endless one."""
    level, values = [content], 0
    for _ in range(_MAX_DEPTH):
        nested = [
            x.values() if isinstance(x, dict) else x for x in level if isinstance(x, dict | list)
        ]
        values += sum(map(len, nested))
        if values > _MAX_VALUES:
            break
        if not (level := [value for group in nested for value in group]):
            return
    raise InputError(
        f"{path} holds over {_MAX_VALUES:,} values, or nests them over {_MAX_DEPTH} deep. "
        "Simplify it."
    )


def _problem(node: yaml.Node, problem: str) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark)
