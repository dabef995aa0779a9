"""What goes into a request, and the request itself."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import field, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple
from urllib.parse import quote

from zeph_tui.base.errors import UserError
from zeph_tui.base.frozen import frozen
from zeph_tui.base.messages import Attachment, Json, Message, Part, SignedReply, ToolCall, ToolSpec
from zeph_tui.base.text import REDACTED, redacted
from zeph_tui.catalog.hosts import HOSTS, SIGN_IN, Host
from zeph_tui.catalog.spec import ModelSpec
from zeph_tui.catalog.wire_traits import WIRE_TRAITS, WireTraits
from zeph_tui.providers.limits import RETRIES, SILENCE_SECONDS
from zeph_tui.providers.schemas import as_parameters
from zeph_tui.reasoning import Config

ROOM_TO_ANSWER = 4_096
# These err towards a larger prompt.
_BYTES_A_TOKEN, _FILE_TOKENS, _TEMPLATE_TOKENS = 2, 4_000, 1_000
# The tags that mark thinking, beside <think>. They count only at the very start of a reply.
OTHER_TAGS = {
    "<thinking>": "</thinking>",
    "<thought>": "</thought>",
    "<reasoning>": "</reasoning>",
    "[THINK]": "[/THINK]",
    "◁think▷": "◁/think▷",
    "<seed:think>": "</seed:think>",
    "<mm:think>": "</mm:think>",
    "<|channel>thought": "<channel|>",
    "<|channel|>analysis<|message|>": "<|end|><|start|>assistant<|channel|>final<|message|>",
    "<|begin_of_thought|>": "<|end_of_thought|>",
    "<|START_THINKING|>": "<|END_THINKING|>",
}


@frozen
class Gateway:
    """What a provider's entry adds to each request, or takes from it. By default, nothing."""

    headers: Mapping[str, str] = field(default_factory=dict, repr=False)  # Names in lower case.
    query: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    auth_header: str | None = None  # Carries the key, in place of the wire's own header.
    extra_body: Mapping[str, Any] = field(default_factory=dict, repr=False)
    omit: tuple[str, ...] = ()  # Dots nest the fields.
    hidden: frozenset[str] = field(default=frozenset(), repr=False)  # Values that may be secret.
    region: str | None = None  # A cloud's, for its sign-in.
    # Takes a key that was refused, and returns a fresh one. It may wait for a command.
    renew_key: Callable[[str], str] | None = field(default=None, compare=False)


@frozen
class Endpoint:
    """Where a request goes. It names where the key comes from, never the key."""

    url: str  # Without the gateway's query, which may hold a secret.
    host: Host
    key_source: str  # Empty when no key is sent.
    headers: Mapping[str, str] = field(default_factory=dict)
    gateway: Gateway = field(default_factory=Gateway, kw_only=True)

    @property
    def traits(self) -> WireTraits:
        return WIRE_TRAITS[self.host.wire]

    def headers_with(self, key: str) -> dict[str, str]:
        headers = {**self.headers, **dict(self.host.headers or self.traits.headers)}
        for name, value in self.gateway.headers.items():
            # That one is a list, and the body may depend on what is in it already.
            is_list = name == "anthropic-beta" and name in headers
            headers[name] = f"{headers[name]},{value}" if is_list else value
        if self.key_source and key:
            name = self._header_for(key)
            headers[name] = f"Bearer {key}" if name == "authorization" else key
        return headers

    def _header_for(self, key: str) -> str:
        usual = self.host.auth_header or self.traits.key_header
        chosen = self.gateway.auth_header or usual
        # Azure takes an Entra token, which is a JWT, only as a bearer.
        is_token = self.host.cloud and key.startswith("eyJ") and chosen == usual
        return "authorization" if is_token or self.key_source == SIGN_IN else chosen

    def address(self, path: str = "", *, shown: bool = False) -> str:
        """Return an address as it is called, or as it may be shown."""
        hidden = self.gateway.hidden if shown else ()
        query = "&".join(
            f"{quote(name, safe='')}={REDACTED if value in hidden else quote(value, safe='')}"
            for name, value in self.gateway.query
        )
        url = self.url + path
        return f"{url}{'&' if '?' in url else '?'}{query}" if query else url

    def secrets(self, key: str) -> list[str]:
        """Return all that a server's words must not be allowed to repeat."""
        return [
            key,
            *self.gateway.hidden,
            *(quote(value, safe="") for value in self.gateway.hidden),
        ]


