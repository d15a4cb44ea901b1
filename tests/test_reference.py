"""Results on the real data: the values of independent implementations, and accuracy targets."""

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer, normalize

from helpers import (
    LDA,
    PCA,
    GaussianMixture,
    KMeans,
    SpectralClustering,
    SpectralSearch,
    SVMSearch,
    metrics,
)
from helpers.features import DigitFeatures, FaceFeatures, half_differences

pytestmark = pytest.mark.integration

FEATURE_EXTRACTORS = {"usps": DigitFeatures, "mnist": DigitFeatures, "pie": FaceFeatures}
MNIST_TEST_START = 60_000  # the row at which MNIST's test set begins
SEEDS = range(5)


def compute_test_accuracy(dataset, rows_per_class, *steps):
    """Fit a pipeline of `steps` to the first rows of each class, and score it on the others."""
    index_in_class = pd.Series(dataset.y).groupby(dataset.y).cumcount().to_numpy()
    is_training = index_in_class < rows_per_class
    pipeline = make_pipeline(*steps).fit(dataset.X[is_training], dataset.y[is_training])
    return pipeline.score(dataset.X[~is_training], dataset.y[~is_training])


def compute_selection_regret(X, y, n_clusters, seed):
    """The accuracy of `SpectralSearch`'s most accurate candidate, minus that of its selection."""
    search = SpectralSearch(n_clusters, random_state=seed).fit(X)
    accuracies = [
        metrics.clustering_accuracy(y, candidate.labels) for candidate in search.candidates_
    ]
    return max(accuracies) - accuracies[search.best_index_]


@pytest.mark.parametrize(
    ("n_components", "expected_inertia", "expected_purity"),
    [(None, 43114.20, 0.8256), (1, 6562.27, 0.7984), (2, 11821.99, 0.8252), (3, 14331.17, 0.8252)],
)
def test_kmeans_on_walking_matches_reference(real, n_components, expected_inertia, expected_purity):
    dataset = real("walking")
    X_pca = PCA(n_components).fit_transform(dataset.X)
    model = KMeans(2, init="random", random_state=0).fit(X_pca)
    assert round(model.inertia_, 2) == expected_inertia
    assert round(metrics.purity(dataset.y, model.labels_), 4) == expected_purity


def test_lda_on_walking_matches_reference(real):
    dataset = real("walking")
    for X in dataset.X, dataset.X[:, ::-1]:
        labels = KMeans(2, random_state=0).fit_predict(LDA().fit_transform(X, dataset.y))
        assert metrics.purity(dataset.y, labels) == 1
    scores = cross_val_score(LDA(), dataset.X, dataset.y, groups=dataset.groups, cv=GroupKFold(5))
    assert scores.mean() == pytest.approx(0.984, abs=0.003)


@pytest.mark.parametrize(
    ("name", "expected_counts"),
    [("walking", {0.8: 27, 0.9: 57}), ("mnist", {0.8: 43, 0.9: 87, 0.95: 154})],
)
def test_pca_dimensions_for_variance_fractions_match_reference(real, name, expected_counts):
    model = PCA(2).fit(real(name).X)
    counts = {fraction: model.dimensions_for(fraction) for fraction in expected_counts}
    assert counts == expected_counts


def test_mixture_on_letters_matches_reference(real):
    X = half_differences(real("letters").images)
    assert X[:3].tolist() == [[592, -2978], [-4378, 2714], [-4887, 2027]]
    kmeans_mixture = GaussianMixture(3, "kmeans", random_state=0).fit(X)
    assert round(kmeans_mixture.kmeans_.inertia_) == 332_423_517
    assert round(kmeans_mixture.kmeans_.history_[-1].distances(X).mean(), 2) == 883.43
    assert round(kmeans_mixture.log_likelihood_, 2) == -5078.39
    em_mixture = GaussianMixture(3, "em", random_state=0).fit(X)
    assert round(em_mixture.log_likelihood_, 2) == -5074.96


