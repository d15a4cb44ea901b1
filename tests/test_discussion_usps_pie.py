"""Each claim of notebook 3's discussions, and its guarantees for other data."""

import sys
from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest
import solutions
from notebook_utils import (
    DISCUSSION_SEEDS,
    compute_results,
    is_setup_cell,
    read_notebook,
)
from oracles import is_same_partition, make_diagonal_blobs
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist, pdist
from scipy.stats import spearmanr
from sklearn.metrics import silhouette_score
from sklearn.preprocessing import normalize

from helpers import PCA, SVMSearch, metrics, plots, widgets
from helpers._accelerated.eigensolver import find_smallest_eigenpairs
from helpers.algorithms import spectral
from helpers.algorithms.neighbors import nearest_neighbors
from helpers.algorithms.partition_scores import compute_cut
from helpers.cells import has_tag, list_code_cells
from helpers.report.parameters import apply_settings

NAME = "03_usps_pie"
DATA_NAMES = ["digits", "faces"]
KERNELS = ["linear", "poly", "rbf"]
SMALLEST_SVMS = {"digit_sizes": (2,), "face_sizes": (2,)}
PIE_IMAGES_PER_PERSON = 42  # in the same order of lights for everybody
FACE_SHAPE = (6, 7)  # of the synthetic faces

pytestmark = [pytest.mark.slow, pytest.mark.integration]


@pytest.fixture(scope="module")
def svm(real):
    """The results of the default run. The SVMs do not depend on the seed."""
    real("usps")
    real("pie")
    return compute_results(NAME, seed=DISCUSSION_SEEDS[0])


@pytest.fixture(scope="module", params=DISCUSSION_SEEDS)
def clustering(request, svm):
    """The results for each seed. Only the clustering is that of the default run."""
    if request.param == svm.seed:
        return svm
    return compute_results(NAME, seed=request.param, **SMALLEST_SVMS)


def get_accuracies(results, name, n):
    return np.array([results.trials[name, n, kernel].accuracy for kernel in KERNELS])


def compute_step_gains(results, name, step_name):
    """Each kernel's accuracy after a step of preprocessing, less that after the previous step."""
    return results.preprocessing_accuracies.filter(like=name).diff().loc[step_name].to_numpy()


def compute_explained_fractions(X, groups):
    """The fraction of each column's variance that lies between the groups."""
    _, group_indices = np.unique(groups, return_inverse=True)
    return metrics.group_means(X, groups)[group_indices].var(axis=0) / X.var(axis=0)


def get_light_indices(results):
    return np.arange(len(results.faces)) % PIE_IMAGES_PER_PERSON


def build_candidate_graph(results, name, n_neighbors, relative_bandwidth):
    [params] = [
        candidate.params
        for candidate in results.searches[name].candidates_
        if (candidate.params["n_neighbors"], candidate.width) == (n_neighbors, relative_bandwidth)
    ]
    return spectral.build_affinity(results.unit_sets[name].X, **params)


# The SVM experiment


def test_moons_curved_kernels_beat_linear(svm):
    linear, poly, rbf = (svm.moon_svms[kernel].best_score_ for kernel in KERNELS)
    assert min(poly, rbf) > linear + 0.05


def test_search_assignment_sizes_use_five_folds(svm):
    assert {trial.search.n_splits_ for trial in svm.trials.values()} == {5}


@pytest.mark.parametrize("name", DATA_NAMES)
def test_svm_largest_size_beats_smallest_for_all_kernels(svm, name):
    smallest, _, largest = svm.training_sizes[name]
    assert get_accuracies(svm, name, largest).min() > get_accuracies(svm, name, smallest).max()


def test_digit_kernels_smallest_size_are_level(svm):
    assert np.ptp(get_accuracies(svm, "digits", 10)) < 0.01


@pytest.mark.parametrize("n", [50, 100])
def test_digit_kernels_larger_sizes_curved_beat_linear(svm, n):
    linear, poly, rbf = get_accuracies(svm, "digits", n)
    assert min(poly, rbf) > linear + 0.02


@pytest.mark.parametrize("n", [10, 15])
def test_face_svms_larger_sizes_make_at_most_one_error(svm, n):
    for kernel in KERNELS:
        trial = svm.trials["faces", n, kernel]
        assert np.sum(trial.y_pred != trial.y_true) <= 1


