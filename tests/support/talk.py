"""A chat held directly with one wire, with no session above it."""

from contextlib import asynccontextmanager
from dataclasses import replace
from itertools import groupby
from unittest.mock import patch

from tests.support.server import KEY
from zeph_tui.base.messages import (
    Message,
    Text,
    Thinking,
    ToolCall,
    ToolResult,
    ToolSpec,
    Usage,
)
from zeph_tui.catalog.hosts import HOSTS
from zeph_tui.config.loading import load_settings
from zeph_tui.config.providers import providers_from
from zeph_tui.providers.events import Notice, Stop
from zeph_tui.providers.filters.masking import Masked
from zeph_tui.providers.request import RequestInputs
from zeph_tui.providers.transport.http import Response
from zeph_tui.providers.transport.retries import retried

SCHEMA = {"type": "object", "properties": {"path": {"type": "string"}, "since": {"type": "string"}}}
READ = ToolSpec("read_file", "Read a file.", SCHEMA | {"required": ["path"]})
CALLS = [("read_file", {"path": "é.txt"}), ("read_file", {"path": "b.txt"})]
# A host and a model for each wire.
WIRES = [
    ("anthropic", "claude-opus-5-6"),
    ("openai", "gpt-6-sol"),
    ("deepseek", "deepseek-flash"),
    ("gemini", "gemini-helium"),
    ("ollama", "gpt-oss:20b"),
]


class Step:
    """The events of one reply."""

    def __init__(self, request, events):
        self.request, self.events = request, events
        self.text, self.thinking = ("".join(e.text for e in self.of(k)) for k in (Text, Thinking))
        self.calls = self.of(ToolCall)
        self.notices = [*request.notices, *(notice.text for notice in self.of(Notice))]
        (self.stop,) = self.of(Stop)

    def of(self, kind):
        return [event for event in self.events if type(event) is kind]


class Talk:
    def __init__(self, server, write_config, monkeypatch):
        self._server, self._write_config, self._monkeypatch = server, write_config, monkeypatch
        self.messages = []
        self.level = "high"
        self.options = {"tools": [READ]}
        self.masks = False

    def use(self, host, model, lines="", url=None):
        """Go on with another model. An unknown host is a compatible gateway."""
        url = url or (f"{self._server.url}/{host}" if host in HOSTS else self._server.url)
        self._write_config(f'[providers.{host}]\nbase_url = "{url}"\n{lines}')
        if host in HOSTS and not HOSTS[host].self_hosted and "api_key" not in lines:
            self._monkeypatch.setenv(HOSTS[host].api_key_envs[-1], KEY)
        self.provider, self.model = providers_from(load_settings())[host], model
        self.messages = [message._replace(effort=None) for message in self.messages]
        return self

    @property
    def wire(self):
        wire = self.provider.wire_for(self.model)
        return Masked(wire, [KEY], editors=["write_file"]) if self.masks else wire

    def inputs(self):
        provider, spec = self.provider, self.provider.spec(self.model)
        inputs = RequestInputs(
            provider.base_url(self.model),
            provider.key_source_for(self.model),
            spec,
            spec.resolve(self.level),
            self.messages,
            gateway=provider.gateway(),
        )
        return replace(inputs, **self.options)

    def request(self, prompt=None):
        if prompt:
            self.messages.append(Message("user", (Text(prompt),)))
        return self.wire.build_request(self.inputs())

    async def say(self, prompt=None):
        """Send the chat, after a new prompt if there is one, and add the reply to it."""
        request, key = self.request(prompt), self.provider.key()
        events = retried(lambda: self.wire.stream(request, key), 4)
        step = Step(request, [event async for event in events])
        signed = request.signed(step.stop.signed)
        parts = (Thinking(step.thinking), Text(step.text), *step.calls)
        self.messages.append(Message("assistant", parts, signed, self.inputs().tier))
        return step

    def answer(self, *texts, **fields):
        """Give the last reply's calls these results."""
        pairs = zip(self.messages[-1].calls, texts, strict=False)
        results = tuple(ToolResult(call.id, text, **fields) for call, text in pairs)
        self.messages.append(Message("tool", results))


async def events_from(wire, request, chunks):
    """Feed a wire exactly these reads, which a socket would be free to join."""

    async def reads():
        for data in chunks:
            yield data

    @asynccontextmanager
    async def post(request, key):
        yield Response({}, reads())

    with patch("zeph_tui.providers.wires.wire.post", post):
        events, joined = [event async for event in wire.stream(request, "")], []
    # Of the counts in one read, only the latest is passed on.
    counts = [event for event in events if isinstance(event, Usage)]
    events = [event for event in events if not isinstance(event, Usage) or event is counts[-1]]
    for kind, run in groupby(events, type):
        alike = list(run)
        joined += [kind("".join(e.text for e in alike))] if kind in (Text, Thinking) else alike
    return joined
