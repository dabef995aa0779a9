"""What auto learns from a user's own work, and how it forgets."""

import asyncio
import json
from functools import partial

import pytest

from tests.support.chat import Recorder, again, ask, effort_in, new_chat
from tests.support.server import KEY, failure
from zeph_tui.base.messages import PLAIN_TEXT, Attachment
from zeph_tui.chat.comparison import Lane
from zeph_tui.chat.session import Session
from zeph_tui.chat.triage.clarification import ready_questions
from zeph_tui.config.files import chats_file
from zeph_tui.project.attachments import Prompt
from zeph_tui.store import examples, history
from zeph_tui.triage.glossary import LANGUAGES

ROUTINE = "Name the ledger account for a refund of shipping costs to a customer"
ALIKE = "Name the ledger account for a refund of packaging costs to a customer"
HARD = "Prove that a lock-free queue with hazard pointers is linearizable under relaxed memory"
HARD_TOO = "Prove that a lock-free stack with hazard pointers is linearizable under relaxed memory"
UNLIKE = "What is the longest river in Africa?"


@pytest.fixture
def chat(start):
    return Recorder(start("gpt-6-sol", choice="auto", clarify=False))


async def level_for(chat, prompt):
    """Send a prompt in a new chat, and return the level that auto gave it."""
    return (await ask(new_chat(chat.session), prompt)).effort.sent


def stored(chat):
    return chat.session.store.ask(examples.load)


async def compare(chat, keep, *levels):
    chat.session.compare([Lane(level) for level in levels])
    comparison = chat.session.comparison
    while not comparison.turns or comparison.is_streaming:  # noqa: ASYNC110
        await asyncio.sleep(0.01)
    comparison.keep(comparison.turns[levels.index(keep)])


async def teach(chat, way):
    await ask(chat.session, ROUTINE, "low")
    if way == "retry":
        await again(chat, "/retry high")
    elif way == "comparison":
        await compare(chat, "high", "low", "high")
    else:
        chat.run("/bad")


@pytest.mark.parametrize("way", ["retry", "comparison", "mark"])
async def test_prompts_like_an_example_move_and_why_names_it(chat, start, way):
    assert await level_for(chat, ALIKE) != "high"
    await teach(chat, way)
    assert len(stored(chat)) == 1
    later = Recorder(start("gpt-6-sol", choice="auto", clarify=False))
    assert (await ask(later.session, ALIKE)).triage.complexity_score > 0.7
    assert f"more thinking helped (your {way})" in later.run("/why")
    assert ROUTINE[:40] in later.run("/why") and await level_for(later, UNLIKE) == "low"
    assert "Forgot 1 example" in later.run("/why reset") and ROUTINE[:40] not in later.run("/why")
    assert await level_for(chat, ALIKE) != "high"


async def test_a_weaker_winner_moves_them_down(chat):
    assert (await ask(chat.session, HARD)).effort.sent == "high"
    await compare(chat, "low", "low", "high")
    assert await level_for(chat, HARD_TOO) != "high"


async def test_the_last_retry_and_the_last_mark_stand(chat):
    await teach(chat, "retry")
    await again(chat, "/retry low")
    chat.run("/bad")
    chat.run("/good")
    assert [(row.source, row.gain < 0) for row in stored(chat)] == [("retry", True), ("mark", True)]
    chat.run("/good")
    assert [row.source for row in stored(chat)] == ["retry"]


async def test_what_says_nothing_of_the_effort_teaches_nothing(chat, server):
    server.will(failure(500, "Down."))
    await ask(chat.session, ROUTINE, "low")
    await again(chat, "/retry high")  # After a failure.
    await again(chat, "/retry high")  # At the same level.
    chat.run("/bad")  # More thinking was not to be had.
    assert not stored(chat)


async def test_a_follow_up_teaches_of_its_task(chat):
    await ask(chat.session, ROUTINE, "low")
    await ask(chat.session, "go on", "low")
    await again(chat, "/retry high")
    assert stored(chat)[0].excerpt.startswith("Name the ledger")


async def test_deleting_a_chat_forgets_its_examples(chat):
    await teach(chat, "retry")
    store, its_id = chat.session.store, chat.session.chat.record.id
    for deleted in (True, False, True):
        store.ask(partial(history.set_deleted, chat=its_id, deleted=deleted), writes=True)
        assert (await level_for(chat, ALIKE) == "high") != deleted
    store.ask(partial(history.purge, chats=[its_id]), writes=True)
    chat.session.runtime.close()
    assert b"shipping" not in chats_file().read_bytes()


