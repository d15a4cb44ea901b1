"""`read` on MATLAB, NumPy and IDX files: conventions, ambiguity, corruption and size limits."""

import gzip
import io
import pickle
import struct
import subprocess
import sys
import zipfile
from pathlib import Path

import h5py
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.io import savemat

from helpers.configuration import get_data_directory
from helpers.datasets import read

X = np.random.RandomState(0).normal(size=(12, 5))
Y = np.arange(12) % 3 + 1
IMAGES = np.random.RandomState(0).randint(0, 256, (12, 4, 6)).astype(np.uint8)
MATLAB_STACK = IMAGES.transpose(1, 2, 0)


def save_mat_v73(path, variables):
    """Write MATLAB's HDF5 format. A tuple is the shape of an array that is never allocated."""
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, value in variables.items():
            if isinstance(value, tuple):
                dataset = file.create_dataset(name, shape=value, dtype="f8", chunks=(8, 8))
            else:
                dataset = file.create_dataset(name, data=np.atleast_2d(value).T)
            dataset.attrs["MATLAB_class"] = np.bytes_("double")
    with open(path, "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


def save_npz(path, variables):
    np.savez(path, **variables)


def encode_idx(array, type_code=8):
    header = struct.pack(f">HBB{array.ndim}I", 0, type_code, array.ndim, *array.shape)
    return header + array.astype(array.dtype.newbyteorder(">")).tobytes()


@pytest.fixture
def write_mat(tmp_path):
    def write(**variables):
        savemat(tmp_path / "data.mat", variables)
        return tmp_path / "data.mat"

    return write


@pytest.fixture
def layouts_directory():
    data_directory = get_data_directory()
    if data_directory is None or not (data_directory.parent / "layouts").is_dir():
        pytest.skip("needs the courses' files in a directory `layouts` beside EIGENLAB_DATA")
    return data_directory.parent / "layouts"


@pytest.mark.parametrize("names", [("fea", "gnd"), ("X", "Y"), ("Data", "Label"), ("A", "labels")])
@pytest.mark.parametrize("samples", [X, X.T], ids=["rows", "columns"])
@pytest.mark.parametrize(
    ("file_name", "save_variables"),
    [("v5.MAT", savemat), ("v73.MAT", save_mat_v73), ("data.npz", save_npz)],
)
def test_read_conventional_names_returns_samples_and_labels(
    tmp_path, names, samples, file_name, save_variables
):
    path = tmp_path / file_name
    variables = dict(zip(names, (samples, Y[:, None] * 1.0), strict=True))
    save_variables(path, variables)
    data = read(path)
    assert_array_equal(data.X, X)
    assert_array_equal(data.y, Y, strict=True)
    assert (data.name, data.image_shape, data.is_reference) == (path.name, None, False)


@pytest.mark.parametrize(
    ("variables", "labels"),
    [
        ({"set": {"X": X, "y": Y}}, Y),
        ({"X": sparse.csc_array(X), "y": Y}, Y),
        ({"X": X, "Y": np.eye(3)[Y - 1]}, Y - 1),
        ({"X": X, "y": np.array(["a", "bb", "c"], dtype=object)[Y - 1]}, ["a", "bb", "c"] * 4),
        ({"X": X, "y": ["a", "bb", "c"] * 4}, ["a", "bb", "c"] * 4),
        ({"X": X, "y": "HLT" * 4}, list("HLT" * 4)),
    ],
    ids=["struct", "sparse", "one-hot", "cell", "char matrix", "char vector"],
)
def test_read_matlab_type_returns_dense_samples_and_labels(write_mat, variables, labels):
    data = read(write_mat(**variables))
    assert_array_equal(data.X, X)
    assert_array_equal(data.y, labels)


def test_read_image_stack_returns_upright_uint8_images(write_mat, tmp_path):
    np.save(tmp_path / "stack.npy", IMAGES)
    np.save(tmp_path / "channel.npy", IMAGES[..., None])
    np.savez(tmp_path / "last.npz", images=MATLAB_STACK, labels=Y)
    for path in (write_mat(images=MATLAB_STACK), *tmp_path.glob("*.np?")):
        assert_array_equal(read(path).images, IMAGES, strict=True)


@pytest.mark.parametrize("order", "CF")
def test_read_flat_images_in_either_order_returns_upright_images(write_mat, order):
    flat = np.array([image.ravel(order) for image in IMAGES])
    for samples in (flat, flat.T):
        data = read(write_mat(faces=samples), image_shape=[4, 6], order=order)
        assert_array_equal(data.images, IMAGES, strict=True)


def test_read_square_feature_count_returns_no_images(write_mat):
    assert read(write_mat(fea=X[:, :4], gnd=Y)).images is None


def test_read_ambiguous_variables_reports_contents_and_parameter(write_mat):
    path = write_mat(train=X, test=X[:7], kind=Y)
    with pytest.raises(ValueError, match=r"test \(7 × 5\), train \(12 × 5\).*variable="):
        read(path)
    with pytest.raises(ValueError, match="labels='kind', or labels=False"):
        read(path, variable="train")
    with pytest.raises(ValueError, match="no variable or file 'sort'"):
        read(path, "sort", "train")
    assert_array_equal(read(path, "KIND", "train").y, Y)
    assert_array_equal(read(path, variable="train", groups="kind").groups, Y)
    assert read(path, False, "train").y is None


@pytest.mark.parametrize(
    "variables", [{"X": X.T}, {"X": X[:5].T, "y": Y[:5]}, {"X": MATLAB_STACK[..., :3]}]
)
def test_read_ambiguous_sample_axis_requires_samples(write_mat, variables):
    with pytest.raises(ValueError, match="cannot infer the sample axis.*samples="):
        read(write_mat(**variables))
    assert len(read(write_mat(**variables), samples="columns")) == variables["X"].shape[-1]
    assert len(read(write_mat(**variables), samples="rows")) == variables["X"].shape[0]


def test_read_two_row_mat_or_wide_npy_infers_sample_axis(write_mat, tmp_path):
    assert_array_equal(read(write_mat(X=X[:, :2].T)).X, X[:, :2])
    np.save(tmp_path / "wide.npy", X.T)
    assert_array_equal(read(tmp_path / "wide.npy").X, X.T)


def test_read_matrix_with_label_column_requires_labels(write_mat):
    path = write_mat(data=np.c_[X, Y])
    with pytest.raises(ValueError, match="column 5 could be the labels"):
        read(path)
    assert_array_equal(read(path, labels=-1).X, X)
    assert_array_equal(read(path, labels=-1).y, Y)


def test_read_alphabet_and_subject_returns_class_names_and_groups(write_mat):
    data = read(write_mat(X=X, y=Y, Alphabet="THL", subject=np.arange(12) // 4))
    assert data.class_names == ["T", "H", "L"]
    assert_array_equal(data.groups, np.arange(12) // 4)


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"X": np.where(X[7, 2] == X, np.nan, X), "y": Y}, "nan at sample 7, feature 2"),
        ({"X": np.where(X[7, 2] == X, np.inf, X)}, "row 7, column 2 contains 'inf'"),
        ({"X": X, "y": np.where(Y == 2, np.nan, Y)}, "y in data.mat contains NaN.* row 1"),
        ({"X": X, "y": Y[:9]}, "12 samples, but there are 9 labels"),
        ({"X": X, "y": Y, "gnd": Y}, "several arrays could be labels"),
        ({"X": X * 1j}, "no array of real numbers"),
        ({"X": np.zeros((0, 5))}, "no array of real numbers"),
        ({"X": np.zeros((9, 4, 4, 3))}, "colour images"),
        ({}, "contains no arrays"),
    ],
)
def test_read_invalid_variables_raises_value_error(write_mat, variables, message):
    with pytest.raises(ValueError, match=message):
        read(write_mat(**variables))


