"""The SVM's kernels, grid search and default grid, against scikit-learn."""

import numpy as np
import pytest
from oracles import make_diagonal_blobs
from sklearn.datasets import load_iris, load_wine
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import pairwise_kernels
from sklearn.model_selection import GridSearchCV, ParameterGrid, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from helpers import SVMSearch
from helpers._accelerated.kernel_matrix import RowPairs
from helpers.algorithms.svm import Setting, compute_kernel
from helpers.algorithms.svm_grid import extend_grid

GRIDS = {
    "linear": {"C": [0.01, 1, 10]},
    "poly": {"C": [0.1, 10], "degree": [2, 3], "coef0": [0, 1], "gamma": [0.1]},
    "rbf": [{"C": [0.1, 10, 1000], "gamma": [0.1, 1]}, {"gamma": ["scale"]}],
}
KERNELS = list(GRIDS)


def make_unequal_scales(noise_count):
    """400 rows whose class depends on the first feature; the others are large-scale noise."""
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=400)
    signal = rng.normal(30 + 20 * y, 4)
    noise = rng.normal(5e4, 2e4, (400, noise_count))
    return np.column_stack([signal, noise]), y


@pytest.mark.parametrize("kernel", KERNELS)
def test_compute_kernel_matches_pairwise_kernels(kernel):
    A, B = np.split(np.random.default_rng(0).normal(size=(30, 4)), [10])
    params = {"gamma": 0.3, "degree": 3, "coef0": 2}
    K = compute_kernel(RowPairs(A, B), kernel, Setting(C=1, standardize=False, **params))
    assert np.allclose(K, pairwise_kernels(A, B, kernel, filter_params=True, **params))


@pytest.mark.parametrize("class_sizes", [[40, 50], [30, 25, 35, 30]])
@pytest.mark.parametrize("kernel", KERNELS)
def test_search_explicit_grid_matches_grid_search_cv(kernel, class_sizes):
    X, y = make_diagonal_blobs(class_sizes, d=5, gap=0.8)
    search = SVMSearch(kernel, GRIDS[kernel]).fit(X, y)
    expected = GridSearchCV(SVC(kernel=kernel), GRIDS[kernel]).fit(X, y).cv_results_
    assert search.cv_results_["params"] == expected["params"]
    assert np.allclose(search.cv_results_["mean_test_score"], expected["mean_test_score"])

    svc = SVC(kernel=kernel, **search.best_params_).fit(X, y)
    X_test, _ = make_diagonal_blobs(class_sizes, d=5, gap=0.8, seed=1)
    assert np.array_equal(search.predict(X_test), svc.predict(X_test))
    if len(class_sizes) == 2:
        decisions = search.decision_function(X_test)
        assert np.allclose(decisions, svc.decision_function(X_test), atol=1e-2)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kernel", KERNELS)
def test_search_over_c_values_matches_separate_searches(kernel, seed):
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.repeat(range(6), 15))
    # The solutions for distant classes stop changing at a smaller C than those for close ones.
    class_means = rng.permutation([0, 0.5, 8, 12, 18, 40])
    X = rng.normal(size=(len(y), 4)) + np.outer(class_means[y], [1, 0, 0, 0])
    C_values = [0.01, 0.1, 1, 10, 100]
    joint_results = SVMSearch(kernel, {"C": C_values}).fit(X, y).cv_results_
    separate_results = [SVMSearch(kernel, {"C": [C]}).fit(X, y).cv_results_ for C in C_values]
    for column in "mean_test_score", "mean_hinge_loss":
        expected = [results[column][0] for results in separate_results]
        assert np.allclose(joint_results[column], expected, atol=1e-3)


def test_search_tied_accuracy_selects_lowest_hinge_loss():
    search = SVMSearch("rbf", {"C": [0.001, 10]}).fit(*make_diagonal_blobs([20, 20]))
    assert list(search.cv_results_["mean_test_score"]) == [1, 1]
    assert search.best_params_ == {"C": 10}


def test_search_unconverged_setting_warns_and_is_not_selected():
    with pytest.warns(ConvergenceWarning, match="1 of 2 settings"):
        search = SVMSearch("poly", {"gamma": [1e20, 0.1]}).fit(
            *make_diagonal_blobs([20, 20], gap=3)
        )
    assert search.best_params_ == {"gamma": 0.1}
    assert np.isnan(search.cv_results_["mean_test_score"][0])


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("cost", 1),
        ("C", 0),
        ("gamma", "large"),
        ("degree", 1.5),
        ("coef0", np.nan),
        ("standardize", "yes"),
    ],
)
def test_search_invalid_grid_raises_error_naming_parameter(name, value):
    with pytest.raises(ValueError, match=name):
        SVMSearch("poly", {name: [value]}).fit(*make_diagonal_blobs([5, 5]))


def test_search_explicit_grid_is_neither_extended_nor_standardized():
    search = SVMSearch("rbf", {"C": [0.1, 1]}).fit(*make_unequal_scales(1))
    assert search.cv_results_["params"] == [{"C": 0.1}, {"C": 1}]
    assert search.best_score_ < 0.7


