"""A report's authors: the title block, and the file name that identifies them."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from itertools import zip_longest

from helpers.report import ReportError

MAX_AUTHORS = 3
MAX_NAME_PART_BYTES = 60  # three parts must fit in a file name of 255 bytes
NAME_CATEGORIES = ("L", "M", "N")  # Unicode letters, combining marks and numbers

Person = tuple[str, str]  # name and student number; either may be empty


@dataclass(frozen=True)
class Cover:
    """The fields of the title block, as plain text."""

    people: list[Person]
    date: str
    warning: str  # printed on every page; may be empty


def pair_authors(authors: Sequence[str], student_ids: Sequence[str]) -> list[Person]:
    """Pair each author with the student number at the same index."""
    if len(authors) > MAX_AUTHORS:
        raise ReportError(f"A team has up to {MAX_AUTHORS} authors; got {len(authors)}.")
    if len(student_ids) > max(1, len(authors)):
        raise ReportError(
            f"There are more student numbers ({len(student_ids)}) than authors ({len(authors)})."
        )
    return [
        (" ".join(author.split()), " ".join(student_id.split()))
        for author, student_id in zip_longest(authors, student_ids, fillvalue="")
    ]


def format_current_date() -> str:
    """Today's date, as in "1 May 2000"."""
    today = date.today()
    return f"{today.day} {today:%B %Y}"


def format_homework_name(author: str, student_id: str) -> str:
    """HW4_lastname_firstname_studentnumber_code, for `author` as "First Last" or "Last, First"."""
    if "," in author:
        last_name, _, first_name = author.partition(",")
    else:
        first_name, _, last_name = author.rpartition(" ")
    parts = [_slugify(part) for part in ("HW4", last_name, first_name, student_id, "code")]
    return "_".join(part for part in parts if part)


def _slugify(text: str) -> str:
    """Keep the letters and digits of any script, join their runs with hyphens, and truncate."""
    characters = [
        character if unicodedata.category(character).startswith(NAME_CATEGORIES) else " "
        for character in unicodedata.normalize("NFC", text)
    ]
    slug = "-".join("".join(characters).split())
    return slug.encode()[:MAX_NAME_PART_BYTES].decode(errors="ignore")
