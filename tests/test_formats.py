"""What an earlier format stored opens whole in every later one. The fixtures never change."""

import json
import shutil
import sqlite3
from contextlib import closing
from functools import partial
from pathlib import Path

import pytest

from tests.support.chat import effort_in, texts_in
from tests.support.checkpoints import sh
from zeph_tui.base.messages import SeenFile
from zeph_tui.config.files import chats_file, checkpoints_file
from zeph_tui.config.loading import load_settings
from zeph_tui.config.providers import providers_from
from zeph_tui.store import drafts, examples, history, loading
from zeph_tui.store.first_tries import first_tries
from zeph_tui.store.store import Store
from zeph_tui.ui.keys.keymap import Keymap

FIRST = Path(__file__).parent / "fixtures/format-1"


def holds(new, old):
    """Tell whether everything in an old document is in a new one, which may have more fields."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], old[key]) for key in old.keys() - {"version"})
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


@pytest.fixture
def database():
    chats_file().parent.mkdir(parents=True)
    shutil.copyfile(FIRST / "chats.db", chats_file())


@pytest.mark.parametrize("source", ["database", "export"])
def test_a_chat_is_whole_and_goes_on(run, server, request, source):
    if source == "database":
        request.getfixturevalue("database")
    else:
        assert run("import", str(FIRST / "export.json")).status == 0
    old = json.loads((FIRST / "export.json").read_bytes())
    assert holds(run("export --format json").json, old)
    assert run("-p More -c").status == 0
    assert (effort_in(server.body), server.body["system"]) == (8000, "Be brief.")
    opening, *rest = texts_in(server.body)
    assert "The gist." in opening and rest == ["Signed.", "Interrupted", "Half", "More"]


def test_the_index_and_the_draft(database):
    with closing(Store(chats_file())) as store:
        for typed, title in [("first try", "A chat of the first format"), ("script", "Headless")]:
            found = store.ask(partial(history.search, typed=typed, with_headless=True))
            assert [chat.title for chat in found] == [title]
        assert "Unsent" in store.ask(drafts.left_behind)[1] and not store.warnings


def test_the_config():
    settings = load_settings(FIRST / "config.toml")
    work = providers_from(settings)["work"]
    spec = work.spec("house-model")
    assert (work.base_url(), work.entry.choice) == ("https://gateway.example/v1", "budget:8000")
    assert (spec.choices, spec.tokens_for(spec.resolve("high"))) == (
        ("disable", "low", "high"),
        6000,
    )
    assert (settings.presets["deep"].choice, settings.triage.hard_threshold) == ("max", 0.8)


@pytest.mark.parametrize("source", ["database", "export"])
def test_receipts_comparisons_and_marks(run, source):
    third = FIRST.with_name("format-3")
    if source == "database":
        chats_file().parent.mkdir(parents=True)
        shutil.copyfile(third / "chats.db", chats_file())
    else:
        assert run("import", str(third / "export.json")).status == 0
    assert holds(run("export --format json").json, json.loads((third / "export.json").read_bytes()))
    total = run("stats --json").json["total"]
    assert (total["turns"], total["good"], total["comparisons_won"]) == (3, 1, 1)
    assert total["cost_usd"] == pytest.approx(3 * 0.0001557)


def test_the_config_with_keys_limits_and_prices():
    settings = load_settings(FIRST.with_name("format-3") / "config.toml")
    keymap, entry = Keymap(settings), settings.providers["box"]
    assert (keymap.label("stats"), keymap.warning, settings.spending.day_usd) == ("F5", "", 5)
    assert (entry.temperature, entry.retries, entry.models["house"].cached_usd) == (0.7, 2, 0.1)


@pytest.mark.parametrize("source", ["database", "export"])
def test_steps_calls_and_the_folder(run, source):
    fourth = FIRST.with_name("format-4")
    if source == "database":
        chats_file().parent.mkdir(parents=True)
        shutil.copyfile(fourth / "chats.db", chats_file())
    else:
        assert run("import", str(fourth / "export.json")).status == 0
    old = json.loads((fourth / "export.json").read_bytes())
    assert holds(run("export --format json").json, old)
    assert [len(turn["steps"]) for turn in old["turns"]] == [1, 2, 0, 1]
    assert run("stats --json").json["total"]["cost_usd"] == pytest.approx(0.76)
    with closing(Store(chats_file())) as store:
        (chat,) = store.ask(partial(history.search, typed="lib.py", with_headless=False))
    assert chat.folder == ("/home/me/engine" if source == "database" else None)


def test_what_auto_has_learned(run):
    prompt = "Name the ledger account for a refund of shipping"
    assert run("triage", prompt).json["effort"] != "high"
    chats_file().parent.mkdir(parents=True)
    shutil.copyfile(FIRST.with_name("format-5") / "chats.db", chats_file())
    assert run("triage", prompt).json["effort"] == "high"
    with closing(Store(chats_file())) as store:
        (row,) = store.ask(examples.load)
    assert (row.source, row.gain, row.excerpt) == ("file", 1, prompt)


def test_the_mode_the_tools_the_subfolder_and_what_was_seen(run):
    chats_file().parent.mkdir(parents=True)
    shutil.copyfile(FIRST.with_name("format-6") / "chats.db", chats_file())
    with closing(Store(chats_file())) as store:
        chat = store.ask(partial(loading.latest, with_headless=True))
    record = chat.record
    assert (record.folder, record.subfolder) == ("/tmp/engine", "src")
    assert (record.setup.mode, record.setup.tools) == ("agent", ("read", "edit", "shell"))
    assert [len(turn.steps) for turn in chat.turns] == [2, 2, 2]
    seen = SeenFile.of(Path("/tmp/engine/src/a.py"), "two\n")
    assert [result.seen for result in chat.turns[0].steps[0].results][-1] == (seen,)
    assert len(run("export --format json").json["turns"]) == 3


@pytest.mark.parametrize(
    ("stored", "notices"),
    [('["One \\u00e9", "Two"]', ["One é", "Two"]), ("[]", []), ("[broken", []), ('"word"', [])],
)
def test_warnings_join_the_log_and_steps_get_their_turns_effort(stored, notices):
    chats_file().parent.mkdir(parents=True)
    shutil.copyfile(FIRST.with_name("format-6") / "chats.db", chats_file())
    with closing(sqlite3.connect(chats_file())) as database, database:
        database.execute("UPDATE turns SET warnings = ?, effort_sent = 'level' || n", [stored])
    with closing(Store(chats_file())) as store:
        chat = store.ask(partial(loading.latest, with_headless=True))
    for number, turn in enumerate(chat.turns, 1):
        assert [step.effort.sent for step in turn.entries[:2]] == [f"level{number}"] * 2
        assert [notice.text for notice in turn.entries[2:]] == notices


def test_the_log_with_an_effort_on_each_step():
    chats_file().parent.mkdir(parents=True)
    shutil.copyfile(FIRST.with_name("format-7") / "chats.db", chats_file())
    with closing(Store(chats_file())) as store:
        (turn,) = store.ask(partial(loading.latest, with_headless=True)).turns
    first, notice, second = turn.entries
    assert (first.effort.sent, second.effort.sent) == ("low", "high")
    assert (notice.text, first.results[0].text.strip()) == ("Between the steps.", "one")


def test_a_job_with_checks_a_summary_and_a_record_of_first_tries():
    chats_file().parent.mkdir(parents=True)
    shutil.copyfile(FIRST.with_name("format-8") / "chats.db", chats_file())
    with closing(Store(chats_file())) as store:
        chat = store.ask(partial(loading.latest, with_headless=True))
        tries = store.ask(lambda db: first_tries(db, Path("/tmp/engine"), "claude-opus-4-6"))
    (turn,) = chat.turns
    before, summary, reminder, first, second = (e for e in turn.entries if e not in turn.steps)
    assert [check.passed for check in (before, first, second)] == [False, False, True]
    assert "Make it two" in summary.message and "same calls" in reminder.text
    assert "+two" in turn.steps[-2].results[0].diff and tries == [("low", False)]


def test_the_first_checkpoints_are_shown_undone_and_redone(run, server, home, monkeypatch):
    """They are those of format 6's chat: an edit, a command, and an edit that was undone."""
    root = home / "engine"
    checkpoints_file(root).parent.mkdir(parents=True)
    shutil.copyfile(FIRST.with_name("checkpoints-1") / "checkpoints.db", checkpoints_file(root))
    shutil.copyfile(FIRST.with_name("format-6") / "chats.db", chats_file())
    with closing(sqlite3.connect(chats_file())) as database, database:
        database.execute("UPDATE chats SET folder = ?", [str(root)])
    sh("umask 022; mkdir -p engine/{.git,src/new}; cd engine/src; echo two > a.py; chmod +x a.py")
    sh("ln -s a.py engine/src/link")
    monkeypatch.chdir(root / "src")
    assert "-one\n+two\n" in run("diff").out
    assert (run("redo").status, sh("cat later.txt")) == (0, b"three\n")
    assert run("undo").status == 0
    undone = run("undo")
    assert undone.status == 0 and "outside the sandbox" in undone.out
    assert (run("undo").status, sh("ls -F; cat *")) == (0, b"a.py\nold.bin\none\n\0\xff")
    assert run("-p More -c").status == 0
    assert json.dumps(server.body).count("I undid your changes to src/later.txt.") == 2
