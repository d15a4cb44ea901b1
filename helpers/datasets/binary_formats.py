"""MATLAB, NumPy and IDX files as named arrays. Sizes are checked before the data is read."""

import gzip
import struct
import warnings
import zipfile
from collections.abc import Iterator
from math import prod
from pathlib import Path
from typing import IO, Any

import numpy as np
from scipy import sparse

from helpers.datasets.errors import format_shape, wrap_read_errors
from helpers.validation import Array, check_memory

PICKLE_SUFFIXES = (".pkl", ".pickle", ".p", ".joblib", ".pt")
UNSUPPORTED_SUFFIXES = (".xls", ".ods", ".numbers", ".parquet", ".h5", ".zip")

IDX_MAGIC = b"\0\0"
IDX_DTYPES = {8: "u1", 9: "i1", 11: ">i2", 12: ">i4", 13: ">f4", 14: ">f8"}
IDX_MAX_AXES = 4

FLOAT64_SIZE = 8
# Any other class counts as float64. A sparse matrix is checked when it is made dense.
MATLAB_ITEM_SIZES = {"uint8": 1, "int8": 1, "logical": 1, "single": 4, "sparse": 0}


def open_binary(path: Path) -> IO[bytes]:
    """Open a file for reading, with decompression if its suffix is .gz."""
    open_function: Any = gzip.open if path.suffix.lower() == ".gz" else open
    return open_function(path, "rb")


def read_variables(path: Path) -> dict[str, Array] | None:
    """The arrays in a binary file, by name; None if the file may be a table instead."""
    suffix = path.suffix.lower()
    if suffix in PICKLE_SUFFIXES:
        raise ValueError(f"{path.name} is a pickle, which can run code. Save it as .npz or .csv.")
    if suffix in UNSUPPORTED_SUFFIXES:
        raise ValueError(
            f"{path.name}: {suffix} files are not supported. Save it as .csv, .xlsx or .npz."
        )
    with wrap_read_errors(path, f"a {suffix or 'data'} file"), open_binary(path) as stream:
        if suffix == ".mat":
            variables = _read_mat(path)
        elif suffix == ".npy":
            variables = {"array": _read_npy(stream, path.name)}
        elif suffix == ".npz":
            variables = _read_npz(stream, path.name)
        elif stream.read(len(IDX_MAGIC)) == IDX_MAGIC:
            variables = {"array": _read_idx(stream, path.name)}
        else:
            return None
        if not variables:
            raise ValueError("it contains no arrays.")
        return variables


def check_array_size(shape: tuple[int, ...], item_size: int, name: str) -> None:
    """Raise MemoryError if an array of `shape` would exceed the size limit."""
    item_count = prod(map(int, shape))  # Python integers cannot overflow
    check_memory(item_size * item_count, f"{name} ({format_shape(shape)})")


def _read_idx(stream: IO[bytes], name: str) -> Array:
    """Read what follows IDX_MAGIC: a type code, the axis count, the shape, then the values."""
    type_code, axis_count = stream.read(2).ljust(2, b"\0")
    if type_code not in IDX_DTYPES or not 1 <= axis_count <= IDX_MAX_AXES:
        raise ValueError("it is neither text nor an IDX file.")
    shape_struct = struct.Struct(f">{axis_count}I")
    shape_bytes = stream.read(shape_struct.size)
    if len(shape_bytes) < shape_struct.size:
        raise ValueError("its header is truncated.")
    shape = shape_struct.unpack(shape_bytes)
    dtype = np.dtype(IDX_DTYPES[type_code])
    check_array_size(shape, dtype.itemsize, name)

    expected_size = prod(shape) * dtype.itemsize
    content = stream.read(expected_size + 1)  # one more byte detects trailing data
    if len(content) != expected_size:
        comparison = "fewer" if len(content) < expected_size else "more"
        raise ValueError(
            f"its header declares {format_shape(shape)} values, but it contains {comparison}."
        )
    return np.frombuffer(content, dtype).astype(dtype.newbyteorder("=")).reshape(shape)


def _read_npy(stream: IO[bytes], name: str) -> Array:
    if np.lib.format.read_magic(stream) == (1, 0):
        shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
    else:
        shape, _, dtype = np.lib.format.read_array_header_2_0(stream)
    if dtype.hasobject:
        raise ValueError(f"{name} is pickled, which can run code. Save it as numbers or as str.")
    check_array_size(shape, dtype.itemsize, name)
    stream.seek(0)
    return np.lib.format.read_array(stream, allow_pickle=False)


def _read_npz(stream: IO[bytes], file_name: str) -> dict[str, Array]:
    variables = {}
    with zipfile.ZipFile(stream) as archive:
        for member in archive.namelist():
            array = _read_npy(archive.open(member), f"{member} in {file_name}")
            variables[member.removesuffix(".npy")] = array
    return variables


def _read_mat(path: Path) -> dict[str, Array]:
    import pymatreader

    _check_mat_sizes(path)
    with warnings.catch_warnings(action="ignore"):  # about MATLAB objects, which are not used
        return dict(_flatten_struct(pymatreader.read_mat(path), path.name))


def _check_mat_sizes(path: Path) -> None:
    import h5py
    import pymatreader

    def check_member(name: str, member: Any) -> None:
        if isinstance(member, h5py.Dataset):
            check_array_size(member.shape[::-1], member.dtype.itemsize, f"{name} in {path.name}")

    if h5py.is_hdf5(path):  # version 7.3
        with h5py.File(path) as file:
            file.visititems(check_member)
    else:
        for name, shape, matlab_class in pymatreader.whosmat(path):
            item_size = MATLAB_ITEM_SIZES.get(matlab_class, FLOAT64_SIZE)
            check_array_size(shape, item_size, f"{name} in {path.name}")


def _flatten_struct(
    fields: dict[str, Any], file_name: str, prefix: str = ""
) -> Iterator[tuple[str, Array]]:
    """Yield (name, array) for each MATLAB value. A nested field is named "struct.field"."""
    for name, value in sorted(fields.items()):
        if isinstance(value, dict):
            yield from _flatten_struct(value, file_name, f"{prefix}{name}.")
        elif sparse.issparse(value):
            check_array_size(value.shape, FLOAT64_SIZE, f"{name} in {file_name}")
            yield prefix + name, value.toarray().squeeze()
        elif isinstance(value, list) and not all(map(np.isscalar, value)):
            yield prefix + name, np.full(len(value), None)  # a cell array: listed, but not read
        elif not name.startswith("__"):
            yield prefix + name, np.asarray(value)
