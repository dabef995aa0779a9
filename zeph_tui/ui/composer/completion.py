"""Completing the file name that is being typed after an @."""

import shlex
from pathlib import Path

from zeph_tui.base.text import size_in_words
from zeph_tui.commands import Suggestion
from zeph_tui.commands.matching import best_first, rank
from zeph_tui.commands.registry import is_shell_line
from zeph_tui.project.index import FileIndex, being_typed, completed
from zeph_tui.project.mentions import find, path_of
from zeph_tui.project.project import Project
from zeph_tui.tools import SessionTools
from zeph_tui.tools.mcp.resources import offered_by
from zeph_tui.ui.composer.widget import Composer

_LOOSEST_GUESS = 5  # The same first letter, and the others in order.


def mention_at_cursor(composer: Composer) -> str | None:
    row, column = composer.cursor_location
    return being_typed(composer.document[min(row, composer.document.line_count - 1)][:column])


def file_suggestions(index: FileIndex, typed: str, draft: str) -> list[Suggestion]:
    spell = _for_a_shell if is_shell_line(draft) else completed
    return [
        Suggestion(spell(name), name, _size(name, index.project)) for name in index.search(typed)
    ]


def resource_suggestions(toolbox: SessionTools, typed: str) -> list[Suggestion]:
    titles = dict(offered_by(toolbox.servers))
    if typed.rstrip(".,;:!?)") in titles:  # It is whole, so Enter is to send it.
        return []
    found = best_first(typed, titles, lambda name: (name, titles[name]))
    return [Suggestion(f"@{name} ", name, titles[name]) for name in found]


def is_short_for(typed: str, name: str, project: Project) -> bool:
    """Tell whether a mention names nothing as it stands, and is plainly meant as this file."""
    last = typed.removeprefix('"').rpartition("/")[2]
    if not last or find(typed.rstrip(".,;:!?)"), project):
        return False
    match = rank(last, Path(name).name)
    return match is not None and match <= _LOOSEST_GUESS


def _for_a_shell(name: str) -> str:
    return completed(name) if name.endswith("/") else f"{shlex.quote(name)} "


def _size(name: str, project: Project) -> str:
    try:
        return "" if name.endswith("/") else size_in_words(path_of(name, project).stat().st_size)
    except OSError:
        return ""
