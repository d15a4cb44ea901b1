"""The one-vs-one primitives, against scikit-learn's `SVC` on the same kernel matrix."""

from itertools import combinations

import numpy as np
import pytest
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from helpers._accelerated.one_vs_one import fit_one_vs_one, score_regularization_path

# The solutions for distant classes stop changing at a smaller C than those for close ones.
CLASS_MEANS = [[0, 2], [0, 10], [8, 0, 18, 1, 12]]


def make_problem(class_means):
    """A kernel matrix and labels, with 20 rows of each class in random order."""
    rng = np.random.default_rng(0)
    y = rng.permutation(np.repeat(range(len(class_means)), 20))
    X = rng.normal(size=(len(y), 3))
    X[:, 0] += np.take(class_means, y)
    return rbf_kernel(X, gamma=0.1), y


def fit_svc(K, y, C):
    return SVC(kernel="precomputed", C=C, decision_function_shape="ovo").fit(K, y)


def compute_svc_pair_decisions(svc, K):
    """(pairs, m), positive in favor of a pair's first class."""
    decisions = svc.decision_function(K)
    return -decisions[None] if decisions.ndim == 1 else decisions.T


def compute_hinge_loss(decisions, y, class_count):
    losses = []
    for pair_decisions, pair in zip(decisions, combinations(range(class_count), 2), strict=True):
        first, second = pair
        losses.extend(np.maximum(0, 1 - pair_decisions[y == first]))
        losses.extend(np.maximum(0, 1 + pair_decisions[y == second]))
    return np.mean(losses)


@pytest.mark.parametrize("class_means", CLASS_MEANS, ids=str)
def test_fit_one_vs_one_matches_svc(class_means):
    K, y = make_problem(class_means)
    model = fit_one_vs_one(K, y, C=1)
    svc = fit_svc(K, y, C=1)
    assert np.array_equal(model.support, svc.support_)
    decisions = model.compute_pair_decisions(K[model.support])
    assert np.allclose(decisions, compute_svc_pair_decisions(svc, K))
    class_scores = model.compute_class_scores(K[model.support])
    if len(class_means) == 2:
        assert np.allclose(class_scores, svc.decision_function(K))
    else:
        assert np.array_equal(class_scores.argmax(axis=1), svc.predict(K))


@pytest.mark.parametrize("scale", [1e40, np.inf, np.nan])
def test_fit_one_vs_one_kernel_outside_float32_returns_none(scale):
    K, y = make_problem([0, 2])
    assert fit_one_vs_one(K * scale, y, C=1) is None


@pytest.mark.parametrize("class_means", CLASS_MEANS, ids=str)
def test_score_regularization_path_matches_one_svc_per_c(class_means):
    K, y = make_problem(class_means)
    validation, train = np.split(np.arange(len(y)), [len(y) // 4])
    K_validation = K[np.ix_(validation, train)]
    C_values = [10, 0.01, 1000, 1, 100, 0.1]
    scores = score_regularization_path(K, y, (train, validation), C_values)
    for C, (accuracy, hinge_loss) in zip(C_values, scores, strict=True):
        svc = fit_svc(K[np.ix_(train, train)], y[train], C)
        assert accuracy == svc.score(K_validation, y[validation])
        decisions = compute_svc_pair_decisions(svc, K_validation)
        expected_loss = compute_hinge_loss(decisions, y[validation], len(class_means))
        assert hinge_loss == pytest.approx(expected_loss, abs=1e-3)


def test_score_regularization_path_failed_fit_scores_nan():
    K, y = make_problem([0, 2])
    fold = (np.arange(10, 40), np.arange(10))
    assert np.isnan(score_regularization_path(K * 1e40, y, fold, [1, 10])).all()
