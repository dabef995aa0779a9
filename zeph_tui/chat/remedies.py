"""What a yes can do about a reply that ran out of room."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from zeph_tui.chat.context.messages import since_summary
from zeph_tui.chat.new_turns import another_try
from zeph_tui.chat.state import ChatState
from zeph_tui.chat.turn import Turn
from zeph_tui.locales import label


class Remedy(NamedTuple):
    question: str  # It names any effort that is not the status bar's.
    begin: Callable[[], Turn] | None = None  # Adds the next try. None compacts the chat.


def remedy_for(turn: Turn, state: ChatState) -> Remedy | None:
    if turn.kind != "prompt":
        return None
    has_reply = turn.has_text or turn.has_calls
    if turn.overflowed and (has_reply or since_summary(turn.ancestors())[1]):
        then = "" if has_reply else " and send the prompt again"
        return Remedy(f"The chat no longer fits. /compact it{then}? That uses the lowest effort.")
    if not turn.ran_out_while_thinking:
        return None
    selection = turn.selection
    if selection.weakest not in ("", selection.level):
        again = partial(_again, state, turn, selection.weakest)
        return Remedy(f"Send the prompt again at {label(selection.weakest)}?", again)
    if limit := selection.provider.entry.max_tokens:
        at_level = f" at {label(selection.level)}" if selection.level else ""
        question = (
            f"Lift max_tokens ({limit:,}) until you quit, and send the prompt again{at_level}?"
        )
        return Remedy(question, partial(_without_limit, state, turn))
    return None


def _again(state: ChatState, turn: Turn, level: str) -> Turn:
    return state.add(another_try(state, turn, turn.selection, level))


def _without_limit(state: ChatState, turn: Turn) -> Turn:
    provider = state.providers[turn.selection.provider.name]
    state.providers.update(replace(provider, entry=replace(provider.entry, max_tokens=None)))
    return _again(state, turn, turn.selection.level)
