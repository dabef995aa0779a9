"""One prompt at several efforts at once."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from zeph_tui.base.errors import ProviderError, UserError
from zeph_tui.base.questions import User
from zeph_tui.chat.chat import Chat
from zeph_tui.chat.events import ComparisonEnded, ComparisonStarted, EventBus, NotSent
from zeph_tui.chat.new_turns import another_try
from zeph_tui.chat.turn import Turn
from zeph_tui.selection.selection import Selection
from zeph_tui.store.records import Compared, new_id

if TYPE_CHECKING:
    from zeph_tui.chat.loop import TurnRunner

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
        self._events = events
        self._add = add
        self._over = over
        self._runners: list[TurnRunner] = []
        self.turns: list[Turn] = []
        self.kept: Turn | None = None
        self._starting = asyncio.create_task(self._start(lanes, user))

    @property
    def is_streaming(self) -> bool:
        return not all(turn.ended for turn in self.turns)

    def keep(self, turn: Turn) -> None:
        """Stop the other lanes. The comparison is over once this one has ended."""
        if turn.ended and not turn.has_text:
            raise UserError("That lane has no answer to keep")
        if self.kept is None:
            self.kept = turn
            turn.comparison = turn.comparison and replace(turn.comparison, won=True)
            chat = self._chat
            chat.show(turn)
            chat.save(turn)
            if not chat.is_private:
                chat.runtime.triager.learn_from_comparison(chat.record.id, turn, self.turns)
            self.stop(but=turn)

    def stop(self, but: Turn | None = None) -> None:
        self._end_lanes(but)
        self._leave_if_decided()

    def leave(self) -> None:
        self.abandon()
        self._over()

    def abandon(self) -> None:
        """End every lane and save it."""
        self._starting.cancel()
        self._end_lanes()
        if self.turns:
            self.turns = []
            self._events.publish(ComparisonEnded(self.kept.id if self.kept else None))

    def _end_lanes(self, but: Turn | None = None) -> None:
        for runner in self._runners:
            if runner.turn is not but and not runner.turn.ended:
                runner.stop()

    def _leave_if_decided(self) -> None:
        if self.turns and self.kept and self.kept.ended:
            self.leave()

    async def _start(self, lanes: Sequence[Lane], user: User) -> None:
        chat = self._chat
        try:
            self.turns = await _agreed(chat, lanes, user)
        except UserError as error:
            self._events.publish(NotSent(str(error)))
            self._over()
            return
        shown, comparison = chat.path[-1], Compared(new_id())
        for turn in self.turns:
            turn.comparison = comparison
            if turn is not shown:
                self._runners.append(self._add(turn, self._leave_if_decided))
        chat.show(shown)  # It stays in view until one is kept.
        chat.save(shown)
        self._events.publish(ComparisonStarted(tuple(turn.id for turn in self.turns)))
        for runner in self._runners:
            runner.start()


async def _agreed(chat: Chat, lanes: Sequence[Lane], user: User) -> list[Turn]:
    """Plan the lanes within the limits, and again if the selection is changed before they go."""
    while True:
        held = (chat.setup.selection.title, chat.setup.selection.requested)
        turns = await _plan(chat, lanes)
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
    return [last if _is_answered_by(last, turn) else turn for turn in turns]


def _is_answered_by(old: Turn, lane: Turn) -> bool:
    """Tell whether the answer in view is the one that a lane would pay for again."""
    is_alike = old.selection.is_on(lane.selection) and (
        old.stored is not None or old.settings.system == lane.settings.system
    )
    return is_alike and old.stop == "end" and old.sent_effort == lane.selection.sent


async def _describe(chat: Chat, selection: Selection) -> None:
    with suppress(ProviderError):  # That lane will fail by itself.
        await chat.runtime.connector.ready(selection.provider, selection.model)
