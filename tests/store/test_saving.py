import asyncio
import json
import os
import sqlite3
import stat
from contextlib import closing

import pytest

from tests.support.chat import ON_EACH_WIRE, Recorder, again, ask, effort_in, new_chat, texts_in
from tests.support.server import KEY, failure
from zeph_tui.config.files import chats_file
from zeph_tui.store import migrations, saving


def rows(sql):
    with closing(sqlite3.connect(chats_file())) as database:
        return database.execute(sql).fetchall()


def on_disk(home):
    return b"".join(file.read_bytes() for file in (home / "data").rglob("*") if file.is_file())


def test_the_prompt_is_committed_before_it_leaves(run, server):
    seen = []
    server.on_request = lambda: seen.append(rows("SELECT prompt, stop FROM turns"))
    run("-p hello -m gpt-5.5")
    assert seen == [[("hello", None)]]


async def test_a_reply_is_saved_while_it_streams(start, server):
    reply = server.will(text="early late", pause_after="early")
    session = start("gpt-5.5")
    task = asyncio.create_task(ask(session))
    saved = []
    async with asyncio.timeout(60):
        while saved != [("early", "Let me think.")]:
            await asyncio.sleep(0.02)
            saved = server.received and rows("SELECT text, thinking FROM turns")
    reply.resume.set()
    await task


def test_what_a_reply_keeps(run):
    result = run("-p hi -m claude-haiku-4-5 --reasoning-effort high --json").json
    chat = run("export --format json").json
    (turn,) = chat["turns"]
    assert (chat["id"], chat["title"]) == (result["chat"], "hi")
    for name in ("provider", "model", "text", "thinking", "stop"):
        assert turn[name] == result[name]
    assert turn["usage"] == result["usage"] | {"cached": 7, "cache_written": None}
    assert turn["effort"] == result["effort"] | {"label": "high (6,000 tokens)"}


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX modes")
async def test_only_the_owner_can_read_it(start, home):
    await ask(start("gpt-5.5"))
    folder = home / "data/zeph-tui"
    files = [folder, *folder.iterdir()]
    assert len(files) >= 4 and not any(stat.S_IMODE(f.stat().st_mode) & 0o077 for f in files)


def test_no_save_leaves_nothing(run, server, home):
    assert run("-p hi --no-save --json").json["chat"] is None
    assert not (home / "data").exists()
    run("-p one")
    before = run("export").out
    run("-p two -c --no-save")
    assert texts_in(server.body) == ["one", "The answer.", "two"] and run("export").out == before


@pytest.mark.parametrize("masked", ["true", "false"])
def test_no_key_reaches_the_database_or_an_export(run, configure, server, home, masked):
    configure(f"mask_secrets = {masked}")
    (home / "env.txt").write_text(f"KEY={KEY}")
    said = "[SECRET_1]" if masked == "true" else KEY
    server.will(text=f"{said} and {KEY[:15]}", thinking=said)
    run("-m claude-opus-5 -p", f"{'x' * 55} {KEY} @env.txt", "--system", KEY)
    exports = run("export").out + run("export --format json").out
    assert KEY[:12].encode() not in on_disk(home) + exports.encode() and "[redacted]" in exports
    assert run("-p more -c").status == 0


@pytest.mark.parametrize(("provider", "model"), ON_EACH_WIRE)
def test_a_resumed_chat_sends_what_an_unbroken_one_would(run, start, server, provider, model):
    for line in (
        f"-p one --provider {provider} -m {model} --reasoning-effort low --system Be",
        "-p two -c",
    ):
        assert run(line).status == 0
    resumed = server.body
    session = start(model, provider=provider, choice="low", system="Be")
    for prompt in ("one", "two"):
        asyncio.run(ask(session, prompt))
    assert resumed == server.body


def test_the_flag_is_saved_with_the_chat_and_beats_it(run, configure, server):
    sent = []
    for flags in ("-m gpt-5.5", "-c", "-c --reasoning-effort xhigh", "-c", "-c -m gpt-5.1"):
        result = run(f"-p hi {flags}")
        configure('reasoning_effort = "low"\nsystem = "New"')
        sent.append((server.body["model"], effort_in(server.body), "instructions" in server.body))
    assert [effort for _, effort, _ in sent] == ["medium", "medium", "xhigh", "xhigh", "medium"]
    assert [model for model, _, _ in sent] == [*["gpt-5.5"] * 4, "gpt-5.1"]
    assert "does not offer xhigh" in result.err and not any(system for *_, system in sent)
    assert run("-p hi -c --reasoning-effort max").status == 2


def test_a_chat_at_a_flags_address_goes_back_there(run, server, monkeypatch):
    monkeypatch.setenv("MINE", KEY)
    run(f"-p one -m m --base-url {server.url} --api-key-env MINE")
    for flags in ("", f"--base-url {server.url} --api-key-env MINE"):
        assert run(f"-p more -c {flags}").status == 0
        assert server.body["model"] == "m" and KEY in server.received[-1].headers["authorization"]
    assert server.url not in run("export --format json").out


