import threading

import pytest

from tests.support.chat import effort_in, texts_in
from tests.support.history import MODEL, store_a_week
from tests.support.server import failure

HAIKU = "claude-haiku-4-5"
PROMPT = "What is 17 times 23?"


async def test_the_receipt_runs_live_and_the_status_bar_adds_up(launch, server):
    reply = server.will(thinking="abc " * 100 + "HERE more", pause_after="HERE")
    async with launch(HAIKU, size=(140, 40)) as user:
        await user.enter(PROMPT)
        await user.sees("~101 reasoning tokens")
        assert "· thinking " in user.screen and "~$0.0005" in user.screen
        reply.resume.set()
        await user.sees("20 reasoning + 10 answer tokens")
        assert "7 of 12 input cached · $0.0002" in user.screen
        await user.ask("And 17 times 24?")
        assert "$0.0003" in user.status


async def test_the_total_does_not_crowd_the_model_out(launch):
    async with launch(HAIKU) as user:
        await user.ask(PROMPT)
        assert f"anthropic · {HAIKU} · medium · <1% of 200k · $0.0002  " in user.status


async def test_a_model_with_no_price(launch):
    async with launch() as user:
        await user.ask(PROMPT)
        assert "cost unknown" in user.screen and "$" not in user.screen


async def test_answer_now(launch, server):
    server.will(thinking="A long HERE think", pause_after="HERE")
    async with launch(HAIKU, choice="max") as user:
        await user.press("ctrl+s")
        await user.sees("No reply is thinking")
        await user.enter(PROMPT)
        await user.sees("HERE")
        await user.enter("What is 17 times 24?")
        await user.press("ctrl+s")
        await user.until(lambda: len(server.received) == 3 and not user.session.busy)
        assert [effort_in(seen.body) for seen in server.received] == [8000, "off", 8000]
        session = user.session
        cut, answer = session.chat.siblings(session.turns[0])
        assert answer is session.turns[0] and answer.text == "The answer."
        assert (cut.stop, cut.thinking, cut.cost.is_estimate) == ("cancelled", "A long HERE", True)


async def test_answer_now_at_the_lowest_effort_leaves_the_reply_alone(launch, server):
    server.will(thinking="HERE", pause_after="HERE")
    async with launch(choice="low") as user:
        await user.enter(PROMPT)
        await user.sees("HERE")
        await user.press("ctrl+s")
        await user.sees("no lower effort")
        assert user.session.busy and len(server.received) == 1


async def test_a_yes_mends_thinking_that_left_no_answer(launch, server):
    server.will(text="", stop="length")
    async with launch(choice="high") as user:
        await user.ask(PROMPT)
        assert "left no answer" in user.screen and "again at low?" in user.screen
        await user.enter("y")
        await user.sees("The answer.")
        assert effort_in(server.body) == "low" and "high" in user.status


async def test_lanes_run_together_and_one_is_kept(launch, server, start):
    async with launch(MODEL, size=(140, 40)) as user:
        await user.ask(PROMPT)
        server.on_request = threading.Barrier(3, timeout=60).wait
        await user.enter("/compare low, 8k gpt-5.5:high")
        await user.sees("Esc leaves")
        assert {effort_in(seen.body) for seen in server.received[1:]} == {"low", 8000, "high"}
        assert all(texts_in(seen.body) == [PROMPT] for seen in server.received)
        assert any(line.count("The answer.") == 3 for line in user.lines)
        assert user.screen.count("tok/s") == 3
        await user.press("3")
        await user.sees("Kept high.")
        assert "gpt-5.5 · high · branch 4/4" in user.screen and MODEL in user.status
        user.session.store.ask(lambda _: None)
    session = start(continues=True)
    lanes = session.chat.siblings(session.turns[0])[1:]
    assert [lane.has_won for lane in lanes] == [False, False, True]
    assert session.turns == lanes[-1:]


async def test_tabs_and_a_lane_that_fails(launch, server):
    async with launch(MODEL) as user:
        await user.ask(PROMPT)
        server.will(failure(400, "this lane is refused"))
        await user.enter("/compare")
        await user.sees("Esc leaves")
        first, *others = (effort_in(seen.body) for seen in server.received)
        assert (first, sorted(others)) == ("medium", ["max", "off"]), "an answer is not paid twice"
        shown = []
        for _ in range(3):
            shown.append(("The answer." in user.screen, "this lane is refused" in user.screen))
            await user.press("right")
        await user.press(str(shown.index((False, True)) + 1))
        assert "no answer to keep" in user.status
        assert sorted(shown) == [(False, True), (True, False), (True, False)]
        await user.press("escape")
        await user.sees("The earlier answer stays.")
        assert "branch 1/3" in user.screen


