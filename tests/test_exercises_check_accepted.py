"""Right solutions pass, however they are written."""

import math
from collections import Counter
from functools import wraps

import numpy as np
import pandas as pd
import pytest
import scipy.linalg
import solutions
from scipy import sparse
from scipy.sparse.csgraph import laplacian
from scipy.sparse.linalg import eigsh
from scipy.spatial import KDTree
from scipy.special import logsumexp
from scipy.stats import multivariate_normal, ortho_group
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.neighbors import kneighbors_graph

from helpers import features, metrics
from helpers.algorithms import kmeans, lda, mixture, spectral
from helpers.algorithms.pca import pca
from helpers.exercises import EXERCISES, evaluate_solution

ALTERNATIVES = []


def register_solution(name, *option_values):
    """Add the function to ALTERNATIVES under `name`, once for each value of its last argument."""

    def register(function):
        for options in [(value,) for value in option_values] or [()]:

            @wraps(function)
            def solution(*arguments, options=options):
                return function(*arguments, *options)

            solution.__name__ = name
            ALTERNATIVES.append(pytest.param(solution, id=function.__name__))
        return function

    return register


@register_solution("pca", True, False)
def compute_pca_by_svd(X, full_matrices):
    _, singular_values, vectors = np.linalg.svd(X - X.mean(0), full_matrices=full_matrices)
    return X.mean(0), singular_values**2 / (len(X) - 1), -vectors


@register_solution("pca", np.linalg.eig, scipy.linalg.eig)
def compute_pca_by_eig(X, eig):
    values, vectors = eig(np.cov(X, rowvar=False))
    order = np.argsort(-values.real)
    return [list(X.mean(0)), values[order].real, vectors.T[order].real]


@register_solution("pca")
def compute_pca_by_gram_matrix(X):
    centered = X - X.mean(0)
    values, vectors = np.linalg.eigh(centered @ centered.T)
    components = vectors.T[::-1] @ centered / np.sqrt(values[::-1, None])
    return X.mean(0), values[::-1] / (len(X) - 1), components


@register_solution("pca", np.float32, np.float64)
def compute_pca_by_sklearn(X, dtype):
    model = PCA(min(len(X) - 1, X.shape[1])).fit(X.astype(dtype))
    return model.mean_, model.explained_variance_, model.components_


def compute_class_statistics(X, y):
    means = np.array([X[y == c].mean(0) for c in np.unique(y)])
    scatter = sum(np.outer(x - means[c], x - means[c]) for x, c in zip(X, y, strict=True))
    return means, scatter


@register_solution("compute_lda_directions", 1e-12, 1e-6, 1e-3, 0.1)
def compute_lda_with_absolute_ridge(X, y, ridge):
    means, scatter = compute_class_statistics(X, y)
    return [np.linalg.inv(scatter + ridge * np.eye(X.shape[1])) @ (means[1] - means[0])]


@register_solution("compute_lda_directions", 1e-9, 1e-3, 1e-2)
def compute_lda_with_relative_ridge(X, y, ridge):
    (first, second), scatter = compute_class_statistics(X, y)  # raises on three classes
    scatter += ridge * scatter.diagonal().mean() * np.eye(X.shape[1])
    return np.linalg.solve(scatter, first - second)[None]


@register_solution("compute_lda_directions")
def compute_lda_with_ridge_of_lesson(X, y):
    (first, second), scatter = compute_class_statistics(X, y)
    covariance = scatter / (len(X) - 2) + 1e-6 * np.diag(X.var(axis=0))
    return np.linalg.solve(covariance, first - second)[None]


@register_solution("compute_lda_directions", 1e-9, -1e9)
def compute_lda_by_pinv(X, y, scale):
    means, scatter = compute_class_statistics(X, y)
    return scale * (means[1:] - means[0]) @ np.linalg.pinv(scatter)


@register_solution("compute_lda_directions")
def compute_lda_by_eig(X, y):
    means, within = compute_class_statistics(X, y)
    between = np.cov(means.T)
    values, vectors = np.linalg.eig(np.linalg.pinv(within) @ between)
    return vectors.T[np.argsort(-values.real)[: len(means) - 1]]


@register_solution("compute_lda_directions")
def compute_lda_by_least_squares(X, y):
    return np.linalg.lstsq(X - X.mean(0), y - y.mean())[0][None]