class History(NamedTuple):
    """A chat in wire form."""

    items: list[Any]  # Later requests share these, so never change one. Replace it in the list.
    digest: str  # Binds the coming reply to them.
    first_effort: str | None  # Where there are effort items: the one for the top of the body.
    lost_signature: bool  # The turn under way has a step that goes without its signed thinking.
    spare: frozenset[str]  # The parts of it that could be left out.
    notices: list[str]


@frozen
class Request(Endpoint):
    """The object that is both shown and sent."""

    body: Json = field(default_factory=dict)
    digest: str = ""  # Binds the coming reply's signature to this request.
    masked: Mapping[str, str] = field(default_factory=dict, repr=False)  # By placeholder.
    silence_seconds: int = SILENCE_SECONDS
    retries: int = RETRIES
    quirks: frozenset[str] = frozenset()
    # Whether the answer's text may hold thinking, and if so whether the template opens the tag.
    think_tags: Literal["", "paired", "possible", "opened"] = "possible"
    other_tags: tuple[str, ...] = ()  # That may open thinking too.
    notices: tuple[str, ...] = ()  # What the user should know about how it was built.
    # Set where an item in the history overrules the effort at the top of the body.
    effort_by_item: str | None = None
    default_limit: str | None = None  # The field for an output limit that the user did not set.
    spare: frozenset[str] = frozenset()  # The parts of its history that it could do without,
    without: tuple[str, ...] = ()  # and those that it does without, since they were just refused.
    recipient: str = ""
    tool_names: tuple[str, ...] = ()

    def signed(self, items: tuple[Json, ...]) -> SignedReply | None:
        """Return what later requests need to know of the reply to this one, if anything."""
        if self.without:
            return SignedReply(items, self.digest, self.without, self.recipient)
        return SignedReply(items, self.digest) if items else None

    def shown(self, *keys: str) -> Json:
        """Return the request for display, without these keys even if a prompt quotes one."""
        hidden = self.gateway.hidden
        headers = {
            name: REDACTED if value in hidden else value
            for name, value in self.headers_with(REDACTED).items()
        }
        shown = {"url": self.address(shown=True), "headers": headers, "body": self.body}
        return {"method": "POST", **redacted(shown, *keys, *hidden)}


