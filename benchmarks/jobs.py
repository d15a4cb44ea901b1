"""The data and minimum speedup of each benchmark, in the groups that the command line names."""

from collections.abc import Iterator
from functools import cache, partial

import numpy as np
import pandas as pd
from sklearn.datasets import make_blobs, make_moons
from sklearn.preprocessing import normalize

from benchmarks import peers
from benchmarks.peers import Array
from benchmarks.runner import Benchmark
from helpers import PCA, SpectralSearch, datasets
from helpers.features import DigitFeatures
from helpers.metrics import nmi

MNIST_PCA = "MNIST PCA 50"
MNIST_IMAGE_SHAPE = (28, 28)
LOADERS = {
    "walking": datasets.load_walking,
    "MNIST": datasets.load_mnist,
    "USPS": datasets.load_usps,
    "PIE": datasets.load_pie,
}
CLUSTER_COUNTS = {"walking": 2, MNIST_PCA: 10, "USPS": 10, "PIE": 68}
TRAINING_ROWS_PER_CLASS = {"USPS": (10, 50, 100), "PIE": (5, 10, 15)}

# On inputs unlike the assignments', the target for k-means is scikit-learn alone.
compare_kmeans_with_sklearn = partial(
    peers.compare_kmeans_fit, min_speedup=1, unranked_peers=("faiss", "intelex")
)


@cache
def load_data(name: str) -> tuple[Array, Array]:
    """Return a data set's X, preprocessed as in the notebooks, and its y."""
    if name == MNIST_PCA:
        pixels, y = load_data("MNIST")
        return PCA(50).fit_transform(pixels), y
    dataset = LOADERS[name]()
    if name in ("USPS", "PIE"):
        return normalize(dataset.X), dataset.y
    return dataset.X, dataset.y


def generate_kmeans_benchmarks() -> Iterator[Benchmark]:
    for name, k in CLUSTER_COUNTS.items():
        X, _ = load_data(name)
        yield peers.compare_kmeans_from_starts(
            f"k-means L2, same starts: {name}", X, k, min_speedup=2
        )
    for name, k in CLUSTER_COUNTS.items():
        X, _ = load_data(name)
        yield peers.compare_kmeans_fit(f"k-means L2, whole fit: {name}", X, k, min_speedup=2)
    X, _ = load_data(MNIST_PCA)
    yield peers.compare_kmeans_from_starts(
        f"k-means cosine: {MNIST_PCA}", X, k=10, metric="cosine", min_speedup=2
    )
    yield peers.compare_kmeans_from_starts(
        f"k-means L1: {MNIST_PCA}", X, k=10, metric="manhattan", min_speedup=8
    )


def generate_neighbors_benchmarks() -> Iterator[Benchmark]:
    X, _ = load_data(MNIST_PCA)
    X_train, queries = np.split(X, [56_000])
    for metric, min_speedup in {"euclidean": 2, "manhattan": 5, "cosine": 5}.items():
        name = f"1-NN {metric}: {MNIST_PCA}"
        yield peers.compare_neighbors(
            name, X_train, queries, k=1, metric=metric, min_speedup=min_speedup
        )


def generate_svm_benchmarks() -> Iterator[Benchmark]:
    splits = []
    for name, row_counts in TRAINING_ROWS_PER_CLASS.items():
        X, y = load_data(name)
        index_in_class = pd.Series(y).groupby(y).cumcount().to_numpy()
        for row_count in row_counts:
            is_training = index_in_class < row_count
            splits.append((X[is_training], y[is_training], X[~is_training]))
    yield peers.compare_svm_search("SVM search, all 18 cells", splits, min_speedup=5)


def generate_spectral_benchmarks() -> Iterator[Benchmark]:
    for name in "USPS", "PIE", MNIST_PCA:
        X, y = load_data(name)
        yield peers.compare_spectral(f"spectral, one setting: {name}", X, y, min_speedup=2)
    yield compare_spectral_search()


def compare_spectral_search() -> Benchmark:
    """Descriptors and the whole search, against peers that do less: one setting on PCA scores."""
    pixels, y = load_data("MNIST")
    X_pca, _ = load_data(MNIST_PCA)

    def run_eigenlab() -> Array:
        descriptors = DigitFeatures(MNIST_IMAGE_SHAPE).fit_transform(pixels)
        return SpectralSearch(10, random_state=0).fit_predict(descriptors)

    def results_agree(labels: Array, peer_labels: Array) -> bool:
        return nmi(y, labels) >= nmi(y, peer_labels)

    return Benchmark(
        name="MNIST, pixels to labels by descriptors and search, against one setting on PCA 50",
        min_speedup=0.5,
        function=run_eigenlab,
        peers=peers.make_spectral_peers(X_pca, k=10),
        results_agree=results_agree,
    )


def generate_mixture_benchmarks() -> Iterator[Benchmark]:
    X, _ = make_blobs(100_000, centers=3, cluster_std=2, random_state=0)
    yield peers.compare_em("EM, 20 iterations: 100,000 2-D points", X, k=3, min_speedup=2)
    X, _ = load_data(MNIST_PCA)
    yield peers.compare_em(f"EM, 20 iterations: {MNIST_PCA}", X, k=10, min_speedup=2)


