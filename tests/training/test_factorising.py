import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import sparse

from lexjax.training import factorising, segments
from lexjax.training.factorising import truncated_svd
from lexjax.training.segments import whole


def svd(matrix, rank, **options):
    return truncated_svd(sparse.csr_array(matrix), rank, **{"iterations": 5, "seed": 0} | options)


def test_the_product_matches_scipy(monkeypatch):
    monkeypatch.setattr(segments, "_SEGMENTS_AT_ONCE", 7)
    random = np.random.default_rng(0)
    matrix = random.normal(size=(30, 20)) * (random.random((30, 20)) < random.random((30, 1)) ** 2)
    x = random.normal(size=(20, 5)).astype(np.float32)
    cut = segments.whole(sparse.csr_array(matrix), 4)
    product = segments.multiply(cut, jnp.asarray(x), jnp.ones((30, 5)))
    np.testing.assert_allclose(product, 1 + matrix @ x, atol=1e-5)


def test_values_come_largest_first_with_their_columns():
    left, values, right = svd(np.diag([1, 5, 0.5, 3]), 2)
    np.testing.assert_allclose(values, [5, 3], rtol=1e-5)
    np.testing.assert_allclose([left, right], [np.eye(4)[:, [1, 3]]] * 2, atol=1e-5)


@pytest.mark.parametrize("centre", [False, True])
@pytest.mark.parametrize(("shape", "decay"), [((300, 200), 1), ((200, 300), 1), ((300, 200), 2.5)])
def test_matches_the_exact_factorisation(shape, decay, centre):
    """A decay of 2.5 spreads 20 values over three orders of magnitude, as raw counts do."""
    random = np.random.default_rng(0)
    u, _, vt = np.linalg.svd(random.random(shape), full_matrices=False)
    matrix = 1e9 * u * np.arange(1.0, 201) ** -decay @ vt
    u, exact, vt = np.linalg.svd(matrix - centre * matrix.mean(axis=0), full_matrices=False)
    left, values, right = svd(matrix, 20, centre=centre)
    np.testing.assert_allclose(values, exact[:20], rtol=1e-3)
    signs = np.sign((left * u[:, :20]).sum(0))
    np.testing.assert_allclose(left * signs, u[:, :20], atol=2e-3)
    np.testing.assert_allclose(right * signs, vt[:20].T, atol=2e-3)


def test_components_beyond_the_rank_get_no_weight():
    matrix = np.kron(np.diag([2.0, 1]), np.ones((5, 5)))
    factors = svd(matrix, 8)
    assert factors.weights(0).tolist() == [1, 1, 0, 0, 0, 0, 0, 0]
    np.testing.assert_allclose(factors.left * factors.values @ factors.right.T, matrix, atol=1e-4)


@pytest.mark.parametrize("platform", ["cuda", "tpu"])
def test_the_factorisation_lowers_for_accelerators(platform):
    cells = whole(sparse.eye_array(20, format="csr"), 16)
    lowering = jax.export.export(factorising._factorise, platforms=[platform])
    exported = lowering(cells, cells, None, np.uint32(0), 2, shape=(20, 20), size=8, rank=4)
    assert [array.shape for array in exported.out_avals] == [(20, 4), (4,), (20, 4)]
