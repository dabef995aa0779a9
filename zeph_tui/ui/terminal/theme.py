"""Puts a theme on the screen.

Styles and stylesheets hold stand-in colours (see `render.styles`). One line filter swaps them for
the theme's, so a change of theme repaints the screen and lays out nothing.
"""

import os
from functools import lru_cache

from rich.color import Color as RichColor
from rich.segment import Segment
from rich.style import Style
from textual.color import Color
from textual.filter import LineFilter
from textual.theme import Theme as TextualTheme

from zeph_tui.config.themes import Theme, shipped_theme
from zeph_tui.ui.render.styles import STAND_INS

_ROLES = {RichColor.parse(color).triplet: role for role, color in STAND_INS.items()}
_ATTRIBUTES = ("bold", "dim", "italic", "underline", "reverse", "strike")
_EFFECTS = ("dim", "reverse")
# A stylesheet can use these as they are. A blend, such as `$accent 50%`, comes out as plain text.
_VARIABLES = {
    "background": "background",
    "surface": "surface",
    "foreground": "text",
    "primary": "accent",
    "accent": "accent",
    "warning": "warning",
    "error": "error",
    "zeph-muted": "muted",
    "zeph-border": "border",
    "input-cursor-foreground": "text",
    "input-cursor-background": "background",
    "input-selection-foreground": "text",
    "input-selection-background": "selection",
    "screen-selection-foreground": "text",
    "screen-selection-background": "selection",
    "scrollbar": "border",
    "scrollbar-hover": "muted",
    "scrollbar-active": "accent",
}


def stylesheet_theme() -> TextualTheme:
    """Return the variables that stylesheets read. They serve every theme."""
    variables = {name: STAND_INS[f"colors.{role}"] for name, role in _VARIABLES.items()}
    return TextualTheme(
        name="zeph",
        primary=variables["primary"],
        variables=variables | {"input-cursor-text-style": "reverse"},
    )


class ThemeFilter(LineFilter):
    """Swaps stand-in colours for a theme's."""

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self._colors = theme.colors
        if os.environ.get("NO_COLOR"):
            self._colors = {
                role: color if color in _EFFECTS else "default"
                for role, color in shipped_theme("terminal").colors.items()
            }
        self._colored = lru_cache(maxsize=1024)(self._color)

    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        colored = self._colored
        return [Segment(text, colored(style)) for text, style, _ in segments]

    def _color(self, style: Style | None) -> Style:
        style = style or Style.null()
        foreground = self._swapped(style.color, "colors.text")
        background = self._swapped(style.bgcolor, "colors.background")
        attributes = {name: getattr(style, name) for name in _ATTRIBUTES}
        attributes |= {effect: True for effect in _EFFECTS if effect in (foreground, background)}
        color, bgcolor = (
            None if c in ("default", *_EFFECTS) else c for c in (foreground, background)
        )
        return Style(
            color=color, bgcolor=bgcolor, link=style.link, meta=style.meta or None, **attributes
        )

    def _swapped(self, color: RichColor | None, otherwise: str) -> str:
        return self._colors[_ROLES.get(color.triplet if color else None, otherwise)]
