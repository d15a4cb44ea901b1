"""The views, controlled from Python. test_browser.py controls them in JupyterLab."""

import re
from io import BytesIO

import ipywidgets as ui
import matplotlib.pyplot as plt
import numpy as np
import pytest
from oracles import make_diagonal_blobs
from PIL import Image

from helpers import PCA, GaussianMixture, KMeans, plots, widgets
from helpers.algorithms.pca import pca
from helpers.plots.figures import render_png
from helpers.plots.style import RC_PARAMS

X, y = make_diagonal_blobs([40, 30, 50], gap=2.5)
SHAPE = (3, 4)
PIXELS = np.random.default_rng(0).random((120, 12)) + 0.3 * y[:, None] * np.sin(np.arange(12))
VIEW_FACTORIES = {
    "components": lambda: widgets.components(PIXELS, y),
    "projection": lambda: widgets.projection(X, y, ["$a^", "b", "c"]),
    "reconstruction": lambda: widgets.reconstruction(PIXELS, SHAPE, PCA(5).fit(PIXELS)),
    "centers": lambda: widgets.centers(PIXELS, SHAPE, 4),
    "confusions": lambda: widgets.confusions(PIXELS, SHAPE, y, [None, *np.roll(y, 9)[1:]]),
    "members": lambda: widgets.members(PIXELS, SHAPE, np.array(["c", "b", "a"])[y]),
    "members_hidden": lambda: widgets.members(PIXELS, SHAPE, y, show=False),
    "svm_binary": lambda: widgets.svm(X, y > 0),
    "svm_multiclass": lambda: widgets.svm(X, y),
    "spectral": lambda: widgets.spectral({"a": X, "b": X[::2]}),
    "iterations": lambda: widgets.iterations(X, images=PIXELS.reshape(-1, *SHAPE)),
    "iterations_fitted": lambda: widgets.iterations(X, GaussianMixture(3, "em", 0).fit(X)),
}


def get_trait_range(control):
    """The name of the trait that sets `control`, and its minimum and maximum."""
    if isinstance(control, ui.Checkbox):
        return "value", False, True
    if isinstance(control, ui.Dropdown | ui.SelectionSlider):
        return "index", 0, len(control.options) - 1
    return "value", control.min, control.max


def decode_png(data):
    return np.asarray(Image.open(BytesIO(data)).convert("RGB"), dtype=int)


def set_control(view, control, trait, value):
    """Change a control, assert that no message appears, and return the new PNG data."""
    control.set_trait(trait, value)
    assert view.message.value == "", f"{control.description}: {trait}={value}"
    return view.image.value


def assert_extremes_change_image(view, control):
    trait, minimum, maximum = get_trait_range(control)
    initial_value = getattr(control, trait)
    other_values = sorted({minimum, maximum} - {initial_value})
    assert other_values, control.description
    for value in other_values:
        image_before = view.image.value
        image = set_control(view, control, trait, value)
        # The layout can shift at a first redraw, so compare with the restored setting too.
        image_after = set_control(view, control, trait, initial_value)
        has_changed = image not in (image_before, image_after)
        assert has_changed, f"{control.description}: {trait}={value}"


@pytest.mark.integration
@pytest.mark.parametrize("name", VIEW_FACTORIES)
def test_view_each_enabled_control_changes_image_without_message(name):
    view = VIEW_FACTORIES[name]()
    n_axes = len(view.figure.findobj(plt.Axes))  # colour bars included
    for control in view.controls.values():
        if not control.disabled:
            assert_extremes_change_image(view, control)
    assert len(view.figure.findobj(plt.Axes)) == n_axes
    assert not any(re.fullmatch(r"[-−+\d.,e%]+", ax.get_title()) for ax in view.figure.axes)
    assert not plt.get_fignums()


