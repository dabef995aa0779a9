"""Outside text inside a Markdown file: it brings no live HTML, and hides nothing after it."""

import re
from collections.abc import Iterable

from markdown_it import MarkdownIt
from markdown_it.token import Token

from zeph_tui.base.text import one_line, printable

_WITHOUT_HTML = MarkdownIt("commonmark", {"html": False}).disable("inline")
_READERS = (MarkdownIt("commonmark"), MarkdownIt("commonmark").enable("table"))
# An escape, a code span and an autolink are passed over. The group is what would open a tag.
_OPENING = re.compile(
    r"\\.|(`++).{0,2000}?(?<!`)\1(?!`)|`+|<https?://[^\s<>]*+>|(?P<tag><)(?=[A-Za-z/!?])", re.DOTALL
)
_LAST_LINE = "end"


def as_line(text: str) -> str:
    """Return text for a heading or a caption."""
    return re.sub(r"([\\`*\[])", r"\\\1", one_line(text, 2000)).replace("<", "&lt;")


def as_code(text: str, language: str = "") -> str:
    text = printable(text).removesuffix("\n")
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"


def as_blocks(markdown: str) -> str:
    """Keep the Markdown, show its HTML as written, and close a code block that was left open."""
    markdown = printable(markdown).rstrip()
    if not any(mark in markdown for mark in ("<", "```", "~~~")):
        return markdown
    tokens = _WITHOUT_HTML.parse(f"{markdown}\n\n{_LAST_LINE}")
    lines = markdown.split("\n")
    for token in reversed(tokens):
        if token.type == "inline" and token.map and (span := lines[slice(*token.map)]):
            lines[slice(*token.map)] = _OPENING.sub(_escaped, "\n".join(span)).split("\n")
    if tokens[-1].type == "fence":
        lines.append(tokens[-1].markup)
    safe = "\n".join(lines)
    # Where readers differ on what is code, as in a table, no guess is made.
    if "<" in safe and any(_has_html(reader.parse(safe)) for reader in _READERS):
        return as_code(markdown)
    return safe


def _escaped(match: re.Match[str]) -> str:
    return "&lt;" if match["tag"] else match[0]


def _has_html(tokens: Iterable[Token]) -> bool:
    return any(t.type.startswith("html") or _has_html(t.children or ()) for t in tokens)