def generate_pca_benchmarks() -> Iterator[Benchmark]:
    pixels, _ = load_data("MNIST")
    yield peers.compare_pca("PCA 50: MNIST as uint8", pixels, n_components=50, min_speedup=1.5)


def generate_small_benchmarks() -> Iterator[Benchmark]:
    X, y = make_moons(300, noise=0.1, random_state=0)
    yield compare_kmeans_with_sklearn("300 points: k-means", X, k=3)
    yield peers.compare_em("300 points: EM", X, k=3, min_speedup=1)
    yield peers.compare_spectral("300 points: spectral", X, y, min_speedup=1)
    yield peers.compare_svm_search("300 points: SVM search", [(X / 3, y, X / 3)], min_speedup=1)
    yield peers.compare_neighbors("300 points: 10-NN", X, X, k=10, min_speedup=1)
    yield peers.compare_pca("300 points: PCA", X, n_components=2, min_speedup=1)
    yield peers.compare_lda("300 points: LDA", X, y, min_speedup=1)


def generate_other_benchmarks() -> Iterator[Benchmark]:
    """Shapes that are unlike the assignments'."""
    rng = np.random.default_rng(1)
    X_noise = rng.random((20_000, 20))
    X_planar = rng.random((200_000, 2))
    X_wide = rng.random((600, 8000))
    X_blobs, y_blobs = make_blobs(30_000, 32, centers=200, cluster_std=5, random_state=1)

    yield compare_kmeans_with_sklearn("k-means: 20,000 × 20 noise, k = 10", X_noise, k=10)
    yield compare_kmeans_with_sklearn("k-means: 200,000 × 2 noise, k = 8", X_planar, k=8)
    yield compare_kmeans_with_sklearn("k-means: 600 × 8,000 noise, k = 5", X_wide, k=5)
    yield compare_kmeans_with_sklearn("k-means: 30,000 × 32 blobs, k = 200", X_blobs, k=200)

    for row_count, feature_count in (20_000, 3), (20_000, 100), (4000, 1000):
        X = rng.normal(size=(row_count, feature_count))
        name = f"10-NN: {row_count:,} × {feature_count:,} noise"
        yield peers.compare_neighbors(name, X, queries=X[::2] + 0.1, k=10, min_speedup=1)

    X, y = make_moons(50_000, noise=0.1, random_state=1)
    yield peers.compare_spectral("spectral: 50,000 on two moons", X, y, min_speedup=1)
    yield peers.compare_spectral(
        "spectral: 6,000 × 32 blobs, k = 200", X_blobs[:6000], y_blobs[:6000], min_speedup=1
    )

    yield peers.compare_em("EM: 20,000 × 20 noise, k = 10", X_noise, k=10, min_speedup=1)

    X_train, X_test = np.split(normalize(X_noise[:1500] - 0.5), [1000])
    y_train = X_noise[:1000, :3].argmax(axis=1)
    yield peers.compare_svm_search(
        "SVM search: 1,000 × 20, 3 classes", [(X_train, y_train, X_test)], min_speedup=1
    )

    yield peers.compare_pca("PCA 10: 30,000 × 32", X_blobs, n_components=10, min_speedup=1)
    X_decaying = X_wide * 0.9 ** np.arange(8000).clip(0, 60)  # separates the leading eigenvalues
    yield peers.compare_pca("PCA 10: 600 × 8,000", X_decaying, n_components=10, min_speedup=1)

    yield peers.compare_lda("LDA: 30,000 × 32, 200 classes", X_blobs, y_blobs, min_speedup=1)


def generate_large_benchmarks() -> Iterator[Benchmark]:
    """Ten times the rows: ten copies of each image, with noise."""
    X, _ = load_tiled_data(MNIST_PCA)
    X += np.random.default_rng(2).normal(0, 100, X.shape)
    yield peers.compare_kmeans_from_starts(
        "k-means L2, 2 starts: 700,000 × 50", X, k=10, start_count=2, min_speedup=1
    )
    yield peers.compare_neighbors(
        "1-NN: 14,000 against 560,000", X[:560_000], queries=X[-14_000:], k=1, min_speedup=1
    )
    yield peers.compare_em("EM, 5 iterations: 700,000 × 50", X, k=10, max_iter=5, min_speedup=1)

    X, _ = load_tiled_data("MNIST")
    yield peers.compare_pca("PCA 50: 700,000 × 784 uint8", X, n_components=50, min_speedup=1)

    X, y = load_tiled_data("USPS")
    X = PCA(50).fit_transform(X)
    X += np.random.default_rng(2).normal(0, 0.06, X.shape)
    yield peers.compare_spectral("spectral: USPS ten times, with noise", X, y, min_speedup=1)


def load_tiled_data(name: str, copy_count: int = 10) -> tuple[Array, Array]:
    X, y = load_data(name)
    return np.tile(X, (copy_count, 1)), np.tile(y, copy_count)


GROUPS = {
    "kmeans": generate_kmeans_benchmarks,
    "neighbors": generate_neighbors_benchmarks,
    "svm": generate_svm_benchmarks,
    "spectral": generate_spectral_benchmarks,
    "mixture": generate_mixture_benchmarks,
    "pca": generate_pca_benchmarks,
    "small": generate_small_benchmarks,
    "other": generate_other_benchmarks,
    "large": generate_large_benchmarks,
}
