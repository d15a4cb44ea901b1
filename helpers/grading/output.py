"""Format grades for the terminal, and write them as CSV."""

import csv
import io
import os
import sys
import textwrap
from collections import defaultdict
from pathlib import Path
from tempfile import NamedTemporaryFile

from helpers.exercises import EXERCISES
from helpers.grading.results import Grade
from helpers.report import ReportError
from helpers.workspace import NOTEBOOK_FILES

MIN_COLUMN_WIDTH = len("imported")  # the longest status
MAX_VERDICT_LENGTH = 500  # an exception's message can have any length
MAX_DETAILS_LENGTH = 5000
FORMULA_PREFIXES = ("=", "+", "-", "@")
CSV_ENCODING = "utf-8-sig"  # without the byte order mark, Excel assumes a legacy code page


def print_grades(grades: list[Grade]) -> None:
    """Print a table for each lesson, then the errors, and the diagnoses of a single notebook."""
    directory = _find_common_directory(grades)
    groups = defaultdict(list)
    for grade in grades:
        if not grade.error:
            groups[grade.lesson, tuple(grade.results)].append(grade)
    lesson_order = [*NOTEBOOK_FILES, ""]

    lines = [f"In {directory or 'several drives'}:"]
    for lesson, names in sorted(groups, key=lambda key: lesson_order.index(key[0])):
        lines += ["", *_format_table(groups[lesson, names], directory)]
    if any(grade.error for grade in grades):
        lines += ["", "Not checked:"]
    for grade in grades:
        if grade.error:
            lines.append(f"{_format_path(grade, directory)}: {_shorten(grade.error)}")
    if len(grades) == 1:
        lines += _format_diagnoses(grades[0])
    else:
        complete_count = sum(grade.all_passed for grade in grades)
        lines += ["", f"{complete_count} of {len(grades)} notebooks passed every exercise."]
        if complete_count < len(grades):
            lines.append("Check a single notebook to see its diagnoses.")

    text = "\n".join(map(_escape_unprintable, lines))
    encoding = sys.stdout.encoding or "utf-8"  # on Windows, a redirected stream is not UTF-8
    print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)


def _format_table(grades: list[Grade], directory: Path | None) -> list[str]:
    """One row a notebook. The path is last, since its display width is unknown and may be large."""
    headers = [_wrap_name(name) for name in grades[0].results]
    widths = [max(MIN_COLUMN_WIDTH, *map(len, header)) for header in headers]
    height = max(map(len, headers))
    columns = [[""] * (height - len(header)) + header for header in headers]
    rows = [[*words, "", ""] for words in zip(*columns, strict=True)]
    rows[-1][-2:] = ["total", f"{grades[0].lesson or 'other'} notebook"]
    rows.append(["-" * width for width in [*widths, *map(len, rows[-1][-2:])]])
    widths += [len("total"), 0]
    for grade in grades:
        statuses = [result.status for result in grade.results.values()]
        total = f"{grade.passed_count}/{len(grade.results)}"
        rows.append([*statuses, total, _format_path(grade, directory)])
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def _wrap_name(name: str) -> list[str]:
    """Break a function's name after its underscores, to keep its column narrow."""
    words = name.replace("_", "_ ")
    lines = textwrap.wrap(words, len("compute_log_ "), break_long_words=False)
    return [line.replace(" ", "") for line in lines]


def _format_diagnoses(grade: Grade) -> list[str]:
    lines = []
    for result in grade.results.values():
        if result.status != "passed" or "Note:" in result.verdict:
            details = _shorten(result.details, MAX_DETAILS_LENGTH)
            lines += ["", _shorten(result.verdict), *textwrap.indent(details, "    ").splitlines()]
    return lines


def check_csv_path(csv_path: Path, notebook_paths: list[Path]) -> None:
    """Raise ReportError if writing `csv_path` could replace a notebook."""
    has_notebook_suffix = os.path.realpath(csv_path).lower().endswith(".ipynb")
    existing_paths = filter(os.path.exists, notebook_paths)
    is_input = os.path.exists(csv_path) and any(map(csv_path.samefile, existing_paths))
    if has_notebook_suffix or is_input:
        raise ReportError(f"--csv {csv_path} names a notebook. Pass a name such as results.csv.")


def write_csv(grades: list[Grade], csv_path: Path) -> None:
    """Write one row a notebook. On failure, write a temporary file and raise ReportError."""
    content = _format_csv(grades).encode(CSV_ENCODING)
    try:
        csv_path.parent.mkdir(parents=True, exist_ok=True)
        csv_path.write_bytes(content)
    except OSError as error:
        with NamedTemporaryFile(prefix="eigenlab-", suffix=".csv", delete=False) as fallback:
            fallback.write(content)
        raise ReportError(
            f"Cannot write {csv_path}: {error.strerror}. The results are in {fallback.name}"
        ) from None


def _format_csv(grades: list[Grade]) -> str:
    directory = _find_common_directory(grades)
    names = [name for name in EXERCISES if any(name in grade.results for grade in grades)]
    verdict_columns = [f"{name} verdict" for name in names]
    columns = ["notebook", "lesson", "passed", "exercises", *names, "error", *verdict_columns]
    text = io.StringIO()
    writer = csv.DictWriter(text, columns, quoting=csv.QUOTE_NONNUMERIC)
    writer.writeheader()
    for grade in grades:
        row: dict[str, str | int] = {
            "notebook": _escape_formula(_format_path(grade, directory)),
            "lesson": grade.lesson,
            "passed": grade.passed_count,
            "exercises": len(grade.results),
            "error": _escape_formula(_shorten(grade.error)),
        }
        for name, result in grade.results.items():
            row[name] = result.status
            row[f"{name} verdict"] = _escape_formula(_shorten(result.verdict))
        writer.writerow(row)
    return text.getvalue()


def _find_common_directory(grades: list[Grade]) -> Path | None:
    try:
        return Path(os.path.commonpath([grade.path.parent for grade in grades]))
    except ValueError:  # the paths are on different Windows drives
        return None


def _format_path(grade: Grade, directory: Path | None) -> str:
    return str(grade.path.relative_to(directory) if directory else grade.path)


def _shorten(text: str, max_length: int = MAX_VERDICT_LENGTH) -> str:
    return text if len(text) <= max_length else f"{text[:max_length]}..."


def _escape_unprintable(text: str) -> str:
    """Replace control characters and surrogates with Python's escape sequences."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def _escape_formula(text: str) -> str:
    """`text` on one line, after an apostrophe if a spreadsheet would evaluate it."""
    text = _escape_unprintable(text)
    return f"'{text}" if text.lstrip().startswith(FORMULA_PREFIXES) else text