@pytest.mark.parametrize(
    ("name", "rows_per_class", "reference_accuracies"),
    [
        ("usps", 10, {"linear": 0.789, "poly": 0.796, "rbf": 0.796}),
        ("usps", 50, {"linear": 0.904, "poly": 0.930, "rbf": 0.924}),
        ("pie", 5, {"linear": 0.9, "poly": 0.9, "rbf": 0.9}),
    ],
)
def test_svm_on_pixels_reaches_reference_accuracy(real, name, rows_per_class, reference_accuracies):
    dataset = real(name)
    for kernel, reference_accuracy in reference_accuracies.items():
        accuracy = compute_test_accuracy(dataset, rows_per_class, Normalizer(), SVMSearch(kernel))
        assert accuracy >= reference_accuracy - 0.02


def test_rbf_svm_on_pie_extends_gamma_downward(real):
    assert compute_test_accuracy(real("pie"), 5, Normalizer(), SVMSearch("rbf")) >= 0.95


@pytest.mark.parametrize(
    ("name", "n_clusters", "reference_nmi"), [("usps", 10, 0.704), ("pie", 68, 0.852)]
)
def test_spectral_clustering_on_pixels_reaches_reference_nmi(real, name, n_clusters, reference_nmi):
    dataset = real(name)
    labels = SpectralClustering(n_clusters, random_state=0).fit_predict(normalize(dataset.X))
    assert metrics.nmi(dataset.y, labels) >= reference_nmi


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "first_row", "min_accuracy"),
    [
        ("usps", 0, 0.990),
        ("mnist", 0, 0.985),
        ("mnist", MNIST_TEST_START, 0.990),
        ("pie", 0, 0.999),
    ],
)
def test_spectral_search_on_descriptors_reaches_target(real, name, first_row, min_accuracy):
    dataset = real(name)
    y = dataset.y[first_row:]
    descriptors = FEATURE_EXTRACTORS[name](dataset.image_shape).fit_transform(dataset.X[first_row:])
    accuracies = []
    for seed in SEEDS:
        search = SpectralSearch(len(dataset.class_names), random_state=seed)
        accuracies.append(metrics.clustering_accuracy(y, search.fit_predict(descriptors)))
    print(f"\n{name}, {len(y):,}: median {np.median(accuracies):.4f}, worst {min(accuracies):.4f}")
    assert np.median(accuracies) >= min_accuracy


@pytest.mark.slow
def test_spectral_search_selection_has_low_mean_regret(real):
    median_regrets = {"pixels": [], "descriptors": []}
    for name, first_row in ("usps", 0), ("pie", 0), ("mnist", MNIST_TEST_START):
        dataset = real(name)
        pixels = dataset.X[first_row:]
        y = dataset.y[first_row:]
        n_clusters = len(dataset.class_names)
        descriptors = FEATURE_EXTRACTORS[name](dataset.image_shape).fit_transform(pixels)
        for representation, X in ("pixels", normalize(pixels)), ("descriptors", descriptors):
            regrets = [compute_selection_regret(X, y, n_clusters, seed) for seed in SEEDS]
            median_regrets[representation].append(np.median(regrets))
            summary = f"median regret {np.median(regrets):.4f}, worst {max(regrets):.4f}"
            print(f"\n{name} {representation}: {summary}", end="")
    print(f"\nmean regret {np.mean(list(median_regrets.values())):.4f}")
    assert np.mean(median_regrets["pixels"]) <= 0.03
    assert np.mean(median_regrets["descriptors"]) <= 0.03


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "min_accuracies"),
    [("usps", {10: 0.92, 50: 0.975, 100: 0.983}), ("pie", {5: 0.985, 10: 0.999, 15: 0.999})],
)
def test_svm_on_descriptors_reaches_target(real, name, min_accuracies):
    dataset = real(name)
    for rows_per_class, min_accuracy in min_accuracies.items():
        extractor = FEATURE_EXTRACTORS[name](dataset.image_shape)
        accuracy = compute_test_accuracy(dataset, rows_per_class, extractor, SVMSearch("rbf"))
        print(f"\n{name} {rows_per_class}: {accuracy:.4f}", end="")
        assert accuracy >= min_accuracy
