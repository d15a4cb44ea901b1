import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracles import clustered_matrices, is_same_partition, make_diagonal_blobs
from scipy import sparse
from scipy.sparse.csgraph import laplacian
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits, make_circles
from sklearn.preprocessing import normalize

from helpers import KMeans, SpectralClustering, SpectralSearch, metrics
from helpers.algorithms.partition_scores import compute_cut, compute_map_equation
from helpers.algorithms.spectral import build_affinity, compute_embedding, compute_laplacian


@settings(max_examples=40)
@given(clustered_matrices(rows=(30, 700)), st.integers(1, 12), st.integers(3, 15))
def test_spectral_eigenvalues_equal_dense_solver(X, k, n_neighbors):
    model = SpectralClustering(k, n_neighbors, random_state=0, n_init=1).fit(X)
    expected = np.linalg.eigvalsh(laplacian(model.affinity_matrix_, normed=True).toarray())
    assert np.allclose(model.eigenvalues_, expected[:k], rtol=1e-3, atol=1e-8)
    assert np.allclose(np.linalg.norm(model.embedding_, axis=1), 1)


def test_spectral_ring_graph_finds_repeated_eigenvalues():
    angles = np.linspace(0, 2 * np.pi, 1500, endpoint=False)
    ring = np.column_stack([np.cos(angles), np.sin(angles)])
    values = SpectralClustering(7, random_state=0).fit(ring).eigenvalues_
    assert np.allclose(values[1:] / values[1], [1, 1, 4, 4, 9, 9], rtol=0.01)


@pytest.mark.parametrize("bandwidth", ["local", 0.7])
def test_affinity_equals_dense_formula(bandwidth):
    X, _ = make_diagonal_blobs([60], d=3)
    distances = cdist(X, X) + np.diag(np.full(60, np.inf))
    last_distances = np.sort(distances, axis=1)[:, 4]
    sigma = last_distances if bandwidth == "local" else np.full(60, bandwidth)
    W = np.exp(-(distances**2) / np.outer(sigma, sigma)) * (distances <= last_distances[:, None])
    model = SpectralClustering(2, 5, bandwidth).fit(X)
    assert np.allclose(model.affinity_matrix_.toarray(), (W + W.T) / 2)
    assert np.allclose(build_affinity(X, 5, bandwidth).toarray(), (W + W.T) / 2)


@pytest.mark.parametrize("method", [SpectralClustering, SpectralSearch])
def test_spectral_concentric_circles_are_separated(method):
    X, y = make_circles(500, noise=0.05, factor=0.4, random_state=0)
    assert is_same_partition(y, method(2, random_state=0).fit_predict(X))


@pytest.mark.parametrize("extra_steps", [False, True])
@pytest.mark.integration
def test_search_best_params_reproduce_labels(extra_steps):
    X, y = load_digits(return_X_y=True)
    search = SpectralSearch(10, 0, extra_steps=extra_steps).fit(X)
    refitted_labels = SpectralClustering(10, random_state=0, **search.best_params_).fit_predict(X)
    assert metrics.clustering_accuracy(search.labels_, refitted_labels) > 0.995
    accuracies = [metrics.clustering_accuracy(y, c.labels) for c in search.candidates_]
    assert accuracies[search.best_index_] > max(accuracies) - 0.03


def test_search_numpy_integer_seed_equals_python_integer():
    X, _ = make_diagonal_blobs([80], d=5)
    search = SpectralSearch(6, 3, neighbors=[5], bandwidths=[1], n_init=1)
    expected = search.fit_predict(X)
    assert np.array_equal(search.set_params(random_state=np.int64(3)).fit_predict(X), expected)


def test_search_default_grid_has_36_candidates():
    assert len(SpectralSearch(2).fit(make_diagonal_blobs([50, 50], gap=3)[0]).candidates_) == 36


@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_array, sparse.coo_matrix])
def test_compute_laplacian_dense_or_sparse_equals_scipy(convert):
    W = build_affinity(make_diagonal_blobs([40], d=3)[0], 5, 1.0).toarray()
    assert np.allclose(compute_laplacian(convert(W)).toarray(), laplacian(W, normed=True))


def test_compute_laplacian_isolated_node_raises():
    with pytest.raises(ValueError, match="Row 2 of W sums to 0"):
        compute_laplacian(np.array([[0, 1, 0], [1, 0, 0], [0, 0, 0]]))


@pytest.mark.parametrize(("size", "gap"), [(20, 2), (150, 2), (150, 30)])
@pytest.mark.parametrize("d", [2, 8])
def test_compute_embedding_equals_dense_solver_up_to_rotation(size, gap, d):
    X, _ = make_diagonal_blobs([size] * 3, d=d, gap=gap)
    L = compute_laplacian(build_affinity(X, 10, 3.0))
    expected = normalize(np.linalg.eigh(L.toarray()).eigenvectors[:, :3])
    for embedding in compute_embedding(L, 3), compute_embedding(L.toarray(), 3):
        assert np.allclose(embedding @ embedding.T, expected @ expected.T, atol=0.01)


def test_method_functions_composed_equal_the_estimator():
    X, _ = make_circles(500, noise=0.1, factor=0.4, random_state=0)
    embedding = compute_embedding(compute_laplacian(build_affinity(X, 10, 0.2)), 2)
    expected = SpectralClustering(2, 10, 0.2, random_state=0).fit_predict(X)
    assert is_same_partition(KMeans(2, random_state=0).fit_predict(embedding), expected)


def test_map_equation_two_joined_triangles_equals_closed_form():
    W = np.kron(np.eye(2), 1 - np.eye(3))
    W[2, 3] = W[3, 2] = 1
    W, labels = sparse.csr_array(W), np.repeat([0, 1], 3)
    bits, cut = compute_map_equation(W, labels), compute_cut(W, labels)
    # Each module has a code word for its exit and for each of its three nodes.
    module_entropy = -sum(p * np.log2(p) for p in np.array([1, 2, 2, 3]) / 8)
    assert (bits, cut) == pytest.approx((2 / 14 * 1 + 2 * 8 / 14 * module_entropy, 2 / 14))
