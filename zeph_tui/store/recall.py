"""What the user has used before: models for the picker, and prompts for the composer."""

from typing import TYPE_CHECKING

from zeph_tui.base.text import encodable
from zeph_tui.store.words import query_for

if TYPE_CHECKING:
    from sqlite3 import Connection

_MAX_READ = 5000  # Turns. It bounds the time that a keystroke can cost.
_LONGEST_PROMPT = 100_000


def recent_models(database: "Connection", limit: int = 10) -> list[tuple[str, str]]:
    """Return the provider and id of the models that answered last, the latest first."""
    rows = database.execute(
        "SELECT provider, model FROM"
        " (SELECT provider, model, created FROM answers ORDER BY created DESC LIMIT ?)"
        " GROUP BY provider, model ORDER BY max(created) DESC LIMIT ?",
        [_MAX_READ, limit],
    )
    return [(provider, model) for provider, model in rows]


def earlier_prompts(database: "Connection", typed: str = "", limit: int = 50) -> list[str]:
    """Return the prompts sent from the app that have every typed word, the latest first."""
    if query := query_for(encodable(typed)):
        turns = "SELECT rowid AS n FROM turn_words(:query) ORDER BY rowid DESC LIMIT :most"
    else:
        turns = "SELECT n FROM turns ORDER BY n DESC LIMIT :most"
    rows = database.execute(
        f"SELECT prompt FROM ({turns}) AS latest CROSS JOIN turns ON turns.n = latest.n"
        " CROSS JOIN chats ON chats.n = chat"
        " WHERE kind = 'prompt' AND deleted IS NULL AND NOT headless",
        {"query": query, "most": _MAX_READ},
    )
    words = typed.casefold().split()
    found: dict[str, None] = {}
    for (prompt,) in rows:
        # The index also has the words of the reply.
        folded = prompt[:_LONGEST_PROMPT].casefold()
        if all(word in folded for word in words):
            found[prompt] = None
            if len(found) == limit:
                break
    return list(found)
