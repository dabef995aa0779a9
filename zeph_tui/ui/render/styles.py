"""The styles to draw with.

A style names a role, not a colour: it holds a stand-in, which `ui.terminal.theme` swaps for the
theme's colour on the way to the screen. So nothing that is drawn goes stale when the theme changes.
"""

from functools import cache

from rich.style import Style

from zeph_tui.config.themes import shipped_theme
from zeph_tui.reasoning.levels import spoken


def _stand_in(color: str, number: int) -> str:
    """Make a colour unique, by writing a number into the two lowest bits of each channel."""
    channels = enumerate(bytes.fromhex(color[1:]))
    return "#" + bytes(value & ~3 | number >> 2 * n & 3 for n, value in channels).hex()


# They are RGB colours because nothing else in a style passes through Textual unchanged.
STAND_INS = {
    role: _stand_in(color, number)
    for number, (role, color) in enumerate(shipped_theme("dark").colors.items())
}


class Styles:
    """Faint ones are for thinking."""

    def __init__(self, *, faint: bool = False) -> None:
        self.muted = _ink("colors.muted")
        self.text = self.muted if faint else _ink("colors.text")
        self.accent = self.muted if faint else _ink("colors.accent")
        self.heading = self.accent + Style(bold=True)
        self.strong = self.text + Style(bold=True)
        self.border = _ink("colors.border")
        self.warning = _ink("colors.warning")
        self.error = _ink("colors.error")
        self.surface = Style(bgcolor=STAND_INS["colors.surface"])
        self.selection = _ink("colors.text") + Style(bgcolor=STAND_INS["colors.selection"])
        self.found = Style(reverse=True)  # A match of a search.
        self.inline_code = self.surface + (self.muted if faint else self.code("type"))

    def code(self, role: str) -> Style:
        return _ink(f"code.{role}")

    def alert(self, kind: str) -> Style:
        return {"warning": self.warning, "caution": self.error}.get(kind, self.accent)

    def effort(self, choice: str) -> Style:
        """Return a level's style. A budget takes the accent, and no choice is muted."""
        role = f"effort.{spoken(choice)}"
        if role not in STAND_INS:
            role = "colors.accent" if choice else "colors.muted"
        return _ink(role) + Style(bold=True)


@cache
def _ink(role: str) -> Style:
    return Style(color=STAND_INS[role])


STYLES, FAINT_STYLES = Styles(), Styles(faint=True)
