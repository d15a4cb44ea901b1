"""Decide which files a report may replace, from a hidden manifest beside it.

The manifest holds digests of the notebook's location, of its data and of the files written.
"""

import hashlib
import json
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from helpers.datasets.loaders import compute_digest
from helpers.provenance import LoadRecord, make_relative
from helpers.report import ReportError, inputs

REPORT_SUFFIXES = (".pdf", ".html", ".ipynb", ".zip")
MANIFEST_KEYS = ("notebook", "data", "loaded", "files")
DATA_PARAMETER = re.compile(r"sample|(\w+_)?labels|\w+_(file|shape|options)")


@dataclass(frozen=True)
class Destination:
    """The files `name.*` in `output_directory`, for a run of `notebook_path` with `parameters`."""

    output_directory: Path
    name: str
    notebook_path: Path
    parameters: Mapping[str, Any]

    @property
    def files(self) -> list[Path]:
        return [self.output_directory / f"{self.name}{suffix}" for suffix in REPORT_SUFFIXES]

    @property
    def manifest_path(self) -> Path:
        return self.output_directory / f".{self.name}.eigenlab.json"

    def check_replaceable(self, records: list[LoadRecord] | None = None) -> None:
        """Raise unless each existing file is this notebook's unmodified report on the same data.

        Before execution `records` is unknown, so the previous run's sources are hashed again.
        """
        digests = {file: _hash_file(file) for file in self.files if os.path.lexists(file)}
        if not digests:
            return
        manifest = self._read_manifest()
        if records is None:
            records = manifest["loaded"]
        modified_files = [file for file in digests if digests[file] not in manifest["files"]]
        if modified_files:
            cause = "not written by eigenlab, or changed since"
        elif manifest["notebook"] != self._hash_notebook_location():
            cause = "the report of another notebook"
        elif manifest["data"] != self._hash_data(records):
            cause = "a report on other data"
        else:
            return
        file_names = ", ".join(str(file) for file in modified_files or digests)
        raise ReportError(
            f"The report would replace {file_names} ({cause}). "
            "Name another directory with --out, or replace with --force."
        )

    def install_files(self, build_directory: Path, records: list[LoadRecord]) -> None:
        """Move the report's files from `build_directory` into `output_directory`."""
        new_files = [build_directory / file.name for file in self.files]
        new_digests = [_hash_file(file) for file in new_files]
        # The manifest is moved first and also lists the previous report, in case a move fails.
        existing_digests = {_hash_file(file) for file in self.files}
        previous_digests = existing_digests.intersection(self._read_manifest()["files"])
        manifest = {
            "notebook": self._hash_notebook_location(),
            "data": self._hash_data(records),
            "loaded": [self._serialize_record(record) for record in records],
            "files": [*new_digests, *previous_digests],
        }
        new_manifest = build_directory / self.manifest_path.name
        new_manifest.write_text(json.dumps(manifest, indent=1), "utf-8")
        for file in [new_manifest, *new_files]:
            file.replace(self.output_directory / file.name)

    def _serialize_record(self, record: LoadRecord) -> LoadRecord:
        """The fields that `_hash_data` reads, with paths relative to `output_directory`."""
        files = [self._make_relative(Path(file)) for file in record["user_files"]]
        return {"key": record["key"], "sample_sizes": record["sample_sizes"], "user_files": files}

    def _read_manifest(self) -> dict[str, Any]:
        """The manifest; an empty one if the file is missing or invalid."""
        try:
            manifest = json.loads(self.manifest_path.read_bytes())
            return {key: manifest[key] for key in MANIFEST_KEYS}
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            return {"loaded": [], "files": []}

    def _make_relative(self, path: Path) -> str:
        """`path` relative to `output_directory`, so that a project can be moved as a whole."""
        return make_relative(path.resolve(), self.output_directory.resolve())

    def _hash_notebook_location(self) -> str:
        return _hash_strings([self._make_relative(self.notebook_path)])

    def _hash_data(self, records: list[LoadRecord]) -> str:
        """Hash the content of the data sets and files, and the parameters that select from them."""
        notebook_directory = self.notebook_path.parent
        hashed_values = inputs.replace_files(self.parameters, notebook_directory, _hash_file)
        components = [
            f"{name}={value!r}"
            for name, value in hashed_values.items()
            if DATA_PARAMETER.fullmatch(name) and value not in (None, {})
        ]

        base_directory = self.output_directory.resolve()
        loaded_files = [
            base_directory / file for record in records for file in record["user_files"]
        ]
        input_files = inputs.list_files(self.parameters, notebook_directory, loaded_files)
        components += [_hash_file(file) for file in input_files]

        dataset_keys = {record["key"] for record in records if record["key"]}
        components += [f"{key}:{compute_digest(key)}" for key in dataset_keys]
        components += [f"sample:{size}" for record in records for size in record["sample_sizes"]]
        return _hash_strings(components)


def _hash_file(path: Path) -> str:
    """The SHA-256 of a regular file; an empty string for anything else."""
    if not path.is_file():
        return ""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _hash_strings(strings: Iterable[str]) -> str:
    """The SHA-256 of a set of strings."""
    return hashlib.sha256(json.dumps(sorted(set(strings))).encode()).hexdigest()
