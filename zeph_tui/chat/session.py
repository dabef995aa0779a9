"""An open chat as a front end drives it: sending, the queue, stopping, and its events."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, Self

from zeph_tui.base.errors import BusyError, UserError
from zeph_tui.base.questions import Confirmation, QuestionQueue, User
from zeph_tui.chat.chat import Chat
from zeph_tui.chat.comparison import Comparison, Lane
from zeph_tui.chat.context.messages import since_summary
from zeph_tui.chat.events import (
    BackgroundChanged,
    EventBus,
    ModelNeeded,
    NotSent,
    ProviderChanged,
    QuestionsChanged,
    QueueChanged,
    SessionEvent,
    TurnEnded,
)
from zeph_tui.chat.new_turns import another_try, selection_of, summary_turn, turn_for
from zeph_tui.chat.runtime import Runtime
from zeph_tui.chat.submission import Submission
from zeph_tui.chat.turn import Turn
from zeph_tui.config.providers import Provider
from zeph_tui.locales import Words, label
from zeph_tui.project.attachments import Prompt, check_attachments
from zeph_tui.project.project import Project
from zeph_tui.selection.launch import RESUMED, Launch, Sourced
from zeph_tui.selection.selection import Selection
from zeph_tui.store.records import Mark

if TYPE_CHECKING:
    from zeph_tui.chat.loop import TurnRunner
    from zeph_tui.chat.steering import Wait
    from zeph_tui.project.checkpoints.checkpoints import Outcome


class _Offer(NamedTuple):
    """What a yes can do about a reply that ran out of room."""

    question: str  # It names any effort that is not the status bar's.
    accept: Callable[[], object]


class Session:
    def __init__(self, chat: Chat) -> None:
        runtime, setup = chat.runtime, chat.setup
        self.chat = chat
        self.setup, self.project, self.tools = setup, setup.project, setup.tools
        self.runtime, self.store, self.triager = runtime, runtime.store, runtime.triager
        self.providers, self.connector = runtime.providers, runtime.connector
        self.events = EventBus()
        self.user = QuestionQueue(partial(self.events.publish, QuestionsChanged()))
        self.queue: deque[Submission] = deque()
        self.comparison: Comparison | None = None
        self._runner: TurnRunner | None = None
        self._tasks: set[asyncio.Task[None]] = set()  # A stopped turn's takes a moment to end.
        self._offer: asyncio.Task[None] | None = None
        self._ended = asyncio.Event()  # Set when what now runs is over.
        self._awaits_model = False
        self._given_up: Turn | None = None
        self._when_last_ended: tuple[str, str] | None = None  # A turn, and the effort asked then.
        self.events.subscribe(self._note_end)
        self.providers.listeners.append(self._update_provider)
        self.project.background.on_change = lambda n: self.events.publish(BackgroundChanged(n))

    @classmethod
    def new(
        cls,
        runtime: Runtime,
        selection: Selection,
        system: Sourced | None = None,
        *,
        private: bool = False,
        project: Project | None = None,
    ) -> Self:
        """Open an empty chat. A resumed chat's system prompt stays with that chat."""
        inherited = None if system and system.source == RESUMED else system
        return cls(Chat(runtime, selection, inherited, private=private, project=project))

    def close(self) -> None:
        """End any reply, keeping what has arrived, and let go of the chat."""
        self.events.unsubscribe_all()
        self.project.background.stop_all()
        self.abandon()
        self.providers.listeners.remove(self._update_provider)

    async def aclose(self) -> None:
        """Close it, and wait until the commands that it started have ended."""
        jobs = [job.task for job in self.project.background.running]
        self.close()
        await asyncio.gather(*self._tasks, *jobs, return_exceptions=True)

    # What there is to see.

    @property
    def launch(self) -> Launch:
        return self.runtime.launch

    @property
    def words(self) -> Words:
        return self.runtime.words

    @property
    def selection(self) -> Selection:
        return self.setup.selection

    @property
    def turns(self) -> list[Turn]:
        """The branch in view."""
        return self.chat.path

    @property
    def last_turn(self) -> Turn | None:
        return self.chat.last_turn

    @property
    def last_prompt(self) -> Turn | None:
        return next((turn for turn in reversed(self.turns) if turn.kind == "prompt"), None)

    @property
    def running(self) -> Turn | None:
        return self._runner.turn if self._runner else None

    @property
    def busy(self) -> bool:
        return bool(self._runner or self.comparison)

    @property
    def is_streaming(self) -> bool:
        """Whether a reply is under way. A comparison is busy for longer: until one is kept."""
        return bool(self._runner or (self.comparison and self.comparison.is_streaming))

    @property
    def can_send(self) -> bool:
        """False while the user has yet to choose a model, or to agree to its download."""
        provider, model = self.selection.provider, self.selection.model
        return bool(model) and not self.connector.must_download(provider, model)

    @property
    def can_steer(self) -> bool:
        """Whether the running turn may take more steps, and so hear a message."""
        return bool(self._runner and self._runner.steering.is_possible)

    @property
    def pending(self) -> "Wait | None":
        """What the model and effort that are picked wait for, if the running turn has others."""
        return self._runner.steering.pending if self._runner else None

    @property
    def can_answer_now(self) -> bool:
        turn = self._thinking_turn()
        return bool(turn and turn.selection.weakest not in ("", turn.selection.sent))

    def level_for_retry(self, old: Turn) -> str:
        """Return the level that a plain retry uses in place of the status bar's, or "".

        Only the last turn has one, when it failed and no effort has been picked since. The advice
        under it names that level, so it is never a surprise.
        """
        is_unchanged = self._when_last_ended == (old.id, self.selection.requested)
        is_last_failure = old.problem and old is self.last_turn
        if not (is_unchanged and is_last_failure) or old.settings.is_on_other_model:
            return ""
        was_refused_here = old.instead is not None and old.selection.is_on(self.selection)
        return (old.instead or "") if was_refused_here else old.settings.level

    # Sending. Every turn, a lane of a comparison too, gets its runner in `_add`.

    async def ask(self, submission: Submission) -> Turn:
        """Send now, and return the turn once it has ended. Cancelling this stops the turn."""
        turn = self.start(await self.completed(submission))
        try:
            await self.until_idle()
        finally:
            if not turn.ended:
                self.abandon()
        return turn

    async def completed(self, submission: Submission) -> Submission:
        """Return it with what takes time: its commands' output, and its servers' resources."""
        submission = await submission.with_outputs(self.tools, self.user)
        return await submission.with_resources(self.user)

    def start(self, submission: Submission) -> Turn:
        self.need_idle()
        return self._start(turn_for(self.chat, submission))

    def send(self, submission: Submission) -> None:
        """Send now, or at the next step of a job, or after those that wait."""
        if submission.level or submission.template or self.selection.model:
            check_attachments(submission.prompt.attachments, selection_of(self.chat, submission))
        if not self.can_steer or submission.template or submission.beside:
            submission = submission._replace(steers=False)
        if self._runner and submission.steers and not submission.model:
            self._runner.steering.check_size(submission.prompt)
        place = sum(other.steers for other in self.queue) if submission.steers else len(self.queue)
        is_an_answer = self.last_turn and self.last_turn.stop == "questions"
        self.queue.insert(0 if is_an_answer else place, submission)
        self._advance()

    def send_again(self, old: Turn | None = None, level: str = "", model: str = "") -> None:
        """Try a prompt again, by default the last. A level or a model holds for this try alone."""
        self.need_idle()
        if (old := old or self.last_turn) is None:
            raise UserError("Nothing to send again: this chat has no prompt yet.")
        if not (model or self.can_send):
            self.events.publish(ModelNeeded())
            return
        level = level if level or model else self.level_for_retry(old)
        turn = another_try(self.chat, old, self.setup.selection_for(model=model), level)
        if not self.chat.is_private:
            tries = self.chat.siblings(old)
            self.triager.learn_from_retry(self.chat.record.id, old, tries, turn.selection)
        self._start(turn)

    def answer_now(self) -> None:
        """Stop the thinking, and send the prompt again at the lowest effort."""
        if not (turn := self._thinking_turn()):
            raise UserError("No reply is thinking, so there is nothing to cut short.")
        if not self.can_answer_now:
            raise UserError(f"{turn.selection.title} has no lower effort to answer at.")
        self.abandon("for an answer at the lowest effort")
        self._try_at(turn, turn.selection.weakest)

    def compact(self, focus: str = "") -> None:
        """Summarize the chat, then send again a last prompt that did not fit."""
        self.need_idle()
        last, summary = self.last_turn, summary_turn(self.chat, focus)
        if last and last is not summary.parent and last.kind == "prompt":
            level = last.settings.level if last.settings.level.isalpha() else ""  # As it is typed.
            prompt = Prompt(last.prompt, last.attachments)
            self.queue.appendleft(Submission(prompt, last.prompt, level, steers=False))
        self._start(summary)

    def compare(self, lanes: Sequence[Lane]) -> None:
        self.need_idle()
        self._withdraw_offer()
        # The lanes fill the screen, so a question from one would never be seen.
        add = partial(self._add, user=QuestionQueue(changed=lambda: None))
        self.comparison = Comparison(self.chat, lanes, self.user, self.events, add, self._fall_idle)

    def model_is_ready(self) -> None:
        """Let go the submissions that waited for one. A queue that was held stays held."""
        if self._awaits_model:
            self._advance()

    # Stopping and waiting.

    def stop(self, *, hold_queue: bool = False) -> None:
        """End the reply now, keeping what has arrived."""
        if self.busy:
            turn = self.running
            self.abandon()
            awaits_user = bool(turn and (turn.kind == "summary" or turn.stop == "questions"))
            self._fall_idle(hold_queue=hold_queue or awaits_user)

    def abandon(self, why: str = "") -> None:
        """End and save whatever runs, and start nothing."""
        runner, comparison = self._runner, self.comparison
        self._clear_running()
        self._withdraw_offer()
        if comparison:
            comparison.abandon()
        if runner:
            runner.stop(why)

    def move_on(self) -> None:
        """The user has declined the running turn for another message, so its end holds no queue."""
        self._given_up = self.running

    def need_idle(self) -> None:
        if self.busy:
            raise BusyError

    async def until_idle(self) -> None:
        while self.busy:
            await self._ended.wait()

    # Between turns.

    def select(self, selection: Selection) -> Selection:
        return self.setup.select(selection)

    def show_branch(self, turn: Turn) -> None:
        self.need_idle()
        self._withdraw_offer()
        self.chat.show(turn)
        self.chat.save()

    def mark(self, turn: Turn, mark: Mark) -> None:
        """Mark a reply as good or bad. The same mark again takes it away."""
        self.triager.toggle_mark(turn, mark)
        self.chat.save(turn)
        if not self.chat.is_private:
            self.triager.learn_from_mark(self.chat.record.id, turn)

    def undo(self) -> Awaitable["Outcome"]:
        """Take back the last turn's changes to files. The next prompt tells the model."""
        self.need_idle()
        return self.project.checkpoints.undo(self.last_turn.id if self.last_turn else "")

    def redo(self) -> Awaitable["Outcome"]:
        self.need_idle()
        return self.project.checkpoints.redo(self.last_turn.id if self.last_turn else "")

    def refresh(self, provider: Provider) -> None:
        """Ask a server for its models in the background, if what is known of them is old."""
        in_use = self.selection.model if provider.name == self.selection.provider.name else ""
        self.connector.listings.refresh(provider, in_use)

    def not_honoured(self, selection: Selection) -> tuple[str, ...]:
        with suppress(UserError):  # A wrong address in the environment matters only if it is used.
            by_model = self.providers.not_honoured.at(selection.provider.identity)
            return by_model.get(selection.model, ())
        return ()

    def _advance(self) -> None:
        """Start the next submission in the queue, if nothing runs."""
        self._awaits_model = False
        while self.queue and not self.busy:
            if not self.can_send:
                self._awaits_model = True
                self.events.publish(ModelNeeded())
                break
            try:
                self.start(self.queue.popleft())
            except UserError as error:  # The model changed while it waited.
                self.events.publish(NotSent(str(error), was_queued=True))
        self.events.publish(QueueChanged())

    def _start(self, turn: Turn) -> Turn:
        self._withdraw_offer()
        self._runner = self._add(turn, partial(self._go_on_after, turn), self.user)
        self._runner.start()
        if task := self._runner.task:
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)
        return turn

    def _add(self, turn: Turn, then: Callable[[], None], user: User) -> "TurnRunner":
        from zeph_tui.chat.loop import TurnRunner  # The first frame does not wait for it.

        self.chat.add(turn)
        return TurnRunner(self.chat, turn, self.queue, user, self.events, then)

    def _go_on_after(self, turn: Turn) -> None:
        if offer := self._offer_for(turn):
            self._offer = asyncio.create_task(self._make_offer(offer))
        # After a failure the queue waits, so that the failed prompt can be sent again first.
        awaits_user = turn.stop in ("error", "questions") or turn.overflowed or offer
        self._fall_idle(hold_queue=bool(awaits_user) and turn is not self._given_up)

    def _fall_idle(self, *, hold_queue: bool = False) -> None:
        self._clear_running()
        if hold_queue:
            self.events.publish(QueueChanged())
        else:
            self._advance()

    def _clear_running(self) -> None:
        self._runner = self.comparison = None
        self.project.background.end_turn()
        self._ended.set()
        self._ended = asyncio.Event()  # The next turn may run in another event loop.

    def _offer_for(self, turn: Turn) -> _Offer | None:
        if turn.kind != "prompt":
            return None
        has_reply = turn.has_text or turn.has_calls
        if turn.overflowed and (has_reply or since_summary(turn.ancestors())[1]):
            then = "" if has_reply else " and send the prompt again"
            question = f"The chat no longer fits. /compact it{then}? That uses the lowest effort."
            return _Offer(question, self.compact)
        if not turn.ran_out_while_thinking:
            return None
        selection = turn.selection
        if selection.weakest not in ("", selection.sent):
            again = partial(self._try_at, turn, selection.weakest)
            return _Offer(f"Send the prompt again at {label(selection.weakest)}?", again)
        if limit := selection.provider.entry.max_tokens:
            at_level = f" at {label(selection.sent)}" if selection.sent else ""
            question = (
                f"Lift max_tokens ({limit:,}) until you quit, and send the prompt again{at_level}?"
            )
            return _Offer(question, partial(self._try_without_limit, turn))
        return None

    async def _make_offer(self, offer: _Offer) -> None:
        if await self.user.ask(Confirmation(offer.question, is_costly=True)):
            self._offer = None
            try:
                offer.accept()
            except UserError as error:
                self.events.publish(NotSent(str(error)))

    def _withdraw_offer(self) -> None:
        if self._offer:
            self._offer.cancel()
        self._offer = None

    def _try_at(self, turn: Turn, level: str) -> None:
        self._start(another_try(self.chat, turn, turn.selection, level))

    def _try_without_limit(self, turn: Turn) -> None:
        provider = self.providers[turn.selection.provider.name]
        self.providers.update(replace(provider, entry=replace(provider.entry, max_tokens=None)))
        self._try_at(turn, turn.selection.sent)

    def _thinking_turn(self) -> Turn | None:
        turn = self.running
        return turn if turn and turn.was_sent and not (turn.has_text or turn.has_calls) else None

    def _note_end(self, event: SessionEvent) -> None:
        if isinstance(event, TurnEnded):
            self._when_last_ended = (event.turn, self.selection.requested)

    def _update_provider(self, provider: Provider) -> None:
        before, last = self.selection, self.last_turn
        if provider.name == before.provider.name:
            self.select(replace(before, provider=provider))
        is_getting_ready = last and not (last.ended or last.is_settled)  # Then it says so itself.
        note = "" if is_getting_ready or not before.model else self.selection.change_from(before)
        self.events.publish(ProviderChanged(note))
