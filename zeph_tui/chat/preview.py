"""The request that a prompt would send now, made without sending or saving anything."""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from zeph_tui.base.errors import UserError
from zeph_tui.chat.attempts import record_of_tries
from zeph_tui.chat.chat import Chat
from zeph_tui.chat.new_turns import turn_for
from zeph_tui.chat.request import content_for, inputs_for, open_tools, wire_for
from zeph_tui.chat.step import Step
from zeph_tui.chat.streaming import notices_for
from zeph_tui.chat.submission import Submission
from zeph_tui.chat.turn import Turn
from zeph_tui.project.attachments import Prompt
from zeph_tui.providers.request import Request, RequestInputs
from zeph_tui.providers.spare_parts import fit_images
from zeph_tui.providers.transport.encoding import encoded
from zeph_tui.reasoning.levels import AUTO
from zeph_tui.triage.ladder import ladder_from


class Preview(NamedTuple):
    request: Request
    pop_notices: Callable[[], list[str]]  # Some are given only once.


def next_request(chat: Chat, prompt: str) -> Request:
    """Return the request at once, for a chat with no tools on."""
    turn = _draft(chat, Prompt(prompt))
    return _build(chat, turn, inputs_for(chat, turn.selection, content_for(chat, turn, None)))


async def encode_history_ahead(chat: Chat) -> None:
    """Fill the caches with the chat so far, so that the next request adds only its own prompt."""
    if chat.setup.tools.is_on:
        return  # The history is encoded for one set of tools, which only a turn settles.
    with suppress(UserError):  # The turn meets it again, and reports it.
        turn = _draft(chat, Prompt(""))
        sent = content_for(chat, turn, None)
        if history := sent.messages[:-1]:
            inputs = inputs_for(chat, turn.selection, sent._replace(messages=history))
            await fit_images(inputs)
            encoded(_build(chat, turn, inputs).body)


async def preview_with_tools(chat: Chat, prompt: Prompt) -> Preview:
    """Return the whole request, which may wait for servers to list their tools."""
    await chat.runtime.triager.catch_up(chat.setup.selection)
    turn = _draft(chat, prompt)
    inputs = inputs_for(chat, turn.selection, content_for(chat, turn, await open_tools(chat, turn)))
    await fit_images(inputs)
    request = _build(chat, turn, inputs)
    return Preview(request, lambda: [*turn.warnings, *notices_for(chat, turn, inputs, request)])


def _draft(chat: Chat, prompt: Prompt) -> Turn:
    turn = turn_for(chat, Submission(prompt))
    if chat.setup.until and turn.selection.effective == AUTO:  # As when the check fails at first.
        first, _ = ladder_from(record_of_tries(chat, turn.selection))
        turn.settings = turn.settings._replace(auto_level=first)
    turn.select(chat.runtime.triager.resolve_auto(turn, turn.selection))
    return turn


def _build(chat: Chat, turn: Turn, inputs: RequestInputs) -> Request:
    return wire_for(chat, turn, Step(turn.selection)).build_request(inputs)
