import numpy as np
import pytest

from helpers._accelerated.scatter import (
    compute_gram_matrix,
    compute_group_means,
    compute_mean,
    compute_scatter,
    compute_weighted_scatters,
)


@pytest.fixture(params=[(7, 3), (3000, 130)], ids=["one block", "several blocks"])
def X(request):
    return np.random.default_rng(0).normal(5, 2, request.param)


def test_mean_float_input_matches_numpy(X):
    assert np.allclose(compute_mean(X), X.mean(axis=0))


def test_mean_constant_column_is_exact():
    assert compute_mean(np.full((1000, 2), 1e9 + 0.1)).tolist() == [1e9 + 0.1] * 2


def test_group_means_interleaved_groups_match_numpy(X):
    group_indices = np.arange(len(X)) % 3
    expected = [X[group_indices == j].mean(axis=0) for j in range(3)]
    assert np.allclose(compute_group_means(X, group_indices), expected)


def test_gram_matrix_float_input_matches_numpy(X):
    assert np.allclose(compute_gram_matrix(X), X.T @ X)


def test_scatter_float_input_matches_numpy(X):
    mean = X.mean(axis=0)
    assert np.allclose(compute_scatter(X, mean), (X - mean).T @ (X - mean))


@pytest.mark.parametrize("is_sorted", [False, True], ids=["float32 exact", "float32 inexact"])
def test_scatter_uint8_input_has_float64_precision(is_sorted):
    rng = np.random.default_rng(0)
    X = rng.choice(np.array([0, 3, 254], np.uint8), (4000, 130))
    if is_sorted:  # the last block's squared deviations then sum to more than 2**24
        X.sort(axis=0)
    mean = X.mean(axis=0)
    assert np.array_equal(compute_mean(X), mean)
    assert np.allclose(compute_scatter(X, mean), (X - mean).T @ (X - mean), rtol=0, atol=1e-4)


def test_weighted_scatters_dense_sparse_and_zero_weights_match_numpy(X):
    uniform = np.random.default_rng(1).random(len(X))
    weights = np.column_stack([uniform, uniform**200, uniform > 0.5, 0 * uniform])
    means = X[:4]
    expected = [weights[:, j] * (X - means[j]).T @ (X - means[j]) for j in range(4)]
    assert np.allclose(compute_weighted_scatters(X, weights, means), expected, atol=0)
