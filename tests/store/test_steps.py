"""Turns of several steps, from the writer to the disk, the exports and back."""

import json
from contextlib import closing
from dataclasses import replace
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.files import PNG
from tests.support.history import answered, store_chat, with_tools
from tests.support.server import KEY
from zeph_tui.base.messages import (
    Attachment,
    SignedReply,
    Source,
    Text,
    Thinking,
    ToolCall,
    ToolResult,
)
from zeph_tui.config.files import chats_file
from zeph_tui.providers.events import Notice
from zeph_tui.store import history, loading
from zeph_tui.store.records import ChatRecord, Effort, StepRecord, UserMessage, new_id, stamp
from zeph_tui.store.saving import ChatWriter
from zeph_tui.store.store import Store


@pytest.fixture
def store():
    with closing(Store(chats_file())) as store:
        yield store


class Chat:
    def __init__(self, store, keys=()):
        self.store, self.keys, self.writer = store, keys, ChatWriter()
        self.record = ChatRecord(id=new_id(), created=stamp(), updated=stamp(), head="t")

    def save(self, turn):
        self.writer.note([turn])
        self.store.ask(lambda db: self.writer.write(db, self.record, self.keys), writes=True)
        self.writer.committed()

    def loaded(self):
        return self.store.ask(partial(loading.by_id, typed=self.record.id)).turns


def found(store, typed):
    return store.ask(partial(history.search, typed=typed, with_headless=True))


texts = st.text(max_size=6)
steps = st.builds(
    StepRecord,
    parts=st.lists(
        st.builds(Text, texts)
        | st.builds(Thinking, texts)
        | st.builds(ToolCall, texts, texts, texts),
        max_size=3,
    ).map(tuple),
    results=st.lists(st.builds(ToolResult, texts, texts, media=st.just(())), max_size=1).map(tuple),
    signed=st.none() | st.just(SignedReply(({"signature": "s"},), "digest")),
    effort=st.sampled_from([Effort(), Effort("auto", "high", None, "auto → high")]),
)
entries = steps | st.builds(Notice, texts) | st.builds(UserMessage, texts)


@given(st.lists(st.tuples(st.lists(entries, max_size=3), st.booleans()), min_size=1, max_size=4))
def test_whatever_was_saved_last_is_loaded(store, saves):
    chat, turn = Chat(store), answered("low", 1, 2, 0.5)
    for more, starts_over in saves:
        kept = () if starts_over else turn.entries
        turn = replace(turn, entries=(*kept, *more), stop="end" if starts_over else None)
        chat.save(turn)
        assert chat.loaded() == [turn]


def test_finished_steps_are_not_written_again(store):
    chat, turn = Chat(store), with_tools()
    done = replace(turn.steps[0], results=(ToolResult("c1", "x" * 20_000),))
    turn = replace(turn, entries=(done,) * 99, stop=None)
    chat.save(turn)
    log = store.file.with_name("chats.db-wal")
    before = log.stat().st_size
    for words in range(1, 6):
        growing = replace(turn, entries=(*turn.steps, StepRecord(parts=(Text("word " * words),))))
        chat.save(growing)
    assert 0 < log.stat().st_size - before < 5 * 60_000  # The finished steps are 2 MB.
    assert chat.loaded() == [growing]


def test_a_later_save_may_change_the_model_and_bring_files(store):
    chat, turn = Chat(store), answered("low", 1, 2, 0.5)
    files = [Attachment(name, "text/plain", name.encode()) for name in "ab"]
    chat.save(replace(turn, attachments=(files[0],)))
    chat.save(turn := replace(turn, provider="box", model="other", attachments=tuple(files)))
    assert chat.loaded() == [turn]


@pytest.mark.parametrize("stop", ["end", None])
def test_every_step_is_searched_even_after_a_crash(store, stop):
    chat, turn = Chat(store), with_tools(stop=stop)
    chat.save(replace(turn, entries=(), stop=None))
    chat.save(turn)
    store.ask(history.tidy, writes=True)
    for typed in ("Looking", "returns", "lib.py", "manual"):
        (listed,) = found(store, typed)
    assert store.ask(partial(history.preview, chat=listed, turns=1))[1][0][1] == turn.text


