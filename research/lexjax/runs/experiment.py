"""Experiment files: methods, corpora, settings to vary, seeds and tasks."""

import dataclasses
import itertools
import math
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from lexjax.errors import InputError, did_you_mean, naming
from lexjax.evaluation.score import DEFAULT_TASKS, Protocol
from lexjax.evaluation.tasks import in_suite
from lexjax.files import PathLike
from lexjax.methods.presets import PRESETS
from lexjax.runs.dispatch import dispatching
from lexjax.runs.kinds import Kind
from lexjax.runs.launching import LaunchSettings
from lexjax.runs.order import MAX_CURVE, Order
from lexjax.runs.results import Index, Results, results_folder
from lexjax.runs.run import MAX_RUNS, Resolver, WordList, checked_settings, setting_names
from lexjax.runs.scoring import Column, columns
from lexjax.runs.yaml_files import read_yaml
from lexjax.settings import Settings, check_names, setting

_OTHER_SPELLINGS = {
    "methods": "method",
    "corpora": "corpus",
    "task": "tasks",
    "neighbors": "neighbours",
}


@dataclasses.dataclass(frozen=True, kw_only=True)
class _Extras(Settings):
    title: str = ""
    curve: int = setting(0, low=0, high=MAX_CURVE)
    neighbours: tuple[str, ...] = ()


_OF_THE_FILE = ("tasks", "vocabulary", *_Extras.names(), *Protocol.names())


@dataclasses.dataclass(frozen=True)
class Experiment:
    folder: Path
    index: Index
    orders: list[Order]
    resolver: Resolver
    """A corpus that was read from a pipe lasts as long as this."""


class _Row(NamedTuple):
    name: str | None
    values: dict[str, Any]
    listed: dict[str, list[Any]]
    """All the values of its entry in the file."""
    tasks: list[Any] | None


def run_experiment(
    file: PathLike, out: PathLike | None = None, *, corpus: PathLike | None = None, **launch: Any
) -> Results:
    """Does whatever of the file's work is not yet done. The keywords are `LaunchSettings`.

    The Records go to `out`, by default results/NAME. `corpus` takes the place of the file's.
    """
    settings = LaunchSettings.from_mapping(launch)
    experiment = read_experiment(file, out, corpus)
    folder, orders = experiment.folder, experiment.orders
    experiment.index.write(folder)
    with dispatching(settings, folder.name) as dispatcher:
        dispatcher.expect(len(orders))
        dispatcher.complete(orders)
    return Results.of(folder, experiment.index)


def read_experiment(file: PathLike, out: PathLike | None, corpus: PathLike | None) -> Experiment:
    path, folder = Path(file).expanduser(), results_folder(file, out)
    content = read_yaml(path)
    with naming(path):
        if "parameters" in content:
            raise InputError("This is a sweep. Run it with `lexjax sweep`.")
        content = _respelt(content) | ({"corpus": str(corpus)} if corpus else {})
        rows = _rows(content)
        if isinstance(words := content.get("neighbours"), str | list):
            content["neighbours"] = list(map(_word, _listed(words)))
        extras = _Extras(**{k: content[k] for k in _Extras.names() if k in content})
        protocol = {name: content[name] for name in Protocol.names() if name in content}
        tasks = columns(_listed(content.get("tasks", list(DEFAULT_TASKS)), "tasks"), protocol)

        resolver = Resolver()
        lists = _word_lists([row.values for row in rows], content, resolver)
        orders: dict[str, Order] = {}
        names: dict[str, str | None] = {}
        for (name, values, listed, own_tasks), words in zip(rows, lists, strict=True):
            run = resolver.run(values, listed)
            if (first := names.setdefault(run.id, name)) != name and name:
                warnings.warn(f"{name!r} is the same run as {first or run.method!r}.", stacklevel=2)
            order = Order(
                run=run,
                results=folder.absolute(),
                corpus=resolver.corpus(values).folder if run.method else None,
                columns=tasks if own_tasks is None else _among(tasks, own_tasks),
                words=words,
                curve=extras.curve,
                neighbours=extras.neighbours,
            )
            earlier = orders.setdefault(run.id, order)
            both = tuple(c for c in tasks if c in earlier.columns + order.columns)
            orders[run.id] = dataclasses.replace(earlier, columns=both)
    index = Index(
        title=extras.title or path.stem,
        tasks=[column.name for column in tasks],
        names=names,
        neighbours=list(extras.neighbours),
    )
    return Experiment(folder, index, list(orders.values()), resolver)


