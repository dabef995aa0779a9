"""Tables. Each row is a block, so that only the rows in view are laid out."""

import re
from collections.abc import Sequence
from functools import lru_cache, partial
from itertools import pairwise, zip_longest
from typing import NamedTuple

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style

from zeph_tui.base.text import compiled_late
from zeph_tui.ui.render.flow import Framer
from zeph_tui.ui.render.inline import PROSE_CUTTER, inline
from zeph_tui.ui.render.latex import formula_at
from zeph_tui.ui.render.lines import BLANK, Block, Line, broken, line_of
from zeph_tui.ui.render.outline import References
from zeph_tui.ui.render.styles import Styles

_MIN_COLUMN_CELLS = 6
_MAX_COLUMN_CELLS = 200
_LONG_TABLE = 40  # From this many rows on, a row moves the columns only once it is whole.
_DIVIDER = " │ "
_CODE_OR_MARK = re.compile(r"(?<!`)(`{1,3})(?!`).{1,200}?\1|\\[|$]|\\\(|[|$]")
# Chinese and Japanese break anywhere.
_WORD_GAP = compiled_late("[ \n\u3001-\u9fff\uff01-\uff5e]")
_BREAK = re.compile(r"<br ?/?>")

Cell = list[Segment]


class _Need(NamedTuple):
    word: int = 1  # The width at which no word is broken.
    whole: int = 1  # The width at which no line is.


class _Row(NamedTuple):
    cells: list[Cell]
    needs: tuple[_Need, ...]  # Each column's, down to this row.


class Table:
    def __init__(self, styles: Styles, references: References, frame: Framer) -> None:
        self._references = references
        self._styles = styles
        self._frame = frame
        self._aligns: list[float] = []  # The share of a cell's spare room that goes on its left.
        self._rows: list[_Row] = []
        self._blocks: list[Block] = []
        self._needs: tuple[_Need, ...] = ()  # Those that the blocks were made for.
        self._text = ""

    def blocks(self, text: str, *, finished: bool) -> list[Block]:
        self._read(text)
        rows = self._rows
        needs = rows[-1 if finished or len(rows) < _LONG_TABLE else -2].needs
        if needs != self._needs:
            self._needs, self._blocks = needs, []
        for n in range(len(self._blocks), len(rows)):
            draw = partial(self._lines, rows[n].cells, needs, n)
            self._blocks.append(self._frame(draw, n))
        return list(self._blocks)

    def _read(self, text: str) -> None:
        """Keep the rows that are as they were, and parse the others."""
        kept = self._text
        while self._rows and not text.startswith(kept + "\n"):
            kept = kept.rpartition("\n")[0]
            self._rows.pop()
        self._text = text
        del self._blocks[len(self._rows) :]
        if not self._rows:
            header, rule, *rows = text.split("\n")
            self._aligns = [_alignment(part.strip()) for part in rule.strip("| \t").split("|")]
            self._add(header, self._styles.strong)
        else:
            rows = text[len(kept) + 1 :].split("\n")
        for row in rows:
            self._add(row, self._styles.text)

    def _add(self, source: str, style: Style) -> None:
        cells = [self._cell(part, style) for part in _split(source, len(self._aligns))]
        needs = self._rows[-1].needs if self._rows else (_Need(),) * len(self._aligns)
        self._rows.append(_Row(cells, (*map(_widened, needs, cells), *needs[len(cells) :])))

    def _cell(self, source: str, style: Style) -> Cell:
        source = source if "`" in source else _BREAK.sub("\n", source)
        pieces = PROSE_CUTTER.pieces(source.replace("\t", "    "))
        styled = (inline(piece, style, self._styles, self._references) for piece in pieces)
        return [part for parts in styled for part in parts]

    def _lines(self, cells: list[Cell], needs: tuple[_Need, ...], n: int, width: int) -> list[Line]:
        widths = _shared_out(needs, width)
        if widths is None:
            return self._record(cells, n, width)
        border = self._styles.border
        columns = [
            broken(cell, room, at_words=True) for cell, room in zip(cells, widths, strict=False)
        ]
        columns += [[BLANK]] * (len(widths) - len(columns))
        lines = []
        for parts in zip_longest(*columns, fillvalue=BLANK):
            segments = []
            for part, room, align in zip(parts, widths, self._aligns, strict=True):
                spare = room - cell_len(part.plain)
                left = int(spare * align)
                segments += [Segment(" " * left), *part.segments, Segment(" " * (spare - left))]
                segments.append(Segment(_DIVIDER, border))
            lines.append(line_of(segments[:-2]))
        if not n:
            lines.append(line_of([Segment("─┼─".join("─" * room for room in widths), border)]))
        return lines

    def _record(self, cells: list[Cell], n: int, width: int) -> list[Line]:
        """Show a table that is too wide as its titles, then one `title: value` line a cell."""
        styles, titles = self._styles, self._rows[0].cells
        if not n:
            dot = Segment(" · ", styles.muted)
            return broken([s for title in titles for s in (dot, *title)][1:], width, at_words=True)
        lines = [BLANK]
        for title, cell in zip(titles, cells, strict=False):
            lines += broken([*title, Segment(": ", styles.text), *cell], width, at_words=True)
        return lines


def _alignment(rule: str) -> float:
    return (0.5 if rule.startswith(":") else 1) if rule.endswith(":") else 0


def _split(row: str, columns: int) -> list[str]:
    """A pipe divides nothing within code or a formula, or past the last column."""
    row, pipes, at = row.strip(), [], 0
    while mark := _CODE_OR_MARK.search(row, at):
        at = mark.end()
        if mark[0] == "|":
            pipes.append(mark.start())
        elif (formula := formula_at(row, mark.start(), len(row))) and not formula.count("|") % 2:
            at = mark.start() + len(formula)
    first = pipes.pop(0) if pipes[:1] == [0] else -1
    last = pipes.pop() if pipes[-1:] == [len(row) - 1] else len(row)
    edges = pairwise([first, *pipes[: columns - 1], last])
    return [row[left + 1 : right].strip().replace("\\|", "|") for left, right in edges]


def _widened(need: _Need, cell: Sequence[Segment]) -> _Need:
    text = "".join([segment.text for segment in cell])
    word = max(need.word, *map(cell_len, _WORD_GAP.split(text)))
    whole = max(need.whole, *map(cell_len, text.split("\n")))
    return _Need(min(word, _MAX_COLUMN_CELLS), min(whole, _MAX_COLUMN_CELLS))


@lru_cache(maxsize=16)
def _shared_out(needs: tuple[_Need, ...], width: int) -> list[int] | None:
    """Room goes first to keeping words whole, then to keeping lines whole; narrow columns first."""
    widths = [min(need.whole, _MIN_COLUMN_CELLS) for need in needs]
    spare = width - len(_DIVIDER) * (len(needs) - 1) - sum(widths)
    if spare < 0:
        return None
    for wanted in zip(*needs, strict=True):
        while spare and (short := [n for n, each in enumerate(wanted) if widths[n] < each]):
            widths[min(short, key=widths.__getitem__)] += 1
            spare -= 1
    return widths
