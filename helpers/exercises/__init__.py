"""The method functions as exercises: a stub for each, and a checker that names the mistake."""

from helpers.exercises.checker import EXERCISES, Outcome, check_solution, evaluate_solution
from helpers.exercises.exercise import Exercise

__all__ = ["EXERCISES", "Exercise", "Outcome", "check_solution", "evaluate_solution"]
