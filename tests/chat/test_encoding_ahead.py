"""Encoding a chat's history ahead of time changes nothing that is sent."""

import pytest

from tests.support.chat import ask
from zeph_tui.chat.preview import encode_history_ahead, next_request
from zeph_tui.providers.transport import encoding


@pytest.fixture
def encoded(monkeypatch):
    """Every value that is turned into bytes."""
    values, plain = [], encoding._bytes
    monkeypatch.setattr(encoding, "_bytes", lambda value: values.append(value) or plain(value))
    return values


@pytest.mark.parametrize("lines", ["", "mask_secrets = true"])
async def test_what_is_shown_is_still_what_is_sent(on_wire, server, lines):
    session = on_wire(lines)
    await ask(session, "Hello")
    for prompt in ("One é", "Two", "Three"):
        shown = next_request(session.chat, prompt).body
        await encode_history_ahead(session.chat)
        await ask(session, prompt)
        assert server.body == shown


async def test_the_next_request_encodes_only_its_prompt(on_wire, encoded):
    session = on_wire()
    await ask(session, "First")
    await encode_history_ahead(session.chat)
    encoded.clear()
    await ask(session, "Second")
    assert "Second" in str(encoded) and "The answer" not in str(encoded)


async def test_nothing_is_encoded_straight_after_a_summary(on_wire, encoded):
    session = on_wire()
    await ask(session, "First")
    session.compact()
    await session.until_idle()
    encoded.clear()
    await encode_history_ahead(session.chat)
    assert session.last_turn.is_summary and encoded == []