@pytest.mark.parametrize("kernel", KERNELS)
def test_search_standardize_matches_scaler_fitted_inside_folds(kernel):
    X, y = make_diagonal_blobs([30, 30], d=3, gap=0.8)
    X = X * [1, 1e3, 1e-3] + 5
    X[0, 0] = 50  # a scaler fitted on all rows would suppress this feature in every fold
    grid = {"C": [0.1, 1], "coef0": [1]}
    search = SVMSearch(kernel, grid | {"standardize": [True]}).fit(X, y)
    pipeline = make_pipeline(StandardScaler(), SVC(kernel=kernel))
    pipeline_grid = {f"svc__{name}": values for name, values in grid.items()}
    expected = GridSearchCV(pipeline, pipeline_grid).fit(X, y).cv_results_
    for fold_index in range(5):
        column = f"split{fold_index}_test_score"
        assert np.allclose(search.cv_results_[column], expected[column])
    pipeline.set_params(svc__C=search.best_params_["C"], svc__coef0=1).fit(X, y)
    assert np.allclose(search.decision_function(X), pipeline.decision_function(X), atol=1e-2)


@pytest.mark.integration
@pytest.mark.parametrize("kernel", KERNELS)
def test_default_grid_rescaled_data_gives_same_predictions(kernel):
    X, y = make_diagonal_blobs([30, 30, 30], gap=3)
    X_small = X * 2.0**-20
    X_large = X * 2.0**20
    y_pred = SVMSearch(kernel).fit(X_small, y).predict(X_small)
    assert np.array_equal(y_pred, SVMSearch(kernel).fit(X_large, y).predict(X_large))
    assert np.mean(y_pred == y) > 0.9


@pytest.mark.integration
@pytest.mark.parametrize("noise_count", [1, 6])
@pytest.mark.parametrize("kernel", KERNELS)
def test_default_grid_unequal_scales_selects_standardization(kernel, noise_count):
    X, y = make_unequal_scales(noise_count)
    search = SVMSearch(kernel).fit(X[::2], y[::2])
    assert search.best_params_["standardize"]
    assert search.score(X[1::2], y[1::2]) >= 0.96
    grid = {name: [value] for name, value in search.best_params_.items()}
    assert np.array_equal(SVMSearch(kernel, grid).fit(X[::2], y[::2]).predict(X), search.predict(X))


def test_default_grid_informative_scales_are_kept():
    signal, y = make_diagonal_blobs([40, 40], d=1, gap=3)
    noise = np.random.default_rng(1).normal(0, 0.01, (80, 100))
    search = SVMSearch("rbf").fit(np.hstack([signal, noise]), y)
    assert "standardize" not in search.best_params_
    assert 0.85 < search.best_score_ < 1


@pytest.mark.integration
def test_default_grid_on_wine_is_as_accurate_as_untuned_svc():
    X, y = load_wine(return_X_y=True)
    accuracy = cross_val_score(SVMSearch("linear"), X, y).mean()
    assert accuracy >= cross_val_score(SVC(kernel="linear"), X, y).mean()


@pytest.mark.integration
@pytest.mark.parametrize("outlier_index", [(0, 1), (70, 3), (120, 2)])
def test_default_grid_with_outlier_keeps_accuracy(outlier_index):
    X, y = load_iris(return_X_y=True)
    clean_accuracy = cross_val_score(SVMSearch("linear"), X, y).mean()
    X[outlier_index] = 9999
    assert cross_val_score(SVMSearch("linear"), X, y).mean() >= clean_accuracy - 1.5 / len(X)


@pytest.mark.integration
def test_default_grid_narrow_stripes_extends_gamma_upward():
    X = np.random.default_rng(0).random((600, 1))
    y = (X[:, 0] * 30).astype(int) % 2  # stripes narrower than any kernel of the initial grid
    search = SVMSearch("rbf").fit(X[::2], y[::2])
    assert search.best_params_["gamma"] > 17 / X.var()
    assert search.score(X[1::2], y[1::2]) > 0.9


@pytest.mark.parametrize(
    ("kernel", "best", "changes"),
    [
        ("rbf", {"C": 10, "gamma": 2}, []),
        ("rbf", {"C": 100, "gamma": 2}, [{"C": 1000}]),
        ("rbf", {"C": 1, "gamma": 2}, [{"C": 0.1}]),
        ("rbf", {"C": 10, "gamma": 1}, [{"C": C, "gamma": 0.25} for C in (1, 10, 100)]),
        ("poly", {"C": 10, "degree": 2}, []),
        ("poly", {"C": 10, "degree": 3}, [{"C": C, "degree": 4} for C in (1, 10, 100)]),
    ],
)
def test_extend_grid_adds_values_only_past_edge_of_best(kernel, best, changes):
    values = {"C": [1, 10, 100], "gamma": [1, 2, 4], "degree": [2, 3]}
    grid = list(ParameterGrid({name: values[name] for name in best}))
    assert extend_grid(grid, best, kernel) == [best | change for change in changes]
