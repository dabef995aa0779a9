"""No refusal of a chat's history ends that chat, and images are fitted so that few are refused."""

import io
import json
import random
import threading

import pytest
from PIL import Image

from tests.support.chat import ON_EACH_WIRE, Recorder, ask, effort_in, texts_in
from tests.support.files import PDF, PNG
from tests.support.media_rules import files_in, images_in
from tests.support.server import Reply, failure
from tests.support.streams import sse
from zeph_tui.base.messages import Attachment, Message, Text, media_type_of
from zeph_tui.providers import images

DAMAGED = PNG[:8] + b"damaged"
SIGNING = [ON_EACH_WIRE[n] for n in (0, 1, 3)]
CLAUDE = "claude-opus-4-6"


def picture(size, kind="PNG", *, noisy=False):
    image = Image.new("RGB", size, "teal")
    if noisy:
        image.frombytes(random.Random(0).randbytes(size[0] * size[1] * 3))
    image.save(saved := io.BytesIO(), kind, compress_level=0 if noisy else 1)
    return saved.getvalue()


def signatures_in(body):
    sent = json.dumps(body)
    return sum(sent.count(f'{name}":') for name in ("ignature", "encrypted_content"))


@pytest.fixture
def reads(configure, start, server, home):
    """Open a chat, in which `await session.read(NAME, DATA)` has the model read that file."""

    def reads(provider, model, **flags):
        configure(**{provider: f'[providers.{provider}.models."{model}"]\nimages = true'})
        session = start(model, provider=provider, tools=["read"], **flags)

        async def read(name, data):
            (home / name).write_bytes(data)
            server.will(calls=[("read_file", {"path": name})])
            return await ask(session)

        session.read = read
        return session

    return reads


@pytest.mark.parametrize(("provider", "model"), ON_EACH_WIRE)
async def test_a_refused_image_becomes_a_note_for_good(
    reads, server, quick_retries, provider, model
):
    session = reads(provider, model)
    await session.read("good.png", picture((9, 9)))
    turn = await session.read("bad.png", DAMAGED)
    assert (turn.stop, len(server.refusals)) == ("end", 1)
    assert [w for w in turn.warnings if "refused the latest images" in w]
    await session.read("later.png", picture((7, 7)))
    session.runtime.close()

    turn = await ask(reads(provider, model, continues=True))
    assert (turn.stop, turn.warnings, len(server.refusals)) == ("end", [], 1)
    assert [size for _, size in images_in(server.body)] == [(9, 9), (7, 7)]
    assert "bad.png is left out, since the server refused it" in json.dumps(server.body)


async def test_a_refused_pdf_leaves_the_images_alone(reads, server):
    session = reads("anthropic", CLAUDE)
    await session.read("good.png", picture((9, 9)))
    turn = await session.read("locked.pdf", PDF + b"/Encrypt")
    assert turn.stop == "end" and "refused the latest PDFs" in turn.warnings[0]
    assert len(list(files_in(server.body))) == len(images_in(server.body)) == 1


@pytest.mark.parametrize(
    "refusal",
    [
        failure(413, "Request exceeds the maximum allowed number of bytes."),
        failure(400, "Too many images provided. This model supports up to 5 images"),
        failure(400, "Too much media: 0 document pages + 101 images > 100"),
    ],
)
async def test_of_too_many_the_earlier_ones_go_and_only_for_that_model(
    reads, server, home, refusal
):
    session = reads("anthropic", CLAUDE)
    await session.read("a.png", picture((9, 9)))
    (home / "b.png").write_bytes(picture((7, 7)))
    server.will(calls=[("read_file", {"path": "b.png"})])
    server.will(refusal)
    assert "refused the earlier images" in (await ask(session)).warnings[-1]
    await ask(session)
    assert images_in(server.body) == [("PNG", (7, 7))]
    Recorder(session).run("/model claude-sonnet-4-6")
    await ask(session)
    assert len(images_in(server.body)) == 2


def test_a_prompt_is_not_answered_without_its_own_image(run, server, home):
    (home / "bad.png").write_bytes(DAMAGED)
    result = run(f"-m {CLAUDE} -p", "What is in @bad.png")
    assert (result.status, len(server.received)) == (1, 1) and "process image" in result.err
    assert run("-c -p hi").status == 0


