"""The zip of a hand-in: the reports, and the files that the notebook needs to run again."""

import os
import re
from collections.abc import Container, Iterable, Mapping
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

from nbformat import NotebookNode

from helpers.cells import join_code
from helpers.paths import ENVIRONMENT_FILE, PACKAGE_DIRECTORY, ROOT_DIRECTORY
from helpers.provenance import LoadRecord

IMPORTED_MODULE = re.compile(r"^\s*(?:from|import) +(\w+)", re.MULTILINE)


def map_archive_paths(files: Iterable[Path], notebook_directory: Path) -> dict[Path, str]:
    """Give each file a unique path in the zip: relative to `notebook_directory`, or in data/."""
    unique_files = list(dict.fromkeys(Path(os.path.abspath(file)) for file in files))
    archive_paths = {
        file: file.relative_to(notebook_directory).as_posix()
        for file in unique_files
        if file.is_relative_to(notebook_directory)
    }
    for number, file in enumerate(unique_files, start=1):
        if file in archive_paths:
            continue
        archive_path = f"data/{file.name}"
        if archive_path in archive_paths.values():
            archive_path = f"data/{number}/{file.name}"
        archive_paths[file] = archive_path
    return archive_paths


def list_local_modules(notebook: NotebookNode, notebook_directory: Path) -> list[Path]:
    """The source files of the modules and packages in `notebook_directory` that are imported."""
    files: list[Path] = []
    for module_name in IMPORTED_MODULE.findall(join_code(notebook)):
        files += notebook_directory.glob(f"{module_name}.py")
        files += notebook_directory.glob(f"{module_name}/**/*.py")
    return files


def map_package_files(
    records: Iterable[LoadRecord], user_members: Container[str]
) -> dict[str, Path]:
    """The environment file, the bundled data in `records` and `helpers`, by path in the zip."""
    members = {"environment.yml": ENVIRONMENT_FILE}
    for record in records:
        members |= {name: ROOT_DIRECTORY / name for name in record["bundled_files"]}
    if "helpers.py" not in user_members:  # the package would shadow the user's module
        for file in [
            *PACKAGE_DIRECTORY.rglob("*.py"),
            *PACKAGE_DIRECTORY.glob("report/templates/*"),
        ]:
            members[file.relative_to(PACKAGE_DIRECTORY.parent).as_posix()] = file
    return members


def write_zip(path: Path, members: Mapping[str, Path]) -> None:
    """Write a zip that holds each file of `members` under its key."""
    with ZipFile(path, "w", strict_timestamps=False) as zip_file:
        for name, file in sorted(members.items()):
            compression = ZIP_STORED if file.suffix == ".gz" else ZIP_DEFLATED
            zip_file.write(file, name, compression)
