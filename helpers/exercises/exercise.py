"""What an exercise consists of: a stub, test cases, a reference solution and known mistakes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from helpers.validation import Array

Parts = dict[str, Any]  # a result's values by name, such as "mean", "weights" and "vectors"


class Mistake:
    """A known mistake, and the evidence for it.

    `options` make the exercise's `simulate` commit it. A mistake with no single result has a
    `symptom(actual, expected)` instead, a test of two `Parts`.
    """

    def __init__(
        self,
        description: str,
        advice: str,
        symptom: Callable[[Parts, Parts], Any] | None = None,
        **options: Any,
    ) -> None:
        self.description = description
        self.advice = advice
        self.symptom = symptom
        self.options = options


class Case:
    """The arguments of one call.

    An edge case has a `mistake`, which is named if a solution passes the ordinary cases and fails
    this one. An optional case counts only if the solution returns a result of the right shape.
    """

    def __init__(
        self, *arguments: Any, mistake: Mistake | None = None, is_optional: bool = False
    ) -> None:
        self.arguments = arguments
        self.mistake = mistake
        self.is_optional = is_optional


@dataclass(frozen=True, kw_only=True)
class Exercise:
    """Everything that the checker knows about one method function."""

    stub: str
    cases: Sequence[Case]  # ordinary cases, smallest first; then edge cases
    reference: Callable[..., Any]  # gives the expected results
    simulate: Callable[..., Any]  # a plain solution whose steps a mistake's options replace
    mistakes: Sequence[Mistake]
    parse: Callable[..., Parts]  # (result, *arguments); raises FormatError
    canonicalize: Callable[..., Parts] | None = None  # (parts, *arguments); alike for right results
    also_accepted: str = ""  # tells the student what `canonicalize` ignores
    summarize_input: Callable[..., str] | None = None  # (*arguments); a paragraph of the diagnosis
    tolerance: float = 1e-4  # relative and absolute
    unsigned_part: str = ""  # when this part is wrong, its signs depend on the eigensolver
    takes_sparse: bool = False  # a solution may require its first argument to be sparse
    limitations: Sequence[tuple[Case, str]] = ()  # beyond the contract: a failure adds the note
    max_steps: int = 300_000  # lines of a solution that one call may run

    @property
    def parameters(self) -> list[str]:
        """The parameter names in the stub's `def` line."""
        return self.stub.partition("(")[2].partition(")")[0].split(", ")


def make_samples(*features: Sequence[float]) -> Array:
    """Return the float matrix (n, d) with the given columns."""
    return np.column_stack(features).astype(float)


def keep_unchanged(value: Any) -> Any:
    """Return `value`: the option that leaves out a step."""
    return value
