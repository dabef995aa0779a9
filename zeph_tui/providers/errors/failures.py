"""Short messages for what goes wrong between us and a server, each marked if it may pass."""

import json
import os
import re
import socket
import ssl
from collections.abc import Iterator, Mapping
from http import HTTPStatus
from urllib.parse import urlsplit

from zeph_tui.base.errors import ProviderError
from zeph_tui.base.text import compiled_late, one_line, redacted
from zeph_tui.catalog.hosts import SIGN_IN
from zeph_tui.providers.errors import retryable
from zeph_tui.providers.errors.causes import is_overflow, says_overflow
from zeph_tui.providers.lenient import count_at, object_at, objects_at, text_at
from zeph_tui.providers.network import is_loopback, named_authorities, proxy_for
from zeph_tui.providers.request import Endpoint, Request

_MAX_DETAIL_LENGTH = 400
_PHRASES = {s.value: s.phrase for s in HTTPStatus} | {retryable.OVERLOADED: "Overloaded"}
_SPENT = "The quota or credit is used up, so trying again now would not help."
_BROKE = "The connection broke"
_NETWORK_ERRORS = {"NetworkError", "TimeoutException", "RemoteProtocolError"}
_ERROR_EVENTS = ("error", "response.failed")
# Where servers put their words.
_WORDS = (
    *("error", "message", "detail", "msg", "Message", "error_msg", "error_message", "errmsg"),
    *("errorMessage", "error_description", "status_msg", "faultstring", "reason", "title"),
)
_HEADER = compiled_late(r"\b(\w+(?:-\w+)+)\W{0,3}headers?\b|\bheaders?\W{1,4}(\w+(?:-\w+)+)", re.I)
_UNREAD_CALL = compiled_late(r"tool_use_failed|(?:error parsing|failed to parse) tool.call")
_TOO_MANY_TOOLS = compiled_late(
    r"tools\W+(?:array too long|maximum number)|maximum tools|too many tools"
    r"|(?:at most|more than) \d+ (?:function|tools)"
)


class CallFailed(ProviderError):
    """The model called a tool, and its own server could not read the call or would not pass it."""

    def __init__(self, message: str, written: str) -> None:
        super().__init__(message)
        self.written = written  # What the model wrote, as far as the server tells.


def refused(
    request: Endpoint, key: str, status: int, body: str, headers: Mapping[str, str]
) -> ProviderError:
    """Describe a response whose status is not a success."""
    try:
        payload = json.loads(body)
    except (ValueError, RecursionError):
        payload = {} if body.lstrip().startswith("<") else body
    heading = f"{_host(request)} answered {_title(status)}"
    detail = _detail(payload, request.secrets(key))
    error = ProviderError(
        f"{heading}: {detail}" if detail else f"{heading}.", status=status, said=detail
    )
    return _classified(error.adding(_advice(request, status, detail)), payload, headers)


def is_report(payload: object) -> bool:
    """Tell whether something that arrived under status 200 is an error, whatever its shape."""
    if not isinstance(payload, dict):
        return isinstance(payload, str)
    if payload.get("error") or payload.get("type") in _ERROR_EVENTS:
        return True
    if choices := payload.get("choices"):
        return isinstance(choices, list) and bool(object_at(choices[0], "error"))
    if "delta" in payload or "candidates" in payload:
        return False
    if count_at(payload, "base_resp", "status_code") or payload.get("object") == "error":
        return True
    kind = text_at(payload, "type").lower()
    if kind and not re.search("error|exception|fail", kind):
        return False
    words = _words(payload) if "base_resp" not in payload else ""
    return bool(kind) or words.lower() not in ("", "ok", "success", "ping")


def reported(
    request: Endpoint, key: str, payload: object, headers: Mapping[str, str]
) -> ProviderError:
    """Describe an error that arrived under status 200."""
    said = _detail(payload, request.secrets(key))
    status = retryable.implied_status(retryable.error_in(payload), said)
    # The request was accepted, so a 400 now is no verdict on its fields.
    status = None if status == HTTPStatus.BAD_REQUEST else status
    message = f"The server reported an error: {said or 'no details'}"
    error = ProviderError(message, status=status, said=said)
    return _classified(
        error.adding(_advice(request, status, said) if status else ""), payload, headers
    )


