"""The public loaders. Each returns a `Dataset` and appends an entry to `LOADED`."""

import os
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from helpers import configuration
from helpers.datasets.catalog import CATALOG
from helpers.datasets.course import convert_course_variables
from helpers.datasets.dataset import USER_CREDIT, Dataset, hash_dataset, record_load
from helpers.datasets.options import ColumnKey, ReadOptions, validate_image_shape, validate_selector
from helpers.datasets.reading import read_file
from helpers.datasets.store import DataUnavailableError, fetch, find_local_file
from helpers.paths import BUNDLED_DATA_DIRECTORY


def read(
    path: str | os.PathLike,
    labels: ColumnKey | os.PathLike | None = None,
    variable: str | None = None,
    image_shape: Sequence[int] | None = None,
    order: str = "C",
    *,
    groups: ColumnKey | os.PathLike | None = None,
    samples: str | None = None,
    ignore: Sequence[ColumnKey] | None = None,
    header: bool | None = None,
    decimal: str | None = None,
    encoding: str = "utf-8-sig",
) -> Dataset:
    """Read a MATLAB, NumPy, IDX, text or xlsx file.

    If the file is ambiguous, the ValueError names the argument to pass.

    labels, groups: a file, a variable, or a column's name or zero-based index; False for none.
    variable: the array or sheet that contains the samples.
    image_shape, order: (height, width) of flattened images, and "F" if they are column-major.
    samples: "rows" or "columns"; for a stack of images, the first axis or the last.
    ignore: columns to exclude; [] keeps even those that resemble an index or the labels.
    header, decimal, encoding: for tables, whether the first row is names; "." or ","; the codec.
    """
    path = Path(path).expanduser()
    options = ReadOptions(
        labels=validate_selector(labels, "labels", path.parent),
        groups=validate_selector(groups, "groups", path.parent),
        variable=variable,
        image_shape=validate_image_shape(image_shape),
        order=order,
        samples=samples,
        ignore=ignore,
        header=header,
        decimal=decimal,
        encoding=encoding,
    )
    data = read_file(path, options, convert_course_variables)
    return record_load(data, user_files=[path, *options.vector_files.values()])


def load_walking() -> Dataset:
    """2,059 × 477 phone sensor features of 21 people (`groups`) going down (0) or up (1) stairs."""
    return _load_dataset("walking")


def load_mnist() -> Dataset:
    """70,000 digits of 28 × 28 pixels: the training images, then the test images."""
    return _load_dataset("mnist")


def load_usps() -> Dataset:
    """11,000 digits of 16 × 16 pixels, labelled 0 to 9."""
    return _load_dataset("usps")


def load_pie() -> Dataset:
    """2,856 faces of 32 × 32 pixels, 42 each of 68 people; or the data directory's PIE.mat."""
    return _load_dataset("pie")


def load_points() -> Dataset:
    """600 points in the plane from three known Gaussians; or the data directory's data.mat."""
    return _load_dataset("points")


def load_letters() -> Dataset:
    """300 unlabelled images of H, L and T, 10 × 10 pixels, dark on light."""
    return _load_dataset("letters")


def compute_digest(key: str) -> str:
    """The digest of the data set's local file; without one, that of the reference data."""
    local_file = find_local_file(key)
    entry = CATALOG[key]
    return hash_dataset(entry.read(local_file.path)) if local_file else entry.digest


def _load_dataset(key: str) -> Dataset:
    """The data in the local or downloaded file, or else a marked stand-in."""
    entry = CATALOG[key]
    try:
        path = fetch(key)
    except DataUnavailableError as error:
        if not configuration.allows_stand_ins():
            message = f"{error} EIGENLAB_NO_STAND_INS forbids a stand-in."
            raise DataUnavailableError(message) from None
        return _load_stand_in(key, error)

    data = entry.read(path) if path else _generate_dataset(key)
    if path and hash_dataset(data) != entry.digest:
        source = f"{path.name} from the data directory, which is not the reference data"
        data = replace(data, name=entry.name, source=source, credit=USER_CREDIT)
        return record_load(data, key=key)
    data = replace(
        data, name=entry.name, source=entry.source, credit=entry.credit, is_reference=True
    )
    return record_load(data, key=key, bundled_files=_list_bundled_files(entry.bundled_directory))


def _load_stand_in(key: str, cause: DataUnavailableError) -> Dataset:
    entry = CATALOG[key]
    data = replace(_generate_dataset(key), name=f"{entry.name} stand-in", is_stand_in=True)
    # The cause can contain a local path, so it goes to stderr, which a report does not save.
    notice = f"STAND-IN DATA in place of the real {entry.name} data. {data.source}. {cause}"
    print(notice, file=sys.stderr)
    return record_load(data, key=key, bundled_files=_list_bundled_files(entry.stand_in_directory))


def _generate_dataset(key: str) -> Dataset:
    generate = CATALOG[key].generate
    assert generate is not None  # only bundled data has no generator, and it is always available
    return generate()


def _list_bundled_files(directory: Path | None) -> list[Path]:
    """The data files in a bundled directory, and the README with their licence."""
    if directory is None:
        return []
    return [*sorted(directory.glob("*.gz")), *BUNDLED_DATA_DIRECTORY.glob("README.md")]
