"""Earlier messages in wire form, with sealed thinking only where it is still valid."""

import json
from collections.abc import Sequence

from zeph_tui.providers.events import Json
from zeph_tui.providers.request import Ask


def replay(ask: Ask, **plain_fields: str) -> tuple[list[Json], str]:
    """Return the messages to send, and a digest that binds the coming reply to them.

    A signature covers the model, the account and all that came before it. So a sealed reply is
    sent back only when the digest up to that point is the one it was written under. Otherwise
    its answer goes as plain text, with any fields that the wire wants on such a reply.
    """
    import hashlib

    digest = hashlib.sha256()
    items: list[Json] = []

    def absorb(value: object) -> None:
        digest.update(json.dumps(value).encode())

    absorb([ask.base_url, ask.api_key_env, ask.spec.wire, ask.spec.id, ask.system])
    for message in ask.messages:
        plain = {"role": message.role, "content": message.text}
        added: Sequence[Json] = [plain_fields | plain if message.role == "assistant" else plain]
        if message.sealed and message.sealed.digest == digest.hexdigest():
            added = message.sealed.items
        items += added
        absorb(added)
    return items, digest.hexdigest()
