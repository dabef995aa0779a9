"""Chat Completions, as OpenAI and the hosts that are compatible with it speak it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import groupby
from pathlib import PurePath
from typing import TYPE_CHECKING

from zeph_tui.base.errors import UserError
from zeph_tui.base.messages import (
    Attachment,
    Json,
    Message,
    Text,
    Thinking,
    ToolCall,
    ToolResult,
)
from zeph_tui.catalog.quirks import NO_TOOLS_WHILE_THINKING, SHORT_CALL_IDS, THINKING_ON_CALLS
from zeph_tui.catalog.spec import ModelSpec
from zeph_tui.providers import schemas
from zeph_tui.providers.calls import OpenCall, arguments_text, name_of
from zeph_tui.providers.events import Event, ServedAs, ServedBy, Stop
from zeph_tui.providers.lenient import count_at, object_at, objects_at, text_at
from zeph_tui.providers.repair import primed_to_think
from zeph_tui.providers.replay import Format, Item, replay
from zeph_tui.providers.request import Request, RequestInputs
from zeph_tui.providers.transport.body import DONE
from zeph_tui.providers.wires.gemini_content import FOREIGN_CALL_SIGNATURE
from zeph_tui.providers.wires.openai_responses import openai_effort
from zeph_tui.providers.wires.reader import Reader, cited, unshown
from zeph_tui.providers.wires.usage import counts_in, searches_in
from zeph_tui.providers.wires.wire import Wire
from zeph_tui.reasoning import Config

if TYPE_CHECKING:
    from openai.types import chat as types
    from openai.types.chat.completion_create_params import CompletionCreateParamsStreaming

# Servers use one name or another, and some send the same text under several.
_THINKING_FIELDS = (
    *("reasoning_content", "reasoning", "reasoning_text"),
    *("thinking", "thinking_content", "thought"),
)
# Signed thinking, which goes back as it came: OpenRouter's, LiteLLM's and Copilot's.
_SIGNED_LISTS, _SIGNED_TEXT = ("reasoning_details", "thinking_blocks"), "reasoning_opaque"
_CALL_FIELDS = ("index", "id", "type", "function")
_CITING_FIELDS = ("annotations", "search_results", "web_search", "citations")
_RARE_FIELDS = ("usage", "x_groq", *_CITING_FIELDS)
_KNOWN_FIELDS = {
    *("role", "name", "content", "refusal", "tool_calls", "function_call", "tool_call_id"),
    *("channel", "extra_content", "provider_specific_fields", "provider_metadata", "token_ids"),
    *("padding", "obfuscation", "logprobs", "reasoning_items"),
    *(*_THINKING_FIELDS, *_SIGNED_LISTS, _SIGNED_TEXT, *_CITING_FIELDS),
}


class ChatCompletions(Wire):
    def reader(self, request: Request) -> Reader:
        return CompletionsReader(request)

    def thinking_fields(self, spec: ModelSpec, thinking: Config | None) -> Json:
        spelling = spec.spelling
        if thinking is None:
            return {}
        if thinking.disabled:
            return _nested(spelling.off)
        if budget := spec.tokens_for(thinking):
            return _nested({**spelling.active, spelling.budget: budget, **spelling.with_budget})
        has_switch = spelling.active or spelling.on
        effort = thinking.effort if has_switch else openai_effort(spec, thinking)
        amount = dict.fromkeys(spelling.tier, effort) if effort else spelling.on
        return _nested({**spelling.active, **amount})

    def build_request(self, inputs: RequestInputs) -> Request:
        spec = inputs.spec
        # A hosted server has a template of its own, which we know nothing about.
        inputs = primed_to_think(inputs, inline=True) if spec.host.self_hosted else inputs
        history = replay(_Format(inputs))
        if inputs.system:
            history.items.insert(0, {"role": "system", "content": inputs.system})
        typed: CompletionCreateParamsStreaming = {
            "model": spec.id,
            "messages": history.items,
            "stream": True,
            "stream_options": {"include_usage": True},
        }
        if tools := _tools(inputs):
            typed["tools"] = tools
        if (schema := inputs.answer_schema()) is not None:
            strict = schemas.is_strict(schema)
            typed["response_format"] = {
                "type": "json_schema",
                "json_schema": {"name": "answer", "schema": schema, "strict": strict},
            }
        body: Json = {**typed, **spec.host.no_truncation, **inputs.sampling}
        if spec.host.caching:
            body |= spec.host.caching
        elif spec.maker == "anthropic" and not spec.host.self_hosted:  # Claude caches on request.
            body["cache_control"] = {"type": "ephemeral"}
        if limit := inputs.output_limit:
            body[spec.limit_field] = limit
        body |= self.thinking_fields(spec, inputs.thinking)
        request = inputs.request(body, history)
        return request if inputs.max_tokens else replace(request, default_limit=spec.limit_field)


def function_tools(inputs: RequestInputs) -> list[types.ChatCompletionFunctionToolParam]:
    return [
        {
            "type": "function",
            "function": {"name": name, "description": description, "parameters": parameters},
        }
        for name, description, parameters in inputs.functions()
    ]


def _tools(inputs: RequestInputs) -> list[types.ChatCompletionToolUnionParam]:
    spec = inputs.spec
    thinks = inputs.thinking.active if inputs.thinking else spec.default_on
    if inputs.tools and thinks and NO_TOOLS_WHILE_THINKING in spec.quirks:
        raise UserError(
            f"{spec.id} cannot both think and use tools over Chat Completions. Set "
            'type = "openai" in the provider\'s entry to use Responses, or turn off the tools '
            "or the thinking."
        )
    return [*function_tools(inputs), *inputs.hosted_tools()]


def _nested(fields: Mapping[str, object]) -> Json:
    body: Json = {}
    for path, value in fields.items():
        outer, _, name = path.rpartition(".")
        (body.setdefault(outer, {}) if outer else body)[name] = value
    return body


class _Format(Format):
    def prompt(self, message: Message) -> list[types.ChatCompletionMessageParam]:
        if not (files := message.media):
            return [{"role": "user", "content": message.text}]
        said: types.ChatCompletionContentPartTextParam = {"type": "text", "text": message.text}
        return [{"role": "user", "content": [*map(_file, files), said]}]

    def reply(self, message: Message) -> list[Item]:
        spec = self.inputs.spec
        reply: Json = {"role": "assistant", "content": message.text}
        if self.inputs.tools and THINKING_ON_CALLS in spec.quirks:
            reply["reasoning_content"] = message.thinking
        if calls := message.calls:
            reply["tool_calls"] = [_tool_call(call) for call in calls]
            if spec.maker == "gemini":
                signature = {"thought_signature": FOREIGN_CALL_SIGNATURE}
                reply["tool_calls"][0]["extra_content"] = {"google": signature}
        return [reply]

    def results(
        self, results: list[ToolResult], reply: object
    ) -> list[types.ChatCompletionMessageParam]:
        items: list[types.ChatCompletionMessageParam] = [
            {"role": "tool", "tool_call_id": result.call_id, "content": result.text}
            for result in results
        ]
        # A result holds text alone, so its images follow as if from the user.
        if files := [file for result in results for file in result.media]:
            if SHORT_CALL_IDS in self.inputs.spec.quirks:  # Mistral wants a reply in between.
                items.append({"role": "assistant", "content": "The files follow."})
            items += self.prompt(Message("user", (*files, Text("The files of those results."))))
        return items


def _file(file: Attachment) -> types.ChatCompletionContentPartParam:
    if file.kind == "pdf":
        name = PurePath(file.name).name
        return {"type": "file", "file": {"filename": name, "file_data": file.url}}
    return {"type": "image_url", "image_url": {"url": file.url}}


def _tool_call(call: ToolCall | OpenCall) -> types.ChatCompletionMessageFunctionToolCallParam:
    return {
        "id": call.id,
        "type": "function",
        "function": {"name": name_of(call), "arguments": arguments_text(call)},
    }


class CompletionsReader(Reader):
    ends_at_stop = False  # The usage comes after it.

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self._model = self._tier = ""
        self._finish = ""
        self._early_stop = ""
        self._refused = False
        self._content: list[str] = []
        self._thoughts: dict[str, list[str]] = {}  # By the field that they came in.
        self._signed_pieces: dict[str, list[Json]] = {}
        self._signed_fields: Json = {}
        self._calls_by_index: dict[int | None, tuple[str, OpenCall]] = {}

    def read(self, payload: Json) -> Iterator[Event]:
        if payload is DONE:
            self.is_finished |= bool(self._content or self._thoughts or self.calls.all)
            return
        if (model := text_at(payload, "model")) != self._model:
            self._model = model
            yield ServedBy(model)
        if (tier := text_at(payload, "service_tier")) not in ("", self._tier):
            self._tier = tier
            yield ServedAs(tier)
        for choice in objects_at(payload, "choices"):
            # Copilot puts a reply's calls in a second choice. Only `n` makes that another reply.
            if choice.get("index") and self.request.body.get("n", 1) != 1:
                yield unshown("second choice")
                continue
            yield from self._delta(self._news_in(choice))
            if finish := text_at(choice, "finish_reason"):
                is_bad = self._finish and self.stop_for(self._finish).reason != "end"
                self._finish, self.is_finished = self._finish if is_bad else finish, True
        if not any(map(payload.get, _RARE_FIELDS)):
            return
        if early := text_at(payload, "x_groq", "error"):
            self._early_stop, self.is_finished = early, True
        yield from _sources(payload)
        if usage := object_at(payload, "usage") or object_at(payload, "x_groq", "usage"):
            yield from counts_in(usage, self.request.host.reasoning_outside_output)
            if searches := searches_in(usage):
                yield ServedAs(self._tier or None, searches=searches)

    def unfold(self, document: Json) -> Iterator[Json]:
        if choices := objects_at(document, "choices"):
            yield document
        if any("message" in choice for choice in choices):
            self.is_finished = True  # It came whole.

    def close(self) -> Iterator[Event]:
        if not self.is_finished:
            return
        if self._early_stop:
            stop = Stop("error", f"The server stopped the reply early: {self._early_stop}")
        else:
            stop = Stop("refusal") if self._refused else self.stop_for(self._finish or "stop")
        yield from self.calls.pop_rest(is_cut=stop.reason != "end")
        yield replace(stop, signed=self._signed()) if stop.reason == "end" else stop

    def _news_in(self, choice: Json) -> Json:
        if delta := object_at(choice, "delta"):
            return delta
        # Some hosts repeat the whole message at the end of its stream.
        if "message" in choice and not (self._content or self.calls.all):
            return object_at(choice, "message")
        return {"content": choice.get("text")}

    def _delta(self, delta: Json) -> Iterator[Event]:
        content = text_at(delta, "content")
        if content and len(delta) == 1 and not self.calls.all:  # Nearly every event.
            self._content.append(content)
            yield Text(content)
            return
        for piece in self._pieces(delta):
            if piece.text.strip():
                yield from self.calls.pop_whole()
            yield piece
        legacy = [{"function": delta["function_call"]}] if delta.get("function_call") else []
        for fragment in objects_at(delta, "tool_calls") or legacy:
            self._extend_call(fragment)
        yield from _sources(delta)
        yield from _sources(object_at(delta, "provider_specific_fields"))
        for part in objects_at(delta, "content"):
            if not part.keys() & {"text", "thinking", "summary"}:
                yield unshown(part.get("type"))
        for name in sorted(delta.keys() - _KNOWN_FIELDS):
            if delta[name] and isinstance(delta[name], str | list | dict):
                yield unshown(name)

    def _pieces(self, delta: Json) -> Iterator[Text | Thinking]:
        fields = self._signed_fields
        if opaque := text_at(delta, _SIGNED_TEXT):
            fields[_SIGNED_TEXT] = fields.get(_SIGNED_TEXT, "") + opaque
        if items := objects_at(delta, "reasoning_items"):  # OpenAI's, through LiteLLM.
            fields.setdefault("reasoning_items", []).extend(items)
        if text_at(delta, "extra_content", "google", "thought_signature"):
            fields["extra_content"] = delta["extra_content"]
        for name in _SIGNED_LISTS:
            if pieces := objects_at(delta, name):
                self._signed_pieces.setdefault(name, []).extend(pieces)
        for name in (*_THINKING_FIELDS, *_SIGNED_LISTS):
            if name in delta and (thought := _words_in(delta[name])):
                is_plain = isinstance(delta[name], str)
                self._thoughts.setdefault(name if is_plain else "", []).append(thought)
                yield Thinking(thought)
                break
        parts = objects_at(delta, "content") or [{"text": text_at(delta, "content")}]
        for part in parts:
            if part.get("type") in ("thinking", "reasoning") or "thinking" in part:
                self._thoughts.setdefault("content", []).append(_words_in(part))
                yield Thinking(_words_in(part))
            elif text := text_at(part, "text"):
                self._content.append(text)
                yield Text(text)
        if refusal := text_at(delta, "refusal"):
            self._refused = True
            self._content.append(refusal)
            yield Text(refusal)

    def _extend_call(self, fragment: Json) -> None:
        """Hosts leave out or reuse the index, and repeat or leave out the id and the name."""
        index, call_id = count_at(fragment, "index"), text_at(fragment, "id")
        function = object_at(fragment, "function")
        name, arguments = text_at(function, "name"), function.get("arguments")
        known_id, call = self._calls_by_index.get(index, ("", None))
        is_other_id = bool(call_id) and call_id != known_id
        if not name:
            named = (other for other in self.calls.all if is_other_id and other.id == call_id)
            latest = self.calls.all[-1] if self.calls.all and not call_id else None
            call = next(named, call or latest)
        elif is_other_id:
            call = None
        elif call and call.name and call.is_whole and (arguments or name != call.name):
            if call_id and (name, arguments) == (call.name, call.arguments):
                return  # The same call again.
            call = None
        call = call or self.calls.open(call_id, name)
        self._calls_by_index[index] = call_id or known_id, call
        call.name = name if name.startswith(call.name) else call.name + name
        # Such as Gemini's signature, which each gateway has its own field for.
        call.extras |= {k: v for k, v in fragment.items() if v and k not in _CALL_FIELDS}
        self.calls.extend(call, arguments)

    def _signed(self) -> tuple[Json, ...]:
        """Between calls, thinking goes back in the field that it came in."""
        message: Json = {"role": "assistant", "content": "".join(self._content)}
        message |= {name: _joined(pieces) for name, pieces in self._signed_pieces.items()}
        message |= self._signed_fields
        if not self.calls.all:
            return (message,) if len(message) > 2 else ()
        for name, pieces in self._thoughts.items():
            if name == "content":  # Mistral's form.
                thought = {
                    "type": "thinking",
                    "thinking": [{"type": "text", "text": "".join(pieces)}],
                }
                said = [{"type": "text", "text": message[name]}] if message[name] else []
                message[name] = [thought, *said]
            elif name and not self._signed_pieces:
                message[name] = "".join(pieces)
        if THINKING_ON_CALLS in self.request.quirks:
            message.setdefault("reasoning_content", "")
        message["tool_calls"] = [{**_tool_call(call), **call.extras} for call in self.calls.all]
        return (message,)


def _words_in(value: object) -> str:
    """Return the text of thinking that comes as a string, an object or a list of either."""
    if isinstance(value, list):
        return "".join(map(_words_in, value))
    if isinstance(value, dict):
        inner = (value.get(name) for name in ("text", "thinking", "summary", "content"))
        return _words_in(next(filter(None, inner), ""))
    return value if isinstance(value, str) else ""


def _sources(holder: Json) -> Iterator[Event]:
    for name in _CITING_FIELDS:
        if name in holder:
            yield from cited(holder[name])


def _joined(streamed: list[Json]) -> list[Json]:
    """Signed thinking is streamed in pieces, and wanted back whole. A signature ends a block."""
    whole: list[Json] = []
    for _, run in groupby(streamed, lambda piece: (piece.get("type"), piece.get("index"))):
        pieces = list(run)
        texts = {name for piece in pieces for name, value in piece.items() if type(value) is str}
        field = next((name for name in ("text", "summary", "thinking") if name in texts), "")
        if not field:
            whole += pieces
            continue
        ends = [n + 1 for n, piece in enumerate(pieces[:-1]) if piece.get("signature")]
        for start, end in zip([0, *ends], [*ends, None], strict=True):
            block = pieces[start:end]
            merged = {k: v for piece in block for k, v in piece.items() if v not in (None, "")}
            if start == 0 or any(text_at(piece, field) for piece in block):
                whole.append(merged | {field: "".join(text_at(piece, field) for piece in block)})
    return whole
