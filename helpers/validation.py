"""Input validation and size limits. Every error names its cause."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import check_scalar
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data

from helpers.configuration import get_max_gigabytes

Array = NDArray[Any]
Seed = int | np.random.RandomState | None

MAX_MAGNITUDE = 1e100  # sums of squares of larger values, or of their inverses, overflow float64


def check_memory(n_bytes: float, description: str) -> None:
    """Raise MemoryError if an array of `n_bytes` exceeds the size limit."""
    limit = get_max_gigabytes()
    if n_bytes > limit * 1e9:
        raise MemoryError(
            f"{description} needs {n_bytes / 1e9:,.1f} GB, above the limit of {limit:g} GB for "
            "one array. Use less data, or raise EIGENLAB_MAX_GB."
        )


def validate_matrix(X: ArrayLike, name: str = "X", *, allow_uint8: bool = False) -> Array:
    """X as a finite, C-ordered (n, d) array of float64, or of uint8 if `allow_uint8`."""
    shape: tuple[int, ...] = getattr(X, "shape", ())
    if len(shape) == 2:
        item_size = 1 if allow_uint8 and getattr(X, "dtype", None) == np.uint8 else 8
        check_memory(item_size * shape[0] * shape[1], f"{name} ({shape[0]:,} × {shape[1]:,})")
    array: Any = X
    if not _is_float_matrix(X):  # on a few hundred samples, check_array costs more than a fit
        array = check_array(
            X,
            dtype=[np.float64, np.uint8] if allow_uint8 else np.float64,
            order="C",
            ensure_all_finite=False,
            force_writeable=True,
            input_name=name,
        )
    if array.dtype != np.uint8:
        _check_magnitudes(array, name)
    return array


def _is_float_matrix(X: object) -> bool:
    if type(X) is not np.ndarray:
        return False
    return X.ndim == 2 and X.size > 0 and X.dtype == np.float64 and X.flags.carray


def _check_magnitudes(array: Array, name: str) -> None:
    # One pass detects NaN, infinity and extreme values; only then are they located.
    with np.errstate(all="ignore"):
        sum_of_squares = np.vdot(array, array)
    if MAX_MAGNITUDE**-2 < sum_of_squares < MAX_MAGNITUDE**2:
        return
    invalid_indices = np.argwhere(~(np.abs(array) <= MAX_MAGNITUDE))
    if len(invalid_indices):
        row, column = invalid_indices[0]
        value = array[row, column]
        value_text = "NaN" if np.isnan(value) else "infinity" if np.isinf(value) else f"{value:g}"
        raise ValueError(
            f"{name} contains {value_text} at row {row}, column {column} (zero-based; "
            f"{len(invalid_indices)} invalid in total). Values must be numbers between "
            f"{-MAX_MAGNITUDE:g} and {MAX_MAGNITUDE:g}."
        )
    if 0 < np.abs(array).max() < 1 / MAX_MAGNITUDE:
        raise ValueError(f"Every value of {name} is below {1 / MAX_MAGNITUDE:g}; rescale {name}.")


def validate_samples(
    estimator: BaseEstimator, X: ArrayLike, *, reset: bool, allow_uint8: bool = False
) -> Array:
    """`validate_matrix(X)`; record its columns on the estimator if `reset`, else compare them."""
    if not reset:
        check_is_fitted(estimator)
    array = validate_matrix(X, allow_uint8=allow_uint8)
    table = X if hasattr(X, "columns") else array
    validate_data(estimator, table, reset=reset, skip_check_array=True)
    return array


def validate_labels(labels: ArrayLike | None, name: str = "y", length: int | None = None) -> Array:
    """Labels of any type as a vector without missing values."""
    is_vector = type(labels) is np.ndarray and labels.ndim == 1
    vector: Any = labels if is_vector else column_or_1d(labels, input_name=name)
    if length is not None and len(vector) != length:
        raise ValueError(f"{name} has {len(vector)} labels for {length} samples.")
    if not len(vector):
        raise ValueError(f"{name} is empty.")
    if vector.dtype.kind in "fO":
        import pandas as pd  # it knows every representation of a missing value

        is_missing = pd.isna(vector) | pd.Series(vector).isin([np.inf, -np.inf]).to_numpy()
        if is_missing.any():
            raise ValueError(f"{name} contains NaN, None or infinity at row {is_missing.argmax()}.")
    return vector


def encode_classes(y: ArrayLike | None, length: int) -> tuple[Array, Array]:
    """The sorted classes, at least two, and each sample's class index."""
    vector = validate_labels(column_or_1d(y, warn=True), length=length)
    if vector.dtype.kind not in "biuU":
        check_classification_targets(vector)
    classes, class_indices = np.unique(vector, return_inverse=True)
    if len(classes) < 2:
        raise ValueError(f"y contains only one class ({classes[0]}); at least two are required.")
    return classes, class_indices


def check_integer(value: object, name: str, minimum: int = 1) -> int:
    """`value` as an int of at least `minimum`."""
    return int(_check_number(value, name, Integral, min_val=minimum))


def check_positive(value: object, name: str) -> float:
    """`value` as a finite float above 0."""
    bounds = {"min_val": 0, "max_val": np.inf, "include_boundaries": "neither"}
    return float(_check_number(value, name, Real, **bounds))


def check_real(value: object, name: str, minimum: float = -MAX_MAGNITUDE) -> float:
    """`value` as a finite float of at least `minimum`."""
    return float(_check_number(value, name, Real, min_val=minimum, max_val=MAX_MAGNITUDE))


def _check_number(value: Any, name: str, number_type: type, **bounds: Any) -> Any:
    """`check_scalar`, raising only ValueError; on its own it accepts True and NaN."""
    try:
        check_scalar(value, name, number_type, **bounds)
    except TypeError as error:
        raise ValueError(f"{error} Got {value!r}.") from None
    if isinstance(value, bool) or math.isnan(value):
        raise ValueError(f"{name} must be a number; got {value!r}.")
    return value


def check_choice(value: object, name: str, options: Collection[str]) -> None:
    """Raise ValueError unless `value` is one of `options`."""
    if not isinstance(value, str) or value not in options:
        raise ValueError(f"{name} must be one of {', '.join(options)}; got {value!r}.")
