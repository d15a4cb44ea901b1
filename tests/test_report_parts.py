"""Parameters, names and typesetting, without a kernel."""

import base64
from io import BytesIO

import pandas as pd
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output
from PIL import Image
from pypdf import PdfReader
from report_utils import new_parameters_cell

from helpers.report import ReportError, archive, images, parameters
from helpers.report.cover import Cover, format_homework_name, pair_authors
from helpers.report.document import build_document
from helpers.report.pdf import render_pdf
from helpers.report.webpage import render_webpage

COVER = Cover([], "1 May 2000", "")
PARAMETERS = "é = 'é'; n = 1  # count\nshape = (\n  1, 2)\nflag: bool = True\nx = None\nm = n + 1"


def new_parameterized_notebook():
    return new_notebook(cells=[new_parameters_cell(PARAMETERS)])


def build_test_document(*cells):
    cells = [new_markdown_cell(cell) if isinstance(cell, str) else cell for cell in cells]
    return build_document(new_notebook(cells=cells), "File name", "", show_code=True)


def new_display_cell(data):
    return new_code_cell(outputs=[new_output("display_data", data)])


def render_first_page(document, directory, cover=COVER):
    images.collect_images(document, directory, directory)
    return PdfReader(BytesIO(render_pdf(document, cover, directory))).pages[0]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("3", 3),
        ("1e-3", 0.001),
        ("FALSE", False),
        ("None", None),
        ("8,8", (8, 8)),
        ("", ""),
        ("{'C': [1]}", {"C": [1]}),
        ("my file.csv", "my file.csv"),
        ("'3'", "3"),
        ("a=b", "a=b"),
    ],
)
def test_parse_settings_text_gives_python_value(text, value):
    assert parameters.parse_settings([f"x={text}"], [new_parameterized_notebook()]) == [
        {"x": value}
    ]


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("m=1", "no parameter 'm'. Known: é, n, shape, flag, x."),
        ("flag=no", "true or false"),
        ("n=many", "a number"),
        ("n", "name=value"),
    ],
)
def test_parse_settings_invalid_assignment_raises(assignment, message):
    with pytest.raises(ReportError, match=message):
        parameters.parse_settings([assignment], [new_parameterized_notebook()])


def test_parse_settings_several_notebooks_applies_to_matching_ones():
    assert parameters.parse_settings(["n=2"], [new_notebook(), new_parameterized_notebook()]) == [
        {},
        {"n": 2},
    ]


def test_apply_settings_replaces_only_the_literals():
    settings = {"é": "it's\n", "n": 20, "shape": None, "flag": False}
    assert parameters.apply_settings(new_parameterized_notebook(), settings).cells[0].source == (
        'é = "it\'s\\n"; n = 20  # count\nshape = None\nflag: bool = False\nx = None\nm = n + 1'
    )


@pytest.mark.parametrize(
    ("author", "name"),
    [
        ("First Middle Last", "Last_First-Middle"),
        ("de Last, First", "de-Last_First"),
        ("测试", "测试"),
        ("../a\\b <c>:#$_d", "c-d_a-b"),
        (100 * "é", 30 * "é"),
    ],
)
def test_format_homework_name_any_author_gives_safe_file_name(author, name):
    assert format_homework_name(author, "../42") == f"HW4_{name}_42_code"


@pytest.mark.parametrize(("authors", "student_ids"), [("abcd", ""), ("a", "12")])
def test_pair_authors_invalid_counts_raises(authors, student_ids):
    with pytest.raises(ReportError, match="authors"):
        pair_authors(authors, student_ids)


def test_map_archive_paths_equal_file_names_get_unique_paths(tmp_path):
    files = [tmp_path / directory / "x.csv" for directory in ("a", "b", "work/data", "a")]
    archive_paths = archive.map_archive_paths(files, tmp_path / "work")
    assert archive_paths[files[2]] == "data/x.csv" and len(set(archive_paths.values())) == 3


@pytest.mark.parametrize(
    ("markdown", "formulas"),
    [
        ("$a_1$ and $ b_2 $, 28$\\times$28", ["a_1", " b_2 ", "\\times"]),
        ("$5 or $6, `$x$`, \\$y\\$, &#36;z&#36;\n\n    $w$", []),
        ("| a |\n|---|\n| $P(a|b)$ |", ["P(a|b)"]),
        ("$$\na\n- b\n$$", ["\na\n- b\n"]),
    ],
)
def test_build_document_dollar_signs_yield_only_formulas(markdown, formulas):
    assert [tag.string for tag in build_test_document(markdown).select("script")] == formulas


