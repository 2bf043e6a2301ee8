"""t-SNE (van der Maaten and Hinton 2008), in time that grows with the points, not their pairs.

    ∂KL/∂y_i ∝ Σ_j (p_ij - w_ij / Z) w_ij (y_i - y_j),  with w_ij = 1 / (1 + |y_i - y_j|²), Z = Σ w

The affinities p are equal among each point's nearest neighbours. The repulsion is a convolution,
and is taken on a grid by FFT (Linderman et al. 2019). A point is a complex number.
"""

import functools

import numpy as np
from jaxtyping import Complex, Float, Int
from scipy import fft, sparse

Points = Complex[np.ndarray, " points"]
_PHASES = ((12, 100), (1, 300))  # How far the attraction is exaggerated, and for how many steps.
_MOMENTUM = 0.8
_LONGEST_STEP = 5
_SPACING = 0.5
_CELLS_AT_ONCE = 32
_MOST_CELLS = 1024


def tsne(
    start: Float[np.ndarray, "points 2"], neighbours: Int[np.ndarray, "points k"]
) -> Float[np.ndarray, "points 2"]:
    count, k = neighbours.shape
    shares = np.full(count * k, 1 / (2 * count * k), np.float32)
    one_way = sparse.csr_array((shares, neighbours.ravel(), k * np.arange(count + 1)), (count,) * 2)
    affinities = one_way + one_way.T
    layout = np.ascontiguousarray(1e-2 * start / start.std(), np.float32)
    points, gains = layout.view(np.complex64)[:, 0], np.ones_like(layout)
    for exaggeration, steps in _PHASES:
        moves = np.zeros_like(layout)
        for _ in range(steps):
            forces = exaggeration * attraction(points, affinities) + repulsion(points)
            forces = forces.astype(np.complex64)[:, None].view(np.float32)
            gains = np.where(forces * moves > 0, gains + 0.2, np.maximum(0.8 * gains, 0.01))
            moves = _MOMENTUM * moves + count / exaggeration * gains * forces
            layout += np.clip(moves, -_LONGEST_STEP, _LONGEST_STEP, out=moves)
    return layout


def attraction(points: Points, affinities: sparse.csr_array) -> Points:
    gaps = points[affinities.indices] - np.repeat(points, np.diff(affinities.indptr))
    gaps *= affinities.data / (1 + gaps.real**2 + gaps.imag**2)
    return np.add.reduceat(gaps, affinities.indptr[:-1])


def repulsion(points: Points) -> Points:
    """Each point is spread over the four corners of its cell, and reads the field from them."""
    places = np.stack([points.real - points.real.min(), points.imag - points.imag.min()])
    spacing = _SPACING * 2 ** np.ceil(np.log2(max(1, places.max() / _SPACING / _MOST_CELLS)))
    within, cells = np.modf(places / spacing)
    size = 2 * _CELLS_AT_ONCE * (int(cells.max() + 1) // _CELLS_AT_ONCE + 1)  # Half is padding.
    corners = (cells[0] * size + cells[1]).astype(int) + np.array([[0], [1], [size], [size + 1]])
    across, down = (np.stack([1 - share, share]) for share in within)
    weights = (across[:, None] * down).reshape(4, -1)
    density = np.bincount(corners.ravel(), weights.ravel(), size**2).astype(np.float32)
    spectrum = fft.fft2(density.reshape(size, size), workers=-1)
    of_closeness, of_push = _kernels(size, float(spacing))
    total = np.vdot(spectrum, spectrum * of_closeness).real / size**2
    # A point is no neighbour of itself, but its corners have met each other.
    straddling = 2 * within * (1 - within)
    one, both = straddling.sum(axis=0) - 2 * straddling.prod(axis=0), straddling.prod(axis=0)
    total -= (1 - one - both + one / (1 + spacing**2) + both / (1 + 2 * spacing**2)).sum()
    field = fft.ifft2(spectrum * of_push, overwrite_x=True, workers=-1)
    return (field.take(corners) * weights).sum(axis=0) / max(total, 1e-3)


@functools.lru_cache(maxsize=1)
def _kernels(size: int, spacing: float) -> tuple[np.ndarray, np.ndarray]:
    """The spectra of w, and of w² times the gap."""
    offsets = (fft.fftfreq(size) * size * spacing).astype(np.float32)
    gaps = offsets[:, None] + 1j * offsets
    closeness = 1 / (1 + np.abs(gaps) ** 2)
    return fft.fft2(closeness).real, fft.fft2(closeness**2 * gaps)