@register_solution("compute_lda_directions")
def compute_lda_by_sklearn(X, y):
    return LinearDiscriminantAnalysis().fit(X, y).scalings_.T


@register_solution("run_kmeans", 0, 1e-8, 1e-2)
def run_kmeans_with_tolerance(X, centers, tolerance):
    history = [centers]
    for _ in range(100):
        labels = ((X[:, None] - history[-1]) ** 2).sum(2).argmin(1)
        history.append(np.array([X[labels == j].mean(0) for j in range(len(centers))]))
        if np.linalg.norm(history[-1] - history[-2]) <= tolerance:
            break
    return np.array(history)


@register_solution("run_kmeans")
def run_kmeans_with_loops(X, centers):
    history = [centers.tolist()]
    previous_groups = None
    while True:
        groups = [[] for _ in centers]
        for point in X.tolist():
            distances = []
            for center in history[-1]:
                total = 0
                for a, b in zip(point, center, strict=True):
                    total += (a - b) ** 2
                distances.append(math.sqrt(total))
            groups[distances.index(min(distances))].append(point)
        if groups == previous_groups:
            return history
        history.append([[sum(row) / len(row) for row in np.transpose(g)] for g in groups])
        previous_groups = groups


@register_solution("run_kmeans")
def run_kmeans_recursively(X, centers):
    membership = np.eye(len(centers))[KDTree(centers).query(X)[1]]
    means = membership.T @ X / (membership.sum(0)[:, None] + 1e-12)
    return [centers] + ([] if np.allclose(means, centers) else run_kmeans_recursively(X, means))


@register_solution("estimate_mixture", 0, 1e-6, 1e-3)
def estimate_mixture_by_einsum(X, R, regularizer):
    sizes = R.sum(0) + 1e-10
    means = np.einsum("nk,nd->kd", R / sizes, X)
    deviations = X[:, None] - means
    covariances = np.einsum("nk,nkd,nke->kde", R / sizes, deviations, deviations)
    return R.mean(0), means, covariances + regularizer * np.eye(X.shape[1])


@register_solution("estimate_mixture")
def estimate_mixture_by_cov(X, R):
    means = [np.average(X, axis=0, weights=column) for column in R.T]
    return list(R.mean(0)), means, [np.cov(X.T, aweights=column, bias=True) for column in R.T]


@register_solution("compute_log_likelihood", 0, 1e-6, 1e-4)
def compute_likelihood_by_logsumexp(X, weights, means, covariances, regularizer):
    covariances = covariances + regularizer * np.eye(X.shape[1])
    logs = [multivariate_normal.logpdf(X, m, C) for m, C in zip(means, covariances, strict=True)]
    return logsumexp(logs, axis=0, b=weights[:, None]).sum()


@register_solution("compute_log_likelihood", 0, 1e-300)
def compute_likelihood_with_loops(X, weights, means, covariances, epsilon):
    total = 0
    for x in X:
        density = epsilon
        for weight, mean, C in zip(weights, means, covariances, strict=True):
            exponent = -(x - mean) @ np.linalg.solve(C, x - mean) / 2
            density += weight * math.exp(exponent) / math.sqrt(np.linalg.det(2 * math.pi * C))
        total += math.log(density)
    return total


@register_solution("build_affinity")
def build_affinity_by_sklearn(X, k, bandwidth):
    A = kneighbors_graph(X, k, mode="distance")
    A.data = np.exp(-((A.data / bandwidth) ** 2))
    return 0.5 * (A + A.T)


@register_solution("build_affinity")
def build_affinity_by_tree(X, k, bandwidth):
    A = sparse.lil_array((len(X), len(X)))
    for i, (distances, indices) in enumerate(zip(*KDTree(X).query(X, k + 1), strict=True)):
        A[i, indices[1:]] = np.exp(-(distances[1:] ** 2) / bandwidth**2)
    return (A + A.T) / 2


@register_solution("build_affinity", np.float32, np.float64)
def build_affinity_by_threshold(X, k, bandwidth, dtype):
    norms = (X**2).sum(1)
    squared = (norms[:, None] + norms - 2 * X @ X.T).astype(dtype)
    A = np.exp(-squared / bandwidth**2) * (squared <= np.partition(squared, k)[:, [k]])
    np.fill_diagonal(A, 0)
    return (A + A.T) / 2