def test_a_chat_whose_provider_is_gone(run, write_config, server):
    run("-p one --provider box -m m")
    write_config(f'[providers.openai]\nbase_url = "{server.url}"\nmodel = "gpt-5.5"')
    result = run("-p two -c")
    assert "m at box, which is not set up" in result.err and len(texts_in(server.body)) == 3


async def test_which_chat_is_continued(start):
    assert "no chat to continue" in start(continues=True).launch.opening.warnings[0]
    sessions = [start("gpt-5.5"), start("gpt-5.5", headless=True)]
    for session in sessions:
        await ask(session)
        session.runtime.close()
    in_app, script = (session.chat.record.id for session in sessions)
    assert start(continues=True).chat.record.id == in_app
    assert start(continues=True, headless=True).chat.record.id == script
    taken_up = start(resume=script[:6].upper())
    await ask(taken_up)
    taken_up.runtime.close()
    assert start(continues=True).chat.record.id == script


@pytest.mark.parametrize("line", ["-p hi --resume nope", "-p hi --resume", "export nope", "export"])
def test_a_chat_that_is_not_there(run, server, home, line):
    assert run(line).status == 2 and server.received == [] and not chats_file().exists()


async def test_branches_and_the_one_in_view_are_kept(start, server):
    chat = Recorder(start("gpt-6-sol"))
    first = await ask(chat.session, "one")
    await ask(chat.session, "two")
    server.will(text="Other.")
    other = await again(chat, "/retry max claude-opus-5")
    assert (server.body["model"], effort_in(server.body)) == ("claude-opus-5", "max")
    assert texts_in(server.body) == ["one", "The answer.", "two"] and other.parent is first
    assert (chat.session.selection.model, chat.session.selection.effective) == (
        "gpt-6-sol",
        "medium",
    )
    chat.session.chat.show(chat.session.chat.siblings(other)[0])
    chat.session.chat.save()
    chat.session.runtime.close()
    resumed = start(continues=True)
    assert [turn.text for turn in resumed.chat.siblings(resumed.turns[-1])] == [
        "The answer.",
        "Other.",
    ]
    assert resumed.turns[-1].text == "The answer."


def test_a_failed_prompt_is_kept_and_is_not_dropped_in_silence(run, server):
    server.will(failure(500, "boom"))
    run("-p one")
    assert "left out" in run("-p two -c").err and texts_in(server.body) == ["two"]
    assert [turn["stop"] for turn in run("export --format json").json["turns"]] == ["error", "end"]


def test_a_folder_that_cannot_be_made(run, home):
    (home / "data").write_text("in the way")
    result = run("-p hi --json")
    assert (result.status, result.json["chat"]) == (0, None) and "Not saved" in result.json[
        "warnings"
    ][0]


def test_a_script_is_told_of_a_failure_to_save_only_if_it_lasts(run, server, home):
    (home / "data").write_text("in the way")
    assert run("-p hi").err.endswith("chats.db: Not a directory.\n")
    server.on_request = (home / "data").unlink
    assert run("-p hi")[::2] == (0, "") and "The answer." in run("export").out


async def test_a_new_title_is_caught_up_with(start, monkeypatch):
    session = start("gpt-5.5")
    await ask(session)
    monkeypatch.setattr("zeph_tui.store.saving.rename", fails_once(saving.rename))
    session.chat.rename("Kept")
    session.runtime.close()
    assert rows("SELECT title FROM chats") == [("Kept",)]


def fails_once(write):
    failures = [sqlite3.OperationalError("database or disk is full")]

    def failing(*arguments):
        if failures:
            raise failures.pop()
        write(*arguments)

    return failing


async def test_a_chat_that_another_window_deleted_comes_back_only_with_a_turn(start):
    session = start("gpt-5.5")
    await ask(session)
    session.store.ask(lambda database: database.execute("DELETE FROM chats").close(), writes=True)
    session.chat.save().result()
    assert rows("SELECT id FROM turns") == []
    await ask(session)
    assert len(rows("SELECT id FROM turns")) == 2


def test_a_read_only_history_can_still_be_continued(run, server, monkeypatch):
    run("-p one")
    before = chats_file().read_bytes()
    monkeypatch.setattr(os, "access", lambda *_: False)  # Modes do not bind root.
    result = run("-p two -c")
    assert result.status == 0 and "read-only" in result.err and len(texts_in(server.body)) == 3
    assert chats_file().read_bytes() == before


