"""A table whose columns are taken out one at a time. Those that remain are the features."""

import numpy as np
import pandas as pd

from helpers.datasets import roles
from helpers.datasets.errors import format_list, make_ambiguity_error
from helpers.datasets.labels import NUMERIC_KINDS, convert_to_labels
from helpers.datasets.options import ColumnKey
from helpers.datasets.table_layout import FORMATTED_NUMBER, is_number
from helpers.validation import Array

TEXT_PREVIEW_ROW_COUNT = 1000


class Table:
    """A DataFrame whose columns are addressed by index. `row_term` is what errors call a row."""

    def __init__(self, frame: pd.DataFrame, file_name: str, row_term: str = "line") -> None:
        self.frame = frame
        self.file_name = file_name
        self.row_term = row_term
        self.row_count, self.column_count = frame.shape
        self.has_header = isinstance(frame.columns[0], str)
        self.column_names = frame.columns.tolist() if self.has_header else [""] * self.column_count
        self.is_text = np.array([dtype.kind not in NUMERIC_KINDS for dtype in frame.dtypes])
        self.is_feature = np.ones(self.column_count, dtype=bool)

    @classmethod
    def from_matrix(cls, matrix: Array, file_name: str) -> "Table":
        return cls(pd.DataFrame(matrix, copy=False), file_name, row_term="row")

    @property
    def feature_indices(self) -> list[int]:
        return np.flatnonzero(self.is_feature).tolist()

    @property
    def text_feature_indices(self) -> list[int]:
        return np.flatnonzero(self.is_feature & self.is_text).tolist()

    @property
    def feature_names(self) -> list[str] | None:
        if not self.has_header:
            return None
        return [self.column_names[index] for index in self.feature_indices]

    def transpose(self) -> "Table":
        """The table with one row per column. If only the first column is text, it is the header."""
        frame = self.frame.set_axis(range(self.column_count), axis=1)
        if self.column_count > 1 and self.text_feature_indices == [0]:
            frame = frame.fillna({0: ""}).astype({0: str}).set_index(0)
        return Table(frame.T.reset_index(drop=True), self.file_name, row_term="sample")

    def get_column(self, index: int) -> pd.Series:
        return self.frame.iloc[:, index]

    def find_column(self, key: ColumnKey, parameter: str) -> int:
        """The index of the column that `key` gives by exact name, name in any case, or index."""
        normalized_key = str(key).strip().lower()
        names = {index: name for index, name in enumerate(self.column_names) if name}
        matches = [index for index, name in names.items() if name == key]
        if not matches and isinstance(key, str):
            matches = [index for index, name in names.items() if name.lower() == normalized_key]
        if len(matches) == 1:
            return matches[0]
        if not matches and roles.is_column_index(normalized_key):
            index = int(normalized_key)
            if -self.column_count <= index < self.column_count:
                return index % self.column_count
        problem = "several columns are named" if matches else "there is no column or file"
        remedy = f"Give {parameter}= a column name or a zero-based index"
        raise self.make_error(f"{problem} {key!r}", remedy)

    def drop_columns(self, indices: list[int]) -> None:
        """Remove columns from the features. No index changes."""
        self.is_feature[indices] = False

    def take_vector(self, index: int) -> Array:
        """Remove a column from the features, and return it as labels or groups."""
        self.drop_columns([index])
        column = self.get_column(index)
        self.check_cells(index, column.isna(), expected="a label")
        name = f"Column {self.format_column(index)} of {self.file_name}"
        return convert_to_labels(column.to_numpy(), name)

    def get_features(self) -> Array:
        """The remaining columns as a matrix of finite numbers."""
        if not self.is_feature.any():
            raise self.make_error("no feature column remains", "Check labels= and ignore=")
        for index in self.text_feature_indices:
            self.check_cells(index, self._locate_non_numbers(index), expected="a number")
        features = self.frame if self.is_feature.all() else self.frame.iloc[:, self.is_feature]
        is_uint8 = (features.dtypes == np.uint8).all()
        X = features.to_numpy(np.uint8 if is_uint8 else np.float64)
        is_finite_column = np.isfinite(X).all(axis=0)
        for index in np.flatnonzero(self.is_feature)[~is_finite_column]:
            is_finite = np.isfinite(self.get_column(index).astype(float))
            self.check_cells(index, ~is_finite, expected="a number")
        return X

    def is_malformed_numeric(self, index: int) -> bool:
        """Whether at least half of the first cells of a text column resemble numbers."""
        cells = self.get_column(index).head(TEXT_PREVIEW_ROW_COUNT).astype(str)
        return cells.str.fullmatch(FORMATTED_NUMBER.pattern).sum() >= len(cells) / 2

    def _locate_non_numbers(self, index: int) -> pd.Series:
        """A mask of the cells that prevent a text column from being numeric."""
        column = self.get_column(index)
        if not self.is_malformed_numeric(index):
            return column.notna()
        # Parse with each decimal mark, and report the one that fails on fewer cells.
        point_cells = column.astype(str)
        comma_cells = point_cells.str.replace(".", "?").str.replace(",", ".")
        masks = [
            pd.to_numeric(cells, errors="coerce").isna() for cells in (point_cells, comma_cells)
        ]
        return min([mask for mask in masks if mask.any()], key=np.sum, default=point_cells.notna())

    def check_cells(self, index: int, is_invalid: pd.Series, expected: str) -> None:
        """Raise ValueError for the first invalid cell of a column, if there is one."""
        if not is_invalid.any():
            return
        value = self.get_column(index).iloc[is_invalid.argmax()]
        description = "a missing value" if pd.isna(value) else repr(str(value))
        has_decimal_comma = "," in str(value) and is_number(str(value))
        decimal_hint = 'pass decimal=",", ' if has_decimal_comma else ""
        column = self.format_column(index)
        raise ValueError(
            f"{self.file_name}: {self.row_term} {is_invalid.idxmax()}, column {column} contains "
            f"{description}; expected {expected} ({is_invalid.sum():,} invalid in that column). "
            f"Correct it, {decimal_hint}or exclude the column with ignore=[{column}]."
        )

    def format_column(self, index: int) -> str:
        """The column's quoted name, or its index if it has no name."""
        name = self.column_names[index]
        return repr(name) if name else str(index)

    def make_error(self, problem: str, remedy: str) -> ValueError:
        """An error that states the problem, lists the columns, and gives the remedy."""
        columns = format_list([self.format_column(index) for index in range(self.column_count)])
        contents = f"{self.row_count:,} rows and the columns {columns}"
        return make_ambiguity_error(self.file_name, problem, contents, remedy)
