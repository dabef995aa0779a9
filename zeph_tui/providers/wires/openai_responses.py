"""OpenAI's Responses API."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

from zeph_tui.base.errors import ProviderError
from zeph_tui.base.messages import (
    Attachment,
    Json,
    Message,
    Text,
    Thinking,
    ToolCall,
    ToolResult,
)
from zeph_tui.catalog.spec import ModelSpec
from zeph_tui.providers import schemas
from zeph_tui.providers.calls import OpenCall, arguments_text, name_of
from zeph_tui.providers.events import Event, Notice, ServedAs, ServedAt, ServedBy, Stop
from zeph_tui.providers.lenient import count_at, object_at, objects_at, text_at
from zeph_tui.providers.replay import Format, replay
from zeph_tui.providers.request import Request, RequestInputs
from zeph_tui.providers.wires.reader import Reader, cited, unshown
from zeph_tui.providers.wires.usage import counts_in
from zeph_tui.providers.wires.wire import Wire
from zeph_tui.reasoning import Config
from zeph_tui.reasoning.levels import MEDIUM

if TYPE_CHECKING:
    from openai.types import responses as types
    from openai.types.responses.response_create_params import ResponseCreateParamsStreaming

_IN_PLAIN_FORM = ("message", "reasoning", "web_search_call")  # A reply of these needs no items.
_UNFINISHED = ("failed", "cancelled", "queued", "in_progress")


class OpenAIResponses(Wire):
    def reader(self, request: Request) -> Reader:
        return ResponsesReader(request)

    def thinking_fields(self, spec: ModelSpec, thinking: Config | None) -> Json:
        effort = openai_effort(spec, thinking)
        return {"reasoning": {"effort": effort}} if effort else {}

    def build_request(self, inputs: RequestInputs) -> Request:
        history, host = replay(_Format(inputs)), inputs.spec.host
        typed: ResponseCreateParamsStreaming = {
            "model": inputs.spec.id,
            "input": history.items,
            "stream": True,
            "store": False,  # By default OpenAI keeps each response for 30 days or more.
        }
        if inputs.system:
            typed["instructions"] = inputs.system
        if limit := inputs.output_limit:
            typed["max_output_tokens"] = limit
        if tools := _tools(inputs):
            typed["tools"] = tools
        if (schema := inputs.answer_schema()) is not None:
            strict = schemas.is_strict(schema)
            typed["text"] = {
                "format": {
                    "type": "json_schema",
                    "name": "answer",
                    "schema": schema,
                    "strict": strict,
                }
            }
        is_encrypted = inputs.is_thinking and not host.self_hosted
        if is_encrypted:
            typed["include"] = ["reasoning.encrypted_content"]
        body: Json = {**typed, **host.no_truncation, **inputs.sampling}
        body |= self.thinking_fields(inputs.spec, inputs.thinking)
        if is_encrypted:
            body.setdefault("reasoning", {})["summary"] = "auto"
        if history.first_effort:
            body["reasoning"]["effort"] = history.first_effort
        request = inputs.request(body, history)
        return replace(request, effort_by_item=history.first_effort and inputs.tier)


def openai_effort(spec: ModelSpec, thinking: Config | None) -> str:
    """Return the effort as OpenAI's two wires spell it, or "" for no field."""
    if thinking is None:
        return ""
    if thinking.disabled:
        return "none"
    # These wires have no word for "on", so a model that is off by default needs some tier.
    return thinking.effort or ("" if spec.default_on else MEDIUM)


def _tools(inputs: RequestInputs) -> list[types.ToolParam]:
    functions: list[types.FunctionToolParam] = [
        {
            "type": "function",
            "name": tool.name,
            "description": tool.description,
            "parameters": tool.parameters,
            "strict": False,  # Left out it means true, and the model invents optional arguments.
        }
        for tool in inputs.functions()
    ]
    return [*functions, *inputs.hosted_tools()]


class _Format(Format):
    def prompt(self, message: Message) -> list[types.ResponseInputItemParam]:
        if not (files := message.media):
            return [{"role": "user", "content": message.text}]
        said: types.ResponseInputTextParam = {"type": "input_text", "text": message.text}
        return [{"role": "user", "content": [*map(_file, files), said]}]

    def reply(self, message: Message) -> list[types.ResponseInputItemParam]:
        # OpenAI infers an earlier reply's type; llama.cpp refuses one without it.
        text = message.text
        said: types.EasyInputMessageParam = {
            "type": "message",
            "role": "assistant",
            "content": text,
        }
        return [*([said] if text.strip() else []), *map(_function_call, message.calls)]

    def results(
        self, results: list[ToolResult], reply: object
    ) -> list[types.ResponseInputItemParam]:
        def output(result: ToolResult) -> Any:
            files = [_file(file) for file in result.media]
            return [{"type": "input_text", "text": result.text}, *files] if files else result.text

        return [
            {"type": "function_call_output", "call_id": result.call_id, "output": output(result)}
            for result in results
        ]

    def effort_item(self, effort: Any) -> list[types.ResponseInputItemParam]:
        return [{"type": "configuration_update", "reasoning": {"effort": effort}}]


