import numpy as np
import pytest
from hypothesis import given
from oracles import clustered_matrices, make_diagonal_blobs
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from helpers import LDA
from helpers.algorithms.lda import compute_lda_directions


@pytest.mark.parametrize("n_features", [5, 80])
def test_directions_two_classes_match_fisher_formula(n_features):
    X, y = make_diagonal_blobs([20, 30], d=n_features, gap=1)
    X *= np.geomspace(0.1, 10, n_features)
    means = np.array([X[y == label].mean(axis=0) for label in (0, 1)])
    residuals = X - means[y]
    within = residuals.T @ residuals / (len(X) - 2) + 1e-6 * np.diag(X.var(axis=0))
    expected = np.linalg.solve(within, means[0] - means[1])

    (direction,) = compute_lda_directions(X.tolist(), np.array(["a", "b"])[y])
    scale = (expected @ direction) / (direction @ direction)
    assert np.allclose(scale * direction, expected, rtol=0, atol=1e-6 * np.abs(expected).max())


@pytest.mark.parametrize(("n_features", "expected_shape"), [(6, (3, 6)), (2, (2, 2))])
def test_directions_four_classes_have_at_most_three_rows(n_features, expected_shape):
    X, y = make_diagonal_blobs([10] * 4, d=n_features)
    assert compute_lda_directions(X, y).shape == expected_shape


def test_directions_constant_feature_gets_zero_weight():
    X, y = make_diagonal_blobs([20, 20], d=3, gap=2)
    X[:, 1] = 1e9 + 0.1
    assert compute_lda_directions(X, y)[0, 1] == 0


def test_estimator_four_classes_matches_scikit_learn():
    X, y = make_diagonal_blobs([60, 90, 40, 70], d=6, gap=0)
    X = (X + np.random.default_rng(1).normal(size=(4, 6))[y]) * [1, 10, 100, 1e-3, 5, 1]
    model = LDA().fit(X, y)
    reference = LinearDiscriminantAnalysis().fit(X, y)
    for scores, expected in zip(model.transform(X).T, reference.transform(X).T, strict=True):
        assert abs(np.corrcoef(scores, expected)[0, 1]) == pytest.approx(1)
    assert np.mean(model.predict(X) == reference.predict(X)) > 0.99


def test_estimator_scores_have_unit_within_class_variance():
    X, y = make_diagonal_blobs([30, 50, 40], d=4, gap=1)
    model = LDA().fit(X, y)
    class_scores = model.transform(model.means_)
    residuals = model.transform(X) - class_scores[y]
    assert np.allclose(residuals.T @ residuals / (len(X) - 3), np.eye(2), atol=1e-4)
    assert np.allclose(model.fisher_ratios_, class_scores[y].var(axis=0))


def test_estimator_singular_scatter_and_tiny_ridge_classifies():
    X, y = make_diagonal_blobs([20, 20], gap=10)
    X = X[:, [0, 0, 1]]
    assert LDA(ridge=1e-20).fit(X, y).score(X, y) == 1


def test_estimator_too_many_components_raises():
    with pytest.raises(ValueError, match="n_components=2 .* at most 1"):
        LDA(2).fit(*make_diagonal_blobs([5, 5]))


@given(clustered_matrices(rows=(60, 100), columns=(2, 10)))
def test_estimator_rescaled_features_give_same_scores(X):
    y = np.arange(len(X)) % 3
    units = np.geomspace(1e-6, 1e6, X.shape[1])
    rescaled = (X + 100 * np.abs(X).max()) * units
    assert np.allclose(LDA().fit_transform(X, y), LDA().fit_transform(rescaled, y), atol=1e-6)
