"""The request that a prompt would send now, made without sending or saving anything."""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from zeph_tui.base.errors import UserError
from zeph_tui.chat.new_turns import prompt_turn
from zeph_tui.chat.preparing import open_tools, resolve_auto
from zeph_tui.chat.request import conversation_for, inputs_for, wire_for
from zeph_tui.chat.state import ChatState
from zeph_tui.chat.streaming import notices_for
from zeph_tui.chat.turn import Turn
from zeph_tui.project.attachments import Prompt
from zeph_tui.providers.request import Request, RequestInputs
from zeph_tui.providers.transport.encoding import encoded
from zeph_tui.tools import TurnTools


class Preview(NamedTuple):
    request: Request
    take_notices: Callable[[], list[str]]  # Some are given only once.


def next_request(state: ChatState, prompt: str) -> Request:
    """Return the request at once, for a chat with no tools on."""
    return _build(state, _draft(state, Prompt(prompt)), None)[1]


def encode_history_ahead(state: ChatState) -> None:
    """Fill the caches with the chat so far, so that the next request adds only its own prompt."""
    if state.tools.is_on:
        return  # The history is encoded for one set of tools, which only a turn settles.
    with suppress(UserError):  # The turn meets it again, and reports it.
        turn = _draft(state, Prompt(""))
        sent = conversation_for(state, turn, None)
        if history := sent.messages[:-1]:
            inputs = inputs_for(state, turn.selection, sent._replace(messages=history))
            encoded(wire_for(state, turn, turn.selection).build_request(inputs).body)


async def preview_with_tools(state: ChatState, prompt: Prompt) -> Preview:
    """Return the whole request, which may wait for servers to list their tools."""
    await state.triager.catch_up(state.selection)
    turn = _draft(state, prompt)
    inputs, request = _build(state, turn, await open_tools(state, turn))
    return Preview(request, lambda: [*turn.warnings, *notices_for(state, turn, inputs, request)])


def _draft(state: ChatState, prompt: Prompt) -> Turn:
    turn = prompt_turn(state, prompt, state.last_turn)
    turn.fix_effort(resolve_auto(state, turn, turn.asked))
    return turn


def _build(state: ChatState, turn: Turn, tools: TurnTools | None) -> tuple[RequestInputs, Request]:
    inputs = inputs_for(state, turn.selection, conversation_for(state, turn, tools))
    return inputs, wire_for(state, turn, turn.selection).build_request(inputs)