def _file(file: Attachment) -> types.ResponseInputContentParam:
    if file.kind == "pdf":
        return {"type": "input_file", "filename": PurePath(file.name).name, "file_data": file.url}
    return {"type": "input_image", "image_url": file.url, "detail": "auto"}


def _function_call(call: ToolCall | OpenCall) -> types.ResponseFunctionToolCallParam:
    """It has no item id, which the API takes only after the reasoning that led to it."""
    return {
        "type": "function_call",
        "call_id": call.id,
        "name": name_of(call),
        "arguments": arguments_text(call),
    }


class ResponsesReader(Reader):
    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self._items: list[tuple[Json, OpenCall | None]] = []
        self._open: dict[object, tuple[Json, OpenCall]] = {}  # Calls that are not yet done.
        self._last_place: dict[type[Text | Thinking], object] = {}
        self._last_kind: type[Event] | None = None
        # What the deltas gave that no finished item has accounted for.
        self._streamed: dict[type[Text | Thinking], list[str]] = {Text: [], Thinking: []}
        self._refused = False

    def read(self, payload: Json) -> Iterator[Event]:
        match payload.get("type"):
            case "response.output_text.delta":
                yield from self._delta(Text, payload)
            case "response.reasoning_summary_text.delta" | "response.reasoning_text.delta":
                yield from self._delta(Thinking, payload)
            case "response.reasoning.delta":  # LM Studio's and the Open Responses name.
                yield from self._delta(Thinking, payload)
            case "response.refusal.delta":
                self._refused = True
                yield from self._delta(Text, payload)
            case "response.function_call_arguments.delta" if self._open:
                _, call = self._open.get(_item_of(payload)) or next(reversed(self._open.values()))
                self.calls.extend(call, payload.get("delta"))
            case "response.output_text.annotation.added":
                yield from cited([payload.get("annotation")])
            case "response.output_item.added":
                item = object_at(payload, "item")
                if item.get("type") == "function_call":
                    self._open[_item_of(payload)] = item, self._opened(item)
            case "response.output_item.done":
                yield from self._done(object_at(payload, "item"))
            case "response.created":
                yield from self._served(object_at(payload, "response"))
            case "response.completed" | "response.incomplete" | "response.done":
                yield from self._end(payload)

    def unfold(self, document: Json) -> Iterator[Json]:
        if isinstance(document.get("output"), list):
            yield {"type": "response.completed", "response": document}

    def _delta(self, kind: type[Text | Thinking], payload: Json) -> Iterator[Event]:
        if text := text_at(payload, "delta"):
            self._streamed[kind].append(text)
            yield self._piece(kind, (_item_of(payload), payload.get("summary_index")), text)

    def _piece(self, kind: type[Text | Thinking], place: object, text: str) -> Event:
        """Start a new paragraph where a new item or summary part begins."""
        is_new = self._last_place.get(kind, place) != place
        is_apart = kind is Thinking and self._last_kind is not Thinking
        self._last_place[kind], self._last_kind = place, kind
        return kind(f"\n\n{text}" if is_new and not is_apart else text)

    def _opened(self, item: Json) -> OpenCall:
        return self.calls.open(
            text_at(item, "call_id") or text_at(item, "id"), text_at(item, "name")
        )

    def _done(self, item: Json) -> Iterator[Event]:
        call, parts = None, objects_at(item, "content")
        match text_at(item, "type"):
            case "function_call":
                call = self._closed(item)
                self._last_kind = ToolCall
                yield from self.calls.pop_whole()
            case "reasoning":
                thoughts = [text_at(part, "text") for part in parts or objects_at(item, "summary")]
                if not self._streamed[Thinking] and any(thoughts):
                    yield self._piece(Thinking, len(self._items), "\n\n".join(thoughts))
                self._unstreamed(Thinking, "".join(thoughts))
            case "message":
                self._refused |= any(text_at(part, "refusal") for part in parts)
                place = self._last_place[Text] if self._streamed[Text] else len(self._items)
                if rest := self._unstreamed(Text, _text_of(item)):
                    yield self._piece(Text, place, rest)
                for part in parts:
                    yield from cited(part.get("annotations"))
                    if not part.keys() & {"text", "refusal"}:
                        yield unshown(part.get("type"))
            case "web_search_call":
                if item.get("status") == "failed":
                    yield Notice("A web search failed.")
            case "configuration_update":
                return
            case kind:
                yield unshown(kind)
        self._items.append((item, call))

    def _closed(self, item: Json) -> OpenCall:
        """Return the call that an item finishes. The item's arguments outrank the deltas."""
        wanted = item.get("call_id")
        places = (at for at, (added, _) in self._open.items() if added.get("call_id") == wanted)
        place = next(places, None)
        call = self._opened(item) if place is None else self._open.pop(place)[1]
        call.name = text_at(item, "name") or call.name
        if item.get("arguments"):
            call.pieces.clear()
            self.calls.extend(call, item["arguments"])
        return call

    def _unstreamed(self, kind: type[Text | Thinking], whole: str) -> str:
        """Return the end of an item's text that no delta gave."""
        streamed = "".join(self._streamed[kind])
        left = streamed[len(whole) :] if streamed.startswith(whole) else ""
        self._streamed[kind] = [left] if left else []
        return whole[len(streamed) :] if whole.startswith(streamed) else ""

    def _served(self, response: Json) -> Iterator[Event]:
        yield ServedBy(text_at(response, "model"))
        effort = text_at(response, "reasoning", "effort")
        # Under an effort item the server still echoes the top of the body, which tells nothing.
        is_top = effort == text_at(self.request.body, "reasoning", "effort")
        if effort and not (is_top and self.request.effort_by_item):
            yield ServedAt(effort)

    def _end(self, payload: Json) -> Iterator[Event]:
        response = object_at(payload, "response")
        yield from self._served(response)
        seen = [item.get("type") for item, _ in self._items]
        for item in objects_at(response, "output"):
            if item.get("type") in seen:
                seen.remove(item.get("type"))
            else:
                yield from self._done(item)
        self._items += self._open.values()
        if (status := response.get("status")) in _UNFINISHED:
            raise ProviderError(f"The server left the reply unfinished, with the status {status}.")
        yield from counts_in(object_at(response, "usage"))
        searches = count_at(response, "tool_usage", "web_search", "num_requests")
        if searches is None:
            searches = sum(_is_billed_search(item) for item, _ in self._items)
        yield ServedAs(text_at(response, "service_tier") or None, searches=searches)
        stop = self._stop(payload, text_at(response, "incomplete_details", "reason"))
        self.is_finished = True
        yield from self.calls.pop_rest(is_cut=stop.reason != "end")
        yield replace(stop, signed=self._signed())

    def _stop(self, payload: Json, cause: str) -> Stop:
        status = text_at(payload, "response", "status") or "completed"
        if self._refused or cause == "content_filter":
            return Stop("refusal", cause)
        if cause or status == "incomplete" or payload["type"] == "response.incomplete":
            return Stop("length", "" if cause == "max_output_tokens" else cause)
        return self.stop_for(status)

    def _signed(self) -> tuple[Json, ...]:
        items = [pair for pair in self._items if text_at(pair[0], "type")]
        # The API refuses a reasoning item with nothing after it.
        while items and items[-1][0]["type"] == "reasoning":
            items.pop()
        if self._streamed[Text] and not any(item["type"] == "message" for item, _ in items):
            return ()  # The items lack the answer.
        reasoning = [item for item, _ in items if item["type"] == "reasoning"]
        if reasoning and all(text_at(item, "encrypted_content") for item in reasoning):
            return tuple(_as_it_came(item, call) for item, call in items)
        if all(item["type"] in _IN_PLAIN_FORM and not text_at(item, "phase") for item, _ in items):
            return ()
        return tuple(plain for item, call in items if (plain := _unencrypted(item, call)))


