import json
import sqlite3
from contextlib import closing

import pytest

from tests.support import listings
from tests.support.chat import Recorder, again, ask, effort_in, settled
from tests.support.server import failure
from zeph_tui.base.errors import UserError
from zeph_tui.base.questions import ClarifyingQuestion
from zeph_tui.chat.preview import next_request
from zeph_tui.config.files import chats_file
from zeph_tui.reasoning.levels import spoken
from zeph_tui.stats.chat_score import Attempt, chat_score
from zeph_tui.store.records import Effort, Trajectory, TurnRecord

EASY, MIDDLING = "thanks, have a good evening", "Write a function that parses ISO dates"
HARD = "Prove that a lock-free queue with hazard pointers is linearizable under relaxed memory"


@pytest.mark.parametrize(
    ("model", "sent"),
    [
        ("gpt-6-sol", ["low", "medium", "high"]),
        ("claude-haiku-4-5", [2000, 4000, 6000]),
        ("gpt-5.5-pro", ["medium", "medium", "high"]),
        ("deepseek-flash", ["low", "low", "high"]),
        ("qwen3.8-27b", ["low", "medium", "xhigh"]),
        ("qwen3-8b", ["off", "off", "on"]),
    ],
)
async def test_the_nearest_level_that_the_model_offers(start, server, model, sent):
    session = start(model, choice="auto")
    for prompt in (EASY, MIDDLING, HARD):
        previewed = next_request(session.chat, prompt).body
        turn = await ask(session, prompt)
        assert server.body == previewed and turn.effort.label == f"auto → {turn.effort.sent}"
    assert [effort_in(seen.body) for seen in server.received] == sent


@pytest.mark.parametrize("host", listings.MODELS)
async def test_on_every_host_the_level_shown_is_the_one_that_runs(
    at_host, start_bare, server, host
):
    at_host(host)
    session = await settled(
        start_bare("Qwen/Qwen3-8B" * (host == "vllm"), provider=host, choice="auto")
    )
    for prompt in (EASY, HARD):
        turn = await ask(session, prompt)
        assert server.received[-1].ran == turn.effort.sent == spoken(turn.selection.sent)


async def test_a_level_picked_by_hand_is_never_changed(start, server):
    chat = Recorder(start("gpt-6-sol", choice="auto"))
    await ask(chat.session, HARD, "low")
    chat.run("/effort off")
    await ask(chat.session, HARD)
    assert [effort_in(seen.body) for seen in server.received] == ["low", "off"]
    with pytest.raises(UserError, match="does not think"):
        start("gpt-4o", choice="auto")


@pytest.mark.parametrize(
    ("model", "tokens", "sent"),
    [
        ("claude-opus-5", 2000, "low"),
        ("claude-opus-5", 50_000, "high"),
        ("gpt-6-sol", 50_000, "low"),
    ],
)
async def test_it_steps_down_only_when_that_saves_more_than_the_cache(
    start, server, model, tokens, sent
):
    chat = Recorder(start(model, choice="auto"))
    first = await ask(chat.session, HARD)
    first.last_step.usage = type(first.usage)(tokens, 30, 20)
    await ask(chat.session, EASY)
    assert effort_in(server.body) == sent
    assert ("void a prompt cache" in chat.run("/why")) == (sent == "high")


async def test_a_refused_level_leaves_auto_with_the_others(start, server):
    chat = Recorder(start("gpt-6-sol", choice="auto"))
    server.will(failure(400, "No.", param="reasoning.effort"))
    await ask(chat.session, HARD)
    await again(chat)
    await ask(chat.session, HARD)
    assert [effort_in(seen.body) for seen in server.received] == ["high", "medium", "xhigh"]


async def test_retries_at_a_higher_level_lower_the_threshold_within_bounds(start):
    chat = Recorder(start("gpt-6-sol", choice="auto"))
    for _ in range(12):
        await ask(chat.session, MIDDLING)
        await again(chat, "/retry max")
    assert start().triager.thresholds.hard == pytest.approx(0.45)
    assert "High above | 0.45 | -0.25 learned" in chat.run("/why")
    chat.run("/why reset")
    assert start().triager.thresholds.hard == 0.7 and "learned" not in chat.run("/why")


