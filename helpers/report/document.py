"""Convert an executed notebook to one HTML document, pandoc's input for both report formats."""

import re
from collections import Counter
from html import escape
from typing import Any
from urllib.parse import unquote

from bs4 import BeautifulSoup
from nbconvert.filters import strip_ansi
from nbformat import NotebookNode

from helpers.cells import has_tag
from helpers.report import print_warning
from helpers.report.images import IMAGE_MIME_TYPES, SVG_MIME_TYPE, encode_data_uri
from helpers.report.markdown import render_markdown

HEADING_TAG = re.compile("^h[1-6]$")
MAX_HEADING_LEVEL = 6
MAX_DATAFRAME_COLUMNS = 12  # a wider data frame is printed as text, which wraps
INLINE_SVG = re.compile(r"<svg\b.*?</svg>", re.DOTALL)
ATTACHMENT_URL = re.compile(r"""["']attachment:(.*?)["']""")
INTERACTIVE_TAG = re.compile("<(script|input|iframe)")
# Elements that execute code or load a resource.
UNSAFE_ELEMENTS = (
    "audio, base, embed, iframe, link, meta, object, script:not([type^=math]), style, title, video"
)
SAFE_ATTRIBUTES = {"alt", "colspan", "href", "rowspan", "src", "start", "type", "width"}
SAFE_URL_SCHEMES = ("http:", "https:", "mailto:")


def build_document(
    notebook: NotebookNode, default_title: str, back_matter: str, show_code: bool
) -> BeautifulSoup:
    """The title, the cells and the HTML `back_matter` as one sanitized document."""
    document = _parse_html("")
    caption_counts: Counter[str] = Counter()
    for cell in notebook.cells:
        if has_tag(cell, "live"):  # applies only to a running notebook
            continue
        if cell.cell_type == "markdown":
            document.append(_parse_html(_render_markdown_cell(cell)))
        elif cell.cell_type == "code":
            if show_code and cell.source.strip():
                document.append(_parse_html(render_listing(cell.source, "python")))
            for fragment in _render_outputs(cell.outputs, caption_counts):
                document.append(fragment)
    for listing in document.select("pre:has(> code.language-python)"):  # a Markdown fence
        listing["class"] = "python"
    _move_title_to_start(document, default_title)
    document.append(_parse_html(back_matter))
    _sanitize_elements(document)
    _resolve_links(document)
    return document


def render_listing(text: str, language: str) -> str:
    """`text` as preformatted HTML; `language` is "python" or "output"."""
    return f'<pre class="{language}">{escape(strip_ansi(text).rstrip())}</pre>'


def _parse_html(html: str) -> BeautifulSoup:
    """Parse `html`. Inline SVG becomes an image first, as the parser would lowercase its names."""

    def convert_to_image(match: re.Match[str]) -> str:
        return f'<img src="{encode_data_uri(SVG_MIME_TYPE, match[0])}">'

    return BeautifulSoup(INLINE_SVG.sub(convert_to_image, html), "html.parser")


def _render_markdown_cell(cell: NotebookNode) -> str:
    def embed_attachment(match: re.Match[str]) -> str:
        bundle = cell.get("attachments", {}).get(unquote(match[1]))
        if not bundle:
            return match[0]
        mime_type, content = next(iter(bundle.items()))
        return f'"{encode_data_uri(mime_type, content)}"'

    return ATTACHMENT_URL.sub(embed_attachment, render_markdown(cell.source))


def _render_outputs(
    outputs: list[NotebookNode], caption_counts: Counter[str]
) -> list[BeautifulSoup]:
    """One fragment for each visible output; a caption is merged into the preceding fragment."""
    fragments: list[BeautifulSoup] = []
    for output in outputs:
        if output.get("data") == {}:  # provenance, or a closed progress bar
            continue
        role = output.get("metadata", {}).get("eigenlab", {}).get("role")
        if role == "caption" and fragments:
            caption = output.data["text/markdown"].removeprefix("*").removesuffix("*")
            _add_caption(fragments[-1], caption, caption_counts)
        else:
            fragments.append(_parse_html(_render_output(output)))
    return fragments


