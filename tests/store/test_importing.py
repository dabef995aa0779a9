"""The data exports of ChatGPT and Claude."""

import base64
import io
import json
import os
import random
import zipfile
from contextlib import closing, suppress
from functools import partial

import pytest

from tests.support.chat import ON_EACH_WIRE, texts_in
from tests.support.exports import branched, from_chatgpt, node, poem, short, with_python
from tests.support.history import answered, store_chat, with_tools
from tests.support.server import KEY
from zeph_tui.base.errors import UserError
from zeph_tui.config.files import chats_file
from zeph_tui.store import history, loading
from zeph_tui.store.export import exported
from zeph_tui.store.importer import json_stream, reader
from zeph_tui.store.importer.chat_file import chat_from
from zeph_tui.store.importer.merge import add_chat, merge_chats
from zeph_tui.store.store import Store


def zipped(**files):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as writer:
        for name, content in files.items():
            writer.writestr(name, json.dumps(content))
    return archive.getvalue()


@pytest.fixture
def bring(run, home):
    def bring(content):
        raw = content if isinstance(content, bytes) else json.dumps(content).encode()
        (home / "export").write_bytes(raw)
        return run("import export")

    return bring


def chats_in(raw):
    with reader.open_stream(io.BufferedReader(io.BytesIO(raw)), "export") as export:
        return list(export.chats())


def tree(chat):
    """Return each turn's prompt and answer, with the answer that it follows."""
    texts = {turn["id"]: turn["text"] for turn in chat["turns"]}
    return [(texts.get(turn["parent"]), turn["prompt"], turn["text"]) for turn in chat["turns"]]


def test_chatgpts_branches_dates_and_thinking(bring, run):
    result = bring([branched()])
    assert result.status == 0 and "Imported 1 chat with 4 turns" in result.err
    chat = run(f"export {result.out} --format json").json
    assert tree(chat) == [
        (None, "Why tides? 🌊", "The Moon."),
        ("The Moon.", "How high?", "A metre."),
        ("The Moon.", "How often?", "Twice a day."),
        (None, "Why tides? 🌊", "Gravity."),
    ]
    first = chat["turns"][0]
    assert (chat["title"], chat["head"]) == ("Chat tides", chat["turns"][1]["id"])
    assert chat["created"] == "2025-06-15T15:06:40.000000+00:00"
    assert first["created"] == "2025-06-15T15:06:41.250000+00:00"
    assert (first["thinking"], first["model"], chat["model"]) == ("Tides\n\nMoon.", "o3", "gpt-5")
    assert first["steps"][0]["sources"] == [{"url": "https://example.com/tides", "title": "Tides"}]


def test_chatgpts_tools_and_pictures(bring, run):
    bring([with_python()])
    (turn,) = run("export --format json").json["turns"]
    ((call,), (result,)) = (turn["steps"][0][name] for name in ("parts", "results"))
    assert (call["name"], call["arguments"], result["text"]) == ("python", '{"input": "2+3"}', "5")
    assert (turn["prompt"], turn["text"]) == ("Sum this.", "It is 5.")
    assert turn["warnings"] == ["Not imported: an image."]


def test_claudes_branches_thinking_and_files(bring, run):
    bring([poem()])
    chat = run("export --format json").json
    answer = "Here.\n\nDone."
    assert tree(chat) == [
        (None, "A haiku", answer),
        (answer, "Longer", "First try."),
        (answer, "Longer", "Second try."),
    ]
    first = chat["turns"][0]
    assert (first["thinking"], chat["head"]) == ("Five, seven, five.", chat["turns"][2]["id"])
    assert base64.b64decode(first["attachments"][0]["data"]).decode() == "Autumn, café"
    assert first["warnings"] == ["Not imported: a.png."] and "Red leaves" in run("export").out


def test_an_older_claude_export_is_one_line_of_turns(bring, run):
    texts = ["One", "1", "Two", "Three", "3"]
    senders = ["human", "assistant", "human", "human", "assistant"]
    messages = [{"uuid": t, "text": t, "sender": s} for t, s in zip(texts, senders, strict=True)]
    bring([poem() | {"chat_messages": messages}])
    turns = tree(run("export --format json").json)
    assert turns == [(None, "One", "1"), ("1", "Two", ""), ("", "Three", "3")]