def _classified(error: ProviderError, payload: object, headers: Mapping[str, str]) -> ProviderError:
    inner = retryable.error_in(payload)
    error.param, error.code = text_at(inner, "param"), text_at(inner, "code")
    written = text_at(inner, "failed_generation")
    # With a 400 and nothing written, the call at fault is one in the history.
    is_own = written or error.code == "tool_use_failed" or error.status != HTTPStatus.BAD_REQUEST
    if is_own and _UNREAD_CALL.search(f"{error.code} {error.said}".lower()):
        return CallFailed(str(error), written or error.said)
    if not (error.status and retryable.is_retryable(error.status, headers)):
        return error
    # llama.cpp answers 500 to a chat that is too long, and OpenAI 429 to one too large to ever fit.
    is_gateway = error.status > HTTPStatus.INTERNAL_SERVER_ERROR
    if (is_overflow(error) and not is_gateway) or "request too large" in error.said.lower():
        return error
    if not is_gateway and retryable.is_spent(inner, error.said, headers):
        return error.adding(_SPENT)
    error.retry_cause, error.wait = _title(error.status), retryable.asked_wait(inner, headers)
    return error


def unreachable(request: Endpoint, key: str, error: BaseException) -> ProviderError:
    """Describe a failure that came before any response."""
    if isinstance(error, ProviderError):
        return error
    causes, proxy = list(_causes(error)), proxy_for(request.url)
    kinds = {kind.__name__ for cause in causes for kind in type(cause).__mro__}
    reason, passing = root_cause(error, *request.secrets(key)), bool(kinds & _NETWORK_ERRORS)
    advice = "Check the address, and that the server is running"
    if proxy:
        advice = f"Check {proxy.variable}, or list the host in NO_PROXY"
    elif hint := request.host.start_hint:
        advice += f": {hint} starts it"
    elif not request.host.self_hosted:
        advice = "Check the network and the address"

    for cause in causes:
        if isinstance(cause, ssl.SSLCertVerificationError):
            reason = f"its certificate is not trusted ({cause.verify_message.rstrip('.')})"
            variables = " or ".join(named_authorities()) or "SSL_CERT_FILE"
            advice = f"If a private authority signed it, name that one's PEM file in {variables}"
            passing = False
        elif type(cause) is ssl.SSLError:  # Its subclasses are broken connections.
            advice, passing = "Check whether the address should start with http://", False
        elif isinstance(cause, socket.gaierror):
            passing = cause.errno == socket.EAI_AGAIN
        elif isinstance(cause, ConnectionRefusedError):
            # One's own server or proxy is then not running, and nobody is about to start it.
            passing = not (proxy or request.host.self_hosted or is_loopback(request.url))
    if "ProxyError" in kinds:
        passing = reason.startswith("5")  # The status with which it refused the tunnel.
    place = f"{_host(request)} through {proxy.title}" if proxy else _host(request)
    label = "No connection" if kinds & {"ConnectError", "ConnectTimeout"} else _BROKE
    return ProviderError(
        f"Could not reach {place}: {reason}. {advice}.", retry_cause=label if passing else ""
    )


def silent(request: Request) -> ProviderError:
    """The model may have been at work all that time, so a second try could be billed twice."""
    return ProviderError(
        f"The reply timed out: {_host(request)} sent nothing for {request.silence_seconds:,} s. "
        "If the model needs longer, raise silence_seconds in the provider's entry."
    )


def is_silence(error: BaseException) -> bool:
    return any(type(cause).__name__ in ("ReadTimeout", "WriteTimeout") for cause in _causes(error))


def broke_off(key: str = "", error: BaseException | None = None) -> ProviderError:
    cause = root_cause(error, key) if error else "the server closed the stream before its end"
    return ProviderError(f"The reply broke off: {cause}.", retry_cause=_BROKE)


def gave_up(reason: str) -> ProviderError:
    return ProviderError(
        f"The server gave up on the reply: {reason}.", retry_cause="The server gave up"
    )


def damaged() -> ProviderError:
    return ProviderError("The reply broke off: the server sent a damaged event.")


def past_limit(what: str, limit: str) -> ProviderError:
    return ProviderError(
        f"The reply was stopped: {what} is past the limit of {limit}. "
        "The server or the model seems to be running away; max_tokens in the config caps a reply."
    )


def not_a_stream(request: Endpoint) -> ProviderError:
    return ProviderError(
        f"{request.url} did not answer with a chat stream. Check the base URL and the provider."
    )


