import numpy as np
import pytest
import sklearn.mixture
from hypothesis import assume, given
from hypothesis import strategies as st
from oracles import clustered_matrices, integer_matrices, is_same_partition, make_diagonal_blobs
from scipy.stats import multivariate_normal
from sklearn.datasets import load_wine
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import scale

from helpers import GaussianMixture, KMeans, metrics
from helpers.algorithms.mixture import compute_log_likelihood, estimate_mixture, run_em

pytestmark = pytest.mark.filterwarnings("ignore:EM did not reach tol")


def test_estimate_mixture_soft_responsibilities_match_weighted_moments():
    X, _ = make_diagonal_blobs([30, 20], d=3, gap=2)
    responsibilities = np.random.default_rng(1).dirichlet(np.ones(4), len(X))
    weights, means, covariances = estimate_mixture(X, responsibilities)
    assert np.allclose(weights, responsibilities.mean(axis=0))
    for j, sample_weights in enumerate(responsibilities.T):
        assert np.allclose(means[j], np.average(X, axis=0, weights=sample_weights))
        assert np.allclose(covariances[j], np.cov(X.T, aweights=sample_weights, ddof=0))


def test_estimate_mixture_uint8_and_empty_component_gives_cluster_moments():
    X = np.array([[250], [254], [1], [3]], np.uint8)
    weights, means, covariances = estimate_mixture(X, np.eye(3, dtype=int)[[0, 0, 1, 1]])
    assert weights == pytest.approx([0.5, 0.5, 0])
    assert means[:2].tolist() == [[252], [2]]
    assert covariances.ravel().tolist() == [4, 1, 0]


def test_log_likelihood_list_inputs_match_scipy():
    X = [[0, 1], [2, 3], [-1, 4]]
    weights = [0.25, 0.75]
    means = [[0, 0], [1, 3]]
    covariances = [[[2, 1], [1, 2]], [[1, 0], [0, 3]]]
    density = sum(weights[j] * multivariate_normal(means[j], covariances[j]).pdf(X) for j in (0, 1))
    expected = np.log(density).sum()
    assert compute_log_likelihood(X, weights, means, covariances) == pytest.approx(expected)


def test_run_em_plain_arrays_iterates_from_start_until_tol():
    X, y = make_diagonal_blobs([100, 80], gap=2)
    start = estimate_mixture(X, np.eye(2)[y])
    likelihoods = [step.log_likelihood for step in run_em(X, start, tol=1e-5)]
    gains = np.diff(likelihoods) / len(X)
    assert likelihoods[0] == compute_log_likelihood(X, *start)
    assert gains[-1] < 1e-5 <= gains[:-1].min()


def test_fit_collapsed_component_has_floor_variance():
    X = np.array([[-1], [1], [-1], [1], [50], [50], [50], [50]])
    model = GaussianMixture(2, random_state=0).fit(X)
    within_variance = 0.5
    assert np.sort(model.covariances_.ravel()) == pytest.approx([1e-6 * within_variance, 1])


@pytest.mark.parametrize("method", ["kmeans", "em"])
def test_fit_collinear_point_masses_has_finite_likelihood(method):
    X = np.repeat([[0, 0], [1, 1], [3, 3], [7, 7]], 30, axis=0)
    model = GaussianMixture(4, method, 0, init="uniform", n_init=3).fit(X)
    assert np.isfinite([step.log_likelihood for step in model.history_]).all()


@pytest.mark.parametrize("tol", [-1, np.nan, "small"])
def test_fit_invalid_tol_raises(tol):
    with pytest.raises(ValueError, match="tol"):
        GaussianMixture(2, tol=tol).fit(make_diagonal_blobs([5, 5])[0])


def test_fit_responsibilities_above_size_limit_raises(monkeypatch):
    monkeypatch.setenv("EIGENLAB_MAX_GB", "0.001")
    with pytest.raises(MemoryError, match="200 components for 1,000 rows"):
        GaussianMixture(200).fit(make_diagonal_blobs([1000])[0])


@given(clustered_matrices(rows=(12, 150), columns=(1, 10)) | integer_matrices(), st.integers(1, 5))
def test_em_any_data_likelihood_is_finite_and_nondecreasing(X, k):
    assume(len(np.unique(X, axis=0)) >= k)
    model = GaussianMixture(k, random_state=0, n_init=1, max_iter=40).fit(X)
    likelihood = np.array([step.log_likelihood for step in model.history_])
    assert np.isfinite(likelihood).all()
    assert np.all(np.diff(likelihood) >= -1e-7 * len(X))
    assert model.score_samples(X).sum() == pytest.approx(likelihood[-1])
    assert np.allclose(model.predict_proba(X).sum(axis=1), 1)


