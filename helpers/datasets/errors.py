"""The parts that the readers' error messages share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

MAX_LISTED_ITEMS = 12


def format_shape(shape: tuple[int, ...]) -> str:
    """`(1000, 3)` as "1,000 × 3"."""
    return " × ".join(f"{size:,}" for size in shape) or "1"


def format_list(items: list[str]) -> str:
    """The items joined by commas, with an ellipsis for the middle of a long list."""
    if len(items) > MAX_LISTED_ITEMS:
        items = [*items[: MAX_LISTED_ITEMS - 3], "…", *items[-2:]]
    return ", ".join(items)


def make_ambiguity_error(file_name: str, problem: str, contents: str, remedy: str) -> ValueError:
    """An error for a file that can be parsed, but not interpreted with the given arguments."""
    return ValueError(f"{file_name}: {problem}. It contains {contents}. {remedy}.")


@contextmanager
def wrap_read_errors(path: Path, format_name: str) -> Iterator[None]:
    """Convert any exception caused by a corrupt file into a ValueError that names the file."""
    try:
        yield
    except (MemoryError, PermissionError):
        raise
    except Exception as error:
        raise ValueError(f"{path.name} cannot be read as {format_name}: {error}") from error
