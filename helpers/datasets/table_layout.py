"""Heuristics for the delimiter, header and decimal mark of a text table, from its first lines."""

import csv
import re
from collections import Counter
from dataclasses import dataclass

from helpers.datasets import roles
from helpers.datasets.errors import format_list

WHITESPACE = " "  # as a delimiter, any run of spaces and tabs
DELIMITERS = "\t;,|" + WHITESPACE  # in order of preference
MISSING_VALUES = ["", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "?"]

NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|\.\d+)([eE][+-]?\d+)?")
FORMATTED_NUMBER = re.compile(r"[\s+\-−(]*[.,]?\d[\d\s.,'’eE+\-%)]*")  # also (1 234,5) or 12%
FRACTION_OR_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
FRACTION = re.compile(r"\d[.,]\d")
UNSPLIT_NUMBERS = re.compile(r"\d[ ;|]+[+-]?\d")
COMMENT_PREFIX = re.compile(r"^[#%] +")  # np.savetxt writes its header as a comment

# How much of the preview the heuristics inspect.
DELIMITER_LINE_COUNT = 5
BODY_ROW_COUNT = 9
FRACTION_ROW_COUNT = 5
MAX_LINE_LENGTH = 4000
MAX_CELL_COUNT = 200

# The shortest first row of consecutive integers that is suspected of being column numbers.
MIN_COUNT_ABOVE_FRACTIONS = 2
MIN_COUNT_FROM_ZERO = 3
MIN_COUNT_FROM_ONE = 10

Row = list[str]


@dataclass(frozen=True)
class TableLayout:
    """What `pandas.read_csv` needs to parse a table."""

    delimiter: str
    decimal: str
    column_names: list[str]  # empty without a header
    column_count: int
    first_data_line: int  # one-based


def infer_layout(lines: dict[int, str], header: bool | None, decimal: str | None) -> TableLayout:
    """The layout of non-blank `lines`, keyed by line number. An argument of None is inferred."""
    last_lines = list(lines.values())[-DELIMITER_LINE_COUNT:]
    delimiter = max(DELIMITERS, key=lambda candidate: score_delimiter(candidate, last_lines))
    rows = {number: split_line(line, delimiter) for number, line in lines.items()}
    column_names, first_data_line = find_header(rows, header)
    data_rows = [row for number, row in rows.items() if number >= first_data_line]
    if not data_rows:
        raise ValueError("there are no rows under the header.")
    return TableLayout(
        delimiter=delimiter,
        decimal=decimal or infer_decimal_mark(data_rows, delimiter),
        column_names=column_names,
        column_count=max(len(row) for row in [column_names, *data_rows]),
        first_data_line=first_data_line,
    )


def is_number(cell: str) -> bool:
    """Whether `cell` is a number with a decimal point, a decimal comma or neither."""
    return bool(NUMBER.fullmatch(cell))


def split_line(line: str, delimiter: str) -> Row:
    """The stripped cells of `line`; at least one."""
    line = COMMENT_PREFIX.sub("", line)
    if delimiter == WHITESPACE:
        line = line.replace("\t", " ").strip()
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    return [cell.strip() for cell in cells] or [""]


