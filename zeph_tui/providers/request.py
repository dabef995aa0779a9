"""What goes into a request, and the request itself."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from zeph_tui.catalog import Host, ModelSpec
from zeph_tui.providers.events import Json
from zeph_tui.reasoning import Config
from zeph_tui.reasoning.modes import ANTHROPIC_MESSAGES, GOOGLE_GENERATIVE_AI

REDACTED = "[redacted]"
# Shorter keys are placeholders for local servers, and would match ordinary words.
SHORTEST_SECRET = 8
ROOM_TO_ANSWER = 4_096
_ANTHROPIC_VERSION = "2026-10-21"


@dataclass(frozen=True)
class Sealed:
    """A reply with signed or encrypted thinking, and the digest of the request behind it."""

    items: tuple[Json, ...]
    digest: str


@dataclass(frozen=True)
class Message:
    role: Literal["user", "assistant"]
    text: str
    sealed: Sealed | None = None
    thinking: str = ""  # Given only to the model that wrote it.


@dataclass(frozen=True)
class Endpoint:
    """Where a request goes. It names where the key comes from, never the key."""

    url: str
    host: Host
    key_source: str  # Empty when no key is sent.
    headers: Mapping[str, str]

    def headers_with(self, key: str) -> dict[str, str]:
        headers = dict(self.headers)
        if self.host.wire == ANTHROPIC_MESSAGES:
            headers["anthropic-version"] = _ANTHROPIC_VERSION
        if self.key_source and self.host.wire == GOOGLE_GENERATIVE_AI:
            headers["x-goog-api-key"] = key
        elif self.key_source:
            headers["authorization"] = f"Bearer {key}"
        return headers


@dataclass(frozen=True)
class Request(Endpoint):
    """The object that is both shown and sent."""

    body: Json
    digest: str = ""
    masked: Mapping[str, str] = field(default_factory=dict, repr=False)  # By placeholder.

    def shown(self, *keys: str) -> Json:
        """Return the request for display, without these keys even if a prompt quotes one."""
        return {
            "method": "POST",
            "url": self.url,
            "headers": self.headers_with(REDACTED),
            "body": redacted(self.body, *keys),
        }


@dataclass(frozen=True)
class Ask:
    """Everything that a request is computed from."""

    base_url: str
    key_source: str
    spec: ModelSpec
    thinking: Config | None
    messages: Sequence[Message]
    system: str = ""
    max_tokens: int | None = None
    context: int | None = None
    summaries: bool = True
    account_headers: Mapping[str, str] = field(default_factory=dict)

    @property
    def output_limit(self) -> int | None:
        """The user's limit, raised where a budget would leave no room for an answer."""
        budget = self.spec.tokens_for(self.thinking)
        if not (self.max_tokens and budget):
            return self.max_tokens
        wanted = max(self.max_tokens, budget + min(self.max_tokens, ROOM_TO_ANSWER))
        return min(wanted, self.spec.max_output or wanted)

    def request(self, path: str, body: Json, digest: str = "") -> Request:
        headers = {"content-type": "application/json", **self.account_headers}
        return Request(self.base_url + path, self.spec.host, self.key_source, headers, body, digest)


def redacted(value: Any, *keys: str) -> Any:
    """Return text or JSON data with the keys blanked out."""
    if isinstance(value, str):
        for key in sorted(keys, key=len, reverse=True):
            if len(key) >= SHORTEST_SECRET:
                value = value.replace(key, REDACTED)
        return value
    if isinstance(value, dict):
        return {name: redacted(item, *keys) for name, item in value.items()}
    if isinstance(value, list):
        return [redacted(item, *keys) for item in value]
    return value