@frozen
class RequestInputs:
    """Everything that a request is computed from."""

    base_url: str
    key_source: str
    spec: ModelSpec
    thinking: Config | None
    messages: Sequence[Message]
    system: str = ""
    max_tokens: int | None = None
    context: int | None = None
    temperature: float | None = None
    silence_seconds: int = SILENCE_SECONDS
    tag_is_open: bool = False
    tools: Sequence[ToolSpec] = ()
    web_search: bool = False  # The provider's own.
    schema: Json | None = None  # The JSON schema that the answer must fit.
    effort_items: bool = False  # Change the effort inside the history, which keeps the cache.
    gateway: Gateway = field(default_factory=Gateway)
    retries: int = RETRIES
    without: tuple[str, ...] = ()  # Parts of the history that the server has just refused.

    @cached_property
    def recipient(self) -> str:
        """The address and the model, as a digest, since an address may hold a secret."""
        from hashlib import sha256

        return sha256(ascii([self.base_url, self.spec.id]).encode()).hexdigest()[:16]

    @property
    def sampling(self) -> Json:
        return {} if self.temperature is None else {"temperature": self.temperature}

    @property
    def is_thinking(self) -> bool:
        return bool(self.thinking and self.thinking.active)

    @property
    def tier(self) -> str | None:
        """The effort, where it is sent as a tier and not as a budget."""
        if self.thinking and self.thinking.active and not self.spec.tokens_for(self.thinking):
            return self.thinking.effort or None
        return None

    @property
    def output_limit(self) -> int | None:
        """The user's limit, raised where a budget would leave no room for an answer."""
        budget = self.spec.tokens_for(self.thinking)
        if not (self.max_tokens and budget):
            return self.max_tokens or self._default_limit
        wanted = max(self.max_tokens, budget + min(self.max_tokens, ROOM_TO_ANSWER))
        return min(wanted, self.spec.max_output or wanted)

    @property
    def _default_limit(self) -> int | None:
        """A host that needs a limit may refuse one that does not fit beside the prompt."""
        limit, window = self.spec.default_limit, self.spec.context
        if not (limit and window):
            return limit
        parts = [part for message in self.messages for part in message.parts]
        sent = len(self.system.encode(errors="replace")) + len(str(self.tools))
        room = window - (sent + sum(map(_rough_bytes, parts))) // _BYTES_A_TOKEN - _TEMPLATE_TOKENS
        return min(limit, room) if room >= ROOM_TO_ANSWER else None

    def functions(self) -> list[ToolSpec]:
        if self.tools and self.spec.tools is False:
            raise UserError(
                f"{self.spec.id} cannot call tools. Turn them off, or pick another model."
            )
        return [tool._replace(parameters=as_parameters(tool.parameters)) for tool in self.tools]

    def hosted_tools(self) -> list[Any]:
        if not self.web_search:
            return []
        if self.spec.host.search_tool is None:
            raise UserError(
                f"{self.spec.host.title} has no web search of its own. Turn off the search tool. "
                "The web tool can still fetch a page, and an MCP server can search."
            )
        return [dict(self.spec.host.search_tool)]

    def answer_schema(self) -> Json | None:
        if self.schema is not None and not self.spec.host.takes_schema:
            raise UserError(
                f"{self.spec.host.title} cannot hold an answer to a schema. "
                "Leave out --schema and describe the JSON in the prompt, or pick another provider."
            )
        return self.schema

    def request(
        self,
        body: Json,
        history: History,
        path: str | None = None,
        headers: Mapping[str, str] | None = None,
        notices: Iterable[str] = (),
    ) -> Request:
        body = _merged(body, self.gateway.extra_body)
        for name in (*self.gateway.omit, *self.spec.host.refuses):
            body = _without(body, name)
        request = Request(
            self.base_url + (path or WIRE_TRAITS[self.spec.wire].path),
            self.spec.host,
            self.key_source,
            {"content-type": "application/json", **(headers or {})},
            body,
            history.digest,
            gateway=self.gateway,
            silence_seconds=self.silence_seconds,
            retries=self.retries,
            quirks=self.spec.quirks,
            notices=(*history.notices, *notices),
            spare=history.spare,
            without=self.without,
            recipient=self.recipient,
            tool_names=tuple(tool.name for tool in self.tools),
        )
        return self._with_tags(request)

    def _with_tags(self, request: Request) -> Request:
        """A tag is text where the model cannot think, or was just asked about that tag."""
        spec, maker = self.spec, HOSTS.get(self.spec.maker or "")
        # On its maker's own wire a model's thinking always comes apart.
        if maker and maker.wire == spec.wire and not request.traits.spelled_by_host:
            return replace(request, think_tags="")
        asked = "\n".join(m.text for m in self.messages[-3:] if m.role == "user")
        cannot_think = spec.known and not spec.options.supported
        others = (tag for tag in OTHER_TAGS if tag not in asked and tag not in self.system)
        request = replace(request, other_tags=() if cannot_think else tuple(others))
        if self.tag_is_open:
            return replace(request, think_tags="opened")
        return (
            replace(request, think_tags="paired") if cannot_think or "think>" in asked else request
        )


def _rough_bytes(part: Part) -> int:
    if isinstance(part, Attachment):
        return _FILE_TOKENS * _BYTES_A_TOKEN
    text = part.arguments if isinstance(part, ToolCall) else part.text
    return len(text) if text.isascii() else len(text.encode(errors="replace"))


def _merged(body: Json, extra: Mapping[str, object]) -> Json:
    """Return the body with more fields. Inner objects and lists are added to, not replaced."""
    result = dict(body)
    for name, value in extra.items():
        if isinstance(value, dict) and isinstance(body.get(name), dict):
            value = _merged(body[name], value)
        elif isinstance(value, list) and isinstance(body.get(name), list):
            value = [*body[name], *(item for item in value if item not in body[name])]
        result[name] = value
    return result


def _without(body: Json, path: str) -> Json:
    name, _, rest = path.partition(".")
    if not rest:
        return {key: value for key, value in body.items() if key != name}
    return body | {name: _without(body[name], rest)} if isinstance(body.get(name), dict) else body