def test_render_pdf_jupyter_tex_is_typeset(tmp_path, capsys):
    document = build_test_document(
        r"$\newcommand{\R}{\mathbb{R}}$",
        r"$x \in \R, {\rm d}x, \argmin_k \|x\|_1, A \cap B \otimes C, \Big\{ \big| a\!b \Big\}$",
        r"\begin{align} a &= 12345 \tag{7} \\ &= \begin{vmatrix} 1 \end{vmatrix} \end{align}",
    )
    text = render_first_page(document, tmp_path).extract_text()
    assert all(
        expected in "".join(text.split()) for expected in ["ℝ", "argmin", "∩", "12345", "(7)"]
    )
    assert "\\" not in text and not capsys.readouterr().err


def test_render_pdf_table_cells_that_resemble_markup_stay_text(tmp_path):
    labels = ["+ a", "- b", "7. c", "= d", "/ e: f", "+", "-"]
    rows = "".join(f"| {label} |\n" for label in labels)
    page = render_first_page(build_test_document(f"| + label |\n|---|\n{rows}"), tmp_path)
    assert " ".join(["+ label", *labels]) in " ".join(page.extract_text().split())


def test_render_pdf_unsupported_content_warns(tmp_path, capsys):
    document = build_test_document("$\\nosuch$ \U0010fffd ![a chart](gone.png)")
    text = render_first_page(document, tmp_path).extract_text()
    assert "\\nosuch" in text and "missing image: a chart" in text
    warnings = capsys.readouterr().err
    assert all(expected in warnings for expected in ["nosuch", "U+10FFFD", "gone.png"])


def test_render_pdf_cjk_author_uses_cjk_font(tmp_path, capsys):
    page = render_first_page(
        build_test_document("Text"), tmp_path, Cover([("测试 かな 한글", "")], "", "")
    )
    fonts = [font["/BaseFont"] for font in page["/Resources"]["/Font"].values()]
    assert any("NotoSansCJK" in font for font in fonts) and not capsys.readouterr().err


def test_build_document_markup_and_scripts_are_sanitized(tmp_path):
    document = build_test_document(
        "#hash @name a//b [nowhere](#gone) [up](#Part-one) [run](javascript:x)",
        "## Part one",
        '<div onclick="x()">kept<script>x()</script><iframe src="x.html"></iframe></div>',
    )
    assert "#hash @name a//b nowhere up run" in render_first_page(document, tmp_path).extract_text()
    page = render_webpage(document, COVER, tmp_path)
    assert "<title>File name</title>" in page and '<a href="#section-1">up</a>' in page
    assert "kept" in page and not any(word in page for word in ["x()", "x.html", "javascript"])


def test_collect_images_every_source_type_is_embedded(tmp_path):
    Image.new("RGB", (3, 2)).save(tmp_path / "a b.png")
    png = base64.b64encode((tmp_path / "a b.png").read_bytes()).decode()
    attachments = {"p.png": {"image/png": png}}
    svg = '<svg viewBox="0 0 2 2" width="9" height="9"><circle r="1"/></svg>'
    document = build_test_document(
        new_markdown_cell(f"![](attachment:p.png) ![](a%20b.png) {svg}", attachments=attachments),
        new_display_cell({"image/svg+xml": svg}),
    )
    assert render_first_page(document, tmp_path).images
    assert render_webpage(document, COVER, tmp_path).count('src="data:image/') == 4


def test_render_pdf_wide_content_fits_the_margins(tmp_path):
    wide_frame = pd.DataFrame([[123456.789] * 12])
    document = build_test_document(
        new_display_cell({"text/html": wide_frame.to_html()}),
        new_code_cell("x" * 300, outputs=[new_output("stream", text="\x1b[31m" + "y" * 300)]),
    )
    page = render_first_page(document, tmp_path)
    x_offsets = []
    text = page.extract_text(visitor_text=lambda _, matrix, *rest: x_offsets.append(matrix[4]))
    assert text.count("123456.789") == 12 and "31m" not in text
    assert max(x_offsets) < page.mediabox.width - 65
    assert max(line.count("x") + line.count("y") for line in text.splitlines()) < 105


def test_build_document_python_fence_is_a_highlighted_listing():
    document = build_test_document("```python\nx = 1\n```\n\n```\ny = 2\n```")
    assert [listing.get("class") for listing in document.select("pre")] == ["python", None]
