"""Markdown that grows at its end, cut into blocks so that only the last ones are redrawn."""

from itertools import pairwise

from zeph_tui.text import printable
from zeph_tui.ui.render.inks import Inks
from zeph_tui.ui.render.lines import BLANK, Block, Line
from zeph_tui.ui.render.markdown import markdown_lines
from zeph_tui.ui.render.parser import new_parser

_BLOCK_PARSER = new_parser().disable("inline")
_LISTS = ("bullet_list_open", "ordered_list_open")
# A line's meaning can rest on the next one, as a table's header does.
_LINES_TO_SETTLE = 2


class MarkdownStream:
    """However the text is cut into pieces, the finished blocks are the same."""

    def __init__(self, inks: Inks) -> None:
        self._inks = inks
        self._blocks: list[Block] = []
        self._settled = 0  # Blocks that no later text can change.
        self._unsettled = ""  # The source of the others.
        self._gap = False  # Whether a blank line stands before it.
        self._reusable: dict[tuple[str, bool, bool], Block] = {}
        self._closed = False
        self._stale = False

    def feed(self, text: str) -> None:
        if text:
            self._unsettled += printable(text)
            self._stale = True

    def close(self) -> None:
        self._stale = self._stale or not self._closed
        self._closed = True

    @property
    def blocks(self) -> list[Block]:
        """Nothing is parsed until this is read, so text out of view costs nothing."""
        if self._stale:
            self._stale = False
            self._split()
        return self._blocks

    def _split(self) -> None:
        lines = self._unsettled.split("\n")
        starts = _block_starts(self._unsettled)
        del self._blocks[self._settled :]
        reusable, self._reusable = self._reusable, {}
        gap, consumed = self._gap, 0
        for start, end in pairwise([*starts, len(lines)]):
            source = "\n".join(lines[start:end]).rstrip(" \t\n")
            key = (source, gap, end == len(lines) and not self._closed)
            block = reusable.get(key) or self._block(*key)
            self._blocks.append(block)
            gap = not lines[end - 1].strip()
            if end + _LINES_TO_SETTLE < len(lines):
                self._settled, self._gap, consumed = len(self._blocks), gap, end
            else:
                self._reusable[key] = block
        self._unsettled = "\n".join(lines[consumed:])

    def _block(self, source: str, gap: bool, growing: bool) -> Block:
        def draw(width: int) -> list[Line]:
            return [BLANK] * gap + markdown_lines(source, width, self._inks, growing=growing)

        return Block(draw)


def _block_starts(source: str) -> list[int]:
    """Return the first line of each top-level block. A list counts as its items."""
    return [
        token.map[0]
        for token in _BLOCK_PARSER.parse(source)
        if token.map
        and token.type not in _LISTS
        and token.level == (1 if token.type == "list_item_open" else 0)
    ]