def _rows(content: Mapping[str, Any]) -> list[_Row]:
    """One for each run, all checked before any corpus is read."""
    shared = {k: v for k, v in content.items() if k not in (*_OF_THE_FILE, "method")}
    entries = list(_entries(content))
    kinds = [Kind.named(entry["method"]) for entry in entries if "method" in entry]
    known = [name for kind in kinds for name in setting_names(kind)]
    check_names(shared, ["methods", "corpus", "seeds", "seed", *_OF_THE_FILE, *known])
    if not entries:
        raise InputError("It names no methods. Add a line such as `methods: [sgns, glove]`.")

    rows: list[_Row] = []
    for entry in entries:
        name = _word(entry.pop("name")) if "name" in entry else None
        tasks = _listed(entry.pop("tasks"), "tasks") if "tasks" in entry else None
        if "vectors" in entry:
            check_names(entry, ["vectors", "name", "tasks"])
        else:
            kind = Kind.named(entry["method"])
            check_names(entry, ["name", "tasks", "vectors", "seeds", *setting_names(kind)])
            entry = {k: v for k, v in shared.items() if k in setting_names(kind)} | entry
            if "corpus" not in entry:
                raise InputError("It names no corpus. Add a line such as `corpus: wiki-sample`.")
        for key in entry.keys() & {"contexts", "stop_words", "words"}:
            _check_word_lists(key, entry[key])
        order = sorted(entry, key=lambda key: (key != "corpus", key == "seed"))
        choices = [_listed(entry[key], key) for key in order]
        if len(rows) + math.prod(map(len, choices)) > MAX_RUNS:
            raise InputError(f"It has over {MAX_RUNS:,} runs. Split it, or search with a sweep.")
        listed = dict(zip(order, choices, strict=True))
        rows += [
            _Row(name, dict(zip(order, one, strict=True)), listed, tasks)
            for one in itertools.product(*choices)
        ]
    for _, values, *_ in rows:
        if "method" in values:
            checked_settings(Kind.named(values["method"]), values)
    return rows


def _among(tasks: Sequence[Column], wanted: Sequence[Any]) -> tuple[Column, ...]:
    names = [column.name.lower() for column in tasks]
    own = [str(name).lower() for task in wanted for name in in_suite(task)]
    for name in own:
        if name not in names:
            raise InputError(
                f"A row asks for the task {name!r:.60}, which the file's tasks do not name."
                f"{did_you_mean(name[:60], names)} Add it there."
            )
    return tuple(column for column in tasks if column.name.lower() in own)


def _check_word_lists(key: str, values: Any) -> None:
    words = [
        v
        for v in _listed(values)
        if isinstance(v, str) and v.lower() not in ("english", "documents")
    ]
    if isinstance(values, list) and any(not Path(word).expanduser().is_file() for word in words):
        raise InputError(f"{key} lists values to vary. For one list of words, write [[a, b]].")


def _entries(content: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """Each has one method, or vectors."""
    for entry in _listed(content["method"], "methods") if "method" in content else ():
        entry = _respelt(entry) if isinstance(entry, dict) else {"method": entry}
        if "method" in entry:
            for one in _listed(entry["method"], "method"):
                method, settings = PRESETS.get(str(one).lower(), (one, {}))
                unset = {k: v for k, v in settings.items() if k not in content}
                yield ({"name": one} if settings else {}) | unset | entry | {"method": method}
        elif "vectors" in entry:
            yield entry
        else:
            raise InputError(
                f"The row {entry!r:.80} has neither `method` nor `vectors`. Write one such as "
                "{method: sgns, dim: 300}."
            )


def _respelt(given: Mapping[str, Any]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for key, value in given.items():
        if key == "seeds" and not isinstance(value, list):
            if type(value) is not int:
                raise InputError(f"seeds={value!r:.40} cannot be used. Give a list, or how many.")
            value = list(range(min(value, MAX_RUNS + 1)))
        name = (_OTHER_SPELLINGS | {"seeds": "seed"}).get(key, key)
        if name in values:
            raise InputError(f"{key!r} is given twice, in two spellings. Keep one.")
        values[name] = value
    return values


def _word(value: object) -> str:
    if type(value) not in (str, int):
        raise InputError(f"A name or word reads as {value!r:.40}. Put it in quotes.")
    return str(value)


def _listed(value: Any, key: str | None = None) -> list[Any]:
    if key and value == []:
        raise InputError(f"{key} has no values. Give at least one.")
    return value if isinstance(value, list) else [value]


def _word_lists(
    rows: Sequence[dict[str, Any]], content: Mapping[str, Any], resolver: Resolver
) -> list[WordList]:
    """A corpus's list is its vocabulary in the first row that trains on it."""
    if "vocabulary" in content:
        return [resolver.named_word_list(content["vocabulary"])] * len(rows)
    firsts: dict[str, Mapping[str, Any]] = {}
    for values in rows:
        if "corpus" in values:
            firsts.setdefault(str(values["corpus"]), values)
    named = {"corpus": _listed(content["corpus"], "corpus")[0]} if "corpus" in content else rows[0]
    fallback = next(iter(firsts.values()), named)
    return [resolver.word_list(firsts.get(str(v.get("corpus")), fallback)) for v in rows]
