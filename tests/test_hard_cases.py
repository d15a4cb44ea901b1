"""Inputs on which numerical libraries are known to crash, hang or return wrong results."""

import numpy as np
import pandas as pd
import pytest
from oracles import is_same_partition, make_diagonal_blobs
from sklearn.base import clone
from sklearn.datasets import load_digits

from helpers import (
    LDA,
    PCA,
    GaussianMixture,
    KMeans,
    SpectralClustering,
    SpectralSearch,
    SVMSearch,
    metrics,
    nearest_neighbors,
    pca,
)
from helpers.features import DigitFeatures, FaceFeatures, half_differences

SPECTRAL_CLASSES = [SpectralClustering, SpectralSearch]
CLUSTERER_CLASSES = [KMeans, GaussianMixture, *SPECTRAL_CLASSES]
CLUSTERERS = [clusterer_class(2, random_state=0) for clusterer_class in CLUSTERER_CLASSES]
CLASSIFIERS = [
    LDA(),
    # A search of the default grid runs LIBSVM hundreds of times, too long for a unit test.
    *(
        pytest.param(SVMSearch(kernel), marks=pytest.mark.integration)
        for kernel in ("linear", "poly", "rbf")
    ),
]
ESTIMATORS = [
    *CLUSTERERS,
    KMeans(2, "manhattan", random_state=0),
    KMeans(2, "cosine", random_state=0),
    *CLASSIFIERS,
    PCA(2),
    DigitFeatures((2, 2)),
    FaceFeatures((2, 2)),
]
POINTS_ON_AXES = [[1, 0], [100, 0], [0, 1], [0, 100]]


def make_column(*values):
    return np.array(values, float)[:, None]


def compute_labels(estimator, X, y):
    """Fit a clone of `estimator`, and return the cluster or class of each row of X."""
    model = clone(estimator).fit(X, y)
    return model.labels_ if hasattr(model, "labels_") else model.predict(X)


def compute_output(estimator, X, y):
    """Fit a clone of `estimator`, and return its transform of X or, if it has none, its labels."""
    if hasattr(estimator, "transform"):
        return clone(estimator).fit(X, y).transform(X)
    return compute_labels(estimator, X, y)


def test_kmeans_manhattan_center_is_median():
    model = KMeans(1, "manhattan").fit(make_column(0, 1, 100))
    assert model.cluster_centers_.tolist() == [[1]]


def test_cosine_metric_ignores_vector_norms():
    labels = KMeans(2, "cosine", random_state=0).fit_predict(POINTS_ON_AXES)
    assert is_same_partition([0, 0, 1, 1], labels)
    _, indices = nearest_neighbors(POINTS_ON_AXES, metric="cosine")
    assert indices.ravel().tolist() == [1, 0, 3, 2]


def test_cosine_metric_zero_vector_is_at_distance_one():
    X = [*POINTS_ON_AXES, [0, 0]]
    model = KMeans(2, "cosine", random_state=0).fit(X)
    assert is_same_partition([0, 0, 1, 1], model.labels_[:4])
    assert model.labels_[4] == 0
    assert model.inertia_ == 1
    assert np.isfinite(model.cluster_centers_).all()
    assert np.array_equal(model.predict(X), model.labels_)
    distances, _ = nearest_neighbors(X, k=4, metric="cosine")
    assert distances[4] == pytest.approx([1] * 4)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
def test_clustering_distant_initial_center_leaves_no_empty_cluster(metric):
    X = make_column(0, 1, 10, 11)
    initial_centers = make_column(0, 10, 100)
    assert set(KMeans(3, metric, init=initial_centers).fit_predict(X)) == {0, 1, 2}
    assert GaussianMixture(3, metric=metric, init=initial_centers).fit(X).weights_.min() > 0.2


@pytest.mark.parametrize("clusterer_class", CLUSTERER_CLASSES)
def test_clusterer_too_few_distinct_points_raises_error(clusterer_class):
    with pytest.raises(ValueError, match="2 distinct points"):
        clusterer_class(3).fit(make_column(0, 0, 1, 1))


def test_kmeans_cosine_too_few_distinct_directions_raises_error():
    X = np.outer(np.arange(1, 40) * 0.37, [0.3, 0.7, 1.1])
    with pytest.raises(ValueError, match="1 distinct directions"):
        KMeans(2, "cosine").fit(X)


