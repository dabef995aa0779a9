"""What an error is about. Wording changes; statuses and the names of fields do not."""

import re
from http import HTTPStatus

from zeph_tui.base.errors import ProviderError
from zeph_tui.base.text import compiled_late
from zeph_tui.providers.errors.retryable import is_by_the_minute
from zeph_tui.providers.lenient import object_at
from zeph_tui.providers.request import Request
from zeph_tui.providers.spare_parts import (
    CALLS,
    NEW_IMAGES,
    NEW_PDFS,
    OLD_IMAGES,
    OLD_PDFS,
    SIGNED,
    SPARE_PARTS,
)

_THINKING_FIELD = compiled_late(r"think|reasoning|effort|budget|output_config")
# Where those words name no field.
_IN_PASSING = compiled_late(r"https?://\S+|(?:reasoning|thinking) (?:models?|blocks?)\b")
# Fields and parts of the history that an error may name beside a thinking one.
_OTHER_FIELD = compiled_late(
    r"(?<!reasoning\.)max_?(?:output|completion)?_?tokens|num_(?:ctx|predict)"
    r"|\b(?:messages|input|contents|tools)[.\[]|\bitem\b|signature|encrypted|redacted"
    r"|reasoning_(?:content|details|format)|summar|display|include_?thoughts"
    r"|tool_choice|temperature|top_?[pk]\b"
    r"|context|too long|billing|credit|quota|spend|exceeded"
)
_OVERFLOW = compiled_late(
    r"context[ _](?:length|size|window|limit)|(?:prompt|input) (?:is )?too long|prompt length"
    r"|input token count|maximum model length|reduce the length|prompt token count"
    r"|input tokens? (?:limit )?exceed|too many (?:input )?tokens(?!,? please wait| per)"
    r"|length of (?:all |the )?messages|model(?:'s)? token limit|range of input length"
    r"|(?:prompt|input) exceeds (?:the )?max\w* (?:\w+ )?length|too large for model with"
)
# Claude's error about a signature mentions the beta header too.
_EFFORT_ITEM = compiled_late(
    r"configuration[_ ]update|mid-conversation|per-(?:message|turn)|beta flag"
    r"|messages\.\d+\.(?:role|output_config)|role .?system|system.? (?:role|message)"
    r"|input\[\d+\](?:\.type|\.reasoning|\s)|^(?!.*signature).*anthropic-beta"
)
# Each with how an error names it. None changes what the model is asked, or how hard it thinks.
_UNASKED_FIELDS = {
    "stream_options": r"stream_?[oO]ptions|include_usage",
    "cache_control": r"cache_control",
    "include": r"""["'`]include["'`]|reasoning\.encrypted_content|Encrypted content is not supp""",
    "store": r"""["'`]store["'`](?! is set to false)""",
    "thinking.display": r"thinking\.(?:\w+\.)?display|[\"'`]display[\"'`]",
    "reasoning.summary": r"reasoning\.summary|[\"'`]summary[\"'`]",
    "generationConfig.thinkingConfig.includeThoughts": r"include_?[tT]houghts",
    "reasoning_budget_message": r"reasoning_budget_message",
}
_FILES = (NEW_IMAGES, NEW_PDFS, OLD_IMAGES, OLD_PDFS)
# How errors name the history, each with the parts of it to do without, in the order to try them.
_HISTORY = (
    (
        r"too (?:many|much) (?:\w+ )?(?:images|media|documents)|(?:number of|at most \d+) image"
        r"|up to \d+ images|(?:request|payload|body)\b.{0,30}(?:too large|size|bytes)",
        (OLD_IMAGES, OLD_PDFS, NEW_IMAGES, NEW_PDFS),
    ),
    (r"pdf|\bdocument\b", (NEW_PDFS, OLD_PDFS)),
    (r"image|\bvision|multi.?modal|mmproj", (NEW_IMAGES, OLD_IMAGES)),
    (r"\bfile(?:\b|_)|m(?:ime|edia).?type|inline.?data|base64", _FILES),
    (
        r"signature|(?:en|de)crypt|(?<!as )(?:thinking|text|content)`? blocks?\b|\bitem\b"
        r"|reasoning_(?:content|details)|\b(?:messages|input|contents)[.\[]\d",
        (SIGNED,),
    ),
    (r"tool_(?:use|result|call)|call_id|tool call|function.?(?:call|response)", (SIGNED, CALLS)),
)
_NOT_HISTORY = compiled_late(
    r"\btools?[.\[]|tool.choice|(?:input|json|response|output|invalid).?schema|temperature"
    r"|per[- ]?min|billing|credit|quota|usage limit|api.?key|policy|content.filter"
)
_LEVEL = compiled_late(r"effort|budget|output_config|thinking.?(?:level|config|type)")
_LINK = compiled_late(r"https?://\S+")
# Ollama and llama.cpp answer 500 to a bad image. None is for an error inside a stream.
_REFUSES_HISTORY = (None, 400, 404, 413, 415, 422, 500)
_OTHER_CAUSE = compiled_late(r"temperature|billing|credit|quota|policy|api key|\bimage|\btools?\b")
_OTHER_CODE = compiled_late(r"prompt|model|content|policy|context|quota|billing|key")


