"""The artists that each function of `plots` draws, against independently computed values."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from matplotlib import colormaps
from matplotlib.colors import to_hex
from numpy.testing import assert_allclose, assert_array_equal
from oracles import make_diagonal_blobs
from scipy import sparse

from helpers import SVMSearch, plots
from helpers.plots.figures import create_figure
from helpers.plots.style import PALETTE

COLORS = [color.lower() for color in PALETTE]
ABC = ["a", "b", "c"]
# The labels of two points at x = 0 and two at x = 1; the names; the expected name at each x.
LABEL_CASES = [
    ([0, 0, 2, 2], ABC, ["a", "c"]),
    ([1.0, 1.0, 2.0, 2.0], ABC, ["b", "c"]),
    ([0, 0, 2, 2], ["a", "c"], ["a", "c"]),
    ([2, 2, 1, 1], ["a", "b"], ["b", "a"]),
    ([-1, -1, 1, 1], ["a", "b"], ["a", "b"]),
    (["c", "c", "a", "a"], ABC, ["c", "a"]),
    (["a", "a", "b", "b"], ["b", "a"], ["a", "b"]),
    ([30, 30, 10, 10], ["10", "20", "30"], ["30", "10"]),
]


@pytest.fixture
def ax():
    with create_figure() as (_, axes):
        yield axes


def get_texts(artists):
    return [artist.get_text() for artist in artists]


def get_labels(ax):
    return ax.get_xlabel(), ax.get_ylabel(), ax.get_title()


def get_line_colors(ax):
    return [to_hex(line.get_color()) for line in ax.lines]


def get_legend_colors(ax):
    legend = ax.get_legend()
    entries = zip(legend.get_texts(), legend.legend_handles, strict=True)
    return {text.get_text(): to_hex(handle.get_color()) for text, handle in entries}


def get_point_colors(ax):
    """The colour of the points at each x."""
    return {x: to_hex(line.get_color()) for line in ax.lines for x in line.get_xdata()}


def get_outlined_cells(ax):
    """The (row, column) at the centre of each rectangle."""
    return [tuple(patch.get_center()[::-1]) for patch in ax.patches]


def get_pixels(ax):
    return np.asarray(ax.images[0].get_array())


def get_colorbar(ax):
    (bar_ax,) = ax.child_axes
    return bar_ax


def sort_rows(points):
    return sorted(np.asarray(points).tolist())


# curve, variance_curve, spectrum, histograms, bars


def test_curve_single_series_plots_values_against_index(ax):
    plots.curve(ax, [5, 3, 2], "SSE", title="Title")
    assert ax.lines[0].get_xydata().tolist() == [[0, 5], [1, 3], [2, 2]]
    assert get_labels(ax) == ("iteration", "SSE", "Title")
    assert ax.get_legend() is None
    assert all(tick == round(tick) for tick in ax.get_xticks())


def test_curve_named_series_match_legend(ax):
    plots.curve(ax, {"a": [1, 2], "b": [4, 3]}, "score", "size", [10, 100], log=True)
    assert ax.lines[0].get_xydata().tolist() == [[10, 1], [100, 2]]
    assert ax.lines[1].get_xydata().tolist() == [[10, 4], [100, 3]]
    assert get_line_colors(ax) == COLORS[:2]
    assert get_legend_colors(ax) == {"a": COLORS[0], "b": COLORS[1]}
    assert ax.get_xscale() == "log"


def test_curve_cursor_at_zero_draws_vertical_line(ax):
    plots.curve(ax, [5, 3], "SSE", cursor=0)
    assert list(ax.lines[1].get_xdata()) == [0, 0]


@pytest.mark.parametrize(("length", "expected"), [(40, "o"), (41, "")])
def test_curve_long_series_has_no_markers(ax, length, expected):
    plots.curve(ax, np.arange(length), "SSE")
    assert ax.lines[0].get_marker() == expected


def test_variance_curve_eigenvalues_give_cumulative_fractions(ax):
    plots.variance_curve(ax, [5, 3, 1, 1], marks=[1, 3])
    assert_allclose(ax.lines[0].get_xydata(), [[1, 0.5], [2, 0.8], [3, 0.9], [4, 1]])
    markers = [line.get_xydata()[0] for line in ax.lines if len(line.get_xdata()) == 1]
    assert_allclose(markers, [[1, 0.5], [3, 0.9]])
    assert get_texts(ax.texts) == ["1: 50.0%", "3: 90.0%"]
    assert ax.get_xscale() == "log"
    assert ax.get_ylim() == (0, 1.08)


def test_variance_curve_zero_variance_plots_zeros(ax):
    plots.variance_curve(ax, [0, 0])
    assert ax.lines[0].get_ydata().tolist() == [0, 0]


def test_spectrum_used_eigenvalues_are_filled(ax):
    plots.spectrum(ax, [0, 0.1, 0.7], n_used=2, title="Title")
    hollow, filled = ax.lines
    assert hollow.get_xydata().tolist() == [[1, 0], [2, 0.1], [3, 0.7]]
    assert filled.get_xydata().tolist() == [[1, 0], [2, 0.1]]
    assert to_hex(hollow.get_markerfacecolor()) == "#ffffff"
    assert to_hex(filled.get_markerfacecolor()) == COLORS[0]
    assert get_labels(ax) == ("rank", "eigenvalue", "Title")


def test_histograms_two_classes_share_bins(ax):
    values = [0, 0.5, 7.5, 7.5, 7.5, 20.5, 40]  # the 40 bins have width 1
    plots.histograms(ax, values, [0, 0, 0, 0, 0, 1, 1], None, "x")
    expected_counts = [{0: 2, 7: 3}, {20: 1, 39: 1}]
    for polygon, expected in zip(ax.collections, expected_counts, strict=True):
        path = polygon.get_paths()[0]
        for bin_index in range(40):
            heights = [(bin_index + 0.5, height + 0.5) for height in range(5)]
            assert path.contains_points(heights).sum() == expected.get(bin_index, 0)
    assert get_labels(ax) == ("x", "samples", "")


@pytest.mark.parametrize(("labels", "names", "expected"), LABEL_CASES)
def test_histograms_any_labels_colors_match_legend(ax, labels, names, expected):
    plots.histograms(ax, [0, 0, 1, 1], labels, names, "x")
    assert len(ax.collections) == 2
    for polygon in ax.collections:
        vertices = polygon.get_paths()[0].vertices
        peak_x = round(vertices[vertices[:, 1].argmax(), 0])
        assert to_hex(polygon.get_facecolor()[0]) == get_legend_colors(ax)[expected[peak_x]]


def test_bars_values_are_ordered_from_top(ax):
    plots.bars(ax, ABC, [0.5, 0.126, 2], "score", digits=2)
    assert [bar.get_width() for bar in ax.patches] == [0.5, 0.126, 2]
    assert_allclose([bar.get_center()[1] for bar in ax.patches], ax.get_yticks(), atol=1e-12)
    assert get_texts(ax.get_yticklabels()) == ABC
    assert get_texts(ax.texts) == ["0.50", "0.13", "2.00"]
    assert ax.yaxis_inverted()
    assert ax.get_xlabel() == "score"


# montage, edges


def get_tile(ax, row, column):
    """The RGBA pixels of one 2 × 3 image of an unlabelled montage, where gaps are 1 pixel wide."""
    top = 3 * row + 1
    left = 4 * column
    return get_pixels(ax)[top : top + 2, left : left + 3]


def test_montage_flat_images_fill_rows_each_at_full_contrast(ax):
    images = np.random.default_rng(0).random((3, 6)) * [[1], [10], [100]]
    plots.montage(ax, images, (2, 3), columns=2, title="Title")
    for image, (row, column) in zip(images, [(0, 0), (0, 1), (1, 0)], strict=True):
        expected = 255 * (image - image.min()) / np.ptp(image)
        assert_allclose(get_tile(ax, row, column)[..., 0], expected.reshape(2, 3), atol=2)
    assert np.count_nonzero(get_pixels(ax)[..., 3]) == images.size  # the rest is transparent
    assert ax.get_xlim() == (-0.5, 7.5)
    assert ax.get_ylim() == (5.5, -0.5)
    assert ax.get_title() == "Title"
    assert not ax.axison


@pytest.mark.parametrize("limits", [(0, 10), np.array([0, 10])], ids=["tuple", "array"])
def test_montage_limits_fix_and_clip_gray_scale(ax, limits):
    plots.montage(ax, [[[-5, 0, 2], [5, 10, 20]]], columns=1, limits=limits)
    assert_allclose(get_tile(ax, 0, 0)[..., 0], [[0, 0, 51], [128, 255, 255]], atol=1)


def test_montage_signed_image_is_centered_on_zero(ax):
    plots.montage(ax, [[[-2, 0, 4], [0, 0, 0]]], columns=1, signed=True)
    expected = colormaps["RdBu_r"]([0.25, 0.5, 1.0], bytes=True)
    assert_array_equal(get_tile(ax, 0, 0)[0], expected)


def test_montage_signed_images_share_scale_of_colorbar(ax):
    images = [np.full((2, 3), -4), np.full((2, 3), 2)]
    plots.montage(ax, images, columns=2, signed=True, colorbar_label="weight")
    expected = colormaps["RdBu_r"]([0.0, 0.75], bytes=True)
    assert_array_equal([get_tile(ax, 0, column)[0, 0] for column in (0, 1)], expected)
    assert get_colorbar(ax).get_ylim() == (-4, 4)
    assert get_colorbar(ax).get_ylabel() == "weight"


@pytest.mark.parametrize("limits", [(-4, 4), (-1, 4)])
def test_montage_signed_limits_fix_symmetric_scale(ax, limits):
    plots.montage(ax, [[[-2, 0, 9], [0, 0, 0]]], columns=1, signed=True, limits=limits)
    expected = colormaps["RdBu_r"]([0.25, 0.5, 1.0], bytes=True)
    assert_array_equal(get_tile(ax, 0, 0)[0], expected)
    assert get_colorbar(ax).get_ylim() == (-4, 4)


def test_montage_signed_zero_image_is_white(ax):
    plots.montage(ax, np.zeros((1, 2, 3)), columns=1, signed=True)
    assert (get_tile(ax, 0, 0) == colormaps["RdBu_r"](0.5, bytes=True)).all()


@pytest.mark.parametrize("options", [{}, {"signed": True, "colorbar": False}])
def test_montage_gray_or_colorbar_false_has_no_colorbar(ax, options):
    plots.montage(ax, np.ones((1, 2, 3)), **options)
    assert not ax.child_axes


@pytest.mark.parametrize("n_features", [2, 13, 500])
def test_montage_one_row_image_is_a_strip_of_fixed_aspect(ax, n_features):
    plots.montage(ax, [np.arange(n_features)], (1, n_features), columns=1)
    is_opaque = get_pixels(ax)[..., 3] > 0
    height = is_opaque[:, 0].sum() * ax.get_aspect()
    assert is_opaque[-1].sum() == n_features
    assert n_features / height == pytest.approx(3)


def test_montage_constant_image_is_black(ax):
    plots.montage(ax, np.full((1, 2, 3), 7), columns=1)
    assert (get_tile(ax, 0, 0) == [0, 0, 0, 255]).all()


def test_montage_no_images_keeps_grid_size(ax):
    plots.montage(ax, np.empty((0, 6)), (2, 3), columns=5, rows=2)
    assert_array_equal(get_pixels(ax), np.zeros((6, 20, 4)))


def test_montage_labels_are_adjacent_to_their_images(ax):
    plots.montage(ax, np.ones((3, 5, 5)), columns=2, labels=ABC, row_labels=["top", "bottom"])
    is_opaque = get_pixels(ax)[..., 3] > 0
    image_rows = np.flatnonzero(is_opaque[:, 0]).reshape(2, 5)
    left, right = np.flatnonzero(is_opaque.any(axis=0)).reshape(2, 5).mean(axis=1)
    upper, lower = image_rows[:, 0] - 0.5
    positions = {text.get_text(): text.get_position() for text in ax.texts}
    assert [positions[name] for name in ABC] == [(left, upper), (right, upper), (left, lower)]
    for name, rows in zip(["top", "bottom"], image_rows, strict=True):
        x, y = positions[name]
        assert x < 0
        assert y == pytest.approx(rows.mean(), abs=0.5)


def test_edges_segments_have_bin_direction_and_length(ax):
    histograms = np.zeros((2, 2, 4))
    histograms[0, 1, 0] = 2  # the upper right cell, pointing right
    histograms[1, 0, 1] = 1  # the lower left cell, pointing down
    image = np.arange(16).reshape(4, 4)
    plots.edges(ax, image, histograms)
    segments = [ends for ends in ax.collections[0].get_segments() if not np.allclose(*ends)]
    assert_allclose(segments, [[[1.5, 0.5], [2.1, 0.5]], [[0.5, 1.5], [0.5, 1.8]]])
    assert_array_equal(get_pixels(ax), image)
    assert ax.get_xlim() == (0, 2)
    assert ax.get_ylim() == (2, 0)


def test_edges_zero_histograms_give_zero_lengths(ax):
    plots.edges(ax, np.zeros((4, 4)), np.zeros((1, 1, 3)))
    assert_array_equal(ax.collections[0].get_segments(), np.full((3, 2, 2), 0.5))


# scatter, solid, clusters, ellipses, graph, boundary


def test_scatter_labeled_points_are_grouped_by_class(ax):
    X, y = make_diagonal_blobs([5, 7])
    plots.scatter(ax, X, y, axes=("u", "v"), title="Title")
    assert get_line_colors(ax) == COLORS[:2]
    for label, line in enumerate(ax.lines):
        assert sort_rows(line.get_xydata()) == sort_rows(X[y == label])
    assert get_labels(ax) == ("u", "v", "Title")
    assert ax.get_legend() is None


def test_scatter_large_unlabeled_set_is_subsampled_in_gray(ax):
    X = np.arange(12_000).reshape(-1, 2)
    plots.scatter(ax, X)
    x_values = ax.lines[0].get_xdata()
    assert len(set(x_values)) == 5000
    assert set(x_values) <= set(X[:, 0])
    assert x_values.max() > X[5000, 0]
    assert get_line_colors(ax) == ["#595959"]


def test_scatter_no_points_draws_labeled_empty_axes(ax):
    plots.scatter(ax, np.empty((0, 2)), title="Title")
    assert not ax.lines
    assert get_labels(ax) == ("x₁", "x₂", "Title")


@pytest.mark.parametrize(("labels", "names", "expected"), LABEL_CASES)
def test_scatter_any_labels_colors_match_legend(ax, labels, names, expected):
    plots.scatter(ax, [[0, 0], [0, 1], [1, 0], [1, 1]], labels, names)
    assert get_point_colors(ax) == {x: get_legend_colors(ax)[expected[x]] for x in (0, 1)}


def test_scatter_absent_class_does_not_shift_colors(ax):
    plots.scatter(ax, [[0, 0], [1, 1]], [0, 2])
    assert get_point_colors(ax) == {0: COLORS[0], 1: COLORS[2]}


@pytest.mark.parametrize("other_labels", [[0], [0, 5], [-1, 30], list(range(12))])
def test_scatter_label_above_palette_size_keeps_its_color(ax, other_labels):
    labels = [12, *other_labels]
    plots.scatter(ax, np.column_stack([labels, labels]), labels)
    assert get_point_colors(ax)[12] == COLORS[2]


@pytest.mark.parametrize("labels", [[10, 20], [0.2, 0.7], ["a", "b"]])
def test_scatter_labels_without_own_colors_are_colored_by_rank(ax, labels):
    plots.scatter(ax, [[0, 0], [1, 1]], labels)
    assert get_point_colors(ax) == {0: COLORS[0], 1: COLORS[1]}


def test_scatter_more_names_than_colors_omits_legend(ax):
    plots.scatter(ax, [[0, 0], [1, 1]], [0, 10], list("abcdefghijk"))
    assert ax.get_legend() is None


def test_scatter_unmatched_names_raise_value_error(ax):
    with pytest.raises(ValueError, match="2 distinct labels to 3 names"):
        plots.scatter(ax, [[0, 0], [1, 1]], [10, 20], ABC)


def test_solid_replaces_subplot_with_3d_axes():
    with create_figure(columns=2) as (figure, axes):
        ax_3d = plots.solid(axes[1])
        plots.scatter(ax_3d, [[1, 2, 3]], axes=("u", "v", "w"))
    assert figure.axes == [axes[0], ax_3d]
    assert ax_3d.get_subplotspec().colspan == range(1, 2)
    assert np.ravel(ax_3d.lines[0].get_data_3d()).tolist() == [1, 2, 3]
    assert ax_3d.get_zlabel() == "w"


def test_clusters_points_have_color_of_their_center(ax):
    plots.clusters(ax, [[0, 0], [1, 1]], [0, 12], np.zeros((13, 2)))
    center_colors = [to_hex(color) for color in ax.collections[0].get_facecolor()]
    assert get_point_colors(ax) == {0: center_colors[0], 1: center_colors[12]}


def test_clusters_trajectories_end_at_marked_centers(ax):
    trajectories = np.arange(12).reshape(3, 2, 2)
    plots.clusters(ax, [[0, 0], [1, 1]], [0, 1], trajectories, title="Title")
    assert_array_equal(ax.collections[0].get_offsets(), trajectories[-1])
    first, second = ax.lines[2:]
    assert_array_equal(first.get_xydata(), trajectories[:, 0])
    assert_array_equal(second.get_xydata(), trajectories[:, 1])
    assert ax.get_title() == "Title"


def test_ellipses_outlines_are_at_two_standard_deviations(ax):
    means = np.array([[1, -2], [5, 5]])
    covariances = np.array([[[5, 4], [4, 5]], [[4, 0], [0, 0.25]]])
    eigenvalues = [(1, 9), (0.25, 4)]
    plots.ellipses(ax, means, covariances)
    assert get_line_colors(ax) == COLORS[:2]
    for index, line in enumerate(ax.lines):
        offsets = line.get_xydata() - means[index]
        squared_mahalanobis = (offsets @ np.linalg.inv(covariances[index]) * offsets).sum(axis=1)
        assert_allclose(squared_mahalanobis, 4)
        radii = np.linalg.norm(offsets, axis=1)
        assert_allclose([radii.min(), radii.max()], 2 * np.sqrt(eigenvalues[index]), rtol=0.01)
        assert_allclose(offsets[0], offsets[-1], atol=1e-12)


def test_ellipses_dashed_outline_is_black(ax):
    plots.ellipses(ax, [[0, 0]], [np.eye(2)], dashed=True)
    assert ax.lines[0].get_linestyle() == "--"
    assert get_line_colors(ax) == ["#000000"]


def test_ellipses_singular_covariance_gives_line_segment(ax):
    plots.ellipses(ax, [[0, 0]], [[[1, 1], [1, 1 - 1e-15]]])
    x, y = ax.lines[0].get_xydata().T
    assert_allclose(x, y, atol=1e-6)
    assert x.max() == pytest.approx(2, rel=0.01)


def get_edge_opacities(ax):
    """The opacity of each edge, by the x of its two ends."""
    return [
        ((start, end), line.get_alpha())
        for line in ax.lines[:-1]
        for start, end, _ in line.get_xdata().reshape(-1, 3)
    ]


@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_array], ids=["dense", "sparse"])
def test_graph_edges_are_drawn_once_with_opacity_by_weight(ax, convert):
    X = np.array([[0, 5], [1, 7], [2, 6], [3, 9]])
    upper_triangle = np.diag([8, 0.08, 3], k=1)
    plots.graph(ax, X, convert(upper_triangle + upper_triangle.T))
    assert get_edge_opacities(ax) == [((1, 2), 0.07), ((2, 3), 0.45), ((0, 1), 0.9)]
    assert_array_equal(ax.lines[-1].get_xydata(), X)


def test_graph_colorbar_gives_each_edge_its_opacity(ax):
    upper_triangle = np.diag([8, 0.08, 3], k=1)
    plots.graph(ax, np.arange(8).reshape(4, 2) / 2, upper_triangle + upper_triangle.T)
    mesh = get_colorbar(ax).collections[-1]
    for (start, end), opacity in get_edge_opacities(ax):
        relative_weight = upper_triangle[int(start), int(end)] / 8
        assert mesh.to_rgba(relative_weight)[3] == opacity
    assert get_colorbar(ax).get_ylabel() == "edge weight / largest"


def test_graph_no_edges_draws_only_points(ax):
    plots.graph(ax, np.eye(2), sparse.csr_array((2, 2)))
    assert get_edge_opacities(ax) == []
    assert_array_equal(ax.lines[-1].get_xydata(), np.eye(2))


def test_boundary_two_classes_draws_margins_and_support_vectors(ax):
    X = np.array([[-3, 0], [-2, -1], [-2, 1], [2, -1], [2, 1], [3, 0]])
    y = np.array([0, 0, 0, 1, 1, 1])  # the maximum-margin function is x₁ / 2
    model = SVMSearch("linear", {"C": [1000]}, cv=2).fit(X, y)
    plots.boundary(ax, model, X, y, title="Title")
    regions, contours = ax.collections
    for path, expected_x in zip(contours.get_paths(), [-2, 0, 2], strict=True):
        assert_allclose(path.vertices[:, 0], expected_x, atol=0.01)
    assert [dashes is not None for _, dashes in contours.get_linestyle()] == [True, False, True]
    for label, path in enumerate(regions.get_paths()):
        assert_array_equal(path.contains_points(X), y == label)
    assert_array_equal(ax.lines[-1].get_xydata(), X[model.support_])
    assert_allclose(ax.get_xlim(), (-3.48, 3.48))
    assert_allclose(ax.get_ylim(), (-1.16, 1.16))
    assert ax.get_title() == "Title"


def test_boundary_three_classes_regions_match_predictions(ax):
    X, y = make_diagonal_blobs([10, 10, 10], gap=4)
    X *= [1, -3]
    model = SVMSearch("linear", {"C": [1]}, cv=2).fit(X, y)
    plots.boundary(ax, model, X, y)
    mesh = ax.collections[0]
    corners = np.asarray(mesh.get_coordinates())
    cell_centers = (corners[:-1, :-1] + corners[1:, 1:]) / 2
    predicted = model.predict(cell_centers.reshape(-1, 2))
    cell_colors = mesh.to_rgba(mesh.get_array()).reshape(-1, 4)
    for label in range(3):
        colors = np.unique(cell_colors[predicted == label], axis=0)
        assert [to_hex(color) for color in colors] == [COLORS[label]]


def test_boundary_absent_class_colors_match_legend(ax):
    X, y = make_diagonal_blobs([10, 10])
    plots.boundary(ax, SVMSearch("linear").fit(X, 2 * y), X, 2 * y, names=ABC)
    expected = [get_legend_colors(ax)[name] for name in "ac"]
    assert [to_hex(color) for color in ax.collections[0].get_facecolor()] == expected
    assert get_line_colors(ax)[:2] == expected


# heat_map, confusion_matrix, search_map


def test_heat_map_counts_are_printed_in_their_cells(ax):
    counts = [[100, 0, 4], [25, 49, 0]]
    plots.heat_map(ax, counts, ["p", "q"], ABC, "y", "x", marks=[(0, 2)], title="Title")
    assert_array_equal(get_pixels(ax), counts)
    assert_allclose(ax.images[0].norm([0, 25, 100]), [0, 0.5, 1])
    cells = {text.get_position(): (text.get_text(), text.get_color()) for text in ax.texts}
    assert cells == {
        (0, 0): ("100", "white"),
        (1, 0): ("", "black"),
        (2, 0): ("4", "black"),
        (0, 1): ("25", "black"),
        (1, 1): ("49", "white"),
        (2, 1): ("", "black"),
    }
    assert get_outlined_cells(ax) == [(0, 2)]
    assert get_texts(ax.get_yticklabels()) == ["p", "q"]
    assert get_texts(ax.get_xticklabels()) == ABC
    assert get_labels(ax) == ("x", "y", "Title")


def test_heat_map_scores_have_two_decimals_and_dash_for_nan(ax):
    plots.heat_map(ax, [[0.5, np.nan, 0.987]], ["p"], ABC, "y", "x")
    assert get_texts(ax.texts) == ["0.50", "–", "0.99"]
    assert ax.images[0].get_clim() == (0.5, 0.99)


@pytest.mark.parametrize("numbers", [True, False])
def test_heat_map_large_matrix_has_colorbar_and_no_numbers(ax, numbers):
    names = [f"class {index}" for index in range(30)]
    plots.heat_map(ax, np.eye(30, dtype=int), names, names, "y", "x", numbers=numbers)
    assert not ax.texts
    assert get_colorbar(ax).get_ylim() == (0, 1)
    assert ax.get_xticks().tolist() == list(range(0, 30, 3))
    assert get_texts(ax.get_xticklabels()) == names[::3]
    assert ax.get_xticklabels()[0].get_rotation() == 90


def get_cell_colors(ax):
    image = ax.images[0]
    return [to_hex(color) for color in image.to_rgba(image.get_array())[0]]


def test_heat_map_tiny_negative_score_prints_no_sign(ax):
    plots.heat_map(ax, [[-0.001, 1.0]], ["a"], ["b", "c"], "y", "x")
    assert [text.get_text() for text in ax.texts] == ["0.00", "1.00"]


def test_heat_map_equal_printed_scores_have_equal_colors(ax):
    plots.heat_map(ax, [[0.856, 0.864, 0.874]], ["p"], ABC, "y", "x")
    first, second, third = get_cell_colors(ax)
    assert get_texts(ax.texts) == ["0.86", "0.86", "0.87"]
    assert first == second != third


@pytest.mark.parametrize(
    ("values", "expected_limits", "expected_text_color"),
    [
        ([0.856, 0.86, 0.864], (0, 0.86), "white"),
        ([-2.0, -2.0, -2.0], (-2, 0), "black"),
        ([7, 7, 7], (0, 7), "white"),
        ([0, 0, 0], (0, 1), "black"),
        ([np.nan] * 3, (0, 1), "black"),
    ],
)
def test_heat_map_constant_matrix_has_one_color(ax, values, expected_limits, expected_text_color):
    plots.heat_map(ax, [values], ["p"], ABC, "y", "x")
    assert len(set(get_cell_colors(ax))) == 1
    assert get_colorbar(ax).get_ylim() == pytest.approx(expected_limits)
    assert {text.get_color() for text in ax.texts} == {expected_text_color}


@pytest.mark.parametrize("dtype", [int, float])
def test_heat_map_shared_limits_give_equal_colors_and_one_colorbar(dtype):
    with create_figure(columns=2) as (_, (left, right)):
        labels = (["p"], ["a", "b"], "y", "x")
        plots.heat_map(left, np.array([[1, 4]], dtype), *labels, limits=(0, 10), colorbar=False)
        plots.heat_map(right, np.array([[4, 9]], dtype), *labels, limits=(0, 10))
    assert get_cell_colors(left)[1] == get_cell_colors(right)[0]
    assert not left.child_axes
    assert get_colorbar(right).get_ylim() == (0, 10)


def test_heat_map_second_call_keeps_or_replaces_colorbar(ax):
    bars = []
    for maximum in (5, 5, 9):
        plots.heat_map(ax, [[0, 1, maximum]], ["p"], ABC, "y", "x", colorbar_label="votes")
        bars.append(get_colorbar(ax))
    assert bars[0] is bars[1]
    assert bars[2].get_ylim() == (0, 9)
    assert bars[2].get_ylabel() == "votes"


def test_heat_map_third_of_page_has_legible_numbers_and_colorbars_that_fit():
    names = ["0.001", "0.01", "0.1", "1", "10"]
    with create_figure(columns=3) as (figure, axes):
        for ax in axes:
            plots.heat_map(ax, np.full((5, 5), 0.88), names, names, "gamma", "C")
        figure.canvas.draw()
    right_limits = [*(ax.get_tightbbox().x0 for ax in axes[1:]), figure.bbox.x1]
    for ax, right_limit in zip(axes, right_limits, strict=True):
        assert min(text.get_fontsize() for text in ax.texts) >= 7
        assert max(text.get_window_extent().width for text in ax.texts) < ax.bbox.width / 5
        bar_box = get_colorbar(ax).get_tightbbox()
        assert ax.bbox.x1 < bar_box.x0 < bar_box.x1 <= right_limit


def test_heat_map_series_names_are_used_in_order(ax):
    names = pd.Series(["p", "q"], index=[1, 0])
    plots.heat_map(ax, np.eye(2), names, names, "y", "x")
    assert get_texts(ax.get_xticklabels()) == ["p", "q"]


def test_heat_map_shared_x_axis_labels_only_bottom_subplot():
    with create_figure(rows=2, sharex=True) as (_, axes):
        for ax in axes:
            plots.heat_map(ax, np.eye(3), ABC, ABC, "y", "x")
    assert [get_texts(ax.get_xticklabels()) for ax in axes] == [[], ABC]


@pytest.mark.parametrize("expected_columns", [["a", "b"], ["a", "b", "none"]])
def test_confusion_matrix_rows_are_true_labels(ax, expected_columns):
    counts = np.arange(2 * len(expected_columns)).reshape(2, -1)
    plots.confusion_matrix(ax, counts, ["a", "b"], title="Title")
    assert_array_equal(get_pixels(ax), counts)
    assert get_texts(ax.get_yticklabels()) == ["a", "b"]
    assert get_texts(ax.get_xticklabels()) == expected_columns
    assert get_labels(ax) == ("predicted label", "true label", "Title")


def test_search_map_unsorted_grid_is_sorted_with_best_outlined(ax):
    X, y = make_diagonal_blobs([20, 20], gap=4)
    search = SVMSearch("rbf", {"gamma": [0.1, 100, 1e-9], "C": [1]}).fit(X, y)
    plots.search_map(ax, search)
    assert get_texts(ax.get_yticklabels()) == ["1e-09", "0.1", "100"]
    scores = search.cv_results_["mean_test_score"][[2, 0, 1]].tolist()
    assert get_pixels(ax)[:, 0].tolist() == [round(score, 2) for score in scores]
    assert get_colorbar(ax).get_ylabel() == "validation accuracy"
    assert search.best_index_ == 0
    assert get_outlined_cells(ax) == [(1, 0)]


def make_search(scores, **parameters):
    """A stub with the fitted attributes of `SVMSearch` that `search_map` reads."""
    results = {f"param_{name}": np.array(values) for name, values in parameters.items()}
    results["mean_test_score"] = np.array(scores)
    return SimpleNamespace(cv_results_=results, best_index_=np.argmax(scores))


def test_search_map_incomplete_grid_leaves_nan_cells(ax):
    parameters = {"C": [1e4, 0.5, 3162], "gamma": [1, 1, 2], "degree": [3, 2, 2], "coef0": [1] * 3}
    plots.search_map(ax, make_search([0.9, 0.8, 0.7], **parameters))
    expected = [[0.8, np.nan, np.nan], [np.nan, np.nan, 0.9], [np.nan, 0.7, np.nan]]
    assert_array_equal(get_pixels(ax), expected)
    assert get_texts(ax.get_xticklabels()) == ["0.5", "3162", "1e4"]
    assert get_texts(ax.get_yticklabels()) == ["1, 2", "1, 3", "2, 2"]
    assert get_labels(ax) == ("C", "gamma, degree", "")
    assert get_outlined_cells(ax) == [(1, 2)]


def test_search_map_only_c_varies_gives_one_row(ax):
    plots.search_map(ax, make_search([0.9, 0.8], C=[10, 1]))
    assert get_pixels(ax).tolist() == [[0.8, 0.9]]


def test_search_map_nearly_equal_values_get_separate_rows(ax):
    plots.search_map(ax, make_search([0.9, 0.8], C=[1, 1], gamma=[1.001, 1.002]))
    assert get_pixels(ax).tolist() == [[0.9], [0.8]]
