"""What goes into a request, and the request itself."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from zeph_tui.catalog import ModelSpec
from zeph_tui.providers.events import Json
from zeph_tui.reasoning import Config

REDACTED = "[redacted]"
# Shorter keys are placeholders for local servers, and would match ordinary words.
_SHORTEST_SECRET = 8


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


@dataclass(frozen=True)
class Ask:
    """Everything that a request is computed from."""

    base_url: str
    api_key_env: str
    spec: ModelSpec
    thinking: Config | None
    messages: Sequence[Message]
    system: str = ""
    max_tokens: int | None = None
    summaries: bool = True
    account_headers: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Request:
    """The object that is both shown and sent. It names the key's variable, never the key."""

    url: str
    headers: dict[str, str]
    body: Json
    api_key_env: str
    digest: str = ""

    def headers_with(self, key: str) -> dict[str, str]:
        return self.headers | ({"authorization": f"Bearer {key}"} if self.api_key_env else {})

    def shown(self, key: str = "") -> Json:
        """Return the request for display, without the key even if a prompt quotes it."""
        return {
            "method": "POST",
            "url": self.url,
            "headers": self.headers_with(REDACTED),
            "body": redacted(self.body, key),
        }


def redacted(value: Any, key: str) -> Any:
    """Return text or JSON data with the key blanked out."""
    if len(key) < _SHORTEST_SECRET:
        return value
    if isinstance(value, str):
        return value.replace(key, REDACTED)
    if isinstance(value, dict):
        return {name: redacted(item, key) for name, item in value.items()}
    if isinstance(value, list):
        return [redacted(item, key) for item in value]
    return value
