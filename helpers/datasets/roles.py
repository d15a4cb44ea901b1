"""The conventional names that identify the role of a variable or a column."""

import re

SAMPLE_NAMES = {"x", "fea", "data", "images", "features"}
ROW_SAMPLE_NAMES = {"fea"}  # in the fea/gnd convention, each row is a sample
LABEL_NAMES = {"y", "gnd", "label", "labels", "class", "classes", "target", "category"}
GROUP_NAMES = {"groups", "subject", "subjects", "subject_id", "participant"}
INDEX_NAMES = {"index", "idx", "id", "row", "#", "no", "no.", "nr", "sample_id", "unnamed:_0"}
CLASS_LIST_NAMES = {"alphabet", "class_names", "target_names"}
COORDINATE_NAMES = {"x", "y"}


def matches_role(name: str, role_names: set[str]) -> bool:
    """Whether `name` is in `role_names`, ignoring case and a prefix such as "struct."."""
    normalized = name.strip().lower().replace(" ", "_")
    field_name = normalized.rpartition(".")[2]
    # "position.y" is a coordinate, not the labels.
    return normalized in role_names or field_name in role_names - COORDINATE_NAMES


def is_column_index(key: object) -> bool:
    """Whether `key` is an integer, or an integer written as a string."""
    return bool(re.fullmatch(r"-?[0-9]+", str(key)))
