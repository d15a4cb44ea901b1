"""The claims in notebook 4's discussions, and the agreement of its views with its results."""

import numpy as np
import pytest
import solutions
from notebook_utils import (
    DISCUSSION_SEEDS,
    compute_results,
    is_display_cell,
    is_setup_cell,
    read_notebook,
)
from scipy.spatial.distance import cdist, pdist

from helpers import GaussianMixture, metrics
from helpers.cells import has_tag, list_code_cells
from helpers.configuration import get_data_directory

pytestmark = pytest.mark.integration

NAME = "04_mixtures"
L_CLASS, H_CLASS, T_CLASS = range(3)


@pytest.fixture(scope="module", params=DISCUSSION_SEEDS)
def results(request, real):
    real("points")
    real("letters")
    return compute_results(NAME, seed=request.param)


@pytest.fixture(scope="module")
def default_results(real):
    real("points")
    real("letters")
    return compute_results(NAME, extras=False)


def find_clouds(results, means):
    """For each mean, the index of the nearest true mean. Cloud 0 is the large one."""
    _, true_means, _ = results.known_mixtures["the truth"]
    return cdist(means, true_means).argmin(axis=1).tolist()


def compute_axis_ratio(covariance):
    """An ellipse's length divided by its width."""
    smallest, largest = np.linalg.eigvalsh(covariance)
    return np.sqrt(largest / smallest)


def test_kmeans_last_step_is_short_and_moves_few_points(results):
    step_lengths = np.linalg.norm(np.diff(results.history, axis=0), axis=2).max(axis=1)
    assert step_lengths[-1] < step_lengths[0] / 4
    before, after = (results.classify(results.X, means) for means in results.history[-3:-1])
    assert np.mean(before != after) < 0.05


def test_kmeans_best_start_ends_with_one_mean_in_each_cloud(results):
    assert find_clouds(results, results.history[-1]) == [0, 1, 2]


def test_kmeans_curves_fall_and_flatten(results):
    for curve in (results.average_distances, results.sse):
        assert abs(curve[-2] - curve[-1]) < 0.05 * (curve[0] - curve[-1])
    assert np.all(np.diff(results.sse) < 0)


def test_average_distance_center_moved_to_class_average_can_rise(default_results):
    X = np.array([[0.0, 0.0], [0.0, 0.0], [3.0, 0.0]])
    start, end = default_results.run_kmeans(X, X[:1])
    compute_distances = default_results.compute_distances
    assert compute_distances(X, end).mean() > compute_distances(X, start).mean()


def test_worst_start_three_means_is_local_optimum_that_splits_large_cloud(results):
    costs = results.final_sse[3]
    means = results.final_means[3][costs.argmax()]
    _, true_means, _ = results.known_mixtures["the truth"]
    assert find_clouds(results, means)[:2] == [0, 0]
    assert true_means[2, 1] + 1 < means[2, 1] < true_means[1, 1] - 1
    np.testing.assert_allclose(results.run_kmeans(results.X, means)[-1], means)
    assert costs.max() > 1.3 * costs.min()


def test_starts_two_means_end_equally_well(results):
    assert results.final_sse[2].max() < 1.001 * results.final_sse[2].min()


def test_lowest_sse_more_means_falls(results):
    assert np.all(np.diff([costs.min() for costs in results.final_sse.values()]) < 0)


def test_best_start_four_means_splits_large_cloud(results):
    means = results.final_means[4][results.final_sse[4].argmin()]
    assert find_clouds(results, means) == [0, 0, 1, 2]


def test_likelihood_kmeans_ends_above_its_start(results):
    assert results.L_hard[-1] > results.L_hard[0]


def test_likelihood_em_rises_at_every_step_beyond_truth(results):
    assert results.L_em[0] == results.L_hard[-1]
    assert np.all(np.diff(results.L_em) > 0)
    assert results.final_L["EM"] > results.final_L["the truth"]


