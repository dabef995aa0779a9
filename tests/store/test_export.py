import asyncio
import json
import re

import pytest

from tests.support.chat import Recorder, again, ask, texts_in
from tests.support.files import PNG
from tests.support.projects import here
from zeph_tui.base.errors import UserError
from zeph_tui.project.attachments import Prompt, attach
from zeph_tui.store.export import document as shapes


@pytest.fixture
def chat(start, server, home):
    (home / "a.png").write_bytes(PNG)
    (home / "a.txt").write_text("naïve \x9b 索引", "utf-8")
    chat = Recorder(start("claude-opus-5", system="Be brief.", choice="low"))

    async def talk():
        await ask(chat.session, Prompt("See @a.png @a.txt", attach("@a.png @a.txt", here()).files))
        await ask(chat.session, "Code?")
        server.will(text="```py\nx = 1", stop="length")
        await again(chat, "/retry high")
        chat.session.store.ask(lambda _: None)

    asyncio.run(talk())
    return chat


def test_markdown_is_the_branch_in_view(chat, run):
    text = run("export").out
    assert text.startswith("# See @a.png") and text.count("## You") == 2
    for part in (
        "Be brief.",
        "claude-opus-5 · high",
        "Attached: a.png",
        "1 turn on other branches",
    ):
        assert part in text
    assert "x = 1\n```\n\n*It was cut" in text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_json_comes_back_whole_on_another_machine(chat, run, server, home, monkeypatch, encoding):
    exported = run("export --format json").out
    (home / "chat.json").write_bytes(exported.replace("\n", "\r\n").encode(encoding))
    monkeypatch.setenv("XDG_DATA_HOME", str(home / "elsewhere"))
    assert run("import chat.json").out.strip() == chat.session.chat.record.id
    assert run("export --format json").out == exported
    assert run("-p more -c").status == 0
    assert "naïve \x9b 索引" in texts_in(server.body)[0] and server.body["system"] == "Be brief."
    assert server.body["messages"][0]["content"][0]["type"] == "image"


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace('"version": 2', '"version": "2"'),
        lambda text: text.replace('"version": 2', '"version": 2.0'),
        lambda text: re.sub(r'(?m)^ *"\w+":', lambda key: key[0].title(), text),
    ],
)
def test_an_export_that_another_tool_respelled(chat, run, change):
    exported = run("export --format json").out
    assert change(exported) != exported
    assert "already here" in run("import", stdin=change(exported).encode()).err


@pytest.mark.parametrize(("raw", "words"), [("{“a”: 1}", "quotation"), ('{"a":\xa01}', "no-break")])
def test_a_look_alike_is_named(run, raw, words):
    assert words in run("import", stdin=raw.encode()).err


def test_a_renamed_attribute_cannot_change_the_format():
    derived = {
        "Words": {"type"},
        "Call": {"type"},
        "Turn": {"warnings", "interjections", "checks"},
        "Chat": shapes.Chat.model_fields.keys() - {"turns"},
    }
    for kind, shape in shapes._SHAPES.items():
        unmatched = shape.model_fields.keys() - {*dir(kind), *kind.__annotations__}
        assert unmatched == derived.get(shape.__name__, set())


def test_an_import_never_overwrites(chat, run):
    exported = run("export --format json").out
    assert "already here" in run("import", stdin=exported.encode()).err
    changed = run("import -", stdin=exported.replace("Code?", "Other?").encode()).out.strip()
    assert "Other?" in run(f"export {changed}").out
    assert run(f"export {chat.session.chat.record.id} --format json").out == exported


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda d: d.update(format="other"), '"format"'),
        (lambda d: d.update(version=3), "Upgrade"),
        (lambda d: d.update(version=True), '"version" such as 1'),
        (lambda d: d.pop("version"), '"version" such as 1'),
        (lambda d: d["turns"][0].update(Text="other"), "turns.0.Text: text is set twice"),
        (lambda d: d["turns"][0].update(provider="\ud800"), "half of a character"),
        (lambda d: d.update(turns=[]), "turns"),
        (lambda d: d.update(effort="banana"), "effort"),
        (lambda d: d.update(updated="yesterday"), "updated"),
        (lambda d: d["turns"][1].update(parent=d["turns"][2]["id"]), "turns.1: its parent"),
        (lambda d: d["turns"][2].update(id=d["turns"][1]["id"]), "used twice"),
        (lambda d: d["turns"][0].update(stop="maybe"), "turns.0.stop"),
        (lambda d: d["turns"][0].pop("prompt"), "turns.0.prompt"),
        (lambda d: d["turns"][0]["attachments"][0].update(data="***"), "turns.0"),
    ],
)
def test_a_wrong_file_is_refused_whole(chat, run, home, monkeypatch, change, words):
    document = run("export --format json").json
    change(document)
    monkeypatch.setenv("XDG_DATA_HOME", str(home / "elsewhere"))
    result = run("import", stdin=json.dumps(document).encode())
    assert result.status == 2 and words in result.err and not (home / "elsewhere").exists()


@pytest.mark.parametrize(
    "raw", [b"", b"# Chat", b"[]", b"\xff\xfe\xfd", b"[" * 99_999], ids=range(5)
)
def test_what_is_no_export(run, raw):
    result = run("import", stdin=raw)
    assert result.status == 2 and "export --format json" in result.err


def test_an_import_cannot_name_an_address(chat, run, server, nowhere):
    document = run("export --format json").json | {
        "id": "x",
        "base_url": nowhere,
        "type": "anthropic",
    }
    run("import", stdin=json.dumps(document).encode())
    assert run("-p more --resume x --dry-run").json["url"].startswith(server.url)


def test_the_command_writes_a_new_file_each_time(chat, run, home):
    for line in ("/export", "/export", "/export JSON", "/export out.json"):
        assert "Exported to" in chat.run(line)
    stem = "see-a-png-a-txt"
    assert (home / f"{stem}-2.md").read_text("utf-8") == run("export").out
    assert (home / f"{stem}.json").read_text("utf-8") == run("export --format json").out
    for line, words in [
        ("/export out.json", "left alone"),
        ("/export no/where.md", "Cannot write"),
    ]:
        with pytest.raises(UserError, match=words):
            chat.run(line)
