"""From a turn to its request. /request, --dry-run and the real thing all come through here."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from zeph_tui.base.messages import Json, Message, Text, ToolSpec
from zeph_tui.chat.chat import Chat
from zeph_tui.chat.context.messages import messages_for, with_files
from zeph_tui.chat.context.notes import last_seen
from zeph_tui.chat.optional_fields import EFFORT_ITEMS
from zeph_tui.chat.step import Step
from zeph_tui.chat.turn import Turn
from zeph_tui.discovery.cache import OpenTag
from zeph_tui.providers.filters.masking import Masked, Sender
from zeph_tui.providers.limits import RETRIES, SILENCE_SECONDS
from zeph_tui.providers.request import RequestInputs
from zeph_tui.providers.spare_parts import SPARE_PARTS
from zeph_tui.selection.selection import Selection
from zeph_tui.tools.groups import GROUPS
from zeph_tui.tools.session import TurnTools


class Content(NamedTuple):
    """What a model is sent, apart from how it is to think."""

    messages: Sequence[Message]
    system: str = ""
    tools: Sequence[ToolSpec] = ()
    web_search: bool = False
    schema: Json | None = None


async def open_tools(chat: Chat, turn: Turn) -> TurnTools | None:
    """Return the tools of a turn, which stay the same through its steps."""
    available, project, selection = chat.setup.tools, chat.setup.project, turn.selection
    if not available.is_on:
        return None
    if selection.spec.tools is False:
        if available.has_functions:
            turn.warn(f"{selection.title} cannot call tools, so none are offered to it.")
        return available.search_alone(turn.id)
    undone = project.checkpoints.undone_turns() if turn.parent and project.has_checkpoints else []
    seen = partial(last_seen, turn, project, undone)
    with turn.waiting("Starting the tools"):
        tools = await available.open(
            turn.id, seen, selection.spec, read_only=turn.comparison is not None
        )
    for notice in tools.notices:
        turn.warn(notice)
    return tools


def content_for(chat: Chat, turn: Turn, tools: TurnTools | None) -> Content:
    specs, web_search = (tools.specs, tools.web_search) if tools else ((), False)
    return Content(messages_for(turn), turn.settings.system, specs, web_search, chat.setup.schema)


def single_message(text: str) -> Content:
    """Return a request that stands alone, and quotes whatever it needs."""
    return Content([Message("user", (Text(text),))])


def inputs_for(
    chat: Chat, selection: Selection, content: Content, refused: Sequence[str] = ()
) -> RequestInputs:
    """`refused` are the fields and parts that the server has refused of this very step."""
    provider, optional = selection.provider, chat.runtime.optional_fields
    gateway, dropped = provider.gateway(), (*optional.dropped(selection), *refused)
    return RequestInputs(
        base_url=provider.base_url(selection.model),
        key_source=provider.key_source_for(selection.model),
        spec=selection.spec,
        thinking=selection.thinking,
        messages=content.messages,
        system=content.system,
        tools=content.tools,
        web_search=content.web_search,
        schema=content.schema,
        max_tokens=provider.entry.max_tokens,
        context=selection.window,
        temperature=optional.temperature(selection),
        effort_items=selection.spec.effort_items and EFFORT_ITEMS not in dropped,
        gateway=replace(gateway, omit=(*gateway.omit, *dropped)),
        retries=RETRIES if provider.entry.retries is None else provider.entry.retries,
        silence_seconds=provider.entry.silence_seconds or SILENCE_SECONDS,
        without=tuple(part for part in refused if part in SPARE_PARTS),
        tag_is_open=open_tag_of(selection).is_expected,
    )


def wire_for(chat: Chat, turn: Turn, step: Step) -> Sender:
    selection = step.selection
    wire = selection.provider.wire_for(selection.model)
    if not selection.provider.entry.mask_secrets:
        return wire
    # A secret keeps its placeholder after a summary or a quote has taken its turn's place.
    earlier = turn.ancestors()
    is_quoted = step.purpose != "reply" or len(turn.requests) > len(turn.steps)
    is_quoted |= any(other.kind == "summary" for other in [*earlier, turn])
    quoted = [with_files(other.message, None) for other in earlier] if is_quoted else []
    return Masked(wire, chat.runtime.providers.secrets, quoted, editors=GROUPS["edit"].tool_names)


def open_tag_of(selection: Selection) -> OpenTag:
    is_off = bool(selection.thinking and selection.thinking.disabled)
    return OpenTag(selection.provider.identity, selection.model, off=is_off)
