"""wandb's parameter distributions, each as a function of a share between 0 and 1."""

import dataclasses
import math
import statistics
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from lexjax.errors import InputError, did_you_mean
from lexjax.settings import check_names

_KEYS = (
    "distribution",
    "value",
    "values",
    "probabilities",
    "min",
    "max",
    "mu",
    "sigma",
    "a",
    "b",
    "q",
)
_DEFAULTS = {"mu": 0.0, "sigma": 1.0, "a": 1.0, "b": 1.0, "q": 1.0}
_LISTED = ("constant", "categorical", "categorical_w_probabilities")
_EDGE = 1e-12


def _uniform(s: Mapping[str, Any], share: float) -> float:
    return s["min"] + (s["max"] - s["min"]) * share


def _log_uniform_values(s: Mapping[str, Any], share: float) -> float:
    return min(s["min"] * (s["max"] / s["min"]) ** share, s["max"])


def _normal(s: Mapping[str, Any], share: float) -> float:
    return statistics.NormalDist(s["mu"], s["sigma"]).inv_cdf(min(max(share, _EDGE), 1 - _EDGE))


def _beta(s: Mapping[str, Any], share: float) -> float:
    from scipy import special

    return float(special.betaincinv(s["a"], s["b"], share))


_LAWS: dict[str, Callable[[Mapping[str, Any], float], Any]] = {
    "uniform": _uniform,
    "int_uniform": lambda s, share: min(
        s["min"] + int((s["max"] - s["min"] + 1) * share), s["max"]
    ),
    "log_uniform": lambda s, share: math.exp(_uniform(s, share)),
    "inv_log_uniform": lambda s, share: math.exp(-_uniform(s, share)),
    "log_uniform_values": _log_uniform_values,
    "inv_log_uniform_values": _log_uniform_values,
    "normal": _normal,
    "log_normal": lambda s, share: math.exp(_normal(s, share)),
    "beta": _beta,
}
_ROUNDED = ("uniform", "log_uniform", "log_uniform_values", "normal", "log_normal", "beta")
_NAMES = (*_LISTED, *_LAWS, *(f"q_{name}" for name in _ROUNDED))


@dataclasses.dataclass(frozen=True)
class Distribution:
    kind: str
    spec: Mapping[str, Any]

    @classmethod
    def parse(cls, spec: Any) -> "Distribution":
        if not isinstance(spec, dict) or not spec:
            raise InputError(
                f"Give {{value: x}}, {{values: [x, y]}} or {{min: x, max: y}}, not {spec!r:.40}."
            )
        check_names(spec, _KEYS)
        kind = str(spec.get("distribution") or _implied(spec)).lower()
        if kind not in _NAMES:
            raise InputError(
                f"There is no distribution {kind!r:.40}.{did_you_mean(kind[:40], _NAMES)}"
            )
        if kind == "constant" and "value" in spec:
            spec = {"values": [spec["value"]]}
        distribution = cls(kind, _DEFAULTS | spec)
        distribution._check_list() if kind in _LISTED else distribution._check_numbers()
        return distribution

    def _check_list(self) -> None:
        values, weights = self.spec.get("values"), self.spec.get("probabilities")
        if not (isinstance(values, list) and values):
            raise InputError("It needs a `value`, or `values` as a list such as [50, 100].")
        if weights is None and self.kind != "categorical_w_probabilities":
            return
        shares = weights if isinstance(weights, list) else []
        are_shares = len(shares) == len(values) and all(_is_number(s) and s >= 0 for s in shares)
        if not (are_shares and math.isclose(sum(shares), 1)):
            raise InputError("It needs as many probabilities as values, which add up to 1.")

    def _check_numbers(self) -> None:
        spec, is_bounded = self.spec, "uniform" in self.kind
        for key in [*_DEFAULTS, *("min", "max") * is_bounded]:
            if not _is_number(spec.get(key)):
                raise InputError(
                    f"{self.kind} needs a number as `{key}`, not {spec.get(key)!r:.40}."
                )
        if not is_bounded and spec.keys() & {"min", "max"}:
            raise InputError(f"{self.kind} has no min or max. Leave them out.")
        if "q" in spec and spec["q"] != _DEFAULTS["q"] and not self.kind.startswith("q_"):
            raise InputError(f"{self.kind} has no q. Name a distribution that starts with q_.")
        if is_bounded and spec["min"] >= spec["max"]:
            raise InputError("min must be below max.")
        if self.kind == "int_uniform" and not all(type(spec[k]) is int for k in ("min", "max")):
            raise InputError("int_uniform needs whole numbers as min and max.")
        for key in ["sigma", "a", "b", "q", *["min"] * self.kind.endswith("_values")]:
            if spec[key] <= 0:
                raise InputError(f"{self.kind} needs a `{key}` above 0.")
        if self.kind.endswith("log_normal") and abs(spec["mu"]) + 8 * spec["sigma"] > 700:
            raise InputError(f"The mu and sigma of {self.kind} are of the logarithm. Lower them.")
        if self.kind.endswith("log_uniform"):
            if max(abs(spec["min"]), abs(spec["max"])) > 80:
                raise InputError(
                    f"The bounds of {self.kind} are logarithms. Use {self.kind}_values."
                )
            low, high = sorted([self.at(0), self.at(1)])
            warnings.warn(
                f"The bounds of {self.kind} are logarithms, so it draws from {low:.4g} to "
                f"{high:.4g}. For the values themselves, use {self.kind}_values.",
                stacklevel=2,
            )

    @property
    def choices(self) -> Sequence[Any] | None:
        """The values, if they are equally likely and have no order."""
        is_plain = self.kind in _LISTED and "probabilities" not in self.spec
        return self.spec["values"] if is_plain else None

    def at(self, share: float) -> Any:
        """The value below which this share of the draws fall."""
        if self.kind in _LISTED:
            values = self.spec["values"]
            ends = np.cumsum(self.spec.get("probabilities") or np.ones(len(values)))
            return values[np.searchsorted(ends, min(share, 1 - _EDGE) * ends[-1], side="right")]
        value = _LAWS[self.kind.removeprefix("q_")](self.spec, share)
        return (
            self._multiple(round(value / self.spec["q"])) if self.kind.startswith("q_") else value
        )

    def examples(self) -> Sequence[Any]:
        """Values by which to check it: all that are listed, the bounds, and one between."""
        if self.kind in _LISTED:
            return self.spec["values"]
        return [self.at(share) for share in ((0, 0.501, 1) if "uniform" in self.kind else (0.501,))]

    def grid(self, most: int) -> Sequence[Any]:
        """Its values in a grid search, or more than `most` of them."""
        spec = self.spec
        if self.choices:
            return self.choices
        if self.kind == "int_uniform":
            return range(spec["min"], spec["max"] + 1)[: most + 1]
        if self.kind != "q_uniform":
            raise InputError(
                "A grid takes only value, values, whole-number min and max, or q_uniform."
            )
        count = math.ceil(round((spec["max"] - spec["min"]) / spec["q"], 9))
        return [self._multiple(n, spec["min"]) for n in range(min(count, most + 1))]

    def _multiple(self, times: int, start: float = 0) -> float:
        value = start + times * self.spec["q"]
        return value if isinstance(value, int) else float(f"{value:.12g}")


def _implied(spec: Mapping[str, Any]) -> str:
    if "value" in spec:
        return "constant"
    if "values" in spec:
        return "categorical"
    return "int_uniform" if all(type(spec.get(k)) is int for k in ("min", "max")) else "uniform"


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e38
