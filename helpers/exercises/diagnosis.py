"""Name the mistakes behind a wrong result, on evidence only."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations

import numpy as np

from helpers.exercises.attempt import Attempt, is_same_result, run_attempt
from helpers.exercises.exercise import Exercise, Mistake
from helpers.exercises.parsing import FormatError

MAX_SIMULTANEOUS_MISTAKES = 3


def find_mistakes(
    exercise: Exercise, attempts: Sequence[Attempt], failures: Sequence[tuple[Attempt, Attempt]]
) -> tuple[Mistake, ...]:
    """Return the fewest known mistakes that explain a solution; none if it is unfamiliar.

    `attempts` are its calls on all ordinary cases, and `failures` pairs each wrong one with the
    reference's. Simulated mistakes must reproduce every attempt; a symptom must show in every
    failure.
    """
    first_failure, _ = failures[0]
    if all(map(_is_trivial, attempts)):
        return ()
    evidence = [first_failure, *attempts]  # the first rules out most candidates
    for mistakes in _combine_mistakes(exercise):
        options = {key: value for mistake in mistakes for key, value in mistake.options.items()}
        simulate = partial(exercise.simulate, **options)
        if all(
            is_same_result(exercise, attempt, run_attempt(exercise, simulate, attempt.case))
            for attempt in evidence
        ):
            return mistakes

    if any(actual.problem for actual, _ in failures):
        return ()
    for mistake in exercise.mistakes:
        symptom = mistake.symptom
        if symptom and all(symptom(actual.parts, expected.parts) for actual, expected in failures):
            return (mistake,)
    return ()


def _is_trivial(attempt: Attempt) -> bool:
    """Return whether a call gave no result, or only zeros: too many mistakes would explain that."""
    if isinstance(attempt.error, FormatError):
        return False
    return bool(attempt.problem) or not any(np.any(value) for value in attempt.parts.values())


def _combine_mistakes(exercise: Exercise) -> Iterator[tuple[Mistake, ...]]:
    """Yield each set of mistakes that replace different steps, the smallest sets first."""
    candidates = [mistake for mistake in exercise.mistakes if mistake.options]
    for count in range(1, MAX_SIMULTANEOUS_MISTAKES + 1):
        for mistakes in combinations(candidates, count):
            steps = [step for mistake in mistakes for step in mistake.options]
            if len(steps) == len(set(steps)):
                yield mistakes
