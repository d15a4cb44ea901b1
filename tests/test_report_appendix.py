"""`--append-source` prints the method functions that a notebook uses."""

import inspect
from cProfile import Profile

import numpy as np
import pytest
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

import helpers
from helpers import features
from helpers.paths import NOTEBOOKS_DIRECTORY
from helpers.report.appendix import METHOD_FUNCTIONS, list_method_functions, render_appendix
from helpers.report.notebook import read_notebook

SPECTRAL_NAMES = ["run_kmeans", "build_affinity", "compute_laplacian", "compute_embedding"]
MIXTURE_NAMES = ["run_kmeans", "estimate_mixture", "compute_log_likelihood", "run_em"]
MAX_LINE_COUNT = 200  # about three PDF pages


def list_function_names(*sources):
    notebook = new_notebook(cells=[new_code_cell(source) for source in sources])
    return [function.__name__ for function in list_method_functions(notebook)]


@pytest.mark.parametrize(
    ("imports", "usage", "expected"),
    [
        ("import helpers", "helpers.KMeans(2).fit(X)", ["run_kmeans"]),
        ("import helpers as h", "h.metrics.purity(y, labels)", ["purity"]),
        ("import helpers.metrics", "helpers.PCA()", ["pca"]),
        ("import helpers.algorithms.pca as module", "module.pca(X)", ["pca"]),
        ("from helpers import KMeans as K", "K(2)", ["run_kmeans"]),
        ("from helpers.algorithms.pca import pca", "pca(X)", ["pca"]),
        ("from helpers.algorithms import spectral", "spectral.build_affinity", ["build_affinity"]),
        ("from helpers import *", "LDA()", ["compute_lda_directions"]),
        ("from helpers.metrics import *", "greedy_labels(y, labels)", ["greedy_labels"]),
        ("from helpers import metrics", "metrics.purity(y, labels)", ["purity"]),
        ("from helpers import GaussianMixture", "fit(GaussianMixture)", MIXTURE_NAMES),
        ("from helpers import SpectralSearch", "models = [SpectralSearch]", SPECTRAL_NAMES),
        ("from helpers import PCA, pca", "f'{PCA(2)} {pca(X)}'", ["pca"]),
        ("", "def fit():\n    from helpers import PCA\n    return PCA()", ["pca"]),
        ("%matplotlib inline\nfrom helpers import PCA", "!ls\nPCA()", ["pca"]),
        ("%%capture\nfrom helpers import PCA", "%%time\nmodel = PCA()", ["pca"]),
        ("from helpers import PCA", "result = %timeit -o -n 3 PCA(2).fit(X)", ["pca"]),
    ],
)
def test_list_method_functions_any_import_form_is_resolved(imports, usage, expected):
    assert list_function_names(imports, usage) == expected


@pytest.mark.parametrize(
    "source",
    [
        "from helpers import KMeans",
        "from helpers import KMeans\n# KMeans(2)\nprint('KMeans(2)')",
        "from sklearn.cluster import KMeans\nimport helpers\nKMeans(2)",
        "from helpers import pca\nmodel.pca(X)",
        "import helpers.missing\nfrom helpers.missing import *\nhelpers.missing.pca(X)",
        "from helpers import datasets\ndatasets.LOADED",
        "%%bash\nfrom helpers import KMeans\nKMeans(2)",
        "from helpers import KMeans\nKMeans(2",
    ],
)
def test_render_appendix_no_method_use_is_empty(source):
    cells = [new_code_cell(source), new_markdown_cell("helpers.KMeans(2)")]
    assert render_appendix(new_notebook(cells=cells)) == ""


def test_render_appendix_estimator_prints_only_its_method_function():
    notebook = new_notebook(cells=[new_code_cell("import helpers\nhelpers.KMeans(2).fit(X)")])
    appendix = BeautifulSoup(render_appendix(notebook), "html.parser")
    [function] = METHOD_FUNCTIONS[helpers.KMeans]
    assert [heading.text for heading in appendix.select("h3")] == ["helpers/algorithms/kmeans.py"]
    assert [tag.text for tag in appendix.select("pre")] == [inspect.getsource(function).rstrip()]


@pytest.mark.parametrize(
    "path", sorted(NOTEBOOKS_DIRECTORY.glob("0*.ipynb")), ids=lambda path: path.stem
)
def test_render_appendix_course_notebook_is_short_and_omits_accelerated_code(path):
    appendix = BeautifulSoup(render_appendix(read_notebook(path)), "html.parser")
    assert 0 < len(appendix.text.splitlines()) < MAX_LINE_COUNT
    assert "_accelerated" not in appendix.text


def test_method_functions_table_covers_every_public_callable():
    public_objects = [getattr(helpers, name) for name in helpers.__all__]
    listed_objects = set(METHOD_FUNCTIONS).union(*METHOD_FUNCTIONS.values())
    assert set(filter(callable, public_objects)) <= listed_objects


@pytest.mark.integration
@pytest.mark.parametrize(
    "estimators",
    [
        [helpers.PCA(2)],
        [helpers.LDA()],
        [helpers.KMeans(2)],
        [helpers.GaussianMixture(2), helpers.GaussianMixture(2, method="kmeans")],
        [helpers.SpectralClustering(2)],
        [helpers.SVMSearch("linear")],
        [features.DigitFeatures((2, 2))],
        [features.FaceFeatures((2, 2))],
    ],
    ids=lambda estimators: type(estimators[0]).__name__,
)
def test_method_functions_table_lists_functions_that_fit_calls(estimators):
    """SpectralSearch is omitted: it fits on other threads, which the profiler does not see."""
    X = np.random.default_rng(0).random((60, 4))
    y = np.arange(60) % 2
    with Profile() as profile:
        for estimator in estimators:
            estimator.fit(X, y)
    called_code = {entry.code for entry in profile.getstats()}
    for function in METHOD_FUNCTIONS[type(estimators[0])]:
        assert inspect.unwrap(function).__code__ in called_code