@given(clustered_matrices(rows=(40, 150), columns=(1, 4)), st.sampled_from([1e-5, 1e6]))
def test_em_scaled_and_shifted_data_gives_same_partition(X, factor):
    model = GaussianMixture(2, random_state=0, max_iter=20)
    assert is_same_partition(model.fit_predict(X), model.fit_predict(factor * (X + 1e3 * X.max())))


@pytest.mark.filterwarnings("ignore:Best performing initialization")
@pytest.mark.parametrize("d", [2, 12])
def test_em_same_start_matches_scikit_learn(d):
    X, _ = make_diagonal_blobs([3000, 2000, 1000], d, gap=3 / d**0.5)
    model = GaussianMixture(3, random_state=0, max_iter=15, tol=0).fit(X)
    start = model.history_[0]
    reference = sklearn.mixture.GaussianMixture(
        3,
        tol=0,
        reg_covar=0,
        max_iter=15,
        weights_init=start.weights,
        means_init=start.means,
        precisions_init=np.linalg.inv(start.covariances),
    ).fit(X)
    assert np.allclose(model.covariances_, reference.covariances_)
    assert np.allclose(model.predict_proba(X), reference.predict_proba(X))
    assert model.bic(X) == pytest.approx(reference.bic(X))


def test_kmeans_method_each_iteration_has_hard_assignment_likelihood():
    X, _ = make_diagonal_blobs([100, 80, 60], gap=2)
    model = GaussianMixture(3, "kmeans", 0, init="random", n_init=1).fit(X)
    assert len(model.history_) > 2
    for step, mixture in zip(model.kmeans_.history_, model.history_, strict=True):
        clusters = [X[step.labels == j] for j in range(3)]
        density = sum(
            len(cluster)
            / len(X)
            * multivariate_normal(cluster.mean(0), np.cov(cluster.T, ddof=0)).pdf(X)
            for cluster in clusters
        )
        assert mixture.log_likelihood == pytest.approx(np.log(density).sum())


def make_small_components(seed):
    """One wide Gaussian and two small ones that k-means does not separate."""
    y = np.repeat(range(3), [900, 50, 50])
    noise = np.random.default_rng(seed).normal(size=(len(y), 2))
    return np.array([[0, 0], [8, 0], [8, 3]])[y] + np.array([[2], [0.4], [0.4]])[y] * noise, y


@pytest.mark.parametrize("n_init", [1, 10])
@pytest.mark.parametrize("seed", range(10))
def test_search_small_components_are_recovered(seed, n_init):
    X, y = make_small_components(seed)
    labels = GaussianMixture(3, random_state=seed, n_init=n_init).fit_predict(X)
    assert metrics.clustering_accuracy(y, labels) > 0.99


@pytest.mark.parametrize("init", ["k-means++", "uniform"])
@pytest.mark.parametrize("seed", range(10))
def test_search_more_starts_never_lower_likelihood(seed, init):
    X = np.random.default_rng(seed).random((200, 3))
    models = [GaussianMixture(3, "em", seed, init=init, n_init=n, tol=1e-4) for n in (1, 2, 5, 10)]
    likelihoods = [model.fit(X).log_likelihood_ for model in models]
    assert likelihoods == sorted(likelihoods)


def test_search_explicit_init_stays_in_local_optimum():
    X, y = make_small_components(0)
    start = np.array([[-2, 0], [2, 0], [8, 1.5]])
    model = GaussianMixture(3, init=start).fit(X)
    assert np.allclose(model.history_[0].means, KMeans(3, init=start).fit(X).cluster_centers_)
    assert metrics.clustering_accuracy(y, model.predict(X)) < 0.96


def test_search_several_explicit_starts_keeps_highest_likelihood():
    X = np.random.default_rng(0).random((200, 3))
    starts = X[:18].reshape(6, 3, 3)[::-1]
    likelihoods = [GaussianMixture(3, init=start).fit(X).log_likelihood_ for start in starts]
    assert max(likelihoods) > min(likelihoods) + 1
    assert np.argmax(likelihoods) > 0
    assert GaussianMixture(3, init=starts).fit(X).log_likelihood_ == pytest.approx(max(likelihoods))


@pytest.mark.integration
@pytest.mark.parametrize("seed", range(5))
def test_search_wine_data_rejects_degenerate_components(seed):
    X, y = load_wine(return_X_y=True)
    labels = GaussianMixture(3, random_state=seed).fit_predict(scale(X))
    assert metrics.clustering_accuracy(y, labels) > 0.9


@pytest.mark.parametrize("method", ["kmeans", "em"])
def test_fit_max_iter_reached_warns_and_is_not_converged(method):
    X = np.random.default_rng(0).random((200, 3))
    with pytest.warns(ConvergenceWarning, match="max_iter=1 "):
        model = GaussianMixture(3, method, 0, max_iter=1).fit(X)
    assert (model.n_iter_, model.converged_) == (1, False)
    assert GaussianMixture(3, method, 0).fit(X).converged_
