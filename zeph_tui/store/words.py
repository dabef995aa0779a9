"""Text as the search index wants it, and a search as a query that has no syntax."""

import re
from collections.abc import Iterator

from zeph_tui.base.text import compiled_late
from zeph_tui.store.records import TurnRecord, UserMessage

# Scripts without spaces. Each character is indexed as a word, and searched for as a phrase.
_UNSPACED = compiled_late(
    "([\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003ffff])"
)
_MAX_WORDS = 16
_OF_ARGUMENTS = 1000  # Characters: enough for a path or a command.


def texts_to_find(turn: TurnRecord) -> Iterator[str]:
    """Tools' results stay out, or any chat that read a file would match each word in it."""
    yield turn.prompt
    yield from (entry.text for entry in turn.entries if isinstance(entry, UserMessage))
    for step in turn.steps:
        yield step.text
        for call in step.calls:
            yield call.name
            yield re.sub(r"\\[\\nrt]", " ", call.arguments[:_OF_ARGUMENTS])
        for source in step.sources:
            yield from (source.title, source.url)


def for_index(*texts: str) -> str:
    text = "\n".join(texts)
    return text if text.isascii() else _UNSPACED.sub(r" \1 ", text)


def query_for(typed: str) -> str:
    """Return a query for text that has every word, or a longer one that starts with it."""
    words = (re.findall(r"[^\W_]+", for_index(word)) and word for word in typed.split())
    quoted = (for_index(word).replace('"', " ").replace("\0", " ") for word in words if word)
    return " ".join([f'"{word}"*' for word in dict.fromkeys(quoted)][:_MAX_WORDS])