@pytest.mark.parametrize(("provider", "model"), ON_EACH_WIRE)
@pytest.mark.parametrize("conversation", [poem, with_python])
def test_an_imported_chat_goes_on(bring, run, server, conversation, provider, model):
    chat = bring([conversation()]).out
    result = run(f"-p More --resume {chat} --provider {provider} -m {model}")
    assert result.status == 0, result.err
    assert any(answer in json.dumps(server.body) for answer in ("Second try.", "It is 5."))


def test_it_goes_on_with_the_usual_model(bring, run, server, configure):
    configure('default_provider = "openai"', openai='model = "gpt-5.5"')
    bring([branched()])
    assert run("-p More -c").status == 0 and server.body["model"] == "gpt-5.5"
    assert texts_in(server.body) == ["Why tides? 🌊", "The Moon.", "How high?", "A metre.", "More"]


def test_importing_again_adds_only_what_is_new(bring, run):
    chat = bring([branched(), short("other")]).out.split()
    before = [run(f"export {id} --format json").out for id in chat]
    again = bring([short("other"), branched()])
    assert (again.status, again.out) == (0, "") and "2 already here" in again.err
    assert [run(f"export {id} --format json").out for id in chat] == before

    more = node("u4", "a4", "user", "Why twice?", at=10), node("a5", "u4", "assistant", "Bulges.")
    later = bring([branched(*more), short("other"), short("third")])
    assert "Imported 1 chat with 1 turn. Added 1 turn to 1 chat." in later.err
    grown = run("export --format json").json
    assert tree(grown)[4:] == [("Twice a day.", "Why twice?", "Bulges.")]
    assert grown["head"] == grown["turns"][4]["id"]


def test_a_chat_that_went_on_here_keeps_its_place(bring, run):
    bring([branched()])
    run("-p Mine -c --provider openai -m gpt-5.5")
    bring([branched(node("u4", "a4", "user", "Theirs"))])
    assert "Mine" in run("export").out and len(run("export --format json").json["turns"]) == 6


def test_a_search_finds_the_newest_first_whatever_the_order_of_the_export(bring):
    store_chat(answered("low", 1, 2, 0.5, prompt="Hello"), id="mine")
    ages = random.Random(1).sample(range(30), 30)
    bring([short(str(n), f"Hello {'x' * 99_000}", at=n * 1000) for n in ages])
    with closing(Store(chats_file())) as store:
        found = store.ask(partial(history.search, typed="hello", with_headless=True, limit=3))
        assert [chat.title for chat in found] == ["Hello", "Chat 29", "Chat 28"]
        assert store.ask(partial(history.preview, chat=found[1], turns=1))[1][0][1] == "Hi."


def test_a_zip_of_several_files_and_its_folder(bring, run, home):
    files = {f"data/conversations-00{n}.json": [short(str(n))] for n in range(2)}
    archive = zipped(**files, **{"user.json": {}, "shared_conversations.json": [{"id": 1}]})
    assert "Imported 2 chats" in bring(archive).err
    with zipfile.ZipFile(home / "export") as unpacked:
        unpacked.extractall(home)
    assert "2 already here" in run("import data").err


@pytest.mark.parametrize(
    "write",
    [
        lambda items: json.dumps(items, indent=2, ensure_ascii=False).encode("utf-8-sig"),
        lambda items: json.dumps(items, indent=2).replace("\n", "\r\n").encode("utf-16"),
        lambda items: json.dumps(items[0]).encode(),
        lambda items: json.dumps({"conversations": items}).encode(),
        lambda items: b" " * 5000 + json.dumps(items).encode(),
    ],
)
def test_as_other_tools_save_it(write):
    assert chats_in(write([branched()])) == chats_in(json.dumps([branched()]).encode())


@pytest.mark.parametrize("size", [1, 2, 3, 5, 7])
def test_escapes_are_read_wherever_a_read_ends(size):
    raw = json.dumps([["🌊\ud83d", "\ude00 é\ud83d\u00e9", "\\ud83d", 1.5], {"a": {}}]).encode()
    stream = io.BytesIO(raw[4:])
    items = json_stream.items_in(raw[:4], lambda _: stream.read(size))
    assert list(items) == [["🌊\ufffd", "\ufffd é\ufffdé", "\\ud83d", 1.5], {"a": {}}]


def test_one_bad_conversation_is_named_and_the_rest_come(bring):
    circle = from_chatgpt("loop", node("u", "a", "user", "?"), node("a", "u", "assistant", "!"))
    result = bring([short("a"), circle, 7, {"mapping": {}}, short("b")])
    assert result.status == 3 and len(result.out.split()) == 2
    assert "conversation 2 of export (Chat loop)" in result.err
    assert "1 empty, 2 unreadable" in result.err


