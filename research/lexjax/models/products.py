"""A dense layer whose weights' gradient is quick on CPU."""

import functools
from typing import Any

import flax.linen as nn
import jax
from jax import lax
from jaxtyping import Array, Float


@jax.custom_vjp
def product(
    x: Float[Array, "*places inputs"], kernel: Float[Array, "inputs outputs"]
) -> Float[Array, "*places outputs"]:
    return x @ kernel


def _backward(saved: tuple[Array, Array], slopes: Array) -> tuple[Array, Array]:
    x, kernel = saved
    inputs, outputs = (lax.collapse(array, 0, -1) for array in (x, slopes))
    return slopes @ kernel.T, lax.platform_dependent(
        inputs, outputs, cpu=_by_copying, default=lambda a, b: a.T @ b
    )


def _by_copying(a: Float[Array, "places m"], b: Float[Array, "places n"]) -> Float[Array, "m n"]:
    """aᵀ b. A transposed left operand misses XLA's fast kernels, so the smaller is turned first."""
    if a.size > b.size:
        return lax.optimization_barrier(_by_copying(b, a)).T
    return lax.optimization_barrier(a.T) @ b


product.defvjp(lambda x, kernel: (x @ kernel, (x, kernel)), _backward)


def _dot_general(x: Array, kernel: Array, *_: Any, **__: Any) -> Array:
    return product(x, kernel)


Dense = functools.partial(nn.Dense, dot_general=_dot_general)
