"""The command that chooses a theme."""

from collections.abc import Iterator
from dataclasses import replace

from zeph_tui.base.errors import UserError
from zeph_tui.chat import Session
from zeph_tui.commands.frontend import Frontend
from zeph_tui.commands.registry import Command, Suggestion
from zeph_tui.config.files import config_file
from zeph_tui.config.themes import default_theme_name, find_theme, load_theme, theme_names


def set_theme(frontend: Frontend, name: str) -> None:
    from zeph_tui.config.writing import save_setting

    if not name:
        frontend.offer("/theme ")
        return
    session, theme = frontend.session, load_theme(name)
    frontend.show_theme(theme, keep=True)
    launch = session.launch
    file, settings = (
        launch.settings.file or config_file(),
        replace(launch.settings, theme=theme.name),
    )
    session.runtime.launch = replace(
        launch, settings=settings, flags=replace(launch.flags, theme="")
    )
    try:
        save_setting(file, "theme", theme.name)
    except UserError as error:
        raise UserError(f"The theme is {theme.name} until you quit. {error}") from None
    frontend.show_notice(f"The theme is now {theme.name}, and is saved in {file}.")


def _themes(session: Session) -> Iterator[Suggestion]:
    now = session.launch.theme.value.strip().lower() or default_theme_name()
    for name in sorted(theme_names(), key=lambda name: name != now):
        yield Suggestion(name, name, "(now)" * (name == now))


def _preview(frontend: Frontend, name: str) -> None:
    theme, warning = find_theme(name) if name else (None, "")
    frontend.show_theme(None if warning else theme, keep=False)


COMMANDS = (
    Command("theme", "Choose the colours", set_theme, "[NAME]", complete=_themes, preview=_preview),
)
