import json
import re
import sys

import pytest

from tests.support.chat import texts_in
from tests.support.files import PNG
from tests.support.tools import is_running, until


@pytest.fixture(autouse=True)
def files(home):
    (home / "src/deep/er").mkdir(parents=True)
    (home / "src/deep/er/ledger.py").write_text("cents = 100\n" * 1000)
    (home / "src/.env").write_text("KEY=1")
    (home / ".zeph-tui/prompts").mkdir(parents=True)


async def run(user, line):
    await user.enter(line)
    await user.until(lambda: not user.view.shell.is_running)


async def test_a_few_letters_find_a_file_and_its_cost_shows(launch, server):
    async with launch("claude-opus-4-6") as user:
        await user.press(*"See @ledgr")
        await user.sees("src/deep/er/ledger.py  12 kB")
        await user.press("enter")
        assert user.draft == "See @src/deep/er/ledger.py " and server.received == []
        await user.sees("Attaches src/deep/er/ledger.py · ~3k tokens · ~$0.015")
        await user.press(*":5-1001")
        await user.sees("goes past the end")
        await user.press("ctrl+u")
        await user.press(*"See @src/")
        await user.sees("Attaches src/ (1 file, 1 skipped)")
        await user.ask("")
        assert "src/.env (secret)" in user.screen
    assert "cents" in texts_in(server.body)[0] and "KEY" not in texts_in(server.body)[0]


async def test_a_dropped_file_becomes_a_mention(launch, home):
    (home / "my notes").touch()
    async with launch() as user:
        for typed, expected in [("See", f'See @"{home}/my notes" '), ("!cat ", None)]:
            await user.press("ctrl+u", *typed)
            await user.paste(f"'{home}/my notes' ")
            assert user.draft == (expected or f"!cat '{home}/my notes' ")


async def test_an_image_from_the_clipboard(launch, server, home, monkeypatch):
    (home / "wl-paste").write_text(f"#!{sys.executable}\nimport os; os.write(1, {PNG!r})")
    (home / "wl-paste").chmod(0o755)
    monkeypatch.setenv("PATH", str(home))
    async with launch("gpt-5.5") as user:
        monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
        await user.press("ctrl+v")
        await user.sees("needs a desktop")
        monkeypatch.setenv("WAYLAND_DISPLAY", "wayland-0")
        await user.press("ctrl+v")
        await user.sees("Attaches clipboard.png")
        await user.ask("What is it?")
    assert server.body["input"][0]["content"][0]["type"] == "input_image"


async def test_output_joins_the_next_prompt_only(launch, server):
    async with launch() as user:
        await run(user, "!echo dropped")
        await user.enter("/detach")
        await run(user, "!echo '[b]@src/' $OPENAI_API_KEY; exit 3")
        assert "│ [b]@src/" in user.screen and "exit status 3" in user.screen
        await user.ask("Why?")
        await user.ask("!!And?")
    first, _, second = texts_in(server.body)
    assert first.endswith("\n[b]@src/ [redacted]\n[exit status 3]\n</file>") and second == "!And?"
    assert "dropped" not in first and "cents" not in first


@pytest.mark.parametrize("key", ["escape", "ctrl+c"])
async def test_stopping_a_command_gives_back_what_waited(launch, server, key):
    async with launch() as user:
        await user.enter("!echo be$((6*7)); sleep 100")
        await user.sees("be42")
        await user.enter("/high Why?")
        await user.press(key)
        await user.sees("└ stopped")
        assert (user.draft, server.received) == ("/high Why?", [])
        await user.ask("")
    assert "be42\n[stopped]" in texts_in(server.body)[0]


async def test_a_command_ends_with_the_app(launch, home):
    async with launch() as user:
        await user.enter("!echo $$ > pid; echo be$((6*7)); exec sleep 100")
        await user.sees("be42")
    await until(lambda: not is_running(int((home / "pid").read_text())))


