"""Whether "the other one" picks out one thing in a chat."""

import re
from collections.abc import Sequence

from zeph_tui.base.text import compiled_late
from zeph_tui.triage.reading import Reading, Said

_OTHER = compiled_late(r"\bthe other ([a-z]+)")
# "The other day" refers to nothing, and a plural asks for them all.
_NO_CHOICE = compiled_late(r"day|night|week|hand|way|side|half|end|direction|two|three|\w+[^su]s")
_WORD = r"[A-Z](?:\.?[\w+#-]){0,30}"
_NAME = rf"{_WORD}(?: {_WORD})?"
_JOINT = r"(?:,? (?:and|or|vs\.?|versus) |, |/)"
_LIST = compiled_late(rf"(?<![\w.]){_NAME}(?:{_JOINT}{_NAME}){{1,9}}")
_BULLET = compiled_late(rf"^\s{{0,4}}(?:[-*•]|\d\.) ({_NAME})(?:\s*$|:| [-–—(])", re.MULTILINE)
_PAIR = compiled_late(
    r"\b(?:two|both|either|or|vs|versus|alternativ\w+|instead|another|other|second|whereas|while"
    r"|between|compared?|also)\b",
    re.IGNORECASE,
)
_OPENERS = compiled_late(r"^(?:Use|Try|Compare|Both|Either|With|For|Is|Does|Pick|Choose|Support) ")
_MAX_PROMPT_WORDS, _MAX_MESSAGES, _MAX_MESSAGE_CHARS = 12, 4, 3000


def open_reference(reading: Reading, history: Sequence[Said]) -> tuple[str, list[str]] | None:
    """Return the noun and the candidates for it, unless there is just one or nothing is asked."""
    other = _OTHER.search(" ".join(reading.words))
    names_it = any(token[0].isupper() and token != "I" for token in reading.tokens[1:])
    is_long = len(reading.words) > _MAX_PROMPT_WORDS
    if not other or _NO_CHOICE.fullmatch(other[1]) or names_it or is_long:
        return None
    recent = (said.text[:_MAX_MESSAGE_CHARS] for said in history[-_MAX_MESSAGES:])
    text = "\n".join(recent).replace("**", "")
    lists = [re.split(_JOINT, _OPENERS.sub("", found)) for found in _LIST.findall(text)]
    longest = max([*lists, _BULLET.findall(text)], key=len)
    names = list(dict.fromkeys(longest))
    if len(names) < 2:
        return None if _PAIR.search(text) else (other[1], [])
    # The one that the chat has gone on with is named more often than the rest.
    top_count = max(map(text.count, names))
    others = [name for name in names if text.count(name) < top_count] or names
    return None if len(names) == 2 or len(others) == 1 else (other[1], others)
