"""A database and exports that 0.1.0 wrote open whole.

The chat named `everything` has clarifying questions, three kinds of attachment, branches, marks, a
summary, a comparison, signed thinking and a stopped reply.
"""

import json
import sqlite3
from contextlib import closing

import pytest

from tests.released.release import FILES, losses, recorded

CHATS = recorded("chats")
each_chat = pytest.mark.parametrize("name", CHATS)


@pytest.fixture(params=["database", "exports"])
def stored(request, zeph):
    if request.param == "database":
        request.getfixturevalue("database")
        return
    for name, chat in CHATS.items():
        assert zeph("import", str(FILES / f"export-{name}.json"))[:2] == (0, f"{chat['id']}\n")


def test_every_chat_is_exported_whole(zeph, stored):
    for name, chat in CHATS.items():
        now = zeph(f"export {chat['id']} --format json").json
        assert losses(recorded(f"export-{name}"), now, {"version"}, at=name) == []
        lines = iter(zeph(f"export {chat['id']} --format md").out.splitlines())
        assert [line for line in chat["markdown"].splitlines() if line not in lines] == []


def test_the_stats_are_the_same(zeph, stored):
    # Which day a turn falls on depends on the time zone.
    assert losses(recorded("stats"), zeph("stats --json").json, {"by_day"}) == []


@each_chat
def test_a_chat_goes_on_with_the_same_history(zeph, database, server, lift_limits, name):
    """That includes its signed thinking, which the server checks."""
    if name == "endings":
        lift_limits()
    result = zeph(f"-p More --resume {CHATS[name]['id']}")
    assert result.status == 0, result.err
    assert losses(CHATS[name]["next_body"], server.body) == []


def test_the_trajectory_table_can_still_be_queried(zeph, database):
    def rows():
        columns = "vagueness_score, complexity_score, reasoning_effort, mark, outcome, details"
        with closing(sqlite3.connect(database)) as connection:
            found = connection.execute(f"SELECT {columns} FROM trajectory ORDER BY turn")
            return [[*row[:-1], json.loads(row[-1])] for row in found]

    before = rows()
    assert zeph("-p hi").status == 0
    assert before and losses(before, rows()[:-1]) == []
