"""The pandoc call that the PDF and the HTML page share."""

import subprocess
from pathlib import Path

import pypandoc
from bs4 import BeautifulSoup

from helpers.report import ReportError, print_warning

TEMPLATE_DIRECTORY = Path(__file__).parent / "templates"


def run_pandoc(
    document: BeautifulSoup, output_format: str, build_directory: Path, *options: str
) -> str:
    """Convert `document`, whose images are in `build_directory`, with the format's template."""
    template = TEMPLATE_DIRECTORY / f"report.{output_format}"
    command = [
        pypandoc.get_pandoc_path(),
        "--from=html",
        f"--to={output_format}",
        "--wrap=none",
        f"--template={template}",
        f"--lua-filter={TEMPLATE_DIRECTORY / 'math.lua'}",
        f"--lua-filter={TEMPLATE_DIRECTORY / 'tables.lua'}",
        "--shift-heading-level-by=-1",  # the first heading is the title
        *options,
    ]
    result = subprocess.run(
        command, input=str(document), cwd=build_directory, capture_output=True, encoding="utf-8"
    )
    if result.returncode != 0:
        raise ReportError(f"Pandoc cannot convert the notebook: {result.stderr.strip()}")
    if result.stderr:
        print_warning(result.stderr.strip())
    return result.stdout