@pytest.mark.parametrize(("provider", "model"), SIGNING)
async def test_a_signature_that_no_longer_holds_is_left_out_for_good(
    start, server, monkeypatch, provider, model
):
    session = start(model, provider=provider)
    with monkeypatch.context() as earlier:
        earlier.setattr("tests.support.streams.signature", lambda *_: "of another account")
        await ask(session)
    turn = await ask(session)
    assert turn.stop == "end" and "go back without their thinking" in turn.warnings[0]
    session.runtime.close()

    turn = await ask(start(continues=True))
    assert (turn.stop, turn.warnings, len(server.refusals)) == ("end", [], 1)
    assert signatures_in(server.body) == 1  # That of the reply after the repair.
    server.refusals.clear()


@pytest.mark.parametrize(
    "refusal",
    [
        failure(
            400,
            "messages.1.content.0: Invalid `signature` in `thinking` block. That setting requires "
            "the `thinking-binding-controls-2026-08-01` value in the `anthropic-beta` header.",
        ),
        failure(400, "`thinking` or `redacted_thinking` blocks cannot be modified."),
        failure(400, "messages.1.content.0: Invalid `data` in `redacted_thinking` block"),
        failure(400, "messages: text content blocks must contain non-whitespace text"),
        failure(400, "It could not be verified.", code="invalid_encrypted_content"),
        failure(
            404, "Item 'rs_1' not found. Items are not persisted when `store` is set to false."
        ),
        Reply(chunks=sse({"error": {"code": 400, "message": "Corrupted thought signature."}})),
    ],
)
async def test_the_ways_to_refuse_a_reply_cost_nothing_else(configure, start, server, refusal):
    configure(openai="effort_items = true")
    chat = Recorder(start("gpt-6-sol", choice="low"))
    await ask(chat.session)
    chat.run("/reasoning-effort high")
    server.will(refusal)
    turn = await ask(chat.session)
    assert (turn.stop, len(turn.warnings), signatures_in(server.body)) == ("end", 1, 0)
    assert server.body["store"] is False and "configuration_update" in json.dumps(server.body)


async def test_refused_calls_go_back_as_text_and_new_ones_as_calls(reads, server):
    session = reads("box", "house")
    await session.read("a.txt", b"one")
    for _ in range(2):
        server.will(failure(400, "Invalid tool_call_id in the history"))
    assert "go back as text" in (await ask(session)).warnings[-1]
    await session.read("b.txt", b"two")
    sent = json.dumps(server.body["messages"])
    assert (sent.count("[Called the tool"), sent.count("tool_call_id")) == (1, 1)


@pytest.mark.parametrize(
    "refusal",
    [
        failure(400, "This effort is not supported."),
        failure(400, "Your credit balance is too low."),
        failure(400, "It was filtered.", code="content_filter"),
        failure(400, "prompt is too long: the image has 9 tokens"),
        failure(400, "tools.0.input_schema: invalid item"),
        failure(401, "Invalid signature"),
        failure(413, "Request too large on tokens per minute"),
    ],
)
async def test_other_errors_take_nothing_out(reads, server, refusal):
    session = reads("anthropic", CLAUDE)
    await session.read("a.png", picture((9, 9)))
    server.will(refusal)
    assert ((await ask(session)).stop, len(server.received)) == ("error", 3)


@pytest.mark.parametrize(("provider", "model"), SIGNING)
@pytest.mark.parametrize("words", ["Request contains an invalid argument.", "Bad reasoning."])
async def test_a_refusal_in_unknown_words_costs_the_old_thinking_first(
    reads, server, provider, model, words
):
    session = reads(provider, model)
    await session.read("a.png", picture((9, 9)))
    server.will(failure(400, words))
    turn = await ask(session)
    assert (turn.stop, len(turn.warnings), len(server.received)) == ("end", 1, 4)
    stand_ins = provider == "gemini"  # A call must have a signature there.
    assert (signatures_in(server.body), len(images_in(server.body))) == (stand_ins, 1)
    assert turn.effort == session.turns[0].effort


