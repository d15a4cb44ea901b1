"""Resolution of the `labels` and `groups` arguments of `read`."""

from dataclasses import dataclass
from pathlib import Path

from helpers.datasets import roles
from helpers.datasets.binary_formats import read_variables
from helpers.datasets.options import ColumnKey, ReadOptions, VectorSelector
from helpers.datasets.variables import VariableFile
from helpers.validation import Array


@dataclass(frozen=True)
class VectorSource:
    """Where the labels or the groups are. At most one field is set; none, if there is no vector."""

    values: Array | None = None  # read from another file or from a variable
    column: ColumnKey | None = None  # a column among the samples
    infer_column: bool = False  # not specified, so any column is a candidate


def resolve_vector(
    selector: VectorSelector,
    parameter: str,
    encoding: str,
    file: VariableFile | None = None,
    sample_variable: str | None = None,
) -> VectorSource:
    """Interpret the argument `selector` of `parameter`. `file` is None for a table."""
    if selector is False:
        return VectorSource()
    if isinstance(selector, Path):
        return VectorSource(values=read_vector_file(selector, encoding))
    if selector is None:
        values = file.infer_vector(parameter, exclude=sample_variable) if file else None
        return VectorSource(values=values, infer_column=values is None)
    if file and not roles.is_column_index(selector):
        return VectorSource(values=file.get_vector(str(selector), parameter))
    return VectorSource(column=selector)


def read_vector_file(path: Path, encoding: str) -> Array:
    """The vector in a separate file of labels or groups, in any supported format."""
    variables = read_variables(path)
    if variables:
        return VariableFile(path.name, variables).get_only_vector()

    from helpers.datasets import columns, table_formats  # deferred, because they import pandas

    return columns.get_only_vector(table_formats.read_table(path, ReadOptions(encoding=encoding)))
