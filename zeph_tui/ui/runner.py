"""Runs turns one after another in a worker, and draws each reply as it arrives."""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from textual.worker import Worker

from zeph_tui.chat import Session, Turn
from zeph_tui.errors import UserError
from zeph_tui.strings import label
from zeph_tui.ui.entries import error_entry, prompt_entry
from zeph_tui.ui.help import command_key
from zeph_tui.ui.render.inks import Inks
from zeph_tui.ui.transcript import Transcript

if TYPE_CHECKING:
    from zeph_tui.ui.reply import ReplyView, ThinkingView

_FRAME_SECONDS = 1 / 30
_CLOCK_SECONDS = 1.0
# However slow a frame is, keys get at least this many times as long.
_REST_PER_FRAME = 2


class Queued(NamedTuple):
    prompt: str
    level: str

    @property
    def as_typed(self) -> str:
        return f"/{self.level} {self.prompt}" if self.level else self.prompt


class TurnRunner:
    def __init__(
        self,
        session: Session,
        transcript: Transcript,
        inks: Inks,
        changed: Callable[[], None],
        blocked: Callable[[], None],
    ) -> None:
        self._session = session
        self._transcript = transcript
        self._inks = inks
        self._changed = changed
        self._blocked = blocked  # Called when a prompt waits for a model.
        self._replies: list[ReplyView] = []
        self._workers: list[Worker[None]] = []
        self._unfolded = False  # The user unfolded all thinking, so new replies keep theirs open.
        self._awaits_model = False
        self.queue: deque[Queued] = deque()

    @property
    def busy(self) -> bool:
        return bool(self._workers)

    @property
    def has_thinking(self) -> bool:
        return bool(self._replies and self._replies[-1].turn.thinking_parts)

    def send(self, prompt: str, level: str = "") -> None:
        if level:
            self._session.selection_for(level)
        self.queue.append(Queued(prompt, level))
        self._advance()

    def send_again(self) -> None:
        if self.busy:
            raise UserError("A reply is still arriving. Esc stops it.")
        if self._session.can_retry and not self._session.can_send:
            self._blocked()
            return
        self._start(self._session.begin_again())

    def model_is_ready(self) -> None:
        """Let go the prompts that waited for one. A queue that was held stays held."""
        if self._awaits_model:
            self._advance()

    def stop(self, *, hold_queue: bool = False) -> None:
        """End the reply now, keeping what arrived."""
        if self.busy:
            self._replies[-1].turn.end("cancelled")
            self._finish(hold_queue=hold_queue)

    def clear(self) -> None:
        self.queue.clear()
        self.stop()
        self._replies.clear()

    def toggle_thinking(self) -> None:
        views = [reply.thinking for reply in self._replies if reply.turn.thinking_parts]
        if views:
            self._unfolded = not views[-1].is_open
            for view in views:
                view.is_open, view.set_by_user = self._unfolded, True
            self._transcript.redraw()

    def _toggle_one(self, view: "ThinkingView") -> None:
        self._transcript.hold()
        view.is_open, view.set_by_user = not view.is_open, True
        self._transcript.redraw()

    def _advance(self) -> None:
        self._awaits_model = False
        while self.queue and not self.busy:
            if not self._session.can_send:
                self._awaits_model = True
                self._blocked()
                break
            queued = self.queue.popleft()
            try:
                self._start(self._session.begin(*queued))
            except UserError as error:  # The model changed while the message waited.
                text = f"A queued message was not sent; Up finds it in the history. {error}"
                self._transcript.add(error_entry(text, self._inks))
        self._changed()

    def _start(self, turn: Turn) -> None:
        from zeph_tui.ui.reply import ReplyView

        hint = f"{command_key('retry')} sends the prompt again."
        if self._replies:
            self._settle(self._replies[-1])
        reply = ReplyView(turn, self._inks.theme, self._toggle_one, hint)
        reply.thinking.set_by_user = self._unfolded
        reply.update(following=True)
        self._replies.append(reply)
        self._transcript.add(prompt_entry(turn.prompt, self._inks), *reply.entries)
        arrived = asyncio.Event()
        self._workers = [
            self._transcript.run_worker(partial(work, reply, arrived), name="reply")
            for work in (self._receive, self._draw)
        ]

    def _settle(self, reply: "ReplyView") -> None:
        """The chat has moved on, so say what became of a turn that can no longer be retried."""
        if reply.turn not in self._session.turns:
            reply.advice = "Sent again below."
        elif reply.turn.left_out:
            reply.advice = "This prompt is left out of the conversation."
        else:
            reply.advice = "" if reply.turn.text_parts else "This prompt goes with the next one."
        reply.update(following=False)

    async def _receive(self, reply: "ReplyView", arrived: asyncio.Event) -> None:
        await self._session.run(reply.turn, arrived.set)
        if self.busy and reply is self._replies[-1]:
            # After a failure the queue waits, so that the failed prompt can be sent again first.
            self._finish(hold_queue=reply.turn.stop == "error")

    async def _draw(self, reply: "ReplyView", arrived: asyncio.Event) -> None:
        """Draw at once when text arrives, then at most at the frame rate."""
        while not reply.turn.ended:
            with suppress(TimeoutError):
                async with asyncio.timeout(_CLOCK_SECONDS):
                    await arrived.wait()
            arrived.clear()
            began = time.monotonic()
            had_text = reply.update(following=self._transcript.following)
            self._transcript.redraw()
            self._changed()
            if had_text:
                spent = time.monotonic() - began
                await asyncio.sleep(max(_FRAME_SECONDS - spent, spent * _REST_PER_FRAME))

    def _finish(self, *, hold_queue: bool) -> None:
        for worker in self._workers:
            worker.cancel()
        self._workers = []
        reply = self._replies[-1]
        if (instead := reply.turn.instead) is not None:
            how = f"at {label(instead)}" if instead else "with no effort set"
            reply.advice = f"{command_key('retry')} sends the prompt again {how}."
        reply.update(following=self._transcript.following)
        self._transcript.redraw()
        if not hold_queue:
            self._advance()
        self._changed()
