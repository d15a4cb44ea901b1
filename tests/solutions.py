"""One plain solution of each exercise, as a student would write it.

Each function needs only `import numpy as np`, so that its source can be pasted into a cell.
"""

import numpy as np


def pca(X):
    mean = X.mean(axis=0)
    centered = X - mean
    covariance = centered.T @ centered / (len(X) - 1)
    eigenvalues, eigenvectors = np.linalg.eigh(covariance)
    return mean, eigenvalues[::-1], eigenvectors.T[::-1]


def compute_lda_directions(X, y):
    first = X[y == 0]
    second = X[y == 1]
    first_centered = first - first.mean(axis=0)
    second_centered = second - second.mean(axis=0)
    scatter = first_centered.T @ first_centered + second_centered.T @ second_centered
    ridge = 1e-6 * np.trace(scatter) / len(scatter)
    difference = first.mean(axis=0) - second.mean(axis=0)
    direction = np.linalg.solve(scatter + ridge * np.eye(len(scatter)), difference)
    return direction.reshape(1, -1)


def run_kmeans(X, centers):
    from scipy.spatial.distance import cdist

    history = [centers]
    labels = cdist(X, centers).argmin(axis=1)
    while True:
        centers = centers.copy()
        for j in np.unique(labels):
            centers[j] = X[labels == j].mean(axis=0)
        history.append(centers)
        new_labels = cdist(X, centers).argmin(axis=1)
        if (new_labels == labels).all():
            return history
        labels = new_labels


def estimate_mixture(X, responsibilities):
    sizes = responsibilities.sum(axis=0)
    weights = sizes / len(X)
    means = responsibilities.T @ X / sizes[:, None]
    covariances = []
    for j in range(len(sizes)):
        centered = X - means[j]
        covariances.append(responsibilities[:, j] * centered.T @ centered / sizes[j])
    return weights, means, np.array(covariances)


def compute_log_likelihood(X, weights, means, covariances):
    from scipy.stats import multivariate_normal

    densities = np.zeros(len(X))
    for j in range(len(weights)):
        densities += weights[j] * multivariate_normal(means[j], covariances[j]).pdf(X)
    return np.log(densities).sum()


def build_affinity(X, n_neighbors, bandwidth):
    from scipy.spatial.distance import cdist

    distances = cdist(X, X)
    np.fill_diagonal(distances, np.inf)
    A = np.zeros_like(distances)
    for i in range(len(X)):
        nearest = np.argsort(distances[i])[:n_neighbors]
        A[i, nearest] = np.exp(-(distances[i, nearest] ** 2) / bandwidth**2)
    return (A + A.T) / 2


def compute_laplacian(W):
    scale = 1 / np.sqrt(W.sum(axis=1))
    return np.eye(len(W)) - scale[:, None] * W * scale


def compute_embedding(L, n_clusters):
    from scipy.linalg import eigh

    _, eigenvectors = eigh(L, subset_by_index=[0, n_clusters - 1])
    return eigenvectors / np.linalg.norm(eigenvectors, axis=1, keepdims=True)


def purity(y, clusters):
    majority_count = 0
    for cluster in np.unique(clusters):
        _, counts = np.unique(y[clusters == cluster], return_counts=True)
        majority_count += counts.max()
    return majority_count / len(y)


def greedy_labels(y, clusters):
    pairs = []
    for cluster in np.unique(clusters):
        for label in np.unique(y):
            count = np.sum((clusters == cluster) & (y == label))
            pairs.append((-count, cluster, label))
    mapping = {}
    for _, cluster, label in sorted(pairs):
        if cluster not in mapping and label not in mapping.values():
            mapping[cluster] = label
    return mapping


def half_differences(images):
    images = images.astype(float)
    _, height, width = images.shape
    left = images[:, :, : width // 2].sum(axis=(1, 2))
    right = images[:, :, width // 2 :].sum(axis=(1, 2))
    upper = images[:, : height // 2].sum(axis=(1, 2))
    lower = images[:, height // 2 :].sum(axis=(1, 2))
    return np.column_stack([left - right, upper - lower])