async def test_a_private_chat_teaches_nothing(start, home):
    chat = Recorder(start("gpt-6-sol", choice="auto", no_save=True))
    await ask(chat.session, EASY)
    await again(chat, "/retry max")
    assert not (home / "data").exists()


async def test_the_log_and_a_mark_on_a_resumed_turn(start):
    first = start("gpt-6-sol", choice="low")
    await ask(first, HARD)
    first.runtime.close()
    chat = Recorder(start(continues=True))
    chat.run("/good")
    assert "not on auto" in chat.run("/why") and "Chat score | 0.71" in chat.run("/why")
    chat.session.runtime.close()
    with closing(sqlite3.connect(chats_file())) as database:
        columns = "vagueness_score, complexity_score, reasoning_effort, mark"
        ((vague, hard, *rest),) = database.execute(f"SELECT {columns} FROM trajectory")
    assert vague < 0.5 < 0.7 < hard and rest == ["low", "good"]


def turn(id, prompt, sent="low", mark="", outcome="", stop="end"):
    log = Trajectory(
        mark=mark, outcome=outcome, questions=(ClarifyingQuestion("?"),) * bool(outcome)
    )
    fields = {"created": "", "provider": "", "model": "", "effort": Effort(sent=sent)}
    return TurnRecord(id=id, prompt=prompt, stop=stop, triage=log, **fields)


@pytest.mark.parametrize(
    ("turns", "parts", "total"),
    [
        ([turn("1", "a")], (None, 0, None), None),
        ([turn("1", "a", stop="error"), turn("2", "a")], (None, 0, None), None),
        ([turn("1", "a", outcome="left")], (None, -0.5, None), None),
        ([turn("1", "a", mark="good", outcome="picked")], (1, 0.05, 0.05), 0.73),
        ([turn("1", "a", mark="bad", outcome="typed")], (0, 0, 0), 0),
        ([turn("1", "a"), turn("2", "a", "high", "good")], (0.5, 0, -0.1), 0.32),
    ],
)
def test_the_chat_score(turns, parts, total):
    score = chat_score(list(map(Attempt.of, turns)))
    assert tuple(score) == parts and score.total == pytest.approx(total)


def test_headless_reports_what_was_picked_and_what_was_sent(run):
    result = run("-m gpt-5.5 --reasoning-effort auto --json -p", HARD).json
    assert result["effort"] == {"picked": "auto", "sent": "high", "budget": None}
    assert run("export --format json").json["turns"][0]["triage"]["complexity_score"] > 0.7


def test_the_triage_subcommand(run, configure):
    result = run("triage add analytics").json
    assert (
        list(result) == ["vagueness", "complexity", "action", "effort"]
        and result["action"] == "ask"
    )
    history = [{"role": "user", "content": HARD}, {"role": "assistant", "content": "So…"}]
    lines = [json.dumps({"prompt": "go on", "history": history}), "", '{"prompt": ""}']
    out = run("triage --jsonl", stdin="\r\n".join(lines).encode("utf-8-sig")).out
    assert [(row["action"], row["effort"]) for row in map(json.loads, out.splitlines())] == [
        ("send", "high"),
        ("send", "medium"),
    ]
    configure("[triage]\nvagueness_threshold = 1")
    assert run("triage", stdin=b"add analytics").json["action"] == "send"


@pytest.mark.parametrize(
    "line", [b"{", b"[]", b'{"prompt": 1}', b'{"prompt": "", "history": [1]}', b"\xff"]
)
def test_a_bad_line_is_named(run, line):
    result = run("triage --jsonl", stdin=b'{"prompt": "hi"}\n' + line)
    assert result.status == 2 and "ine 2" in result.err and len(result.out.splitlines()) == 1
