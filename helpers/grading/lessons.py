"""Identify the lesson from which a notebook derives, and so the exercises that it must solve."""

import re
from pathlib import Path
from typing import NamedTuple

from nbformat import NotebookNode

from helpers import workspace
from helpers.cells import join_code
from helpers.exercises import EXERCISES
from helpers.report.notebook import read_notebook

MIN_SHARED_FRACTION = 0.25  # of a lesson's lines; two different lessons share about 0.05
EXERCISE_CALL = re.compile(r"^(?:show_source|check_solution)\((\w+)\)", re.MULTILINE)
FUNCTION_DEFINITION = re.compile(r"^def (\w+)", re.MULTILINE)


class Lesson(NamedTuple):
    """One of the four installed notebooks."""

    name: str
    file_name: str
    lines: set[str]
    exercises: list[str]


def read_lessons() -> list[Lesson]:
    """The installed notebooks."""
    lessons = []
    for name, file_name in workspace.NOTEBOOK_FILES.items():
        notebook = read_notebook(workspace.NOTEBOOKS_DIRECTORY / file_name)
        listed = EXERCISE_CALL.findall(join_code(notebook))
        exercises = [function for function in listed if function in EXERCISES]
        lessons.append(Lesson(name, file_name, _collect_lines(notebook), exercises))
    return lessons


def identify_lesson(path: Path, notebook: NotebookNode, lessons: list[Lesson]) -> Lesson | None:
    """The lesson whose text `notebook` shares, or else the one whose file name it has."""
    lines = _collect_lines(notebook)
    fractions = [len(lines & lesson.lines) / len(lesson.lines) for lesson in lessons]
    if max(fractions) >= MIN_SHARED_FRACTION:
        return lessons[fractions.index(max(fractions))]
    return next((lesson for lesson in lessons if path.name.endswith(lesson.file_name)), None)


def list_exercises(notebook: NotebookNode) -> list[str]:
    """The exercises that a notebook of no known lesson tags, checks, lists or defines."""
    tags = [tag for cell in notebook.cells for tag in cell.metadata.get("tags", [])]
    tagged = [tag.removeprefix("exercise-") for tag in tags if tag.startswith("exercise-")]
    code = join_code(notebook)
    names = {*tagged, *EXERCISE_CALL.findall(code), *FUNCTION_DEFINITION.findall(code)}
    return [name for name in EXERCISES if name in names]


def _collect_lines(notebook: NotebookNode) -> set[str]:
    return {line for cell in notebook.cells for line in cell.source.splitlines()}
