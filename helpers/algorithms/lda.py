"""Fisher's linear discriminant: the directions that best separate labeled classes."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import (
    BaseEstimator,
    ClassifierMixin,
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
)

from helpers._accelerated.linalg import compute_generalized_eigenpairs, project_rows
from helpers._accelerated.parallel import single_threaded_blas
from helpers._accelerated.scatter import compute_gram_matrix, compute_group_means, compute_mean
from helpers.algorithms.pca import compute_whitening_factors, fix_signs, pca
from helpers.validation import (
    Array,
    check_integer,
    check_positive,
    encode_classes,
    validate_matrix,
    validate_samples,
)


@single_threaded_blas
def compute_lda_directions(X: ArrayLike, y: ArrayLike, ridge: float = 1e-6) -> Array:
    """Return the discriminants of X (n, d), best first: classes - 1 rows, or d if that is fewer.

    They solve `between @ w = ratio * within @ w`; for two classes, w is along within⁻¹ (m₁ - m₂).
    """
    Z, inverse_deviations = standardize_features(X)  # so that the ridge is scale-invariant
    n_samples, n_features = Z.shape
    classes, class_indices = encode_classes(y, n_samples)
    if n_features > n_samples:  # the discriminants lie in the span of the n principal axes
        _, _, axes = pca(Z)
        Z = project_rows(Z, mean=0, vectors=axes)  # Z @ axes.T

    means = compute_group_means(Z, class_indices)  # Z[y == c].mean(axis=0) for each class c
    class_sizes = np.bincount(class_indices)
    between = (means.T * class_sizes) @ means / n_samples  # Σ size m mᵀ / n, as Z has mean 0
    within_scatter = compute_gram_matrix(Z - means[class_indices])  # residuals.T @ residuals
    within = within_scatter / max(n_samples - len(classes), 1) + ridge * np.eye(Z.shape[1])
    _, vectors = compute_generalized_eigenpairs(between, within)  # scipy.linalg.eigh, largest first
    directions = vectors[: len(classes) - 1]

    if n_features > n_samples:
        directions = directions @ axes
    return fix_signs(directions) * inverse_deviations  # in the units of X


def standardize_features(X: ArrayLike) -> tuple[Array, Array]:
    """Return X with mean 0 and variance 1, and each feature's factor: 0 if it is constant."""
    X = validate_matrix(X)
    centered = X - compute_mean(X)  # X.mean(axis=0)
    deviations = centered.std(axis=0)
    inverse_deviations = 1 / np.where(deviations > 0, deviations, np.inf)
    centered *= inverse_deviations
    return centered, inverse_deviations


class LDA(ClassNamePrefixFeaturesOutMixin, ClassifierMixin, TransformerMixin, BaseEstimator):
    """Fisher's discriminant for X (n, d) and two or more classes.

    `ridge` times each feature's variance is added to the within-class covariance, so that a
    singular one becomes invertible and units do not matter. The rows of `components_` give scores
    of unit variance within a class. `predict` is Bayes' rule for Gaussian classes of one
    covariance, and uses all of `discriminants_` whatever `n_components` is.
    """

    def __init__(self, n_components: int | None = None, ridge: float = 1e-6) -> None:
        self.n_components = n_components
        self.ridge = ridge

    @single_threaded_blas
    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Compute the discriminants of X (n, d) for the labels y (n,)."""
        X = validate_samples(self, X, reset=True)
        self.classes_, class_indices = encode_classes(y, len(X))
        ridge = check_positive(self.ridge, "ridge")
        n_components = self._validate_n_components(len(self.classes_), X.shape[1])

        directions = compute_lda_directions(X, class_indices, ridge=ridge)

        self.priors_ = np.bincount(class_indices) / len(X)
        self.mean_ = compute_mean(X)  # X.mean(axis=0)
        centered = X - self.mean_
        self.means_ = self.mean_ + compute_group_means(centered, class_indices)
        self.discriminants_ = self._scale_directions(directions, centered, class_indices)
        self.components_ = self.discriminants_[:n_components]
        class_scores = (self.means_ - self.mean_) @ self.components_.T
        self.fisher_ratios_ = self.priors_ @ class_scores**2  # between / within, as within is 1
        self._n_features_out = n_components
        return self

    def _validate_n_components(self, n_classes: int, n_features: int) -> int:
        max_count = min(n_classes - 1, n_features)
        if self.n_components is None:
            return max_count
        n_components = check_integer(self.n_components, "n_components")
        if n_components > max_count:
            raise ValueError(
                f"n_components={n_components} is too large: {n_classes} classes in "
                f"{n_features} features have at most {max_count} discriminants."
            )
        return n_components

    def _scale_directions(self, directions: Array, centered: Array, class_indices: Array) -> Array:
        """Scale directions of any length to unit within-class variance, the ridge included."""
        scores = project_rows(centered, mean=0, vectors=directions)  # centered @ directions.T
        residuals = scores - compute_group_means(scores, class_indices)[class_indices]
        variances = (residuals**2).sum(axis=0) / max(len(scores) - len(self.classes_), 1)
        standardized_directions = directions * centered.std(axis=0)
        variances += self.ridge * (standardized_directions**2).sum(axis=1)  # wᵀ (ridge I) w
        return directions * compute_whitening_factors(variances)[:, None]  # 1 / sqrt(variances)

    def transform(self, X: ArrayLike) -> Array:
        """Return the scores (n, n_components)."""
        X = validate_samples(self, X, reset=False)
        return project_rows(X, self.mean_, self.components_)  # (X - mean) @ components.T

    @single_threaded_blas
    def predict(self, X: ArrayLike) -> Array:
        """Return the most probable class of each row."""
        X = validate_samples(self, X, reset=False)
        scores = project_rows(X, self.mean_, self.discriminants_)
        class_scores = project_rows(self.means_, self.mean_, self.discriminants_)
        # log(prior) - |score - class score|² / 2, without the term that all classes share
        intercepts = np.log(self.priors_) - (class_scores**2).sum(axis=1) / 2
        log_posteriors = scores @ class_scores.T + intercepts
        return self.classes_[log_posteriors.argmax(axis=1)]
