"""Real processes whose migration is killed, whose disk takes no writes, or that hold a draft."""

import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from functools import partial
from pathlib import Path

import pytest

from zeph_tui.config.files import chats_file
from zeph_tui.store import drafts, loading, migrations
from zeph_tui.store.store import Store

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")

THIRD = Path(__file__).parents[1] / "fixtures/format-3/chats.db"

# The small cache makes SQLite write pages before the commit, as it does for a large history.
KILLED_AT_A_STATEMENT = """
import os, signal, sqlite3, sys
from pathlib import Path
from zeph_tui.store.store import Store

connect, left = sqlite3.connect, [int(sys.argv[2])]
def count(statement):
    left[0] -= 1
    if left[0] < 0:
        os.kill(os.getpid(), signal.SIGKILL)
def traced(*arguments, **options):
    connection = connect(*arguments, **options)
    connection.execute("PRAGMA cache_size = 1")
    connection.execute("PRAGMA cache_spill = 1")
    connection.set_trace_callback(count)
    return connection
sqlite3.connect = traced
Store(Path(sys.argv[1])).ask(lambda database: None)
"""
WRITES_AND_DIES = """
import os, signal, sqlite3, sys
database = sqlite3.connect(sys.argv[1], isolation_level=None)
database.execute("PRAGMA journal_mode = WAL")
database.execute("UPDATE chats SET title = 'Only in the log'")
os.kill(os.getpid(), signal.SIGKILL)
"""
ON_A_FULL_DISK = """
import resource, sys
from zeph_tui.cli import main
resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv[1]),) * 2)
sys.exit(main(sys.argv[2:]))
"""
HOLDS_A_DRAFT = """
import sys
from pathlib import Path
from zeph_tui.store import drafts
from zeph_tui.store.store import Store
Store(Path(sys.argv[1])).ask(lambda db: drafts.save_draft(db, "w", "Unsent"), writes=True)
print(flush=True)
sys.stdin.read()
"""


def python(script, *arguments):
    line = [sys.executable, "-B", "-c", script, *map(str, arguments)]
    return subprocess.run(line, capture_output=True, text=True, stdin=subprocess.DEVNULL)


def old_database(file):
    file.parent.mkdir(parents=True)
    return shutil.copyfile(THIRD, file)


def contents(file):
    with closing(sqlite3.connect(file)) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        return database.execute("PRAGMA user_version").fetchone()[0], list(database.iterdump())


def latest(file):
    with closing(Store(file)) as store:
        chat = store.ask(partial(loading.latest, with_headless=True))
        assert not store.warnings
        return chat


def test_a_migration_that_is_killed_anywhere_leaves_one_version_whole(home):
    old = contents(old_database(home / "old/chats.db"))
    chat = latest(file := old_database(home / "new/chats.db"))
    new, outcomes = contents(file), []
    for statements in range(0, 200, 2):
        file = old_database(home / f"{statements}/chats.db")
        status = python(KILLED_AT_A_STATEMENT, file, statements).returncode
        if status == 0:
            break
        assert status == -signal.SIGKILL
        outcomes.append([old, new].index(contents(file)))
        assert latest(file) == chat
    assert outcomes.count(0) > len(migrations.MIGRATIONS[3]) // 2 and outcomes[-1] == 1


@pytest.mark.parametrize("room", [0, 40_000])
@pytest.mark.parametrize("was_killed", [False, True])
@pytest.mark.parametrize("is_migrated", [False, True])
def test_a_full_disk_can_be_read(room, was_killed, is_migrated):
    file = old_database(chats_file())
    if is_migrated:
        latest(file)
    if was_killed:
        python(WRITES_AND_DIES, file)
    result = python(ON_A_FULL_DISK, room, "export")
    title = "Only in the log" if was_killed else "What is 17 times 23?"
    assert (result.stderr, result.stdout.splitlines()[0]) == ("", f"# {title}")
    assert latest(file).record.title == title


def test_a_read_only_disk_after_a_kill_has_the_last_commit(run, monkeypatch):
    python(WRITES_AND_DIES, file := old_database(chats_file()))
    before = {path: path.read_bytes() for path in file.parent.iterdir()}
    monkeypatch.setattr(os, "access", lambda *_: False)  # Modes do not bind root.
    assert run("export").out.startswith("# Only in the log")
    assert {path: path.read_bytes() for path in file.parent.iterdir()} == before


def test_a_draft_is_left_behind_when_its_window_dies_whoever_has_its_process_id():
    line = [sys.executable, "-c", HOLDS_A_DRAFT, str(chats_file())]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(line, **pipes) as window, closing(Store(chats_file())) as store:
        window.stdout.readline()
        assert store.ask(drafts.left_behind) is None
        window.kill()
        window.wait()
        reuse = f"UPDATE drafts SET process = {os.getppid()}"
        store.ask(lambda database: database.execute(reuse).rowcount, writes=True)
        assert store.ask(drafts.left_behind) == ("w", "Unsent")
