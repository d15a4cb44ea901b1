"""The operations behind the SVM's kernel matrices, against their NumPy equivalents."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from helpers._accelerated.kernel_matrix import RowPairs, compute_exp, compute_power


@pytest.mark.parametrize("shape", [(1, 1), (7, 3), (700, 600)], ids=["scalar", "small", "blocked"])
def test_row_pairs_match_matmul_and_cdist(shape):
    rng = np.random.default_rng(0)
    A = rng.normal(size=shape)
    B = rng.normal(size=(300, shape[1]))
    pairs = RowPairs(A, B)
    assert np.allclose(pairs.inner_products, A @ B.T)
    assert np.allclose(pairs.compute_squared_distances(), cdist(A, B, "sqeuclidean"))


def test_row_pairs_of_one_matrix_have_zero_self_distances():
    X = np.random.default_rng(0).normal(size=(50, 30))
    squared_distances = RowPairs(X, X).compute_squared_distances()
    assert np.allclose(squared_distances, cdist(X, X, "sqeuclidean"))
    assert not squared_distances.diagonal().any()


@pytest.mark.parametrize("degree", [1, 2, 5])
def test_compute_power_matches_power_operator(degree):
    base = np.linspace(-3, 3, 13)
    assert np.allclose(compute_power(base, degree), base**degree)


@pytest.mark.filterwarnings("error")
def test_compute_power_overflow_returns_infinity_without_warning():
    assert compute_power(np.array([1e200]), 2)[0] == np.inf


def test_compute_exp_matches_exp_without_float32_subnormals():
    exponents = -np.logspace(-3, 4, 50)
    values = compute_exp(exponents)
    assert np.allclose(values, np.exp(exponents), rtol=1e-14, atol=1e-34)
    assert values.min() >= np.finfo(np.float32).smallest_normal