@pytest.mark.parametrize(("name", "kernel"), list(product(DATA_NAMES, KERNELS)))
def test_validation_smallest_size_has_largest_gap(svm, name, kernel):
    trials = [svm.trials[name, n, kernel] for n in svm.training_sizes[name]]
    gaps = [abs(trial.search.best_score_ - trial.accuracy) for trial in trials]
    assert np.argmax(gaps) == 0


@pytest.mark.parametrize("kernel", KERNELS)
def test_validation_smallest_size_underrates_digits_and_overrates_faces(svm, kernel):
    digit_trial = svm.trials["digits", 10, kernel]
    face_trial = svm.trials["faces", 5, kernel]
    assert digit_trial.search.best_score_ < digit_trial.accuracy
    assert face_trial.search.best_score_ == 1 > face_trial.accuracy


# The grids


@pytest.mark.parametrize(("name", "kernel"), list(product(DATA_NAMES, KERNELS)))
def test_grid_smallest_size_has_plateau(svm, name, kernel):
    search = svm.trials[name, svm.training_sizes[name][0], kernel].search
    assert np.sum(search.cv_results_["mean_test_score"] > search.best_score_ - 0.025) >= 4


@pytest.mark.parametrize(("name", "n"), [("digits", 10), ("faces", 5)])
def test_grid_largest_gamma_fails_with_nearly_diagonal_kernel(svm, name, n):
    data = svm.data_sets[name]
    search = svm.trials[name, n, "rbf"].search
    gammas = search.cv_results_["param_gamma"]
    scores = search.cv_results_["mean_test_score"][gammas == gammas.max()]
    assert scores.max() < search.best_score_ - 0.1
    X = normalize(data.X[svm.mark_first(data.y, n)])
    assert np.mean(np.exp(-gammas.max() * pdist(X, "sqeuclidean")) > 0.01) < 0.01


def test_face_grid_most_gaussian_settings_validate_perfectly(svm):
    assert svm.face_trial.search.best_score_ == 1
    assert svm.is_tied.mean() > 0.5


def test_tie_rule_faces_matters_more_than_kernel(svm):
    loss = svm.face_trial.accuracy - svm.first_tied_trial.accuracy
    assert loss > 10 * np.ptp(get_accuracies(svm, "faces", 5))
    assert svm.first_tied_params["C"] == svm.grid_results["param_C"][svm.is_tied].min()


# The errors


def test_digit_errors_most_frequent_pairs_are_3_5_then_4_9(svm):
    errors = svm.error_matrices["digits"]
    pair_counts = np.triu(errors + errors.T)
    top_pairs = [divmod(index, 10) for index in np.argsort(-pair_counts, axis=None)[:2]]
    assert top_pairs == [(3, 5), (4, 9)]
    assert all(min(errors[i, j], errors[j, i]) > pair_counts[i, j] / 3 for i, j in top_pairs)


def test_digit_averages_confused_pairs_are_among_the_nearest(svm):
    averages = normalize(svm.digit_averages)
    distances = cdist(averages, averages)
    assert max(distances[3, 5], distances[4, 9]) <= np.quantile(pdist(averages), 0.2)


def test_face_errors_three_people_receive_most_from_many_people(svm):
    recipients = svm.people.nlargest(3, "errors")
    assert recipients["errors"].sum() > svm.people["errors"].sum() / 2
    assert recipients["people mistaken for them"].min() >= 10


def test_face_errors_recipients_are_nearest_to_last_lighting_group(svm):
    assert svm.people.nlargest(3, "errors")["rank"].max() <= len(svm.people) // 8


def test_training_faces_smallest_size_are_lit_from_the_right(svm):
    assert svm.left_minus_right[svm.is_training_face].max() < 0


def test_face_errors_nearly_all_are_lit_from_the_left(svm):
    assert np.mean(svm.error_groups == 7) > 0.95
    assert svm.left_minus_right[svm.lighting_groups == 7].min() > 0


def test_face_errors_one_training_image_from_last_group_removes_them(svm):
    is_train = np.isin(get_light_indices(svm), [0, 1, 2, 3, 14])
    assert set(svm.lighting_groups[get_light_indices(svm) == 14]) == {7}
    search = SVMSearch("linear").fit(svm.unit_faces[is_train], svm.faces.y[is_train])
    assert search.score(svm.unit_faces[~is_train], svm.faces.y[~is_train]) > 0.998


