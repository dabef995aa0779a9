"""Telling a refusal of the thinking setting from any other. Wording changes; field names do not."""

import re
from http import HTTPStatus

from zeph_tui.errors import ProviderError

_THINKING_FIELD = re.compile(r"think|reasoning|effort|budget|output_config")
# Fields and parts of the history that an error may name beside a thinking one.
_OTHER_FIELD = re.compile(
    r"(?<!reasoning\.)max_?(?:output|completion)?_?tokens|num_(?:ctx|predict)"
    r"|\b(?:messages|input|contents)[.\[]|\bitem\b|\bblocks?\b|signature|encrypted"
    r"|reasoning_(?:content|details|format)|summar|display|include_?thoughts"
    r"|temperature|top_?[pk]\b|context|too long|billing|credit|quota|spend|exceeded"
)


def blames_thinking(error: ProviderError, model: str) -> bool:
    if error.status != HTTPStatus.BAD_REQUEST:
        return False
    named = (error.param or error.said).lower()
    if _THINKING_FIELD.search(model.lower()):
        named = named.replace(model.lower(), "")
    return bool(_THINKING_FIELD.search(named)) and not _OTHER_FIELD.search(named)
