"""The user's input files: those that a notebook's parameters name, and those that it loaded."""

import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path, PurePath
from typing import Any

FILE_OPTIONS = ("labels", "groups")  # of `datasets.read`


def replace_files(
    parameters: Mapping[str, Any], base_directory: Path, convert: Callable[[Path], str]
) -> dict[str, Any]:
    """`parameters` with `convert(file)` for each value, at any depth, that names a file.

    Relative paths start at `base_directory`. A nested bare word (no directory or extension), such
    as a column in `ignore`, is a file name only as the value of one of `FILE_OPTIONS`.
    """

    def replace_value(value: Any, allow_bare_word: bool) -> Any:
        if isinstance(value, Mapping):
            return {key: replace_value(item, key in FILE_OPTIONS) for key, item in value.items()}
        if type(value) in (list, tuple, set):
            return type(value)(replace_value(item, allow_bare_word=False) for item in value)
        if not isinstance(value, str | PurePath):
            return value
        text = os.fspath(value)
        file = base_directory / os.path.expanduser(text)
        is_bare_word = text == file.stem
        if os.path.isfile(file) and (allow_bare_word or not is_bare_word):
            return convert(Path(os.path.abspath(file)))
        return text

    return {name: replace_value(value, allow_bare_word=True) for name, value in parameters.items()}


def rebase_files(settings: Mapping[str, Any], notebook_directory: Path) -> dict[str, Any]:
    """Convert paths relative to the current directory for a kernel in `notebook_directory`."""

    def rebase_file(file: Path) -> str:
        if file.is_relative_to(notebook_directory):
            return file.relative_to(notebook_directory).as_posix()
        return str(file)

    return replace_files(settings, Path(), rebase_file)


def list_files(
    parameters: Mapping[str, Any], notebook_directory: Path, loaded_files: Iterable[Path] = ()
) -> list[Path]:
    """The existing files among the values of `parameters` and `loaded_files`, deduplicated."""
    files: list[Path] = []

    def collect_file(file: Path) -> str:
        files.append(file)
        return str(file)

    replace_files(parameters, notebook_directory, collect_file)
    files += loaded_files
    existing_files = [Path(os.path.abspath(file)) for file in files if file.is_file()]
    return list(dict.fromkeys(existing_files))