@pytest.mark.parametrize(("refusals", "stop"), [(2, "end"), (3, "error")])
async def test_and_then_all_the_rest_but_never_the_effort_or_the_words(
    reads, server, refusals, stop
):
    session = reads("anthropic", CLAUDE, choice="low")
    await session.read("a.png", picture((9, 9)))
    for _ in range(refusals):
        server.will(failure(400, "Nope."))
    assert ((await ask(session, "My words")).stop, len(server.received)) == (stop, 5)
    assert (images_in(server.body), effort_in(server.body)) == ([], "low")
    assert texts_in(server.body)[::4] == ["hi", "My words"]
    await ask(session)
    assert len(images_in(server.body)) == (stop == "error")  # What did not help is forgotten.


async def test_the_user_hears_that_claude_may_stop_thinking_for_the_rest_of_a_turn(reads, server):
    server.will(calls=[("list_files", {})])
    server.will(failure(400, "Invalid signature"))
    turn = await ask(reads("anthropic", CLAUDE))
    assert turn.stop == "end" and "may not think until the next prompt" in turn.warnings[0]


async def test_a_new_level_that_is_refused_is_not_blamed_on_the_history(start, server):
    session = start(CLAUDE, choice="low")
    await ask(session)
    server.will(failure(400, "Bad reasoning."))
    turn = await ask(session, level="max")
    assert (turn.instead, len(server.received)) == ("high", 2)


async def test_images_are_fitted_off_the_event_loop(reads, monkeypatch):
    threads, redrawn = [], images._redrawn
    monkeypatch.setattr(
        images, "_redrawn", lambda *a: threads.append(threading.current_thread()) or redrawn(*a)
    )
    await reads("anthropic", CLAUDE).read("tall.png", picture((11, 9000)))
    assert len(threads) == 1 and threading.main_thread() not in threads


async def test_a_repair_that_does_not_help_is_forgotten(start, server):
    session = start(CLAUDE)
    await ask(session)
    for _ in range(2):
        server.will(failure(400, "Invalid signature"))
    turn = await ask(session)
    assert (turn.stop, turn.warnings, len(server.received)) == ("error", [], 3)
    await ask(session)
    assert signatures_in(server.body) == 1


async def test_a_tall_screenshot_is_fitted_and_kept_whole(reads, server):
    session, tall = reads("anthropic", CLAUDE), picture((128, 9000))
    turn = await session.read("tall.png", tall)
    assert "tall.png is sent as a smaller" in turn.warnings[0]
    assert turn.steps[0].record().results[0].media[0].data == tall
    assert (await ask(session)).warnings == server.refusals == []
    assert (images_in(server.body), signatures_in(server.body)) == ([("PNG", (113, 8000))], 2)


@pytest.mark.parametrize(
    ("host", "model", "given", "count", "sent"),
    [
        ("anthropic", CLAUDE, lambda: picture((2400, 24)), 20, ("PNG", (2400, 24))),
        ("anthropic", CLAUDE, lambda: picture((2400, 24), "JPEG"), 21, ("JPEG", (2000, 20))),
        ("anthropic", CLAUDE, lambda: picture((1200, 1200), noisy=True), 1, ("PNG", (1200, 1200))),
        ("bedrock", "", lambda: picture((1200, 1200), noisy=True), 1, ("JPEG", (1200, 1200))),
        ("anthropic", CLAUDE, lambda: picture((9, 9), "GIF"), 1, ("GIF", (9, 9))),
        ("gemini", "gemini-helium", lambda: picture((9, 9), "GIF"), 1, ("PNG", (9, 9))),
        ("xai", "grok-4.7", lambda: picture((9, 9), "WEBP"), 1, ("PNG", (9, 9))),
    ],
)
async def test_images_keep_to_each_hosts_limits(talk, server, host, model, given, count, sent):
    talk.use(host, model or "global.anthropic.claude-opus-5-5")
    file = Attachment("a", media_type_of(data := given()), data)
    talk.messages.append(Message("user", (*[file] * count, Text("Look."))))
    await talk.say()
    assert images_in(server.body) == [sent] * count
