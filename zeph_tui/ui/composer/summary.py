"""The line on the composer's border: the files that a draft would send, their tokens and cost."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from textual.content import Content
from textual.worker import Worker

from zeph_tui.base.concurrency import in_thread
from zeph_tui.base.errors import UserError
from zeph_tui.base.messages import Attachment, Usage
from zeph_tui.base.text import counted, encodable, one_line
from zeph_tui.chat.context.window import BYTES_A_TOKEN, estimate, file_estimate, rounded
from zeph_tui.chat.costs.pricing import dollars, price
from zeph_tui.chat.session import Session
from zeph_tui.commands import REGISTRY
from zeph_tui.commands.registry import is_command_line, is_shell_line
from zeph_tui.project.attachments import AttachmentError, attach, is_group, is_there
from zeph_tui.project.mentions import mentions_in
from zeph_tui.project.project import Project
from zeph_tui.selection.selection import Selection
from zeph_tui.ui.composer.widget import Composer

_PAUSE_SECONDS = 0.15
_MAX_READ_LENGTH = 20_000  # A draft is read again at each key.
_CORNERS = 6


class _Measure(NamedTuple):
    """What one mention brings."""

    label: str
    tokens: int = 0
    fault: str | None = None


class DraftSummary:
    def __init__(
        self, session: Session, composer: Composer, selection: Callable[[], Selection]
    ) -> None:
        self._session = session
        self._selection = selection  # What the draft would be sent with.
        self._composer = composer
        self._ready: Sequence[Attachment] = ()
        self._measures: dict[str, _Measure | None] = {}  # None until the files have been read.
        self._text = ""
        self._is_shown = False
        self._drawn: str | None = None
        self._priced_for = session.selection

    def show(self, ready: Sequence[Attachment]) -> None:
        """Name the files at once, which matters most when a mention was pasted. Figures follow."""
        self._text = self._text_sent()
        project = self._session.project
        # A name that is half typed is not worth a complaint.
        names = (name for name in mentions_in(self._text, project) if is_there(name, project))
        before, self._ready, self._is_shown = self._measures, ready, True
        self._measures = {name: before.get(name) for name in names}
        if self._measures.keys() - before.keys():
            _: Worker[None] = self._composer.run_worker(
                self._measure, group="summary", exclusive=True
            )
        self._draw()

    def show_cost(self) -> None:
        """Follow a change of model."""
        if self._drawn and self._priced_for is not self._session.selection:
            self._draw()

    def hide(self) -> None:
        """Leave the border to something else."""
        self._is_shown, self._drawn = False, None

    def _text_sent(self) -> str:
        """A template adds its own words and files. In any other command, an @ attaches nothing."""
        typed = self._composer.text[:_MAX_READ_LENGTH]
        if not is_command_line(typed):
            return typed
        with suppress(UserError):
            if message := REGISTRY.message_of(self._session, typed):
                return message.prompt.text[:_MAX_READ_LENGTH]
        return ""

    async def _measure(self) -> None:
        await asyncio.sleep(_PAUSE_SECONDS)
        project, encoding = self._session.project, self._session.launch.flags.encoding
        for name in [name for name, measure in self._measures.items() if measure is None]:
            measure = await in_thread(partial(_measured, name, project, encoding))
            if name in self._measures:
                self._measures[name] = measure
        self._draw()

    def _draw(self) -> None:
        self._priced_for = self._session.selection
        if self._is_shown and (words := self._words()) != self._drawn:
            self._drawn = words
            self._composer.border_title = Content(words) if words else None

    def _words(self) -> str | None:
        composer = self._composer
        if is_shell_line(composer.text):
            return "Runs in your shell · !! sends it as a message"
        room = (composer.outer_size.width or 80) - _CORNERS
        measures = [measure or _Measure(name) for name, measure in self._measures.items()]
        if fault := next((measure.fault for measure in measures if measure.fault), None):
            return one_line(fault, room)
        measures += [_Measure(file.name, file_estimate(file)) for file in self._ready]
        pastes = composer.pastes.within(composer.text)
        if not (measures or pastes):
            return None
        tokens = sum(measure.tokens for measure in measures) + estimate(encodable(self._text))
        tokens += sum(map(len, pastes.values())) // BYTES_A_TOKEN
        figures = [] if None in self._measures.values() else self._figures(tokens)
        room -= sum(len(figure) + 3 for figure in figures)
        files = ", ".join(measure.label for measure in measures)
        names = [one_line(f"Attaches {files}", max(room, 20))] if measures else []
        return " · ".join([*names, *figures])

    def _figures(self, tokens: int) -> list[str]:
        usd = price(Usage(tokens, 0), self._selection()).usd
        return [f"~{rounded(tokens)} tokens", *([dollars(usd, is_estimate=True)] if usd else [])]


def _measured(name: str, project: Project, encoding: str | None) -> _Measure:
    try:
        files, _, skipped = attach("", project, named=[name], encoding=encoding)
    except AttachmentError as error:
        return _Measure(name, fault=str(error))
    count = counted(len(files), "file") + (f", {skipped:,} skipped" if skipped else "")
    label = f"{name} ({count})" if is_group(name, project) else name
    return _Measure(label, sum(map(file_estimate, files)))
