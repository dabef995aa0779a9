"""One open chat: every way of sending in it, its queue, and the task that runs its turn."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Sequence
from typing import TYPE_CHECKING, Self

from zeph_tui.base.errors import BusyError, UserError
from zeph_tui.base.questions import Confirmation
from zeph_tui.chat.comparison import Comparison, Lane
from zeph_tui.chat.ending import end_turn
from zeph_tui.chat.events import (
    ModelNeeded,
    NotSent,
    QueueChanged,
    SessionEvent,
    TurnEnded,
    TurnStarted,
)
from zeph_tui.chat.new_turns import (
    another_try,
    prompt_turn,
    queued_turn,
    selection_of,
    summary_turn,
)
from zeph_tui.chat.queue import Queued
from zeph_tui.chat.remedies import Remedy, remedy_for
from zeph_tui.chat.runtime import Runtime
from zeph_tui.chat.state import ChatState
from zeph_tui.chat.tree import Chat
from zeph_tui.chat.turn import Turn
from zeph_tui.project.attachments import Prompt, check_taken
from zeph_tui.selection.launch import RESUMED, Sourced
from zeph_tui.selection.selection import Selection

if TYPE_CHECKING:
    from zeph_tui.project.checkpoints.checkpoints import Outcome


class Session(ChatState):
    def __init__(
        self, runtime: Runtime, chat: Chat, selection: Selection, system: Sourced | None = None
    ) -> None:
        super().__init__(runtime, chat, selection, system)
        self.queue: deque[Queued] = deque()
        self.running: Turn | None = None
        self.comparison: Comparison | None = None
        self._task: asyncio.Task[None] | None = None  # The running turn, or an offer after it.
        self._awaits_model = False
        self._given_up: Turn | None = None
        self._when_last_ended: tuple[Turn, str] | None = None  # With the choice held then.
        self.listeners.append(self._note_end)
        runtime.providers.listeners.append(self.take_provider)

    @classmethod
    def new(
        cls,
        runtime: Runtime,
        selection: Selection,
        system: Sourced | None = None,
        *,
        private: bool = False,
    ) -> Self:
        """Open an empty chat. A resumed chat's system prompt stays with that chat."""
        store = None if private or runtime.store.read_only else runtime.store
        chat = Chat(store, headless=runtime.launch.flags.headless)
        inherited = None if system and system.source == RESUMED else system
        session = cls(runtime, chat, selection, inherited)
        chat.settle_in(session.project)
        return session

    def close(self) -> None:
        """End any reply, keeping what has arrived, and let go of the chat."""
        self.listeners.clear()
        self.abandon()
        self.providers.listeners.remove(self.take_provider)

    @property
    def busy(self) -> bool:
        return bool(self.running or self.comparison)

    @property
    def is_streaming(self) -> bool:
        """Whether a reply is under way. A comparison is busy for longer: until one is kept."""
        return bool(self.running or (self.comparison and self.comparison.is_streaming))

    @property
    def has_pending_change(self) -> bool:
        """Whether another model or effort has been picked than the running turn goes on with."""
        turn = self.running
        if not (turn and turn.is_fixed) or turn.is_on_other_model:
            return False
        is_same_level = turn.level or turn.selection.choice == self.selection.choice
        return not (turn.selection.is_on(self.selection) and is_same_level)

    @property
    def can_answer_now(self) -> bool:
        turn = self.running
        if not (turn and turn.was_sent) or turn.has_text or turn.has_calls:
            return False
        return turn.selection.weakest not in ("", turn.selection.level)

    def send(self, queued: Queued) -> None:
        """Send a message now, or after those before it."""
        if queued.level or queued.template or self.selection.model:
            check_taken(queued.prompt.attachments, selection_of(self, queued))
        is_an_answer = self.last_turn and self.last_turn.stop == "questions"
        self.queue.insert(0 if is_an_answer else len(self.queue), queued)
        self._advance()

    def send_again(self, old: Turn | None = None, level: str = "", model: str = "") -> None:
        self.need_idle()
        if self.turns and not (model or self.can_send):
            self.publish(ModelNeeded())
        else:
            self._start(self.begin_again(old, level, model))

    def answer_now(self) -> None:
        """Stop the thinking, and send the prompt again at the lowest effort."""
        turn = self.running
        if not (turn and turn.was_sent) or turn.has_text or turn.has_calls:
            raise UserError("No reply is thinking, so there is nothing to cut short.")
        if not self.can_answer_now:
            raise UserError(f"{turn.selection.title} has no lower effort to answer at.")
        self.abandon("for an answer at the lowest effort")
        self._start(self.add(another_try(self, turn, turn.selection, turn.selection.weakest)))

    def compact(self, focus: str = "") -> None:
        """Summarize the chat, then send again a last prompt that did not fit."""
        self.need_idle()
        last, summary = self.last_turn, self.begin_summary(focus)
        if last and last is not summary.parent and last.kind == "prompt":
            level = last.level if last.level.isalpha() else ""  # The queue shows it.
            self.queue.appendleft(Queued(Prompt(last.prompt, last.attachments), last.prompt, level))
        self._start(summary)

    def compare(self, lanes: Sequence[Lane]) -> None:
        self.need_idle()
        self._cancel_task()
        self.comparison = Comparison(self, lanes, over=self._fall_idle)

    def undo(self) -> Awaitable["Outcome"]:
        """Take back the last turn's changes to files. The next prompt tells the model."""
        self.need_idle()
        return self.project.checkpoints.undo(self.last_turn.id if self.last_turn else "")

    def redo(self) -> Awaitable["Outcome"]:
        self.need_idle()
        return self.project.checkpoints.redo(self.last_turn.id if self.last_turn else "")

    def show_branch(self, turn: Turn) -> None:
        self.need_idle()
        self._cancel_task()
        self.chat.show(turn)
        self.save()

    def stop(self, *, hold_queue: bool = False) -> None:
        """End the reply now, keeping what has arrived."""
        if self.busy:
            turn = self.running
            self.abandon()
            awaits_user = bool(turn and (turn.kind == "summary" or turn.stop == "questions"))
            self._fall_idle(hold_queue=hold_queue or awaits_user)

    def abandon(self, why: str = "") -> None:
        """End and save whatever runs, and start nothing."""
        turn, comparison = self.running, self.comparison
        self.running = self.comparison = None
        self._cancel_task()
        if comparison:
            comparison.abandon()
        if turn:
            end_turn(self, turn, why)

    def move_on(self) -> None:
        """The user has declined the running turn for another message, so its end holds no queue."""
        self._given_up = self.running

    def need_idle(self) -> None:
        if self.busy:
            raise BusyError

    def model_is_ready(self) -> None:
        """Let go the messages that waited for one. A queue that was held stays held."""
        if self._awaits_model:
            self._advance()

    def level_for_retry(self, old: Turn) -> str:
        """Return the level that a plain retry uses in place of the status bar's, or "".

        Only the last turn has one, when it failed and no effort has been picked since. The advice
        under it names that level, so it is never a surprise.
        """
        is_unchanged = self._when_last_ended == (old, self.selection.held)
        if not (is_unchanged and old.problem and old is self.last_turn) or old.is_on_other_model:
            return ""
        was_refused_here = old.instead is not None and old.selection.is_on(self.selection)
        return (old.instead or "") if was_refused_here else old.level

    async def until_idle(self) -> None:
        """Wait until nothing runs."""
        is_idle = asyncio.Event()

        def check(_: SessionEvent) -> None:
            if not self.busy:
                is_idle.set()

        self.listeners.append(check)
        try:
            while self.busy:
                is_idle.clear()
                await is_idle.wait()
        finally:
            self.listeners.remove(check)

    # For a caller that awaits each turn itself: add it with one of these, then `run` it.

    def begin(self, prompt: str | Prompt, level: str = "", model: str = "") -> Turn:
        prompt = Prompt(prompt) if isinstance(prompt, str) else prompt
        return self.add(prompt_turn(self, prompt, self.last_turn, level, model))

    def begin_again(self, old: Turn | None = None, level: str = "", model: str = "") -> Turn:
        """Add another try at a prompt, by default the last. A level or model holds for it alone."""
        if (old := old or self.last_turn) is None:
            raise UserError("Nothing to send again: this chat has no prompt yet.")
        if not (level or model):
            level = self.level_for_retry(old)
        turn = another_try(self, old, self.selection_for(model=model), level)
        self.triager.take_retry(self.chat, old, turn.selection)
        return self.add(turn)

    def begin_summary(self, focus: str = "") -> Turn:
        return self.add(summary_turn(self, focus))

    async def run(self, turn: Turn) -> None:
        from zeph_tui.chat.loop import run_turn  # The first frame does not wait for it.

        await run_turn(self, turn)

    def _advance(self) -> None:
        """Start the next message in the queue, if nothing runs."""
        self._awaits_model = False
        while self.queue and not self.busy:
            if not self.can_send:
                self._awaits_model = True
                self.publish(ModelNeeded())
                break
            queued = self.queue.popleft()
            try:
                turn = queued_turn(self, queued)
            except UserError as error:  # The model changed while the message waited.
                self.publish(NotSent(str(error), was_queued=True))
            else:
                self._start(self.add(turn))
        self.publish(QueueChanged())

    def _start(self, turn: Turn) -> None:
        self._cancel_task()
        self.running, self._task = turn, asyncio.create_task(self._run_and_go_on(turn))
        self.publish(TurnStarted(turn))

    async def _run_and_go_on(self, turn: Turn) -> None:
        await self.run(turn)
        remedy = remedy_for(turn, self)
        self._task = asyncio.create_task(self._offer(remedy)) if remedy else None
        # After a failure the queue waits, so that the failed prompt can be sent again first.
        awaits_user = turn.stop in ("error", "questions") or turn.overflowed or remedy
        self._fall_idle(hold_queue=bool(awaits_user) and turn is not self._given_up)

    async def _offer(self, remedy: Remedy) -> None:
        if not await self.user.ask(Confirmation(remedy.question, is_costly=True)):
            return
        self._task = None
        try:
            self._start(remedy.begin()) if remedy.begin else self.compact()
        except UserError as error:
            self.publish(NotSent(str(error)))

    def _fall_idle(self, *, hold_queue: bool = False) -> None:
        self.running = self.comparison = None
        if hold_queue:
            self.publish(QueueChanged())
        else:
            self._advance()

    def _note_end(self, event: SessionEvent) -> None:
        if isinstance(event, TurnEnded):
            self._when_last_ended = (event.turn, self.selection.held)

    def _cancel_task(self) -> None:
        if self._task:
            self._task.cancel()
        self._task = None
