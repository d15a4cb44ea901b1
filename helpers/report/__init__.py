"""Turn a notebook into a hand-in: `execute`, then `render`, then `write`.

`make.report` runs the three stages.
"""

import sys

from tqdm import tqdm


class ReportError(Exception):
    """A report failed for a reason that the user can correct."""


def print_warning(message: str) -> None:
    """Print `message` to stderr without corrupting an active progress bar."""
    tqdm.write(message, sys.stderr)