def test_last_lighting_group_is_nearer_to_other_people_than_to_own_training_images(svm):
    is_last = svm.lighting_groups == 7
    X, y = svm.unit_faces[is_last], svm.faces.y[is_last]
    to_group = cdist(X, X)[y[:, None] != y]
    is_own = y[:, None] == svm.faces.y[svm.is_training_face]
    to_own_training = cdist(X, svm.unit_faces[svm.is_training_face])[is_own]
    assert to_group.mean() < 0.7 * to_own_training.mean()


def test_training_faces_second_size_include_frontal_light(svm):
    assert svm.left_minus_right[svm.mark_first(svm.faces.y, 10)].max() > 0
    assert {4, 5, 6} <= set(svm.lighting_groups[svm.mark_first(svm.faces.y, 10)])


# Preprocessing


def test_unit_length_helps_digits_a_little_and_faces_greatly(svm):
    digit_gains = compute_step_gains(svm, "digits", "unit length")
    assert digit_gains.min() > 0 and digit_gains.max() < 0.03
    assert compute_step_gains(svm, "faces", "unit length").min() > 0.2


def test_face_brightness_depends_mostly_on_light(svm):
    brightness = svm.faces.X.mean(axis=1, keepdims=True)
    assert compute_explained_fractions(brightness, get_light_indices(svm))[0] > 0.6


def test_centering_changes_only_polynomial_kernel(svm):
    digit_gains = compute_step_gains(svm, "digits", "then centring")
    face_gains = compute_step_gains(svm, "faces", "then centring")
    assert np.abs([*digit_gains[[0, 2]], *face_gains[[0, 2]]]).max() < 0.0005
    assert face_gains[1] < -0.01


def test_pca_keeps_digit_accuracy_and_lowers_face_accuracy(svm):
    assert np.abs(compute_step_gains(svm, "digits", "then PCA")).max() < 0.005
    assert compute_step_gains(svm, "faces", "then PCA").max() < -0.02


def test_first_eigenface_describes_light_and_not_person(svm):
    scores = svm.face_pca.transform(svm.unit_faces)[:, :1]
    assert abs(np.corrcoef(scores[:, 0], svm.left_minus_right)[0, 1]) > 0.9
    assert compute_explained_fractions(scores, svm.faces.y)[0] < 0.1


def test_dropped_face_components_identify_test_faces(svm):
    is_train = svm.is_training_face
    kept_count = PCA(0.95).fit(svm.unit_faces[is_train]).n_components_
    scores = svm.face_pca.transform(svm.unit_faces)[:, kept_count:]
    search = SVMSearch("linear").fit(scores[is_train], svm.faces.y[is_train])
    assert search.score(scores[~is_train], svm.faces.y[~is_train]) > 10 / svm.n_classes["faces"]


def test_whitening_digits_lowers_accuracy(svm):
    assert compute_step_gains(svm, "digits", "then whitening").max() < -0.08


def test_later_digit_components_say_little_about_the_class(svm):
    X = normalize(svm.digits.X)
    scores = PCA(0.95).fit(X[svm.mark_first(svm.digits.y, 10)]).transform(X)
    fractions = compute_explained_fractions(scores, svm.digits.y)
    assert fractions[20:].mean() < fractions[:5].mean() / 4


def test_whitening_faces_costs_less_than_pca_and_helps_polynomial_kernel(svm):
    gains = compute_step_gains(svm, "faces", "then whitening")
    pca_gains = compute_step_gains(svm, "faces", "then PCA")
    assert (pca_gains[[0, 2]] < gains[[0, 2]]).all() and (gains[[0, 2]] < 0).all()
    assert gains[1] > 0.02


# The six steps


def test_ring_eigenvector_is_proportional_to_root_degree_and_not_constant(clustering):
    is_inner = np.linalg.norm(clustering.rings, axis=1) < 0.72
    for is_member in is_inner, ~is_inner:
        entries = np.abs(clustering.ring_eigenvectors[is_member, 1])
        factors = entries / np.sqrt(clustering.ring_degrees[is_member])
        assert factors.std() / factors.mean() < 0.2 * entries.std() / entries.mean()


def test_rings_are_separated_by_spectral_clustering_only(clustering):
    is_inner = np.linalg.norm(clustering.rings, axis=1) < 0.72
    assert is_same_partition(is_inner, clustering.ring_clusters)
    assert metrics.clustering_accuracy(is_inner, clustering.ring_kmeans_clusters) < 0.6


