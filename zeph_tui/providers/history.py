"""Earlier messages in wire form, with sealed thinking only where it is still valid."""

import json
from collections.abc import Callable, Sequence

from zeph_tui.providers.events import Json
from zeph_tui.providers.request import Ask, Message


def as_content(message: Message, files: Sequence[Json] = (), text_type: str = "text") -> Json:
    parts = [*files, {"type": text_type, "text": message.text}]
    return {"role": message.role, "content": parts if files else message.text}


def replay(ask: Ask, plain: Callable[[Message], Json]) -> tuple[list[Json], str]:
    """Return the messages to send, and a digest that binds the coming reply to them.

    A signature covers the model, the account and all that came before it. So a sealed reply is
    sent back only when the digest up to that point is the one it was written under. Otherwise
    it goes in its plain form.
    """
    import hashlib

    digest = hashlib.sha256()
    items: list[Json] = []

    def absorb(value: object) -> None:
        digest.update(json.dumps(value).encode())

    absorb([ask.base_url, ask.key_source, ask.spec.wire, ask.spec.id, ask.system])
    for message in ask.messages:
        added: Sequence[Json] = [plain(message)]
        if message.sealed and message.sealed.digest == digest.hexdigest():
            added = message.sealed.items
        items += added
        absorb(added)
    return items, digest.hexdigest()
