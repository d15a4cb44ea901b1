import numpy as np
import pytest
import scipy.linalg

from helpers._accelerated.linalg import (
    compute_eigenpairs,
    compute_generalized_eigenpairs,
    compute_wide_eigenpairs,
    project_rows,
)


def make_positive_definite(size, seed):
    factor = np.random.default_rng(seed).normal(size=(2 * size, size))
    return factor.T @ factor


def assert_rows_equal_up_to_sign(actual, expected):
    signs = np.sign((actual * expected).sum(axis=1, keepdims=True))
    assert np.allclose(signs * actual, expected)


@pytest.mark.parametrize("dtype", [float, np.uint8])
@pytest.mark.parametrize("n_samples", [5, 6000])
def test_project_rows_any_block_count_matches_numpy(n_samples, dtype):
    rng = np.random.default_rng(0)
    X = rng.integers(0, 256, (n_samples, 100)).astype(dtype)
    mean = X.mean(axis=0)
    vectors = rng.normal(size=(3, 100))
    assert np.allclose(project_rows(X, mean, vectors), (X - mean) @ vectors.T)


def test_eigenpairs_symmetric_matrix_match_numpy():
    A = make_positive_definite(6, seed=0)
    expected_values, expected_vectors = np.linalg.eigh(A)
    values, vectors = compute_eigenpairs(A)
    assert np.allclose(values, expected_values[::-1])
    assert_rows_equal_up_to_sign(vectors, expected_vectors.T[::-1])


@pytest.mark.parametrize("size", [6, 320])
def test_generalized_eigenpairs_positive_definite_matrices_match_scipy(size):
    A = make_positive_definite(size, seed=0)
    B = make_positive_definite(size, seed=1)
    expected_values, expected_vectors = scipy.linalg.eigh(A, B)
    values, vectors = compute_generalized_eigenpairs(A, B)
    assert np.allclose(values, expected_values[::-1])
    assert_rows_equal_up_to_sign(vectors, expected_vectors.T[::-1])


@pytest.mark.parametrize("n_vectors", [None, 2])
def test_wide_eigenpairs_full_rank_match_numpy(n_vectors):
    X = np.random.default_rng(0).normal(size=(5, 40))
    expected_values, expected_vectors = np.linalg.eigh(X.T @ X)
    values, vectors = compute_wide_eigenpairs(X, n_vectors)
    assert np.allclose(values, expected_values[::-1][:5])
    assert_rows_equal_up_to_sign(vectors, expected_vectors.T[::-1][: n_vectors or 5])


def test_wide_eigenpairs_deficient_rank_are_orthonormal():
    _, vectors = compute_wide_eigenpairs(np.ones((4, 9)))
    assert np.allclose(vectors @ vectors.T, np.eye(4))