def test_graph_choice_matters_little_on_digits_and_greatly_on_faces(clustering):
    assert np.ptp(clustering.graph_accuracies["digits"]) < 0.12
    assert max(clustering.graph_accuracies["digits"]) < 0.8
    assert np.ptp(clustering.graph_accuracies["faces"]) > 0.4


def test_face_graph_fewest_neighbors_splits_people_across_components(svm):
    _, components = connected_components(build_candidate_graph(svm, "faces", 3, 0.5))
    counts, _, _ = metrics.contingency(svm.faces.y, components)
    assert np.sum(np.count_nonzero(counts, axis=1) > 1) >= 3


def test_face_graph_most_neighbors_and_widest_bandwidth_links_different_people(svm):
    assert compute_cut(build_candidate_graph(svm, "faces", 20, 2.0), svm.faces.y) > 0.25


@pytest.mark.parametrize("name", DATA_NAMES)
def test_search_low_score_goes_with_high_accuracy(clustering, name):
    accuracies = clustering.graph_accuracies[name]
    assert spearmanr(clustering.graph_scores[name], accuracies).statistic < -0.3
    assert accuracies[clustering.searches[name].best_index_] > max(accuracies) - 0.02


@pytest.mark.parametrize("name", DATA_NAMES)
def test_six_steps_agree_with_framed_grid_cell(clustering, name):
    labels = clustering.spectral_runs[name].labels
    assert metrics.clustering_accuracy(clustering.searches[name].labels_, labels) > 0.99


@pytest.mark.parametrize("name", DATA_NAMES)
def test_chosen_graph_nearly_all_weight_is_within_classes(clustering, name):
    assert clustering.graph_statistics[name]["weight within classes"] > 0.95


def test_face_embedding_people_are_orthogonal_points(clustering):
    similarities = clustering.class_similarities["faces"]
    assert np.median(similarities.diagonal()) > 0.95
    assert np.abs(similarities[np.triu_indices_from(similarities, 1)]).mean() < 0.02


def test_digit_embedding_merges_3_5_and_4_9_and_splits_7(clustering):
    similarities = clustering.class_similarities["digits"]
    for i, j in (3, 5), (4, 9):
        assert similarities[i, j] > 0.9 * np.sqrt(similarities[i, i] * similarities[j, j])
    assert similarities.diagonal().argmin() == 7


def test_digit_clusters_mix_3_5_and_4_9_and_split_7(clustering):
    counts, _, _ = metrics.contingency(
        clustering.digits.y, clustering.spectral_runs["digits"].labels
    )
    assert counts[3].argmax() == counts[5].argmax()
    assert counts[4].argmax() == counts[9].argmax()
    assert np.sort(counts[7])[-2] > counts[7].sum() / 3


def test_digit_graph_classes_cut_less_weight_than_clusters(clustering):
    W, _, labels = clustering.spectral_runs["digits"]
    assert compute_cut(W, clustering.digits.y) < compute_cut(W, labels)


def test_digit_eigenvectors_vary_within_classes_before_separating_3_from_5(clustering):
    W, y = clustering.spectral_runs["digits"].W, clustering.digits.y
    _, eigenvectors = find_smallest_eigenpairs(spectral.compute_laplacian(W), 20)
    factors = eigenvectors[:, 1:] / np.sqrt(W.sum(axis=1))[:, None]  # the first is constant
    assert np.sum(compute_explained_fractions(factors[:, :9], y) < 0.1) >= 2
    is_3_or_5 = np.isin(y, [3, 5])
    separations = compute_explained_fractions(factors[is_3_or_5], y[is_3_or_5])
    assert separations[:9].max() < 0.5 and separations[9:].max() > 0.75


# Against k-means


@pytest.mark.parametrize("score_name", ["accuracy", "NMI"])
def test_spectral_beats_kmeans_by_most_on_faces(clustering, score_name):
    scores = {
        (row["data"], row["method"]): row[score_name] for row in clustering.clustering_results
    }
    gains = [scores[name, "spectral"] - scores[name, "k-means"] for name in DATA_NAMES]
    assert 0.1 < gains[0] < gains[1]


def test_faces_same_person_is_farther_than_same_light(svm):
    distances = pdist(svm.unit_faces)
    is_same_person = pdist(svm.faces.y[:, None]) == 0
    is_same_light = pdist(get_light_indices(svm)[:, None]) == 0
    assert distances[is_same_person].mean() > distances[is_same_light].mean()