async def test_a_full_disk_warns_once_and_is_caught_up_with(start, monkeypatch):
    session = start("gpt-5.5")
    await ask(session, "one")

    connect = sqlite3.connect

    def full(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.execute("PRAGMA max_page_count = 1")
        return connection

    with monkeypatch.context() as patch:
        patch.setattr(sqlite3, "connect", full)
        session.store.ask(lambda database: database.execute("PRAGMA max_page_count = 1"))
        for prompt in ("two " * 9000, "three"):
            assert (await ask(session, prompt)).stop == "end"
        session.store.ask(lambda _: None)
        (warning,) = session.store.pop_warnings()
        assert "disk is full" in warning and len(rows("SELECT 1 FROM turns")) == 1
        session.store.write(lambda database: database.execute("nonsense")).result()
    await ask(session, "four")
    session.runtime.close()
    assert rows("SELECT stop FROM turns") == [("end",)] * 4


@pytest.mark.parametrize("damage", ["garbage", "pages", "cut", "foreign", "table"])
def test_a_damaged_database_is_set_aside(run, damage):
    run("-p one")
    file = chats_file()
    whole = file.read_bytes()
    if damage in ("foreign", "table"):
        if damage == "foreign":
            file.unlink()
        rows("CREATE TABLE mine (x)" if damage == "foreign" else "DROP TABLE turns")
    else:
        broken = {
            "garbage": b"hello" * 999,
            "pages": whole[:4096] + b"\xff" * 90_000,
            "cut": whole[:6000],
        }
        file.write_bytes(broken[damage])
    damaged = file.read_bytes()
    result = run("-p two -c")
    (aside,) = (f for f in file.parent.glob("*.damaged-*") if not f.name.endswith(("-wal", "-shm")))
    assert result.status == 0 and str(aside) in result.err and aside.read_bytes() == damaged
    assert rows("SELECT prompt FROM turns") == [("two",)]


async def test_an_open_chat_moves_whole_to_a_new_database(start):
    session = start("gpt-5.5")
    await ask(session, "one")
    session.store.ask(lambda _: None)
    for file in chats_file().parent.glob("chats.db*"):
        file.rename(f"{file}.moved")
    await ask(session, "two")
    session.runtime.close()
    assert rows("SELECT prompt FROM turns") == [("one",), ("two",)]


def test_a_newer_releases_database_is_left_untouched(run, home):
    run("-p one")
    rows("PRAGMA user_version = 999")
    before = {file: file.read_bytes() for file in chats_file().parent.glob("chats*")}
    for line, status in [("-p two", 0), ("-p two -c", 0), ("export", 2)]:
        result = run(line)
        assert result.status == status and "newer release" in result.err
    assert {file: file.read_bytes() for file in chats_file().parent.glob("chats*")} == before


@pytest.mark.parametrize("works", [True, False])
def test_a_migration_is_applied_whole_or_not_at_all(run, monkeypatch, works):
    run("-p one")
    step = ("ALTER TABLE turns ADD mark TEXT", "SELECT 1" if works else "nonsense")
    monkeypatch.setattr(migrations, "MIGRATIONS", (*migrations.MIGRATIONS, step))
    assert (run("export").status == 0) == works
    assert ("mark" in json.dumps(rows("PRAGMA table_info(turns)"))) == works
    assert rows("PRAGMA user_version") == [(len(migrations.MIGRATIONS) - (not works),)]
    assert rows("SELECT prompt FROM turns") == [("one",)]


@pytest.mark.parametrize("goes_on", [True, False])
async def test_a_chat_that_was_left_unsaved_is_caught_up_with(start, home, goes_on):
    (home / "data").write_text("in the way")
    session = start("gpt-5.5")
    await ask(session, "precious")
    session.store.write(lambda _: None).result()
    (home / "data").unlink()
    session = new_chat(session)
    if goes_on:
        await ask(session, "next")
    session.runtime.close()
    assert ("precious", "end") in rows(
        "SELECT prompt, stop FROM turns"
    ) and not session.store.is_failing


async def test_a_lock_is_waited_out_once(start, monkeypatch):
    monkeypatch.setattr("zeph_tui.store.database._LOCK_SECONDS", 0.3)
    session = start("gpt-5.5")
    await ask(session, "one")
    with closing(sqlite3.connect(chats_file(), timeout=60)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert (await ask(session, "two")).stop == "end"
        assert "locked" in session.store.pop_warnings()[0]
    session.runtime.close()
    assert len(rows("SELECT 1 FROM turns")) == 2


@pytest.mark.parametrize(
    "flags", ["-m claude-opus-5", "--provider anthropic", "--api-key-env MINE"]
)
def test_flags_change_only_what_they_name(run, server, write_config, monkeypatch, flags):
    write_config("")
    monkeypatch.setenv("MINE", KEY)
    run(f"-p one --provider anthropic --base-url {server.url} -m claude-opus-4-6")
    if "MINE" in flags:
        monkeypatch.delenv("ANTHROPIC_API_KEY")
    for more in (flags, "", ""):
        assert run(f"-p more -c {more}").status == 0
    assert len(texts_in(server.body)) == 7


async def test_two_windows_on_one_chat_are_told(start):
    first = start("gpt-5.5")
    await ask(first, "one")
    first.store.ask(lambda _: None)
    second = start(continues=True)
    for session in (first, second):
        await ask(session, "two")
        session.runtime.close()
    assert not first.store.warnings and "new branch" in second.store.warnings[0]


def test_a_placeholder_key_is_a_word(run, monkeypatch):
    monkeypatch.setenv("XAI_API_KEY", "lm-studio")
    run("-p lm-studio?")
    assert rows("SELECT prompt FROM turns") == [("lm-studio?",)]