def test_a_key_is_in_no_field_of_any_step(store, run):
    said, call = f"a {KEY} b", ToolCall(KEY, KEY, json.dumps({"token": KEY}))
    file = Attachment(KEY, "text/plain", said.encode())
    step = StepRecord(
        parts=(Thinking(said), Text(said), call, Text(KEY[:15])),
        results=(ToolResult(KEY, said, media=(file,)),),
        sources=(Source(f"https://example.com/?key={KEY}", said),),
        signed=SignedReply(({"thinking": said},), "digest"),
    )
    turn = answered("low", 1, 2, 0.5, served_by=KEY, model=KEY, attachments=(file,))
    chat = Chat(store, [KEY])
    for stop in (None, "end"):
        chat.save(replace(turn, entries=(step, step), stop=stop))
    (loaded,) = chat.loaded()
    assert json.loads(loaded.steps[1].calls[0].arguments) == {"token": "[redacted]"}
    assert all(KEY[:12].encode() not in file.read_bytes() for file in store.file.parent.iterdir())
    store_chat(replace(turn, entries=(step,)), id="unredacted")
    assert KEY[:12] not in run("export unredacted").out + run("export unredacted --format json").out


def test_a_tools_picture_goes_with_its_chat_and_no_sooner(store):
    def pictures():
        return store.ask(lambda db: db.execute("SELECT count(*) FROM files").fetchone()[0])

    for chat in "ab":
        store_chat(with_tools(), id=chat)
    for chat, left in [("a", 1), ("b", 0)]:
        assert store.ask(partial(loading.by_id, typed=chat)).turns[0].steps[0].results[1].media
        store.ask(partial(history.set_deleted, chat=chat, deleted=True), writes=True)
        store.ask(partial(history.purge, chats=[chat]), writes=True)
        assert pictures() == left


def test_the_json_export_has_the_steps_and_the_whole(run, store, home, monkeypatch):
    store_chat(turn := with_tools())
    exported = run("export --format json")
    (item,) = exported.json["turns"]
    assert (item["text"], item["thinking"]) == ("Looking.\n\nIt returns 7.", "Read it.\n\nSo.")
    first = item["steps"][0]
    assert [part["type"] for part in first["parts"]] == ["thinking", "call", "text", "call"]
    result = {"call_id": "c1", "text": "return 7", "status": "ok", "media": []}
    assert first["results"][0] == result | {"gist": "", "diff": ""}
    assert "signature" not in exported.out
    monkeypatch.setenv("XDG_DATA_HOME", str(home / "elsewhere"))
    assert run("import", stdin=exported.out.encode()).status == 0
    with closing(Store(chats_file())) as other:
        (back,) = other.ask(partial(loading.latest, with_headless=True)).turns
    assert back == replace(turn, entries=tuple(replace(s, signed=None) for s in turn.steps))
    assert back.steps[0].results[1].media[0].data == PNG


def test_an_edit_of_the_text_alone_is_never_lost_in_silence(run):
    store_chat(answered("low", 1, 2, 0.5), with_tools())
    document = run("export --format json").json
    document["turns"][0]["text"] = "Edited."
    edited = run("import", stdin=json.dumps(document).encode()).out.strip()
    assert run(f"export {edited} --format json").json["turns"][0]["text"] == "Edited."
    document["turns"][1]["text"] = "Edited."
    result = run("import", stdin=json.dumps(document).encode())
    assert result.status == 2 and "turns.1: its text or thinking differs" in result.err


def test_the_markdown_export_has_the_steps_in_order(run):
    turn = with_tools()
    unanswered = StepRecord(parts=(ToolCall("c3", "run_shell", "{"),))
    store_chat(replace(turn, entries=(*turn.steps, unanswered)))
    text = run("export").out
    expected = ["Read it.", "read_file: ok", "lib.py", "return 7", "Looking.", "screenshot: denied"]
    expected += ["Attached: a.png", "It returns 7.", "run_shell: interrupted", "example.com/manual"]
    places = [text.index(words) for words in expected]
    assert places == sorted(places)


def test_stats_count_a_turn_of_steps_once(run):
    store_chat(with_tools())
    total = run("stats --json").json["total"]
    assert (total["turns"], total["cost_usd"], total["reasoning_tokens"]) == (1, 0.75, 30)
