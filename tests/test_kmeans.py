import numpy as np
import pytest
import sklearn.cluster
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from oracles import (
    METRICS,
    clustered_matrices,
    compute_center,
    compute_cost_matrix,
    integer_matrices,
    is_same_partition,
    make_diagonal_blobs,
)
from sklearn.exceptions import ConvergenceWarning

from helpers import KMeans
from helpers.algorithms.kmeans import run_kmeans

metric = st.sampled_from(METRICS)
init = st.sampled_from(["k-means++", "random", "uniform"])


@given(clustered_matrices(), st.integers(1, 9), metric)
def test_kmeans_history_equals_plain_lloyd_iterations(X, k, metric):
    model = KMeans(k, metric, init=X[:k]).fit(X)
    centers = X[:k]
    for step in model.history_:
        labels = compute_cost_matrix(X, centers, metric).argmin(axis=1)
        assert np.array_equal(step.labels, labels)
        assume(len(set(labels)) == k)
        centers = np.array([compute_center(X[labels == j], metric) for j in range(k)])
    assert np.allclose(model.cluster_centers_, centers, rtol=0, atol=1e-9 * np.abs(centers).max())


@given(clustered_matrices() | integer_matrices(), st.integers(1, 6), metric, init)
def test_kmeans_objective_is_monotone_and_equals_inertia(X, k, metric, init):
    X = X[X.any(axis=1)]
    points = X / np.linalg.norm(X, axis=1, keepdims=True) if metric == "cosine" else X
    assume(len(np.unique((points / np.abs(points).max()).round(9), axis=0)) >= k)
    model = KMeans(k, metric, init, n_init=2, random_state=0).fit(X)
    objective = [step.inertia(X) for step in model.history_]
    cost_matrix = compute_cost_matrix(X, model.cluster_centers_, metric)
    assigned_costs = cost_matrix[np.arange(len(X)), model.labels_]
    tolerance = 1e-9 * objective[0] + 1e-12 * (metric == "cosine")
    assert np.all(np.diff(objective) <= tolerance)
    assert abs(model.inertia_ - assigned_costs.sum()) <= tolerance
    assert np.all(assigned_costs <= cost_matrix.min(axis=1) + tolerance)
    assert len(set(model.labels_)) == k
    assert np.array_equal(model.history_[-1].labels, model.labels_)
    assert np.array_equal(model.predict(X), model.labels_)


@given(
    clustered_matrices(),
    st.sampled_from(["euclidean", "manhattan"]),
    st.sampled_from([1e-5, 3, 1e6]),
)
def test_kmeans_scaled_and_shifted_data_gives_same_partition(X, metric, scale):
    model = KMeans(3, metric, n_init=1, random_state=0)
    transformed = scale * (X + 1e4 * np.abs(X).max())
    assert is_same_partition(model.fit_predict(X), model.fit_predict(transformed))


@given(clustered_matrices())
def test_kmeans_cosine_rescaled_rows_give_same_partition(X):
    lengths = np.random.default_rng(0).lognormal(0, 3, (len(X), 1))
    model = KMeans(3, "cosine", n_init=1, random_state=0)
    assert is_same_partition(model.fit_predict(X), model.fit_predict(X * lengths))


@pytest.mark.integration
def test_kmeans_large_input_equals_scikit_learn():
    X, _ = make_diagonal_blobs([5000] * 8, d=30, gap=0.4)
    start = X[::2000]
    expected = sklearn.cluster.KMeans(20, init=start, tol=0, max_iter=2000).fit(X)
    assert np.array_equal(KMeans(20, init=start, max_iter=2000).fit_predict(X), expected.labels_)


@pytest.mark.parametrize("k", [127, 128, 300])
def test_kmeans_many_clusters_equals_scikit_learn(k):
    X, _ = make_diagonal_blobs([1500], d=4)
    expected = sklearn.cluster.KMeans(k, init=X[:k], tol=0).fit_predict(X)
    assert np.array_equal(KMeans(k, init=X[:k]).fit_predict(X), expected)


def test_kmeans_several_starts_keeps_lowest_inertia():
    model = KMeans(6, init="uniform", random_state=0).fit(make_diagonal_blobs([40] * 6)[0])
    assert model.inertia_ == pytest.approx(model.start_inertias_.min())
    assert len(model.start_inertias_) == 10 and np.ptp(model.start_inertias_) > 1


def test_kmeans_max_iter_reached_warns():
    X, _ = make_diagonal_blobs([500], d=5)
    with pytest.warns(ConvergenceWarning, match="max_iter=2"):
        model = KMeans(8, max_iter=2, random_state=0).fit(X)
    assert np.array_equal(model.predict(X), model.labels_)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
@pytest.mark.parametrize("seed", range(5))
def test_kmeans_plus_plus_zero_columns_give_same_centers(metric, seed):
    X = np.random.default_rng(seed).random((400, 3))
    padded = np.pad(X, ((0, 0), (0, 200)))  # distances between long rows are pruned
    model = KMeans(20, metric, n_init=1, random_state=seed)
    expected = model.fit(X).history_[0].centers
    assert np.array_equal(model.fit(padded).history_[0].centers[:, :3], expected)


@settings(max_examples=40)
@given(clustered_matrices(), st.integers(1, 9), metric)
def test_run_kmeans_returns_the_estimators_centers(X, k, metric):
    history = run_kmeans(X, X[:k], metric)
    expected = KMeans(k, metric, init=X[:k]).fit(X).history_.centers
    assert np.array_equal(history[0], X[:k])
    assert np.allclose(history[1:], expected[1:], rtol=0, atol=1e-9 * np.abs(expected).max())


def test_run_kmeans_integer_lists_give_each_iteration():
    history = run_kmeans([[0], [2], [4], [10]], [[0], [2]])
    assert np.allclose(np.squeeze(history), [[0, 2], [0, 16 / 3], [1, 7], [2, 10]])


def test_run_kmeans_refilled_cluster_does_not_end_empty():
    X = np.array([[0.0], [0], [5], [5], [9], [10]])
    centers = run_kmeans(X, np.array([[-20.0], [6], [100]]))[-1]
    assert len(set(compute_cost_matrix(X, centers, "euclidean").argmin(axis=1))) == 3


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
@pytest.mark.parametrize("distance", [1e4, 1e12, 1e90])
def test_run_kmeans_distant_initial_center_converges(metric, distance):
    X, y = make_diagonal_blobs([30, 30])
    centers = run_kmeans(X, np.array([[0, 0], [distance, distance]]), metric)[-1]
    assert is_same_partition(y, compute_cost_matrix(X, centers, metric).argmin(axis=1))


@pytest.mark.parametrize("shape", [(2, 3), (5, 2)])
def test_run_kmeans_mismatched_centers_raise(shape):
    with pytest.raises(ValueError, match=r"X with shape \(4, 2\) from centers"):
        run_kmeans(np.eye(4, 2), np.ones(shape))


def test_kmeans_history_is_independent_of_later_changes_to_x():
    X, _ = make_diagonal_blobs([50, 50], gap=2)
    model = KMeans(3, random_state=0).fit(X)
    expected = [
        compute_cost_matrix(X, centers, "euclidean").argmin(axis=1)
        for centers in model.history_.centers
    ]
    X[:] = 0
    for index in range(-len(expected), len(expected)):
        assert np.array_equal(model.history_[index].labels, expected[index])
    assert len(model.history_[1:]) == len(expected) - 1
