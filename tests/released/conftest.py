"""These tests hold the product to what 0.1.0 promised. They may gain cases, and never lose one."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.released import release


@pytest.fixture
def zeph(server, home, monkeypatch, run_bare):
    """Run the command with the release's config."""
    for name, value in release.install_config(server, home).items():
        monkeypatch.setenv(name, value)
    return run_bare


@pytest.fixture
def lift_limits(home):
    """One break: under a spending limit, -p now refuses a hosted model that has no price."""

    def lift_limits():
        file = home / "config/zeph-tui/config.toml"
        file.write_text(file.read_text().replace("turn_usd = 5\nday_usd = 50\n", ""))

    return lift_limits


@pytest.fixture
def database(home):
    file = home / "data/zeph-tui/chats.db"
    file.parent.mkdir(parents=True)
    shutil.copyfile(release.FILES / "chats.db", file)
    with closing(sqlite3.connect(file)) as connection, connection:
        # A draft waits while its process runs, and the recorded id may be in use here.
        connection.execute("UPDATE drafts SET process = ?", [2**31 - 1])
    return file
