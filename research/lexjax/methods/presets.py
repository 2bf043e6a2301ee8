"""The best recipes for about 20M words, as results/recipes found them."""

from typing import Any

import lexjax
from lexjax.errors import InputError
from lexjax.methods.settings import SHORT_NAMES

_WIDE = {"dim": 300, "window": 8, "learning_rate": 0.05}
PRESETS: dict[str, tuple[str, dict[str, Any]]] = {
    "analogy": ("fasttext", {**_WIDE, "model": "cbow", "negatives": 15, "epochs": 10}),
    "analogy-no-subwords": ("cbow", {**_WIDE, "negatives": 23, "epochs": 12}),
    "similarity": ("fasttext", {"dim": 300, "window": 3, "min_n": 4, "epochs": 8}),
}
"""Each has a method's name and its settings."""


def preset(name: str, **changes: Any) -> Any:
    """The method with a recipe's settings, and any `changes`."""
    if str(name).lower() not in PRESETS:
        raise InputError(f"There is no preset {name!r:.60}. Give one of {', '.join(PRESETS)}.")
    method, settings = PRESETS[name.lower()]
    return getattr(lexjax, SHORT_NAMES[method]).from_mapping(settings | changes)
