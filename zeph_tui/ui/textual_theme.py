"""A theme in the form that Textual's stylesheets read."""

from textual.theme import Theme as TextualTheme

from zeph_tui.ui.theme import Theme


def for_textual(theme: Theme) -> TextualTheme:
    colors = theme.colors
    return TextualTheme(
        name=f"zeph-{theme.name}",
        dark=theme.dark,
        primary=colors["accent"],
        accent=colors["accent"],
        foreground=colors["text"],
        background=colors["background"],
        surface=colors["surface"],
        warning=colors["warning"],
        error=colors["error"],
        variables={
            "zeph-muted": colors["muted"],
            "zeph-border": colors["border"],
            "input-selection-background": colors["selection"],
        },
    )
