"""The steps from a file to a `Dataset`: parse it, find the samples, then the labels and groups."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from helpers.datasets.binary_formats import check_array_size, read_variables
from helpers.datasets.dataset import USER_CREDIT, Dataset, convert_to_images
from helpers.datasets.labels import convert_to_labels
from helpers.datasets.options import ReadOptions
from helpers.datasets.orientation import could_be_transposed_points
from helpers.datasets.variables import VariableFile
from helpers.datasets.vectors import VectorSource, resolve_vector
from helpers.validation import Array

# The modules for tables import pandas, so the functions below import them on first use.
if TYPE_CHECKING:
    from helpers.datasets.table import Table

VariableConverter = Callable[[VariableFile, ReadOptions], Dataset]


def read_file(path: Path, options: ReadOptions, convert: VariableConverter) -> Dataset:
    """Read any supported file. `convert` is `convert_variables`, or a function that extends it."""
    for file in (path, *options.vector_files.values()):
        if not file.is_file():
            raise FileNotFoundError(f"There is no file {file}.")
    variables = read_variables(path)
    if variables:
        data = convert(VariableFile(path.name, variables), options)
    else:
        data = _read_table_file(path, options)
    if options.image_shape and options.image_shape != data.image_shape:
        data = convert_to_images(data, options.image_shape, options.order)

    dtype = np.dtype(np.uint8 if data.X.dtype == np.uint8 else np.float64)
    check_array_size(data.X.shape, dtype.itemsize, path.name)
    y = _match_sample_count(data.y, len(data), "labels", path)
    groups = _match_sample_count(data.groups, len(data), "groups", path)
    source_parts = [f"The file {path.name}", data.source]
    source_parts += [f"with {name} from {file.name}" for name, file in options.vector_files.items()]
    return replace(
        data,
        X=np.require(data.X, dtype, ["C_CONTIGUOUS", "WRITEABLE"]),
        y=y,
        groups=groups,
        class_names=data.class_names if y is data.y else None,  # None derives them from y
        name=path.name,
        source=", ".join(part for part in source_parts if part),
        credit=USER_CREDIT,
    )


def convert_variables(file: VariableFile, options: ReadOptions) -> Dataset:
    """The data set in the variables of a binary file."""
    sample_variable = file.find_sample_variable(options.variable)
    labels = resolve_vector(options.labels, "labels", options.encoding, file, sample_variable)
    groups = resolve_vector(options.groups, "groups", options.encoding, file, sample_variable)
    samples = file.get_samples(sample_variable, options, labels.values)
    X = samples.reshape(len(samples), -1)
    if labels.infer_column:
        file.check_no_label_candidates(len(X), {sample_variable, str(options.groups).lower()})

    selects_columns = options.ignore or labels.column is not None or groups.column is not None
    may_have_label_column = labels.infer_column and samples.ndim == 2
    if selects_columns or may_have_label_column:
        from helpers.datasets.table import Table

        data = _split_columns(Table.from_matrix(X, file.file_name), labels, groups, options)
    else:
        _check_finite(X, file, sample_variable)
        image_shape = samples.shape[1:] if samples.ndim == 3 else None
        data = Dataset(X, y=labels.values, groups=groups.values, image_shape=image_shape)
    if data.y is None:
        return data
    return replace(data, class_names=file.find_class_names(data.y))


def _read_table_file(path: Path, options: ReadOptions) -> Dataset:
    from helpers.datasets.table_formats import read_table

    labels = resolve_vector(options.labels, "labels", options.encoding)
    groups = resolve_vector(options.groups, "groups", options.encoding)
    table = read_table(path, options)
    if options.samples == "columns":
        table = table.transpose()
    is_orientation_known = options.samples or table.has_header
    if not is_orientation_known and could_be_transposed_points(table.frame.shape):
        remedy = 'Pass samples="rows" or samples="columns"'
        raise table.make_error("cannot infer the sample axis", remedy)
    return _split_columns(table, labels, groups, options)


def _split_columns(
    table: "Table", labels: VectorSource, groups: VectorSource, options: ReadOptions
) -> Dataset:
    """Take out the columns that the arguments select, then those that the heuristics find."""
    from helpers.datasets import columns

    def take_selected_vector(source: VectorSource, parameter: str) -> Array | None:
        if source.column is None:
            return source.values
        return table.take_vector(table.find_column(source.column, parameter))

    def are_all_features_pixels() -> bool:
        return len(table.feature_indices) == options.pixel_count

    table.drop_columns([table.find_column(key, "ignore") for key in options.ignore or ()])
    y = take_selected_vector(labels, "labels")
    group_values = take_selected_vector(groups, "groups")

    may_drop_columns = options.ignore is None or len(options.ignore) > 0
    dropped_indices = []
    if may_drop_columns:
        raise_if_ambiguous = options.ignore is None and not are_all_features_pixels()
        dropped_indices += columns.drop_index_columns(table, raise_if_ambiguous)
    if groups.infer_column:
        group_values = columns.infer_groups(table)
    if labels.infer_column:
        y = columns.infer_labels(table, check_integer_columns=not are_all_features_pixels())
    if may_drop_columns:
        dropped_indices += columns.drop_other_label_columns(table, y)

    dropped_names = " and ".join(map(table.format_column, dropped_indices))
    return Dataset(
        table.get_features(),
        source=f"without column {dropped_names}" if dropped_names else "",
        y=y,
        groups=group_values,
        feature_names=table.feature_names,
    )


def _check_finite(X: Array, file: VariableFile, name: str) -> None:
    if X.dtype.kind == "f" and not np.isfinite(X).all():
        row, column = np.argwhere(~np.isfinite(X))[0]
        problem = f"{name} contains {X[row, column]} at sample {row}, feature {column} (zero-based)"
        raise file.make_error(problem, "Remove those samples or impute the values")


def _match_sample_count(
    vector: Array | None, sample_count: int, parameter: str, path: Path
) -> Array | None:
    """`vector` with one value per sample. An extra first string that is unique is a header."""
    if vector is None or len(vector) == sample_count:
        return vector
    if len(vector) == sample_count + 1 and vector.dtype.kind == "U" and vector[0] not in vector[1:]:
        return convert_to_labels(vector[1:], parameter)
    raise ValueError(
        f"{path.name} contains {sample_count:,} samples, but there are {len(vector):,} "
        f'{parameter}. Check {parameter}=, or pass samples="columns" if each sample is a column.'
    )
