"""Runs turns one after another in a worker, and draws each reply as it arrives."""

import asyncio
import time
from collections import deque
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from textual.worker import Worker

from zeph_tui.chat import Turn
from zeph_tui.chat.attachments import Prompt, check_taken
from zeph_tui.chat.history import since_summary
from zeph_tui.errors import UserError
from zeph_tui.providers.request import Attachment
from zeph_tui.reasoning.levels import spoken
from zeph_tui.ui.conversation import TurnView

if TYPE_CHECKING:
    from zeph_tui.ui.app import ChatApp

_FRAME_SECONDS = 1 / 30
_CLOCK_SECONDS = 1.0
# However slow a frame is, keys get at least this many times as long.
_REST_PER_FRAME = 2


class Queued(NamedTuple):
    prompt: Prompt
    typed: str  # With its pastes folded.
    level: str = ""
    beside: Turn | None = None  # The turn whose prompt this is an edit of.

    @property
    def as_typed(self) -> str:
        return f"/{spoken(self.level)} {self.typed}" if self.level.isalpha() else self.typed


class TurnRunner:
    def __init__(self, app: "ChatApp") -> None:
        self._app = app
        self._session = app.session
        self._running: TurnView | None = None
        self._workers: list[Worker[None]] = []
        self._awaits_model = False
        self.queue: deque[Queued] = deque()

    @property
    def busy(self) -> bool:
        return self._running is not None

    def send(self, queued: Queued) -> None:
        if queued.level or self._session.selection.model:
            check_taken(queued.prompt.attachments, self._session.selection_for(queued.level))
        is_an_answer = any(turn.stop == "questions" for turn in self._session.turns[-1:])
        self.queue.insert(0 if is_an_answer else len(self.queue), queued)
        self._advance()

    def send_again(self, turn: Turn | None, level: str = "", model: str = "") -> None:
        self.need_idle()
        if self._session.turns and not (model or self._session.can_send):
            self._app.get_ready()
        else:
            self._start(self._session.begin_again(turn, level, model))

    def compact(self, focus: str = "") -> None:
        """Summarize the chat, then send again a last prompt that did not fit."""
        self.need_idle()
        last = self._session.turns[-1:]
        summary = self._session.begin_summary(focus)
        for turn in last:
            if turn is not summary.parent and turn.kind == "prompt":
                self.queue.appendleft(
                    Queued(Prompt(turn.prompt, turn.attachments), turn.prompt, turn.level)
                )
        self._start(summary)

    def attach(self, files: tuple[Attachment, ...]) -> None:
        """Give the turn that is asking its questions the files that the answer names."""
        if self._running and files:
            check_taken(files, self._running.turn.selection)
            self._running.turn.attachments = files

    def need_idle(self) -> None:
        if self.busy:
            raise UserError("A reply is still arriving. Esc stops it.")

    def model_is_ready(self) -> None:
        """Let go the prompts that waited for one. A queue that was held stays held."""
        if self._awaits_model:
            self._advance()

    def stop(self, *, hold_queue: bool = False) -> None:
        """End the reply now, keeping what arrived."""
        if self._running:
            self.abandon()
            turn = self._running.turn
            self._finish(
                hold_queue=hold_queue or turn.kind == "summary" or turn.stop == "questions"
            )

    def abandon(self) -> None:
        """End the reply and save it, without drawing."""
        if self._running:
            self._running.turn.end("cancelled")
            self._session.save(self._running.turn)

    def _advance(self) -> None:
        self._awaits_model = False
        while self.queue and not self.busy:
            if not self._session.can_send:
                self._awaits_model = True
                self._app.preflight.start()
                break
            prompt, _, level, beside = self.queue.popleft()
            begin = partial(self._session.begin_beside, beside) if beside else self._session.begin
            try:
                self._start(begin(prompt, level))
            except UserError as error:  # The model changed while the message waited.
                self._app.complain(
                    f"A queued message was not sent; Up finds it in the history. {error}"
                )
        self._app.draft.save()
        self._app.update_status()

    def _start(self, turn: Turn) -> None:
        app = self._app
        app.question.withdraw()
        app.conversation.catch_up()
        view = self._running = app.conversation.views[-1]
        assert view.turn is turn
        arrived = asyncio.Event()
        self._workers = [
            app.transcript.run_worker(partial(work, view, arrived), name="reply")
            for work in (self._receive, self._draw)
        ]

    async def _receive(self, view: TurnView, arrived: asyncio.Event) -> None:
        turn = view.turn
        await self._session.run(turn, arrived.set, self._app.clarify.ask)
        if view is self._running:
            # After a failure the queue waits, so that the failed prompt can be sent again first.
            self._finish(hold_queue=turn.stop == "error" or turn.overflowed)
            if turn.overflowed and turn.kind == "prompt":
                self._offer_to_compact(turn)

    def _offer_to_compact(self, turn: Turn) -> None:
        if turn.text_parts or since_summary(turn.ancestors())[1]:
            then = "" if turn.text_parts else " and send the prompt again"
            text = f"The chat no longer fits. /compact it{then}?"
            self._app.question.ask(text, self.compact, lambda: None)

    async def _draw(self, view: TurnView, arrived: asyncio.Event) -> None:
        """Draw at once when text arrives, then at most at the frame rate."""
        app = self._app
        while not view.turn.ended:
            with suppress(TimeoutError):
                async with asyncio.timeout(_CLOCK_SECONDS):
                    await arrived.wait()
            arrived.clear()
            began = time.monotonic()
            had_text = app.conversation.refresh(view)
            app.transcript.redraw()
            app.update_status()
            if had_text:
                spent = time.monotonic() - began
                await asyncio.sleep(max(_FRAME_SECONDS - spent, spent * _REST_PER_FRAME))

    def _finish(self, *, hold_queue: bool) -> None:
        assert self._running is not None
        for worker in self._workers:
            worker.cancel()
        self._app.conversation.refresh(self._running)
        self._workers, self._running = [], None
        self._app.transcript.redraw()
        if not hold_queue:
            self._advance()
        self._app.update_status()