def quoting(error: ProviderError, body: bytes, keys: list[str]) -> ProviderError:
    """Add the start of a body that we could make nothing of."""
    said = one_line(redacted(body.decode("utf-8", "replace"), *keys), _MAX_DETAIL_LENGTH // 2)
    return error.adding(f"It sent: {said}") if said else error


def _host(request: Endpoint) -> str:
    return urlsplit(request.url).netloc


def _title(status: int) -> str:
    return f"{status} {_PHRASES.get(status, '')}".rstrip()


def _advice(request: Endpoint, status: int, detail: str) -> str:
    is_refused = status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN)
    named = _HEADER.search(detail) if is_refused or status == HTTPStatus.BAD_REQUEST else None
    if named and not re.search(
        r"api-key|authoriz|anthropic-", header := named[1] or named[2], re.I
    ):
        return f'Add it to the provider\'s entry, as headers = {{ {header} = "..." }}.'
    if _TOO_MANY_TOOLS.search(detail.lower()):
        return "More tools are on than this server takes. Turn off an MCP server, with /tools off."
    if is_refused and request.key_source == SIGN_IN:
        return "The cloud refused your sign-in. Check that its account may use this model."
    if status == HTTPStatus.FORBIDDEN and "header" in detail.lower():
        return "If the server wants another header, set headers or auth_header in its entry."
    if status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE and not says_overflow(detail):
        if retryable.is_by_the_minute(detail):
            return "That is your plan's limit for a minute. Shorten the chat, or set max_tokens."
        return "The request has more bytes than the server takes. Attach fewer or smaller files."
    # Gemini and xAI answer 400 to a wrong key.
    if status == HTTPStatus.UNAUTHORIZED or (status < 429 and "api key" in detail.lower()):
        if request.key_source:
            return f"Check the key in {request.key_source}.{_other_header(request)}"
        return "No key was sent: name its variable with --api-key-env."
    if status == HTTPStatus.PROXY_AUTHENTICATION_REQUIRED and (proxy := proxy_for(request.url)):
        return f"Check the user and the password in {proxy.variable}."
    if status == HTTPStatus.NOT_FOUND and request.traits.missing_model_advice and "model" in detail:
        return request.traits.missing_model_advice
    if status == HTTPStatus.NOT_FOUND:
        return f"Check the model's id, and the address {request.url}"
    if HTTPStatus.MULTIPLE_CHOICES <= status < HTTPStatus.BAD_REQUEST:
        return "Redirects are not followed: give the final address as the base URL."
    return ""


def _other_header(request: Endpoint) -> str:
    """A gateway may take the right key only in a header of its choosing."""
    if request.gateway.auth_header or _host(request) == urlsplit(request.host.base_url).netloc:
        return ""
    return ' If the server wants it in another header, set auth_header = "x-api-key" in its entry.'


def _words(error: object) -> str:
    holders = (error, *objects_at(error, "errors")[:1], object_at(error, "fault"))
    return next(filter(None, (text_at(h, name) for h in holders for name in _WORDS)), "")


def _detail(payload: object, keys: list[str]) -> str:
    error = retryable.error_in(payload)
    # OpenRouter wraps the error of the provider behind it.
    upstream = text_at(error, "metadata", "raw")
    found = _words(error) or text_at(error) or _words(payload)
    if not found and (inner := _structured(error) or error):
        found = json.dumps(inner, ensure_ascii=False)
    # Redact first: a cut could leave half a key that no longer matches.
    return one_line(redacted(f"{found} {upstream}", *keys), _MAX_DETAIL_LENGTH)


def _structured(error: object) -> object:
    """FastAPI and its like give a list of faults, each of which also quotes its input."""
    parts = objects_at(error, "detail") or objects_at(error, "message", "detail")
    parts = parts or objects_at(error, "message")
    return [
        {name: part.get(name) for name in ("loc", "msg")} for part in parts[:5] if "msg" in part
    ]


def _causes(error: BaseException) -> Iterator[BaseException]:
    cause: BaseException | None = error
    while cause is not None:
        yield cause
        if isinstance(cause, BaseExceptionGroup):
            cause = cause.exceptions[0]
        else:
            cause = cause.__cause__ or cause.__context__


def root_cause(error: BaseException, *keys: str) -> str:
    """Find the reason under the layers of wrapping that HTTP clients add."""
    reason = type(error).__name__
    for cause in _causes(error):
        if "Timeout" in type(cause).__name__:
            return "it timed out"
        if isinstance(cause, ConnectionError) and cause.errno:
            return os.strerror(cause.errno).lower()
        if isinstance(cause, socket.gaierror):
            return "its name could not be looked up"
        if not type(cause).__name__.startswith("SSLWant"):  # That is only how TLS waits for bytes.
            reason = str(cause) or reason
    return one_line(redacted(reason, *keys), _MAX_DETAIL_LENGTH).rstrip(".")
