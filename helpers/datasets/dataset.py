"""`Dataset`, which every loader returns, and `LOADED`, the record of every load."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from helpers.datasets.errors import format_shape
from helpers.paths import ROOT_DIRECTORY
from helpers.validation import Array, check_integer

USER_CREDIT = "Supplied by the user"
DIGEST_LENGTH = 32

LOADED: list[dict[str, Any]] = []  # a report reads its credits and stand-in marks from here


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Samples in the rows of `X`, (n, d). Images are flattened, upright and row-major."""

    X: Array
    source: str = ""
    is_stand_in: bool = False
    y: Array | None = None
    image_shape: tuple[int, int] | None = None
    groups: Array | None = None  # the subject of each sample
    feature_names: list[str] | None = None
    class_names: list[str] | None = None  # aligned with np.unique(y)
    name: str = ""
    credit: str = ""
    is_reference: bool = False  # identical to the data of the notebooks' saved outputs
    true_mixture: tuple[Array, Array, Array] | None = None  # weights, means, covariances
    load_record: dict[str, Any] | None = None  # its entry in `LOADED`

    def __post_init__(self) -> None:
        if self.y is not None and self.class_names is None:
            object.__setattr__(self, "class_names", [str(label) for label in np.unique(self.y)])

    def __repr__(self) -> str:
        classes = f"{len(self.class_names)} classes" if self.class_names else "no labels"
        return f"<Dataset {self.name}: {format_shape(self.X.shape)}, {classes}>"

    def __len__(self) -> int:
        return len(self.X)

    @property
    def images(self) -> Array | None:
        """`X` viewed as (n, height, width), or None if its rows are not images."""
        return self.X.reshape(-1, *self.image_shape) if self.image_shape else None

    def sample(self, n: int | None, seed: int | None = 0) -> "Dataset":
        """A stratified random sample of `n` rows, in their original order."""
        if n is None or check_integer(n, "The sample size") >= len(self):
            return self
        labels = np.zeros(len(self)) if self.y is None else self.y
        _, class_indices = np.unique(labels, return_inverse=True)
        rows = _select_stratified_rows(class_indices, n, seed)
        class_names = None
        if self.class_names:
            class_names = [self.class_names[index] for index in np.unique(class_indices[rows])]

        source_suffix = f"; a random sample of {n:,} of the {len(self):,}"
        if self.load_record is not None and n not in self.load_record["sample_sizes"]:
            self.load_record["sample_sizes"].append(int(n))
            self.load_record["source"] += source_suffix
            self.load_record["is_reference"] = False
        return replace(
            self,
            X=self.X[rows],
            y=None if self.y is None else self.y[rows],
            groups=None if self.groups is None else self.groups[rows],
            class_names=class_names,
            source=self.source + source_suffix,
            is_reference=False,
        )


def _select_stratified_rows(class_indices: Array, row_count: int, seed: int | None) -> Array:
    """Space each shuffled class evenly over [0, 1), and select the rows of lowest quantile."""
    random_keys = np.random.RandomState(seed).rand(len(class_indices))
    rows_by_class = np.lexsort((random_keys, class_indices))
    quantiles = np.concatenate([np.arange(size) / size for size in np.bincount(class_indices)])
    lowest = np.argsort(quantiles, kind="stable")[:row_count]
    return np.sort(rows_by_class[lowest])


def convert_to_images(data: Dataset, image_shape: tuple[int, int], order: str) -> Dataset:
    """Interpret the rows as images that are stored row-major ("C") or column-major ("F")."""
    if data.image_shape or prod(image_shape) != data.X.shape[1]:
        sample_shape = format_shape(data.image_shape or data.X.shape[1:])
        raise ValueError(
            f"image_shape={image_shape} does not fit samples of {sample_shape} values."
        )
    if order == "C":
        return replace(data, image_shape=image_shape)
    height, width = image_shape
    images = data.X.reshape(-1, width, height).swapaxes(1, 2)
    X = images.reshape(len(data), -1)
    return replace(data, X=X, image_shape=image_shape, feature_names=None)


def hash_dataset(data: Dataset) -> str:
    """A digest of the arrays and feature names, independent of the file's format."""
    metadata = (data.X.shape, data.image_shape, data.feature_names)
    sha256 = hashlib.sha256(repr(metadata).encode())
    for array in (data.X, data.y, data.groups):
        if array is not None:
            sha256.update(np.ascontiguousarray(array).data)
    return sha256.hexdigest()[:DIGEST_LENGTH]


def record_load(
    data: Dataset,
    *,
    key: str | None = None,
    bundled_files: Iterable[Path] = (),
    user_files: Iterable[Path] = (),
) -> Dataset:
    """Append an entry to `LOADED`, and return `data` linked to it. `key` is the catalog key."""
    load_record = {
        "name": data.name,
        "source": data.source,
        "credit": data.credit,
        "is_stand_in": data.is_stand_in,
        "is_reference": data.is_reference,
        "key": key,
        "sample_sizes": [],
        "bundled_files": [path.relative_to(ROOT_DIRECTORY).as_posix() for path in bundled_files],
        "user_files": [str(path.absolute()) for path in user_files],
    }
    LOADED.append(load_record)
    return replace(data, load_record=load_record)
