"""The validated arguments of `read`."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from math import prod
from pathlib import Path

import numpy as np

from helpers.validation import check_choice, check_integer

ColumnKey = str | int  # a column's name or index
VectorSelector = ColumnKey | Path | None  # a column, a variable or a file; False for no vector


@dataclass
class ReadOptions:
    """See `read`. A file in `labels` or `groups` is a Path; a str is a column or a variable."""

    labels: VectorSelector = None
    groups: VectorSelector = None
    variable: str | None = None
    image_shape: tuple[int, int] | None = None
    order: str = "C"
    samples: str | None = None
    ignore: Sequence[ColumnKey] | None = None
    header: bool | None = None
    decimal: str | None = None
    encoding: str = "utf-8-sig"

    def __post_init__(self) -> None:
        check_choice(self.order, "order", ("C", "F"))
        check_choice(self.samples or "rows", "samples", ("rows", "columns"))
        check_choice(self.decimal or ".", "decimal", (".", ","))
        if self.header is not None and not isinstance(self.header, bool):
            raise ValueError(f"header must be True or False; got {self.header!r}.")
        if isinstance(self.ignore, str | int):
            self.ignore = [self.ignore]

    @property
    def pixel_count(self) -> int | None:
        return prod(self.image_shape) if self.image_shape else None

    @property
    def vector_files(self) -> dict[str, Path]:
        """The files among `labels` and `groups`, by parameter name."""
        selectors = {"labels": self.labels, "groups": self.groups}
        return {name: value for name, value in selectors.items() if isinstance(value, Path)}


def validate_image_shape(image_shape: Sequence[int] | None) -> tuple[int, int] | None:
    """`image_shape` as a tuple of two positive integers, or None."""
    if image_shape is None:
        return None
    if np.shape(image_shape) != (2,):
        raise ValueError(f"image_shape must be (height, width); got {image_shape!r}.")
    height, width = image_shape
    return check_integer(height, "image_shape[0]"), check_integer(width, "image_shape[1]")


def validate_selector(
    selector: ColumnKey | os.PathLike | None, parameter: str, data_directory: Path
) -> VectorSelector:
    """A Path if `selector` is a file in the working directory or `data_directory`."""
    if isinstance(selector, str | os.PathLike):
        for path in (Path(os.path.expanduser(selector)), data_directory / selector):
            if os.path.isfile(path):
                return path
        return selector if isinstance(selector, str) else Path(selector)
    if selector is True or not isinstance(selector, int | np.integer | None):
        raise ValueError(
            f"{parameter} must be a file, a name, a column index or False; got {selector!r}."
        )
    return selector
