"""The six loaders, their stand-ins, and `Dataset`."""

import json
import subprocess
import sys
import zipfile

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import savemat
from scipy.ndimage import gaussian_filter
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.neighbors import KNeighborsClassifier

import helpers
from helpers import datasets
from helpers.metrics import purity
from helpers.paths import ROOT_DIRECTORY

LOADERS = {
    "walking": datasets.load_walking,
    "usps": datasets.load_usps,
    "pie": datasets.load_pie,
    "points": datasets.load_points,
    "letters": datasets.load_letters,
}
EXPECTED_SHAPES = {  # X.shape, image_shape, class count
    "walking": ((2059, 477), None, 2),
    "usps": ((11000, 256), (16, 16), 10),
    "pie": ((2856, 1024), (32, 32), 68),
    "letters": ((300, 100), (10, 10), 0),
}


def get_shapes(data):
    return data.X.shape, data.image_shape, len(data.class_names or [])


def compute_kmeans_purity(X, y):
    return purity(y, KMeans(len(set(y)), n_init=1, random_state=0).fit_predict(X))


@pytest.fixture
def data_directory(tmp_path, monkeypatch):
    """An empty data directory, and an empty cache."""
    monkeypatch.setenv("EIGENLAB_DATA", str(tmp_path))
    monkeypatch.setenv("EIGENLAB_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("EIGENLAB_NO_STAND_INS", raising=False)
    return tmp_path


@pytest.mark.integration
@pytest.mark.parametrize("key", EXPECTED_SHAPES)
def test_loader_reference_data_has_expected_shapes_and_no_output(real, capsys, key):
    data = real(key)
    assert get_shapes(data) == EXPECTED_SHAPES[key]
    assert (data.source, data.is_stand_in) == (datasets.CATALOG[key].source, False)
    assert capsys.readouterr() == ("", "")


@pytest.mark.integration
def test_loaders_reference_data_has_expected_labels_and_upright_images(real):
    walking = real("walking")
    assert np.bincount(walking.y).tolist() == [986, 1073]
    assert (len(set(walking.groups)), len(set(walking.feature_names))) == (21, 477)
    assert real("usps").y[::1100].tolist() == [1, 2, 3, 4, 5, 6, 7, 8, 9, 0]
    mean_one = real("usps").images[:1100].mean(0)
    assert mean_one.mean(0).std() > mean_one.mean(1).std()  # a vertical stroke
    mean_face = real("pie").images.mean(0)
    horizontal_asymmetry = abs(mean_face - mean_face[:, ::-1]).mean()
    vertical_asymmetry = abs(mean_face - mean_face[::-1]).mean()
    assert horizontal_asymmetry < vertical_asymmetry


def test_load_mnist_without_local_file_returns_bundled_data(data_directory):
    data = datasets.load_mnist()
    assert get_shapes(data) == ((70000, 784), (28, 28), 10)
    assert data.X.dtype == np.uint8
    assert data.is_reference
    assert data.y[:3].tolist() + data.y[60000:60003].tolist() == [5, 0, 4, 7, 2, 1]
    assert np.shares_memory(data.images, data.X)
    entry = json.loads(json.dumps(datasets.LOADED[-1]))
    assert sum((ROOT_DIRECTORY / file).suffix == ".gz" for file in entry["bundled_files"]) == 4
    assert all((ROOT_DIRECTORY / file).is_file() for file in entry["bundled_files"])


@pytest.mark.integration
@pytest.mark.parametrize("key", EXPECTED_SHAPES)
def test_loader_unavailable_file_returns_seeded_marked_stand_in(data_directory, capsys, key):
    data = LOADERS[key]()
    reloaded = LOADERS[key]()
    assert get_shapes(data) == EXPECTED_SHAPES[key]
    assert_array_equal(data.X, reloaded.X)
    assert data.is_stand_in and not data.is_reference
    assert datasets.LOADED[-1]["is_stand_in"]
    assert bool(datasets.LOADED[-1]["bundled_files"]) == (key == "usps")
    assert "STAND-IN" in capsys.readouterr().err


def test_load_letters_offline_prints_cause_to_stderr(data_directory, capsys):
    datasets.load_letters()
    assert "forbids a download" in capsys.readouterr().err


@pytest.mark.integration
def test_load_walking_stand_in_separates_with_lda_but_not_pca(data_directory):
    data = datasets.load_walking()
    assert np.linalg.matrix_rank(np.cov(data.X.T)) == 477 - 21
    assert 0.75 < compute_kmeans_purity(data.X, data.y) < 0.87
    assert 0.75 < compute_kmeans_purity(PCA(2).fit_transform(data.X), data.y) < 0.87
    projection = LinearDiscriminantAnalysis().fit_transform(data.X, data.y)
    assert compute_kmeans_purity(projection, data.y) > 0.99


@pytest.mark.integration
def test_load_pie_stand_in_is_dominated_by_lighting(data_directory):
    data = datasets.load_pie()
    images = data.images[:420].astype(float)  # ten people
    X = images.reshape(420, -1)
    y = data.y[:420]
    assert compute_kmeans_purity(X, y) < 0.4
    is_train = np.arange(420) % 42 < 5

    def score_nearest_neighbor(features):
        return KNeighborsClassifier(1).fit(features[is_train], y[is_train]).score(features, y)

    log_images = np.log1p(images)
    high_pass = np.tanh(10 * (log_images - gaussian_filter(log_images, (0, 1, 1))))
    assert score_nearest_neighbor(X) + 0.1 < score_nearest_neighbor(high_pass.reshape(420, -1))


def test_load_points_default_matches_true_mixture(data_directory):
    data = datasets.load_points()
    assert data.is_reference and not data.is_stand_in
    for k, (weight, mean, covariance) in enumerate(zip(*data.true_mixture, strict=True)):
        assert_allclose(np.mean(data.y == k), weight, atol=0.04)
        assert_allclose(data.X[data.y == k].mean(0), mean, atol=0.25)
        assert_allclose(np.cov(data.X[data.y == k].T), covariance, atol=0.35)


@pytest.mark.integration
def test_load_points_default_has_local_optimum_and_favors_em(data_directory):
    X = datasets.load_points().X
    inertias = [
        helpers.KMeans(3, init="uniform", n_init=1, random_state=seed).fit(X).inertia_
        for seed in range(10)
    ]
    assert max(inertias) > 1.3 * min(inertias)
    hard_mixture = helpers.GaussianMixture(3, method="kmeans", random_state=0).fit(X)
    em_mixture = helpers.GaussianMixture(3, method="em", random_state=0).fit(X)
    assert (em_mixture.score_samples(X) - hard_mixture.score_samples(X)).sum() > 20


def test_load_pie_with_both_files_prefers_course_file(data_directory):
    faces = np.random.RandomState(0).rand(12, 30, 30)
    X = faces.transpose(0, 2, 1).reshape(12, 900)
    variables = {"Data": X, "Label": np.arange(12) // 4, "n_per": 3, "n_sub": 4}
    savemat(data_directory / "pie.mat", variables)
    (data_directory / "PIE_pose27.mat").touch()
    data = datasets.load_pie()
    assert_array_equal(data.images, faces)
    assert_array_equal(datasets.read(data_directory / "pie.mat").images, faces)
    assert not data.is_reference and not data.is_stand_in
    assert "pie.mat" in data.source and str(data_directory) not in data.source


def test_loaders_with_user_usps_and_points_return_file_contents(data_directory):
    digits = np.random.RandomState(0).rand(20, 256)
    savemat(data_directory / "USPS.mat", {"fea": digits, "gnd": np.arange(20) % 10 + 1})
    assert_array_equal(datasets.load_usps().images, digits.reshape(20, 16, 16))
    assert datasets.load_usps().class_names == list("0123456789")
    savemat(data_directory / "data.mat", {"X": digits[:2]})
    points = datasets.load_points()
    assert_array_equal(points.X, digits[:2].T)
    assert points.true_mixture is None and not points.is_reference


@pytest.mark.parametrize("is_extracted", [False, True])
def test_load_walking_archive_keeps_stair_rows_and_last_duplicate_column(
    data_directory, is_extracted
):
    files = {
        "features.txt": "1 a\n2 b\n3 a\n",
        "train/X_train.txt": " 1 2 3\r\n 4 5 6\r\n 7 8 9\r\n",
        "train/y_train.txt": "2\n1\n3\n",
        "train/subject_train.txt": "7\n7\n8\n",
    }
    with zipfile.ZipFile(data_directory / "UCI HAR Dataset.zip", "w") as archive:
        for name, text in files.items():
            archive.writestr(f"UCI HAR Dataset/{name}", text)
        if is_extracted:
            archive.extractall(data_directory)
    data = datasets.load_walking()
    assert (data.X.tolist(), data.feature_names) == ([[2, 3], [8, 9]], ["b", "a"])
    assert (data.y.tolist(), data.groups.tolist()) == ([1, 0], [7, 8])


@pytest.mark.parametrize("key", LOADERS)
def test_loader_corrupt_file_raises_value_error(data_directory, key):
    name = datasets.CATALOG[key].download_name
    (data_directory / name).write_text("<html>Not found</html>")
    with pytest.raises(ValueError, match=name):
        LOADERS[key]()


def test_loader_missing_data_directory_raises_file_not_found(data_directory, monkeypatch):
    monkeypatch.setenv("EIGENLAB_DATA", str(data_directory / "absent"))
    with pytest.raises(FileNotFoundError, match="absent"):
        datasets.load_letters()


def test_loader_stand_ins_disabled_raises_os_error(data_directory, monkeypatch):
    monkeypatch.setenv("EIGENLAB_NO_STAND_INS", "1")
    with pytest.raises(OSError, match="EIGENLAB_NO_STAND_INS"):
        datasets.load_pie()
    assert datasets.origin("pie").startswith("missing")
    assert datasets.load_points().is_reference


def test_sample_labeled_data_is_stratified_seeded_and_ordered():
    rows = np.arange(100)
    y = np.random.RandomState(0).permutation(np.repeat(["a", "b", "c"], [70, 29, 1]))
    data = datasets.Dataset(rows[:, None], "Rows", y=y, groups=-rows, class_names=list("ABC"))
    sample = data.sample(21, seed=1)
    selected_rows = sample.X[:, 0]
    assert np.unique(sample.y, return_counts=True)[1].tolist() == [14, 6, 1]
    assert (np.diff(selected_rows) > 0).all()
    assert_array_equal(sample.y, y[selected_rows])
    assert_array_equal(sample.groups, -selected_rows)
    assert sample.source == "Rows; a random sample of 21 of the 100"
    assert_array_equal(data.sample(21, seed=1).X, sample.X)
    assert not np.array_equal(data.sample(21, seed=2).X, sample.X)
    assert data.sample(None, 0) is data.sample(100, 0) is data
    assert data.sample(2, 0).class_names == ["A", "B"]
    assert len(datasets.Dataset(data.X).sample(7, 0)) == 7
    with pytest.raises(ValueError, match="sample size"):
        data.sample(0, 0)


@pytest.mark.integration
def test_import_without_deferred_libraries_succeeds():
    blocked_modules = {"matplotlib", "pandas", "pooch", "h5py", "requests"}
    script = f"""if True:
        import sys
        sys.modules.update(dict.fromkeys({blocked_modules}))  # importing any of them now fails
        from helpers import datasets
        print(*datasets.CATALOG)"""
    output = subprocess.check_output([sys.executable, "-c", script], text=True, timeout=120)
    assert output.split() == ["walking", "mnist", "usps", "pie", "points", "letters"]


def test_sample_subset_updates_only_its_load_record():
    points = datasets.load_points()
    datasets.load_points()
    points.sample(None)
    assert datasets.LOADED[-2]["is_reference"]
    sample = points.sample(100)
    sampled_record, full_record = datasets.LOADED[-2:]
    assert (sampled_record["is_reference"], sampled_record["source"]) == (False, sample.source)
    assert (full_record["is_reference"], full_record["source"]) == (True, points.source)
