"""What the user wrote is stored as written, real secrets aside, and stays text in an export."""

import json
from contextlib import closing
from dataclasses import replace
from functools import partial

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from tests.support.history import answered
from zeph_tui.base.messages import Attachment
from zeph_tui.config.files import chats_file
from zeph_tui.config.loading import load_settings
from zeph_tui.config.providers import providers_from
from zeph_tui.store import loading
from zeph_tui.store.export import exported
from zeph_tui.store.export.markdown import as_blocks
from zeph_tui.store.importer.chat_file import chat_from
from zeph_tui.store.records import ChatRecord, Setup, StoredChat, new_id, stamp
from zeph_tui.store.saving import save_chat
from zeph_tui.store.store import Store

SECRET = "sk-ant-api03-Zq8vN2xLw7Rt5Yb0"
PLACEHOLDERS = ["anything", "not-needed", "sk-no-key-required", "your-api-key", "EMPTY", "ollama"]
NEAR_MISSES = ["sk-ant-api03-", "sk-ant-", "[redacted]", "\0", "\r\n", "\ufeff", "e\u0301", "'; --"]


def chat_with(text, **fields):
    turn = answered("low", 1, 2, 0.5, prompt=text, text=text, **fields)
    setup = Setup(provider="anthropic", model="m", system=text)
    record = ChatRecord(
        id=new_id(), title=text, created=stamp(), updated=stamp(), head=turn.id, setup=setup
    )
    return StoredChat(record, [turn])


def written(chat):
    (turn,) = chat.turns
    texts = chat.record.title, chat.record.setup.system, turn.prompt, turn.text
    return {*texts, turn.attachments[0].text}


@given(
    st.lists(st.text() | st.sampled_from([SECRET, *PLACEHOLDERS, *NEAR_MISSES])),
    st.sampled_from(PLACEHOLDERS),
)
@example(["Is ", "anything", " wrong? Mine starts with ", "sk-ant-api03-"], "anything")
def test_only_a_real_secret_is_changed(monkeypatch, pieces, placeholder):
    monkeypatch.setenv("OPENAI_API_KEY", placeholder)
    monkeypatch.setenv("ANTHROPIC_API_KEY", SECRET)
    keys = {key for each in providers_from(load_settings()).values() for key in each.secrets}
    text = "".join(["> ", *pieces])
    chat = chat_with(text, attachments=(Attachment("a", "text/plain", text.encode()),))
    with closing(Store(chats_file())) as store:
        store.ask(partial(save_chat, chat=chat, keys=keys), writes=True)
        back = store.ask(partial(loading.by_id, typed=chat.record.id))
    imported = chat_from(json.loads(exported(back, "json", keys)), "export")
    assert written(back) == written(imported) == {text.replace(SECRET, "[redacted]")}


def test_a_placeholder_key_is_sent_again_as_written(run, server, monkeypatch):
    monkeypatch.setenv("XAI_API_KEY", "anything")
    run("-m gpt-5.5 -p", "Is anything wrong?")
    run("-p More -c")
    assert "Is anything wrong?" in json.dumps(server.body)


def kinds_in(tokens):
    return [kind for t in tokens for kind in (t.type, *kinds_in(t.children or ()))]


MARKS = ["<script>", "<!--", "</details>", "<b ", ">", "`", "```", "~~~", "\\", "\n", "\n\n", "\r"]
MARKS += ["    ", "- ", "> ", "a|b\n-|-\n", "|", "[a](", ")", "\x1b[2J", "\x9b", "x", "<https://a>"]


@given(st.lists(st.sampled_from(MARKS), min_size=1).map("".join))
@example("a|b\n-|-\n`|<script>`")
def test_no_text_brings_html_or_hides_the_next_turn(text):
    chat = chat_with(text, detail=text, stop="error", attachments=(Attachment(text, "", b""),))
    last = answered("low", 1, 2, 0.5, prompt="Last", parent=chat.turns[0].id)
    markdown = exported(
        StoredChat(replace(chat.record, head=last.id), [*chat.turns, last]), "md", ()
    )
    reader = MarkdownIt("commonmark").enable("table")
    assert not any(kind.startswith("html") for kind in kinds_in(reader.parse(markdown)))
    assert "\n<h2>You</h2>\n<p>Last</p>" in reader.render(markdown)
    assert not {"\x1b", "\x9b", "\r"} & set(markdown)


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("**a** <b>c</b> if 1 < 2", "**a** &lt;b>c&lt;/b> if 1 < 2"),
        ("`Vec<T>` at <https://example.com>", None),
        ("- a\n\n  ```html\n  <p>\n  ```\n\n      <br>", None),
        ("````md\n```\n<!--", "````md\n```\n<!--\n````"),
    ],
)
def test_markdown_and_code_are_kept(text, kept):
    assert as_blocks(text) == (kept or text)
