"""Anthropic's Messages API."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from zeph_tui.base.errors import UserError
from zeph_tui.base.messages import (
    Attachment,
    Json,
    Message,
    Text,
    Thinking,
    ToolCall,
    ToolResult,
    Usage,
)
from zeph_tui.catalog.spec import ModelSpec
from zeph_tui.providers import limits, schemas
from zeph_tui.providers.calls import OpenCall, arguments_of, name_of
from zeph_tui.providers.events import Event, Notice, ServedAs, ServedBy, Stop
from zeph_tui.providers.lenient import count_at, object_at, objects_at, text_at
from zeph_tui.providers.replay import Format, replay
from zeph_tui.providers.request import ROOM_TO_ANSWER, History, Request, RequestInputs
from zeph_tui.providers.wires.reader import Reader, cited, unshown
from zeph_tui.providers.wires.wire import Wire
from zeph_tui.reasoning import Config

if TYPE_CHECKING:
    from anthropic import types
    from anthropic.types.beta import BetaMessageParam
    from anthropic.types.message_create_params import MessageCreateParamsStreaming

_ROOM_TO_THINK = 16_000
_INPUT_COUNTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
_THINKING = ("thinking", "redacted_thinking")
_RUN_THERE = ("server_tool_use", "mcp_tool_use")
_SHOWN: dict[str, type[Text | Thinking]] = {"text": Text, "thinking": Thinking}
_DELTA_FIELDS = {"type", "signature", "estimated_tokens", *_SHOWN}
_EFFORT_ITEMS_BETA = "mid-conversation-output-config-2026-07-01"
_INTERLEAVED_BETA = "interleaved-thinking-2025-05-14"
_VERTEX_VERSION = "vertex-2023-10-16"


class AnthropicMessages(Wire):
    def reader(self, request: Request) -> Reader:
        return MessagesReader(request)

    def thinking_fields(self, spec: ModelSpec, thinking: Config | None) -> Json:
        if thinking is None:
            return {}
        if thinking.disabled:
            return {"thinking": {"type": spec.off_spelling}}
        if budget := spec.tokens_for(thinking):
            return {"thinking": {"type": "enabled", "budget_tokens": budget}}
        effort = {"output_config": {"effort": thinking.effort}} if thinking.effort else {}
        return {"thinking": {"type": "adaptive"}, **effort}

    def build_request(self, inputs: RequestInputs) -> Request:
        history = replay(_Format(inputs))
        typed: MessageCreateParamsStreaming = {
            "model": inputs.spec.id,
            "messages": history.items,
            "stream": True,
            "max_tokens": _max_tokens(inputs),
            # The server moves this mark to the last block, so each turn reads what the last wrote.
            "cache_control": {"type": "ephemeral"},
        }
        if inputs.system:
            typed["system"] = inputs.system
        if tools := _tools(inputs):
            typed["tools"] = tools
        body: Json = {**typed, **self.thinking_fields(inputs.spec, inputs.thinking)}
        if inputs.is_thinking:
            # After 4.6, thinking comes back empty unless its summary is asked for.
            body["thinking"]["display"] = "summarized"
        if history.first_effort:
            body["output_config"]["effort"] = history.first_effort
        if (schema := inputs.answer_schema()) is not None:
            body.setdefault("output_config", {})["format"] = _output_format(inputs, schema)
        if inputs.spec.host.cloud and "cache_control" in inputs.gateway.omit:
            body["messages"][-1] = _with_cache_mark(body["messages"][-1])
        path = None
        if inputs.spec.host.cloud == "vertex":
            path = f"/models/{quote(body.pop('model'), safe='@')}:streamRawPredict"
            body["anthropic_version"] = _VERTEX_VERSION
        headers, notices = _beta_header(inputs, history), _notices(inputs, history)
        request = inputs.request(body, history, path, headers, notices)
        return replace(request, effort_by_item=history.first_effort and inputs.tier)


def _with_cache_mark(message: Json) -> Json:
    """A cloud that has refused the mark at the top of the body still takes it on a block."""
    content = message["content"]
    *blocks, last = [_text(content)] if isinstance(content, str) else content
    return message | {"content": [*blocks, {**last, "cache_control": {"type": "ephemeral"}}]}


def _tools(inputs: RequestInputs) -> list[types.ToolUnionParam]:
    functions: list[types.ToolParam] = [
        {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
        for tool in inputs.functions()
    ]
    return [*functions, *inputs.hosted_tools()]


def _output_format(inputs: RequestInputs, schema: Json) -> types.JSONOutputFormatParam:
    if inputs.web_search:
        raise UserError(
            f"{inputs.spec.id} cannot keep to a schema while it cites a search. "
            "Leave out --schema, or the search tool."
        )
    return {"type": "json_schema", "schema": schemas.enforceable(schema)}


def _beta_header(inputs: RequestInputs, history: History) -> dict[str, str]:
    if history.first_effort:
        return {"anthropic-beta": _EFFORT_ITEMS_BETA}
    # Without it, a model with a budget thinks before its first call only.
    has_budget = inputs.spec.maker == "anthropic" and inputs.spec.tokens_for(inputs.thinking)
    if has_budget and (inputs.tools or inputs.web_search):
        return {"anthropic-beta": _INTERLEAVED_BETA}
    return {}


def _notices(inputs: RequestInputs, history: History) -> Iterator[str]:
    if history.lost_signature and inputs.is_thinking:
        yield (
            "The model, the tools or the history changed during this turn, so its earlier "
            "thinking cannot be sent back. The model may not think until the next prompt."
        )
    if inputs.schema is not None and schemas.has_free_object(inputs.schema):
        yield (
            f"The schema has an object with no properties, which {inputs.spec.id} can only leave "
            "empty. Name its properties."
        )


def _max_tokens(inputs: RequestInputs) -> int:
    """Thinking counts against max_tokens, so leave room for it and for an answer after it."""
    limit = inputs.spec.max_output
    base = inputs.max_tokens or limit or _ROOM_TO_THINK
    thinks = inputs.thinking.active if inputs.thinking else inputs.spec.mode == "always"
    if not thinks:
        return base
    budget = inputs.spec.tokens_for(inputs.thinking) or 0
    wanted = max(base, _ROOM_TO_THINK, budget + ROOM_TO_ANSWER)
    return min(wanted, limit or wanted)


class _Format(Format):
    def prompt(self, message: Message) -> list[types.MessageParam]:
        if not (files := message.media):
            return [{"role": "user", "content": message.text}]
        return [{"role": "user", "content": [*map(_file, files), _text(message.text)]}]

    def reply(self, message: Message) -> list[types.MessageParam]:
        if not (calls := message.calls):
            return [{"role": "assistant", "content": message.text}]
        said = [_text(message.text)] if message.text.strip() else []
        return [{"role": "assistant", "content": [*said, *map(_tool_use, calls)]}]

    def results(self, results: list[ToolResult], reply: object) -> list[types.MessageParam]:
        return [{"role": "user", "content": [_tool_result(result) for result in results]}]

    def effort_item(self, effort: Any) -> list[BetaMessageParam]:
        return [{"role": "system", "content": [], "output_config": {"effort": effort}}]


def _text(text: str) -> types.TextBlockParam:
    return {"type": "text", "text": text}


def _file(file: Attachment) -> types.ImageBlockParam | types.DocumentBlockParam:
    source: Any = {"type": "base64", "media_type": file.media_type, "data": file.base64}
    if file.kind == "pdf":
        return {"type": "document", "source": source}
    return {"type": "image", "source": source}


def _tool_use(call: ToolCall | OpenCall) -> types.ToolUseBlockParam:
    return {"type": "tool_use", "id": call.id, "name": name_of(call), "input": arguments_of(call)}


def _tool_result(result: ToolResult) -> types.ToolResultBlockParam:
    block: types.ToolResultBlockParam = {"type": "tool_result", "tool_use_id": result.call_id}
    files = [_file(file) for file in result.media]
    block["content"] = [_text(result.text), *files] if files else result.text
    if result.status != "ok":
        block["is_error"] = True
    return block


@dataclass
class _Block:
    start: Json
    call: OpenCall | None = None  # The model's own, or one that the server runs.
    pieces: dict[str, list[str]] = field(default_factory=dict)
    citations: list[Json] = field(default_factory=list)

    @property
    def type(self) -> str:
        return text_at(self.start, "type")

    def whole(self) -> Json | None:
        """Return the block as it came, or None if the API would refuse it."""
        block = self.start | {name: "".join(pieces) for name, pieces in self.pieces.items()}
        if self.call:
            self.call.pieces = self.call.pieces or ["{}"]
            block |= {**_tool_use(self.call), "type": self.type}
        if self.citations:
            block["citations"] = self.citations
        if self.type == "thinking":
            block.setdefault("thinking", "")
        needed = {"text": "text", "thinking": "signature"}.get(self.type, "type")
        return block if text_at(block, needed) else None


class MessagesReader(Reader):
    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self._blocks: list[_Block] = []
        self._by_index: dict[int | None, _Block] = {}
        self._usage: Json = {}
        self._ending: Json = {}
        self._earlier_hops = Usage()
        self._searches = self._pauses = self._cached_for_an_hour = 0
        self._gaps: dict[str, str] = {}  # What comes before the next text, or the next thinking.

    def read(self, payload: Json) -> Iterator[Event]:
        match payload.get("type"):
            case "content_block_delta":
                index, delta = count_at(payload, "index"), object_at(payload, "delta")
                if index not in self._by_index:
                    kind = "thinking" if "thinking" in delta else "text"
                    yield from self._start(index, {"type": kind})
                yield from self._extend(self._by_index[index], delta)
            case "content_block_start":
                index, block = count_at(payload, "index"), object_at(payload, "content_block")
                yield from self._start(index, block)
            case "message_start":
                yield ServedBy(text_at(payload, "message", "model"))
                yield self._count(object_at(payload, "message", "usage"))
            case "message_delta":
                self._ending |= {k: v for k, v in object_at(payload, "delta").items() if v}
                yield self._count(object_at(payload, "usage"))
            case "message_stop":
                yield from self._end(text_at(self._ending, "stop_reason") or "end_turn")

    def unfold(self, document: Json) -> Iterator[Json]:
        if not isinstance(document.get("content"), list):
            return
        yield {"type": "message_start", "message": document}
        for index, block in enumerate(objects_at(document, "content")):
            yield {"type": "content_block_start", "index": index, "content_block": block}
        yield {"type": "message_delta", "delta": document}
        yield {"type": "message_stop"}

    def follow_up(self) -> Request | None:
        if not self.is_paused:
            return None
        self._earlier_hops = self._count({})
        self.is_paused, self._by_index, self._usage, self._ending = False, {}, {}, {}
        so_far = {"role": "assistant", "content": self._content()}
        messages = [*self.request.body["messages"], so_far]
        return replace(self.request, body=self.request.body | {"messages": messages})

    def _start(self, index: int | None, start: Json) -> Iterator[Event]:
        block = self._by_index[index] = _Block(start)
        earlier = [other for other in self._blocks[-1:] if other.pieces.get("thinking")]
        self._blocks.append(block)
        match block.type:
            case "tool_use":
                block.call = self.calls.open(text_at(start, "id"), text_at(start, "name"))
            case "server_tool_use":
                block.call = OpenCall(text_at(start, "id"), text_at(start, "name"))
                for name in ("text", "thinking"):
                    if any(other.pieces.get(name) for other in self._blocks):
                        self._gaps[name] = "\n\n"
            case "web_search_tool_result":
                if code := text_at(start, "content", "error_code"):
                    yield Notice(f"A web search failed: {code}.")
            case "text" | "thinking" | "redacted_thinking":
                if earlier:
                    self._gaps["thinking"] = "\n\n"
            case _:
                yield unshown(block.type)
                if "input" in start:  # Some other tool that the server runs.
                    block.call = OpenCall(text_at(start, "id"), text_at(start, "name"))
        if block.call and start.get("input"):
            self.calls.extend(block.call, start["input"])
        yield from self._extend(block, start)

    def _extend(self, block: _Block, delta: Json) -> Iterator[Event]:
        for name, piece in delta.items():
            if piece and isinstance(piece, str) and name not in ("type", "partial_json"):
                block.pieces.setdefault(name, []).append(piece)
                if kind := _SHOWN.get(name):
                    yield from self.calls.pop_whole()
                    yield kind(self._gaps.pop(name, "") + piece)
                    self._gaps.pop("thinking", None)  # Text has parted the two thoughts.
        if block.call:
            self.calls.extend(block.call, delta.get("partial_json"))
        elif "citation" in delta or "citations" in delta:
            citations = objects_at(delta, "citations") or [object_at(delta, "citation")]
            block.citations += filter(None, citations)
            yield from cited(citations)
        elif block.type in _SHOWN and delta is not block.start and delta.keys() - _DELTA_FIELDS:
            yield unshown(delta.get("type"))

    def _count(self, usage: Json) -> Usage:
        self._usage |= {name: value for name, value in usage.items() if value is not None}
        inputs = [n for name in _INPUT_COUNTS if (n := count_at(self._usage, name)) is not None]
        return self._earlier_hops + Usage(
            input=sum(inputs) if inputs else None,
            output=count_at(self._usage, "output_tokens"),
            reasoning=count_at(self._usage, "output_tokens_details", "thinking_tokens"),
            cached=count_at(self._usage, "cache_read_input_tokens"),
            cache_written=count_at(self._usage, "cache_creation_input_tokens"),
        )

    def _end(self, word: str) -> Iterator[Event]:
        self._searches += count_at(self._usage, "server_tool_use", "web_search_requests") or 0
        tier, region = (text_at(self._usage, name) for name in ("service_tier", "inference_geo"))
        if text_at(self._usage, "speed") == "fast":
            tier = "fast"
        for_an_hour = count_at(self._usage, "cache_creation", "ephemeral_1h_input_tokens")
        self._cached_for_an_hour += for_an_hour or 0
        hops = self._pauses + 1
        yield ServedAs(tier or None, region or None, self._searches, hops, self._cached_for_an_hour)
        if word == "pause_turn":
            self._pauses += 1
            self.is_paused = self._pauses < limits.HOPS and not self.calls.all
            if self.is_paused:
                return
            stop = (
                Stop("end") if self.calls.all else Stop("length", "the server left it unfinished")
            )
        else:
            stop = self.stop_for(word)
        self.is_finished = True
        yield from self.calls.pop_rest(is_cut=stop.reason != "end")
        if not any(block.citations for block in self._blocks):
            for block in self._blocks:
                if block.type == "web_search_tool_result":
                    yield from cited(block.start.get("content"))
        explanation = text_at(self._ending, "stop_details", "explanation")
        yield Stop(stop.reason, explanation or stop.detail, self._signed(stop))

    def _content(self) -> list[Json]:
        return [whole for block in self._blocks if (whole := block.whole())]

    def _signed(self, stop: Stop) -> tuple[Json, ...]:
        content = self._content()
        if stop.reason != "end":  # The API refuses a search that was cut off before its result.
            done = [block.get("tool_use_id") for block in content]
            content = [b for b in content if b["type"] not in _RUN_THERE or b.get("id") in done]
        while content and content[-1]["type"] in _THINKING:  # It also refuses to end in thinking.
            content.pop()
        if all(block["type"] == "text" for block in content):
            return ()
        return ({"role": "assistant", "content": content},)
