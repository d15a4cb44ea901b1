"""Run a solution on an exercise's cases, and report the outcome."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from scipy import sparse

from helpers.exercises import images, kmeans, labels, mixture, projections, spectral
from helpers.exercises.attempt import Attempt, adapt_cases, find_difference, run_attempt
from helpers.exercises.diagnosis import find_mistakes
from helpers.exercises.exercise import Exercise, Mistake
from helpers.exercises.formatting import format_printed, format_values, join_paragraphs
from helpers.exercises.tracing import StepLimitError, find_global_variables

EXERCISES = {
    "pca": projections.PCA,
    "compute_lda_directions": projections.COMPUTE_LDA_DIRECTIONS,
    "run_kmeans": kmeans.RUN_KMEANS,
    "estimate_mixture": mixture.ESTIMATE_MIXTURE,
    "compute_log_likelihood": mixture.COMPUTE_LOG_LIKELIHOOD,
    "build_affinity": spectral.BUILD_AFFINITY,
    "compute_laplacian": spectral.COMPUTE_LAPLACIAN,
    "compute_embedding": spectral.COMPUTE_EMBEDDING,
    "purity": labels.PURITY,
    "greedy_labels": labels.GREEDY_LABELS,
    "half_differences": images.HALF_DIFFERENCES,
}


@dataclass(frozen=True)
class Outcome:
    """The result of a check: `verdict` is one complete line, and `details` may be empty."""

    status: Literal["passed", "not started", "failed"]
    verdict: str
    details: str = ""
    mistakes: tuple[str, ...] = ()  # the descriptions of those that were recognized

    @property
    def passed(self) -> bool:
        return self.status == "passed"

    @property
    def message(self) -> str:
        return f"{self.verdict}\n\n{self.details}".strip()


def check_solution(function: Any) -> None:
    """Print one line if `function` is right; otherwise raise AssertionError with a diagnosis."""
    __tracebackhide__ = True  # for pytest
    outcome = evaluate_solution(function)
    if not outcome.passed:
        error: Any = AssertionError(outcome.message)
        # IPython shows these lines instead of the checker's frames.
        error._render_traceback_ = f"AssertionError: {outcome.message}".splitlines
        raise error
    print(outcome.verdict)


def evaluate_solution(function: Any) -> Outcome:
    """Check `function` against the exercise of the same name, without printing or raising."""
    if not callable(function):
        verdict = f"check_solution needs a function, but got type {type(function).__name__}."
        advice = "Pass the function itself, without quotes or arguments: check_solution(pca)."
        return Outcome("failed", verdict, advice)
    name = getattr(function, "__name__", type(function).__name__)
    if name not in EXERCISES:
        advice = f"Keep the name that the stub has. The exercises are {', '.join(EXERCISES)}."
        return Outcome("failed", f"There is no exercise named {name}.", join_paragraphs(advice))

    exercise = EXERCISES[name]
    attempts = _run_cases(exercise, function)
    if _is_stub(attempts[0]):
        advice = "Replace `raise NotImplementedError` with your code, and run that cell again."
        return Outcome("not started", f"{name} is not written yet.", advice)

    failures = []
    for actual in attempts:
        expected = run_attempt(exercise, exercise.reference, actual.case)
        if actual.problem or find_difference(exercise, actual, expected):
            failures.append((actual, expected))
    if not failures:
        notes = _collect_notes(exercise, function, attempts[0])
        return Outcome("passed", " ".join([f"{name} passed all checks.", *notes]))

    actual, expected = failures[0]
    if actual.case.mistake:  # an edge case, so all ordinary cases passed
        return _describe_failure(function, actual, expected, (actual.case.mistake,))
    ordinary_attempts = [attempt for attempt in attempts if not attempt.case.mistake]
    ordinary_failures = [pair for pair in failures if not pair[0].case.mistake]
    mistakes = find_mistakes(exercise, ordinary_attempts, ordinary_failures)
    return _describe_failure(function, actual, expected, mistakes)


def _run_cases(exercise: Exercise, function: Callable[..., Any]) -> list[Attempt]:
    """Return the attempts that count, up to the first that does not finish."""
    attempts = []
    for case in adapt_cases(exercise, function):
        attempt = run_attempt(exercise, function, case)
        if not (case.is_optional and attempt.problem):
            attempts.append(attempt)
        if isinstance(attempt.error, StepLimitError):
            break
    return attempts


def _is_stub(attempt: Attempt) -> bool:
    """SciPy raises NotImplementedError too, but with a message."""
    return isinstance(attempt.error, NotImplementedError) and not attempt.error.args


def _collect_notes(exercise: Exercise, function: Callable[..., Any], first: Attempt) -> list[str]:
    """Return what a student should know about a right solution."""
    notes = []
    for case, note in exercise.limitations:
        if run_attempt(exercise, function, case).problem:
            notes.append(f"Note: {note}.")
    if sparse.issparse(first.case.arguments[0]):
        notes.append(f"Note: it works only if {exercise.parameters[0]} is sparse.")
    elif sparse.issparse(first.result):
        notes.append(f"Note: your next function must accept a {type(first.result).__name__}.")
    return notes


def _describe_failure(
    function: Callable[..., Any], actual: Attempt, expected: Attempt, mistakes: tuple[Mistake, ...]
) -> Outcome:
    exercise = EXERCISES[function.__name__]
    descriptions = tuple(mistake.description for mistake in mistakes)
    problem = actual.problem or f"wrong values in {find_difference(exercise, actual, expected)}"
    verdict = f"{function.__name__} failed: {problem}."
    if mistakes:
        label = "Likely mistake" if len(mistakes) == 1 else "Likely mistakes"
        verdict += f" {label}: {'; '.join(descriptions)}."

    advice = [actual.advice, *(mistake.advice for mistake in mistakes)]
    global_names = find_global_variables(function)
    if global_names and not mistakes:
        advice.append(
            f"It reads {', '.join(global_names)} from outside the function. "
            "Anything that depends on the data must come from the arguments."
        )
    if not any(advice):
        advice.append("Work through this input by hand, and compare each step with the docstring.")

    arguments = dict(zip(exercise.parameters, actual.case.arguments, strict=True))
    expected_title = f"Expected ({exercise.also_accepted})".removesuffix(" ()")
    details = join_paragraphs(
        *advice,
        format_values("Smallest failing input", arguments),
        exercise.summarize_input(*actual.case.arguments) if exercise.summarize_input else "",
        format_values(expected_title, expected.parts),
        format_values("Got", actual.parts) if actual.parts else "",
        format_printed(actual.printed),
    )
    return Outcome("failed", verdict, details, descriptions)
