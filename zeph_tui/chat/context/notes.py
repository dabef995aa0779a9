"""What a model knows of the project: the files that it has seen, and the notes that update it."""

from collections.abc import Collection, Iterator
from pathlib import Path

from zeph_tui.base.messages import PLAIN_TEXT, Attachment, SeenFile
from zeph_tui.chat.turn import Turn
from zeph_tui.config.tools import AGENT, PLAN
from zeph_tui.project.access import real
from zeph_tui.project.project import Project
from zeph_tui.tools.modes import NOTES

_UNDO_NOTE = "/undo"
_MODE_NOTES = {f"/{mode}": mode for mode in NOTES}


def with_notes(
    files: tuple[Attachment, ...],
    parent: Turn | None,
    head: Turn | None,
    mode: str,
    project: Project,
) -> tuple[Attachment, ...]:
    """Add what the model has yet to hear: of a change of mode, and of files that went back.

    `head` is the last turn in view, which another try is about to replace.
    """
    notes = {}
    if (mode == PLAN) != (mode_last_told(parent) == PLAN):
        notes[f"/{mode}"] = NOTES[mode]
    if parent and project.has_checkpoints and (news := _news(parent, head, project)):
        notes[_UNDO_NOTE] = " ".join(news)
    own = (file for file in files if file.name not in (_UNDO_NOTE, *_MODE_NOTES))
    return (*own, *(Attachment(name, PLAIN_TEXT, text.encode()) for name, text in notes.items()))


def last_seen(turn: Turn, project: Project, undone: Collection[str], path: Path) -> SeenFile | None:
    """Return a file as the model last knew it, from its own calls or from an attachment."""
    for each in _back_from(turn):
        known = [
            (call.name, result.seen)
            for step in each.steps
            for call in step.calls
            if (result := step.results.get(call.id))
            and result.seen
            and result.seen.path == str(path)
            and not (step is turn.last_step and call.name == "read_file")  # Not yet sent.
        ]
        if each.id in undone:  # The file is again as it was before that turn's first edit.
            known = [(tool, seen) for tool, seen in known[:1] if tool == "read_file"]
        if known:
            return known[-1][1]
        for file in each.attachments:
            is_namesake = file.kind == "text" and file.name.endswith(path.name)
            if is_namesake and path in (
                real(top / file.name) for top in (project.folder, project.root)
            ):
                return SeenFile.of(path, file.text)
    return None


def mode_last_told(parent: Turn | None) -> str:
    for turn in _back_from(parent):
        if turn.is_summary:
            break
        for file in turn.attachments if turn.is_in_history else ():
            if file.name in _MODE_NOTES:
                return _MODE_NOTES[file.name]
    return AGENT


def _news(parent: Turn, head: Turn | None, project: Project) -> list[str]:
    """A summary or a failed prompt has not passed on the news from before it."""
    news = project.checkpoints.news(head.id) if head and head is not parent else []
    for turn in _back_from(parent):
        news[:0] = project.checkpoints.news(turn.id)
        if turn.is_in_history:
            break
    return news


def _back_from(turn: Turn | None) -> Iterator[Turn]:
    while turn:
        yield turn
        turn = turn.parent
