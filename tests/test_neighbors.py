import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import (
    METRICS,
    clustered_matrices,
    compute_cost_matrix,
    integer_matrices,
    make_diagonal_blobs,
)

from helpers import nearest_neighbors


def search_brute_force(X, queries, k, metric):
    cost_matrix = compute_cost_matrix(X if queries is None else queries, X, metric)
    if queries is None:
        np.fill_diagonal(cost_matrix, np.inf)
    indices = cost_matrix.argsort(axis=1, kind="scost_matrix")[:, :k]
    nearest_costs = np.take_along_axis(cost_matrix, indices, axis=1)
    return (np.sqrt(nearest_costs) if metric == "euclidean" else nearest_costs), indices


@given(
    clustered_matrices(rows=(12, 900)), st.integers(1, 7), st.sampled_from(METRICS), st.booleans()
)
def test_nearest_neighbors_random_data_equals_brute_force(X, k, metric, excludes_self):
    X, queries = (X, None) if excludes_self else (X[::3].copy(), X[1::3])
    k = min(k, len(X) - 1)
    distances, indices = nearest_neighbors(X, queries, k, metric)
    expected = search_brute_force(X, queries, k, metric)
    assert np.array_equal(indices, expected[1])
    assert np.allclose(distances, expected[0], rtol=1e-9, atol=1e-14 * (metric == "cosine"))


@given(integer_matrices(), st.integers(1, 7), st.sampled_from(METRICS[:2]))
def test_nearest_neighbors_ties_go_to_lowest_index(X, k, metric):
    indices = nearest_neighbors(X, None, k, metric)[1]
    assert np.array_equal(indices, search_brute_force(X, None, k, metric)[1])


@pytest.mark.parametrize("metric", METRICS[:2])
@pytest.mark.parametrize("gap", [1, 1e9])
def test_nearest_neighbors_below_float32_precision_is_exact(metric, gap):
    X, _ = make_diagonal_blobs([700, 700, 1], d=70, gap=gap)
    indices = nearest_neighbors(X, None, 5, metric)[1]
    assert np.array_equal(indices, search_brute_force(X, None, 5, metric)[1])


def test_nearest_neighbors_invalid_arguments_raise():
    with pytest.raises(ValueError, match="k=3 neighbors among 2"):
        nearest_neighbors(np.eye(3), k=3)
    with pytest.raises(ValueError, match="2 features, but X has 3"):
        nearest_neighbors(np.eye(3), np.eye(2))
