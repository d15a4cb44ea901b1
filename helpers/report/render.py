"""Stage 2: render an executed notebook. This needs no kernel and executes none of its code."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from nbformat import NotebookNode

from helpers.provenance import LoadRecord, read_records
from helpers.report import archive, inputs, parameters, print_warning
from helpers.report.appendix import render_appendix
from helpers.report.colophon import render_colophon
from helpers.report.cover import Cover, Person, format_current_date
from helpers.report.discussion import remove_inapplicable_answers, warn_about_missing_answers
from helpers.report.document import build_document
from helpers.report.images import collect_images
from helpers.report.pdf import render_pdf
from helpers.report.redaction import Redactor
from helpers.report.webpage import render_webpage

STAND_IN_WARNING = "STAND-IN DATA: these are not the real results"


@dataclass(frozen=True)
class RenderedReport:
    """The content of a hand-in. `pdf`, `html` and `notebook` contain no local path."""

    pdf: bytes
    html: str
    notebook: NotebookNode
    archive_paths: dict[Path, str]  # each of the user's files, and its path in the zip
    records: list[LoadRecord]
    uses_stand_in: bool


def render_report(
    notebook: NotebookNode,
    path: Path,
    people: Sequence[Person] = (),
    show_code: bool = True,
    append_source: bool = False,
) -> RenderedReport:
    """Render the saved outputs of `notebook`, which is not modified.

    `path` is its absolute location, which gives the default title and the base of relative paths.
    """
    notebook = deepcopy(notebook)
    notebook_directory = path.parent
    records = read_records(notebook, notebook_directory)
    values = parameters.read_values(notebook)
    remove_inapplicable_answers(notebook, records)
    warn_about_missing_answers(notebook)

    stand_in_names = sorted({record["name"] for record in records if record["is_stand_in"]})
    if stand_in_names:
        print_warning(f"{STAND_IN_WARNING} ({', '.join(stand_in_names)}).")
    cover = Cover(list(people), format_current_date(), STAND_IN_WARNING if stand_in_names else "")

    appendix = render_appendix(notebook) if append_source else ""
    back_matter = appendix + render_colophon(records, values)
    document = build_document(notebook, path.stem, back_matter, show_code)

    with TemporaryDirectory() as temporary_directory:
        build_directory = Path(temporary_directory).resolve()
        loaded_files = [Path(file) for record in records for file in record["user_files"]]
        user_files = inputs.list_files(values, notebook_directory, loaded_files)
        user_files += collect_images(document, notebook_directory, build_directory)
        user_files += archive.list_local_modules(notebook, notebook_directory)
        archive_paths = archive.map_archive_paths(user_files, notebook_directory)

        redactor = Redactor(archive_paths, notebook_directory)
        redactor.redact_document(document)
        redactor.redact_notebook(notebook)

        return RenderedReport(
            pdf=render_pdf(document, cover, build_directory),
            html=render_webpage(document, cover, build_directory),
            notebook=notebook,
            archive_paths=archive_paths,
            records=records,
            uses_stand_in=bool(stand_in_names),
        )
