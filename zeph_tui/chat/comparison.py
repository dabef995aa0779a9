"""One prompt at several efforts at once. In agent mode, each works in a copy of the project."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from zeph_tui.base.errors import ProviderError, UserError
from zeph_tui.base.questions import Approval, User
from zeph_tui.base.text import counted
from zeph_tui.chat.chat import Chat
from zeph_tui.chat.events import (
    ComparisonEnded,
    ComparisonStarted,
    EventBus,
    NotSent,
    QuestionsChanged,
)
from zeph_tui.chat.new_turns import another_try
from zeph_tui.chat.turn import Turn
from zeph_tui.config.tools import AGENT
from zeph_tui.selection.selection import Selection
from zeph_tui.store.records import Compared, new_id

if TYPE_CHECKING:
    from zeph_tui.chat.loop import TurnRunner
    from zeph_tui.project.checkpoints.patches import Diff
    from zeph_tui.project.copy import Copy

MIN_LANES, MAX_LANES = 2, 4


class Lane(NamedTuple):
    level: str = ""  # Empty keeps the chat's.
    model: str = ""


def usual_lanes(selection: Selection) -> list[Lane]:
    """Return the weakest, the default and the strongest level."""
    choices, default = selection.spec.choices, selection.spec.options.default_effort
    if len(choices) < MIN_LANES:
        raise UserError(
            f"{selection.title} has no two levels to compare. Name models, as in "
            "/compare claude-opus-5-6:low gpt-6.2-sol:low."
        )
    return [Lane(level) for level in dict.fromkeys([choices[0], default, choices[-1]]) if level]


class Comparison:
    """It lasts from the command until an answer is kept, or the user leaves it."""

    def __init__(
        self,
        chat: Chat,
        lanes: Sequence[Lane],
        user: User,
        events: EventBus,
        add: Callable[[Turn, Callable[[], None]], "TurnRunner"],
        over: Callable[[], None],
    ) -> None:
        """`add` puts a turn in the chat, and returns its runner."""
        self._chat = chat
        self._user = user
        self._events = events
        self._add = add
        self._over = over
        self._runners: list[TurnRunner] = []
        self.turns: list[Turn] = []
        self.kept: Turn | None = None
        tools = chat.setup.tools
        self.is_of_jobs = tools.mode == AGENT and not tools.lost_folder
        self.is_keeping = False  # From the question until a job's changes are in, or declined.
        self._copies: list[Copy] = []
        self._task = asyncio.create_task(self._start(lanes))  # It starts them, or keeps one.

    @property
    def is_streaming(self) -> bool:
        return not all(turn.ended for turn in self.turns)

    def keep(self, turn: Turn) -> None:
        """Stop the other lanes. The comparison is over once this one has ended.

        A job must have ended already, and its changes need the user's yes.
        """
        if turn.ended and not (turn.has_text or (self.is_of_jobs and turn.has_calls)):
            raise UserError("That lane has no answer to keep")
        if self.is_of_jobs and not turn.ended:
            raise UserError("That lane is still at work")
        if self.kept or not self._task.done():
            return
        if self.is_of_jobs:
            self._task = asyncio.create_task(self._keep_job(turn))
        else:
            self._declare_kept(turn)
            self._leave_if_decided()

    async def changes_of(self, turn: Turn) -> "Diff":
        """Return what a job that has ended did to its copy."""
        copy = self._chat.tools_of(turn).project
        await copy.background.end_all()
        return await copy.checkpoints.diff_of_turn(turn.id)

    def stop(self) -> None:
        self._end_lanes()
        self._leave_if_decided()

    def leave(self) -> None:
        self.abandon()
        self._over()

    def abandon(self) -> None:
        """End every lane and save it."""
        self._task.cancel()
        self._end_lanes()
        self._chat.in_copies.clear()
        for copy in self._copies:
            copy.close()
        if self.turns:
            self.turns = []
            self._events.publish(ComparisonEnded(self.kept.id if self.kept else None))

    def _declare_kept(self, turn: Turn) -> None:
        chat, self.kept = self._chat, turn
        turn.comparison = turn.comparison and replace(turn.comparison, won=True)
        chat.show(turn)
        chat.save(turn)
        if not chat.is_private:
            chat.runtime.triager.learn_from_comparison(chat.record.id, turn, self.turns)
        self._end_lanes(but=turn)

    async def _keep_job(self, turn: Turn) -> None:
        chat, replaces = self._chat, turn.settings.replaces
        own, copy = chat.setup.project.checkpoints, chat.tools_of(turn).project.checkpoints
        try:
            diff = await self.changes_of(turn)
            left = await own.in_the_way(copy, turn.id, replaces)
            self.is_keeping = True
            if await self._user.ask(_approval_of(turn, diff, left)):
                await own.take_in(copy, turn.id)
                self._declare_kept(turn)  # From here on, even a cancel leaves its changes in.
                for note in await own.swap(turn.id, replaces):
                    turn.warn(note)
        except UserError as error:
            self._events.publish(NotSent(str(error)))
        if self.kept:
            chat.save(turn)
            self.leave()
        else:
            self.is_keeping = False
            self._events.publish(QuestionsChanged())

    def _end_lanes(self, but: Turn | None = None) -> None:
        for runner in self._runners:
            if runner.turn is not but and not runner.turn.ended:
                runner.stop()

    def _leave_if_decided(self) -> None:
        if self.turns and self.kept and self.kept.ended and not self.is_of_jobs:
            self.leave()

    async def _start(self, lanes: Sequence[Lane]) -> None:
        chat = self._chat
        shown, comparison = chat.path[-1], Compared(new_id())
        try:
            if self.is_of_jobs:
                from zeph_tui.project.copy import Copy

                self._copies = await Copy.several(chat.setup.project, len(lanes), [shown.id])
            self.turns = await _agreed(chat, lanes, self._user, afresh=self.is_of_jobs)
        except UserError as error:
            self._events.publish(NotSent(str(error)))
            self.leave()
            return
        for turn, copy in zip(self.turns, self._copies, strict=False):
            chat.in_copies[turn] = chat.setup.tools.in_copy(copy)
            for note in copy.notes:
                turn.warn(f"At the start of this try: {note}")
        for turn in self.turns:
            turn.comparison = comparison
            if turn is not shown:
                self._runners.append(self._add(turn, self._leave_if_decided))
        chat.show(shown)  # It stays in view until one is kept.
        chat.save(shown)
        self._events.publish(ComparisonStarted(tuple(turn.id for turn in self.turns)))
        for runner in self._runners:
            runner.start()


def _approval_of(turn: Turn, diff: "Diff", left: list[str]) -> Approval:
    files = counted(diff.file_count, "file")
    title = f"Keep {turn.effort.label}? Its changes to {files} replace the earlier answer's."
    if left:
        title += f" {counted(len(left), 'path')} will be left out, as below."
    return Approval(
        title, "\n".join([*left, *diff.notes, diff.text]).rstrip(), "diff", in_turn=False
    )


async def _agreed(chat: Chat, lanes: Sequence[Lane], user: User, *, afresh: bool) -> list[Turn]:
    """Plan the lanes within the limits, and again if the selection is changed before they go."""
    while True:
        held = (chat.setup.selection.title, chat.setup.selection.requested)
        last, turns = chat.path[-1], await _plan(chat, lanes)
        turns = [turn if afresh or not _is_answered_by(last, turn) else last for turn in turns]
        await chat.runtime.spending.check_together([t for t in turns if not t.ended], user)
        if held == (chat.setup.selection.title, chat.setup.selection.requested):
            return turns


async def _plan(chat: Chat, lanes: Sequence[Lane]) -> list[Turn]:
    """Return a turn for each lane. If one is refused, all are."""
    last = chat.path[-1]
    places = [chat.setup.selection_for(model=lane.model) for lane in lanes]
    if len({place.model for place in places if place.provider.is_embedded}) > 1:
        raise UserError("Only one embedded model runs at a time. Compare levels of one.")
    models = {place.title: place for place in places}
    await asyncio.gather(*(_describe(chat, place) for place in models.values()))

    turns = []
    for lane in lanes:
        selection = chat.setup.selection_for(lane.level, lane.model)
        selection, _ = chat.runtime.triager.resolved(
            selection, last.prompt, last.parent, last.attachments
        )
        turns.append(another_try(chat, last, selection, lane.level))
    if len({(turn.selection.title, turn.selection.sent) for turn in turns}) < len(turns):
        raise UserError("Two of those come to the same model and effort. Name each once.")
    return turns


def _is_answered_by(old: Turn, lane: Turn) -> bool:
    """Tell whether the answer in view is the one that a lane would pay for again."""
    is_alike = old.selection.is_on(lane.selection) and (
        old.stored is not None or old.settings.system == lane.settings.system
    )
    return is_alike and old.stop == "end" and old.sent_effort == lane.selection.sent


async def _describe(chat: Chat, selection: Selection) -> None:
    with suppress(ProviderError):  # That lane will fail by itself.
        await chat.runtime.connector.ready(selection.provider, selection.model)