def test_tail_of_class_1_goes_to_class_2_under_kmeans_and_back_under_em(results):
    is_in_large_cloud = results.points.y == 0
    kmeans_count = np.sum(results.final_labels["k-means"][is_in_large_cloud] == 1)
    em_count = np.sum(results.final_labels["EM"][is_in_large_cloud] == 1)
    assert kmeans_count > 20 and em_count < kmeans_count / 4


def test_hard_estimate_underestimates_class_1_and_overestimates_class_2(results):
    weights, _, covariances = results.final_mixtures["k-means"]
    true_weights, _, true_covariances = results.final_mixtures["the truth"]
    assert weights[0] < true_weights[0] and weights[1] > true_weights[1]
    assert np.all(covariances[0].diagonal() < true_covariances[0].diagonal())
    assert np.all(covariances[1].diagonal() > true_covariances[1].diagonal())


def test_em_estimate_every_gaussian_is_closer_to_truth(results):
    mixtures = [results.final_mixtures[name] for name in ("k-means", "EM", "the truth")]
    for hard_values, em_values, true_values in zip(*mixtures, strict=True):
        for hard, em, true in zip(hard_values, em_values, true_values, strict=True):
            assert np.linalg.norm(em - true) < np.linalg.norm(hard - true)


def test_letters_any_seed_matches_reference(results):
    assert results.letters.y is None
    assert round(results.letter_sse) == 332_423_517
    assert round(results.letter_distances[-1], 2) == 883.43
    assert round(results.letter_L[-1], 2) == -5078.39
    assert round(results.letter_em_L, 2) == -5074.96


def test_letters_distance_falls_and_likelihood_rises(results):
    assert results.letter_distances[-1] < results.letter_distances[0]
    assert results.letter_L[-1] > results.letter_L[0]


def test_pixel_classes_equal_true_letters(results):
    """The tests below take `pixel_labels` as the truth."""
    data_directory = get_data_directory()
    path = data_directory and data_directory.parent / "layouts" / "image_data.labels"
    if not path or not path.is_file():
        pytest.skip("needs layouts/image_data.labels beside EIGENLAB_DATA")
    true_letters = np.loadtxt(path, dtype=str)
    np.testing.assert_array_equal(np.array(["L", "H", "T"])[results.pixel_labels], true_letters)


def test_average_images_are_nearest_to_l_h_and_t(results):
    letter_means = metrics.group_means(results.letters.X, results.pixel_labels)
    averages = np.reshape(results.average_images, letter_means.shape)
    assert cdist(averages, letter_means).argmin(axis=1).tolist() == [L_CLASS, H_CLASS, T_CLASS]


def test_class_1_is_inked_left_and_below_and_holds_exactly_the_ls(results):
    means = results.letter_history[-1]
    l_to_h, l_to_t, h_to_t = pdist(means)
    assert means[L_CLASS, 0] < 0 < means[L_CLASS, 1]
    assert min(l_to_h, l_to_t) > 1.5 * h_to_t
    is_l = results.pixel_labels == L_CLASS
    np.testing.assert_array_equal(results.letter_labels == L_CLASS, is_l)


def test_h_and_t_differ_mostly_in_second_measurement(results):
    _, h_mean, t_mean = metrics.group_means(results.M, results.pixel_labels)
    x_difference, y_difference = h_mean - t_mean
    assert y_difference > 4 * abs(x_difference)
    assert t_mean[1] < -4 * abs(h_mean[1])


def test_errors_are_mostly_top_heavy_hs_at_end_of_class_3(results):
    members = results.class_members[T_CLASS]
    is_h = results.pixel_labels[members] == H_CLASS
    assert is_h.sum() > 0.75 * len(results.disputed)
    assert np.all(results.M[members[is_h], 1] < 0)
    assert np.flatnonzero(is_h).min() > 0.8 * len(members)


def test_measurements_leave_over_a_third_of_variance_unexplained(results):
    assert 1 - results.explained > 1 / 3