def test_face_kmeans_large_clusters_mix_people_under_one_light(clustering):
    labels = clustering.cluster_labels["faces", "k-means"]
    counts, _, _ = metrics.contingency(clustering.faces.y, labels)
    is_large = counts.sum(axis=0) > PIE_IMAGES_PER_PERSON
    assert np.median(np.count_nonzero(counts, axis=0)[is_large]) >= 10
    assert compute_explained_fractions(clustering.left_minus_right[:, None], labels)[0] > 0.8


def test_face_nearest_neighbors_are_same_person_under_similar_light(svm):
    _, indices = nearest_neighbors(svm.unit_faces, k=5)
    assert np.mean(svm.faces.y[indices] == svm.faces.y[:, None]) > 0.8
    assert np.mean(np.abs(svm.lighting_groups[indices] - svm.lighting_groups[:, None]) <= 1) > 0.8


def test_digit_clusters_most_are_mixed_for_kmeans_and_pure_for_spectral(clustering):
    pure_counts = {}
    for method in "k-means", "spectral":
        labels = clustering.cluster_labels["digits", method]
        counts, _, _ = metrics.contingency(clustering.digits.y, labels)
        pure_counts[method] = np.sum(counts.max(axis=0) > 0.8 * counts.sum(axis=0))
    assert pure_counts["k-means"] < 5 < pure_counts["spectral"]


# Descriptors


def test_digit_descriptors_raise_the_silhouette_of_the_classes(svm):
    X, y = svm.digits.X[::10], svm.digits.y[::10]
    described = svm.descriptors["digits"].transform(X)
    assert silhouette_score(described, y) > 2 * silhouette_score(normalize(X), y) > 0


def test_face_descriptors_make_lighting_averages_more_alike(svm):
    pixel_distance = pdist(svm.lighting_averages, "correlation").mean()
    assert pdist(svm.texture_averages, "correlation").mean() < 0.75 * pixel_distance


def test_digit_svm_fewest_descriptors_beat_most_pixels(svm):
    accuracies = svm.descriptor_accuracies["digits"]
    assert accuracies["descriptors"].iloc[0] > accuracies["pixels"].iloc[-1]


def test_face_svm_descriptors_remove_most_errors(svm):
    error_rates = 1 - svm.descriptor_accuracies["faces"].iloc[0]
    assert error_rates["descriptors"] < error_rates["pixels"] / 2


@pytest.mark.parametrize("name", DATA_NAMES)
def test_ablation_kmeans_on_descriptors_beats_default_graph_on_pixels(clustering, name):
    accuracies = clustering.ablation_scores[name]["accuracy"]
    assert accuracies["k-means on descriptors"] > accuracies["default graph on pixels"]


@pytest.mark.parametrize("name", DATA_NAMES)
def test_ablation_graph_on_descriptors_is_nearly_perfect_with_or_without_search(clustering, name):
    assert clustering.ablation_scores[name]["accuracy"].iloc[-2:].min() > 0.99


def test_ablation_searched_graph_on_pixels_suffices_only_for_faces(clustering):
    digits, faces = (clustering.ablation_scores[name]["accuracy"] for name in DATA_NAMES)
    assert digits["k-means on descriptors"] > digits["searched graph on pixels"] + 0.1
    assert faces["searched graph on pixels"] > 0.97


def test_remaining_digit_errors_are_scattered_over_classes(clustering):
    y = clustering.digits.y
    error_counts = np.bincount(y[clustering.final_predictions["digits"] != y])
    assert np.count_nonzero(error_counts) > 5 and error_counts.max() < 0.02 * np.sum(y == 0)


# Other data


def write_faces(path, image_counts):
    """Write images in which person p has a bright pixel p. Person 0 is the brightest."""
    y = np.repeat(np.arange(len(image_counts)), image_counts)
    X = 0.02 * np.random.default_rng(0).random((len(y), np.prod(FACE_SHAPE)))
    X[np.arange(len(y)), y] = np.where(y == 0, 10, 1)
    np.savez(path, X=X.reshape(-1, *FACE_SHAPE), y=y)
    return str(path)


def write_table(path, X, y):
    np.savez(path, X=X, y=y)
    return str(path)


