"""A download's progress, above the composer."""

from rich.text import Text
from textual.widget import Widget

from zeph_tui.base.text import printable, size_in_words
from zeph_tui.ui.keys.keymap import Keymap
from zeph_tui.ui.panels.panel import Panel
from zeph_tui.ui.render.styles import STYLES

_BAR_CELLS = 30


class ProgressPanel(Panel):
    def __init__(self, view: Widget, keymap: Keymap) -> None:
        super().__init__(view)
        self._stop = keymap.label("stop")

    def show(self, title: str, done: int, total: int) -> None:
        self.set_shown(True)
        self.update(progress_text(title, done, total))
        self.set_hints(f"{self._stop} pauses")


def progress_text(title: str, done: int, total: int) -> Text:
    share = min(done / total, 1)
    filled = int(share * _BAR_CELLS)
    return Text.assemble(
        (f"{printable(title)}\n", STYLES.text),
        ("█" * filled, STYLES.accent),
        ("░" * (_BAR_CELLS - filled), STYLES.border),
        (f" {share:.0%} · {size_in_words(done)} of {size_in_words(total)}", STYLES.muted),
    )
