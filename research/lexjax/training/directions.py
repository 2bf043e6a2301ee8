"""From a network's gradients to the direction of its step, before the learning rate."""

import functools
from typing import Any

import jax
import jax.numpy as jnp
import optax

_TABLES = ("pieces", "positions", "table", "embedding")
_MUON_SIZE = 0.3  # The root mean square of Adam's steps is about this, so one rate suits both.


def directions(optimizer: str) -> optax.GradientTransformation:
    """Muon (Jordan et al. 2024) orthogonalises each layer's matrix. Adam takes all else."""
    adam = optax.scale_by_adam(b2=0.98, eps=1e-6)
    if optimizer == "adamw":
        return adam
    resize = optax.stateless_with_tree_map(
        lambda x, _: x * _MUON_SIZE * jax.lax.rsqrt(jnp.mean(x**2) + 1e-20)
    )
    axes = functools.partial(jax.tree.map, lambda _: optax.contrib.MuonDimensionNumbers())
    muon = optax.chain(optax.contrib.scale_by_muon(beta=0.9, weight_dimension_numbers=axes), resize)

    def label(path: Any, weight: Any) -> str:
        return "muon" if weight.ndim == 2 and path[-1].key not in _TABLES else "adam"

    return optax.partition(
        {"muon": muon, "adam": adam}, lambda tree: jax.tree.map_with_path(label, tree)
    )
