"""The variables of a binary file, and which of them holds the samples, labels or class names."""

from dataclasses import dataclass

import numpy as np

from helpers.datasets import roles
from helpers.datasets.errors import format_list, format_shape, make_ambiguity_error
from helpers.datasets.labels import NUMERIC_KINDS, convert_to_labels
from helpers.datasets.options import ReadOptions
from helpers.datasets.orientation import infer_sample_axis
from helpers.validation import Array

VECTOR_NAMES = {"labels": roles.LABEL_NAMES, "groups": roles.GROUP_NAMES}


@dataclass(frozen=True)
class VariableFile:
    """The named arrays of one MATLAB, NumPy or IDX file."""

    file_name: str
    variables: dict[str, Array]

    def find_sample_variable(self, name: str | None) -> str:
        """The name of the variable with the samples: `name`, or else the only candidate."""
        names = list(self.variables) if name is None else [self._find_variable(name, "variable")]
        numeric_names = [key for key in names if _is_numeric_array(self.variables[key])]
        matrix_names = [key for key in numeric_names if self.variables[key].squeeze().ndim > 1]
        candidates = matrix_names or numeric_names
        role_matches = [key for key in candidates if roles.matches_role(key, roles.SAMPLE_NAMES)]
        candidates = role_matches or candidates
        if not candidates:
            problem = f"{name or 'there'} is no array of real numbers"
            raise self.make_error(problem, "Check variable=")
        if len(candidates) > 1:
            raise self.make_error("several arrays could be the samples", "Name one with variable=")
        return candidates[0]

    def get_samples(self, name: str, options: ReadOptions, y: Array | None) -> Array:
        """The variable `name` as (n, d) or (n, height, width). The length of `y` is evidence."""
        array = self.variables[name]
        if array.ndim > 3:
            array = array.squeeze()
        if array.ndim > 3:
            remedy = "Convert colour images to greyscale, or flatten each sample"
            raise self.make_error(f"{name} has more than 3 axes", remedy)
        if array.ndim < 2:
            return array.reshape(-1, 1)
        if options.samples:
            return np.moveaxis(array, -1, 0) if options.samples == "columns" else array
        axis = infer_sample_axis(
            array.shape,
            options,
            label_count=None if y is None else len(y),
            is_matlab=self.file_name.lower().endswith(".mat"),
            is_named_as_rows=name in roles.ROW_SAMPLE_NAMES,
        )
        if axis is None:
            remedy = 'Pass samples="rows" (the first axis) or samples="columns" (the last)'
            raise self.make_error(f"cannot infer the sample axis of {name!r}", remedy)
        return np.moveaxis(array, axis, 0)

    def get_vector(self, name: str, parameter: str) -> Array:
        """The variable `name` as the vector for `parameter`, "labels" or "groups"."""
        name = self._find_variable(name, parameter)
        return convert_to_labels(self.variables[name], f"{name} in {self.file_name}")

    def infer_vector(self, parameter: str, exclude: str | None = None) -> Array | None:
        """The variable with a conventional name for `parameter`, other than `exclude`."""
        candidates = [
            name
            for name in self.variables
            if name != exclude and roles.matches_role(name.split(".")[-1], VECTOR_NAMES[parameter])
        ]
        if len(candidates) > 1:
            problem = f"several arrays could be {parameter}"
            raise self.make_error(problem, f"Name one with {parameter}=")
        return self.get_vector(candidates[0], parameter) if candidates else None

    def get_only_vector(self) -> Array:
        """The vector of a labels file: its only variable, or the one named as labels."""
        if len(self.variables) == 1:
            return self.get_vector(next(iter(self.variables)), "labels")
        y = self.infer_vector("labels")
        if y is None:
            raise self.make_error("no array is named as labels", "Save the labels alone, or as y")
        return y

    def check_no_label_candidates(self, sample_count: int, used_names: set[str]) -> None:
        """Raise ValueError if an unused variable has one value per sample."""
        for name, array in self.variables.items():
            is_used = name in used_names or name.lower() in used_names
            if is_used or roles.matches_role(name, roles.GROUP_NAMES):
                continue
            if array.size == sample_count and sample_count > 1:
                remedy = f"Pass labels={name!r}, or labels=False for none"
                raise self.make_error(f"{name} could be the labels", remedy)

    def find_class_names(self, y: Array) -> list[str] | None:
        """The file's class names, if `y` numbers them consecutively from 0 or 1."""
        for name, array in self.variables.items():
            is_string_list = array.dtype.kind == "U" and array.ndim < 2
            if not (is_string_list and roles.matches_role(name, roles.CLASS_LIST_NAMES)):
                continue
            # A single string yields one class name per character.
            class_names = [class_name.strip() for class_name in array.tolist()]
            for first_label in (0, 1):
                if np.array_equal(np.unique(y), np.arange(len(class_names)) + first_label):
                    return class_names
        return None

    def make_error(self, problem: str, remedy: str) -> ValueError:
        """An error that states the problem, lists the variables, and gives the remedy."""
        contents = format_list(
            [f"{name} ({format_shape(array.shape)})" for name, array in self.variables.items()]
        )
        return make_ambiguity_error(self.file_name, problem, contents, remedy)

    def _find_variable(self, name: str, parameter: str) -> str:
        """`name` if it is a variable, or else its only case-insensitive match."""
        if name in self.variables:
            return name
        matches = [key for key in self.variables if key.lower() == name.lower()]
        if len(matches) != 1:
            raise self.make_error(f"there is no variable or file {name!r}", f"Correct {parameter}=")
        return matches[0]


def _is_numeric_array(array: Array) -> bool:
    return array.dtype.kind in NUMERIC_KINDS and array.size > 1
