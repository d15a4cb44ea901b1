"""Notebook output: computed text, source listings, and figures and tables with captions.

A caption is a separate output, marked in its metadata. A report numbers it and attaches it to
the preceding output.
"""

import inspect
import re
import textwrap
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from IPython.display import display
from matplotlib.figure import Figure

from helpers import provenance
from helpers.datasets import Dataset
from helpers.plots.figures import create_figure, render_png

MARKDOWN_SPECIAL_CHARACTER = re.compile(r"[\\`*_$<>&|#~^@\[\]]")
CSS_PIXELS_PER_INCH = 100  # the displayed size of a figure
FIGURE_DPI = 2 * CSS_PIXELS_PER_INCH  # sharp in print and on high-density screens
DEFAULT_DIGITS = 3

provenance.register_hook()


def plain(value: object) -> str:
    """`str(value)` on one line, with Markdown's special characters escaped."""
    text = _collapse_whitespace(str(value))
    return MARKDOWN_SPECIAL_CHARACTER.sub(lambda match: f"&#{ord(match[0])};", text)


def _collapse_whitespace(text: str) -> str:
    return " ".join(text.split())


def _display_markdown(markdown: str, **display_options: Any) -> None:
    display({"text/markdown": markdown}, raw=True, **display_options)


def say(*parts: object) -> None:
    """Display a paragraph: strings as Markdown, and other values as plain text.

    The value of a false `condition and "Sentence."` is omitted: None, False, an empty collection,
    or an integer 0 between complete sentences.
    """
    words: list[str] = []
    for part, next_part in zip(parts, [*parts[1:], ""], strict=False):
        if isinstance(part, str):
            words += part.split()
        elif not _is_false_condition(part, words, next_part):
            words.append(plain(part))
    if words:
        _display_markdown(" ".join(words))


def _is_false_condition(value: object, previous_words: list[str], next_part: object) -> bool:
    if value is None or value is False or value is np.False_:
        return True
    if isinstance(value, list | tuple | dict | set):
        return len(value) == 0
    if isinstance(value, Integral) and value == 0:
        starts_sentence = not previous_words or previous_words[-1].rstrip("*").endswith(".")
        sentence_continues = isinstance(next_part, str) and next_part[:1].islower()
        return starts_sentence and not sentence_continues
    return False


def needs(available: object, requirement: str) -> bool:
    """Return `bool(available)`. If it is false, display that the step needs `requirement`."""
    if not available:
        say(f"*This step is left out: it needs {requirement}.*")
    return bool(available)


def introduce(data: Dataset, labelled: bool = True, planar: bool = False) -> None:
    """Display the data set's name, size and source.

    Raise ValueError if it has fewer than two classes (`labelled`) or two features (`planar`).
    """
    n_samples, n_features = data.X.shape
    n_classes = len(data.class_names or ())
    if labelled and n_classes < 2:
        raise ValueError(
            f"{data.name} has {n_classes or 'no'} class, but this notebook needs two or more: "
            "set its labels parameter to a labels file, column or variable."
        )
    if planar and n_features < 2:
        raise ValueError(f"{data.name} has one feature, but this notebook needs two or more.")

    if data.image_shape:
        height, width = data.image_shape
        sample_description = f"images of {height} × {width} pixels"
    elif n_features > 1:
        sample_description = f"samples of {n_features:,} features"
    else:
        sample_description = "samples of one feature"
    say(
        f"**{plain(data.name)}:** {n_samples:,} {sample_description}",
        f"in {n_classes} classes." if n_classes else "without labels.",
        f"Source: {plain(data.source)}.",
    )


def show_source(function: Callable[..., Any]) -> None:
    """Display the source code of `function` as a fenced Markdown block."""
    source = textwrap.dedent(inspect.getsource(function)).rstrip()
    fence = "```"
    while fence in source:  # the source must not close the block
        fence += "`"
    _display_markdown(f"{fence}python\n{source}\n{fence}")


def show_caption(caption: str) -> None:
    """Display the caption of the preceding output."""
    metadata = {"eigenlab": {"role": "caption"}}
    _display_markdown(f"*{_collapse_whitespace(caption)}*", metadata=metadata)


def build_mime_bundle(mpl_figure: Figure) -> tuple[dict[str, Any], dict[str, Any]]:
    """The data and metadata with which `display` shows a figure."""
    data = {"image/png": render_png(mpl_figure, FIGURE_DPI), "text/plain": "<figure>"}
    metadata = {"image/png": {"width": round(CSS_PIXELS_PER_INCH * mpl_figure.get_figwidth())}}
    return data, metadata


@contextmanager
def figure(caption: str, columns: int = 1, rows: int = 1, **figure_options: Any) -> Iterator[Any]:
    """Yield one Axes, or a flat array of them; then display the figure and its caption.

    `figure_options` are `size`, in inches, and those of `Figure.subplots`.
    """
    with create_figure(columns, rows, **figure_options) as (mpl_figure, axes):
        yield axes
        data, metadata = build_mime_bundle(mpl_figure)
    display(data, metadata=metadata, raw=True)
    show_caption(caption)


def table(content: Any, caption: str, digits: int | Mapping[str, int] = DEFAULT_DIGITS) -> None:
    """Display `pd.DataFrame(content)` and its caption.

    `digits` is the number of decimals in all columns, or in each column by name.
    """
    frame = _move_index_to_columns(pd.DataFrame(content))
    if isinstance(digits, int):
        column_digits = [digits] * len(frame.columns)
    else:
        column_digits = [digits.get(column, DEFAULT_DIGITS) for column in frame.columns]

    header = [plain(column) for column in frame.columns]
    alignments = ["--:" if dtype.kind in "iuf" else ":--" for dtype in frame.dtypes]
    lines = [_format_row(header), _format_row(alignments)]
    for row in frame.itertuples(index=False):
        lines.append(_format_row(map(_format_cell, row, column_digits)))
    _display_markdown("\n".join(lines))
    show_caption(caption)


def _move_index_to_columns(frame: pd.DataFrame) -> pd.DataFrame:
    """`frame` with its index as the first columns, unless that is just the row number."""
    is_row_number = frame.index.equals(pd.RangeIndex(len(frame)))
    if is_row_number and not any(frame.index.names):
        return frame
    index_names = [name or "" for name in frame.index.names]
    return frame.rename_axis(index_names).reset_index()


def _format_row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _format_cell(value: object, digits: int) -> str:
    if isinstance(value, bool):
        return str(value)
    if isinstance(value, Integral):
        return f"{value:,}"
    if isinstance(value, Real):
        return f"{value:z,.{digits}f}"  # "z" prints -0.000 as 0.000
    return plain(value)
