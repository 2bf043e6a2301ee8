"""wandb's sweep files."""

import dataclasses
import itertools
import math
import os
import re
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal

from lexjax.errors import InputError, naming
from lexjax.evaluation.score import TUNING_TASKS
from lexjax.runs.distributions import Distribution
from lexjax.runs.kinds import Kind
from lexjax.runs.order import MAX_CURVE
from lexjax.runs.parameters import (
    OF_SCORING,
    flattened,
    for_its_method,
    listed_tasks,
    parse_arguments,
)
from lexjax.runs.run import MAX_RUNS, setting_kinds, setting_names
from lexjax.runs.yaml_files import read_yaml
from lexjax.settings import Settings, check_names, setting

_USED = ("method", "parameters", "metric", "early_terminate", "run_cap", "command", "name")
_FOR_WANDB_ALONE = (
    *("program", "description", "project", "entity", "controller", "scheduler", "job"),
    *("image_uri", "docker_image_uri", "apiversion", "kind"),
)


@dataclasses.dataclass(frozen=True, kw_only=True)
class Metric(Settings):
    name: str = None  # type: ignore[assignment]
    goal: Literal["maximize", "minimize"] = "minimize"
    target: float | None = None
    impute: str = "worst"
    impute_while_running: str | bool = False

    @property
    def sign(self) -> int:
        return 1 if self.goal == "maximize" else -1


