"""Typeset a report as a PDF, with Typst."""

import json
import shutil
import unicodedata
from copy import copy
from dataclasses import asdict
from itertools import zip_longest
from pathlib import Path
from typing import cast

import matplotlib
import noto_cjk_sans_otc
import typst
from bs4 import BeautifulSoup, Tag
from PIL import Image

from helpers.report import ReportError, print_warning
from helpers.report.cover import Cover
from helpers.report.pandoc import run_pandoc

# Fallback fonts, in addition to Typst's and the system's.
CJK_FONT_DIRECTORY = Path(noto_cjk_sans_otc.__file__).parent
DEJAVU_FONT_FILE = Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")

MAX_IMAGE_WIDTH = 800  # in notebook pixels
MAX_IMAGE_HEIGHT = 1000
TEXT_WIDTH = 619  # in pandoc's pixels, at 96 dpi
TABLE_FONT_SIZE = 9  # in points
TABLE_LINE_LENGTH = 96  # characters that fit on a line at that size
MAX_CELL_LENGTH = 24  # a longer table cell wraps
CELL_PADDING = 2  # in characters
MAX_DIAGNOSTIC_LENGTH = 600


def render_pdf(document: BeautifulSoup, cover: Cover, build_directory: Path) -> bytes:
    """The content of the PDF file. `build_directory` holds the document's images."""
    document = copy(document)
    for table in document.select("table"):
        _set_table_font_size(table)
    for image in document.select("img"):
        _set_image_width(image, build_directory)
    source_file = build_directory / "report.typ"
    source_file.write_text(run_pandoc(document, "typst", build_directory), "utf-8")

    cover_json = json.dumps(asdict(cover), ensure_ascii=False)  # data, so never parsed as markup
    fonts = _load_fonts(build_directory)
    _warn_about_missing_glyphs(document.text + cover_json, fonts)
    try:
        compiler = typst.Compiler(source_file, font_paths=fonts, sys_inputs={"cover": cover_json})
        return cast(bytes, compiler.compile())
    except typst.TypstError as error:
        diagnostic = error.diagnostic[:MAX_DIAGNOSTIC_LENGTH]
        raise ReportError(f"The PDF cannot be typeset: {diagnostic}") from None


def _load_fonts(build_directory: Path) -> typst.Fonts:
    # Copied because its directory also has a last-resort font, which draws every glyph as a box.
    shutil.copyfile(DEJAVU_FONT_FILE, build_directory / DEJAVU_FONT_FILE.name)
    return typst.Fonts(font_paths=[CJK_FONT_DIRECTORY, build_directory])


def _warn_about_missing_glyphs(text: str, fonts: typst.Fonts) -> None:
    for character in sorted(set(text)):
        if not character.isascii() and not _has_glyph(character, fonts):
            name = f"U+{ord(character):04X} {unicodedata.name(character, '')}".strip()
            print_warning(f"No installed font has a glyph for {name}: the PDF shows a box.")


def _has_glyph(character: str, fonts: typst.Fonts) -> bool:
    """Compile `character` as PDF/A, for which Typst reports a missing glyph as an error."""
    source = f"#set document(date: datetime.today())\n\\u{{{ord(character):x}}}".encode()
    try:
        typst.Compiler(source, font_paths=fonts).compile(pdf_standards=["a-2b"])
    except typst.TypstError:
        return False
    return True


def _set_table_font_size(table: Tag) -> None:
    """Reduce the font size until the columns fit the page."""
    cell_lengths = [
        [_measure_cell(cell) for cell in row.select("td, th")] for row in table.select("tr")
    ]
    columns = zip_longest(*cell_lengths, fillvalue=0)
    line_length = sum(max(column) + CELL_PADDING for column in columns)
    overflow_ratio = max(1, line_length / TABLE_LINE_LENGTH)
    table["typst:text:size"] = f"{TABLE_FONT_SIZE / overflow_ratio:.1f}pt"


def _measure_cell(cell: Tag) -> int:
    """The width that a cell needs, in characters. A header wraps between words."""
    if cell.name == "th":
        length = max((len(word) for word in cell.text.split()), default=0)
    else:
        length = len(cell.text)
    return min(length, MAX_CELL_LENGTH)


def _set_image_width(image: Tag, build_directory: Path) -> None:
    """Keep the image's size in the notebook, up to the size of the page."""
    declared_width = str(image.get("width", "")).removesuffix("px")
    width = float(declared_width) if declared_width.isdecimal() else None
    file = build_directory / str(image["src"])
    if file.suffix != ".svg" and not declared_width.endswith("%"):
        with Image.open(file) as bitmap:
            if width is None:
                width = bitmap.width
            width = min(width, MAX_IMAGE_HEIGHT * bitmap.width / bitmap.height)
    if width is not None:
        page_fraction = min(width / MAX_IMAGE_WIDTH, 1)
        image["width"] = f"{page_fraction * TEXT_WIDTH:.0f}"