GOOD = json.dumps([short("a"), short("b")]).encode()
REFUSED = {
    "is cut short, after 1 conversation": GOOD[:-20],
    "is not valid JSON": GOOD.replace(b'"Chat b"', b"Chat b"),
    "another encoding": GOOD.replace(b"Chat b", b"Caf\xe9"),
    "not a list of conversations": b"[" + b"{}," * 99_999,
    "holds no conversations": b'[{"uuid": "a project"}]',
    "nested too deeply": b"[" * 99_999,
    "unfinished zip": zipped(**{"conversations.json": [short("a")]})[:-30],
    "no conversations.json": zipped(**{"user.json": {}}),
    "holds other zips": zipped(**{"conversations.zip": {}}),
}


@pytest.mark.parametrize("words", REFUSED)
def test_a_file_that_cannot_be_read_to_its_end_adds_nothing(bring, words):
    result = bring(REFUSED[words])
    assert result.status == 2 and words in result.err and not chats_file().exists()


@pytest.mark.parametrize(
    ("module", "limit", "content"),
    [
        (reader, "MAX_EXPORT_BYTES", zipped(**{"conversations.json": [short("a", "x" * 9999)]})),
        (reader, "MAX_CHAT_BYTES", short("a", "x" * 9999)),
        (json_stream, "MAX_ITEM_BYTES", [short("a", "x" * 9999)]),
        (json_stream, "MAX_VALUES", [{"mapping": [[]] * 99_999}]),
        (json_stream, "MAX_VALUES", {"format": "zeph-tui-chat", "turns": [[]] * 9999}),
    ],
    ids=range(5),
)
def test_past_a_limit(bring, monkeypatch, module, limit, content):
    monkeypatch.setattr(module, limit, 5000)
    result = bring(content)
    assert result.status == 2 and ("limit of 5 kB" in result.err or "more than" in result.err)


def test_commas_in_a_text_are_no_values(bring, monkeypatch):
    monkeypatch.setattr(json_stream, "MAX_VALUES", 5000)
    assert bring(short("a", "1,[{" * 9999)).status == 0


def test_a_key_in_an_old_chat_is_not_stored(bring):
    bring([short("a", f"Why does {KEY} fail?") | {"title": f"{'x' * 50} {KEY} and so on"}])
    assert KEY[:12].encode() not in chats_file().read_bytes()


ODD = [None, True, -1, 1e300, 10**30, "", "u1", "\ud800", "\0", "0001-01-01", [], [[]], {}, [{}]]


def mutated(value, chance):
    if chance.random() < 0.015:
        return chance.choice(ODD)
    if isinstance(value, dict):
        return {k: mutated(v, chance) for k, v in value.items() if chance.random() > 0.01}
    if isinstance(value, list):
        return [mutated(v, chance) for v in value for _ in range(1 + (chance.random() < 0.03))]
    return value


def damaged(raw, chance):
    start = chance.randrange(len(raw))
    return raw[:start] + chance.randbytes(chance.randrange(3)) + raw[start + chance.randrange(3) :]


def fuzz(seed, rounds, store):
    """Each input is refused with a message, or is stored, exported and read back whole."""
    own = json.loads(exported(store.ask(partial(loading.by_id, typed="own")), "json", ()))
    chance, stored = random.Random(seed), 0
    for _ in range(rounds):
        content = mutated(chance.choice([own, [branched()], [with_python()], [poem()]]), chance)
        raw = json.dumps(content).encode()
        if chance.random() < 0.2:
            raw = damaged(chance.choice([raw, zipped(**{"conversations.json": content})]), chance)
        chats = []
        with suppress(UserError):
            chats = chats_in(raw)
        for chat in chats:
            store.ask(partial(merge_chats, chats=[chat], keys=()), writes=True)
            added = store.ask(partial(add_chat, chat=chat, keys=()), writes=True)
            back = store.ask(partial(loading.by_id, typed=added.chat))
            document = exported(back, "json", ())
            assert exported(chat_from(json.loads(document), "again"), "json", ()) == document
            assert len(back.turns) == len(chat.turns) and exported(back, "md", ()).encode()
            stored += 1
    return stored


def test_fuzzed_exports(run):
    rounds = int(os.environ.get("ZEPH_FUZZ_RUNS", "300"))
    store_chat(with_tools(), id="own")
    with closing(Store(chats_file())) as store:
        assert fuzz(seed=1, rounds=rounds, store=store) > rounds / 3
    assert run("stats").status == 0
