"""Principal component analysis: the eigenvectors of the covariance matrix."""

from numbers import Integral
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from helpers._accelerated.linalg import compute_eigenpairs, compute_wide_eigenpairs, project_rows
from helpers._accelerated.parallel import single_threaded_blas
from helpers._accelerated.scatter import compute_mean, compute_scatter
from helpers.validation import Array, check_positive, validate_matrix, validate_samples

SIGN_TOLERANCE = 1e-6  # magnitudes that differ by less than this fraction count as equal
FRACTION_TOLERANCE = 1e-12  # a retained fraction of the variance may fall short by this much
NEGLIGIBLE_VARIANCE = 1e-14  # a variance below this fraction of the largest counts as 0


def pca(X: ArrayLike, n_vectors: int | None = None) -> tuple[Array, Array, Array]:
    """Return the mean (d,), weights (r,) and vectors (r, d) of X (n, d), where r = min(n, d).

    The weights are the covariance's eigenvalues, decreasing, and each row of `vectors` is the
    matching unit eigenvector. `n_vectors` keeps only the first vectors, but all weights.
    """
    X = validate_matrix(X, allow_uint8=True)  # images stay uint8, which saves memory
    n_samples, n_features = X.shape
    if n_samples < 2:
        raise ValueError("PCA requires at least 2 samples; X has 1 sample.")

    mean = compute_mean(X)  # X.mean(axis=0)
    if n_features <= n_samples:
        covariance = compute_scatter(X, mean) / (n_samples - 1)  # (X - mean).T @ (X - mean)
        weights, vectors = compute_eigenpairs(covariance)  # np.linalg.eigh, largest first
    else:
        # The smaller n × n matrix (X - mean) @ (X - mean).T has the same nonzero eigenvalues.
        # Its eigenvector u gives the component (X - mean).T @ u, scaled to unit length.
        eigenvalues, vectors = compute_wide_eigenpairs(X - mean, n_vectors)
        weights = eigenvalues / (n_samples - 1)
    return mean, weights.clip(min=0), fix_signs(vectors[:n_vectors])


def fix_signs(vectors: Array) -> Array:
    """Flip each row so that its largest entry in magnitude, the first of equals, is positive."""
    magnitudes = np.abs(vectors)
    is_largest = magnitudes >= (1 - SIGN_TOLERANCE) * magnitudes.max(axis=1, keepdims=True)
    largest_entries = vectors[np.arange(len(vectors)), is_largest.argmax(axis=1)]
    signs = np.where(largest_entries < 0, -1, 1)
    return np.ascontiguousarray(vectors * signs[:, None])


def compute_whitening_factors(variances: Array) -> Array:
    """Return 1 / sqrt(variances), or 0 where a variance is negligible."""
    is_positive = variances > NEGLIGIBLE_VARIANCE * variances.max()
    factors = np.zeros(len(variances))
    factors[is_positive] = 1 / np.sqrt(variances[is_positive])
    return factors


class PCA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Project X (n, d) on its leading components.

    `n_components` is a count, a fraction of the variance to retain, or None for all. `whiten`
    scales each score to unit variance; a component with no variance then scores 0.
    """

    def __init__(self, n_components: float | None = None, whiten: bool = False) -> None:
        self.n_components = n_components
        self.whiten = whiten

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Compute the components of X; y is ignored."""
        X = validate_samples(self, X, reset=True, allow_uint8=True)
        requested = self._validate_n_components(*X.shape)
        if isinstance(requested, int):
            self.mean_, self.spectrum_, vectors = pca(X, n_vectors=requested)
            self.n_components_ = requested
        else:
            self.mean_, self.spectrum_, vectors = pca(X)
            self.n_components_ = self.dimensions_for(requested)
        self.components_ = vectors[: self.n_components_].copy()
        self.explained_variance_ = self.spectrum_[: self.n_components_]
        total_variance = self.spectrum_.sum() or 1  # constant data has ratios of 0
        self.explained_variance_ratio_ = self.explained_variance_ / total_variance
        self._n_features_out = self.n_components_
        return self

    def _validate_n_components(self, n_samples: int, n_features: int) -> int | float:
        """Return `n_components` as a count (int) or as a fraction of the variance (float)."""
        max_count = min(n_samples, n_features)
        if self.n_components is None:
            return max_count
        value = check_positive(self.n_components, "n_components")
        is_count = isinstance(self.n_components, Integral)
        if value > (max_count if is_count else 1):
            raise ValueError(
                f"n_components must be a count from 1 to {max_count} (n_samples={n_samples}, "
                f"n_features={n_features}) or a fraction of the variance; "
                f"got {self.n_components!r}."
            )
        return int(value) if is_count else value

    def dimensions_for(self, fraction: float) -> int:
        """Return the fewest components, stored or not, that retain `fraction` of the variance."""
        check_is_fitted(self)
        if not 0 < fraction <= 1:
            raise ValueError(f"fraction must be above 0 and at most 1; got {fraction!r}.")
        retained_variance = self.spectrum_.cumsum()
        required_variance = (fraction - FRACTION_TOLERANCE) * retained_variance[-1]
        return int(np.searchsorted(retained_variance, required_variance)) + 1

    def transform(self, X: ArrayLike) -> Array:
        """Return the scores (n, n_components)."""
        X = validate_samples(self, X, reset=False, allow_uint8=True)
        scores = project_rows(X, self.mean_, self.components_)  # (X - mean) @ components.T
        if self.whiten:
            scores *= compute_whitening_factors(self.explained_variance_)
        return scores

    @single_threaded_blas
    def inverse_transform(self, X: ArrayLike) -> Array:
        """Return the samples (n, d) that have the scores X (n, n_components)."""
        check_is_fitted(self)
        scores = validate_matrix(X)
        if scores.shape[1] != self.n_components_:
            raise ValueError(
                f"X has {scores.shape[1]} columns; expected n_components_={self.n_components_}."
            )
        if self.whiten:
            scores = scores * np.sqrt(self.explained_variance_)
        return scores @ self.components_ + self.mean_
