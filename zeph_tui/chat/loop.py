"""A turn from start to end: get ready, stream a step, run its calls, and go round again."""

import asyncio
import json
from collections import deque
from collections.abc import Callable
from functools import partial

from zeph_tui.base.errors import ProviderError, UserError
from zeph_tui.base.messages import Text, Thinking, ToolResult
from zeph_tui.base.questions import User
from zeph_tui.base.text import counted, one_line
from zeph_tui.chat.attempts import Attempts
from zeph_tui.chat.chat import Chat
from zeph_tui.chat.compactor import Compactor
from zeph_tui.chat.context.compaction import summarize
from zeph_tui.chat.context.window import estimate
from zeph_tui.chat.costs.pricing import cost_of
from zeph_tui.chat.costs.spending import OverLimit
from zeph_tui.chat.events import EventBus, TurnEnded
from zeph_tui.chat.observations import learn_from_error, learn_from_turn
from zeph_tui.chat.preparation import EffortChanged, prepare, ready
from zeph_tui.chat.repetition import ECHO_WARNING, WARNING, Echo, Repetition
from zeph_tui.chat.request import Content, content_for, open_tools, single_message
from zeph_tui.chat.steering import Steering
from zeph_tui.chat.step import Purpose, Step
from zeph_tui.chat.streaming import Watch, close_step, drop_and_pause, drop_step, stream_step
from zeph_tui.chat.submission import Submission
from zeph_tui.chat.triage.questions import LoggedUser, as_text
from zeph_tui.chat.turn import REPEATS_ITSELF, Ending, Turn
from zeph_tui.config.tools import CHAT
from zeph_tui.providers.errors.causes import is_overflow
from zeph_tui.providers.events import CONTEXT_FULL, Event, Notice, Retrying, Stop
from zeph_tui.store.records import UNPRICED, Reminder
from zeph_tui.tools.gate import PartialOutput, Progress, ToolReport
from zeph_tui.tools.session import TurnTools
from zeph_tui.tools.tool import MAX_CHARACTERS

_SAVE_SECONDS = 0.4
_CUT = "Not run: the reply was cut at the output limit, inside this call. Make it shorter."


class _GoesRound(Exception):
    """A reply repeats the same text without end."""


class _Outdated(Exception):
    """The user spoke or picked while a request waited for its retry."""


