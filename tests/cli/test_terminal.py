import sys

from tests.support.chat import effort_in
from tests.support.terminal import Terminal


def test_a_chat_from_launch_to_quit(configure, server, home):
    with Terminal("-m", "gpt-5.5", "--theme", "light", cwd=home) as terminal:
        terminal.wait_for("openai · gpt-5.5 · medium")
        terminal.type("\x14sonnet-5-5\x1b[D\x1b[D\rone\ntwo\r")
        terminal.wait_for("The answer")
        terminal.type("\x1b[Z")
        terminal.wait_for("anthropic · claude-sonnet-5-5 · low")
        terminal.type("\x04")
        assert terminal.exit_status() == 0
    assert b"\x1b[?1049l" in terminal.output, "the normal screen is back"
    assert server.body["messages"] == [{"role": "user", "content": "one\ntwo"}]
    assert (server.body["thinking"], effort_in(server.body)) == ({"type": "between_tools"}, "off")


def test_keys_typed_before_python_starts_are_kept(configure, server, home):
    keys = "/system Brief.\rWhat is π?\rand"
    with Terminal("--provider", "box", "-m", "m", cwd=home, typed_ahead=keys) as terminal:
        terminal.wait_for("The answer")
        terminal.type(" \udcffthen")  # With a byte that is not UTF-8.
        terminal.wait_for("│ and \ufffdthen")
    assert [message["content"] for message in server.body["messages"]] == ["Brief.", "What is π?"]


def test_a_configs_wrong_theme_falls_back(configure, run_bare, home):
    configure('theme = "neon"')
    with Terminal("-m", "gpt-5.5", cwd=home) as terminal:
        terminal.wait_for("'neon' is not a theme")
        terminal.wait_for("openai · gpt-5.5")
    assert run_bare("-p hi") == (0, "The answer.\n", "")


def test_escape_codes_in_an_answer_do_not_reach_the_terminal(configure, server, home):
    server.will(text="a\x1b]52;c;eA==\x07b")
    with Terminal("-p", "hi", "--provider", "box", "-m", "m", cwd=home) as terminal:
        assert terminal.exit_status() == 0
    assert terminal.output.decode().strip() == "a␛]52;c;eA==b"


def test_a_paste_past_the_limit_stays_in_the_draft(configure, server, home):
    lowered = "import zeph_tui.project.attachments as a, sys; a.MAX_PROMPT_LENGTH = 999\n"
    lowered += "from zeph_tui.cli import main; sys.exit(main())"
    with Terminal("-m", "o3", cwd=home, program=[sys.executable, "-c", lowered]) as terminal:
        terminal.wait_for("openai · o3")
        terminal.type("See \x1b[200~" + "a line\r" * 200 + "\x1b[201~\r")
        terminal.wait_for("the limit is 999")
        terminal.wait_for(r"│ See \[")
    assert server.received == []
