"""Save the records of `datasets.LOADED` in a notebook's outputs, and read them back.

After each cell that loads or samples data, an IPython hook publishes the changed records in the
metadata of an output without data, which front ends do not show and nbval does not compare.

This module imports nothing from `helpers`: a report's kernel runs it as a file, so that a user's
own `helpers.py` stays importable.
"""

import os
import sys
from collections.abc import Iterator, Mapping
from copy import deepcopy
from pathlib import Path
from typing import Any

from IPython import get_ipython
from IPython.display import display

LoadRecord = dict[str, Any]  # an entry of `datasets.LOADED`


class ProvenancePublisher:
    """A `post_run_cell` callback that publishes the records that the cell added or changed."""

    def __init__(self, notebook_directory: Path) -> None:
        self.notebook_directory = notebook_directory
        self.published: list[LoadRecord] = []

    def __call__(self, result: Any) -> None:
        # A nested execution, as in %%capture, stores no history, and its outputs may be discarded.
        if result is not None and not result.info.store_history:
            return
        records = getattr(sys.modules.get("helpers.datasets"), "LOADED", [])
        changed_records = []
        for index, record in enumerate(records):
            is_new = index >= len(self.published)
            if is_new and record["is_stand_in"]:
                show_stand_in_banner(record)
            if is_new or record != self.published[index]:
                changed_records.append(self._serialize(record, index))
        if changed_records:
            display({}, metadata={"eigenlab": {"loaded": changed_records}}, raw=True)
        self.published = deepcopy(records)

    def _serialize(self, record: LoadRecord, index: int) -> LoadRecord:
        """The record with its index in `LOADED`, and with paths relative to the notebook."""
        files = [make_relative(file, self.notebook_directory) for file in record["user_files"]]
        return record | {"index": index, "user_files": files}


def register_hook() -> None:
    """Register the publisher with the running IPython shell, if there is one, at most once."""
    shell = get_ipython()
    if shell is None or "eigenlab_provenance" in shell.meta:
        return
    publisher = ProvenancePublisher(Path(shell.starting_dir))
    shell.meta["eigenlab_provenance"] = publisher
    shell.events.register("post_run_cell", publisher)


def show_stand_in_banner(record: LoadRecord) -> None:
    """Show the Markdown warning that `record` describes synthetic data."""
    name = record["name"].removesuffix(" stand-in")
    banner = f"> **STAND-IN DATA in place of the real {name} data.** {record['source']}."
    display({"text/markdown": banner}, raw=True)


def make_relative(path: str | Path, start: Path) -> str:
    """`path` relative to `start`, if they are on the same drive."""
    try:
        return os.path.relpath(path, start)
    except ValueError:
        return str(path)


def get_output_records(output: Mapping[str, Any]) -> list[LoadRecord]:
    """The records in the metadata of one output."""
    return output.get("metadata", {}).get("eigenlab", {}).get("loaded", [])


def iterate_saved_records(notebook: Mapping[str, Any]) -> Iterator[LoadRecord]:
    """Every record in the outputs of `notebook`, in cell order and not copied."""
    for cell in notebook["cells"]:
        for output in cell.get("outputs", []):
            yield from get_output_records(output)


def read_records(notebook: Mapping[str, Any], notebook_directory: Path) -> list[LoadRecord]:
    """The last state of each record in an executed notebook, with absolute `user_files`."""
    base_directory = notebook_directory.resolve()
    records = {}
    for saved_record in iterate_saved_records(notebook):
        record = dict(saved_record)
        index = record.pop("index")
        record["user_files"] = [
            os.path.normpath(base_directory / file) for file in record["user_files"]
        ]
        # Indices restart with the kernel, so the index alone does not identify a record.
        records[index, record["name"]] = record
    return list(records.values())
