"""Reference implementations and seeded inputs that several test modules share."""

import numpy as np
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from helpers import metrics

METRICS = ["euclidean", "manhattan", "cosine"]
SCIPY_METRICS = {"euclidean": "sqeuclidean", "manhattan": "cityblock", "cosine": "cosine"}


def compute_cost_matrix(A, B, metric):
    return cdist(A, B, SCIPY_METRICS[metric])


def compute_center(members, metric):
    if metric == "manhattan":
        return np.median(members, axis=0)
    if metric == "euclidean":
        return members.mean(axis=0)
    total = (members / np.linalg.norm(members, axis=1, keepdims=True)).sum(axis=0)
    return total / np.linalg.norm(total)


def is_same_partition(a, b):
    return metrics.clustering_accuracy(a, b) == 1


def make_diagonal_blobs(sizes, d=2, gap=30.0, seed=0):
    """Unit Gaussians `gap` apart along a diagonal, and their labels."""
    y = np.repeat(np.arange(len(sizes)), sizes)
    return np.random.default_rng(seed).normal(size=(len(y), d)) + gap * y[:, None], y


@st.composite
def clustered_matrices(draw, rows=(12, 400), columns=(2, 40)):
    """Loosely clustered points with no exact ties, in any units."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32 - 1)))
    n, d = draw(st.integers(*rows)), draw(st.integers(*columns))
    means = rng.normal(size=(draw(st.integers(1, 6)), d)) * draw(st.sampled_from([0, 1, 5]))
    X = means[rng.integers(len(means), size=n)] + rng.normal(size=(n, d))
    return X * draw(st.sampled_from([1e-30, 1e-3, 1, 1e6, 1e30]))


@st.composite
def integer_matrices(draw):
    """Small integers, with many ties, duplicate rows and zeros."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32 - 1)))
    return rng.integers(-2, 3, (draw(st.integers(8, 300)), draw(st.integers(1, 5)))).astype(float)
