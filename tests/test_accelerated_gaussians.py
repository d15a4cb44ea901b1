import numpy as np
import pytest
from scipy.special import logsumexp, softmax
from scipy.stats import multivariate_normal

from helpers._accelerated.gaussians import compute_log_gaussians, normalize_log_rows


@pytest.mark.parametrize(("n_samples", "n_features"), [(9, 1), (9, 2), (3000, 30)])
def test_log_gaussians_any_block_count_match_scipy(n_samples, n_features):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_samples, n_features))
    means = rng.normal(size=(3, n_features))
    factors = rng.normal(size=(3, n_features, 2 * n_features))
    covariances = factors @ factors.transpose(0, 2, 1)
    expected = [multivariate_normal(means[j], covariances[j]).logpdf(X) for j in range(3)]
    assert np.allclose(compute_log_gaussians(X, means, covariances), np.column_stack(expected))


@pytest.mark.parametrize("scale", [1, 1e4])
def test_normalize_log_rows_any_magnitude_matches_scipy(scale):
    A = scale * np.random.default_rng(0).normal(size=(50, 4))
    A[0, 0] = -np.inf
    log_sums, probabilities = normalize_log_rows(A)
    assert np.allclose(log_sums, logsumexp(A, axis=1))
    assert np.allclose(probabilities, softmax(A, axis=1))
