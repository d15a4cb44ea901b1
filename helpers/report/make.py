"""Run the three stages of a report, after checking that its files may be written."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from nbformat import NotebookNode

from helpers.cells import join_code
from helpers.datasets import CATALOG
from helpers.datasets.store import find_local_file
from helpers.report import ReportError, inputs, parameters
from helpers.report.cover import Person, format_homework_name
from helpers.report.execute import execute
from helpers.report.manifest import Destination
from helpers.report.notebook import read_notebook
from helpers.report.render import render_report
from helpers.report.write import write_report

STAND_IN_SUFFIX = "_stand-in"
HOMEWORK_NOTEBOOK_PREFIX = "02_mnist"  # its assignment prescribes the file name


def report(
    path: Path,
    out: Path,
    settings: Mapping[str, Any] | None = None,
    people: Sequence[Person] = (),
    show_code: bool = True,
    append_source: bool = False,
    force: bool = False,
) -> list[Path]:
    """Execute the notebook at `path`, write its four files into `out`, and return their paths.

    `settings` maps parameters to new values, and `people` holds (name, student number) pairs.
    Without `force`, only this notebook's unmodified report on the same data is replaced.
    """
    path = Path(os.path.abspath(path))
    settings = settings or {}
    check_outputs({path: settings}, out, people, force)
    notebook = _read_with_settings(path, settings)
    name = _get_report_name(path, people)
    destination = Destination(out, name, path, parameters.read_values(notebook))

    out.mkdir(parents=True, exist_ok=True)
    # Created first, so that a read-only `out` fails before the notebook runs.
    with TemporaryDirectory(prefix=".eigenlab-", dir=out) as build_directory:
        executed_notebook = execute(path, notebook).notebook
        rendered = render_report(executed_notebook, path, people, show_code, append_source)
        if rendered.uses_stand_in:
            destination = replace(destination, name=name + STAND_IN_SUFFIX)
        write_report(rendered, destination, Path(build_directory), force)
    return destination.files


def check_outputs(
    settings_by_path: Mapping[Path, Mapping[str, Any]],
    output_directory: Path,
    people: Sequence[Person],
    force: bool,
) -> None:
    """Raise `ReportError` if the reports would replace each other, an input or a protected file."""
    names = [_get_report_name(path, people) for path in settings_by_path]
    for path, name in zip(settings_by_path, names, strict=True):
        if names.count(name) > 1:
            raise ReportError(f"Two of the reports would be named {name}. Rename a notebook.")
        notebook = _read_with_settings(path, settings_by_path[path])
        values = parameters.read_values(notebook)
        destination = Destination(output_directory, name, path, values)
        _check_inputs_preserved(
            destination, [*settings_by_path, *inputs.list_files(values, path.parent)]
        )
        if force:
            continue
        destination.check_replaceable()
        if _may_use_stand_in(notebook):
            replace(destination, name=name + STAND_IN_SUFFIX).check_replaceable()


def _check_inputs_preserved(destination: Destination, input_files: Sequence[Path]) -> None:
    for file in destination.files:
        is_input = file.exists() and any(map(file.samefile, input_files))
        if is_input or file.is_dir():
            raise ReportError(
                f"The report would replace {file}, an input or a directory, which --force does "
                "not allow. Name another directory with --out."
            )


def _get_report_name(path: Path, people: Sequence[Person]) -> str:
    """The stem of the report's files."""
    if people and path.stem.startswith(HOMEWORK_NOTEBOOK_PREFIX):
        author, student_id = people[0]
        if author and student_id:
            return format_homework_name(author, student_id)
    return path.stem


def _read_with_settings(path: Path, settings: Mapping[str, Any]) -> NotebookNode:
    notebook_directory = Path(os.path.abspath(path)).parent
    rebased_settings = inputs.rebase_files(settings, notebook_directory)
    return parameters.apply_settings(read_notebook(path), rebased_settings)


def _may_use_stand_in(notebook: NotebookNode) -> bool:
    """Whether the notebook sets no `*_file` parameter and loads a data set without a local file."""
    values = parameters.read_values(notebook)
    if any(value for name, value in values.items() if name.endswith("_file")):
        return False
    keys = CATALOG.keys() & re.findall(r"\bload_(\w+)", join_code(notebook))
    return any(CATALOG[key].url and not find_local_file(key) for key in keys)