def run_cells(is_selected, **parameters):
    """The notebook's variables after the code cells for which `is_selected` is true."""
    variables = {}
    for cell in list_code_cells(apply_settings(read_notebook(NAME), parameters)):
        if is_selected(cell):
            exec(cell.source, variables)
    return SimpleNamespace(**variables)


@pytest.fixture
def digits_file(tmp_path):
    X, y = make_diagonal_blobs([30, 20, 25], d=8)
    return write_table(tmp_path / "digits.npz", X + 5, y)


@pytest.mark.parametrize("image_counts", [[60, 8, 8, 8], [120, *[14] * 11]])
def test_figures_any_face_file_show_no_image_dominated_by_one_person(
    image_counts, digits_file, tmp_path, monkeypatch
):
    averages, eigenfaces = [], []

    def record_montage(ax, images, shape=None, *args, signed=False, **kwargs):
        if shape == FACE_SHAPE:
            (eigenfaces if signed else averages).extend(np.atleast_2d(images))

    monkeypatch.setattr(plots, "montage", record_montage)
    faces_file = write_faces(tmp_path / "faces.npz", image_counts)
    files = {"digits_file": digits_file, "faces_file": faces_file}
    results = run_cells(lambda cell: True, **files, **SMALLEST_SVMS)

    # Express each image in terms of the people's mean images and mean descriptors.
    pixel_portraits = metrics.group_means(results.unit_faces, results.faces.y)
    texture_portraits = metrics.group_means(normalize(results.flat_textures), results.faces.y)
    portraits = np.vstack([pixel_portraits, texture_portraits])
    coefficients, *_ = np.linalg.lstsq(portraits.T, np.transpose(averages))
    weights = np.abs(coefficients).reshape(2, len(image_counts), -1).sum(axis=0)
    has_enough_people = len(image_counts) >= 5
    assert weights.any() == bool(eigenfaces) == has_enough_people
    assert (weights.max(axis=0) <= 0.3 * weights.sum(axis=0)).all()


@pytest.mark.parametrize("name", DATA_NAMES)
def test_members_view_after_setup_alone_shows_clusters_of_the_results(svm, name, monkeypatch):
    calls = []
    monkeypatch.setattr(widgets, "members", lambda X, shape, labels, **_: calls.append(labels))

    def is_selected(cell):
        return is_setup_cell(cell) or (has_tag(cell, "view") and f'"{name}"' in cell.source)

    run_cells(is_selected, seed=svm.seed)
    [labels] = calls
    assert np.array_equal(labels, svm.cluster_labels[name, "spectral"])


@pytest.mark.parametrize("is_student", [False, True])
@pytest.mark.parametrize("blob_count", [3, 6])
def test_six_steps_duplicate_rows_and_many_components_agree_with_search(
    blob_count, is_student, digits_file, tmp_path, monkeypatch
):
    if is_student:  # as in the exercise edition, the search keeps the library's functions
        imported = SimpleNamespace(**vars(spectral) | vars(solutions))
        monkeypatch.setitem(sys.modules, spectral.__name__, imported)
    blobs = np.repeat(np.arange(blob_count), 60)
    X = np.eye(6)[blobs] + np.random.default_rng(0).normal(0, 0.03, (len(blobs), 6))
    X[:, 5] += 2 * (blobs % 3)  # blobs of one class are the nearest to each other
    rows = np.concatenate([np.arange(len(X)), np.zeros(25, int)])
    faces_file = write_table(tmp_path / "faces.npz", X[rows], blobs[rows] % 3)
    files = {"digits_file": digits_file, "faces_file": faces_file}
    results = compute_results(NAME, extras=False, **files, **SMALLEST_SVMS)
    run = results.spectral_runs["faces"]
    assert sparse.issparse(run.W) != is_student
    assert results.graph_statistics["faces"]["nodes"] == len(X)
    assert results.graph_statistics["faces"]["components"] <= 3
    assert is_same_partition(run.labels, results.searches["faces"].labels_)


@pytest.mark.parametrize(
    ("sizes", "n_clusters", "expected"),
    [([30, 30], 2, [5, 10]), ([8, 8, 30], 2, [10]), ([30, 30, 30], 2, [40]), ([3, 3], 1, [5])],
)
def test_select_neighbor_counts_too_many_components_are_excluded(sizes, n_clusters, expected):
    X, _ = make_diagonal_blobs(sizes, d=3, gap=100)
    assert spectral.select_neighbor_counts(X, n_clusters, (5, 10)) == expected
