"""The four notebooks by name: write a user's copies of them, and find those copies."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from helpers.paths import NOTEBOOKS_DIRECTORY
from helpers.report import ReportError

NOTEBOOK_FILES = {
    "walking": "01_walking.ipynb",
    "mnist": "02_mnist.ipynb",
    "usps-pie": "03_usps_pie.ipynb",
    "mixtures": "04_mixtures.ipynb",
}
LESSON_DIRECTORY = Path("notebooks")  # in a checkout, this holds the original notebooks
EXERCISE_DIRECTORY = Path("exercises")


def find_notebook(name: str) -> Path:
    """Resolve a path or a key of `NOTEBOOK_FILES`; a user's copy precedes the installed file."""
    if name not in NOTEBOOK_FILES:
        if not Path(name).is_file():
            raise ReportError(f"{name} is neither a file nor one of {', '.join(NOTEBOOK_FILES)}.")
        return Path(name).absolute()

    file_name = NOTEBOOK_FILES[name]
    candidates = [Path(file_name), LESSON_DIRECTORY / file_name, EXERCISE_DIRECTORY / file_name]
    copies = [path for path in candidates if path.is_file()]
    if len(copies) > 1 and EXERCISE_DIRECTORY / file_name in copies:
        raise ReportError(
            f"{name} is ambiguous: it could be {' or '.join(map(str, copies))}. "
            "Pass the path of the notebook instead of its name."
        )
    return copies[0].absolute() if copies else NOTEBOOKS_DIRECTORY / file_name


def find_notebooks(names: list[str]) -> list[Path]:
    """Search each directory among `names`, and resolve the others with `find_notebook`."""
    paths = []
    for name in names:
        is_directory = Path(name).is_dir()
        found = sorted(_search_directory(Path(name).absolute())) if is_directory else []
        if is_directory and not found and name not in NOTEBOOK_FILES:
            raise ReportError(f"The directory {name} contains no .ipynb file.")
        paths += found or [find_notebook(name)]
    return list(dict.fromkeys(paths))


def _search_directory(directory: Path) -> Iterator[Path]:
    """The notebooks at any depth. Hidden names, such as .ipynb_checkpoints, are skipped."""
    errors: list[OSError] = []
    for parent, subdirectories, file_names in os.walk(directory, onerror=errors.append):
        subdirectories[:] = [name for name in subdirectories if not name.startswith(".")]
        for name in file_names:
            if name.lower().endswith(".ipynb") and not name.startswith("."):
                yield Path(parent, name)
    for error in errors:  # reported like an unreadable notebook, so that no submission is omitted
        yield Path(error.filename)


def write_lessons(directory: Path) -> list[Path]:
    """Copy the notebooks that `directory` lacks into it, and return their paths."""
    directory.mkdir(parents=True, exist_ok=True)
    paths = _list_missing_files(directory)
    for path in paths:
        shutil.copyfile(NOTEBOOKS_DIRECTORY / path.name, path)
    return paths


def write_exercises(directory: Path) -> list[Path]:
    """Write the exercise edition of the notebooks that `directory` lacks; return their paths."""
    import nbformat  # slow to import

    from helpers.exercises.edition import build_exercise_edition
    from helpers.report.notebook import read_notebook

    lessons = [name for name in NOTEBOOK_FILES.values() if _is_lesson(directory / name)]
    if lessons:
        raise ReportError(
            f"{directory} holds the lesson edition of {', '.join(lessons)}, which shows the "
            "answers. No file was written: pass another directory with --exercises."
        )
    directory.mkdir(parents=True, exist_ok=True)
    paths = _list_missing_files(directory)
    for path in paths:
        edition = build_exercise_edition(read_notebook(NOTEBOOKS_DIRECTORY / path.name))
        nbformat.write(edition, path)
    return paths


def _list_missing_files(directory: Path) -> list[Path]:
    paths = [directory / file_name for file_name in NOTEBOOK_FILES.values()]
    return [path for path in paths if not os.path.lexists(path)]


def _is_lesson(path: Path) -> bool:
    """Whether `path` is a readable notebook that has neither an exercise nor a check."""
    from helpers.cells import join_code, list_tagged_cells  # slow to import
    from helpers.report.notebook import read_notebook

    try:
        notebook = read_notebook(path)
    except (ReportError, OSError):
        return False
    return not (list_tagged_cells(notebook, "exercise") or "check_solution" in join_code(notebook))
