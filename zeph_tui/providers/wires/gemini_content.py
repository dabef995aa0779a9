"""Gemini's generateContent API."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from urllib.parse import quote

from zeph_tui.base.errors import UserError
from zeph_tui.base.messages import Attachment, Json, Message, Text, Thinking, ToolResult, Usage
from zeph_tui.base.text import one_line
from zeph_tui.catalog.ids import gemini_id
from zeph_tui.catalog.quirks import FUNCTIONS_ALONE
from zeph_tui.catalog.spec import ModelSpec
from zeph_tui.providers import limits
from zeph_tui.providers.calls import arguments_of, name_of
from zeph_tui.providers.events import Event, Notice, ServedAs, ServedBy, Stop
from zeph_tui.providers.lenient import count_at, object_at, objects_at, text_at, words_at
from zeph_tui.providers.replay import Format, Item, replay
from zeph_tui.providers.request import Request, RequestInputs
from zeph_tui.providers.schemas import for_gemini
from zeph_tui.providers.wires.reader import Reader, cited, unshown
from zeph_tui.providers.wires.wire import Wire
from zeph_tui.reasoning import Config

# Google's own stand-in, for a call that this model did not make.
FOREIGN_CALL_SIGNATURE = "skip_thought_signature_validator"
_DYNAMIC_BUDGET = -1
_PLAIN = {"text", "thought"}
# The last two are a search that the server ran.
_KNOWN = {*_PLAIN, "partMetadata", "thoughtSignature", "functionCall", "toolCall", "toolResponse"}


class GeminiContent(Wire):
    def reader(self, request: Request) -> Reader:
        return GeminiReader(request)

    def thinking_fields(self, spec: ModelSpec, thinking: Config | None) -> Json:
        if thinking is None:
            return {}
        budget = 0 if thinking.disabled else spec.tokens_for(thinking)
        if budget is None and thinking.effort:
            return {"thinkingConfig": {"thinkingLevel": thinking.effort.upper()}}
        return {"thinkingConfig": {"thinkingBudget": _DYNAMIC_BUDGET if budget is None else budget}}

    def build_request(self, inputs: RequestInputs) -> Request:
        history = replay(_Format(inputs))
        body: Json = (
            {"systemInstruction": {"parts": [{"text": inputs.system}]}} if inputs.system else {}
        )
        body |= {"contents": history.items, **_tool_fields(inputs)}
        config = inputs.sampling | self.thinking_fields(inputs.spec, inputs.thinking)
        if inputs.is_thinking:
            config["thinkingConfig"]["includeThoughts"] = True
        if limit := inputs.output_limit:
            config["maxOutputTokens"] = limit
        if (schema := inputs.answer_schema()) is not None:
            config["responseMimeType"] = "application/json"
            config["responseJsonSchema"] = for_gemini(schema)
        if config:
            body["generationConfig"] = config
        model = quote(gemini_id(inputs.spec.id), safe="")
        path = f"/models/{model}:streamGenerateContent?alt=sse"
        return inputs.request(body, history, path)


def _tool_fields(inputs: RequestInputs) -> Json:
    asked = {"tools": inputs.tools, "web search": inputs.web_search, "a schema": inputs.schema}
    wanted = [name for name, value in asked.items() if value]
    if len(wanted) > 1 and FUNCTIONS_ALONE in inputs.spec.quirks:
        raise UserError(
            f"{inputs.spec.id} cannot use {' and '.join(wanted)} in one request. "
            "Keep one of them, or pick Gemini 3 or later."
        )
    tools = inputs.hosted_tools()
    declarations = [
        {"name": name, "description": description, "parametersJsonSchema": for_gemini(parameters)}
        for name, description, parameters in inputs.functions()
    ]
    if not declarations:
        return {"tools": tools} if tools else {}
    fields: Json = {"tools": [{"functionDeclarations": declarations}, *tools]}
    if tools and not inputs.spec.host.cloud:  # Vertex refuses the field.
        fields["toolConfig"] = {"includeServerSideToolInvocations": True}
    return fields


class _Format(Format):
    def prompt(self, message: Message) -> list[Item]:
        return [{"role": "user", "parts": [*map(_file, message.media), {"text": message.text}]}]

    def reply(self, message: Message) -> list[Item]:
        calls: list[Json] = [
            {"functionCall": {"name": name_of(call), "args": arguments_of(call)}}
            for call in message.calls
        ]
        if calls and FUNCTIONS_ALONE not in self.inputs.spec.quirks:
            calls[0]["thoughtSignature"] = FOREIGN_CALL_SIGNATURE
        said = [{"text": message.text}] if message.text.strip() else []
        return [{"role": "model", "parts": [*said, *calls]}]

    def results(self, results: list[ToolResult], reply: Sequence[Item]) -> list[Item]:
        calls = [part["functionCall"] for part in reply[0]["parts"] if "functionCall" in part]
        parts, beside = [], []
        for call, result in zip(calls, results, strict=False):
            # Calls without ids are matched to their results by order.
            response = {name: call[name] for name in ("id", "name") if name in call}
            response["response"] = {"output" if result.status == "ok" else "error": result.text}
            files = [_file(file) for file in result.media]
            if FUNCTIONS_ALONE in self.inputs.spec.quirks:
                beside += files
            elif files:
                response["parts"] = files
            parts.append({"functionResponse": response})
        return [{"role": "user", "parts": [*parts, *beside]}]


def _file(file: Attachment) -> Json:
    return {"inlineData": {"mimeType": file.media_type, "data": file.base64}}


class GeminiReader(Reader):
    """A long reply comes in hops. A token says where the next one starts."""

    ends_at_stop = False  # The last usage may come after it.

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self._parts: list[Json] = []
        self._stop = Stop("end")
        self._token = ""
        self._used_tokens: list[str] = []
        self._since_token: list[str] = []  # The text that a resumed hop may send again.
        self._calls_at_token = 0
        self._repeat = _Repeat("")
        self._earlier_hops = self._usage = Usage()
        self._queries: dict[str, None] = {}
        self._tier: str | None = None

    def read(self, payload: Json) -> Iterator[Event]:
        yield ServedBy(text_at(payload, "modelVersion"))
        if usage := object_at(payload, "usageMetadata"):
            self._usage = self._earlier_hops + _counted(usage)
            yield self._usage
            # Vertex has the second name, with values such as ON_DEMAND_FLEX.
            tier = text_at(usage, "serviceTier") or text_at(usage, "trafficType")
            self._tier = tier.rpartition("_")[2].lower() or self._tier
        if blocked := text_at(payload, "promptFeedback", "blockReason"):
            self._stop = Stop("refusal", f"the prompt was blocked: {blocked}")
            self.is_finished = True
        for candidate in objects_at(payload, "candidates"):
            if candidate.get("index"):
                yield unshown("second candidate")
                continue
            for part in objects_at(candidate, "content", "parts"):
                yield from self._part(part)
            yield from self._sources(candidate)
            if token := text_at(candidate, "continuationToken"):
                self._token, self._since_token = token, []
                self._calls_at_token = len(self.calls.all)
            self._finish(text_at(candidate, "finishReason"), text_at(candidate, "finishMessage"))

    def unfold(self, document: Json) -> Iterator[Json]:
        if document.keys() & {"candidates", "promptFeedback", "usageMetadata"}:
            yield document

    def close(self) -> Iterator[Event]:
        if not self.is_finished:
            return
        yield ServedAs(self._tier, searches=len(self._queries), hops=len(self._used_tokens) + 1)
        if self._queries:
            yield Notice(f"Searched Google for: {'; '.join(self._queries)}")
        is_kept = self._stop.reason in ("end", "length")
        yield replace(self._stop, signed=self._signed()) if is_kept else self._stop

    def follow_up(self) -> Request | None:
        if not self.is_paused:
            return None
        self._used_tokens.append(self._token)
        return self._from_token()

    def resume(self) -> Request | None:
        if not self._token or len(self.calls.all) > self._calls_at_token:
            return None  # A call that came again would run twice.
        self._repeat = _Repeat("".join(self._since_token))
        return self._from_token()

    def _from_token(self) -> Request:
        self.is_paused, self._earlier_hops = False, self._usage
        return replace(self.request, body=self.request.body | {"continuationToken": self._token})

    def _part(self, part: Json) -> Iterator[Event]:
        if sent := text_at(part, "text"):
            text = self._repeat.new_part_of(sent)
            if self._repeat.pop_divergence():
                yield Notice("The reply resumed from an earlier point, so a passage may repeat.")
            part = part if text == sent else part | {"text": text}
            self._since_token.append(text)
            yield Thinking(text) if part.get("thought") is True else Text(text)
        if "functionCall" in part:
            function = object_at(part, "functionCall")
            call = self.calls.open(text_at(function, "id"), text_at(function, "name"))
            self.calls.extend(call, function.get("args"))
            yield from self.calls.pop_rest(is_cut=False)
            part = part | {"functionCall": function | {"name": name_of(call)}}
        for name in sorted(part.keys() - _KNOWN):
            if part[name]:
                yield unshown(text_at(part[name], "mimeType") or name)
        self._parts.append(part)

    def _sources(self, candidate: Json) -> Iterator[Event]:
        if grounding := object_at(candidate, "groundingMetadata"):
            self._queries |= dict.fromkeys(filter(None, words_at(grounding, "webSearchQueries")))
            yield from cited(grounding.get("groundingChunks"))
        for name in ("citationSources", "citations"):  # Vertex has the second name.
            quoted = objects_at(candidate, "citationMetadata", name)
            yield from cited([source for source in quoted if source.get("uri")])

    def _finish(self, reason: str, message: str) -> None:
        if reason in ("", "FINISH_REASON_UNSPECIFIED"):
            return
        if reason == "CONTINUATION":
            # The same token again would only repeat the hop.
            is_fresh = bool(self._token) and self._token not in self._used_tokens
            self.is_paused = is_fresh and len(self._used_tokens) + 1 < limits.HOPS
            self._stop = Stop("length", "the server left it unfinished")
        else:
            self._stop = self.stop_for(reason, message)
            if message and self._stop.reason == "error":
                self._stop = Stop("error", f"{self._stop.detail} {one_line(message, 300)}")
        self.is_finished = not self.is_paused

    def _signed(self) -> tuple[Json, ...]:
        """Pieces of plain text are joined. Any other part goes back as it came."""
        parts: list[Json] = []
        unsigned: list[str] = []
        for part in self._parts:
            if any(part[name] for name in part.keys() - _PLAIN):
                parts += [{"text": "".join(unsigned)}] if any(unsigned) else []
                parts.append(part)
                unsigned.clear()
            elif part.get("thought") is not True:
                unsigned.append(text_at(part, "text"))
        rest = [{"text": "".join(unsigned)}] if any(unsigned) else []
        return ({"role": "model", "parts": parts + rest},) if parts else ()


class _Repeat:
    """Leaves out the start of a resumed hop, for as long as it matches what was shown already."""

    def __init__(self, shown: str) -> None:
        self._shown, self._matched = shown, 0
        self._has_diverged = False

    def new_part_of(self, text: str) -> str:
        expected = self._shown[self._matched : self._matched + len(text)]
        if text.startswith(expected):
            self._matched += len(expected)
            return text[len(expected) :]
        held, self._shown, self._has_diverged = self._shown[: self._matched], "", True
        return held + text

    def pop_divergence(self) -> bool:
        has_diverged, self._has_diverged = self._has_diverged, False
        return has_diverged


def _counted(usage: Json) -> Usage:
    """Gemini counts thoughts apart from the answer."""
    thoughts = count_at(usage, "thoughtsTokenCount")
    answer = Usage(count_at(usage, "promptTokenCount"), count_at(usage, "candidatesTokenCount"))
    cached = count_at(usage, "cachedContentTokenCount")
    return answer + Usage(output=thoughts, reasoning=thoughts, cached=cached)
