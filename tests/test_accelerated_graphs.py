"""The sparse-graph primitives and the eigensolver against dense NumPy."""

import numpy as np
import pytest
from oracles import make_diagonal_blobs
from scipy import sparse

from helpers._accelerated.eigensolver import find_smallest_eigenpairs
from helpers._accelerated.graphs import (
    build_sparse_matrix,
    scale_symmetrically,
    sum_weights_by_label,
)
from helpers.algorithms.spectral import build_affinity, compute_laplacian


def test_build_sparse_matrix_equals_dense_assignment():
    rng = np.random.default_rng(0)
    values = rng.random((9, 3))
    columns = rng.random((9, 9)).argsort(axis=1)[:, :3]
    expected = np.zeros((9, 9))
    np.put_along_axis(expected, columns, values, axis=1)
    assert np.array_equal(build_sparse_matrix(values, columns).toarray(), expected)


def test_scale_symmetrically_equals_diagonal_products():
    W = sparse.random_array((9, 9), density=0.4, rng=0, format="csr")
    factors = np.arange(1.0, 10)
    scaled = scale_symmetrically(W, factors)
    assert np.allclose(scaled.toarray(), np.diag(factors) @ W.toarray() @ np.diag(factors))


def test_sum_weights_by_label_equals_one_hot_product():
    W = sparse.random_array((9, 9), density=0.6, rng=0, format="csr")
    labels = np.arange(9) % 3
    assert np.allclose(sum_weights_by_label(W, labels, 4), W @ np.eye(4)[labels])


@pytest.mark.parametrize("use_degrees", [False, True])
@pytest.mark.parametrize(
    ("sizes", "d"),
    [([60], 3), ([500], 2), ([700], 20), ([350, 350], 20), ([40] * 9, 2)],
    ids=["dense", "banded", "unbanded", "two components", "more components than vectors"],
)
def test_find_smallest_eigenpairs_equals_dense_solver(sizes, d, use_degrees):
    W = build_affinity(make_diagonal_blobs(sizes, d=d)[0], 10, "local")
    L = compute_laplacian(W)
    values, vectors = find_smallest_eigenpairs(L, 5, W.sum(axis=1) if use_degrees else None)
    expected = np.linalg.eigvalsh(L.toarray())
    assert np.allclose(values, expected[:5], rtol=1e-3, atol=1e-8)
    assert np.allclose(vectors.T @ vectors, np.eye(5))
    residuals = np.linalg.norm(L @ vectors - vectors * values, axis=0)
    assert residuals.max() < 2e-3 * expected[5] + 1e-8
