import json

import pytest

from tests.support.chat import ask, begin, effort_in, ended, texts_in
from tests.support.server import failure
from tests.support.streams import chunk, sse
from zeph_tui.base.errors import ProviderError, UserError
from zeph_tui.chat.context.window import fill_of
from zeph_tui.chat.preview import next_request
from zeph_tui.providers.errors.causes import is_overflow


def fill(session):
    return fill_of(session.turns, session.selection, "")


async def compact(session, focus=""):
    session.compact(focus)
    session.queue.clear()  # A prompt that did not fit is left for the test to send again.
    return await ended(session)


async def test_the_servers_count_is_used_and_an_estimate_is_marked(start, configure, server):
    configure(openai="context = 1000")
    session = start("gpt-5.5")
    await ask(session)
    assert (fill(session).tokens, fill(session).in_words()) == (12 + 30 - 20, "2% of 1k")
    begin(session, "x" * 2000)
    assert fill(session).in_words() == "~52% of 1k"


async def test_the_window_is_the_one_that_the_server_really_has(start):
    session = start("qwen3:8b", provider="ollama")
    await ask(session)
    assert fill(session).in_words() == "<1% of 33k"
    session = start("mystery", provider="box")
    await ask(session)
    assert fill(session).in_words() == "22 tokens"


@pytest.mark.parametrize(
    "said",
    [
        "prompt is too long: 210000 tokens > 200000 maximum",
        "Your input exceeds the context window of this model.",
        "This model's maximum context length is 8192 tokens.",
        "The input token count (1200000) exceeds the maximum number of tokens allowed",
        "the input length exceeds the context length",
        "request (3011 tokens) exceeds the available context size (2048 tokens)",
        "This model's maximum prompt length is 131072",
    ],
)
def test_each_servers_overflow(said):
    assert is_overflow(ProviderError("", status=400, said=said))
    assert not is_overflow(ProviderError("", status=429, said=said))
    assert not is_overflow(ProviderError("", status=400, said="max_tokens is too large"))


async def test_a_summary_stands_in_and_the_stored_chat_stays_whole(start, server):
    session = start("claude-opus-5", choice="max")
    for prompt in ("first", "second"):
        await ask(session, prompt)
    server.will(text="The gist.")
    await compact(session, "the numbers")
    (question,) = texts_in(server.body)
    assert all(word in question for word in ("first", "second", "the numbers"))
    assert effort_in(server.body) == "off" == session.turns[-1].effort.sent
    with pytest.raises(UserError, match="nothing to summarize"):
        session.compact()
    await ask(session, "third")
    session.runtime.close()

    resumed = start(continues=True)
    assert (await ask(resumed, "fourth")).stop == "end" and effort_in(server.body) == "max"
    opening, _, last = texts_in(server.body)
    assert "The gist." in opening and opening.endswith("third") and "first" not in opening
    assert (last, len(resumed.turns)) == ("fourth", 5) and '"signature"' in json.dumps(server.body)


async def test_a_chat_that_does_not_fit_is_summarized_in_pieces(start, configure, server):
    configure(box="models.mystery = { input_usd = 0, output_usd = 1e6 }")
    session = start("mystery", provider="box")
    words = [f"<{n}>" for n in range(1200)]
    for n in range(0, 1200, 200):
        await ask(session, " ".join(words[n : n + 200]))
    server.window = 2500
    assert (await ask(session, "more")).overflowed
    del server.received[:]
    summary = await compact(session)
    assert summary.is_summary and "more" not in [turn.prompt for turn in session.turns]
    read = [
        texts_in(seen.body)[0] for seen in server.received if len(json.dumps(seen.body)) <= 2500
    ]
    pieces = (text.partition("\n")[2].rpartition("\n</conversation>")[0] for text in read)
    joined = "".join(p.removeprefix("Summary of the start: The answer.\n\n") for p in pieces)
    assert all(word in joined for word in words)
    assert summary.cost.usd == 30 * len(read)
    assert (await ask(session, "more")).stop == "end"


async def test_a_summary_that_failed_changes_nothing(start, server):
    session = start("gpt-5.5")
    await ask(session, "first")
    server.will(text="Half a", drop_after="Half")
    await compact(session)
    await ask(session, "second")
    assert texts_in(server.body) == ["first", "The answer.", "second"]


def counted(finish, prompt_tokens, completion_tokens):
    usage = {"prompt_tokens": prompt_tokens, "completion_tokens": completion_tokens}
    return sse(chunk(finish, content="a") | {"usage": usage})


async def test_a_server_that_fills_up_or_cuts_without_an_error(start, configure, server):
    configure(box="context = 100")
    server.will(chunks=counted("length", 90, 10))
    assert "context window is full" in (await ask(start("m", provider="box"))).problem
    server.will(chunks=counted("stop", 96, 1))
    assert "dropped a part" in (await ask(start("m", provider="box"), "word " * 900)).warnings[0]


@pytest.mark.parametrize(
    ("host", "field"),
    [
        ("ollama", {"truncate": False, "shift": False}),
        ("lmstudio", {"truncation": "disabled"}),
        ("openrouter", {"plugins": [{"id": "context-compression", "enabled": False}]}),
        ("anthropic", {"cache_control": {"type": "ephemeral"}}),
    ],
)
def test_what_each_host_is_told_about_the_context(start_bare, host, field):
    body = next_request(start_bare("m", provider=host), "hi").body
    assert {name: body[name] for name in field} == field


def test_headless_names_the_way_out(run, start, server):
    chat = run("-p one --json").json["chat"]
    server.will(failure(400, "x", code="context_length_exceeded"))
    result = run("-p two -c")
    assert result.status == 1 and f"--resume {chat}, and use /compact" in result.err
    assert start(resume=chat).turns[-1].overflowed


async def test_masking_holds_through_a_summary(start, configure, server):
    configure(box="mask_secrets = true\ncontext = 300")
    session = start("m", provider="box")
    lines = "\n".join(f"{n}abcdefghijklmnopqrstuvwxyz" for n in range(30))
    key = f"-----BEGIN PRIVATE KEY-----\n{lines}\n-----END PRIVATE KEY-----"
    await ask(session, f"PASSWORD=hunter2hunter2 {key} " + "and so on " * 90)
    for _ in range(5):
        server.will(text="It is [SECRET_1].")
    assert (await compact(session)).text == "It is hunter2hunter2."
    await ask(session)
    sent = json.dumps([seen.body for seen in server.received])
    assert len(server.received) > 3 and "hunter2" not in sent and "abcdefgh" not in sent
