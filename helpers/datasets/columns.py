"""Heuristics for the columns of a table that are an index, the groups or the labels."""

import numpy as np

from helpers.datasets import roles
from helpers.datasets.labels import convert_to_labels, is_integer_valued
from helpers.datasets.table import Table
from helpers.validation import Array

MIN_INDEX_LENGTH = 3
SMALL_CLASS_COUNT = 10  # this many classes are plausible even in a short table
INTEGER_PREVIEW_ROW_COUNT = 200
MOSTLY_INTEGER_FRACTION = 0.75
MAX_LISTED_CANDIDATES = 5


def drop_index_columns(table: Table, raise_if_ambiguous: bool) -> list[int]:
    """Drop the columns that identify the rows, and return their indices."""
    indices = _find_columns_by_role(table, roles.INDEX_NAMES)
    if 0 not in indices and _is_first_column_index(table, raise_if_ambiguous):
        indices.append(0)
    for index in indices:  # a row without an index value is probably a summary row
        table.check_cells(index, table.get_column(index).isna(), expected="an index")
    table.drop_columns(indices)
    return indices


def infer_groups(table: Table) -> Array | None:
    """Take the first column that is named as groups."""
    indices = _find_columns_by_role(table, roles.GROUP_NAMES)
    return table.take_vector(indices[0]) if indices else None


def infer_labels(table: Table, check_integer_columns: bool) -> Array | None:
    """Take the only column named as labels, or else the only categorical text column.

    Raise ValueError for any other candidate.
    """
    candidates = _find_columns_by_role(table, roles.LABEL_NAMES)
    if len(candidates) == 1:
        return table.take_vector(candidates[0])
    text_indices = table.text_feature_indices
    if not candidates:
        candidates = [index for index in text_indices if not table.is_malformed_numeric(index)]
    if len(candidates) == 1 and _is_categorical(table, candidates[0]):
        return table.take_vector(candidates[0])
    if check_integer_columns and not candidates and not text_indices:
        candidates = _find_integer_label_candidates(table)
    if candidates and table.row_count > 1:
        names = " or ".join(map(table.format_column, candidates[:MAX_LISTED_CANDIDATES]))
        remedy = "Name the correct one with labels=, or pass labels=False for none"
        raise table.make_error(f"column {names} could be the labels", remedy)
    return None


def drop_other_label_columns(table: Table, y: Array | None) -> list[int]:
    """Drop columns named as labels, and a first or last column equal to `y`; return the indices."""
    indices = set(_find_columns_by_role(table, roles.LABEL_NAMES))
    if y is not None:
        for index in (0, table.column_count - 1):
            if table.is_feature[index] and np.array_equal(table.get_column(index), y):
                indices.add(index)
    table.drop_columns(sorted(indices))
    return sorted(indices)


def get_only_vector(table: Table) -> Array:
    """The vector of a labels file, which may also have an index or constant columns."""
    if table.row_count == 1:
        table = table.transpose()
    drop_index_columns(table, raise_if_ambiguous=False)
    named_indices = _find_columns_by_role(table, roles.LABEL_NAMES)
    varying_indices = np.flatnonzero(table.is_feature & (table.frame.nunique() > 1)).tolist()
    indices = named_indices or varying_indices or [table.column_count - 1]
    if len(indices) == 1:
        return table.take_vector(indices[0])
    # Several columns are valid only as one-hot labels.
    return convert_to_labels(table.frame.iloc[:, indices].to_numpy(), table.file_name)


def _find_columns_by_role(table: Table, role_names: set[str]) -> list[int]:
    """The feature columns with one of `role_names`, except a y that is a coordinate."""
    indices = []
    for index in table.feature_indices:
        name = table.column_names[index]
        if name and roles.matches_role(name, role_names) and not _is_y_coordinate(table, index):
            indices.append(index)
    return indices


def _is_y_coordinate(table: Table, index: int) -> bool:
    if table.column_names[index].lower() != "y":
        return False
    has_x = any(name.lower() == "x" for name in table.column_names)
    return has_x or not _is_categorical(table, index)


def _is_first_column_index(table: Table, raise_if_ambiguous: bool) -> bool:
    """Whether the first column is unnamed, has unique strings, or counts the rows."""
    if not table.is_feature[0] or table.is_feature.sum() == 1:
        return False
    distinct_count = _count_discrete_values(table, 0)
    if not distinct_count:
        return False
    name = table.column_names[0]
    if table.has_header and not name:
        return True
    is_unique = distinct_count == table.row_count and distinct_count >= MIN_INDEX_LENGTH
    if not is_unique or roles.matches_role(name, roles.LABEL_NAMES):
        return False
    if table.is_text[0]:
        return not table.is_malformed_numeric(0)
    column = table.get_column(0)
    if column.iloc[0] in (0, 1) and (np.diff(column) == 1).all():
        return True
    if raise_if_ambiguous and (column.is_monotonic_increasing or not _is_mostly_integer(table)):
        remedy = "Pass ignore=[0] to exclude it, or ignore=[] if it is a feature"
        raise table.make_error(f"column {table.format_column(0)} could be an index", remedy)
    return False


def _find_integer_label_candidates(table: Table) -> list[int]:
    """The categorical integer columns; among pixels or counts, only the first and the last."""
    feature_indices = table.feature_indices
    if len(feature_indices) < 2:
        return []
    indices = _find_integer_columns(table)
    if _is_mostly_integer(table):
        indices = [index for index in indices if index in (feature_indices[0], feature_indices[-1])]
    return [index for index in indices if _is_categorical(table, index)]


def _count_discrete_values(table: Table, index: int) -> int:
    """The number of distinct values in a text or integer column; 0 for any other column."""
    column = table.get_column(index)
    is_discrete = table.is_text[index] or is_integer_valued(column.dropna().to_numpy())
    return column.nunique() if is_discrete else 0


def _is_categorical(table: Table, index: int) -> bool:
    """Whether a column repeats a few distinct values, as labels do."""
    distinct_count = _count_discrete_values(table, index)
    has_few_values = distinct_count <= max(table.row_count / 2, SMALL_CLASS_COUNT)
    return has_few_values and 1 < distinct_count < table.row_count


def _find_integer_columns(table: Table) -> list[int]:
    """The feature columns whose first rows are integers."""
    numeric_indices = np.flatnonzero(table.is_feature & ~table.is_text)
    preview = table.frame.iloc[:INTEGER_PREVIEW_ROW_COUNT, numeric_indices].to_numpy(float)
    return numeric_indices[is_integer_valued(preview)].tolist()


def _is_mostly_integer(table: Table) -> bool:
    return len(_find_integer_columns(table)) > MOSTLY_INTEGER_FRACTION * table.is_feature.sum()
