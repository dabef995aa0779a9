"""A theme's colours as Rich styles."""

from functools import cache

from rich.style import Style

from zeph_tui.ui.theme import Theme


class Inks:
    """The styles to draw with. Faint ones are for thinking."""

    def __init__(self, theme: Theme, *, faint: bool = False) -> None:
        colors = theme.colors
        self.theme = theme
        self.muted = Style(color=colors["muted"])
        self.text = self.muted if faint else Style(color=colors["text"])
        self.accent = self.muted if faint else Style(color=colors["accent"])
        self.heading = self.accent + Style(bold=True)
        self.strong = self.text + Style(bold=True)
        self.border = Style(color=colors["border"])
        self.warning = Style(color=colors["warning"])
        self.error = Style(color=colors["error"])
        self.surface = Style(bgcolor=colors["surface"])
        self.selection = Style(bgcolor=colors["selection"])
        self.inline_code = self.surface + (self.muted if faint else Style(color=theme.code["type"]))

    def effort(self, choice: str) -> Style:
        return Style(color=self.theme.effort_color(choice), bold=True)


@cache
def inks_for(theme: Theme, *, faint: bool = False) -> Inks:
    return Inks(theme, faint=faint)