def test_em_on_overlapping_letters_makes_fewer_errors_but_some(results):
    assert 0 < len(results.em_disputed) < len(results.disputed)
    heights = results.M[:, 1]
    is_h = results.pixel_labels == H_CLASS
    is_t = results.pixel_labels == T_CLASS
    assert heights[is_h].min() < np.median(heights[is_t])


def test_bic_points_chooses_three(results):
    assert results.bic["points"].idxmin() == 3


def test_bic_letters_chooses_four_narrowly(results):
    bic = results.bic["letters"]
    assert bic.idxmin() == 4
    assert bic[3] - bic[4] < 0.1 * (bic[2] - bic[3])


def test_bic_model_gives_ls_a_round_core_and_a_slanted_gaussian(results):
    model = results.bic_model
    letter_of_gaussian = results.classify(model.means_, results.letter_history[-1])
    assert sorted(letter_of_gaussian) == [L_CLASS, L_CLASS, H_CLASS, T_CLASS]
    l_gaussians = np.flatnonzero(letter_of_gaussian == L_CLASS)
    tail, core = sorted(l_gaussians, key=lambda j: model.weights_[j])
    assert compute_axis_ratio(model.covariances_[core]) < 1.5
    assert compute_axis_ratio(model.covariances_[tail]) > 3
    assert model.means_[tail, 0] > model.means_[core, 0]


def test_second_gaussian_for_ls_alone_gains_more_than_its_bic_penalty(results):
    measurements = results.M[results.letter_labels == L_CLASS]
    one, two = (GaussianMixture(k, random_state=results.seed).fit(measurements) for k in (1, 2))
    assert 2 * (two.log_likelihood_ - one.log_likelihood_) > 6 * np.log(len(results.M))


def run_unguarded_kmeans(X, centers):
    """A student's version: no rule for an empty cluster, and the last entry is repeated."""
    history = [centers]
    while len(history) < 2 or not np.array_equal(history[-1], history[-2]):
        labels = cdist(X, history[-1]).argmin(axis=1)
        assert len(set(labels)) == len(centers)
        history.append(np.array([X[labels == j].mean(axis=0) for j in range(len(centers))]))
    return history


def run_setup():
    """The notebook's variables after its set-up cells alone."""
    variables = {}
    for cell in filter(is_setup_cell, list_code_cells(read_notebook(NAME))):
        exec(cell.source, variables)
    return variables


def test_results_plain_functions_equal_library_functions(default_results):
    variables = run_setup()
    variables["run_kmeans"] = run_unguarded_kmeans
    for name in ("estimate_mixture", "compute_log_likelihood", "half_differences"):
        variables[name] = getattr(solutions, name)
    for cell in list_code_cells(read_notebook(NAME)):
        if not (is_setup_cell(cell) or is_display_cell(cell) or has_tag(cell, "extras")):
            exec(cell.source, variables)

    for name in ("history", "L_hard", "L_em", "letter_history", "letter_L", "letter_em_L"):
        np.testing.assert_allclose(variables[name], getattr(default_results, name), err_msg=name)
    for k, expected in default_results.final_sse.items():
        np.testing.assert_allclose(variables["final_sse"][k], expected)


@pytest.mark.parametrize(
    ("view_index", "history_name", "em_name"),
    [(0, "history", "em_mixtures"), (1, "letter_history", "letter_em_mixtures")],
)
def test_view_after_setup_alone_plays_run_of_results(
    default_results, view_index, history_name, em_name
):
    cells = [cell for cell in list_code_cells(read_notebook(NAME)) if has_tag(cell, "view")]
    variables = run_setup()
    exec(cells[view_index].source.replace("widgets.", "view = widgets."), variables)
    view = variables["view"]
    np.testing.assert_allclose(view._history.centers, getattr(default_results, history_name))

    view.controls["method"].value = "em"
    expected_means = [means for _, means, _ in getattr(default_results, em_name)]
    np.testing.assert_allclose(view._history.centers, expected_means)