async def test_keeping_a_lane_that_still_streams_stops_the_other(launch, server):
    async with launch() as user:
        await user.ask(PROMPT)
        replies = [server.will(text="Half HERE and the rest", pause_after="HERE") for _ in "12"]
        await user.enter("/compare low high")
        await user.until(lambda: user.screen.count("Half HERE") == 2)
        await user.press("2")
        for reply in replies:
            reply.resume.set()
        await user.sees("Kept high.")
        _, low, high = user.session.chat.siblings(user.session.turns[0])
        assert (low.stop, low.text) == ("cancelled", "Half HERE")
        assert (high.stop, high.text) == ("end", "Half HERE and the rest")


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("low max", "does not offer max"),
        ("low gpt-5.5:minimal", "does not offer minimal"),
        ("low 8k", "takes no token budget"),
        ("low hgih", "Did you mean high?"),
        ("low gpt-5.5:hgih", "Did you mean high?"),
        ("medium auto", "Name each once"),
        ("low LOW", "Name each once"),
        ("low", "takes 2 to 4"),
        ("low medium high auto off", "takes 2 to 4"),
    ],
)
async def test_a_wrong_comparison_sends_nothing(launch, server, words, said):
    async with launch("gpt-5.1", size=(200, 24)) as user:
        await user.ask(PROMPT)
        await user.enter(f"/compare {words}")
        await user.sees(said)
        session = user.session
        assert len(server.received) == len(session.chat.siblings(session.turns[0])) == 1
        assert not user.session.busy


async def test_the_picker_has_medians_once_there_are_enough_turns(launch):
    store_a_week()
    async with launch(MODEL) as user:
        await user.press("ctrl+t")
        await user.sees("Wait")
        column = user.place_of(" low ")[0]
        assert [user.place_of(text)[0] for text in (" 2.5s", " $0.025")] == [column, column]
        await user.press(*"qwen3:8b")
        assert "Wait" not in user.screen


async def test_the_picker_marks_a_choice_that_was_not_honoured(launch, server):
    async with launch("deepseek-flash", choice="off") as user:
        server.will(thinking="Thinking anyway.")
        await user.ask(PROMPT)
        assert "Not honoured: off was sent" in user.screen
        await user.press("ctrl+t")
        await user.sees("[off!]")


async def test_the_app_asks_before_it_passes_a_limit(launch, configure, server):
    configure("[spending]\nturn_usd = 0.001")
    async with launch(HAIKU) as user:
        await user.enter(PROMPT)
        await user.sees("Send it anyway?")
        await user.press("escape")
        await user.sees("Not sent.")
        assert not server.received
        await user.press("ctrl+r")
        await user.sees("Send it anyway?")
        await user.enter("y")
        await user.sees("The answer.")
        await user.enter("/compare low high")
        await user.sees("This comparison would cost")
        await user.press("escape")
        await user.until(lambda: not user.session.busy)
        assert len(server.received) == 1


async def test_the_app_asks_once_about_a_model_with_no_price(launch, configure, server):
    configure("[spending]\nday_usd = 5")
    async with launch("deepseek-next", provider="deepseek") as user:
        await user.enter(PROMPT)
        await user.sees("anyway?")
        assert "has no price" in user.screen and not server.received
        await user.enter("y")
        await user.sees("The answer.")
        await user.ask(PROMPT)
        assert len(server.received) == 2


async def test_an_effort_picked_while_it_asks_is_the_one_sent(launch, configure, server):
    configure("[spending]\nturn_usd = 0.001")
    async with launch(HAIKU) as user:
        await user.enter(PROMPT)
        await user.sees("Send it anyway?")
        await user.enter("/effort low")
        await user.enter("y")
        await user.sees("tok/s")
        assert effort_in(server.body) == 2000
        await user.enter("/compare low high")
        await user.sees("Send it anyway?")
        await user.enter("/model gpt-5.5")
        await user.enter("y")
        await user.sees("would cost about $0.06")
        await user.enter("y")
        await user.sees("Esc leaves")
        assert [seen.body["model"] for seen in server.received[1:]] == ["gpt-5.5"] * 2


@pytest.mark.parametrize("keys", [["ctrl+c", "enter"], [*"/new", "enter", "enter"]])
async def test_keys_typed_past_the_question_send_nothing(launch, configure, server, keys):
    configure("[spending]\nturn_usd = 0.001")
    async with launch(HAIKU) as user:
        await user.enter(PROMPT)
        await user.sees("Send it anyway?")
        await user.press(*keys)
        assert "anyway?" not in user.screen and not (server.received or user.session.busy)


async def test_an_answer_that_makes_the_turn_dearer_is_asked_about_again(
    launch, configure, server, home
):
    configure("[spending]\nturn_usd = 0.001")
    (home / "big.txt").write_text("word " * 40_000)
    async with launch(HAIKU) as user:
        await user.enter("fix it")
        await user.sees("about $0.0050")
        await user.enter("y")
        await user.sees("Before it guesses")
        await user.enter("@big.txt ")
        await user.sees("about $0.055")
        assert len(server.received) == 1


async def test_typing_on_after_the_command_decides_nothing(launch, server, monkeypatch):
    monkeypatch.setattr("zeph_tui.ui.overlays.lanes._PAUSE_SECONDS", 1000)
    async with launch() as user:
        await user.ask(PROMPT)
        for _ in "12":
            server.will(pause_after="think")
        await user.press(*"/compare low high", "enter", *"And ")
        await user.sees("keeps one")
        await user.enter("2 times that?")
        assert user.draft == "And 2 times that?" and "keeps one" in user.screen