@dataclasses.dataclass(frozen=True, kw_only=True)
class Hyperband(Settings):
    type: Literal["hyperband"] = "hyperband"
    min_iter: int | None = setting(None, low=1)
    max_iter: int | None = setting(None, low=1)
    s: int | None = setting(None, low=1, high=64)
    eta: int = setting(3, low=2)
    strict: bool = True

    @property
    def brackets(self) -> list[int]:
        """The iterations at which trials may be stopped: wandb's."""
        if self.max_iter and self.s:
            found = [self.max_iter // self.eta**n for n in range(self.s, 0, -1)]
            if not found[-1]:
                raise InputError("early_terminate has no brackets. Give a max_iter of eta or more.")
            return list(filter(None, found))
        if not self.min_iter:
            raise InputError("early_terminate needs min_iter, or else max_iter and s.")
        return [self.min_iter * self.eta**n for n in range(MAX_CURVE.bit_length())]


@dataclasses.dataclass(frozen=True, kw_only=True)
class _Search(Settings):
    method: Literal["grid", "random", "bayes"] = None  # type: ignore[assignment]
    run_cap: int | None = setting(None, low=1, high=MAX_RUNS)


@dataclasses.dataclass(frozen=True, kw_only=True)
class SweepFile:
    title: str
    method: str
    fixed: dict[str, Any]
    varied: dict[str, Distribution]
    """By name, in alphabetical order."""
    metric: Metric | None
    hyperband: Hyperband | None
    trials: int
    """The most that there will be."""

    def examples(self, name: str) -> list[Any]:
        if name in self.varied:
            return list(self.varied[name].examples())
        return [self.fixed[name]] if name in self.fixed else []

    @property
    def setting_names(self) -> list[str]:
        return [n for method in self.examples("method") for n in setting_names(Kind.named(method))]

    @property
    def combinations(self) -> float:
        """How many different trials there can be."""
        return math.prod(len(d.choices) if d.choices else math.inf for d in self.varied.values())

    def grid(self) -> Iterator[dict[str, Any]]:
        """The last name varies fastest."""
        axes = (distribution.grid(MAX_RUNS) for distribution in self.varied.values())
        return (dict(zip(self.varied, point, strict=True)) for point in itertools.product(*axes))


def read_sweep(path: Path, run_cap: int | None = None, corpus: str | None = None) -> SweepFile:
    content = read_yaml(path)
    with naming(path):
        if "methods" in content:
            raise InputError("This is an experiment. Run it with `lexjax run`.")
        check_names(content, [*_USED, *_FOR_WANDB_ALONE])
        search = _Search.from_mapping(
            {"method": content.get("method"), "run_cap": run_cap or content.get("run_cap")}
        )
        metric = _section(content, "metric", Metric)
        hyperband = _section(content, "early_terminate", Hyperband)
        if metric and "goal" not in content["metric"]:
            raise InputError(
                "metric has no goal, so wandb would minimize it. Add `goal: maximize`."
            )
        if not metric and (hyperband or search.method == "bayes"):
            raise InputError(
                "It needs a metric, such as `metric: {name: men-dev, goal: maximize}`."
            )

        parameters = flattened(_parameters(content.get("parameters")))
        varied = {k: d for k, d in sorted(parameters.items()) if len(d.choices or ()) != 1}
        fixed = _fixed_in_command(content.get("command"))
        fixed |= {k: d.at(0) for k, d in parameters.items() if k not in varied}
        if corpus:
            varied.pop("corpus", None)
            fixed["corpus"] = corpus
        sweep = SweepFile(
            title=str(content.get("name") or path.stem),
            method=search.method,
            fixed={name: value for name, value in fixed.items() if name not in varied},
            varied=varied,
            metric=metric,
            hyperband=hyperband,
            trials=_count_trials(search, varied),
        )
        _check_parameters(sweep)
    if metric and "command" in content and metric.name not in listed_tasks(fixed, TUNING_TASKS):
        warnings.warn(
            f"Under `wandb agent`, no trial would log {metric.name}. Add it to the `tasks`.",
            stacklevel=2,
        )
    return sweep


def _section(content: Mapping[str, Any], key: str, kind: type[Settings]) -> Any:
    if content.get(key) is None:
        return None
    with naming(key):
        if not isinstance(content[key], dict):
            raise InputError(f"Give a mapping with some of: {', '.join(kind.names())}.")
        return kind.from_mapping(content[key])


def _parameters(group: Any) -> Iterator[tuple[str, Distribution]]:
    if not (isinstance(group, dict) and group):
        raise InputError("It needs parameters, such as `dim: {values: [50, 100]}`, one to a line.")
    for name, spec in group.items():
        if isinstance(spec, dict) and "parameters" in spec:
            yield from _parameters(spec["parameters"])
            continue
        with naming(name):
            distribution = Distribution.parse(spec)
        if isinstance(spec.get("value"), dict):  # A section of fixed settings.
            leaves = flattened([(name, spec["value"])])
            yield from ((k, Distribution.parse({"value": v})) for k, v in leaves.items())
        else:
            yield name, distribution


def _fixed_in_command(command: Any) -> dict[str, Any]:
    """The settings that the agent would give to `lexjax trial` besides the parameters."""
    words = [str(word) for word in command] if isinstance(command, list) else []
    words = [re.sub(r"\$\{envvar:(\w+)}", lambda m: os.environ.get(m[1], ""), w) for w in words]
    words = [word for word in words if not word.startswith("${")]
    if "trial" in words:
        values = parse_arguments(words[words.index("trial") + 1 :])
        return {name: value for name, value in values.items() if name not in ("out", "wandb")}
    for word in words:
        if word.startswith("--"):
            raise InputError(
                f"Its command has {word!r:.40}, but is not `lexjax trial`. Make that a parameter."
            )
    return {}


def _count_trials(search: _Search, varied: Mapping[str, Distribution]) -> int:
    if search.method != "grid":
        return search.run_cap or MAX_RUNS
    sizes = []
    for name, distribution in varied.items():
        with naming(name):
            sizes.append(len(distribution.grid(MAX_RUNS)))
    if not search.run_cap and math.prod(sizes) > MAX_RUNS:
        raise InputError(
            f"Its grid has over {MAX_RUNS:,} trials. Use method: random, with a run_cap."
        )
    return min(math.prod(sizes), search.run_cap or MAX_RUNS)


def _check_parameters(sweep: SweepFile) -> None:
    """Each must be a setting of some method of the sweep, and be valid at its bounds."""
    first = {name: sweep.examples(name)[0] for name in (*sweep.fixed, *sweep.varied)}
    for_its_method(first, sweep.setting_names)
    check_names(first, [*sweep.setting_names, *OF_SCORING])
    for name in sweep.varied.keys() & OF_SCORING:
        raise InputError(f"{name} says how trials are scored, so it cannot vary. Give one value.")
    for method in sweep.examples("method"):
        for kind in setting_kinds(Kind.named(method)):
            for name in first.keys() & kind.names():
                for value in sweep.examples(name):
                    kind.checked(name, value)
    if sweep.hyperband:
        _ = sweep.hyperband.brackets