async def test_only_the_user_runs_a_command(launch, run_bare, server, home):
    server.will(text="!touch ran\n/write 1 ran\n```\nx\n```")
    (home / ".zeph-tui/prompts/t.md").write_text("!touch ran")
    async with launch(prompt="!touch ran") as user:
        await user.until(lambda: user.session.turns and not user.session.busy)
        await user.press("up")
        assert user.draft == "!!touch ran"
        await user.press("ctrl+u")
        await user.ask("/t")
    assert texts_in(server.body)[-1] == "!touch ran" and not (home / "ran").exists()


@pytest.mark.parametrize("answer", ["y", "n"])
async def test_agents_md_is_asked_about_once(launch, server, home, answer):
    (home / "AGENTS.md").write_text("Use tabs.")
    async with launch(prompt="Hello") as user:
        await user.sees("AGENTS.md")
        assert server.received == []
        await user.enter(answer)
        await user.until(lambda: server.received)
    async with launch() as user:
        assert "AGENTS.md" not in user.screen
        await user.enter("/new")
        await user.ask("Hello")
        await user.enter("/config")
        await user.press("end")
        assert ("tabs." in user.screen) == (answer == "y")
    assert ["Use tabs." in json.dumps(seen.body) for seen in server.received] == [answer == "y"] * 2


async def test_a_prompt_is_no_consent(launch, server, home):
    (home / "AGENTS.md").write_text("Use tabs.")
    for _ in range(2):
        async with launch() as user:
            await user.sees("instructions for models")
            await user.ask("Hello")
            assert "AGENTS.md is not sent" in user.screen
    assert "tabs" not in json.dumps(server.body)


async def test_a_template_has_its_own_model_for_one_message(launch, server, home):
    top = '+++\nmodel = "o3"\nreasoning_effort = "high"\nsystem = "Be harsh."\n+++\n'
    (home / ".zeph-tui/prompts/review.md").write_text(f"{top}Find faults in $ARGUMENTS")
    (home / ".zeph-tui/prompts/help.md").write_text("Shadowed")
    (home / ".zeph-tui/prompts/broken.md").write_text("+++\nmodel = \n+++\nx")
    async with launch("gpt-5.5") as user:
        await user.press(*"/revi")
        assert "/review [TEXT]" in user.screen and "o3 · high · Find faults in" in user.screen
        await user.press("tab")
        assert "o3 · high" in user.status
        await user.ask("this")
        await user.ask("And?")
        await user.enter("/help")
        await user.enter("/broken my words")
        assert user.draft == "/broken my words" and "not valid TOML" in user.screen
    sent = [seen.body for seen in server.received]
    assert [(b["model"], b["reasoning"]["effort"], b.get("instructions")) for b in sent] == [
        ("o3", "high", "Be harsh."),
        ("gpt-5.5", "medium", None),
    ]
    assert texts_in(sent[0]) == ["Find faults in this"]


async def test_write_asks_only_before_it_replaces(launch, server, home):
    server.will(text="```\none\n```\n\n```make\n\ttwo\n```")
    async with launch() as user:
        await user.ask("Hello")
        await user.enter('/write 2 "new/my file"')
        await user.sees("Wrote 1 line")
        await user.enter("/write 3 x")
        assert "2 code blocks, so no number 3" in user.screen
        await user.press(*"/write 1 new/m", "tab")
        assert user.draft == "/write 1 new/my file"
        await user.press("enter")
        await user.sees("y or n, then Enter")
        assert "+one" in user.screen
        await user.enter("n")
        await user.sees("stays as it was")
    assert (home / "new/my file").read_text() == "\ttwo\n"


