"""The players of k-means and EM: what they draw, and which functions compute it."""

from unittest.mock import Mock

import numpy as np
import pytest
import solutions
from oracles import make_diagonal_blobs
from scipy.spatial.distance import cdist

from helpers import PCA, KMeans, pca, widgets
from helpers.algorithms.kmeans import run_kmeans
from helpers.algorithms.kmeans_runs import (
    draw_initial_means,
    find_lowest_sse_seed,
    normalize_history,
)
from helpers.algorithms.mixture import apply_variance_floor

X, y = make_diagonal_blobs([40, 30, 50], gap=2.5)
SHAPE = (3, 4)
PIXELS = np.random.default_rng(0).random((120, 12)) + 0.3 * y[:, None] * np.sin(np.arange(12))


def test_centers_pca_result_draws_same_image_as_fitted_pca():
    reducer = PCA(4).fit(PIXELS)
    scores = reducer.transform(PIXELS)
    expected = widgets.centers(scores, SHAPE, 3, reducer)
    view = widgets.centers(scores, SHAPE, 3, pca(PIXELS))
    assert view.image.value == expected.image.value


def test_centers_fitted_model_title_names_objective():
    model = KMeans(3, random_state=0).fit(PIXELS)
    view = widgets.centers(PIXELS, SHAPE, model)
    assert view.figure.axes[1].get_title() == f"objective = {model.inertia_:.6g}"


def get_drawn_centers(view):
    return np.asarray(view.figure.axes[0].collections[-1].get_offsets())


def get_drawn_objectives(view):
    return view.figure.axes[1].lines[0].get_ydata()


def test_iterations_given_run_kmeans_draws_its_history():
    history = [X[[0, 50, 100]], X[[1, 51, 101]]]
    spy = Mock(return_value=history)
    view = widgets.iterations(X, seed=7, run_kmeans=spy)
    np.testing.assert_array_equal(spy.call_args.args[1], draw_initial_means(X, 3, 7))
    np.testing.assert_array_equal(get_drawn_centers(view), history[-1])
    expected = [cdist(X, centers, "sqeuclidean").min(axis=1).sum() for centers in history]
    np.testing.assert_allclose(get_drawn_objectives(view), expected)


@pytest.mark.parametrize("method", ["kmeans", "em"])
def test_iterations_given_estimate_mixture_draws_its_gaussians(method):
    means = X[[0, 50, 100]]
    spy = Mock(return_value=(np.full(3, 1 / 3), means, np.array([np.eye(2)] * 3)))
    view = widgets.iterations(X, estimate_mixture=spy)
    view.controls["method"].value = method
    for ellipse, mean in zip(view.figure.axes[0].lines[-3:], means, strict=True):
        np.testing.assert_allclose(np.linalg.norm(ellipse.get_xydata() - mean, axis=1), 2)
    responsibilities = spy.call_args.args[1]
    assert np.isin(responsibilities, [0, 1]).all() == (method == "kmeans")


def test_iterations_given_compute_log_likelihood_draws_its_values():
    view = widgets.iterations(X, compute_log_likelihood=Mock(return_value=-12.5))
    assert view.figure.axes[0].get_title().endswith("L = -12.5")
    view.controls["method"].value = "em"
    assert set(get_drawn_objectives(view)) == {-12.5}


@pytest.mark.parametrize("method", ["kmeans", "em"])
def test_iterations_plain_functions_match_default_without_metric_control(method):
    def run_with_repeated_entry(X, centers):
        history = solutions.run_kmeans(X, centers)
        return [*history, history[-1]]

    expected = widgets.iterations(X)
    view = widgets.iterations(
        X,
        run_kmeans=run_with_repeated_entry,
        estimate_mixture=solutions.estimate_mixture,
        compute_log_likelihood=solutions.compute_log_likelihood,
    )
    view.controls["method"].value = method
    expected.controls["method"].value = method
    assert set(expected.controls) - set(view.controls) == {"metric"}
    np.testing.assert_allclose(get_drawn_objectives(view), get_drawn_objectives(expected))


@pytest.mark.parametrize("metric", ["manhattan", "cosine"])
def test_iterations_other_metric_with_zero_row_matches_estimator(metric):
    points = np.vstack([X, [0, 0]])
    view = widgets.iterations(points)
    view.controls["metric"].value = metric
    model = KMeans(3, metric, init=draw_initial_means(points, 3, 0)).fit(points)
    expected = [step.inertia(points) for step in model.history_]
    np.testing.assert_allclose(get_drawn_objectives(view), expected)


def test_iterations_singleton_cluster_plain_functions_give_finite_likelihood():
    view = widgets.iterations(
        np.vstack([X, [100, 100]]),
        k=2,
        run_kmeans=solutions.run_kmeans,
        estimate_mixture=solutions.estimate_mixture,
        compute_log_likelihood=solutions.compute_log_likelihood,
    )
    view.controls["method"].value = "em"
    np.testing.assert_allclose(get_drawn_centers(view)[-1], [100, 100])
    assert view.message.value == ""
    assert np.isfinite(get_drawn_objectives(view)).all()


def test_iterations_non_finite_center_shows_message_and_keeps_image():
    spy = Mock(wraps=solutions.run_kmeans)
    view = widgets.iterations(X, run_kmeans=spy)
    image = view.image.value
    spy.return_value = [X[:3], np.vstack([X[:2], [np.nan, np.nan]])]
    view.controls["seed"].value = 1
    assert "non-finite centre at iteration 1" in view.message.value
    assert view.image.value == image


def test_apply_variance_floor_non_finite_covariance_raises_value_error():
    with pytest.raises(ValueError, match="not finite"):
        apply_variance_floor(np.full((1, 2, 2), np.nan), np.ones(2))


def test_normalize_history_orders_every_entry_by_final_first_coordinate():
    history = [[[0, 0], [1, 1]], [[5, 0], [2, 1]]]
    np.testing.assert_array_equal(normalize_history(history), [[[1, 1], [0, 0]], [[2, 1], [5, 0]]])


@pytest.mark.parametrize("points", [X, np.vstack([X, [1e9, 1e9]]), np.repeat(X[:5], 3, axis=0)])
def test_draw_initial_means_any_seed_gives_each_mean_a_point(points):
    for seed in range(20):
        means = draw_initial_means(points, 5, seed)
        assert set(cdist(points, means).argmin(axis=1)) == set(range(5))


def test_find_lowest_sse_seed_equal_optima_returns_first():
    seeds = list(range(20))
    starts = [draw_initial_means(X, 5, seed) for seed in seeds]
    costs = np.round([KMeans(5, init=start).fit(X).inertia_ for start in starts], 6)
    assert len(set(costs)) > 1
    assert find_lowest_sse_seed(X, 5, seeds, run_kmeans) == costs.argmin()
    assert find_lowest_sse_seed(X, 1, seeds[::-1], run_kmeans) == seeds[-1]
