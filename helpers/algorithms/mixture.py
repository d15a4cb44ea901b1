"""Gaussian mixtures, estimated by EM or from the hard assignments of k-means.

The density is p(x) = Σⱼ weights[j] N(x | means[j], covariances[j]). `responsibilities[i, j]` is the
probability that sample i comes from component j.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from helpers._accelerated.gaussians import compute_log_gaussians, normalize_log_rows
from helpers._accelerated.parallel import single_threaded_blas
from helpers._accelerated.scatter import compute_weighted_scatters
from helpers.validation import Array, check_memory

MIN_COMPONENT_SIZE = 1e-300  # keeps an empty component from dividing by zero
VARIANCE_FLOOR = 1e-6  # the least variance, as a fraction of the variance within the clusters
MIN_WITHIN_FRACTION = 1e-12  # of the total variance, for a feature that is constant in each cluster
DIAGONAL_JITTER = 1e-13  # relative; keeps an ill-conditioned covariance positive definite


@single_threaded_blas
def estimate_mixture(X: ArrayLike, responsibilities: ArrayLike) -> tuple[Array, Array, Array]:
    """Return the maximum-likelihood weights (k,), means (k, d) and covariances (k, d, d).

    X is (n, d) and `responsibilities` is (n, k), one-hot for hard assignments. This is EM's M step.
    """
    X = np.asarray(X, dtype=float)
    responsibilities = np.asarray(responsibilities, dtype=float)
    sizes = np.maximum(responsibilities.sum(axis=0), MIN_COMPONENT_SIZE)
    weights = sizes / len(X)
    origin = X[0]  # measuring from a sample keeps the precision of data far from zero
    means = origin + responsibilities.T @ (X - origin) / sizes[:, None]
    # responsibilities[:, j] * (X - means[j]).T @ (X - means[j]) for each j
    scatters = compute_weighted_scatters(X, responsibilities, means)
    covariances = scatters / sizes[:, None, None]
    return weights, means, covariances


def compute_log_likelihood(X: ArrayLike, weights: Array, means: Array, covariances: Array) -> float:
    """Return L = Σᵢ log Σⱼ weights[j] N(X[i] | means[j], covariances[j]) for X (n, d)."""
    # log(weights[j]) + multivariate_normal(means[j], covariances[j]).logpdf(X) in column j
    log_joint = compute_log_joint(X, weights, means, covariances)
    log_densities, _ = normalize_log_rows(log_joint)  # log(exp(log_joint).sum(axis=1))
    return float(log_densities.sum())


def run_em(
    X: Array,
    start: tuple[Array, Array, Array],
    min_variances: Array | None = None,
    tol: float = 1e-6,
    max_iter: int = 1000,
    estimate_mixture: Callable = estimate_mixture,
) -> list["Mixture"]:
    """Run EM on X (n, d) from (weights, means, covariances); return the start and each iterate.

    It stops when L gains less than `tol` per sample. `min_variances` (d,) bounds the covariances.
    """
    weights, means, covariances = start
    history: list[Mixture] = []
    while True:
        log_joint = compute_log_joint(X, weights, means, covariances)  # E step
        log_densities, responsibilities = normalize_log_rows(log_joint)  # logsumexp, softmax
        history.append(Mixture(weights, means, covariances, float(log_densities.sum())))
        if has_converged(history, tol * len(X)) or len(history) > max_iter:
            return history
        weights, means, covariances = estimate_mixture(X, responsibilities)  # M step
        if min_variances is not None:
            covariances = apply_variance_floor(covariances, min_variances)
        check_memory(covariances.nbytes * len(history), "EM's history")


def compute_log_joint(X: ArrayLike, weights: Array, means: Array, covariances: Array) -> Array:
    """Return log(weights[j] N(X[i] | means[j], covariances[j])) for each i and j, as (n, k)."""
    # multivariate_normal(means[j], covariances[j]).logpdf(X) in column j
    log_gaussians = compute_log_gaussians(np.asarray(X), np.asarray(means, float), covariances)
    return np.log(weights) + log_gaussians


def has_converged(history: list["Mixture"], min_gain: float) -> bool:
    """Return whether the last iteration changed the log-likelihood by less than `min_gain`."""
    if len(history) < 2:
        return False
    return bool(abs(history[-1].log_likelihood - history[-2].log_likelihood) < min_gain)


def apply_variance_floor(covariances: Array, min_variances: Array) -> Array:
    """Raise each covariance (k, d, d) to at least diag(min_variances) in every direction.

    Without a floor, L is unbounded as a component collapses onto a few samples. Clipping the
    eigenvalues is the exact M step under this constraint, so L still never decreases.
    """
    if not np.isfinite(covariances).all():
        raise ValueError("A covariance is not finite. Does its component have no samples?")
    min_deviations = np.sqrt(min_variances)[:, None]
    scaled_covariances = covariances / min_deviations / min_deviations.T  # the floor becomes 1
    eigenvalues, eigenvectors = np.linalg.eigh(scaled_covariances)
    clipped_deviations = np.sqrt(np.maximum(eigenvalues, 1))
    factors = min_deviations * eigenvectors * clipped_deviations[:, None]
    floored = factors @ factors.transpose(0, 2, 1)
    return floored * (1 + DIAGONAL_JITTER * np.eye(len(min_variances)))


def compute_min_variances(X: Array, labels: Array) -> Array:
    """Return each feature's variance floor (d,), from its variance within the clusters."""
    weights, _, covariances = estimate_mixture(X, encode_one_hot(labels, labels.max() + 1))
    within_variances = weights @ covariances.diagonal(axis1=1, axis2=2)
    total_variances = (X - X[0]).var(axis=0)  # exactly 0 for a constant feature
    variances = np.maximum(within_variances, MIN_WITHIN_FRACTION * total_variances)
    # A constant feature gets the largest variance, or 1 if all features are constant.
    variances[variances == 0] = variances.max() or 1
    return VARIANCE_FLOOR * variances


def estimate_from_labels(
    X: Array,
    labels: Array,
    n_components: int,
    min_variances: Array,
    estimate_mixture: Callable = estimate_mixture,
) -> tuple[Array, Array, Array]:
    """Return the weights, means and floored covariances of the clusters in `labels` (n,)."""
    weights, means, covariances = estimate_mixture(X, encode_one_hot(labels, n_components))
    return weights, means, apply_variance_floor(covariances, min_variances)


def encode_one_hot(labels: Array, n_components: int) -> Array:
    """Return the hard responsibilities (n, k): 1 for each sample's cluster, and 0 for others."""
    return (labels == np.arange(n_components)[:, None]).T.astype(float)


@dataclass(frozen=True)
class Mixture:
    """One iteration's parameters, and the total log-likelihood of the training data."""

    weights: Array
    means: Array
    covariances: Array
    log_likelihood: float

    @property
    def parameters(self) -> tuple[Array, Array, Array]:
        """The weights, means and covariances."""
        return self.weights, self.means, self.covariances

    def compute_posterior(self, X: ArrayLike) -> tuple[Array, Array]:
        """Return each row's log p(x), (n,), and its responsibilities, (n, k)."""
        log_joint = compute_log_joint(X, self.weights, self.means, self.covariances)
        return normalize_log_rows(log_joint)  # logsumexp, softmax
