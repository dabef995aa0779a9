"""Rows with one highlighted, as the palette and the picker draw them."""

from collections.abc import Sequence

from rich.cells import cell_len
from rich.text import Text

from zeph_tui.base.text import one_line
from zeph_tui.ui.render.styles import STYLES

_LONGEST = 200


def menu_rows(
    rows: Sequence[tuple[str, str]], index: int, height: int, width: int, *, for_notes: int = 0
) -> list[Text]:
    """Draw as many (name, note) rows as fit, around the highlighted one.

    The notes start early enough to have `for_notes` cells. A longer name pushes only its own.
    """
    names = [one_line(name, _LONGEST) for name, _ in rows]
    column = min(max(map(cell_len, names), default=0), width * 2 // 3, width - 4 - for_notes)
    first = max(0, min(index - height // 2, len(rows) - height))
    lines = []
    for n in range(first, min(first + height, len(rows))):
        name = names[n] + " " * (column - cell_len(names[n]))
        line = Text.assemble(
            ("› ", STYLES.heading) if n == index else "  ",
            (name, STYLES.heading if n == index else STYLES.text),
            (f"  {one_line(rows[n][1], _LONGEST)}", STYLES.muted),
        )
        line.truncate(width, overflow="ellipsis", pad=True)
        if n == index:
            line.stylize_before(STYLES.surface)
        lines.append(line)
    return lines
