"""Thinking that arrives inside the answer, with both tags or only the closing one."""

import json
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.chat import Recorder, ask, heard, texts_in
from tests.support.streams import chunk, sse
from zeph_tui.chat.events import StepRewritten
from zeph_tui.chat.step import Step
from zeph_tui.providers.filters.think_tags import ThinkTagSplitter
from zeph_tui.providers.transport import http

SPLIT = [
    ("plan</think>answer", "plan", "answer"),
    ("plan</think> answer", "plan", " answer"),
    ("So `x` is 4.\n</think>\n\nIt is </think>.", "So `x` is 4.", "It is </think>."),
    ("```\nx\n```\n</think>\n**Yes**", "```\nx\n```", "**Yes**"),
    ('Say "hi"</think>```\nhi\n```', 'Say "hi"', "```\nhi\n```"),
    ("Done. </think>\nYes", "Done.", "Yes"),
    ("They ask of `</think>`.\n</think>\nA tag.", "They ask of `</think>`.", "A tag."),
    ("想一想。</think>好", "想一想。", "好"),
    ("</think>\n\nanswer", "", "answer"),
    ("<think> plan </think>answer", " plan", "answer"),
    ("<think>a</think>b\n</think>\nc", "a", "b\n</think>\nc"),
]
WHOLE = [
    "The </think> tag ends it.",
    "End with </think>\nand go on.",
    "Done. </think> is the tag.",
    "Use `</think>` here, or ``a</think>b``.",
    'Split at "</think>" or **</think>** or (</think>).',
    "```xml\nplan\n</think>\nanswer\n```",
    "````\n```\n</think>\n````",
    "Like so\n\n    plan</think>answer",
    "It looks like <think>plan</think>answer",
    "The closing tag is:\n</think>\nThat is all.",
    "</think> closes the block.",
    "用</think>标签",
    "It is\n</think>",
    "a </thin",
    'output.split("a</think>\\n")[-1]',
    "It uses <code></think></code> to close.",
    "Strip it with s/.*</think>// first.",
    "R1 用</think> 表示结束。",
    "<think> is the tag.",
    "<think> and </think> are the tags.",
]
# Where the model is known to open the tag, little but a quotation counts as a mention.
ONCE_KNOWN = [
    ("So the answer is:\n</think>\n\n42", "So the answer is:", "42"),
    ("用户想要问候</think>你好", "用户想要问候", "你好"),
    ("They ask about <think> tags.\n</think>\nYes", "They ask about <think> tags.", "Yes"),
    ("```\nan open fence\n</think>\nYes", "```\nan open fence", "Yes"),
    ("The </think> tag, or `</think>`.", "", "The </think> tag, or `</think>`."),
]
CASES = [(False, *case) for case in [*SPLIT, *((whole, "", whole) for whole in WHOLE)]]
CASES += [(True, *case) for case in [*SPLIT, *ONCE_KNOWN]]


@pytest.fixture(autouse=True)
def word_by_word(monkeypatch):
    """Each word is shown before the next is read, as it is from a real model."""
    monkeypatch.setattr(http, "_CHUNKS_AHEAD", 1)


@pytest.mark.parametrize(("opened", "whole", "thinking", "answer"), CASES)
@settings(max_examples=15)
@given(cuts=st.lists(st.integers(0, 50)))
def test_any_split_sorts_the_same(whole, thinking, answer, opened, cuts):
    for pieces in (whole, [whole[a:b] for a, b in pairwise([0, *sorted(cuts), None])]):
        splitter, step = ThinkTagSplitter(opened=opened), Step(None)
        for event in [*(e for p in pieces for e in splitter.feed(p)), *splitter.flush(whole=True)]:
            step.apply(event)
        assert (step.thinking, step.text) == (thinking, answer)


async def with_rewrites(session):
    events = heard(session)
    turn = await ask(session)
    return turn, sum(isinstance(event, StepRewritten) for event in events)


@pytest.mark.parametrize("text", ["my plan</think>an answer", "<think>my plan</think>an answer"])
async def test_an_open_model_is_sorted_on_every_wire(on_wire, server, text):
    server.will(text=text, thinking="")
    session = on_wire(model="qwen3:8b" if on_wire.provider == "ollama" else "house-model")
    turn, rewrites = await with_rewrites(session)
    assert (turn.thinking, turn.text, rewrites) == (
        "my plan",
        "an answer",
        text[0] != "<",
    )
    await ask(session)
    assert on_wire.provider in ("openai", "gemini") or texts_in(server.body)[1] == "an answer"


async def test_a_tag_after_thinking_that_came_apart_is_text(on_wire, server):
    server.will(text="a</think>b")
    assert (await ask(on_wire())).text == "a</think>b"


def test_a_script_is_right_from_the_second_reply(run, server):
    def reply(flags="", model="r1", text="my plan</think>an answer"):
        server.will(text=text, thinking="")
        return run(f"-p hi --provider box -m {model} {flags}")

    first = reply()
    assert first.out == "my\nan answer\n" and "model's thinking" in first.err
    assert reply() == (0, "an answer\n", "")
    assert reply(text="No thinking.") == (0, "No thinking.\n", "")
    assert reply().out == "an answer\n"
    other = reply("--json", "r2")
    assert (other.json["thinking"], other.json["text"], other.err) == ("my plan", "an answer", "")


@pytest.mark.parametrize("how", ["command", "no tags", "own field"])
async def test_what_was_remembered_does_not_outlive_its_cause(start, server, how):
    session = start("r1", provider="box")
    server.will(text="a</think>b", thinking="")
    await ask(session)
    if how == "command":
        Recorder(session).run("/model forget")
    for _ in range(3 * (how == "no tags")):
        server.will(thinking="")
        assert (await with_rewrites(session))[1] == 1
    server.will(thinking="Hm." * (how == "own field"))
    turn, rewrites = await with_rewrites(session)
    assert (turn.text, rewrites) == ("The answer.", 0)


async def test_thinking_that_is_cut_before_its_tag_stays_thinking(start, server):
    session = start("r1", provider="box")
    for text, stop in (("a</think>b", "end"), ("so far", "length")):
        server.will(text=text, thinking="", stop=stop)
        turn = await ask(session)
    assert turn.thinking == "so far" and "Thinking used up" in turn.problem


async def test_a_secret_is_restored_across_the_change(start, configure, server):
    configure(box="mask_secrets = true")
    secret = "ghp_" + "a1B2" * 9
    server.will(chunks=sse(chunk(content="use [SEC"), chunk("stop", content="RET_1]\n</think>ok")))
    turn = await ask(start("r1", provider="box"), f"use {secret}")
    assert (turn.thinking, turn.text) == (f"use {secret}", "ok")
    assert secret not in json.dumps(server.body)


@pytest.mark.parametrize(("model", "prompt"), [("gpt-4o-mini", "hi"), ("r1", "What is </think>?")])
def test_no_guess_is_made_where_a_mention_is_likelier(run, server, model, prompt):
    server.will(text="A template\n</think>\nEnds", thinking="")
    result = run(f"--provider box -m {model} --json -p", prompt).json
    assert result["text"] == "A template\n</think>\nEnds"
