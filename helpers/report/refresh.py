"""`python -m helpers.report.refresh [FILE ...]`: update the outputs saved in the notebooks."""

import sys
from pathlib import Path

import nbformat

from helpers.paths import NOTEBOOKS_DIRECTORY
from helpers.report.discussion import stamp_discussions
from helpers.report.execute import execute


def refresh_notebook(path: Path) -> None:
    """Execute the notebook and save it in place; exit unless it loaded only reference data."""
    result = execute(path)
    for record in result.loaded:
        if not record["is_reference"]:
            sys.exit(f"{path.name} is unchanged: {record['name']} is not the reference data.")
    stamp_discussions(result.notebook)
    nbformat.write(result.notebook, path)
    print(f"Refreshed {path.name}")


if __name__ == "__main__":
    paths = [Path(argument) for argument in sys.argv[1:]]
    for path in paths or sorted(NOTEBOOKS_DIRECTORY.glob("*.ipynb")):
        refresh_notebook(path)
