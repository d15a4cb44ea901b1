"""scikit-learn's estimator conventions, and results that do not depend on the thread count."""

import pickle
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest
from oracles import make_diagonal_blobs
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator
from threadpoolctl import threadpool_limits

from helpers import LDA, PCA, GaussianMixture, KMeans, SpectralClustering, SpectralSearch, SVMSearch
from helpers.features import DigitFeatures, FaceFeatures

pytestmark = pytest.mark.integration

IMPORT_TIMEOUT_SECONDS = 120
ESTIMATORS = [
    PCA(),
    LDA(),
    *(KMeans(3, metric, random_state=0) for metric in ("euclidean", "manhattan", "cosine")),
    *(GaussianMixture(2, method, random_state=0) for method in ("em", "kmeans")),
    *(SVMSearch(kernel) for kernel in ("linear", "poly", "rbf")),
    SpectralClustering(3, random_state=0),
    SpectralSearch(3, random_state=0, neighbors=(5, 10)),
]


class AnyWidthMixin:
    """Treats each row as an image of height 1, since `check_estimator` varies the feature count."""

    def fit(self, X, y=None):
        with self.override_image_shape(X):
            return super().fit(X, y)

    def transform(self, X):
        with self.override_image_shape(X):
            return super().transform(X)

    @contextmanager
    def override_image_shape(self, X):
        original_shape = self.image_shape
        self.image_shape = (1, np.atleast_1d(np.asarray(X)).shape[-1])
        try:
            yield
        finally:
            self.image_shape = original_shape


class AnyWidthDigitFeatures(AnyWidthMixin, DigitFeatures):
    pass


class AnyWidthFaceFeatures(AnyWidthMixin, FaceFeatures):
    pass


def compute_output(estimator, X, y):
    """Fit, then transform or predict X; after a pickle round trip, if those methods exist."""
    if not hasattr(estimator, "predict") and not hasattr(estimator, "transform"):
        return estimator.fit_predict(X)
    restored = pickle.loads(pickle.dumps(estimator.fit(X, y)))
    if hasattr(restored, "transform"):
        return restored.transform(X)
    return restored.predict(X)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "estimator",
    [*ESTIMATORS, AnyWidthDigitFeatures((1, 1)), AnyWidthFaceFeatures((1, 1))],
    ids=repr,
)
def test_estimator_passes_sklearn_checks(estimator):
    checks = check_estimator(estimator, on_fail=None)
    assert len(checks) > 30
    failed_checks = [check for check in checks if check["status"] == "failed"]
    assert {check["check_name"]: check["exception"] for check in failed_checks} == {}


@pytest.mark.parametrize(
    "estimator", [*ESTIMATORS, DigitFeatures((2, 3)), FaceFeatures((2, 3))], ids=repr
)
def test_estimator_in_pickled_dataframe_pipeline_matches_array_input(estimator):
    X, y = make_diagonal_blobs([20, 20, 20], d=6, gap=4)
    feature_names = list("abcdef")
    dataframe = pd.DataFrame(X, columns=feature_names)
    pipeline = make_pipeline(StandardScaler().set_output(transform="pandas"), clone(estimator))
    expected = compute_output(clone(estimator), StandardScaler().fit_transform(X), y)
    assert np.allclose(compute_output(pipeline, dataframe, y), expected, atol=1e-7)
    assert list(pipeline[-1].feature_names_in_) == feature_names


@pytest.mark.parametrize(
    "estimator", [*ESTIMATORS, DigitFeatures((8, 5)), FaceFeatures((8, 5))], ids=repr
)
def test_estimator_on_one_and_two_threads_gives_identical_output(estimator):
    class_size = 70 if isinstance(estimator, SVMSearch) else 3000
    X, y = make_diagonal_blobs([class_size] * 3, d=40, gap=0.7)
    with threadpool_limits(1):
        expected = compute_output(clone(estimator), X, y)
    with threadpool_limits(2):
        assert np.array_equal(compute_output(clone(estimator), X, y), expected)


def test_import_helpers_loads_no_plotting_or_report_modules():
    command = [sys.executable, "-c", "import sys, helpers; print(*sys.modules)"]
    stdout = subprocess.check_output(command, text=True, timeout=IMPORT_TIMEOUT_SECONDS)
    loaded_modules = set(stdout.split())
    assert "helpers" in loaded_modules
    lazy_modules = {"matplotlib", "ipywidgets", "nbclient", "typst", "helpers.report"}
    assert loaded_modules & lazy_modules == set()
