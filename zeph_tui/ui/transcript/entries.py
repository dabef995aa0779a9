"""What the chat is made of: notices, tables and sources, and the folds that hide detail."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from rich.cells import cell_len, set_cell_size
from rich.segment import Segment
from rich.style import Style
from rich.text import Text

from zeph_tui.base.frozen import frozen
from zeph_tui.base.messages import Source
from zeph_tui.base.text import one_line, printable
from zeph_tui.ui.render.lines import BLANK, Block, Line, clipped, prefixed, wrapped
from zeph_tui.ui.render.styles import STYLES

GAP = Block(lambda _: [BLANK])
BAR = Segment("│ ", STYLES.border)  # Beside what has been unfolded.


@frozen
class Fixed:
    """An entry that holds its blocks ready."""

    blocks: list[Block]


class Fold:
    """The state of something that shows as one line until it is unfolded."""

    def __init__(self, toggled: Callable[[], None], *, is_open: bool = False) -> None:
        self.is_open = is_open
        self.is_set_by_user = False  # Then it no longer folds by itself.
        self._toggled = toggled

    @property
    def arrow(self) -> str:
        return "▾" if self.is_open else "▸"

    def set(self, is_open: bool) -> None:
        self.is_open, self.is_set_by_user = is_open, True

    def toggle(self) -> None:
        self.set(not self.is_open)
        self._toggled()


def marked(
    marker: Segment, text: str, style: Style, width: int, *, repeats: bool = False
) -> list[Line]:
    """Wrap outside text behind a marker, which stands before its first line or before each."""
    body = Text.assemble((printable(text), style))
    return prefixed(wrapped(body, width - len(marker.text)), marker, marker if repeats else None)


def with_outcome(title: Text, outcome: Text, width: int) -> list[Line]:
    """Return one line, in which the title gives way before its outcome does."""
    title, outcome = title.copy(), outcome.copy()
    outcome.truncate(max(width // 2, width - title.cell_len), overflow="ellipsis")
    title.truncate(max(width - outcome.cell_len, 4), overflow="ellipsis")
    return [clipped(Text().join([title, outcome]), width)]


def sources_entry(sources: Sequence[Source]) -> Fixed:
    """Numbered links. The address is always shown, since a title can lie."""
    from zeph_tui.ui.render.inline import linked

    def draw(number: int, source: Source, width: int) -> list[Line]:
        title = f"{one_line(source.title, 200)} " if source.title else ""
        address = (one_line(source.url, 2000), linked(STYLES.muted, source.url, STYLES))
        marker = Segment(f"[{number}] ", STYLES.muted)
        text = Text.assemble((title, STYLES.text), address)
        return prefixed(wrapped(text, width - len(marker.text)), marker, copied=True)

    return Fixed([GAP, *(Block(partial(draw, n, s)) for n, s in enumerate(sources, 1))])


def notice_entry(text: str) -> Fixed:
    return _flagged("• ", text, STYLES.muted)


def warning_entry(text: str) -> Fixed:
    return _flagged("! ", text, STYLES.warning)


def error_entry(text: str) -> Fixed:
    return _flagged("✗ ", text, STYLES.error)


def markdown_entry(markdown: str) -> Fixed:
    from zeph_tui.ui.render.markdown import markdown_blocks

    return Fixed([GAP, *markdown_blocks(markdown)])


def table_entry(title: str, rows: Iterable[Sequence[str]]) -> Fixed:
    """A heading over names, each with a text and perhaps a faint note."""
    cells = []
    for name, text, *notes in rows:
        note = "".join(f"  {printable(note)}" for note in notes if note)
        cells.append(
            (printable(name), Text.assemble((printable(text), STYLES.text), (note, STYLES.muted)))
        )
    column = max(cell_len(name) for name, _ in cells) + 2

    def draw(width: int) -> list[Line]:
        lines = wrapped(Text.assemble((printable(title), STYLES.strong)), width)
        for name, text in cells:
            if column * 2 < width:
                margin = Segment(set_cell_size(name, column), STYLES.accent)
                lines += prefixed(wrapped(text, width - column), margin)
            else:
                lines += wrapped(Text.assemble((name, STYLES.accent), "  ", text), width)
        return lines

    return Fixed([GAP, Block(draw)])


def _flagged(marker: str, text: str, style: Style) -> Fixed:
    return Fixed([GAP, Block(lambda width: marked(Segment(marker, style), text, style, width))])
