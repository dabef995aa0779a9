"""Commands that show what a chat has changed in the project, and take it back."""

from collections.abc import Awaitable
from typing import TYPE_CHECKING

from zeph_tui.base.errors import UserError
from zeph_tui.chat import Session
from zeph_tui.commands.frontend import Frontend
from zeph_tui.commands.registry import Command, Suggestion

if TYPE_CHECKING:
    from zeph_tui.project.checkpoints.checkpoints import Outcome

_SCOPES = {"chat": "All that this chat has changed", "turn": "The last turn that changed a file"}


def diff(frontend: Frontend, argument: str) -> None:
    if (scope := argument.strip().lower() or "chat") not in _SCOPES:
        raise UserError("/diff takes chat or turn.")

    async def show() -> None:
        session = frontend.session
        found = await session.project.checkpoints.diff(last_turn_only=scope == "turn")
        if found.patches:
            frontend.show_diff(found.patches)
        for note in found.notes or ([] if found.patches else ["This chat has changed no file."]):
            frontend.show_notice(note)

    frontend.run_task(show())


def undo(frontend: Frontend, _: str) -> None:
    _report(frontend, frontend.session.undo())


def redo(frontend: Frontend, _: str) -> None:
    _report(frontend, frontend.session.redo())


def _report(frontend: Frontend, work: Awaitable["Outcome"]) -> None:
    async def report() -> None:
        outcome = await work
        frontend.show_notice(outcome.summary)
        for warning in (*outcome.kept, *outcome.caveats):
            frontend.warn(warning)

    frontend.run_task(report())


def _has_changes(session: Session) -> bool:
    return bool(session.turns) and session.project.has_checkpoints


COMMANDS = (
    Command(
        "diff",
        "Show what this chat, or its last turn, has changed in your files",
        diff,
        argument="[turn]",
        complete=lambda _: [Suggestion(word, word, about) for word, about in _SCOPES.items()],
        applies=_has_changes,
    ),
    Command("undo", "Take back the last turn's changes to your files", undo, applies=_has_changes),
    Command("redo", "Bring back what /undo took back", redo, applies=_has_changes),
)
