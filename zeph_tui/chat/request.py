"""From a turn to its request. /request, --dry-run and the real thing all come through here."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from zeph_tui.base.messages import Json, Message, Text, ToolSpec
from zeph_tui.chat.context.messages import messages_for, with_files
from zeph_tui.chat.optional_fields import EFFORT_ITEMS
from zeph_tui.chat.state import ChatState
from zeph_tui.chat.turn import Turn
from zeph_tui.discovery.open_tags import OpenTag
from zeph_tui.providers.filters.masking import Masked, Sender
from zeph_tui.providers.limits import RETRIES, SILENCE_SECONDS
from zeph_tui.providers.request import RequestInputs
from zeph_tui.selection.selection import Selection
from zeph_tui.tools import TurnTools
from zeph_tui.tools.groups import GROUPS


class Conversation(NamedTuple):
    """What a model is sent, apart from how it is to think."""

    messages: Sequence[Message]
    system: str = ""
    tools: Sequence[ToolSpec] = ()
    web_search: bool = False
    schema: Json | None = None


def conversation_for(state: ChatState, turn: Turn, tools: TurnTools | None) -> Conversation:
    specs, web_search = (tools.specs, tools.web_search) if tools else ((), False)
    return Conversation(messages_for(turn), turn.system, specs, web_search, state.schema)


def single_message(text: str) -> Conversation:
    """Return a request that stands alone, and quotes whatever it needs."""
    return Conversation([Message("user", (Text(text),))])


def inputs_for(
    state: ChatState, selection: Selection, sent: Conversation, refused: Sequence[str] = ()
) -> RequestInputs:
    """`refused` are the optional fields that the server has refused of this very step."""
    provider, optional = selection.provider, state.runtime.optional_fields
    gateway, dropped = provider.gateway(), (*optional.dropped(selection), *refused)
    return RequestInputs(
        base_url=provider.base_url(selection.model),
        key_source=provider.key_source,
        spec=selection.spec,
        thinking=selection.thinking,
        messages=sent.messages,
        system=sent.system,
        tools=sent.tools,
        web_search=sent.web_search,
        schema=sent.schema,
        max_tokens=provider.entry.max_tokens,
        context=selection.window,
        temperature=optional.temperature(selection),
        effort_items=selection.spec.effort_items and EFFORT_ITEMS not in dropped,
        gateway=replace(gateway, omit=(*gateway.omit, *dropped)),
        retries=RETRIES if provider.entry.retries is None else provider.entry.retries,
        silence_seconds=provider.entry.silence_seconds or SILENCE_SECONDS,
        tag_is_open=open_tag_of(selection).is_expected,
    )


def wire_for(state: ChatState, turn: Turn, selection: Selection) -> Sender:
    wire = selection.provider.wire_for(selection.model)
    if not selection.provider.entry.mask_secrets:
        return wire
    # A secret keeps its placeholder after a summary or a quote has taken its turn's place.
    earlier = turn.ancestors()
    is_quoted = turn.asides or any(other.kind == "summary" for other in [*earlier, turn])
    quoted = [with_files(other, None) for other in earlier] if is_quoted else []
    return Masked(wire, state.providers.secrets, quoted, editors=GROUPS["edit"].tool_names)


def open_tag_of(selection: Selection) -> OpenTag:
    is_off = bool(selection.thinking and selection.thinking.disabled)
    return OpenTag(selection.provider.identity, selection.model, off=is_off)
