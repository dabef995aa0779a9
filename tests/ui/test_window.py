"""The title and the bell, in a real terminal."""

import pytest
from textual import events, messages

from tests.support.terminal import Terminal


def test_the_title_follows_the_chat_and_is_put_back(configure, home):
    with Terminal("-m", "claude-haiku-4-5", "Why \x1b]0;is\a the sky blue?", cwd=home) as terminal:
        terminal.wait_for("tok/s")
        terminal.wait_until_gone("Esc stops")
        terminal.type("/private\r")
        terminal.wait_for("private")
        terminal.type("/quit\r")
        assert terminal.exit_status() == 0
    titles = [part.partition(b"\a")[0].decode() for part in terminal.output.split(b"\x1b]2;")[1:]]
    chat = "Why ␛]0;is the sky blue? · zeph-tui"
    assert titles == [f"● {chat}", chat, "zeph-tui", ""]
    assert terminal.output.count(b"\x1b[22;2t") == terminal.output.count(b"\x1b[23;2t") == 1


@pytest.mark.parametrize(
    ("notify", "away", "seconds", "written"),
    [
        ("bell", True, 60, ["\a"]),
        ("desktop", True, 60, ["\x1b]9;zeph-tui: The reply is ready\a"]),
        ("off", True, 60, []),
        ("bell", False, 60, []),
        ("bell", True, -60, []),
    ],
)
async def test_a_long_reply_calls_the_user_back(
    launch, configure, server, monkeypatch, notify, away, seconds, written
):
    configure(f'notify = "{notify}"')
    monkeypatch.setenv("TERM", "xterm")
    reply = server.will(pause_after="The")
    async with launch() as user:
        codes = []
        monkeypatch.setattr(user.app._driver, "write", codes.append)
        await user.enter("What is 17 times 23?")
        await user.sees("first word")
        user.session.turns[-1].steps[0].began -= seconds
        if away:
            user.app.post_message(events.AppBlur())
            await user.until(lambda: not user.app.app_focus)
        reply.resume.set()
        await user.until(lambda: not user.session.busy)
        assert [code for code in codes if "\x1b]2;" not in code] == written


async def test_frames_are_marked_once_the_terminal_says_that_it_can_sync(launch, monkeypatch):
    async with launch() as user:
        codes = []
        monkeypatch.setattr(user.app._driver, "write", codes.append)
        user.app.write_frame("before")
        user.app.post_message(messages.TerminalSupportsSynchronizedOutput())
        await user.pilot.pause()
        user.app.write_frame("after")
        assert "before" in codes and "\x1b[?2026hafter\x1b[?2026l" in codes