def score_delimiter(delimiter: str, lines: list[str]) -> int:
    """2 if `delimiter` separates numbers cleanly, 1 if it only splits most lines, else 0."""
    rows = [split_line(line[:MAX_LINE_LENGTH], delimiter) for line in lines]
    split_row_count = sum(len(row) > 1 for row in rows)
    if split_row_count < len(rows) / 2:
        return 0
    cells = [cell for row in rows[len(rows) // 2 :] for cell in row]
    has_unsplit_cell = any("\t" in cell or UNSPLIT_NUMBERS.search(cell) for cell in cells)
    if not has_unsplit_cell and any(map(is_number, cells)):
        return 2
    return 0 if delimiter == WHITESPACE else 1  # a single column of text can contain spaces


def infer_decimal_mark(rows: list[Row], delimiter: str) -> str:
    """The more frequent mark. 1,234 alone is ambiguous, and so is 1.234 between semicolons."""
    numbers = [cell for row in rows for cell in row[:MAX_CELL_COUNT] if is_number(cell)]
    with_comma = [number for number in numbers if "," in number]
    with_point = [number for number in numbers if "." in number]
    suspects = with_point if delimiter == ";" and not with_comma else with_comma
    if suspects and all(map(FRACTION_OR_THOUSANDS.fullmatch, suspects)):
        mark = "," if with_comma else "."
        raise ValueError(
            f'{suspects[0]} could be a fraction or thousands. Pass decimal="{mark}" for a '
            "fraction, or save the numbers without thousands separators."
        )
    return "," if len(with_comma) > len(with_point) else "."


class RowClassifier:
    """Classifies a row by comparing it with the last rows of the preview, which are data."""

    def __init__(self, rows: list[Row]) -> None:
        last_rows = rows[len(rows) // 2 :][-BODY_ROW_COUNT:]
        row_lengths = Counter(len(row) for row in reversed(last_rows))
        self.column_count = row_lengths.most_common(1)[0][0]
        complete_rows = [row for row in last_rows if len(row) == self.column_count]
        columns = list(zip(*complete_rows, strict=True))
        self.nonempty_column_count = sum(any(column) for column in columns)
        self.numeric_indices = [j for j, cells in enumerate(columns) if any(map(is_number, cells))]

    def count_cell_types(self, row: Row) -> tuple[int, int]:
        """How many numbers and how many other strings `row` has in the numeric columns."""
        cells = [row[j] for j in self.numeric_indices if j < len(row)]
        cells = [cell for cell in cells if cell not in MISSING_VALUES]
        number_count = sum(1 for cell in cells if FORMATTED_NUMBER.fullmatch(cell))
        return number_count, len(cells) - number_count

    def is_complete_sample(self, row: Row) -> bool:
        number_count, _ = self.count_cell_types(row)
        return number_count == len(self.numeric_indices)

    def could_be_sample(self, row: Row) -> bool:
        if not self.numeric_indices:
            return True
        number_count, text_count = self.count_cell_types(row)
        return number_count > 0 and (number_count >= text_count or len(row) == self.column_count)

    def is_text_header(self, row: Row) -> bool:
        """Whether `row` has text but no number in the numeric columns, and names most columns."""
        number_count, text_count = self.count_cell_types(row)
        if number_count or not text_count:
            return False
        name_count = 1 + sum(map(bool, row[1:]))  # the first column may be an unnamed index
        min_name_count = self.nonempty_column_count
        if min_name_count > 2:
            min_name_count -= 1
        return min_name_count <= name_count <= self.column_count


def find_header(rows: dict[int, Row], header: bool | None) -> tuple[list[str], int]:
    """The column names, if any, and the number of the first data line. Titles are skipped."""
    classifier = RowClassifier(list(rows.values()))
    complete_lines = (number for number in rows if classifier.is_complete_sample(rows[number]))
    first_complete_line = next(complete_lines, max(rows))
    header_lines = [
        number
        for number, row in rows.items()
        if number < first_complete_line and classifier.is_text_header(row)
    ]
    if header_lines and header is False:
        return [], header_lines[-1]
    if header_lines:
        # Among a title, names and units, the names are the last row with the most distinct cells.
        header_rows = [rows[number] for number in reversed(header_lines)]
        names = max(header_rows, key=lambda row: len(set(row)))
        if len(names) == classifier.column_count - 1 and rows[first_complete_line][-1]:
            names = ["", *names]  # R writes no header cell for its index
        return names, header_lines[-1] + 1

    sample_lines = (number for number in rows if classifier.could_be_sample(rows[number]))
    first_line = next(sample_lines, min(rows))
    first_row = rows[first_line]
    if header is None:
        later_rows = [row for number, row in rows.items() if number > first_line]
        header = is_numeric_header(first_row, later_rows)
        _, text_count = classifier.count_cell_types(first_row)
        if not header and (text_count or could_be_column_numbers(first_row, later_rows)):
            raise ValueError(
                f"line {first_line} ({format_list(first_row)}) could be a header or a sample. "
                "Pass header=True or header=False."
            )
    if header:
        return first_row, first_line + 1
    return [], first_line


def is_numeric_header(row: Row, later_rows: list[Row]) -> bool:
    """Whether `row` is a header despite its numbers, such as `label,400,410` or `,0,1,2`."""
    numbers = [cell for cell in row if is_number(cell)]
    values = [float(number.replace(",", ".")) for number in numbers]
    label_names = {cell for cell in row if roles.matches_role(cell, roles.LABEL_NAMES - {"y"})}
    is_increasing = values == sorted(set(values))
    if label_names.difference(*later_rows) and is_increasing:
        return True
    # pandas numbers unnamed columns from 0, and leaves the cell above its index empty.
    if not _is_consecutive(numbers, start=0):
        return False
    has_unnamed_index = not row[0] and any(later_row[0] for later_row in later_rows)
    return has_unnamed_index or (len(numbers) >= MIN_COUNT_FROM_ZERO and _has_fractions(later_rows))


def could_be_column_numbers(row: Row, later_rows: list[Row]) -> bool:
    """Whether `row` counts from 0 or 1 for longer than a sample plausibly would."""
    numbers = [cell for cell in row if is_number(cell)]
    if not later_rows:
        return False
    if _is_consecutive(numbers, start=0):
        min_count = MIN_COUNT_FROM_ZERO
    elif _is_consecutive(numbers, start=1):
        min_count = MIN_COUNT_FROM_ONE
    else:
        return False
    if _has_fractions(later_rows):
        min_count = MIN_COUNT_ABOVE_FRACTIONS
    return len(numbers) >= min_count


def _is_consecutive(numbers: list[str], start: int) -> bool:
    return bool(numbers) and numbers == [str(start + offset) for offset in range(len(numbers))]


def _has_fractions(rows: list[Row]) -> bool:
    cells = [cell for row in rows[:FRACTION_ROW_COUNT] for cell in row[:MAX_CELL_COUNT]]
    return any(map(FRACTION.search, cells))
