"""Views that play the iterations of k-means and EM."""

import inspect
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import ipywidgets as ui
import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from helpers import PCA, GaussianMixture, KMeans, plots
from helpers.algorithms import kmeans, mixture
from helpers.algorithms.kmeans_runs import draw_initial_means
from helpers.metrics import group_means
from helpers.plots.points import DEFAULT_AXIS_LABELS
from helpers.validation import Array, Seed, validate_matrix
from helpers.widgets.controls import create_cluster_count_slider, create_dropdown
from helpers.widgets.history import MethodFunctions, PlaybackHistory, build_history
from helpers.widgets.inputs import PCAResult, convert_to_pca, validate_2d_points
from helpers.widgets.player import Player

METRICS = ("euclidean", "manhattan", "cosine")
INIT_METHODS = ("k-means++", "random", "uniform")
MAX_SEED = 2**32 - 1
MEAN_IMAGE_ROWS = 3
CENTER_GRID_ASPECT = 2.4  # columns / rows
MIN_ROUNDED_OBJECTIVE = 1e5  # a larger objective is printed without decimals or an exponent


def iterations(
    X: ArrayLike,
    model: KMeans | GaussianMixture | None = None,
    *,
    images: ArrayLike | None = None,
    k: int = 3,
    seed: int = 0,
    axes: Sequence[str] = DEFAULT_AXIS_LABELS,
    run_kmeans: Callable = kmeans.run_kmeans,
    estimate_mixture: Callable = mixture.estimate_mixture,
    compute_log_likelihood: Callable = mixture.compute_log_likelihood,
) -> Player:
    """Play k-means or EM on points (n, 2): a fitted `model`, or a run that the controls configure.

    With `images` (n, h, w), each cluster's mean image is shown too. `axes` are the axis labels.
    Without `model`, the three functions compute the run, and there is a metric control only if
    `run_kmeans` has a `metric` parameter.
    """
    X = validate_2d_points(X)
    functions = MethodFunctions(run_kmeans, estimate_mixture, compute_log_likelihood)
    has_metric = "metric" in inspect.signature(run_kmeans).parameters
    controls = _create_run_controls(k, seed, has_metric) if model is None else {}

    def compute_history(*values: Any) -> PlaybackHistory:
        if model is not None:
            return build_history(model, X)
        settings = dict(zip(controls, values, strict=True))
        metric = settings.get("metric", "euclidean")
        start = _choose_start(X, settings["K"], metric, settings["start"], settings["seed"])
        return functions.compute_history(X, start, settings["method"], metric)

    def draw(subplots: Any, history: PlaybackHistory, iteration: int) -> None:
        n_clusters = len(history.centers[0])
        labels = history.compute_labels(iteration)
        trajectories = history.centers[: iteration + 1]
        points_ax = subplots[0]
        names = None if images is None else [f"class {j + 1}" for j in range(n_clusters)]
        title = f"iteration {iteration}"
        plots.clusters(points_ax, X, labels, trajectories, names=names, axes=axes, title=title)
        points_ax.autoscale_view()
        points_ax.autoscale(False)  # wide ellipses must not change the limits
        if history.mixtures is not None:
            estimate = history.mixtures[iteration]
            plots.ellipses(points_ax, estimate.means, estimate.covariances)
            points_ax.title.set_text(f"{title}: L = {estimate.log_likelihood:,.1f}")
        _plot_objective(subplots[1], history, iteration)
        if images is not None:
            _plot_mean_images(subplots[2], np.asarray(images), labels, n_clusters)

    caption = "The centres with their trails, the Gaussians at two deviations, and the objective."
    width_ratios = [1.3, 1] if images is None else [1.3, 1, 0.45]
    figure_options = {"columns": len(width_ratios), "width_ratios": width_ratios, "size": (8, 3.3)}
    return Player(caption, compute_history, draw, controls, **figure_options)


def _create_run_controls(n_clusters: int, seed: int, has_metric: bool) -> dict[str, Any]:
    controls = {"method": create_dropdown([("k-means", "kmeans"), ("EM, after k-means", "em")])}
    if has_metric:
        controls["metric"] = create_dropdown(METRICS)
    controls["start"] = create_dropdown(INIT_METHODS, "uniform")
    controls["K"] = create_cluster_count_slider(n_clusters)
    controls["seed"] = ui.BoundedIntText(seed, max=MAX_SEED, layout={"width": "200px"})
    return controls


def _choose_start(X: Array, n_clusters: int, metric: str, init: str, seed: int) -> Array:
    """The initial centres (k, 2)."""
    if init == "uniform":
        return draw_initial_means(X, n_clusters, seed)
    model = KMeans(n_clusters, metric, init, n_init=1, random_state=seed).fit(X)
    return model.history_.centers[0]


def _plot_mean_images(ax: Axes, images: Array, labels: Array, n_clusters: int) -> None:
    mean_images = group_means(images.reshape(len(images), -1), labels)
    n_columns = math.ceil(n_clusters / MEAN_IMAGE_ROWS)
    numbers = (np.unique(labels) + 1).tolist()
    plots.montage(ax, mean_images, images.shape[1:], n_columns, labels=numbers, title="averages")


def _plot_objective(ax: Axes, history: PlaybackHistory, iteration: int) -> None:
    objective = history.objectives[iteration]
    value = f"{objective:,.0f}" if abs(objective) >= MIN_ROUNDED_OBJECTIVE else f"{objective:,.6g}"
    title = f"objective = {value}"
    plots.curve(ax, history.objectives, history.objective_name, cursor=iteration, title=title)


def centers(
    X: ArrayLike,
    shape: Sequence[int],
    k: int | KMeans | Mapping[str, KMeans] = 10,
    pca: PCA | PCAResult | None = None,
    seed: Seed = 0,
) -> Player:
    """Play k-means with its centres as images. X holds flat images, or their scores under `pca`.

    `k` is a number of clusters to fit under each metric, a fitted model, or several by name.
    `pca` is a fitted PCA, or the result of the function `pca` if X has the scores on its first
    vectors.
    """
    X = validate_matrix(X)
    reducer = None if pca is None else convert_to_pca(pca, n_components=X.shape[1])
    models: Mapping[str, KMeans]
    if isinstance(k, KMeans):
        models = {k.metric: k}
    elif isinstance(k, Mapping):
        models = k
    else:
        models = {
            metric: KMeans(k, metric, "random", n_init=1, max_iter=1000, random_state=seed).fit(X)
            for metric in METRICS
        }
    histories = {name: build_history(model, X) for name, model in models.items()}

    def get_history(name: str) -> PlaybackHistory:
        return histories[name]

    def draw(axes: Any, history: PlaybackHistory, iteration: int) -> None:
        images_ax, objective_ax = axes
        center_images = history.centers[iteration]
        if reducer is not None:
            center_images = reducer.inverse_transform(center_images)
        n_columns = math.ceil(math.sqrt(CENTER_GRID_ASPECT * len(center_images)))
        plots.montage(images_ax, center_images, shape, n_columns, title=f"iteration {iteration}")
        _plot_objective(objective_ax, history, iteration)

    controls = {"metric": create_dropdown(histories)}
    caption = "The centres as images, and the objective."
    figure_options = {"columns": 2, "width_ratios": [1.6, 1], "size": (8, 2.5)}
    return Player(caption, get_history, draw, controls, **figure_options)
