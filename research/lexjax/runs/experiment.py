"""Experiment files: methods, corpora, settings to vary, seeds and tasks."""

import collections
import dataclasses
import itertools
import json
import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from lexjax.errors import InputError, naming
from lexjax.evaluation.score import DEFAULT_TASKS, Protocol
from lexjax.files import PathLike
from lexjax.methods.settings import SVDSettings
from lexjax.runs.dispatch import dispatching
from lexjax.runs.kinds import Kind
from lexjax.runs.launching import LaunchSettings
from lexjax.runs.order import MAX_CURVE, Order
from lexjax.runs.results import Index, Results, load_results, results_folder
from lexjax.runs.run import MAX_RUNS, Resolver, WordList, checked_settings, setting_names
from lexjax.runs.scoring import columns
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
    cores_each = max(order.run.devices for order in orders)
    with dispatching(settings, folder.name, cores_each) as dispatcher:
        dispatcher.expect(len(orders))
        dispatcher.complete(orders)
    return load_results(folder)


def read_experiment(file: PathLike, out: PathLike | None, corpus: PathLike | None) -> Experiment:
    path, folder = Path(file).expanduser(), results_folder(file, out)
    content = read_yaml(path)
    with naming(path):
        if "parameters" in content:
            raise InputError("This is a sweep. Run it with `lexjax sweep`.")
        content = _respelt(content) | ({"corpus": str(corpus)} if corpus else {})
        rows = _rows(content)
        if isinstance(words := content.get("neighbours"), str | list):
            content["neighbours"] = list(map(str, _listed(words)))
        extras = _Extras(**{k: content[k] for k in _Extras.names() if k in content})
        protocol = {name: content[name] for name in Protocol.names() if name in content}
        tasks = columns(_listed(content.get("tasks", list(DEFAULT_TASKS)), "tasks"), protocol)

        resolver = Resolver()
        lists = _word_lists([values for _, values in rows], content, resolver)
        orders: dict[str, Order] = {}
        names: dict[str, str | None] = {}
        for (name, values), words in zip(rows, lists, strict=True):
            run = resolver.run(values)
            names.setdefault(run.id, name)
            order = Order(
                run=run,
                results=folder.absolute(),
                corpus=resolver.corpus(values).folder if run.method else None,
                columns=tasks,
                words=words,
                curve=extras.curve,
                neighbours=extras.neighbours,
            )
            orders.setdefault(run.id, order)
    index = Index(
        title=extras.title or path.stem,
        tasks=[column.name for column in tasks],
        names=names,
        neighbours=list(extras.neighbours),
    )
    return Experiment(folder, index, _sharing_factors(list(orders.values())), resolver)


def _rows(content: Mapping[str, Any]) -> list[tuple[str | None, dict[str, Any]]]:
    """Each run's name and values, all checked before any corpus is read."""
    shared = {k: v for k, v in content.items() if k not in (*_OF_THE_FILE, "method")}
    entries = list(_entries(content))
    kinds = [Kind.named(entry["method"]) for entry in entries if "method" in entry]
    known = [name for kind in kinds for name in setting_names(kind)]
    check_names(shared, ["methods", "corpus", "seeds", "seed", *_OF_THE_FILE, *known])
    if not entries:
        raise InputError("It names no methods. Add a line such as `methods: [sgns, glove]`.")

    rows: list[tuple[str | None, dict[str, Any]]] = []
    for entry in entries:
        name = str(entry.pop("name")) if "name" in entry else None
        if "vectors" in entry:
            check_names(entry, ["vectors", "name"])
        else:
            kind = Kind.named(entry["method"])
            check_names(entry, ["name", "vectors", "seeds", *setting_names(kind)])
            entry = {k: v for k, v in shared.items() if k in setting_names(kind)} | entry
            if "corpus" not in entry:
                raise InputError("It names no corpus. Add a line such as `corpus: wiki-sample`.")
        order = sorted(entry, key=lambda key: (key != "corpus", key == "seed"))
        choices = [_listed(entry[key], key) for key in order]
        if len(rows) + math.prod(map(len, choices)) > MAX_RUNS:
            raise InputError(f"It has over {MAX_RUNS:,} runs. Split it, or search with a sweep.")
        rows += [(name, dict(zip(order, one, strict=True))) for one in itertools.product(*choices)]
    for _, values in rows:
        if "method" in values:
            checked_settings(Kind.named(values["method"]), values)
    return rows


def _entries(content: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """Each has one method, or vectors."""
    for entry in _listed(content["method"], "methods") if "method" in content else ():
        entry = _respelt(entry) if isinstance(entry, dict) else {"method": entry}
        if "method" in entry:
            yield from (entry | {"method": one} for one in _listed(entry["method"], "method"))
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
        if key == "seeds" and type(value) is int:
            value = list(range(min(value, MAX_RUNS + 1)))
        name = (_OTHER_SPELLINGS | {"seeds": "seed"}).get(key, key)
        if name in values:
            raise InputError(f"{key!r} is given twice, in two spellings. Keep one.")
        values[name] = value
    return values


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


def _sharing_factors(orders: Sequence[Order]) -> list[Order]:
    """Lets runs of SVD share one factorisation. Those that would only wait for it go last."""
    families = collections.defaultdict(list)
    for order in orders:
        run, family = order.run, order.run.id
        if run.method == "svd" and run.settings["rank"] is None:
            rest = run.settings | dict.fromkeys(SVDSettings.AFTER_FACTORISING)
            family = json.dumps([rest, run.data, run.seed])
        families[family].append(order)
    for members in families.values():
        if len(members) > 1:
            rank = max(order.run.settings["dim"] for order in members)
            members[:] = [dataclasses.replace(order, automatic={"rank": rank}) for order in members]
    return [m[0] for m in families.values()] + [o for m in families.values() for o in m[1:]]