@pytest.mark.integration
@pytest.mark.parametrize("name", VIEW_FACTORIES)
def test_axis_cache_after_changes_matches_uncached_rendering(name):
    view = VIEW_FACTORIES[name]()
    for control in view.controls.values():
        trait, minimum, maximum = get_trait_range(control)
        midpoint = type(minimum)((minimum + maximum) // 2)
        for value in (maximum, minimum, midpoint, getattr(control, trait)):
            cached = decode_png(set_control(view, control, trait, value))
            view.figure.set_layout_engine("none")
            with plt.rc_context(RC_PARAMS):
                uncached = decode_png(render_png(view.figure, view.figure.dpi))
            # Ticks and spines are blended in a different order.
            assert np.abs(cached - uncached).max() < 100


def test_svm_kernel_enables_only_its_parameters():
    view = widgets.svm(X, y > 0)
    for kernel, expected in [("linear", {"gamma", "degree"}), ("rbf", {"degree"}), ("poly", set())]:
        view.controls["kernel"].value = kernel
        assert {label for label, control in view.controls.items() if control.disabled} == expected
    assert_extremes_change_image(view, view.controls["degree"])


@pytest.mark.parametrize("create_view", [widgets.iterations, widgets.spectral])
def test_view_too_many_clusters_shows_error_and_keeps_image(create_view):
    view = create_view(X[:4])
    image = view.image.value
    view.controls["K"].value = 6
    assert "6 clusters from 4 distinct points" in view.message.value
    assert view.image.value == image
    assert set_control(view, view.controls["K"], "value", 1) != image


@pytest.mark.parametrize("create_view", [widgets.iterations, widgets.spectral])
def test_view_more_than_two_features_raises_value_error(create_view):
    with pytest.raises(ValueError, match="2 features; got 12"):
        create_view(PIXELS)


def test_confusions_initial_cell_is_most_frequent_error():
    view = widgets.confusions(PIXELS[:7], SHAPE, list("aaaabbb"), list("aaabaab"))
    assert view.figure.axes[1].get_title() == "true b, predicted a: 2 images"


def test_confusions_redraws_keep_colorbar_and_matrix_position():
    view = widgets.confusions(PIXELS, SHAPE, y, np.roll(y, 9))
    matrix_ax = view.figure.axes[0]
    (bar_ax,) = matrix_ax.child_axes
    bounds = matrix_ax.bbox.bounds
    for row in [0, 1, 2] * 2:
        set_control(view, view.controls["true"], "index", row)
    assert matrix_ax.child_axes == [bar_ax]
    assert matrix_ax.bbox.bounds == bounds


@pytest.fixture
def montages(monkeypatch):
    """The images of each call of `plots.montage`."""
    calls = []
    montage = plots.montage

    def record_montage(ax, images, *args, **options):
        calls.append(np.asarray(images))
        montage(ax, images, *args, **options)

    monkeypatch.setattr(plots, "montage", record_montage)
    return calls


def sort_by_distance_from_mean(images):
    return sorted(images, key=lambda image: np.sum((image - images.mean(axis=0)) ** 2))


def test_confusions_cell_shows_typical_images_first(montages):
    widgets.confusions(PIXELS, SHAPE, y, np.where(y == 1, 0, y))
    np.testing.assert_array_equal(montages[-1], sort_by_distance_from_mean(PIXELS[y == 1]))


def test_members_pages_show_typical_images_first(montages):
    view = widgets.members(PIXELS, SHAPE, y)
    view.controls["cluster"].value = 2
    first_page = montages[-1]
    view.controls["page"].value = 2
    expected = sort_by_distance_from_mean(PIXELS[y == 2])
    np.testing.assert_array_equal([*first_page, *montages[-1]], expected)


def test_members_show_false_draws_sizes_and_no_image_until_ticked():
    view = widgets.members(PIXELS, SHAPE, y, show=False)
    for show_images in (False, True, False):
        set_control(view, view.controls["show_images"], "value", show_images)
        assert sum(len(ax.images) for ax in view.figure.axes) == (2 if show_images else 0)
        heights = [bar.get_height() for bar in view.figure.axes[1].patches]
        assert heights == ([] if show_images else [40, 30, 50])
    assert view.caption.startswith("The clusters' sizes.")


def test_reconstruction_more_components_fade_residual_on_fixed_scale():
    view = widgets.reconstruction(PIXELS, SHAPE)
    residual_ax = view.figure.axes[1]
    zero_color = plt.colormaps["RdBu_r"](0.5, bytes=True)
    contrasts = []
    for n_components in (1, 8, 12):
        set_control(view, view.controls["components"], "value", n_components)
        pixels = np.asarray(residual_ax.images[0].get_array(), dtype=int)
        contrasts.append(np.abs(pixels[pixels[..., 3] > 0] - zero_color).max())
        assert residual_ax.child_axes[0].get_ylim() == (-np.ptp(PIXELS), np.ptp(PIXELS))
    assert contrasts[0] > contrasts[1] > 5 > contrasts[2]


def test_reconstruction_pca_result_with_other_signs_matches_fitted_pca():
    mean, weights, vectors = pca(PIXELS)
    images = []
    for model in (PCA().fit(PIXELS), (mean, weights, -vectors)):
        view = widgets.reconstruction(PIXELS, SHAPE, model)
        images.append(set_control(view, view.controls["components"], "value", 3))
    assert images[0] == images[1]


def test_reconstruction_fewer_weights_than_vectors_limits_slider():
    mean, weights, vectors = pca(PIXELS[:5])
    view = widgets.reconstruction(PIXELS[:5], SHAPE, (mean, weights[:4], vectors))
    assert view.controls["components"].max == 4


def test_projection_angle_shows_fisher_ratio_along_direction():
    view = widgets.projection(X, y)
    view.controls["angle"].value = 30
    positions = X @ [np.sqrt(3) / 2, 1 / 2]
    within = sum(np.sum(y == label) * positions[y == label].var() for label in range(3))
    between = len(X) * positions.var() - within
    assert view.figure.axes[2].get_title() == f"Fisher's ratio {between / within:.2f}"


def test_player_changing_iteration_is_repeatable_without_refit(monkeypatch):
    view = widgets.iterations(X)
    slider = view.controls["iteration"]
    monkeypatch.setattr(KMeans, "fit", None)
    images = [set_control(view, slider, "value", value) for value in (1, 0, slider.max, 1)]
    assert images[0] == images[3]
    assert len(set(images)) == 3


def test_save_gif_fitted_kmeans_writes_frame_per_iteration(tmp_path):
    model = KMeans(3, init="uniform", n_init=1, random_state=0).fit(X)
    widgets.iterations(X, model).save_gif(tmp_path / "run.gif")
    with Image.open(tmp_path / "run.gif") as gif:
        assert gif.n_frames == len(model.history_) > 2
