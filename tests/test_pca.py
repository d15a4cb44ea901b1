import numpy as np
import pytest
import sklearn.decomposition
from hypothesis import given
from oracles import clustered_matrices, make_diagonal_blobs

from helpers import PCA, pca


@given(clustered_matrices(rows=(2, 60)))
def test_pca_tall_or_wide_data_diagonalizes_covariance(X):
    mean, weights, vectors = pca(X)
    assert np.allclose(mean, X.mean(axis=0), rtol=0, atol=1e-12 * np.abs(X).max())
    assert np.allclose(vectors @ vectors.T, np.eye(min(X.shape)))
    assert np.allclose(vectors.T * weights @ vectors, np.cov(X.T), rtol=0, atol=1e-9 * weights[0])
    assert np.all(np.diff(weights) <= 0)
    assert weights[-1] >= 0


@pytest.mark.parametrize("shape", [(30, 8), (8, 30)])
def test_pca_n_vectors_truncates_only_vectors(shape):
    X = np.random.default_rng(0).normal(size=shape)
    _, all_weights, all_vectors = pca(X)
    _, weights, vectors = pca(X, n_vectors=3)
    assert np.array_equal(weights, all_weights)
    assert np.allclose(vectors, all_vectors[:3])


def test_pca_one_sample_raises():
    with pytest.raises(ValueError, match="1 sample"):
        pca([[1, 2]])


@pytest.mark.parametrize("whiten", [False, True])
@pytest.mark.parametrize("n_components", [3, 0.9, None])
def test_estimator_any_n_components_matches_scikit_learn(n_components, whiten):
    X = make_diagonal_blobs([200], d=8)[0] @ np.random.default_rng(0).normal(size=(8, 8))
    model = PCA(n_components, whiten=whiten)
    reference = sklearn.decomposition.PCA(n_components, whiten=whiten)
    scores = model.fit_transform(X)
    assert np.allclose(scores, reference.fit_transform(X))
    assert np.allclose(model.explained_variance_ratio_, reference.explained_variance_ratio_)
    assert np.allclose(model.inverse_transform(scores), reference.inverse_transform(scores))


@pytest.mark.parametrize("n_components", [0, 4, 1.5, True, "all"])
def test_estimator_invalid_n_components_raises(n_components):
    with pytest.raises(ValueError, match="n_components"):
        PCA(n_components).fit(np.eye(3))


def test_whiten_zero_variance_component_scores_zero():
    column = make_diagonal_blobs([50], d=1)[0]
    X = np.hstack([column, 2 * column, 0 * column])
    model = PCA(whiten=True).fit(X)
    assert np.allclose(model.transform(X).var(axis=0, ddof=1), [1, 0, 0])
    assert np.allclose(model.inverse_transform(model.transform(X)), X)