@pytest.mark.parametrize(("dtype", "type_code"), [("u1", 8), ("i2", 11), ("i4", 12), ("f4", 13)])
def test_read_idx_of_any_dtype_returns_images_and_labels(tmp_path, dtype, type_code):
    (tmp_path / "images.gz").write_bytes(gzip.compress(encode_idx(IMAGES.astype(dtype), type_code)))
    (tmp_path / "labels-idx1-ubyte").write_bytes(encode_idx(Y.astype("u1")))
    data = read(tmp_path / "images.gz", tmp_path / "labels-idx1-ubyte")
    assert_array_equal(data.images, IMAGES)
    assert_array_equal(data.y, Y)


def test_read_pickle_raises_without_unpickling(tmp_path):
    class UnpickleDetector:
        def __reduce__(self):
            return Path.touch, (tmp_path / "unpickled",)

    np.save(tmp_path / "a.npy", np.array([UnpickleDetector()]))
    np.savez(tmp_path / "b.npz", X=X, y=np.array([UnpickleDetector()] * 12))
    for name in ("c.pkl", "d.npy", "e.csv"):
        (tmp_path / name).write_bytes(pickle.dumps(UnpickleDetector()))
    for path in list(tmp_path.iterdir()):
        with pytest.raises(ValueError, match=path.name):
            read(path)
    assert not (tmp_path / "unpickled").exists()