@pytest.mark.parametrize(("offset", "dtype"), [(1e4, np.float32), (1e9, np.float64)])
def test_pca_large_offset_keeps_eigenvalues(offset, dtype):
    X = np.random.default_rng(0).normal(size=(1000, 2)) * [2, 1]
    _, expected, _ = pca(X)
    _, eigenvalues, _ = pca((X + offset).astype(dtype))
    assert eigenvalues == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(("offset", "dtype"), [(1e4, np.float32), (1e9, np.float64)])
@pytest.mark.parametrize("estimator", [*CLUSTERERS, *CLASSIFIERS], ids=repr)
def test_estimator_large_offset_recovers_classes(estimator, offset, dtype):
    X, y = make_diagonal_blobs([40, 40], gap=10)
    assert is_same_partition(y, compute_labels(estimator, (X + offset).astype(dtype), y))


@pytest.mark.parametrize("dtype", [np.uint8, np.int8, np.int16, bool, np.float16])
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_estimator_narrow_dtype_matches_float64(estimator, dtype):
    values = np.random.default_rng(0).integers(0, 256, (40, 4))
    X = values > 128 if dtype is bool else values.astype(dtype)
    y = values[:, 0] > 128
    expected = compute_output(estimator, X.astype(float), y)
    assert np.allclose(compute_output(estimator, X, y), expected, atol=1e-7)


def test_functions_uint8_input_matches_float64():
    images = np.random.default_rng(0).integers(0, 256, (3000, 5, 6), dtype=np.uint8)
    assert np.array_equal(half_differences(images), half_differences(images.astype(float)))
    X = images.reshape(-1, 30)
    for function in pca, nearest_neighbors:
        for actual, expected in zip(function(X), function(X.astype(float)), strict=True):
            assert np.allclose(actual, expected)


@pytest.mark.parametrize("estimator", [PCA(), LDA()], ids=repr)
def test_components_negated_and_shuffled_data_keep_signs(estimator):
    X, y = make_diagonal_blobs([30, 30], d=5, gap=1)
    order = np.random.default_rng(0).permutation(len(X))
    expected = clone(estimator).fit(X, y).components_
    assert np.allclose(clone(estimator).fit(-X[order], 1 - y[order]).components_, expected)


def test_pca_largest_entry_of_each_component_is_positive():
    X, _ = make_diagonal_blobs([30, 30], d=5, gap=1)
    _, _, vectors = pca(X)
    assert np.all(vectors.max(axis=1) > -vectors.min(axis=1))
    _, _, vectors = pca([[1, -1], [-1, 1], [2, -2]])
    assert vectors[0, 0] > 0  # of entries with equal magnitude, the first


def test_lda_singular_scatter_matrix_separates_classes():
    X = [[0, 0], [0, 1], [1, 0], [1, 1]]
    y = [0, 0, 1, 1]
    model = LDA().fit(X, y)
    assert model.predict(X).tolist() == y
    assert is_same_partition(y, model.transform(X)[:, 0] > 0)


@pytest.mark.parametrize("clusterer", CLUSTERERS, ids=repr)
@pytest.mark.parametrize("scale", [1e-5, 1e6])
def test_clusterer_extreme_scale_recovers_clusters(clusterer, scale):
    X, y = make_diagonal_blobs([50, 50], gap=12)
    X_collinear = X[:, [0, 0]]
    assert is_same_partition(y, clone(clusterer).fit_predict(X * scale))
    assert is_same_partition(y, clone(clusterer).fit_predict(X_collinear * scale))


@pytest.mark.parametrize("method", ["em", "kmeans"])
@pytest.mark.parametrize(
    "outliers", [[[90, 90]], [[90 + i, 90 + 2 * i] for i in range(5)]], ids=["point", "line"]
)
def test_mixture_singular_component_has_finite_likelihood(method, outliers):
    inliers, _ = make_diagonal_blobs([50])
    X = np.vstack([inliers, outliers])
    model = GaussianMixture(2, method, random_state=0).fit(X)
    assert np.isfinite(model.score_samples(X)).all()
    assert np.isfinite(model.bic(X))
    assert is_same_partition(np.arange(len(X)) < len(inliers), model.predict(X))


@pytest.mark.integration
@pytest.mark.parametrize("spectral_class", SPECTRAL_CLASSES)
def test_spectral_rescaled_data_gives_same_partition(spectral_class):
    X, y = load_digits(return_X_y=True)
    model = spectral_class(10, random_state=0)
    labels = clone(model).fit_predict(X * 16)
    assert is_same_partition(labels, clone(model).fit_predict(X / 16))
    assert metrics.nmi(y, labels) > 0.8


