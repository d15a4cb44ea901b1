"""Convert Jupyter's Markdown to HTML, with formulas left in TeX for pandoc to typeset."""

import re
from html import escape

import mistune

# As in Jupyter, formulas are extracted first, so that their `_`, `*` and `|` are not Markdown.
FORMULA = re.compile(
    r"""
      (?P<fence>`+|~{3,}) .+? (?P=fence) | \\[\\$]                 # code and escapes are skipped
    | \$\$ (?P<display>.+?) \$\$
    | (?P<environment> \\begin\{(?P<name>\w+\*?)\} .+? \\end\{(?P=name)\} )
    | \$ (?! \d[^$\\]*\$\d | \d[\d,.]*\s\W?[a-z]{2} )              # "$5 or $6" is currency
         (?P<inline> (?:\\.|(?!\n\s*\n)[^$\\`])+ ) \$
    """,
    re.VERBOSE | re.DOTALL,
)
PLACEHOLDER = re.compile("\ue000(\\d+)\ue001")  # a formula's index between private-use characters
CODE_BLOCK_OR_TAG = re.compile(r"<pre>.*?</pre>|<[^<>]*>", re.DOTALL)
BLOCKQUOTE_PREFIX = re.compile(r"\n *>")

_convert_to_html = mistune.create_markdown(
    # Attachments use their own URL scheme. `document.py` sanitizes the result.
    renderer=mistune.HTMLRenderer(escape=False, allow_harmful_protocols=True),
    plugins=["table", "strikethrough", "url"],
)


def render_markdown(markdown: str) -> str:
    """The HTML of one Markdown cell or output."""
    formulas: list[re.Match[str]] = []

    def extract_formula(match: re.Match[str]) -> str:
        if not _get_tex(match):
            return match[0]
        formulas.append(match)
        return f"\ue000{len(formulas) - 1}\ue001"

    def restore_source(placeholder: re.Match[str]) -> str:
        formula = formulas[int(placeholder[1])]
        return escape(formula[0])

    def render_formula(placeholder: re.Match[str]) -> str:
        formula = formulas[int(placeholder[1])]
        tex = BLOCKQUOTE_PREFIX.sub("\n", _get_tex(formula))
        tex = tex.replace("</", "< /")  # would close the script element
        mode = "" if formula["inline"] else "; mode=display"
        return f'<script type="math/tex{mode}">{tex}</script>'

    html = str(_convert_to_html(FORMULA.sub(extract_formula, markdown)))
    html = CODE_BLOCK_OR_TAG.sub(lambda match: PLACEHOLDER.sub(restore_source, match[0]), html)
    return PLACEHOLDER.sub(render_formula, html)


def _get_tex(match: re.Match[str]) -> str:
    """The TeX of a match of `FORMULA`; empty for code or an escape."""
    return match["display"] or match["environment"] or match["inline"] or ""
