"""One prompt at several efforts at once."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from zeph_tui.base.errors import ProviderError, UserError
from zeph_tui.chat.costs.spending import get_consent
from zeph_tui.chat.ending import end_turn
from zeph_tui.chat.events import ComparisonEnded, ComparisonStarted, NotSent
from zeph_tui.chat.new_turns import another_try
from zeph_tui.chat.state import ChatState
from zeph_tui.chat.turn import Turn
from zeph_tui.selection.selection import Selection
from zeph_tui.store.records import Compared, new_id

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

    def __init__(self, state: ChatState, lanes: Sequence[Lane], over: Callable[[], None]) -> None:
        self._state = state
        self._over = over
        self._streams: dict[Turn, asyncio.Task[None]] = {}
        self.turns: list[Turn] = []
        self.kept: Turn | None = None
        self._starting = asyncio.create_task(self._start(lanes))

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
            self._state.chat.show(turn)
            self._state.save(turn)
            self._state.triager.take_comparison(self._state.chat, turn, self.turns)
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
            self._state.publish(ComparisonEnded(self.kept))

    def _end_lanes(self, but: Turn | None = None) -> None:
        for turn, stream in self._streams.items():
            if turn is not but and not turn.ended:
                stream.cancel()
                end_turn(self._state, turn)

    def _leave_if_decided(self) -> None:
        if self.turns and self.kept and self.kept.ended:
            self.leave()

    async def _start(self, lanes: Sequence[Lane]) -> None:
        state = self._state
        try:
            self.turns = await _agreed(state, lanes)
        except UserError as error:
            state.publish(NotSent(str(error)))
            self._over()
            return
        shown, comparison = state.turns[-1], Compared(new_id())
        for turn in self.turns:
            turn.comparison = comparison
            if turn is not shown:
                self._streams[turn] = asyncio.create_task(self._stream(state.add(turn)))
        state.chat.show(shown)  # It stays in view until one is kept.
        state.save(shown)
        state.publish(ComparisonStarted(tuple(self.turns)))

    async def _stream(self, turn: Turn) -> None:
        from zeph_tui.chat.loop import run_turn  # The first frame does not wait for it.

        await run_turn(self._state, turn)
        self._leave_if_decided()


async def _agreed(state: ChatState, lanes: Sequence[Lane]) -> list[Turn]:
    """Plan the lanes within the limits, and again if the selection is changed before they go."""
    spending = state.runtime.spending
    while True:
        held = (state.selection.title, state.selection.held)
        turns = await _plan(state, lanes)
        to_send = [turn for turn in turns if not turn.ended]
        for turn in to_send:
            await spending.estimate(turn, turn.selection)
        if concern := await spending.concern(to_send, "This comparison"):
            await get_consent(concern, state.user)
        if held == (state.selection.title, state.selection.held):
            return turns


async def _plan(state: ChatState, lanes: Sequence[Lane]) -> list[Turn]:
    """Return a turn for each lane. If one is refused, all are."""
    last = state.turns[-1]
    places = [state.selection_for(model=lane.model) for lane in lanes]
    if len({place.model for place in places if place.provider.is_embedded}) > 1:
        raise UserError("Only one embedded model runs at a time. Compare levels of one.")
    models = {place.title: place for place in places}
    await asyncio.gather(*(_describe(state, place) for place in models.values()))

    turns = []
    for lane in lanes:
        selection = state.selection_for(lane.level, lane.model)
        selection, _ = state.triager.resolved(selection, last.prompt, last.parent, last.attachments)
        turns.append(another_try(state, last, selection, lane.level))
    if len({(turn.selection.title, turn.selection.level) for turn in turns}) < len(turns):
        raise UserError("Two of those come to the same model and effort. Name each once.")
    return [last if _is_answered_by(last, turn) else turn for turn in turns]


def _is_answered_by(old: Turn, lane: Turn) -> bool:
    """Tell whether the answer in view is the one that a lane would pay for again."""
    is_alike = old.selection.is_on(lane.selection) and (
        old.is_restored or old.system == lane.system
    )
    return is_alike and old.stop == "end" and old.level_sent == lane.selection.level


async def _describe(state: ChatState, selection: Selection) -> None:
    with suppress(ProviderError):  # That lane will fail by itself.
        await state.connector.ready(selection.provider, selection.model)