def _add_caption(fragment: BeautifulSoup, caption: str, caption_counts: Counter[str]) -> None:
    """Number the table or figure in `fragment`, and attach the Markdown `caption`."""
    label = "Table" if fragment.table else "Figure"
    caption_counts[label] += 1
    paragraph = render_markdown(f"**{label} {caption_counts[label]}:** {caption}")
    html = re.sub("</?p>", "", paragraph)
    if fragment.table:
        fragment.table.insert(0, _parse_html(f"<caption>{html}</caption>"))
    else:
        parent = fragment.figure or fragment
        parent.append(_parse_html(f"<figcaption>{html}</figcaption>"))


def _render_output(output: NotebookNode) -> str:
    """The HTML of the output's richest printable representation."""
    if output.output_type == "stream":
        return render_listing(output.text, "output")
    if output.output_type == "error":
        return render_listing("\n".join(output.traceback), "output")
    bundle = output.data
    for mime_type in IMAGE_MIME_TYPES:
        if mime_type in bundle:
            return _render_figure(output, mime_type)
    if "text/html" in bundle and _is_printable(bundle["text/html"]):
        return bundle["text/html"]
    markdown = bundle.get("text/markdown") or bundle.get("text/latex")
    if markdown:
        return render_markdown(markdown)
    if "text/plain" in bundle:
        return render_listing(bundle["text/plain"], "output")
    print_warning(f"An output of type {', '.join(bundle)} cannot be printed, and is omitted.")
    return ""


def _render_figure(output: NotebookNode, mime_type: str) -> str:
    uri = encode_data_uri(mime_type, output.data[mime_type])
    width = output.metadata.get(mime_type, {}).get("width")
    width_attribute = f' width="{escape(str(width))}"' if width else ""
    return f'<figure><img src="{uri}"{width_attribute}></figure>'


def _is_printable(html: str) -> bool:
    """Whether `html` is neither interactive nor a data frame that is too wide for the page."""
    column_count = max(row.count("<td") for row in html.split("<tr"))
    is_too_wide = 'class="dataframe"' in html and column_count > MAX_DATAFRAME_COLUMNS
    return not is_too_wide and not INTERACTIVE_TAG.search(html)


def _move_title_to_start(document: BeautifulSoup, default_title: str) -> None:
    """Make the title the first element and the only `h1`."""
    headings: list[Any] = document.find_all(HEADING_TAG)
    if headings and headings[0].name == "h1":
        title = headings.pop(0)
    else:
        title = _parse_html(f"<h1>{escape(default_title)}</h1>")
    document.insert(0, title)
    if any(heading.name == "h1" for heading in headings):
        for heading in headings:
            level = int(heading.name.removeprefix("h"))
            heading.name = f"h{min(level + 1, MAX_HEADING_LEVEL)}"


def _sanitize_elements(document: BeautifulSoup) -> None:
    """Remove unsafe elements and attributes. Text alignment is the only style that is kept."""
    for element in document.select(UNSAFE_ELEMENTS):
        element.extract()
    for element in document.select("*"):
        allowed = SAFE_ATTRIBUTES | {"class"} if element.name == "pre" else SAFE_ATTRIBUTES
        alignment = re.search(r"text-align: ?\w+", str(element.get("style")))
        element.attrs = {name: value for name, value in element.attrs.items() if name in allowed}
        if alignment:
            element["style"] = alignment[0]


def _resolve_links(document: BeautifulSoup) -> None:
    """Point links to headings at generated ids, and unwrap links that are not web or mail URLs."""
    anchors: dict[str, str] = {}
    section_headings = document.find_all(HEADING_TAG)[1:]
    for number, heading in enumerate(section_headings, start=1):
        heading["id"] = f"section-{number}"
        slug = "-".join(heading.text.lower().split())
        anchors.setdefault(f"#{slug}", f"#section-{number}")
    for link in document.select("a"):
        target = unquote(str(link.get("href"))).lower()
        if target in anchors:
            link["href"] = anchors[target]
        elif not target.startswith(SAFE_URL_SCHEMES):
            link.unwrap()
