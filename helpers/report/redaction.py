"""Remove local paths from a hand-in.

A path in a text has no delimiter, since names may hold spaces, so the file system decides where
it ends.
"""

import html
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from bs4 import BeautifulSoup
from nbformat import NotebookNode

from helpers import provenance
from helpers.cells import has_tag
from helpers.report import print_warning

PATH_START = re.compile(
    r"""
    file://
    | (?<=\\[nt])/  # after an escaped newline or tab
    | (?<![\w./\\<~]) (?: /(?![\s/>]) | (?:[A-Za-z]:|~|\.\.|\./\.\.)[/\\] )
    """,
    re.VERBOSE,
)
NAME_END = re.compile(r"(?<![./\\])(?!\w|[-.]\w)")
MAX_PATH_LENGTH = 1024
SYSTEM_DIRECTORIES = {"dev", "etc", "proc", "sys", "usr"}  # the same on every machine
BINARY_MIME_TYPES = {"image/png", "image/jpeg", "image/gif", "application/pdf"}
PLACEHOLDER = "..."


class Redactor:
    """Rewrites archived files to their zip paths, and other local directories to `PLACEHOLDER`."""

    def __init__(self, archive_paths: Mapping[Path, str], notebook_directory: Path) -> None:
        self.notebook_directory = notebook_directory.resolve()
        self.files = {file.resolve(): name for file, name in archive_paths.items()}
        self.directories = {
            file.parent.resolve(): os.path.dirname(name) or "."
            for file, name in archive_paths.items()
        }
        # Backslashes and quotes are escaped in a string literal, so the path would not be found.
        self.escaped_files = {
            _escape_literal(str(file)): _escape_literal(name)
            for file, name in archive_paths.items()
            if _escape_literal(str(file)) != str(file)
        }
        # `datasets.read` also looks for labels beside the data.
        self.base_directories = [self.notebook_directory, *self.directories]

    def redact_notebook(self, notebook: NotebookNode) -> None:
        """Redact the cells' sources and outputs in place."""
        for record in provenance.iterate_saved_records(notebook):
            self._redact_record(record)
        for number, cell in enumerate(notebook.cells, start=1):
            source = self.redact_text(cell.source)
            if source != cell.source and not has_tag(cell, "parameters"):
                print_warning(
                    f"Cell {number} names a local path, which is rewritten in the report."
                )
            cell.source = source
            for output in cell.get("outputs", []):
                output.update(self._redact_value(output))

    def redact_document(self, document: BeautifulSoup) -> None:
        """Redact the text and the images' `alt` attributes in place."""
        for node in document.find_all(string=True):
            node.replace_with(type(node)(self.redact_text(node)))
        for image in document.select("img[alt]"):
            image["alt"] = self.redact_text(str(image["alt"]))

    def redact_text(self, text: str) -> str:
        """`text` with each local path replaced."""
        for escaped_file, name in self.escaped_files.items():
            text = text.replace(escaped_file, name)
        parts = []
        position = 0
        for match in PATH_START.finditer(text):
            if match.start() < position:
                continue
            start = match.end() if match[0] == "file://" else match.start()
            line = text[start : start + MAX_PATH_LENGTH].partition("\n")[0]
            candidates = list(self._find_replacements(line))
            if candidates:
                length, replacement = candidates[-1]  # the longest prefix
                parts += [text[position : match.start()], replacement]
                position = start + length
        return "".join(parts) + text[position:]

    def _redact_record(self, record: provenance.LoadRecord) -> None:
        """Replace the record's files with their zip paths, and drop those that are not archived."""
        files = [(self.notebook_directory / file).resolve() for file in record["user_files"]]
        record["user_files"] = [self.files[file] for file in files if file in self.files]

    def _redact_value(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {
                key: item if key in BINARY_MIME_TYPES else self._redact_value(item)
                for key, item in value.items()
            }
        if isinstance(value, list):
            return [self._redact_value(item) for item in value]
        return self.redact_text(value) if isinstance(value, str) else value

    def _find_replacements(self, line: str) -> Iterator[tuple[int, str]]:
        """The length and the replacement of each prefix of `line` that is a local path."""
        for match in NAME_END.finditer(line, pos=1):
            end = match.start()
            prefix = line[:end]
            path = self._find_existing_path(prefix)
            if path is None:
                if line.startswith("/", end):  # nothing exists below a missing directory
                    return
                continue
            replacement = self._get_replacement(path, os.path.isabs(prefix))
            if replacement:
                is_url_encoded = prefix.count("%") > str(path).count("%")
                yield end, quote(replacement) if is_url_encoded else replacement

    def _find_existing_path(self, text: str) -> Path | None:
        """The existing path that `text` denotes, literally or after HTML or URL decoding."""
        paths = dict.fromkeys(
            base_directory / os.path.expanduser(decoded_text)
            for decoded_text in (text, html.unescape(text), unquote(text))
            for base_directory in self.base_directories
        )
        return next(filter(os.path.exists, paths), None)

    def _get_replacement(self, path: Path, is_absolute: bool) -> str | None:
        """The text that replaces the existing `path`, or None to keep it."""
        resolved = path.resolve()
        if resolved in self.files:
            return self.files[resolved]
        if not is_absolute or not resolved.is_dir():
            return None
        if self.notebook_directory.name and resolved.is_relative_to(self.notebook_directory):
            return resolved.relative_to(self.notebook_directory).as_posix()
        is_top_level = len(path.parts) <= 2  # such as /tmp
        if resolved in self.directories and not is_top_level:
            return self.directories[resolved]
        is_generic = is_top_level or path.parts[1] in SYSTEM_DIRECTORIES
        return PLACEHOLDER if path == Path.home() or not is_generic else None


def _escape_literal(text: str) -> str:
    """`text` as it appears between the quotes of a Python string literal."""
    return repr(text)[1:-1]
