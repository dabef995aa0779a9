"""One open chat, as a client drives it."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Literal

from acp import Client, RequestError, schema
from pydantic import ValidationError

from zeph_tui.acp.options import Option, Options
from zeph_tui.acp.prompts import COMPACT, Block, command_in, commands_of, submission_of
from zeph_tui.acp.questions import Questions
from zeph_tui.acp.updates import Update, Updates
from zeph_tui.base.crash import log_crash
from zeph_tui.base.errors import ProviderError
from zeph_tui.base.questions import Question
from zeph_tui.chat import events
from zeph_tui.chat.session import Session
from zeph_tui.chat.submission import Submission
from zeph_tui.chat.turn import REPEATS_ITSELF, Turn

StopReason = Literal["end_turn", "max_tokens", "max_turn_requests", "refusal", "cancelled"]


class ClientSession:
    """Updates wait in one queue, which is emptied before each question and each response."""

    def __init__(
        self,
        session: Session,
        client: Client,
        can: schema.ClientCapabilities,
        warnings: Sequence[str],
    ) -> None:
        self.session = session
        self.id = session.chat.record.id
        self.options = Options(session)
        self._client = client
        self._outbox: asyncio.Queue[Update] = asyncio.Queue()
        self._sender = asyncio.create_task(self._keep_sending())
        has_notices = bool(can.session and can.session.notices)
        self._updates = Updates(session, self._outbox.put_nowait, has_notices=has_notices)
        has_forms = bool(can.elicitation and can.elicitation.form)
        self._questions = Questions(session, client, self._updates, has_forms=has_forms)
        self._completing: asyncio.Task[Submission] | None = None
        self._asking: tuple[Question[Any], asyncio.Task[None]] | None = None
        self._shown: list[Option] = []
        self._warnings = list(warnings)  # They wait for a prompt, which every client shows.
        session.user.is_present = True

    def begin(self) -> None:
        """Start to send news, now that the client knows of the session."""
        session = self.session
        session.events.subscribe(self._hear)
        commands = commands_of(session)
        self._outbox.put_nowait(schema.AvailableCommandsUpdate(available_commands=commands))
        self._show_options()
        session.tools.start_servers()
        for provider in session.providers:
            if provider.configured or provider.name == session.selection.provider.name:
                session.refresh(provider)

    async def close(self) -> None:
        self.session.stop(hold_queue=True)
        await self._outbox.join()
        self._sender.cancel()

    def options_to_show(self) -> list[Option]:
        self._shown = self.options.all()
        return self._shown

    async def replay(self) -> None:
        self._updates.replay()
        await self._outbox.join()

    async def pick(self, option: str, value: str) -> None:
        session, mode = self.session, self.session.tools.mode
        await self.options.pick(option, value)
        if session.tools.mode != mode:
            self._outbox.put_nowait(schema.CurrentModeUpdate(current_mode_id=session.tools.mode))
        elif session.pending == "turn" and session.can_steer:
            self._updates.notify(f"{session.selection.title} takes over with your next prompt.")
        self._show_options()
        await self._outbox.join()

    async def prompt(self, blocks: Sequence[Block]) -> StopReason:
        session = self.session
        session.need_idle()
        submission, notices = submission_of(blocks, session)
        self._warn(*notices)
        name, rest = command_in(submission.prompt.text)
        if name == COMPACT and not submission.template:
            session.compact(rest)
        else:
            # With no form to put them in, questions would take the place of the answer.
            may_clarify = bool(self._questions.has_forms or session.launch.flags.clarify)
            if not (whole := await self._completed(submission)):
                return "cancelled"
            session.start(whole._replace(may_clarify=may_clarify))
        try:
            await session.until_idle()
        finally:
            session.stop(hold_queue=True)
            session.queue.clear()
        turn = session.turns[-1]
        try:
            await session.chat.commit(turn)
            self._warn(turn.problem if turn.stop in ("end", "length") else "")
            return _stop_reason(turn)
        finally:
            await self._outbox.join()

    async def _completed(self, submission: Submission) -> Submission | None:
        """A template's commands run before its turn begins. None if that was cancelled."""
        if submission.is_complete:
            return submission
        self._completing = task = asyncio.create_task(self.session.completed(submission))
        try:
            await asyncio.wait([task])
        finally:
            task.cancel()
            self._completing = None
        return None if task.cancelled() else task.result()

    def cancel(self) -> None:
        if self._completing:
            self._completing.cancel()
        self.session.stop(hold_queue=True)

    def _warn(self, *texts: str) -> None:
        for text in [*self._warnings, *self.session.store.pop_warnings(), *texts]:
            self._updates.notify(text)
        self._warnings.clear()

    def _hear(self, event: events.SessionEvent) -> None:
        self._updates.show(event)
        if isinstance(event, events.ProviderChanged | events.CheckEnded | events.TurnEnded):
            self._show_options()
        elif isinstance(event, events.QuestionsChanged):
            self._follow_questions()

    def _show_options(self) -> None:
        before = self._shown
        if self.options_to_show() != before:
            self._outbox.put_nowait(schema.ConfigOptionUpdate(config_options=self._shown))

    def _follow_questions(self) -> None:
        question = self.session.user.current
        if self._asking and self._asking[0] is not question:
            self._asking[1].cancel()
            self._asking = None
        if question and not self._asking:
            self._asking = question, asyncio.create_task(self._put(question))

    async def _put(self, question: Question[Any]) -> None:
        """A client that fails gives the safe answer. So does one with no prompt under way."""
        answer = question.unanswered
        try:
            if self.session.busy or self._completing:
                await self._outbox.join()
                with suppress(RequestError, ValidationError, ConnectionError):
                    answer = await self._questions.answer_to(question)
        finally:
            self.session.user.answer(question, answer)

    async def _keep_sending(self) -> None:
        while True:
            update = await self._outbox.get()
            try:
                with suppress(ConnectionError):
                    await self._client.session_update(session_id=self.id, update=update)
            except Exception as error:
                self._updates.notify(f"Not shown, because of {log_crash(error)}")
            self._outbox.task_done()


def _stop_reason(turn: Turn) -> StopReason:
    match turn.stop:
        case "error":
            nearest = f" The nearest effort is {turn.instead}." if turn.instead else ""
            raise ProviderError(turn.problem + nearest)
        case "length" if turn.hit_step_limit or turn.detail == REPEATS_ITSELF:
            return "max_turn_requests"
        case "length":
            return "max_tokens"
        case "refusal" | "cancelled":
            return turn.stop
    return "end_turn"