class TurnRunner:
    """Runs one turn in a task of its own. A failure ends the turn, and is never raised."""

    def __init__(
        self,
        chat: Chat,
        turn: Turn,
        queue: deque[Submission],
        user: User,
        events: EventBus,
        then: Callable[[], None],
    ) -> None:
        """`then` is called once the turn has ended, unless it was stopped."""
        self.turn = turn
        self.steering = Steering(chat, turn, queue)
        self._chat = chat
        self._is_job = chat.setup.tools.mode != CHAT
        self._hooks = chat.tools_of(turn).hooks_for(chat.record.id, turn.id, turn.warn)
        until = chat.setup.until if self.steering.is_possible else None
        if turn in chat.in_copies:  # Levels are compared by their first tries.
            until = chat.setup.until and chat.setup.until._replace(attempts=1)
        self._attempts = Attempts(chat, turn, until) if until else None
        self._user = user
        self._events = events
        self._then = then
        self.task: asyncio.Task[None] | None = None

    def start(self) -> None:
        if not self.turn.ended:
            self.task = asyncio.create_task(self._run())
            self.turn.start(self._events.publish)

    def stop(self, why: str = "") -> None:
        """End the turn now, keeping what has arrived."""
        if self.task:
            self.task.cancel()
        self._end(Ending("cancelled", why))

    async def _run(self) -> None:
        saver = asyncio.create_task(self._keep_saving())
        ending = Ending("cancelled")
        try:
            ending = await self._answer()
        except Exception as error:  # Even a bug of ours ends only this turn.
            ending = self._ending_for(error)
        finally:
            saver.cancel()
            was_stopped = self.turn.ended
            self._end(ending)
        if not was_stopped:
            self._then()

    async def _answer(self) -> Ending:
        chat, turn = self._chat, self.turn
        await chat.commit(turn)  # The prompt is on disk before it leaves.
        hooks = self._hooks if turn.kind == "prompt" else None
        if hooks and (context := await hooks.on_prompt(turn.prompt)):
            turn.interject(Reminder(context))
        if self._attempts:
            await ready(chat, turn, turn.selection)  # A missing key need not wait for the tests.
            await self._put_files_back()
            await self._attempts.begin()
        selection = await prepare(chat, turn, self._user)
        if selection is None:
            return Ending("questions")  # Nobody is there to answer them, so they are the reply.
        turn.select(selection)
        if turn.kind == "summary":
            await summarize(turn, self._send_alone)
            return Ending("end")
        await self._put_files_back()
        return await self._take_steps(await open_tools(chat, turn))

    async def _take_steps(self, tools: TurnTools | None) -> Ending:
        chat, turn, steering = self._chat, self.turn, self.steering
        max_steps = chat.runtime.launch.max_steps(chat.setup.tools.mode)
        out_of_steps = Ending("length", f"the limit of {counted(max_steps, 'step')}")
        fixed = estimate(turn.settings.system + json.dumps(tools.specs if tools else ""))
        compactor = Compactor(turn, self._send_alone, fixed) if self._is_job else None
        repetition = Repetition()
        while True:
            step = await self._next_step(tools, compactor)
            if step.detail == REPEATS_ITSELF:
                if repetition.times_seen:
                    return Ending("length", REPEATS_ITSELF)
                repetition.times_seen += 1
                drop_step(turn, step)
                turn.interject(Reminder(ECHO_WARNING))
                continue
            if not step.calls:
                if step.stop != "end" or not await self._goes_on(step, len(turn.steps) < max_steps):
                    return Ending("end")
                if len(turn.steps) >= max_steps:
                    return out_of_steps
                continue
            if tools is None or not tools.specs:
                return _refuse_calls(turn, step)
            if not _may_run_calls(turn, step):
                step.close_calls("error", "Not run: the reply was not whole.")
                return Ending(step.stop or "error", step.detail)
            if len(turn.steps) >= max_steps:
                step.close_calls("interrupted", "Not run: the turn reached its limit of steps.")
                return out_of_steps

            await chat.commit(turn)  # After a crash a saved call is closed, never run again.
            room = compactor.result_characters(step) if compactor else MAX_CHARACTERS
            await self._run_calls(step, tools, room)

            if self._hooks:
                self._hooks.check_halt()
            if turn.triage.outcome == "left":
                return Ending("questions")
            if steering.needs_new_turn:
                return Ending("cancelled", "for your next message, which goes with other settings")
            if self._is_job and repetition.is_seen_at(step):
                if repetition.times_seen > 1:
                    return Ending("length", REPEATS_ITSELF)
                turn.interject(Reminder(WARNING))

    async def _goes_on(self, step: Step, has_room: bool) -> bool:
        """The model has finished. Return whether it has been told to do more.

        Stop hooks come first, so that the check sees what they change.
        """
        turn, hooks = self.turn, self._hooks
        why: str | None = ""
        if hooks and (turn in self._chat.in_copies or not turn.comparison):
            why = await hooks.on_stop(step.text, has_calls=turn.has_calls, may_go_on=has_room)
        if why:
            turn.interject(Reminder(why))
            return True
        return bool(self._attempts and await self._attempts.check(is_last=why is None))

    async def _catch_up(self) -> None:
        """Take in the user's messages and effort, and hold the next step to the limits."""
        chat, turn = self._chat, self.turn
        was_asked = True
        while was_asked:  # They may have picked again before they answered.
            logged = len(turn.entries)
            if self._hooks:
                await self.steering.show_messages_to(self._hooks)
            self.steering.catch_up()
            if len(turn.entries) > logged:
                await chat.commit(turn)
            was_asked = bool(turn.requests) and await self._check_spending()

    async def _check_spending(self, tokens: int | None = None) -> bool:
        spending = self._chat.runtime.spending
        return await spending.check(self.turn, self.turn.selection, self._user, tokens)

    async def _next_step(self, tools: TurnTools | None, compactor: Compactor | None) -> Step:
        """In a job, compact before the window fills, and again if it overflows even so."""
        content = partial(content_for, self._chat, self.turn, tools)
        while True:
            await self._catch_up()
            if compactor and await compactor.make_room():
                continue
            try:
                step = await self._stream("reply", content)
            except ProviderError as error:
                if compactor and is_overflow(error) and await compactor.recover():
                    continue
                raise
            if not (compactor and step.detail == CONTEXT_FULL and await compactor.recover()):
                return step

    async def _stream(self, purpose: Purpose, content: Callable[[], Content]) -> Step:
        """Take a step. In a job, one that breaks off is asked for again. Its calls have not run."""
        number = 0
        while True:
            step, number = Step(self.turn.selection, purpose), number + 1
            try:
                await stream_step(self._chat, self.turn, step, content(), self._watch(purpose))
                self._chat.count_spending(self.turn)  # Its tools may run for long.
                return step
            except _GoesRound:
                step.apply(Stop("length", REPEATS_ITSELF))
                close_step(self.turn, step, "length")
                return step
            except _Outdated:
                drop_step(self.turn, step)
            except ProviderError as error:
                if not self._is_job:
                    raise
                await drop_and_pause(self.turn, step, error, number)
            await (self._catch_up() if purpose == "reply" else self._check_spending())

    def _watch(self, purpose: Purpose) -> Watch:
        echo = Echo()

        def watch(event: Event) -> None:
            match event:
                case Text(text) | Thinking(text) if self._is_job and echo.is_heard_in(text):
                    raise _GoesRound
                case Retrying(seconds=0) if purpose == "reply" and self.steering.has_news:
                    raise _Outdated

        return watch

    async def _send_alone(self, purpose: Purpose, prompt: str) -> Step:
        await self._check_spending(estimate(prompt))
        return await self._stream(purpose, partial(single_message, prompt))

    async def _run_calls(self, step: Step, tools: TurnTools, max_characters: int) -> None:
        def report(item: ToolReport) -> None:
            match item:
                case ToolResult():
                    step.add_result(item)
                case Progress(call_id, text):
                    step.note_progress(call_id, text)
                case PartialOutput(call_id, read):
                    step.outputs[call_id] = read
                case Notice(text):
                    self.turn.warn(text)

        if step.stop == "length":
            step.add_result(ToolResult(step.calls[-1].id, _CUT, "error"))
        user = LoggedUser(self._user, self.turn)
        await tools.run(step.open_calls, user, report, max_characters, self._hooks)
        step.close_calls("error", "The tool gave no result.")

    async def _put_files_back(self) -> None:
        """Another try starts from the files as they were, since the model forgets the last one."""
        turn, project = self.turn, self._chat.setup.project
        if turn.settings.replaces and not turn.comparison and project.has_checkpoints:
            for outcome in await project.checkpoints.put_back(turn.settings.replaces):
                lead = f"Before this try: {outcome.summary}"
                turn.warn(" ".join([lead, *outcome.kept, *outcome.caveats]))

    async def _keep_saving(self) -> None:
        saved = self.turn.size
        while not self._chat.is_private:
            await asyncio.sleep(_SAVE_SECONDS)
            if self.turn.size != saved:
                saved = self.turn.size
                await self._chat.commit(self.turn)  # A slow disk gets fewer saves, not a queue.

    def _ending_for(self, error: Exception) -> Ending:
        match error:
            case ProviderError():
                return learn_from_error(self._chat, self.turn, error)
            case EffortChanged():
                return Ending("error", str(error), instead=error.now)
            case OverLimit() if self._attempts and self.turn.steps:
                return Ending("error", f"{error} The check has not passed.", gave_up=True)
            case UserError():
                return Ending("error", str(error))
        from zeph_tui.base.crash import report_crash

        return Ending("error", report_crash(error))

    def _end(self, ending: Ending) -> None:
        """Close the log, price it, save it, and say so. A second call does nothing."""
        chat, turn = self._chat, self.turn
        if turn.ended:
            return
        if turn.triage.outcome == "left" and ending.stop != "error":
            if turn.last_step:
                turn.last_step.interrupt_calls()
            _reply_with_questions(turn)
        last = turn.last_step
        if self._attempts:
            self._attempts.end()
        was_to_be_checked = (self._attempts or self._hooks) and last and last.stop == "end"
        if last and last.stop and not (last.calls or was_to_be_checked):
            ending = ending._replace(stop=last.stop, detail=last.detail)  # The server's stands.
        for step in turn.requests:
            close_step(turn, step, ending.stop if step is last else "cancelled")
        if last:
            last.interrupt_calls()
        learn_from_turn(chat, turn, ending)
        overflowed, cost = ending.overflowed or ending.detail == CONTEXT_FULL, cost_of(turn)
        turn.end(ending._replace(overflowed=overflowed, seconds=turn.elapsed, cost=cost))
        chat.count_cost(turn)
        chat.count_spending(turn)
        chat.save(turn)
        self._events.publish(TurnEnded(turn.id, ending.stop, turn.problem))


def _may_run_calls(turn: Turn, step: Step) -> bool:
    """A model that is cut off inside a call is told so, but not twice running."""
    if step.stop != "length":
        return step.stop == "end"
    was_cut_before = any(earlier.stop == "length" for earlier in turn.steps[-2:-1])
    return step.detail != CONTEXT_FULL and not was_cut_before


def _refuse_calls(turn: Turn, step: Step) -> Ending:
    step.close_calls("error", "Not run: no tools are on.")
    name = one_line(step.calls[0].name, 60)
    problem = f"The model called {name}, but no tools are on. Use /tools or --tools."
    if not step.text.strip():
        return Ending("error", problem)
    turn.warn(problem)
    return Ending(step.stop or "end", step.detail)


def _reply_with_questions(turn: Turn) -> None:
    """Unanswered questions are the reply, and the next prompt can answer them."""
    step = Step(turn.selection, stop="questions")
    turn.add_step(step)
    step.apply(Text(as_text(turn.triage.questions, turn.triage.note)))
    step.first_token_seconds = step.first_word_seconds = None  # No model was waited for.
    step.close(UNPRICED)