@pytest.mark.parametrize("way", ["retry", "comparison", "mark"])
async def test_a_private_chat_teaches_nothing(chat, way):
    runtime = chat.session.runtime
    await teach(Recorder(Session.new(runtime, chat.session.selection, private=True)), way)
    assert not stored(chat) and await level_for(chat, ALIKE) != "high"


async def test_a_key_is_no_part_of_an_example(chat):
    await ask(chat.session, f"{KEY} is refused", "low")
    chat.run("/bad")
    assert stored(chat)[0].excerpt == "[redacted] is refused"


async def test_an_attached_file_counts_as_a_piped_one(chat, server):
    file = Attachment("task.txt", PLAIN_TEXT, f"{HARD}\n".encode())
    piped = await ask(new_chat(chat.session), f"Do this\n\n{HARD}")
    attached = await ask(chat.session, Prompt("Do this @task.txt", (file,)))
    assert attached.triage.complexity_score == piped.triage.complexity_score
    await ask(chat.session, "go on")
    assert [effort_in(seen.body) for seen in server.received] == ["high"] * 3


def outcomes(home, *rows):
    lines = ({"prompt": p, "cheap": {"score": a}, "dear": {"score": b}} for p, a, b in rows)
    (home / "o.jsonl").write_text("\n".join(map(json.dumps, lines)))
    return "triage --learn o.jsonl"


def test_learning_from_a_file(run, home):
    before = run("triage", UNLIKE).json
    command = outcomes(home, (ROUTINE, 0, 1), *[(HARD, 1, 1)] * 3)
    assert "4 outcomes" in run(command).out
    learned = [run("triage", prompt).json for prompt in (ALIKE, HARD_TOO, UNLIKE)]
    assert learned[0]["effort"] == "high" != learned[1]["effort"] and learned[2] == before
    run(command)
    assert run("triage", ALIKE).json == learned[0]
    for flags in ("--dry-run", "--json"):
        result = run(f"-m gpt-5.5 --effort auto {flags} -p", ALIKE).json
        assert (
            result["effort"]["sent"] if "effort" in result else effort_in(result["body"])
        ) == "high"


def test_only_the_latest_examples_are_kept(run, home, monkeypatch):
    monkeypatch.setattr(examples, "MAX_EXAMPLES", 2)
    run(outcomes(home, (ROUTINE, 0, 1)))
    run(outcomes(home, (HARD, 1, 1), (UNLIKE, 1, 1)))
    assert run("triage", ALIKE).json["effort"] != "high"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("{", "Line 2 of o.jsonl is not valid JSON"),
        ("[]", "has no prompt"),
        ('{"prompt": "a", "dear": {"score": 1}}', "needs a cheap score"),
        ('{"prompt": "a", "cheap": {"score": 0}, "dear": {"score": NaN}}', "needs a dear score"),
        ('{"prompt": "a", "cheap": {"score": 0}, "dear": {"score": 90}}', "from 0 to 1"),
    ],
)
def test_a_bad_file_teaches_nothing(run, home, line, cause):
    command = outcomes(home, (ROUTINE, 0, 1))
    with (home / "o.jsonl").open("a") as file:
        file.write(f"\n{line}")
    result = run(command)
    assert result.status == 2 and cause in result.err and not chats_file().exists()


@pytest.mark.parametrize(
    ("prompt", "asked"),
    [
        ("make it better", ["What does this refer", "Better in what way"]),
        ("make it faster", ["What does this refer"]),
        ("fix the export", ["What goes wrong", "What is it for"]),
        ("the python export crashes", ["What else"]),
        ("add analytics", ["What is it for", "What do you want back"]),
        ("plan the django migration", ["What else"]),
        ("arregla la exportación", ["¿Qué es lo que falla", "¿Para qué es"]),
        ("Mach das schneller", ["Wofür ist es"]),
        ("添加登录功能", ["这是用在哪里的", "你希望得到什么"]),
    ],
)
def test_ready_questions_are_in_the_prompts_language_and_skip_what_it_says(prompt, asked):
    questions = ready_questions(prompt, (), ())
    assert [q.text[: len(start)] for q, start in zip(questions, asked, strict=True)] == asked


def test_each_language_that_is_read_has_every_question():
    from zeph_tui.chat.triage.clarification import _by_language

    shapes = {
        language: {name: len(lines) for name, lines in phrases.items()}
        for language, phrases in _by_language().items()
    }
    assert shapes == dict.fromkeys(("en", *LANGUAGES), shapes["en"])
