"""The base of the panels above the composer, and the menus and progress bars that they draw."""

from collections.abc import Sequence
from typing import ClassVar

from rich.cells import cell_len
from rich.text import Text
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Static

from zeph_tui.base.text import one_line, printable, size_in_words
from zeph_tui.ui.render.styles import STYLES

_DOT, _CORNERS = " · ", 6

_MAX_CELLS = 200

_BAR_CELLS = 30


class Panel(Static):
    """It is mounted when it first shows, to keep it out of start-up."""

    ALLOW_SELECT = False
    BEFORE: ClassVar[str | int] = "Composer"  # Its place among the chat's widgets.

    def __init__(self, view: Widget) -> None:
        super().__init__(markup=False)
        self._view = view
        self.display = False
        self._hints = ""

    def set_shown(self, is_shown: bool) -> None:
        if is_shown and not self.parent:
            self._view.mount(self, before=self.BEFORE)
        self.display = is_shown

    def set_hints(self, hints: str) -> None:
        """Name keys in the border. Where room is short the last, which is the way out, stays."""
        if hints != self._hints:
            self._hints = hints
            self._fit_hints()

    def on_resize(self) -> None:
        self._fit_hints()

    def _fit_hints(self) -> None:
        hints, room = self._hints.split(_DOT), (self.outer_size.width or 200) - _CORNERS
        while hints[1:] and cell_len(_DOT.join(hints)) > room:
            del hints[-2]
        self.border_subtitle = Content(_DOT.join(hints)) if self._hints else None


def first_visible(index: int, count: int, height: int) -> int:
    """Return the first row to draw, so that the highlighted one is near the middle."""
    return max(0, min(index - height // 2, count - height))


def menu_rows(
    rows: Sequence[tuple[str, str]], index: int, height: int, width: int, *, note_cells: int = 0
) -> list[Text]:
    """Draw as many (name, note) rows as fit, around the highlighted one.

    The notes start early enough to have `note_cells` cells. A longer name pushes only its own.
    """
    names = [one_line(name, _MAX_CELLS) for name, _ in rows]
    column = min(max(map(cell_len, names), default=0), width * 2 // 3, width - 4 - note_cells)
    first = first_visible(index, len(rows), height)
    lines = []
    for n in range(first, min(first + height, len(rows))):
        name = names[n] + " " * (column - cell_len(names[n]))
        line = Text.assemble(
            ("› ", STYLES.heading) if n == index else "  ",
            (name, STYLES.heading if n == index else STYLES.text),
            (f"  {one_line(rows[n][1], _MAX_CELLS)}", STYLES.muted),
        )
        line.truncate(width, overflow="ellipsis", pad=True)
        if n == index:
            line.stylize_before(STYLES.surface)
        lines.append(line)
    return lines


def progress_text(title: str, done: int, total: int) -> Text:
    share = min(done / total, 1)
    filled = int(share * _BAR_CELLS)
    return Text.assemble(
        (f"{printable(title)}\n", STYLES.text),
        ("█" * filled, STYLES.accent),
        ("░" * (_BAR_CELLS - filled), STYLES.border),
        (f" {share:.0%} · {size_in_words(done)} of {size_in_words(total)}", STYLES.muted),
    )
