"""Stage 3: write a rendered report's four files, and move them to their destination together."""

from dataclasses import replace
from pathlib import Path
from tempfile import mkdtemp

import nbformat

from helpers.report import ReportError, archive
from helpers.report.manifest import Destination
from helpers.report.render import RenderedReport


def write_report(
    rendered: RenderedReport, destination: Destination, build_directory: Path, force: bool
) -> None:
    """Write the files into `build_directory`, then move them to `destination`.

    If that would replace a protected file, move them to a new subdirectory and raise `ReportError`.
    """
    _write_files(rendered, build_directory, destination.name)
    try:
        if not force:
            destination.check_replaceable(rendered.records)
    except ReportError as error:
        subdirectory = mkdtemp(prefix=f"{destination.name}-", dir=destination.output_directory)
        fallback = replace(destination, output_directory=Path(subdirectory))
        fallback.install_files(build_directory, rendered.records)
        raise ReportError(f"{error} The new report is in {subdirectory}.") from None
    destination.install_files(build_directory, rendered.records)


def _write_files(rendered: RenderedReport, build_directory: Path, name: str) -> None:
    pdf_file = build_directory / f"{name}.pdf"
    html_file = build_directory / f"{name}.html"
    notebook_file = build_directory / f"{name}.ipynb"
    pdf_file.write_bytes(rendered.pdf)
    html_file.write_text(rendered.html, "utf-8")
    nbformat.write(rendered.notebook, notebook_file)

    user_members = {member: file for file, member in rendered.archive_paths.items()}
    package_members = archive.map_package_files(rendered.records, user_members)
    report_members = {file.name: file for file in (pdf_file, html_file, notebook_file)}
    members = package_members | user_members | report_members
    archive.write_zip(build_directory / f"{name}.zip", members)
    for member, file in user_members.items():
        if package_members.get(member) != file:
            print(f"The zip includes your file {file} as {member}", flush=True)
