"""Narrowing the history, listing it from the shell, and recalling models and prompts."""

import json
from contextlib import closing
from datetime import datetime, timedelta
from functools import partial

import pytest

from tests.support.history import answered, store_chat
from zeph_tui.base.errors import UserError
from zeph_tui.cli.history import run_history
from zeph_tui.config.files import chats_file
from zeph_tui.store import history, loading, saving
from zeph_tui.store.history import Query, Scope
from zeph_tui.store.store import Store

TWO_DAYS_AGO = datetime.now() - timedelta(2)


@pytest.fixture
def store():
    def add(id, prompt, days_ago, model, folder):
        turn = answered("low", 1, 2, 0.5, days_ago=days_ago, prompt=prompt, model=model)
        store_chat(turn, id=id, folder=folder)

    add("old", "Rust lifetimes", 9, "claude-opus-5", "/code/engine")
    add("loose", "Rust \x1b[31mor Go?", 5, "gpt-5.5", None)
    add("site", "CSS grid", 1, "claude-haiku-4-5", "/code/site")
    add("new", "RUST macros", 0, "gpt-5.5", "/code/engine")
    with closing(Store(chats_file())) as store:
        yield store


@pytest.mark.parametrize(
    ("scope", "listed", "found"),
    [
        (Scope(), "new site loose old", "new loose old"),
        (Scope(folder="/code/engine"), "new old", "new old"),
        (Scope(folder="/code"), "", ""),
        (Scope(model="Claude"), "site old", "old"),
        (Scope(model="%"), "", ""),
        (Scope(since=TWO_DAYS_AGO), "new site", "new"),
        (Scope(before=TWO_DAYS_AGO, model="gpt"), "loose", "loose"),
    ],
)
def test_narrowing(store, scope, listed, found):
    for words, ids in [("", listed), ("rust", found)]:
        chats = store.ask(
            partial(history.find, words=words, with_headless=False, scope=scope, limit=9)
        )
        assert [chat.id for chat in chats] == ids.split()


@pytest.mark.parametrize(
    ("typed", "ids"),
    [
        ("folder:ENG", "new old"),
        ("rust Folder:/code/engine/ model:opus", "old"),
        ('folder:"de/si" ', "site"),
        ("folder:here", ""),
        ("since:yesterday", "new site"),
        ("since:1w before:today rust", "loose"),
        (f"since:{datetime.now():%Y-%m-%d}", "new"),
        ("since:1999 before:2000-02", ""),
        ("model: css", "site"),
    ],
)
def test_typed_filters(store, capsys, typed, ids):
    for spelling in (typed, str(Query.parse(typed))):
        run_history(spelling, as_json=True, folder=None)
        assert [chat["id"] for chat in json.loads(capsys.readouterr().out)] == ids.split()


@pytest.mark.parametrize("day", ["soon", "01/02/2026", "2026-13", "0001", "9999-12-31-1", "-1d"])
def test_what_is_no_date(day):
    with pytest.raises(UserError, match="is no date"):
        run_history(f"before:{day}", as_json=True, folder=None)


def test_the_latest_of_a_folder(store):
    def latest(folder):
        chat = store.ask(partial(loading.latest, with_headless=True, folder=folder))
        return chat and (chat.record.id, chat.record.folder)

    assert latest(None) == ("new", "/code/engine")
    assert (latest("/code/site"), latest("/other")) == (("site", "/code/site"), None)


def test_as_json(store, capsys):
    assert run_history("rust", as_json=True, folder="/code/engine") == 0
    new, old = json.loads(capsys.readouterr().out)
    assert datetime.fromisoformat(new.pop("updated")) > datetime.fromisoformat(old["updated"])
    assert new == {
        "id": "new",
        "title": "RUST macros",
        "folder": "/code/engine",
        "model": "gpt-5.5",
    }


def test_as_text(store, capsys):
    run_history("", as_json=False, folder=None)
    out = capsys.readouterr().out
    new, *rest = out.splitlines()
    assert new.split()[3:] == ["gpt-5.5", "engine", "RUST", "macros"] and "\x1b" not in out
    assert [line.split()[0] for line in rest] == ["site", "loose", "old"]


def test_with_no_history(capsys):
    run_history("", as_json=False, folder=None)
    run_history("x", as_json=True, folder=None)
    out, err = capsys.readouterr()
    assert json.loads(out) == [] and "no chats yet" in err and not chats_file().exists()


def test_recent_models(store):
    models = [model for _, model in store.ask(history.recent_models)]
    assert models == ["gpt-5.5", "claude-haiku-4-5", "claude-opus-5"]


@pytest.mark.parametrize(
    ("typed", "prompts"),
    [("", ["RUST macros", "CSS grid"]), ("life ru", ["Rust lifetimes"]), ("answer", [])],
)
def test_earlier_prompts(store, typed, prompts):
    store_chat(answered("low", 1, 2, 0.5, prompt="RUST macros"))
    assert store.ask(partial(history.earlier_prompts, typed=typed, limit=2)) == prompts


@pytest.mark.parametrize("by_another_window", [False, True])
def test_a_chat_that_was_read_ahead_is_never_stale(store, by_another_window):
    store_chat(answered("low", 1, 2, 0.5), id="ahead")
    store.read_ahead(reader := loading.ChatReader("ahead"))
    assert store.ask(reader) is store.ask(reader)
    with closing(Store(chats_file())) as other:
        writer = other if by_another_window else store
        writer.ask(partial(saving.rename, chat="ahead", title="New"), writes=True)
    assert store.ask(reader).record.title == "New"
