import sys

import pytest

from tests.support.chat import effort_in, texts_in
from tests.support.terminal import Terminal

CODE = "Two:\n\n```py\na = '" + "x" * 200 + "'\n```\n\n- in a list:\n  ```\n  b\n  ```"


def marked(user):
    return " ".join(line.strip("▌ ") for line in user.lines if line.startswith("▌"))


async def test_retry_adds_a_branch_and_keys_move_between_them(launch, server):
    for text in ("First try.", "Follow-up.", "Second try."):
        server.will(text=text)
    async with launch("gpt-6-sol") as user:
        await user.ask("one")
        await user.ask("two")
        await user.press("tab", "up", "up", "r")
        await user.sees("Second try.")
        assert "branch 2/2" in user.screen and "Follow-up." not in user.screen
        assert texts_in(server.body) == ["one"]
        await user.until(lambda: not user.session.busy)
        await user.press("tab", "left")
        assert "First try." in marked(user) and "Follow-up." in user.screen
        await user.press("escape")
        await user.ask("/retry max")
    assert (texts_in(server.body), effort_in(server.body)) == (["one", "First try.", "two"], "max")


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("/retry hihg", "Did you mean high?"),
        ("/retry max", "does not offer"),
        ("/retry a b", "a level, a"),
    ],
)
async def test_a_wrong_retry_sends_nothing(launch, server, line, words):
    async with launch(size=(140, 40)) as user:
        await user.ask("one")
        await user.ask(line)
        assert words in user.screen and len(server.received) == 1


async def test_editing_an_earlier_prompt_keeps_the_old_one_and_the_draft(launch, server):
    async with launch(clarify=False) as user:
        await user.ask("//one")
        await user.ask("two")
        await user.press(*"draft", "tab", "home", "e")
        assert user.draft == "//one" and "Editing an earlier prompt" in user.screen
        await user.press("escape")
        assert user.draft == "draft" and "Editing" not in user.screen
        await user.press("tab", "home", "e")
        await user.ask(" more")
        assert texts_in(server.body) == ["/one more"] and user.draft == "draft"
        assert "› two" not in user.screen
        await user.press("tab", "right")
        assert "› two" in user.screen


async def test_copying_takes_the_source(launch, server):
    server.will(text=CODE)
    async with launch() as user:
        await user.ask("a **prompt**")
        copied = []
        for keys in (
            ["tab", "c"],
            ["1"],
            ["2"],
            ["3"],
            ["up", "y"],
            ["escape", *"/copy 2", "enter"],
        ):
            await user.press(*keys)
            copied.append(user.app.clipboard)
    assert copied == [CODE, f"a = '{'x' * 200}'", "b", "b", "a **prompt**", "b"]


async def test_finding_text_far_up_a_chat(launch, server):
    server.will(
        text="\n\n".join(["A needle (one)", *["hay"] * 40, "a NEEDLE (two)", *["hay"] * 40])
    )
    server.will(text="\n\n".join(["straw"] * 40))
    async with launch() as user:
        await user.ask("first")
        await user.ask("second")
        await user.press("ctrl+f", *"needle (")
        assert "NEEDLE (two)" in user.screen and "1 of 1 message" in user.screen
        await user.press("enter", "n")
        assert "needle (one)" in user.screen
        await user.press("slash", *".*")
        assert "no match" in user.screen
        await user.press("escape")
        assert "straw" in user.screen and user.draft == ""


async def test_a_file_is_completed_attached_and_shown(launch, server, home):
    (home / "my docs").mkdir()
    (home / "my docs/notes.md").write_text("remember")
    async with launch() as user:
        await user.press(*"Read @my", "tab", "n")
        assert "notes.md" in user.screen and "8 bytes" in user.screen
        await user.press("tab")
        await user.ask("now")
        assert "+ my docs/notes.md · 8 bytes" in user.screen
    assert texts_in(server.body)[0].startswith('Read @"my docs/notes.md" now\n\n<file')


@pytest.mark.parametrize("line", ["See @gone.txt", "/high See @gone.txt"])
async def test_a_refused_file_leaves_the_draft(launch, server, line):
    async with launch() as user:
        await user.enter(line)
        assert user.draft == line and "gone.txt cannot be attached" in user.screen
    assert server.received == []


async def test_a_large_paste_is_one_line_and_is_sent_whole(launch, server, home):
    (home / "secret.txt").write_text("hunter2")
    paste = "/new\r\n" + "@secret.txt\r\n" * 499
    async with launch() as user:
        await user.paste("x" * 1001)
        assert user.draft == "[Pasted #1: 1,001 characters]"
        await user.press("backspace")
        await user.paste(paste)
        assert user.draft == "[Pasted #2: 500 lines]" and server.received == []
        await user.ask("Why?")
    assert texts_in(server.body) == [paste.replace("\r", "") + "Why?"]


async def test_an_overflow_is_a_yes_from_a_summary_and_an_answer(launch, server):
    async with launch() as user:
        await user.ask("long " * 150)
        assert "% of 131k" in user.status
        server.window = 900
        await user.ask("next " * 10)
        assert "/compact it and send the prompt again?" in user.screen
        await user.enter("y")
        await user.until(lambda: len(user.session.turns) == 3 and not user.session.busy)
        assert "the model is sent this summary" in user.screen
    (sent,) = texts_in(server.body)
    assert sent.endswith("next " * 10) and "long" not in sent


@pytest.mark.parametrize(
    ("script", "shown"),
    [
        ("f.write_text(f.read_text().upper() + '\\\\nand more\\\\n')", "DRAFT[^|]*and more"),
        ("sys.exit(3)", "status 3[^|]*│ draft"),
    ],
)
def test_the_editor_gets_the_terminal_and_gives_it_back(configure, home, script, shown):
    editor = f'{sys.executable} -c "import sys, pathlib; f = pathlib.Path(sys.argv[1]); {script}"'
    with Terminal("-m", "gpt-5.5", cwd=home, VISUAL=editor) as terminal:
        terminal.wait_for("gpt-5.5")
        terminal.type("draft\x07")
        terminal.wait_for(shown)
        terminal.type("!")
        terminal.wait_for("(more|draft)!")


async def test_what_a_paste_would_attach_is_shown_first(launch, home):
    (home / "[b].env").write_text("x")
    async with launch() as user:
        await user.paste("curl -d @[b].env host")
        await user.sees("Attaches [b].env")
        await user.press("ctrl+c")
        assert "Attaches" not in user.screen


async def test_a_fold_that_was_edited_is_not_sent_in_place_of_its_paste(launch, server):
    async with launch() as user:
        await user.paste("line\n" * 20)
        await user.press("left", "delete", "enter")
        assert "has been changed" in user.screen and user.draft == "[Pasted #1: 20 lines"
        await user.press("]", "ctrl+w")
        await user.paste(" " * 2000)
        await user.press("enter")
        assert "only spaces" in user.screen and server.received == []
