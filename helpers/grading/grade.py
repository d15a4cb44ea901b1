"""Check the exercises of many notebooks, several at a time."""

import asyncio
from pathlib import Path

from joblib import cpu_count

from helpers.grading.lessons import Lesson, identify_lesson, list_exercises, read_lessons
from helpers.grading.processes import run_exercises
from helpers.grading.results import Grade
from helpers.progress import progress
from helpers.report import ReportError
from helpers.report.notebook import read_notebook

MAX_WORKER_COUNT = 4  # each needs about 200 MB


def grade_notebooks(paths: list[Path], timeout: float) -> list[Grade]:
    """The grade of each notebook, allowing `timeout` seconds for each exercise."""
    return asyncio.run(_grade_concurrently(paths, timeout))


async def _grade_concurrently(paths: list[Path], timeout: float) -> list[Grade]:
    lessons = read_lessons()
    semaphore = asyncio.Semaphore(min(cpu_count(), MAX_WORKER_COUNT))

    async def grade_when_scheduled(path: Path) -> Grade:
        async with semaphore:
            grade = await _grade_notebook(path, lessons, timeout)
        progress_bar.update()
        return grade

    with progress(None, "Checking", total=len(paths), unit="notebook") as progress_bar:
        return await asyncio.gather(*map(grade_when_scheduled, paths))


async def _grade_notebook(path: Path, lessons: list[Lesson], timeout: float) -> Grade:
    try:
        notebook = read_notebook(path)
        lesson = identify_lesson(path, notebook, lessons)
        names = lesson.exercises if lesson else list_exercises(notebook)
        sources = [cell.source if cell.cell_type == "code" else "" for cell in notebook.cells]
    except ReportError as error:
        return Grade(path, error=str(error).replace(str(path), "The file"))
    except Exception as error:  # nbformat also returns notebooks that violate its schema
        return Grade(path, error=f"The file cannot be read: {type(error).__name__}: {error}")
    if not names:
        return Grade(path, error="The notebook contains no exercise.")
    results = await run_exercises(sources, names, path.parent, timeout)
    return Grade(path, lesson.name if lesson else "", results)
