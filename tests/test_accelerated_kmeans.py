"""The k-means primitives against the NumPy expressions in their docstrings."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracles import (
    METRICS,
    clustered_matrices,
    compute_center,
    compute_cost_matrix,
    integer_matrices,
)

from helpers._accelerated.distances import compute_costs, normalize_rows
from helpers._accelerated.distinct import count_distinct_rows, find_first_occurrences
from helpers._accelerated.float32 import Float32Scaler, get_relative_tolerance
from helpers._accelerated.kmeans import KMeansData, KMeansSteps, LabelHistory, find_empty_clusters
from helpers._accelerated.kmeans_seeding import SeedingCosts, sample_indices

metric = st.sampled_from(METRICS)
few_examples = settings(max_examples=30)


def draw_labels(n, k, rng):
    """Random labels with no empty cluster."""
    return rng.permutation(np.arange(n, dtype=np.int32) % k)


@few_examples
@given(clustered_matrices(), st.integers(1, 9), metric)
def test_assign_labels_any_center_sequence_equals_argmin(X, k, metric):
    rng = np.random.default_rng(0)
    centers = X[:k]
    steps = KMeansSteps(KMeansData(X, metric), centers)
    for step_size in 0, 1e-3, 1, 1e-6, 0.1, 30, 0.01:
        centers = centers + step_size * X.std() * rng.normal(size=centers.shape)
        costs = compute_cost_matrix(X, centers, metric)
        assert np.array_equal(steps.assign_labels(centers), costs.argmin(axis=1))
        assert steps.compute_inertia() == pytest.approx(costs.min(axis=1).sum(), rel=1e-6, abs=0)


@few_examples
@given(integer_matrices(), st.integers(1, 8), st.sampled_from(METRICS[:2]))
def test_assign_labels_ties_go_to_lowest_index(X, k, metric):
    steps = KMeansSteps(KMeansData(X, metric), X[:k])
    for centers in X[:k], X[-k:], X[:k] + 0.5:
        expected = compute_cost_matrix(X, centers, metric).argmin(axis=1)
        assert np.array_equal(steps.assign_labels(centers), expected)


@few_examples
@given(clustered_matrices(), st.integers(1, 9), metric)
def test_compute_centers_any_label_sequence_equals_numpy(X, k, metric):
    rng = np.random.default_rng(0)
    steps = KMeansSteps(KMeansData(X, metric), X[:k])
    for _ in range(4):
        labels = draw_labels(len(X), k, rng)
        expected = np.array([compute_center(X[labels == j], metric) for j in range(k)])
        tolerance = 1e-9 * np.abs(expected).max()
        assert np.allclose(steps.compute_centers(labels), expected, rtol=0, atol=tolerance)


def test_compute_centers_after_outlier_leaves_keeps_precision():
    X = np.array([[0.1], [0.2], [0.6], [1e18]])
    steps = KMeansSteps(KMeansData(X, "euclidean"), X[:2])
    steps.compute_centers(np.array([0, 0, 1, 0], np.int32))
    centers = steps.compute_centers(np.array([0, 0, 1, 1], np.int32))
    assert centers[0, 0] == pytest.approx(0.15, rel=1e-12)


@few_examples
@given(st.lists(st.integers(0, 5), min_size=1))
def test_find_empty_clusters_equals_set_difference(labels):
    labels = np.array(labels, np.int32)
    assert np.array_equal(find_empty_clusters(labels, 6), np.setdiff1d(range(6), labels))


def test_label_history_equals_list():
    expected = np.random.default_rng(0).integers(3, size=(5, 20))
    history = LabelHistory(expected[0])
    for labels in expected:
        history.append(labels)
    assert np.array_equal(list(history), expected)
    assert np.array_equal([history[index] for index in range(-5, 0)], expected)


@few_examples
@given(clustered_matrices(), metric)
def test_compute_costs_equals_cdist(X, metric):
    labels = draw_labels(len(X), 3, np.random.default_rng(0))
    expected = compute_cost_matrix(X, X[:3], metric)[np.arange(len(X)), labels]
    assert np.allclose(
        compute_costs(X, X[:3], labels, metric), expected, atol=1e-12 * expected.max()
    )


def test_normalize_rows_keeps_tiny_and_zero_rows():
    assert np.allclose(normalize_rows([[3e-90, 4e-90], [0, 0]]), [[0.6, 0.8], [0, 0]])


@few_examples
@given(integer_matrices(), st.integers(1, 30))
def test_distinct_rows_equal_numpy(X, limit):
    X[::2] *= -1  # creates negative zeros
    expected = (X[:, None] == X).all(axis=2).argmax(axis=1)
    assert np.array_equal(find_first_occurrences(X), expected)
    assert count_distinct_rows(X, limit) == min(len(set(expected)), limit)


@few_examples
@given(clustered_matrices(rows=(12, 60)), st.sampled_from([0, 1e6]))
def test_float32_distances_are_within_error_bounds(X, offset):
    X[::2] += offset * X.std()
    scaler = Float32Scaler.fit(X)
    points = scaler.transform(X, is_manhattan=False)
    approximate = np.sqrt(compute_cost_matrix(points.X_float32, points.X_float32, "euclidean"))
    exact = scaler.scale * np.sqrt(compute_cost_matrix(X, X, "euclidean"))
    bound = approximate * get_relative_tolerance.py_func(points.X_float32)
    assert np.all(np.abs(approximate - exact) <= bound + points.rounding_error_bound)


@pytest.mark.parametrize("metric", METRICS[:2])
@pytest.mark.parametrize("d", [3, 200])
def test_seeding_costs_equal_scaled_minimum(metric, d):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, d)) + 10 * rng.integers(4, size=(300, 1))
    data = KMeansData(X, metric)
    scale = data.scaler.scale ** (2 if metric == "euclidean" else 1)
    nearest = SeedingCosts(data)
    expected_costs = np.inf
    for candidates in rng.integers(len(X), size=(5, 3)):
        candidate_costs = np.minimum(
            expected_costs, scale * compute_cost_matrix(X[candidates], X, metric)
        )
        assert np.allclose(nearest.compute_totals(candidates), candidate_costs.sum(axis=1))
        nearest.add_center(candidates[1])
        expected_costs = candidate_costs[1]
        assert np.allclose(nearest.costs, expected_costs, rtol=1e-4)


def test_sample_indices_equals_generator_choice():
    weights = np.array([0, 1, 5, 0, 2, 0], np.float32)
    expected = np.random.default_rng(0).choice(6, 100, p=weights / weights.sum())
    assert np.array_equal(sample_indices(weights, 100, np.random.default_rng(0)), np.sort(expected))
