"""Highlighted code."""

from collections.abc import Iterable, Iterator
from functools import cache, lru_cache

from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.token import Token, _TokenType
from pygments.util import ClassNotFound
from rich.cells import chop_cells
from rich.segment import Segment
from rich.style import Style

from zeph_tui.ui.render.inks import Inks
from zeph_tui.ui.render.lines import NARROWEST, Line, filled, line_of, prefixed

_LINES_A_BATCH = 24
_LONGEST_HIGHLIGHTED = 200_000  # Characters; lexing more would freeze the screen for seconds.
_ROLES = {
    Token.Comment: "comment",
    Token.Keyword.Type: "type",
    Token.Keyword: "keyword",
    Token.Operator.Word: "keyword",
    Token.String: "string",
    Token.Number: "number",
    Token.Name.Function: "function",
    Token.Name.Decorator: "function",
    Token.Name.Tag: "function",
    Token.Name.Class: "type",
    Token.Name.Builtin: "type",
    Token.Name.Attribute: "type",
    Token.Generic.Inserted: "string",
    Token.Generic.Deleted: "number",
    Token.Generic.Heading: "function",
    Token.Generic.Subheading: "function",
}


def code_lines(code: str, language: str, width: int, inks: Inks, *, growing: bool) -> list[Line]:
    """Draw a code block.

    While it grows it is lexed in batches, so that a frame costs one batch. A string that spans
    two batches is miscoloured until the block is finished and lexed whole.
    """
    lines = []
    if language:
        label = Line((Segment(f" {language}"[:width], inks.muted),), joint="")
        lines += filled([label], width, inks.surface)
    if not growing:
        return lines + _drawn(code, language, width, inks)
    rows = code.split("\n")
    for first in range(0, len(rows), _LINES_A_BATCH):
        lines += _batch("\n".join(rows[first : first + _LINES_A_BATCH]), language, width, inks)
    return lines


def _drawn(code: str, language: str, width: int, inks: Inks) -> list[Line]:
    room = max(width - 2, NARROWEST)
    rows = Segment.split_lines(_colored(code.expandtabs(4) + "\n", language, inks))
    lines = [line for row in rows for line in _folded(row, room)]
    return filled(prefixed(lines, Segment(" ")), width, inks.surface)


_batch = lru_cache(maxsize=512)(_drawn)


def _colored(code: str, language: str, inks: Inks) -> Iterable[Segment]:
    lexer = _lexer(language) if len(code) <= _LONGEST_HIGHLIGHTED else None
    if lexer:
        segments = [Segment(text, _style(kind, inks)) for kind, text in lexer.get_tokens(code)]
        # Some lexers drop text that they do not expect. Plain is better than incomplete.
        if sum(len(segment.text) for segment in segments) == len(code):
            return Segment.simplify(segments)
    return [Segment(code, inks.text)]


def _folded(row: list[Segment], width: int) -> Iterator[Line]:
    """Break a row at the edge, since code has no safe place to wrap."""
    whole = line_of(row)
    if sum(segment.cell_length for segment in row) <= width:
        yield whole
        return
    pending = list(reversed(whole.segments))
    for piece in chop_cells(whole.plain, width):
        segments, needed = [], len(piece)
        while needed > 0 and pending:
            text, style, _ = pending.pop()
            segments.append(Segment(text[:needed], style))
            if len(text) > needed:
                pending.append(Segment(text[needed:], style))
            needed -= len(text)
        yield line_of(segments, "" if pending else "\n")


@lru_cache(maxsize=64)
def _lexer(language: str) -> Lexer | None:
    """An unlabelled block stays plain: guessing its language takes 200 ms."""
    try:
        return get_lexer_by_name(language, stripnl=False) if language else None
    except ClassNotFound:
        return None


@cache
def _style(kind: _TokenType, inks: Inks) -> Style:
    role = next((_ROLES[family] for family in reversed(kind.split()) if family in _ROLES), None)
    return inks.code(role) if role else inks.text
