"""The view of spectral clustering's graph, spectrum and clusters."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from numpy.typing import ArrayLike
from sklearn.base import clone

from helpers import KMeans, SpectralClustering, plots
from helpers.algorithms.neighborhoods import find_neighborhoods
from helpers.validation import Array, Seed
from helpers.widgets.controls import create_cluster_count_slider, create_dropdown, create_slider
from helpers.widgets.inputs import validate_2d_points
from helpers.widgets.view import View

NEIGHBOR_COUNTS = (1, 2, 3, 5, 7, 10, 15, 20, 30, 50, 80)
BANDWIDTHS = ("local", 0.25, 0.5, 1, 2, 4)
EXTRA_EIGENVALUES = 6  # plotted after those that the clustering uses


def spectral(shapes: ArrayLike | Mapping[str, ArrayLike], k: int = 2, seed: Seed = 0) -> View:
    """The graph, spectrum and `k` clusters of points (n, 2), by neighbour count and bandwidth.

    `shapes` is one set of points, or several by name. A numeric bandwidth is a multiple of the
    median distance to the last neighbour.
    """
    named_shapes = shapes if isinstance(shapes, Mapping) else {"points": shapes}
    points_by_name = {name: validate_2d_points(X) for name, X in named_shapes.items()}

    @cache
    def compute_kmeans_labels(name: str, n_clusters: int) -> Array:
        return KMeans(n_clusters, random_state=seed).fit_predict(points_by_name[name])

    def draw(axes: Any, name: str, n_clusters: int, n_neighbors: int, bandwidth: Any) -> None:
        X = points_by_name[name]
        if bandwidth != "local":
            nodes = find_neighborhoods(X, n_neighbors, n_clusters)
            bandwidth *= nodes.compute_median_distance(n_neighbors)
        model = SpectralClustering(n_clusters, n_neighbors, bandwidth, seed).fit(X)
        extended = clone(model).set_params(extra_vectors=EXTRA_EIGENVALUES, n_init=1)
        eigenvalues = extended.fit(X).eigenvalues_

        graph_ax, spectrum_ax, spectral_ax, kmeans_ax = axes
        plots.graph(graph_ax, X, model.affinity_matrix_, title="graph")
        plots.spectrum(spectrum_ax, eigenvalues, n_clusters, title="spectrum of the Laplacian")
        plots.scatter(spectral_ax, X, model.labels_, title="spectral clustering")
        plots.scatter(kmeans_ax, X, compute_kmeans_labels(name, n_clusters), title="k-means")

    controls = {
        "shape": create_dropdown(points_by_name),
        "K": create_cluster_count_slider(k),
        "neighbours": create_slider(NEIGHBOR_COUNTS, 10, continuous_update=False),
        "bandwidth": create_slider(BANDWIDTHS, "local", continuous_update=False),
    }
    caption = (
        "The graph, its smallest eigenvalues (filled: used), and its clusters beside k-means'."
    )
    return View(caption, draw, controls, columns=2, rows=2, size=(6.5, 5))
