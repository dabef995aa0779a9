"""What a model knows of the project: the files that it has seen, and the notes that update it."""

from collections.abc import Collection, Iterator
from pathlib import Path

from zeph_tui.base.messages import PLAIN_TEXT, Attachment, SeenFile
from zeph_tui.chat.step import Step
from zeph_tui.chat.turn import Turn
from zeph_tui.config.tools import AGENT, PLAN
from zeph_tui.project.access import real
from zeph_tui.project.project import Project
from zeph_tui.store.records import Reminder, UserMessage
from zeph_tui.tools.modes import NOTES

_UNDO_NOTE = "/undo"
_MODE_NOTES = {f"/{mode}": mode for mode in NOTES}
_MODES_BY_NOTE = {note: mode for mode, note in NOTES.items()}
_ATTACHED = "attachment"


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
    if note := mode_note(mode_told(parent), mode):
        notes[f"/{mode}"] = note
    if parent and project.has_checkpoints and (news := _news(parent, head, project)):
        notes[_UNDO_NOTE] = " ".join(news)
    added = (Attachment(name, PLAIN_TEXT, text.encode()) for name, text in notes.items())
    return (*_own(files), *added)


def without_notes(message: UserMessage) -> UserMessage:
    return UserMessage(message.text, _own(message.attachments))


def mode_note(told: str, mode: str) -> str:
    """Return what a model that knows of one mode must hear of another, if anything."""
    return NOTES[mode] if (mode == PLAN) != (told == PLAN) else ""


def last_seen(turn: Turn, project: Project, undone: Collection[str], path: Path) -> SeenFile | None:
    """Return a file as the model last knew it, from its own calls or from an attachment."""
    for each in _back_from(turn):
        sightings = _sightings(each, project, path, unsent=turn.last_step)
        if each.id in undone:  # The file is again as it was before that turn's first edit.
            known = list(sightings)
            by_call = [(how, seen) for how, seen in known if how != _ATTACHED]
            first_read = [(how, seen) for how, seen in by_call[-1:] if how == "read_file"]
            sightings = iter([*first_read, *(one for one in known if one[0] == _ATTACHED)])
        for _, seen in sightings:
            return seen
    return None


def _sightings(
    turn: Turn, project: Project, path: Path, unsent: Step | None
) -> Iterator[tuple[str, SeenFile]]:
    """Yield how a turn showed a file to the model, and as what, from the newest on."""
    name = str(path)
    for entry in reversed(turn.entries):
        if isinstance(entry, Step):
            if name not in entry.files_seen:
                continue
            for call in reversed(entry.calls):
                result = entry.results.get(call.id)
                if result and not (entry is unsent and call.name == "read_file"):
                    yield from ((call.name, seen) for seen in result.seen if seen.path == name)
        elif isinstance(entry, UserMessage):
            for file in entry.attachments:
                is_namesake = file.kind == "text" and file.name.endswith(path.name)
                places = (real(top / file.name) for top in (project.folder, project.root))
                if is_namesake and path in places:
                    yield _ATTACHED, SeenFile.of(path, file.text)


def mode_told(last: Turn | None) -> str:
    """Return the mode that the model last heard of, up to the end of a turn."""
    for turn in _back_from(last):
        if turn.is_summary:
            break
        for entry in reversed(turn.entries) if turn.is_in_history else ():
            if isinstance(entry, Reminder) and entry.text in _MODES_BY_NOTE:
                return _MODES_BY_NOTE[entry.text]
            for file in entry.attachments if isinstance(entry, UserMessage) else ():
                if file.name in _MODE_NOTES:
                    return _MODE_NOTES[file.name]
    return AGENT


def _own(files: tuple[Attachment, ...]) -> tuple[Attachment, ...]:
    return tuple(file for file in files if file.name not in (_UNDO_NOTE, *_MODE_NOTES))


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
