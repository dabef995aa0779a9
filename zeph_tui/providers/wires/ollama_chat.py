"""Ollama's own chat API. Its OpenAI endpoint can set neither the context nor plain `on`."""

from collections.abc import Iterable, Iterator, Sequence

from zeph_tui.base.messages import Attachment, Json, Message, Text, Thinking, ToolResult, Usage
from zeph_tui.catalog.spec import ModelSpec
from zeph_tui.providers.calls import arguments_of, name_of
from zeph_tui.providers.events import Event, ServedBy
from zeph_tui.providers.lenient import count_at, object_at, objects_at, text_at
from zeph_tui.providers.repair import primed_to_think
from zeph_tui.providers.replay import Format, Item, replay
from zeph_tui.providers.request import Request, RequestInputs
from zeph_tui.providers.transport.splitters import LineSplitter
from zeph_tui.providers.wires.chat_completions import function_tools
from zeph_tui.providers.wires.reader import Reader, unshown
from zeph_tui.providers.wires.wire import Wire
from zeph_tui.reasoning import Config

# Ollama's default is 4,096 on most machines, which one long think overflows.
_ROOM_TO_THINK = 32_768
_KNOWN_FIELDS = {"role", "content", "thinking", "tool_calls"}
_SCHEMA_BESIDE_TOOLS = "Ollama holds the whole reply to the schema, so the model may call no tool."


class OllamaChat(Wire):
    splitter = LineSplitter

    def reader(self, request: Request) -> Reader:
        return OllamaReader(request)

    def window(self, spec: ModelSpec, configured: int | None) -> int:
        wanted = configured or max(_ROOM_TO_THINK, spec.configured_context or 0)
        return min(wanted, spec.context or wanted)

    def thinking_fields(self, spec: ModelSpec, thinking: Config | None) -> Json:
        return {"think": thinking.effort or thinking.active} if thinking else {}

    def build_request(self, inputs: RequestInputs) -> Request:
        inputs = primed_to_think(inputs, inline=False)
        system = [{"role": "system", "content": inputs.system}] if inputs.system else []
        history = replay(_Format(inputs))
        messages = [*system, *history.items]
        options = {"num_ctx": self.window(inputs.spec, inputs.context), **inputs.sampling}
        if inputs.max_tokens:
            options["num_predict"] = inputs.max_tokens
        body: Json = {"model": inputs.spec.id, "messages": messages, "stream": True}
        body |= {**inputs.spec.host.no_truncation, "options": options}
        if tools := [*function_tools(inputs), *inputs.hosted_tools()]:
            body["tools"] = tools
        if (schema := inputs.answer_schema()) is not None:
            body["format"] = schema
        body |= self.thinking_fields(inputs.spec, inputs.thinking)
        notices = (_SCHEMA_BESIDE_TOOLS,) if tools and schema is not None else ()
        return inputs.request(body, history, "/api/chat", notices=notices)


class _Format(Format):
    def prompt(self, message: Message) -> list[Item]:
        return [_message("user", message.text, message.media)]

    def reply(self, message: Message) -> list[Item]:
        calls = [
            {"id": call.id, "function": {"name": name_of(call), "arguments": arguments_of(call)}}
            for call in message.calls
        ]
        # The model's template decides whether earlier thinking goes into the prompt.
        return [_message("assistant", message.text, thinking=message.thinking, tool_calls=calls)]

    def results(self, results: list[ToolResult], reply: Sequence[Item]) -> list[Item]:
        names = (call["function"]["name"] for call in reply[0]["tool_calls"])
        return [
            _message("tool", result.text, result.media, tool_name=name, tool_call_id=result.call_id)
            for name, result in zip(names, results, strict=True)
        ]


def _message(role: str, text: str, images: Iterable[Attachment] = (), **fields: object) -> Json:
    fields["images"] = [image.base64 for image in images]
    return {"role": role, "content": text} | {name: v for name, v in fields.items() if v}


class OllamaReader(Reader):
    def read(self, payload: Json) -> Iterator[Event]:
        message = object_at(payload, "message")
        if thought := text_at(message, "thinking"):
            yield Thinking(thought)
        if content := text_at(message, "content"):
            yield Text(content)
        for item in objects_at(message, "tool_calls"):
            call = self.calls.open(text_at(item, "id"), text_at(item, "function", "name"))
            self.calls.extend(call, object_at(item, "function").get("arguments"))
            yield from self.calls.pop_rest(is_cut=False)
        yield from (
            unshown(name) for name in message if name not in _KNOWN_FIELDS and message[name]
        )
        if payload.get("done") is True:
            yield ServedBy(text_at(payload, "model"))
            yield Usage(count_at(payload, "prompt_eval_count"), count_at(payload, "eval_count"))
            stop = self.stop_for(text_at(payload, "done_reason") or "stop")
            self.is_finished = True
            yield stop

    def unfold(self, document: Json) -> Iterator[Json]:
        if "done" in document or object_at(document, "message"):
            yield document
