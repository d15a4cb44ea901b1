"""Text tables and spreadsheets, parsed by pandas."""

import io
import re
import warnings
from itertools import islice
from pathlib import Path
from typing import IO

import pandas as pd

from helpers.datasets.binary_formats import open_binary
from helpers.datasets.errors import wrap_read_errors
from helpers.datasets.options import ReadOptions
from helpers.datasets.table import Table
from helpers.datasets.table_layout import (
    DELIMITERS,
    MISSING_VALUES,
    WHITESPACE,
    TableLayout,
    infer_layout,
)
from helpers.validation import check_memory

SPREADSHEET_SUFFIXES = (".xlsx", ".xlsm")
PREVIEW_LINE_COUNT = 60
BLANK_CHARACTERS = DELIMITERS + '"\n'
SUMMARY_ROW_TITLE = re.compile(r"((grand )?totals?|sum|mean|average)\W*", re.IGNORECASE)

# From pandas 3.1, floats are parsed exactly by default and float_precision is deprecated.
PANDAS_VERSION = tuple(int(part) for part in pd.__version__.split(".")[:2])
EXACT_FLOAT_OPTIONS = {"float_precision": "round_trip"} if PANDAS_VERSION < (3, 1) else {}


def read_table(path: Path, options: ReadOptions) -> Table:
    """The non-empty rows and columns of a table file, indexed by line number."""
    check_memory(path.stat().st_size, path.name)
    with wrap_read_errors(path, "a table"):
        try:
            with _open_text(path, options) as stream:
                layout = infer_layout(_read_preview(stream), options.header, options.decimal)
                stream.seek(0)
                frame = _parse_csv(stream, layout)
        except UnicodeError as error:
            remedy = 'If it is a table, pass its encoding, such as encoding="cp1252" or "utf-16"'
            raise ValueError(f"{error}. {remedy}.") from None
        frame = _drop_empty_rows_and_columns(frame)
        _check_row_lengths(frame, has_header=bool(layout.column_names))
        _check_no_summary_row(frame)
    return Table(frame, path.name)


def _open_text(path: Path, options: ReadOptions) -> IO[str]:
    if path.suffix.lower() in SPREADSHEET_SUFFIXES:
        return io.StringIO(_convert_sheet_to_tsv(path, options.variable))
    return io.TextIOWrapper(open_binary(path), options.encoding)


def _convert_sheet_to_tsv(path: Path, sheet_name: str | None) -> str:
    """A sheet as tab-separated text, so that the rules for text tables apply to it."""
    sheets = pd.read_excel(path, sheet_name=None, header=None, dtype=object, na_filter=False)
    nonempty_names = [name for name, sheet in sheets.items() if sheet.size]
    matches = nonempty_names
    if sheet_name:
        matches = [name for name in nonempty_names if name.lower() == sheet_name.lower()]
    if len(matches) != 1:
        raise ValueError(f"its non-empty sheets are {nonempty_names}. Name one with variable=.")
    single_line_cells = sheets[matches[0]].replace(r"\s*\n\s*", " ", regex=True)
    return single_line_cells.to_csv(sep="\t", header=False, index=False)


def _read_preview(stream: IO[str]) -> dict[int, str]:
    """The first non-blank lines, keyed by one-based line number."""
    numbered_lines = enumerate(stream, start=1)
    nonblank = ((number, line) for number, line in numbered_lines if line.strip(BLANK_CHARACTERS))
    preview = dict(islice(nonblank, PREVIEW_LINE_COUNT))
    if not preview:
        raise ValueError("it is empty.")
    if any("\0" in line for line in preview.values()):
        raise UnicodeError("it contains NUL characters")
    return preview


def _parse_csv(stream: IO[str], layout: TableLayout) -> pd.DataFrame:
    """One row per line. The columns have the header's names, or else integer names."""
    # pandas only warns when it truncates a row that has too many cells.
    with warnings.catch_warnings(action="error", category=pd.errors.ParserWarning):
        frame = pd.read_csv(
            stream,
            sep=r"\s+" if layout.delimiter == WHITESPACE else layout.delimiter,
            decimal=layout.decimal,
            skiprows=layout.first_data_line - 1,
            names=range(layout.column_count),
            index_col=False,
            skipinitialspace=True,
            skip_blank_lines=False,
            keep_default_na=False,
            na_values=MISSING_VALUES,
            low_memory=False,  # one type per column; parsing in chunks is slow on wide tables
            **EXACT_FLOAT_OPTIONS,
        )
    frame = _convert_large_integers(frame)
    frame.index += layout.first_data_line
    if layout.column_names:
        unnamed_count = layout.column_count - len(layout.column_names)
        frame.columns = layout.column_names + [""] * unnamed_count
    return frame.copy()  # merges the columns into one block per type, which speeds up indexing


def _convert_large_integers(frame: pd.DataFrame) -> pd.DataFrame:
    """In a table of numbers only, make floats of integers above 64 bits, which parse as objects."""
    names = frame.select_dtypes(exclude="number").columns
    if len(names) and all(pd.api.types.infer_dtype(frame[name]) == "integer" for name in names):
        return frame.astype(float)
    return frame


def _drop_empty_rows_and_columns(frame: pd.DataFrame) -> pd.DataFrame:
    has_value = frame.notna().to_numpy()
    if not has_value.any():
        raise ValueError("every value is missing.")
    return frame.loc[has_value.any(axis=1), has_value.any(axis=0)]


def _check_row_lengths(frame: pd.DataFrame, has_header: bool) -> None:
    """Raise ValueError if the last column is unnamed and only a minority of rows reach it."""
    is_named = has_header and frame.columns[-1] != ""
    has_last_cell = frame.iloc[:, -1].notna()
    if not is_named and has_last_cell.sum() < len(frame) / 2:
        raise ValueError(f"line {has_last_cell.idxmax()} has more cells than most lines.")


def _check_no_summary_row(frame: pd.DataFrame) -> None:
    """Raise ValueError if the last row, and no other, has a title such as "Total"."""
    for index, cell in enumerate(frame.iloc[-1].tolist()):
        is_summary_title = isinstance(cell, str) and SUMMARY_ROW_TITLE.fullmatch(cell)
        if is_summary_title and (frame.iloc[:, index] == cell).sum() == 1:
            raise ValueError(f"line {frame.index[-1]} ({cell}) is a summary row. Delete it.")