async def test_up_honours_a_prefix_and_ctrl_r_searches(launch, server):
    async with launch() as user:
        for prompt in ("What is a mutex?", "Name a large lake", "What is a lake?", "Hello"):
            await user.ask(prompt)
        await user.press(*"what", "up", "up")
        assert user.draft == "What is a mutex?"
        await user.press("down", "down")
        assert user.draft == "what"
        await user.press("ctrl+u")
    async with launch() as user:
        await user.press(*"lake", "ctrl+r")
        await user.sees("Name a large lake")
        await user.press("ctrl+r", "enter")
        assert user.draft == "Name a large lake"
        await user.press(*" zz", "ctrl+r", "enter")
        assert user.draft == "Name a large lake zz" and len(server.received) == 4


async def test_each_chat_gets_its_own_draft_back(launch):
    async with launch() as user:
        for name in ("apples", "pears", "plums"):
            await user.ask(f"About {name}")
            await user.press(*f"More {name}", "f5")
        apples = user.app.tabs.sessions[0].chat.record.id
    async with launch(resume=apples) as user:
        await user.until(lambda: user.draft)
        assert user.draft == "More apples"
        await user.press("ctrl+u")
        await user.enter("/history pears")
        await user.press("enter")
        await user.until(lambda: user.draft)
        assert user.draft == "More pears"


async def test_the_status_bar_names_a_level_for_one_message(launch):
    async with launch("gpt-5.5") as user:
        await user.press(*"/xhigh Why?")
        assert "gpt-5.5 · xhigh" in user.status
        await user.press("ctrl+u")
        assert "gpt-5.5 · medium" in user.status


@pytest.mark.parametrize(
    ("typed", "meant"), [("eidt", "edit"), ("reveiw", "review"), ("add", None), ("search", None)]
)
async def test_only_a_near_command_is_suggested(launch, home, typed, meant):
    (home / ".zeph-tui/prompts/review.md").write_text("Review")
    async with launch() as user:
        await user.enter(f"/{typed} it")
        assert "is not a command" in user.screen
        assert re.findall(r"Did you mean /(\w+)", user.screen) == ([meant] if meant else [])


async def test_write_offers_the_lines_that_were_asked_about(launch, server, home):
    server.will(text="```py\ncents = 1\n```")
    async with launch() as user:
        await user.ask("Shorten @src/deep/er/ledger.py:2-999")
        await user.press(*"/write 1 ", "tab", "enter")
        await user.sees("Replace src/deep/er/ledger.py:2-999?")
        await user.sees("y or n, then Enter")
        await user.enter("y")
        await user.sees("Wrote 1 line")
    assert (home / "src/deep/er/ledger.py").read_text() == "cents = 100\ncents = 1\ncents = 100\n"


async def test_write_says_where_a_link_leads(launch, server, home, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside")
    (home / "out").symlink_to(outside)
    server.will(text="```\nx\n```")
    async with launch() as user:
        await user.ask("Write a Python function that adds two numbers.")
        await user.enter("/write 1 out/new")
        await user.sees("Write to /")
    assert list(outside.iterdir()) == []


async def test_an_old_draft_does_not_get_in_the_way_of_the_answer(launch, home):
    async with launch() as user:
        await user.press(*"half a thought", "ctrl+c", "ctrl+c")
    user.session.runtime.close()
    (home / "AGENTS.md").write_text("Use tabs.")
    async with launch() as user:
        await user.sees("instructions for models")
        await user.until(lambda: user.session.providers["box"].listing.asked_at)
        await user.enter("y")
        await user.until(lambda: user.session.setup.instructions)
    user.session.runtime.close()
    async with launch() as user:
        await user.sees("half a thought")


@pytest.mark.parametrize("line", ["/retry", "/request", "Go on"])
async def test_an_edited_agents_md_holds_at_once(launch, server, home, line):
    (home / "AGENTS.md").write_text("Use tabs.")
    async with launch(agents_md=True, size=(100, 120)) as user:
        await user.ask("Hello")
        (home / "AGENTS.md").write_text("Use spaces.")
        await user.enter(line)
        if line == "/request":
            await user.sees("Use spaces.")
        else:
            await user.until(lambda: len(server.received) == 2)
            assert "Use spaces." in json.dumps(server.body)
