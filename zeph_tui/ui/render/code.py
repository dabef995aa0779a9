"""Highlighted code."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache

from pygments.lexer import Lexer
from pygments.lexers import get_all_lexers, get_lexer_by_name
from pygments.token import Token, _TokenType
from rich.segment import Segment
from rich.style import Style
from rich.text import Text

from zeph_tui.ui.render.flow import Cutter, Draw, Flow, Framer
from zeph_tui.ui.render.lines import Block, Line, Styled, clipped, filled, prefixed
from zeph_tui.ui.render.styles import Styles

_MAX_LEXED_WHOLE = 30_000  # Characters, or about a tenth of a second.
_WRAP_MARK = "↩"  # Ends a row whose line goes on in the next.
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


def _is_whole(code: str) -> bool:
    """Guess whether every long string and comment is closed."""
    quotes = ('"""', "'''", "`")
    return code.rfind("/*") <= code.rfind("*/") and not any(code.count(q) % 2 for q in quotes)


_CUTTER = Cutter(160, 2000, re.compile("\n"), _is_whole)


class Code:
    """Lexed piece by piece while it grows, which can miscolour a string, and then as a whole."""

    def __init__(self, language: str, number: int | None, styles: Styles, frame: Framer) -> None:
        self._label = f"[{number}] {language}".rstrip() if number else language
        self._language = language
        self._styles = styles
        self._frame = frame
        self._flow = Flow(_CUTTER, self._lexed, self._on_surface, at_words=False)

    def blocks(self, code: str, *, finished: bool) -> list[Block]:
        code = code.removesuffix("\n")
        if not finished or len(code) > _MAX_LEXED_WHOLE:
            return self._flow.blocks(code)
        whole = cache(lambda: Styled(self._lexed(code, 0)))

        def style(piece: str, start: int) -> Sequence[Segment]:
            return whole().between(start, start + len(piece))

        return Flow(_CUTTER, style, self._on_surface, at_words=False).blocks(code)

    def _lexed(self, code: str, _: int) -> Sequence[Segment]:
        if code and (lexer := _lexer(self._language)):
            tokens = lexer.get_tokens(code + "\n")
            segments = list(
                Segment.simplify(Segment(t, _style(k, self._styles)) for k, t in tokens)
            )
            # Some lexers drop text that they do not expect. Plain is better than incomplete.
            if "".join([segment.text for segment in segments]) == code + "\n":
                return [*segments[:-1], Segment(segments[-1].text[:-1], segments[-1].style)]
        return [Segment(code, self._styles.text)]

    def _on_surface(self, draw: Draw, number: int) -> Block:
        styles, mark = self._styles, Segment(_WRAP_MARK, self._styles.muted)

        def lines(width: int) -> list[Line]:
            lines = prefixed(draw(width - 2), Segment(" "))
            for n, line in enumerate(lines):
                if not line.joint:
                    lines[n] = line._replace(segments=(*line.segments, mark))
            if self._label and not number:
                label = clipped(Text(f" {self._label}", styles.muted), width)
                lines.insert(0, Line(label.segments, joint=""))
            return filled(lines, width, styles.surface)

        return self._frame(lines, number)


@lru_cache(maxsize=64)
def _lexer(language: str) -> Lexer | None:
    """Others stay plain: guessing a language takes 200 ms, and a search for plugins 50."""
    is_known = any(language in names for _, names, _, _ in get_all_lexers(plugins=False))
    return get_lexer_by_name(language, stripnl=False) if is_known else None


@cache
def _style(kind: _TokenType, styles: Styles) -> Style:
    role = next((_ROLES[family] for family in reversed(kind.split()) if family in _ROLES), None)
    return styles.code(role) if role else styles.text
