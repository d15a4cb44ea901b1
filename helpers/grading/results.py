"""The results of an exercise and of a notebook."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

Status = Literal["passed", "failed", "stub", "missing", "imported", "timeout", "crashed"]


class Result(NamedTuple):
    """The result of one exercise: `verdict` is one line, and `details` may be empty."""

    status: Status
    verdict: str
    details: str = ""


@dataclass
class Grade:
    """A notebook's results by exercise name, or the `error` that prevented its check."""

    path: Path
    lesson: str = ""  # a key of NOTEBOOK_FILES, if the notebook derives from one of the four
    results: dict[str, Result] = field(default_factory=dict)
    error: str = ""

    @property
    def passed_count(self) -> int:
        return sum(result.status == "passed" for result in self.results.values())

    @property
    def all_passed(self) -> bool:
        return not self.error and self.passed_count == len(self.results)
