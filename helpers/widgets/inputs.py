"""Input validation and conversion that several views share."""

import numpy as np
from numpy.typing import ArrayLike

from helpers import PCA
from helpers.validation import Array, validate_matrix

PCAResult = tuple[Array, Array, Array]  # the (mean, weights, vectors) that `pca` returns


def validate_2d_points(X: ArrayLike) -> Array:
    """`validate_matrix(X)`, which must have two columns."""
    X = validate_matrix(X)
    if X.shape[1] != 2:
        raise ValueError(
            f"This view requires X with 2 features; got {X.shape[1]}. "
            "PCA(2).fit_transform(X) reduces a wider X."
        )
    return X


def convert_to_pca(model: PCA | PCAResult, n_components: int | None = None) -> PCA:
    """A fitted PCA as it is, or one with the first `n_components` vectors of `pca`'s result."""
    if isinstance(model, PCA):
        return model
    mean, weights, vectors = model
    converted = PCA(n_components)
    converted.mean_ = np.ravel(mean)
    converted.spectrum_ = np.clip(weights, 0, None)  # rounding can leave tiny negative weights
    converted.components_ = np.asarray(vectors)[: len(weights)][:n_components]
    converted.n_components_ = len(converted.components_)
    return converted
