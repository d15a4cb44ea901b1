"""Everything that is specific to the files of the assignments: their layouts and label codes."""

import zipfile
from dataclasses import replace
from itertools import compress
from math import isqrt
from pathlib import Path

import numpy as np

from helpers.datasets.binary_formats import read_variables
from helpers.datasets.dataset import Dataset, convert_to_images
from helpers.datasets.errors import wrap_read_errors
from helpers.datasets.options import ReadOptions
from helpers.datasets.reading import convert_variables, read_file
from helpers.datasets.variables import VariableFile
from helpers.paths import BUNDLED_DATA_DIRECTORY
from helpers.validation import Array

WALKING_UPSTAIRS = 2  # activity codes in the UCI HAR archive
WALKING_DOWNSTAIRS = 3
WALKING_CLASS_NAMES = ("down", "up")

MNIST_DIRECTORY = BUNDLED_DATA_DIRECTORY / "mnist"
MNIST_CREDIT = "LeCun, Cortes and Burges; CC BY-SA 3.0"

USPS_DIGIT_ORDER = (1, 2, 3, 4, 5, 6, 7, 8, 9, 0)
USPS_IMAGES_PER_DIGIT = 1100
USPS_ALL_SHAPE = (256, USPS_IMAGES_PER_DIGIT, 10)  # usps_all.mat: pixels × images × digits

PIE_MARKER_VARIABLES = {"n_per", "n_sub"}  # they identify PIE.mat


def convert_course_variables(file: VariableFile, options: ReadOptions) -> Dataset:
    """`convert_variables`, extended by the column-major images of usps_all.mat and PIE.mat."""
    samples = file.variables[file.find_sample_variable(options.variable)]
    if samples.shape == USPS_ALL_SHAPE and options.labels is None:
        X = samples.T.reshape(-1, len(samples))
        y = np.repeat(USPS_DIGIT_ORDER, USPS_IMAGES_PER_DIGIT)
        return _convert_to_square_images(Dataset(X, y=y), order="F")
    data = convert_variables(file, options)
    if PIE_MARKER_VARIABLES.issubset(file.variables) and not options.image_shape:
        return _convert_to_square_images(data, order="F")
    return data


def read_walking(path: Path) -> Dataset:
    """The two stair activities of the training split, from the zip or its extracted directory."""
    with wrap_read_errors(path, "the UCI HAR archive"):
        root = path if path.is_dir() else zipfile.Path(path, "UCI HAR Dataset/")
        feature_names = (root / "features.txt").read_text().split()[1::2]  # lines of "number name"
        activities = _read_integers(root / "train/y_train.txt")
        subjects = _read_integers(root / "train/subject_train.txt")
        lines = (root / "train/X_train.txt").read_bytes().splitlines()
        if len(lines) != len(activities):
            raise ValueError(f"it has {len(lines):,} rows for {len(activities):,} labels")

        is_stairs = np.isin(activities, [WALKING_UPSTAIRS, WALKING_DOWNSTAIRS])
        # Some feature names occur three times, and the assignment keeps the last of each.
        last_index_by_name = {name: index for index, name in enumerate(feature_names)}
        column_indices = sorted(last_index_by_name.values())
        return Dataset(
            np.loadtxt(compress(lines, is_stairs), usecols=column_indices),
            y=(activities[is_stairs] == WALKING_UPSTAIRS).astype(np.int64),
            groups=subjects[is_stairs],
            feature_names=[feature_names[index] for index in column_indices],
            class_names=list(WALKING_CLASS_NAMES),
        )


def read_mnist(path: Path) -> Dataset:
    """The four IDX files, gzipped or not, in the directory `path` or beside the file `path`."""
    directory = path if path.is_dir() else path.parent

    def find_file(name: str) -> Path:
        return directory / name if (directory / name).is_file() else directory / f"{name}.gz"

    def read_split(split: str) -> Dataset:
        options = ReadOptions(labels=find_file(f"{split}-labels-idx1-ubyte"))
        return _read_course_file(find_file(f"{split}-images-idx3-ubyte"), options)

    train = read_split("train")
    test = read_split("t10k")
    X = np.vstack([train.X, test.X])
    return Dataset(X, y=np.r_[train.y, test.y], image_shape=train.image_shape)


def read_usps(path: Path) -> Dataset:
    """Row-major square images. USPS.mat stores each label as digit + 1."""
    data = _read_labeled_images(path, order="C")
    if data.y is not None and np.array_equal(np.unique(data.y), np.arange(1, 11)):
        return replace(data, y=data.y - 1, class_names=None)
    return data


def read_pie(path: Path) -> Dataset:
    """Column-major square images."""
    return _read_labeled_images(path, order="F")


def read_points(path: Path) -> Dataset:
    """The variable `X`, 2 × N."""
    data = _read_course_file(path, ReadOptions(ignore=[]))
    if data.X.shape[1] != 2:
        raise ValueError(f"{path} contains samples of {data.X.shape[1]} values, not 2-D points.")
    return data


def read_letters(path: Path) -> Dataset:
    """The variable `images`, height × width × N."""
    data = _read_course_file(path, ReadOptions())
    if not data.image_shape:
        raise ValueError(f"{path} contains no image stack of shape height × width × N.")
    return data


def _read_course_file(path: Path, options: ReadOptions) -> Dataset:
    return read_file(path, options, convert_course_variables)


def _read_integers(path: Path | zipfile.Path) -> Array:
    return np.array(path.read_text().split(), dtype=np.int64)


def _read_labeled_images(path: Path, order: str) -> Dataset:
    data = _read_course_file(path, ReadOptions())
    if data.y is None:
        variable_names = ", ".join(read_variables(path) or ["no variables"])
        raise ValueError(f"{path} has no labels. It contains {variable_names}.")
    return _convert_to_square_images(data, order)


def _convert_to_square_images(data: Dataset, order: str) -> Dataset:
    """Interpret flat rows as square images, if their length is a perfect square."""
    side = isqrt(data.X.shape[1])
    if data.image_shape or side**2 != data.X.shape[1]:
        return data
    return convert_to_images(data, (side, side), order)
