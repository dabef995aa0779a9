"""What `-p` says of a job while it runs."""

import sys

import pytest

from tests.support.logs import Job, shell
from tests.support.terminal import Terminal
from zeph_tui.chat.events import TextAdded, TurnEnded
from zeph_tui.cli.printer import Printer
from zeph_tui.store.records import Reminder, Summary


@pytest.fixture
def printed(start):
    def printed(mode):
        job = Job(start("claude-opus-4-6", mode=mode))
        job.listeners = [Printer(job.session, streams=True)]
        return job

    return printed


@pytest.mark.parametrize("stop", ["error", "length"])
def test_a_pipe_gets_each_reply_of_a_job_once(printed, capsys, stop):
    job = printed("agent")
    job.step(shell("make"), text="First.")
    assert capsys.readouterr() == ("First.", "")
    job.turn.drop(job.step(text="Sec", stop=stop))
    job.turn.interject(Summary("So far", ""))
    job.step(text="Second, and cut", stop=stop)
    job.turn.publish(TurnEnded(job.turn.id, stop, ""))
    assert capsys.readouterr() == ("\n\nSecond, and cut", "")


@pytest.mark.parametrize(("mode", "is_terminal"), [("chat", False), ("agent", True)])
def test_a_chat_or_a_terminal_gets_text_as_it_comes(
    printed, capsys, monkeypatch, mode, is_terminal
):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: is_terminal)
    job = printed(mode)
    job.turn.publish(TextAdded(job.turn.id, "Fir"))
    assert capsys.readouterr().out == "Fir"


def test_a_person_hears_how_the_job_goes(printed, capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    job = printed("agent")
    job.step(shell("a\x1b[2J\nb", gist="38 passed"), shell("c", gist="Timed out", status="error"))
    job.turn.drop(job.step(text="Sec", stop="error"))
    job.turn.interject(Summary("So far", ""))
    job.turn.interject(Reminder("You repeat\nyourself."))
    assert capsys.readouterr().err.replace("zeph-tui: ", "").splitlines() == [
        "run_shell a␛[2J b: ok, 38 passed",
        "run_shell c: error, Timed out",
        "The reply did not finish, so it is asked for again.",
        "Compacted the chat, to make room.",
        "Told the model: You repeat yourself.",
    ]


def test_progress_and_the_answer_share_a_real_terminal(configure, server, home):
    server.will(text="Looking.", calls=[("read_file", {"path": "a.txt"})])
    with Terminal("-p", "Go", "-m", "claude-opus-4-6", "--mode", "plan", cwd=home) as terminal:
        assert terminal.exit_status() == 0
        said = "zeph-tui: read_file a.txt: error, a.txt does not exist."
        assert f"Looking.\n{said}\nThe answer." in terminal.text
