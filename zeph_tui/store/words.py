"""Text as the search index wants it, and a search as a query that has no syntax."""

import re

from zeph_tui.patterns import compiled_late

# Scripts without spaces. Each character is indexed as a word, and searched for as a phrase.
_UNSPACED = compiled_late(
    "([\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003ffff])"
)
_MOST_WORDS = 16


def for_index(*texts: str) -> str:
    text = "\n".join(texts)
    return text if text.isascii() else _UNSPACED.sub(r" \1 ", text)


def query_for(typed: str) -> str:
    """Return a query for text that has every word, or a longer one that starts with it."""
    words = (re.findall(r"[^\W_]+", for_index(word)) and word for word in typed.split())
    quoted = (for_index(word).replace('"', " ").replace("\0", " ") for word in words if word)
    return " ".join([f'"{word}"*' for word in dict.fromkeys(quoted)][:_MOST_WORDS])