def _is_billed_search(item: Json) -> bool:
    """To open a page, or to look in one, is free."""
    is_search = text_at(item, "action", "type") in ("search", "")
    return item.get("type") == "web_search_call" and is_search and item.get("status") != "failed"


def _as_it_came(item: Json, call: OpenCall | None) -> Json:
    """The API refuses nulls and two fields that it sends itself."""
    refused = ("created_by", "status") if item["type"] == "reasoning" else ("created_by",)
    kept = _only(item, tuple(name for name in item if name not in refused))
    return kept | dict(_function_call(call)) if call else kept


def _unencrypted(item: Json, call: OpenCall | None) -> Json | None:
    """Without encrypted reasoning an item may not keep its id, but a message keeps its phase."""
    if call:
        return dict(_function_call(call))
    if item["type"] not in _IN_PLAIN_FORM:
        return _as_it_came(item, None)
    if item["type"] == "message" and _text_of(item).strip():
        return _only(item, ("type", "role", "phase")) | {"content": _text_of(item)}
    # An open model's thinking is plain text, which it needs between its calls.
    is_plain = item["type"] == "reasoning" and item.get("content")
    return _only(item, ("type", "id", "summary", "content")) if is_plain else None


def _item_of(payload: Json) -> object:
    """Some gateways give every delta a new item id, so the index counts where there is one."""
    index = count_at(payload, "output_index")
    return text_at(payload, "item_id") or text_at(payload, "item", "id") if index is None else index


def _only(item: Json, fields: tuple[str, ...]) -> Json:
    return {field: item[field] for field in fields if item.get(field) is not None}


def _text_of(message: Json) -> str:
    parts = objects_at(message, "content")
    texts = (text_at(part, "text") or text_at(part, "refusal") for part in parts)
    return text_at(message, "content") or "".join(texts)
