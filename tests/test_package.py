"""The installed command, away from the checkout. CI runs this on each way of installing."""

import os
import tomllib
from importlib.metadata import distributions
from pathlib import Path

import pytest

from tests.support.terminal import Terminal
from zeph_tui import __version__

ROOT = Path(__file__).parent.parent
THEME = "high-contrast"


def test_it_streams_a_reply_in_a_shipped_theme(configure, server, home):
    reply = server.will(text="early late", pause_after="early")
    arguments = ("Name a prime number.", "-m", "deepseek-v4-pro", "--theme", THEME)
    with Terminal(*arguments, cwd=home, COLORTERM="truecolor") as terminal:
        terminal.wait_for("early")
        assert "early late" not in terminal.text
        reply.resume.set()
        terminal.wait_for("early late")
        terminal.type("\x04")
        assert (terminal.exit_status(), terminal.left_on) == (0, [])
    accent = tomllib.loads((ROOT / "themes" / f"{THEME}.toml").read_text())["colors"]["accent"]
    assert b"38;2;%d;%d;%d" % tuple(bytes.fromhex(accent[1:])) in terminal.output


def test_every_file_is_installed():
    if not (command := os.environ.get("ZEPH_TEST_COMMAND")):
        pytest.skip("needs ZEPH_TEST_COMMAND, which .ci/run sets")
    folders = Path(command).parent.parent.glob("lib/*/site-packages")
    (package,) = distributions(name="zeph-tui", path=list(map(str, folders)))
    own = [file for file in ROOT.glob("zeph_tui/**/*") if file.is_file() and file.suffix != ".pyc"]
    expected = {file.relative_to(ROOT).as_posix() for file in own}
    expected |= {f"zeph_tui/themes/{file.name}" for file in ROOT.glob("themes/*.toml")}
    assert "zeph_tui/py.typed" in expected and expected - set(map(str, package.files)) == set()
    licences = package.metadata["License-Expression"]
    assert (package.version, licences) == (__version__, "MIT AND Apache-2.0 AND CC-BY-SA-4.0")
    assert "CC BY-SA 4.0" in package.read_text("licenses/zeph_tui/triage/weights/NOTICE")
    assert package.read_text("licenses/LICENSE") == (ROOT / "LICENSE").read_text()