@pytest.mark.parametrize(
    ("name", "write_file"),
    [
        ("truncated.mat", lambda path: savemat(path, {"X": MATLAB_STACK})),
        ("truncated.npy", lambda path: np.save(path, IMAGES)),
        ("truncated.npz", lambda path: np.savez(path, X=IMAGES)),
        ("truncated.idx", lambda path: path.write_bytes(encode_idx(IMAGES))),
        ("truncated.idx.gz", lambda path: path.write_bytes(gzip.compress(encode_idx(IMAGES)))),
    ],
)
def test_read_truncated_file_raises_with_file_name(tmp_path, name, write_file):
    path = tmp_path / name
    write_file(path)
    content = path.read_bytes()
    for length in (0, 3, 10, len(content) // 2, len(content) - 9):
        path.write_bytes(content[:length])
        with pytest.raises(ValueError, match=name):
            read(path)


@pytest.mark.integration
@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap needs Linux")
def test_read_oversized_header_raises_before_allocating(tmp_path):
    huge_shape = (10**6, 10**6)
    (tmp_path / "a.idx").write_bytes(struct.pack(">HBB2I", 0, 14, 2, *huge_shape))
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        header, {"descr": "<f8", "fortran_order": False, "shape": huge_shape}
    )
    (tmp_path / "b.npy").write_bytes(header.getvalue())
    with zipfile.ZipFile(tmp_path / "c.npz", "w") as archive:
        archive.writestr("X.npy", header.getvalue())
    savemat(tmp_path / "d.mat", {"X": X})
    content = (tmp_path / "d.mat").read_bytes()
    content = content.replace(struct.pack("2i", *X.shape), struct.pack("2i", *huge_shape))
    (tmp_path / "d.mat").write_bytes(content)
    save_mat_v73(tmp_path / "e.mat", {"X": huge_shape})
    save_mat_v73(tmp_path / "f.mat", {"inside/X": huge_shape})
    savemat(tmp_path / "g.mat", {"X": sparse.csc_array(huge_shape)}, do_compression=True)
    script = """if True:
        import resource, sys, psutil, pymatreader, h5py
        from helpers.datasets import read
        limit = psutil.Process().memory_info().vms + 10**8
        resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
        for path in sys.argv[1:]:
            try:
                read(path)
            except MemoryError as error:
                print(error)"""
    command = [sys.executable, "-c", script, *tmp_path.iterdir()]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert result.stdout.count("needs 8,000.0 GB") == 7, result.stdout + result.stderr


@settings(max_examples=300)
@given(
    edits=st.dictionaries(st.integers(0, 19), st.integers(0, 255), max_size=3),
    length=st.sampled_from([2, 3, 4, 9, 16, 100, 304, 304, 304]),
)
def test_read_corrupt_idx_returns_its_bytes_or_names_file(tmp_path_factory, edits, length):
    content = bytearray(encode_idx(IMAGES))
    for offset, byte in edits.items():
        content[offset] = byte
    del content[length:]
    path = tmp_path_factory.getbasetemp() / "fuzz.idx"
    path.write_bytes(content)
    try:
        data = read(path, labels=False, samples="rows")
    except (ValueError, MemoryError) as error:
        assert "fuzz.idx" in str(error)
    else:
        assert data.X.astype(int).astype("u1").tobytes() == content[16:]


@pytest.mark.integration
def test_read_course_walking_table_matches_reference(layouts_directory, real):
    data = read(layouts_directory / "walking.train.data", "walking.train.labels")
    reference = real("walking")
    assert_array_equal(data.y, reference.y)
    np.testing.assert_allclose(np.sort(data.X), np.sort(reference.X), atol=1e-9)


@pytest.mark.integration
def test_read_usps_all_matches_reference(layouts_directory, real):
    data = read(layouts_directory / "usps_all.mat")
    reference = real("usps")
    assert_array_equal(data.images, reference.images, strict=True)
    assert_array_equal(data.y, reference.y)


@pytest.mark.integration
def test_read_lab_letters_and_points_match_reference(layouts_directory, real):
    letters = read(
        layouts_directory / "data_letters_kmeans.npz", layouts_directory / "image_data.labels"
    )
    assert_array_equal(letters.images, real("letters").images)
    alphabet = read(layouts_directory / "data_33rpz_cv01.mat")
    rows = zip(alphabet.X, alphabet.y, strict=True)
    letter_by_image = {row.tobytes(): alphabet.class_names[label - 1] for row, label in rows}
    assert [letter_by_image[row.tobytes()] for row in letters.X] == letters.y.tolist()
    assert read(layouts_directory / "krkonose.mat").X.shape == (300, 2)
