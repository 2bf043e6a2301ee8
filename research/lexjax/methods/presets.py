"""The best recipes for about 20M words, as results/recipes found them."""

from typing import Any

import lexjax
from lexjax.errors import InputError
from lexjax.methods.settings import SHORT_NAMES

_SHARED = {"dim": 300, "output": "joined", "window": 8, "negatives": 15}
_SUBWORDS = _SHARED | {"model": "cbow"}
PRESETS: dict[str, tuple[str, dict[str, Any]]] = {
    "analogy": ("fasttext", _SUBWORDS | {"epochs": 10, "learning_rate": 0.05}),
    "analogy-no-subwords": (
        "cbow",
        _SHARED | {"negatives": 23, "epochs": 18, "learning_rate": 0.04, "ordered": 0.32},
    ),
    "similarity": (
        "fasttext",
        _SUBWORDS | {"window": 5, "min_n": 4, "epochs": 12, "learning_rate": 0.06},
    ),
}
"""Each has a method's name and its settings."""


def preset(name: str, **changes: Any) -> Any:
    """The method with a recipe's settings, and any `changes`."""
    if str(name).lower() not in PRESETS:
        raise InputError(f"There is no preset {name!r:.60}. Give one of {', '.join(PRESETS)}.")
    method, settings = PRESETS[name.lower()]
    return getattr(lexjax, SHORT_NAMES[method]).from_mapping(settings | changes)
