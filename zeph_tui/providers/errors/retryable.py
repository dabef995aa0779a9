"""Whether a server's error may pass, and how long the server asks us to wait."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC
from http import HTTPStatus

from zeph_tui.base.text import compiled_late
from zeph_tui.providers.lenient import count_at, object_at, objects_at, text_at

OVERLOADED = 529
_NEVER_HEALS = (HTTPStatus.NOT_IMPLEMENTED, HTTPStatus.HTTP_VERSION_NOT_SUPPORTED)
# What an error inside a stream would have been as a status, by its code or type.
_STATUS_BY_NAME = (
    (compiled_late(r"overloaded"), OVERLOADED),
    (compiled_late(r"rate_limit|too_many_requests|resource_exhausted"), 429),
    (compiled_late(r"unavailable"), 503),
    (compiled_late(r"\btimeout|deadline_exceeded"), 504),
    (compiled_late(r"\b(?:api_error|server_error|server|internal\w*)\b"), 500),
)
_BUSY = compiled_late(r"overloaded|server (?:is )?busy|temporarily unavailable")
_SPENT_CODE = compiled_late(
    r"insufficient_(?:quota|balance)|billing|payment_required|(?:spend|usage)_limit"
    r"|credit_balance|budget_exceeded|exceeded_current_quota"
)
# xAI, Ollama and some gateways have no code for it.
_SPENT_WORDS = compiled_late(
    r"available credits|credit balance|credits are depleted|(?:out of|no) credits"
    r"|insufficient (?:credit|balance|funds|quota)|spend(?:ing)? (?:limit|cap)|usage limit"
    r"|余额不足|欠费"
)
_BY_THE_DAY = compiled_late(r"per[- ]?(?:day|week|month)|daily|weekly|monthly")
_BY_THE_MINUTE = compiled_late(r"per[- ]?(?:min|sec)|in[- ]flight|concurren")
_SOON_SECONDS = 60
_NUMBER = compiled_late(r"\s*([0-9]{1,15}(?:\.[0-9]*)?)s?\s*")


def error_in(payload: object) -> object:
    """Return the object that holds an error's message and code."""
    if isinstance(payload, list) and payload:
        payload = payload[0]
    choice = next(iter(objects_at(payload, "choices")), {})
    places = (("error",), ("response", "error"), ("base_resp",), ("detail",))
    inner = (object_at(payload, *place) for place in places)
    return next(filter(None, inner), object_at(choice, "error") or payload)


def is_retryable(status: int, headers: Mapping[str, str]) -> bool:
    if (verdict := headers.get("x-should-retry")) in ("true", "false"):  # Both SDKs obey it.
        return verdict == "true"
    return status in (408, 429) or (status >= 500 and status not in _NEVER_HEALS)


def implied_status(error: object, said: str) -> int | None:
    """Return the status that an error under HTTP 200 stands for, if it tells."""
    for name in ("code", "status", "status_code", "statusCode"):
        stated = str(count_at(error, name) or text_at(error, name))
        if re.fullmatch(r"[45][0-9][0-9]", stated):
            return int(stated)
    names = _names(error)
    by_name = (status for pattern, status in _STATUS_BY_NAME if pattern.search(names))
    return next(by_name, OVERLOADED if _BUSY.search(said.lower()) else None)


def is_spent(error: object, said: str, headers: Mapping[str, str]) -> bool:
    """Tell an exhausted quota or balance from a rate limit. Most providers call both 429."""
    said = said.lower()
    if _SPENT_CODE.search(_names(error)):
        return True
    # Gemini has the same words and a short delay for both. Only the quota's id tells them apart.
    quotas = [
        v for detail in objects_at(error, "details") for v in objects_at(detail, "violations")
    ]
    if quotas or text_at(error, "status") == "RESOURCE_EXHAUSTED":
        ids = " ".join(text_at(quota, "quotaId") for quota in quotas).lower()
        return bool(_BY_THE_DAY.search(ids or said) or re.search(r"\blimit: 0\b", said))
    # Words are weak evidence beside a wait that is short. Groq's day, too, is a rolling one.
    wait = asked_wait(error, headers)
    if is_by_the_minute(said):
        return False
    if _SPENT_WORDS.search(said):
        return wait is None or wait > _SOON_SECONDS
    return wait is None and bool(_BY_THE_DAY.search(said) or "exceeded your current quota" in said)


def is_by_the_minute(said: str) -> bool:
    return bool(_BY_THE_MINUTE.search(said.lower()))


def asked_wait(error: object, headers: Mapping[str, str]) -> float | None:
    """Return the seconds that a server asks for, in any of the four ways."""
    if match := _NUMBER.fullmatch(headers.get("retry-after-ms", "")):
        return float(match[1]) / 1000
    delays = (text_at(detail, "retryDelay") for detail in objects_at(error, "details"))
    for text in (headers.get("retry-after", ""), *delays):
        if match := _NUMBER.fullmatch(text):
            return float(match[1])
    if (then := _moment(headers.get("retry-after", ""))) is None:
        return None
    # By the server's own clock, since ours may be wrong.
    return max(0, then - (_moment(headers.get("date", "")) or time.time()))


def _moment(date: str) -> float | None:
    from email.utils import parsedate_to_datetime

    with suppress(ValueError, OverflowError):
        moment = parsedate_to_datetime(date)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return None


def _names(error: object) -> str:
    places = [("code",), ("type",), ("status",), ("details", "error_code")]
    return " ".join(text_at(error, *at) for at in [*places, ("metadata", "error_type")]).lower()