def is_about_thinking(error: ProviderError, model: str) -> bool:
    # OpenAI names the effort when it refuses tools beside it. The level itself is fine.
    if error.status != HTTPStatus.BAD_REQUEST or "function tools" in error.said.lower():
        return False
    if not error.param and _OTHER_CODE.search(error.code.lower()):
        return False
    named = _IN_PASSING.sub("", (error.param or error.said).lower())
    if _THINKING_FIELD.search(model.lower()):
        named = named.replace(model.lower(), "")
    return bool(_THINKING_FIELD.search(named)) and not _OTHER_FIELD.search(named)


def is_about_temperature(error: ProviderError) -> bool:
    refused = error.status in (HTTPStatus.BAD_REQUEST, HTTPStatus.UNPROCESSABLE_ENTITY)
    return refused and "temperature" in (error.param or error.said).lower()


def is_overflow(error: ProviderError) -> bool:
    """Tell whether a request was too long for the model. A limit on rate or bytes is not that."""
    return error.status != HTTPStatus.TOO_MANY_REQUESTS and says_overflow(
        f"{error.code} {error.said}"
    )


def says_overflow(said: str) -> bool:
    return bool(_OVERFLOW.search(said.lower()))


def refused_field(error: ProviderError, request: Request) -> str | None:
    """Return the field that an error names, if the user never asked for it and it may go."""
    if error.status not in (HTTPStatus.BAD_REQUEST, HTTPStatus.UNPROCESSABLE_ENTITY):
        return None
    fields = dict(_UNASKED_FIELDS)
    if request.default_limit and not is_overflow(error):
        fields[request.default_limit] = request.default_limit
    for path, pattern in fields.items():
        *outer, name = path.split(".")
        is_ours = name not in object_at(dict(request.gateway.extra_body), *outer)
        is_sent = name in object_at(request.body, *outer)
        if is_ours and is_sent and (error.param == path or re.search(pattern, error.said)):
            return path
    return None


def refused_parts(error: ProviderError, request: Request) -> list[str]:
    """Return the parts of a request's history that an error may be about, the likeliest first."""
    if error.status not in _REFUSES_HISTORY or is_overflow(error):
        return []
    named = _LINK.sub("", f"{error.param} {error.code} {error.said}".lower())
    if error.status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE and not is_by_the_minute(named):
        named = "request too large"
    elif _NOT_HISTORY.search(named) or (request.effort_by_item and _EFFORT_ITEM.search(named)):
        return []
    named_parts = (parts for pattern, parts in _HISTORY if re.search(pattern, named))
    return [part for parts in named_parts for part in parts if part in request.spare]


def suspected_parts(error: ProviderError, request: Request) -> list[str]:
    """Return all the spare parts, if a request was refused for no cause that we can tell."""
    is_refusal = error.status in (HTTPStatus.BAD_REQUEST, HTTPStatus.UNPROCESSABLE_ENTITY)
    named = _LINK.sub("", f"{error.param} {error.code} {error.said}".lower())
    if not is_refusal or is_overflow(error) or _NOT_HISTORY.search(named) or _LEVEL.search(named):
        return []
    return [part for part in SPARE_PARTS if part in request.spare]


def is_about_effort_item(error: ProviderError) -> bool:
    """Tell whether a request that has effort items may pass without them.

    A gateway may refuse one in any words, so it is suspected unless the error has another cause.
    """
    if error.status not in (HTTPStatus.BAD_REQUEST, HTTPStatus.UNPROCESSABLE_ENTITY):
        return False
    named = f"{error.param} {error.said}".lower()
    has_other_cause = _OTHER_CODE.search(error.code.lower()) or _OTHER_CAUSE.search(named)
    return bool(_EFFORT_ITEM.search(named)) or not (has_other_cause or is_overflow(error))
