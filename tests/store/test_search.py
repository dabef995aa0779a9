import json
from contextlib import closing
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from zeph_tui.store import drafts, history, saving
from zeph_tui.store.records import ChatRecord, StoredChat, TurnRecord, stamp
from zeph_tui.store.store import Store

TEXTS = {
    "cafe": "A Café in Zürich, NEAR the lake",
    "code": "Why does std::move(x) break my_var in C++?",
    "chinese": "请解释数据库索引的原理",
    "quote": 'He said "50% OR more"; DROP TABLE turns --',
    "emoji": "🎉",
}


def add(store, chat, prompt, text="", stop="end"):
    turn = TurnRecord(
        id="t", created=stamp(), prompt=prompt, provider="p", model="m", stop=stop
    ).with_reply(text)
    record = ChatRecord(id=chat, title=prompt[:5], created=stamp(), updated=stamp(), head="t")
    store.ask(lambda db: saving.save_chat(db, StoredChat(record, [turn]), ()), writes=True)


@pytest.fixture
def store(home):
    with closing(Store(home / "chats.db")) as store:
        for chat, text in TEXTS.items():
            add(store, chat, text, "An answer.")
        yield store


def found(store, typed):
    return [
        chat.id for chat in store.ask(partial(history.search, typed=typed, with_headless=False))
    ]


@pytest.mark.parametrize(
    ("typed", "chats"),
    [
        ("ZURI caf", "cafe"),
        ("near", "cafe"),
        ("lake answer", "cafe"),
        ("lake OR more", ""),
        ("lake NOT", ""),
        ("std::move(", "code"),
        ("my_var", "code"),
        ("索引", "chinese"),
        ("索解", ""),
        ('"50% OR', "quote"),
        ("words:lake", ""),
        ("🎉", "emoji"),
        ("*", ""),
        ("chinese", "chinese"),
        ("ans", "emoji quote chinese code cafe"),
    ],
)
def test_text_is_never_syntax(store, typed, chats):
    assert found(store, typed) == chats.split()


@given(st.text(st.sampled_from(list("\"'*^:-+(){}_%\\\0 aNOTé索́·²ʼ"))) | st.text())
def test_any_text_can_be_searched_for(store, typed):
    assert set(found(store, typed)) <= set(TEXTS)


def test_a_new_title_is_found(store):
    store.ask(partial(saving.rename, chat="code", title="Ownership"), writes=True)
    assert found(store, "owner") == ["code"]


def test_a_reply_that_a_crash_cut_short_is_found(store):
    for text in ("", "unfinished"):
        add(store, "crashed", "hi", text, stop=None)
    store.ask(history.tidy, writes=True)
    assert found(store, "unfinished") == ["crashed"]


@pytest.mark.parametrize("others", [0, 5100])
def test_a_purged_chat_leaves_no_text_behind_while_another_window_is_open(store, others):
    def fill(database):
        database.executemany(
            "INSERT INTO turns SELECT NULL, chat, ?, parent, kind, created, level, provider, model,"
            " '', '', '', 0, '', 0, 0, 0, 0, 0, 0, stop, '', '[]', '', '', '', NULL"
            " FROM turns WHERE n = 2",
            [[str(n)] for n in range(others)],
        )
        drafts.save_draft(database, "one", json.dumps({"text": "More on Zürich", "chat": "cafe"}))
        drafts.save_draft(database, "two", "no JSON")

    store.ask(fill, writes=True)
    store.ask(partial(history.set_deleted, chat="cafe", deleted=True), writes=True)
    assert found(store, "lake") == []
    with closing(Store(store.file)) as other:
        assert found(other, "break") == ["code"]
        store.erase(partial(history.purge, chats=["cafe", "code"]))
        store.close()
        assert found(other, "break") == ["code"] and other.ask(drafts.left_behind)[0] == "two"
        # Closing a file drops this process's locks on it, so that comes last.
        on_disk = b"".join(file.read_bytes() for file in store.file.parent.glob("chats.db*"))
        assert not any(word.encode() in on_disk for word in ("Zürich", "zurich"))


def test_words_may_be_in_different_turns(store):
    turn = TurnRecord(id="u", parent="t", created=stamp(), prompt="fondue", provider="p", model="m")
    record = ChatRecord(id="cafe", created=stamp(), updated=stamp(), head="u")
    store.ask(lambda db: saving.save_chat(db, StoredChat(record, [turn]), ()), writes=True)
    assert (found(store, "lake fondue"), found(store, "break fondue")) == (["cafe"], [])


def test_a_damaged_index_costs_no_chat(store):
    store.ask(
        lambda db: db.execute("UPDATE turn_words_data SET block = x'ffff' WHERE id > 10"),
        writes=True,
    )
    assert found(store, "lake") == ["cafe"] and not store.warnings