@pytest.mark.parametrize("spectral_class", SPECTRAL_CLASSES)
@pytest.mark.parametrize("cluster_sizes", [[40] * 10, [600] + [15] * 9], ids=["equal", "unequal"])
def test_spectral_disconnected_graph_splits_no_component(spectral_class, cluster_sizes):
    X, y = make_diagonal_blobs(cluster_sizes, gap=100)
    assert is_same_partition(y, spectral_class(10, random_state=0).fit_predict(X))
    merged_labels = spectral_class(3, random_state=0).fit_predict(X)
    assert len(set(merged_labels)) == 3
    assert metrics.purity(merged_labels, y) == 1


@pytest.mark.parametrize("clusterer", CLUSTERERS, ids=repr)
@pytest.mark.parametrize("cluster_sizes", [[30, 30], [4, 4], [1, 1]], ids=str)
def test_clusterer_duplicate_rows_recovers_clusters(clusterer, cluster_sizes):
    X, y = make_diagonal_blobs(cluster_sizes)
    labels = clone(clusterer).fit_predict(X.repeat(20, axis=0))
    assert is_same_partition(y.repeat(20), labels)


def test_svm_poly_large_offset_converges_only_with_default_grid():
    y = np.arange(60) % 2
    noise = np.random.default_rng(0).normal(0, 0.1, (60, 2))
    X = np.column_stack([1 + y, np.full(60, 99999)]) + noise
    assert SVMSearch("poly").fit(X, y).score(X, y) == 1
    with pytest.raises(ValueError, match="converged for no setting"):
        SVMSearch("poly", {"gamma": [1], "degree": [3, 4]}).fit(X, y)


def test_svm_small_classes_reduce_fold_count():
    assert SVMSearch("rbf").fit(*make_diagonal_blobs([3, 3])).n_splits_ == 3


def test_svm_single_sample_class_raises_error():
    with pytest.raises(ValueError, match="Class rare has 1 sample"):
        SVMSearch("rbf").fit(np.eye(4), ["a", "a", "a", "rare"])


@pytest.mark.filterwarnings("ignore:A column-vector y")
@pytest.mark.parametrize("classifier", CLASSIFIERS, ids=repr)
@pytest.mark.parametrize("classes", [["z", "a", "m"], [-5, 1000, -1]], ids=["str", "int"])
def test_classifier_any_label_container_predicts_original_labels(classifier, classes):
    X, class_indices = make_diagonal_blobs([10, 10, 10])
    y = np.array(classes)[class_indices]
    for container in y, y[:, None], pd.Series(y), pd.Categorical(y):
        assert clone(classifier).fit(X, container).predict(X).tolist() == y.tolist()


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
@pytest.mark.parametrize(
    ("value", "value_text"), [(np.nan, "NaN"), (-np.inf, "infinity"), (1e200, "1e")]
)
def test_estimator_invalid_value_raises_error_with_its_index(estimator, value, value_text):
    X, y = make_diagonal_blobs([10, 10], d=4)
    X[7, 2] = value
    with pytest.raises(ValueError, match=f"{value_text}.* at row 7, column 2"):
        clone(estimator).fit(X, y)


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_estimator_empty_input_raises_error(estimator):
    with pytest.raises(ValueError, match="0 sample"):
        clone(estimator).fit(np.empty((0, 4)), np.empty(0, int))


@pytest.mark.parametrize("classifier", CLASSIFIERS, ids=repr)
def test_classifier_wrong_label_count_raises_error(classifier):
    X, y = make_diagonal_blobs([5, 5])
    with pytest.raises(ValueError, match="9 labels for 10 samples"):
        clone(classifier).fit(X, y[1:])


def test_metric_wrong_label_count_raises_error():
    y = np.arange(10) % 2
    with pytest.raises(ValueError, match="9 labels for 10 samples"):
        metrics.purity(y, y[1:])


def test_metric_missing_label_raises_error_with_its_index():
    with pytest.raises(ValueError, match="None or infinity at row 1"):
        metrics.nmi(["a", None], [0, 1])


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_estimator_does_not_modify_inputs(estimator):
    X, y = make_diagonal_blobs([20, 20], d=4)
    X_original = X.copy()
    y_original = y.copy()
    expected = compute_output(estimator, X, y)
    assert np.array_equal(X, X_original)
    assert np.array_equal(y, y_original)
    X.flags.writeable = False
    assert np.array_equal(compute_output(estimator, X, y), expected)
    assert np.array_equal(compute_output(estimator, np.asfortranarray(X), y), expected)
