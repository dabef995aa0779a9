"""Short messages for what goes wrong between us and a server."""

import json
import os
from http import HTTPStatus
from urllib.parse import urlsplit

from zeph_tui.errors import ProviderError
from zeph_tui.providers.lenient import text_at
from zeph_tui.providers.request import Endpoint, redacted
from zeph_tui.reasoning.modes import OLLAMA
from zeph_tui.text import one_line

_LONGEST_DETAIL = 400
_PHRASES = {status.value: status.phrase for status in HTTPStatus} | {529: "Overloaded"}


def refused(request: Endpoint, key: str, status: int, body: str) -> ProviderError:
    """Describe a response whose status is not a success."""
    try:
        payload = json.loads(body)
    except (ValueError, RecursionError):
        payload = {} if body.lstrip().startswith("<") else {"message": body}
    heading = f"{_host(request)} answered {status} {_PHRASES.get(status, '')}".rstrip()
    detail = _detail(payload, key)
    message = f"{heading}: {detail}" if detail else f"{heading}."
    if advice := _advice(request, status, detail):
        message = f"{message.rstrip('.')}. {advice}"
    param = text_at(payload, "error", "param") or text_at(payload, "param")
    code = text_at(payload, "error", "code")
    return ProviderError(message, status=status, param=param, code=code, said=detail)


def reported(payload: object, key: str) -> ProviderError:
    """Describe an error that arrived in a stream, under status 200."""
    said = _detail(payload, key)
    return ProviderError(f"The server reported an error: {said or 'no details'}", said=said)


def unreachable(request: Endpoint, key: str, error: BaseException) -> ProviderError:
    advice = "Check the address, and that the server is running"
    if hint := request.host.start_hint:
        advice += f": {hint} starts it"
    elif not request.host.self_hosted:
        advice = "Check the network and the address"
    return ProviderError(f"Could not reach {_host(request)}: {root_cause(error, key)}. {advice}.")


def broke_off(key: str = "", error: BaseException | None = None) -> ProviderError:
    cause = root_cause(error, key) if error else "the server closed the stream before its end"
    return ProviderError(f"The reply broke off: {cause}.")


def not_a_stream(request: Endpoint) -> ProviderError:
    return ProviderError(
        f"{request.url} did not answer with a chat stream. Check the base URL and the provider."
    )


def _host(request: Endpoint) -> str:
    return urlsplit(request.url).netloc


def _advice(request: Endpoint, status: int, detail: str) -> str:
    # Gemini and xAI answer 400 to a wrong key.
    if status == HTTPStatus.UNAUTHORIZED or "api key" in detail.lower():
        if request.key_source:
            return f"Check the key in {request.key_source}."
        return "No key was sent: name its variable with --api-key-env."
    if status == HTTPStatus.NOT_FOUND and request.host.wire == OLLAMA and "model" in detail:
        return "Check the model's id, or fetch it with ollama pull."
    if status == HTTPStatus.NOT_FOUND:
        return f"Check the model's id, and the address {request.url}"
    if HTTPStatus.MULTIPLE_CHOICES <= status < HTTPStatus.BAD_REQUEST:
        return "Redirects are not followed: give the final address as the base URL."
    return ""


def _detail(payload: object, key: str) -> str:
    if isinstance(payload, list) and payload:
        payload = payload[0]
    # OpenRouter wraps the error of the provider behind it.
    upstream = text_at(payload, "error", "metadata", "raw")
    places = [("error", "message"), ("response", "error", "message"), ("error",), ("message",)]
    found = next(filter(None, (text_at(payload, *at) for at in [*places, ("detail",)])), "")
    # Redact first: a cut could leave half a key that no longer matches.
    return one_line(redacted(f"{found} {upstream}", key), _LONGEST_DETAIL)


def root_cause(error: BaseException, key: str = "") -> str:
    """Find the reason under the layers of wrapping that HTTP clients add."""
    reason = type(error).__name__
    cause: BaseException | None = error
    while cause is not None:
        if "Timeout" in type(cause).__name__:
            return "it timed out"
        if isinstance(cause, ConnectionError) and cause.errno:
            return os.strerror(cause.errno).lower()
        reason = str(cause) or reason
        if isinstance(cause, BaseExceptionGroup):
            cause = cause.exceptions[0]
        else:
            cause = cause.__cause__ or cause.__context__
    return one_line(redacted(reason, key), _LONGEST_DETAIL).rstrip(".")
