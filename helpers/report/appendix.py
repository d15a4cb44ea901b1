"""The appendix of `--append-source`: the source of the method functions that a notebook uses."""

import inspect
import textwrap
from collections.abc import Callable
from itertools import groupby

from nbformat import NotebookNode

from helpers import GaussianMixture, features, metrics
from helpers.algorithms import kmeans, lda, mixture, neighbors, pca, spectral, spectral_search, svm
from helpers.report.document import render_listing
from helpers.report.usage import find_used_objects

SPECTRAL_FUNCTIONS: list[Callable] = [
    spectral.build_affinity,
    spectral.compute_laplacian,
    spectral.compute_embedding,
    kmeans.run_kmeans,
]
# Each public class or function, and the functions that state its method, in printing order.
METHOD_FUNCTIONS: dict[Callable, list[Callable]] = {
    pca.PCA: [pca.pca],
    lda.LDA: [lda.compute_lda_directions],
    kmeans.KMeans: [kmeans.run_kmeans],
    GaussianMixture: [
        mixture.estimate_mixture,
        mixture.compute_log_likelihood,
        mixture.run_em,
        kmeans.run_kmeans,
    ],
    spectral.SpectralClustering: SPECTRAL_FUNCTIONS,
    spectral_search.SpectralSearch: SPECTRAL_FUNCTIONS,
    svm.SVMSearch: [svm.compute_kernel, svm.cross_validate],
    neighbors.nearest_neighbors: [neighbors.nearest_neighbors],
    metrics.purity: [metrics.purity],
    metrics.greedy_labels: [metrics.greedy_labels],
    features.half_differences: [features.half_differences],
    features.DigitFeatures: [features.DigitFeatures._compute_features],
    features.FaceFeatures: [features.FaceFeatures._preprocess_images],
}


def list_method_functions(notebook: NotebookNode) -> list[Callable]:
    """The method functions that `notebook` refers to, directly or through an estimator."""
    used_objects = {value for value in find_used_objects(notebook) if callable(value)}
    for public_object, functions in METHOD_FUNCTIONS.items():
        if public_object in used_objects:
            used_objects.update(functions)
    all_functions = [function for functions in METHOD_FUNCTIONS.values() for function in functions]
    return [function for function in dict.fromkeys(all_functions) if function in used_objects]


def render_appendix(notebook: NotebookNode) -> str:
    """The appendix as HTML, with one section for each module; empty if no method is used."""
    sections = []
    functions = list_method_functions(notebook)
    for module_name, module_functions in groupby(functions, lambda function: function.__module__):
        sections.append(f"<h3>{module_name.replace('.', '/')}.py</h3>")
        for function in module_functions:
            source = textwrap.dedent(inspect.getsource(function))
            class_name = function.__qualname__.rpartition(".")[0]
            if class_name:
                source = f"# A method of {class_name}\n{source}"
            sections.append(render_listing(source, "python"))
    if not sections:
        return ""
    return "<h2>Appendix: source code</h2>" + "".join(sections)
