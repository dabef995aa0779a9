"""OpenAI-compatible Chat Completions, over httpx.

Not through the openai SDK, which would send its account headers to any host.
"""

from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from functools import cache
from typing import TYPE_CHECKING

from zeph_tui.catalog import ModelSpec
from zeph_tui.providers.events import Event, Json, ServedBy, Stop, StopReason, Text, Thinking, Usage
from zeph_tui.providers.http import CONNECT_SECONDS, SILENCE_SECONDS, Response, is_loopback
from zeph_tui.providers.lenient import count_at, object_at, objects_at, text_at
from zeph_tui.providers.openai_responses import openai_effort
from zeph_tui.providers.request import Ask, Request
from zeph_tui.providers.think_tags import ThinkTagSplitter
from zeph_tui.providers.wire import Reader, Wire
from zeph_tui.reasoning import Config
from zeph_tui.reasoning.modes import OPENAI_COMPLETIONS

if TYPE_CHECKING:
    import ssl

_STOPS: dict[str, StopReason] = {"length": "length", "content_filter": "refusal"}
# With these the server says that it gave up, so the reply is not whole.
_FAILED = ("error", "abort", "insufficient_system_resource")


class CompletionsReader(Reader):
    ends_at_stop = False  # The usage comes after it.

    def __init__(self) -> None:
        self._tags = ThinkTagSplitter()
        self._model = ""
        self._refused = False

    def read(self, payload: Json) -> Iterator[Event]:
        if (model := text_at(payload, "model")) != self._model:
            self._model = model
            yield ServedBy(model)
        for choice in objects_at(payload, "choices")[:1]:
            delta = object_at(choice, "delta") or object_at(choice, "message")
            # Servers use one name or the other, and some send the same text under both.
            if thought := text_at(delta, "reasoning_content") or text_at(delta, "reasoning"):
                yield Thinking(thought)
            parts = (text_at(part, "text") for part in objects_at(delta, "content"))
            if content := text_at(delta, "content") or "".join(parts):
                yield from self._tags.feed(content)
            if refusal := text_at(delta, "refusal"):
                self._refused = True
                yield Text(refusal)
            if (finish := text_at(choice, "finish_reason")) and finish not in _FAILED:
                yield from self.flush()
                yield Stop("refusal" if self._refused else _STOPS.get(finish, "end"))
        if usage := object_at(payload, "usage"):
            yield Usage(
                input=count_at(usage, "prompt_tokens"),
                output=count_at(usage, "completion_tokens"),
                reasoning=count_at(usage, "completion_tokens_details", "reasoning_tokens"),
            )

    def flush(self) -> Iterator[Event]:
        return self._tags.flush()


class ChatCompletions(Wire):
    name = OPENAI_COMPLETIONS
    path = "/chat/completions"
    reader = CompletionsReader

    def thinking_fields(self, spec: ModelSpec, thinking: Config | None) -> Json:
        if thinking is None:
            return {}
        tier = {"reasoning_effort": thinking.effort} if thinking.effort else {}
        if spec.off_spelling == "template":
            # Older llama.cpp hands the template only what is inside chat_template_kwargs.
            return tier | {"chat_template_kwargs": {"enable_thinking": thinking.active, **tier}}
        if spec.off_spelling == "disabled":
            return {"thinking": {"type": "enabled" if thinking.active else "disabled"}} | tier
        effort = openai_effort(spec, thinking)
        return {"reasoning_effort": effort} if effort else {}

    def build_request(self, ask: Ask) -> Request:
        system = [{"role": "system", "content": ask.system}] if ask.system else []
        body: Json = {
            "model": ask.spec.id,
            "messages": system + [{"role": m.role, "content": m.text} for m in ask.messages],
            "stream": True,
            "stream_options": {"include_usage": True},
        }
        if ask.max_tokens:
            body[ask.spec.limit_field] = ask.max_tokens
        body |= self.thinking_fields(ask.spec, ask.thinking)
        headers = {"content-type": "application/json"}
        return Request(ask.base_url + self.path, headers, body, ask.api_key_env)

    def load(self) -> None:
        import httpx

        # Building a transport imports the rest of the stack.
        httpx.AsyncHTTPTransport(verify=_certificates())

    @asynccontextmanager
    async def connect(self, request: Request, key: str) -> AsyncIterator[Response]:
        import httpx

        direct = is_loopback(request.url)
        headers = request.headers_with(key)
        async with (
            httpx.AsyncClient(
                verify=_certificates(),
                trust_env=not direct,
                timeout=httpx.Timeout(SILENCE_SECONDS, connect=CONNECT_SECONDS),
            ) as client,
            client.stream("POST", request.url, headers=headers, json=request.body) as response,
        ):
            yield response


@cache
def _certificates() -> "ssl.SSLContext":
    """Load the trusted certificates once; it takes longer than a local server's first word."""
    import httpx

    return httpx.create_ssl_context()
