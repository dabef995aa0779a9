"""From a turn to its request. /request, --dry-run and the real thing all come through here."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from zeph_tui.base.messages import Json, Message, Text, ToolSpec
from zeph_tui.chat.chat import Chat
from zeph_tui.chat.context.messages import history_tokens, is_in_view, messages_for, with_files
from zeph_tui.chat.context.notes import last_seen
from zeph_tui.chat.context.window import estimate
from zeph_tui.chat.optional_fields import EFFORT_ITEMS
from zeph_tui.chat.step import Step
from zeph_tui.chat.turn import Entry, Turn
from zeph_tui.discovery.cache import OpenTag
from zeph_tui.providers.filters.masking import Masked, Sender
from zeph_tui.providers.limits import RETRIES, SILENCE_SECONDS
from zeph_tui.providers.request import RequestInputs
from zeph_tui.providers.spare_parts import SPARE_PARTS
from zeph_tui.selection.selection import Selection
from zeph_tui.store.records import Check, Summary, UserMessage
from zeph_tui.tools.groups import GROUPS
from zeph_tui.tools.session import TurnTools


class Content(NamedTuple):
    """What a model is sent, apart from how it is to think."""

    messages: Sequence[Message]
    system: str = ""
    tools: Sequence[ToolSpec] = ()
    web_search: bool = False
    schema: Json | None = None
    tokens: int = 0  # Of the messages, by estimate.


async def open_tools(chat: Chat, turn: Turn) -> TurnTools | None:
    """Return the tools of a turn, which stay the same through its steps."""
    available, project, selection = chat.tools_of(turn), chat.setup.project, turn.selection
    if not available.is_on:
        return None
    if selection.spec.tools is False:
        if available.has_functions:
            turn.warn(f"{selection.title} cannot call tools, so none are offered to it.")
        return available.search_alone(turn.id)
    undone = project.checkpoints.undone_turns() if turn.parent and project.has_checkpoints else []
    seen = partial(last_seen, turn, project, undone)
    flags, is_lane = chat.runtime.launch.flags, turn.comparison is not None
    may_ask = bool(flags.clarify) if flags.headless else chat.runtime.triager.clarifies
    read_only = is_lane and not available.project.is_copy
    with turn.waiting("Starting the tools"):
        tools = await available.open(
            turn.id,
            seen,
            selection.spec,
            may_ask=may_ask and not is_lane,
            read_only=read_only,
            is_in_view=partial(is_in_view, turn),
        )
    for notice in tools.notices:
        turn.warn(notice)
    return tools


def content_for(chat: Chat, turn: Turn, tools: TurnTools | None) -> Content:
    specs, web_search = (tools.specs, tools.web_search) if tools else ((), False)
    system, schema = turn.settings.system, chat.setup.schema
    return Content(messages_for(turn), system, specs, web_search, schema, history_tokens(turn))


def single_message(text: str) -> Content:
    """Return a request that stands alone, and quotes whatever it needs."""
    return Content([Message("user", (Text(text),))], tokens=estimate(text))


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
        retries=retries_at(selection),
        silence_seconds=provider.entry.silence_seconds or SILENCE_SECONDS,
        without=tuple(part for part in refused if part in SPARE_PARTS),
        tag_is_open=open_tag_of(selection).is_expected,
    )


def retries_at(selection: Selection) -> int:
    retries = selection.provider.entry.retries
    return RETRIES if retries is None else retries


def wire_for(chat: Chat, turn: Turn, step: Step) -> Sender:
    selection = step.selection
    wire = selection.provider.wire_for(selection.model)
    if not selection.provider.entry.mask_secrets:
        return wire
    # A secret keeps its placeholder after a summary or a quote has taken its turn's place.
    turns = [*turn.ancestors(), turn]
    log = [entry for each in turns for entry in each.entries]
    is_quoted = len(turn.requests) > len(turn.steps) or step.purpose != "reply"
    is_quoted |= any(each.kind == "summary" for each in turns)
    is_quoted |= Summary in map(type, log)
    quoted = [text for entry in log for text in _texts_of(entry)] if is_quoted else []
    return Masked(wire, chat.runtime.providers.secrets, quoted, editors=GROUPS["edit"].tool_names)


def _texts_of(entry: Entry) -> list[str]:
    if isinstance(entry, Step):
        return [result.text for result in entry.results.values()]
    if isinstance(entry, Check):
        return [entry.message]
    return [with_files(entry, None)] if isinstance(entry, UserMessage) else []


def open_tag_of(selection: Selection) -> OpenTag:
    is_off = bool(selection.thinking and selection.thinking.disabled)
    return OpenTag(selection.provider.identity, selection.model, off=is_off)