@register_solution("compute_laplacian")
def compute_laplacian_by_products(W):
    D = np.diag(W.sum(0) + 1e-12)
    root = np.linalg.inv(scipy.linalg.sqrtm(D))
    return root @ (D - W) @ root


@register_solution("compute_laplacian")
def compute_laplacian_by_scipy(W):
    return laplacian(W, normed=True)


@register_solution("compute_laplacian")
def compute_laplacian_of_sparse_array(W):
    scale = W.sum(axis=1) ** -0.5
    return sparse.eye_array(len(scale)) - W.multiply(scale).multiply(scale[:, None])


@register_solution("compute_laplacian")
def compute_laplacian_of_sparse_matrix(W):
    root = sparse.diags(W.sum(axis=1).A1 ** -0.5)
    return sparse.identity(W.shape[0]) - root * W * root


def normalize_rows(vectors):
    return np.array([row / (np.linalg.norm(row) + 1e-12) for row in vectors])


@register_solution(
    "compute_embedding", {"which": "SM"}, {"which": "SA"}, {"sigma": -1e-3}, {"sigma": 0}
)
def compute_embedding_by_eigsh(L, k, options):
    return normalize_rows(eigsh(L.tocsc(), k, **options)[1])


@register_solution("compute_embedding")
def compute_embedding_by_eig(L, k):
    values, vectors = np.linalg.eig(L)
    return normalize_rows(vectors[:, np.argsort(values)[:k]] @ ortho_group.rvs(k, random_state=0))


@register_solution("compute_embedding")
def compute_embedding_by_svd(L, k):
    return normalize_rows(np.linalg.svd(L).U[:, -k:]).tolist()


@register_solution("purity")
def compute_purity_by_crosstab(y, clusters):
    return pd.crosstab(y, clusters).max().sum() / len(y)


@register_solution("purity")
def compute_purity_by_bincount(y, clusters):
    majorities = {c: np.bincount(y[clusters == c]).argmax() for c in set(clusters)}
    return np.mean([majorities[c] == label for c, label in zip(clusters, y, strict=True)])


@register_solution("greedy_labels")
def match_by_counter(y, clusters):
    mapping = dict.fromkeys(clusters)
    for (cluster, label), _ in Counter(zip(clusters, y, strict=True)).most_common():
        if mapping[cluster] is None and label not in mapping.values():
            mapping[cluster] = label
    return mapping


@register_solution("greedy_labels", 1, -1)
def match_by_crosstab(y, clusters, tie_order):
    table = pd.crosstab(clusters, y).iloc[::tie_order, ::tie_order]
    mapping = {}
    while table.size:
        cluster, label = table.stack().idxmax()
        mapping[cluster] = float(label)
        table = table.drop(index=cluster, columns=label)
    return mapping


@register_solution("half_differences")
def compute_differences_by_signs(images):
    rows, columns = (np.where(np.arange(side) < side // 2, 1, -1) for side in images.shape[1:])
    return np.stack([(images @ columns).sum(1), (rows @ images).sum(1)], axis=1)


@register_solution("half_differences")
def compute_differences_with_loops(images):
    return [
        [2 * float(side[: len(side) // 2].sum()) - float(side.sum()) for side in (image.T, image)]
        for image in images
    ]


@pytest.mark.parametrize("function", ALTERNATIVES)
def test_checker_alternative_solution_passes(function):
    outcome = evaluate_solution(function)
    assert outcome.passed, outcome.message


@pytest.mark.parametrize("name", EXERCISES)
def test_checker_plain_solution_passes(name):
    outcome = evaluate_solution(getattr(solutions, name))
    assert outcome.passed, outcome.message


@pytest.mark.parametrize(
    "function",
    [
        pca,
        lda.compute_lda_directions,
        kmeans.run_kmeans,
        mixture.estimate_mixture,
        mixture.compute_log_likelihood,
        spectral.build_affinity,
        spectral.compute_laplacian,
        spectral.compute_embedding,
        metrics.purity,
        metrics.greedy_labels,
        features.half_differences,
    ],
)
def test_checker_method_function_passes(function):
    outcome = evaluate_solution(function)
    assert outcome.passed, outcome.message
