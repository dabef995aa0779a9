import json

import pytest

from tests.support.chat import effort_in, texts_in
from tests.support.server import failure
from zeph_tui.chat.triage import clarification

QUESTIONS = json.dumps(
    {
        "questions": [
            {"question": "Which [b]provider[/]?", "options": ["Google", "GitHub"]},
            {"question": "How secure and scalable?", "options": ["Multi-region failover", "Plain"]},
        ]
    }
)


@pytest.mark.parametrize(
    ("prompt", "answer", "looks_complex", "is_high"),
    [
        ("Add OAuth", "OAuth 2.0 with Google", False, False),
        ("Add JWT with HS256", None, False, False),
        (
            "Implement distributed authentication",
            "OAuth2, multi-region, integrate with existing LDAP",
            True,
            True,
        ),
        (
            "Implement OAuth2 with Google provider using PKCE, token rotation, "
            "and refresh token security",
            None,
            False,
            True,
        ),
    ],
)
async def test_the_specified_rows(launch, server, prompt, answer, looks_complex, is_high):
    if answer:
        server.will(text=f"```json\n{QUESTIONS}\n```")
    async with launch("gpt-6-sol", choice="auto") as user:
        await user.press(*prompt)
        assert ("auto → high" in user.status) == is_high and "auto → " in user.status
        await user.press("enter")
        if answer:
            await user.sees("Which [b]provider[/]?")
            assert ("looks complex" in user.screen) == looks_complex
            assert [effort_in(seen.body) for seen in server.received] == ["off"]
            await user.enter(answer)
        await user.sees("The answer.")
    (sent,) = texts_in(server.body)
    assert sent.startswith(prompt) and sent.endswith(answer or prompt)
    assert (effort_in(server.body) == "high") == is_high and len(server.received) == 1 + bool(
        answer
    )


@pytest.mark.parametrize(
    ("answer", "asks"),
    [
        ("Use Google, or GitHub if you prefer.", None),
        ("There are Google, GitHub and Okta. Google is easiest.", "Okta"),
    ],
)
async def test_the_other_provider(launch, server, answer, asks):
    server.will(text=answer)
    async with launch() as user:
        await user.ask("Which sign-in provider suits a small Django site?")
        await user.enter("What about the other provider?")
        await user.sees("Which other provider do you mean?" if asks else "The answer.")
        if asks:
            await user.press("2")
            await user.sees("The answer.")
    assert texts_in(server.body)[-1].endswith(asks or "provider?")


@pytest.mark.parametrize(
    ("keys", "joined", "outcome"),
    [
        (
            ["2", "9", "backspace", "2"],
            "\n\nQ: Which [b]provider[/]?\nA: GitHub\nQ: How secure and scalable?\nA: Plain",
            "picked",
        ),
        (["1", "enter"], "\n\nQ: Which [b]provider[/]?\nA: Google", "picked"),
        (["enter"], "", "skipped"),
    ],
)
async def test_digits_pick_and_enter_sends(launch, server, keys, joined, outcome):
    server.will(text=QUESTIONS)
    async with launch(prompt="add analytics") as user:
        await user.sees("2 GitHub")
        await user.press(*keys)
        await user.sees("The answer.")
        assert user.session.turns[0].triage.outcome == outcome and "Before it" not in user.screen
        assert ("A: G" in user.screen) == bool(joined)
        await user.enter("/why")
        assert ("+0.05 learned" in user.screen) == (outcome == "skipped")
    assert texts_in(server.body) == ["add analytics" + joined]


async def test_the_model_may_find_nothing_to_ask(launch, server):
    server.will(text='{"questions": []}')
    async with launch(prompt="add analytics") as user:
        await user.sees("The answer.")
    assert texts_in(server.body) == ["add analytics"]


@pytest.mark.parametrize("fault", ["error", "prose", "slow", "wrong shape"])
async def test_when_the_call_fails_ready_made_questions_are_asked(
    launch, server, monkeypatch, fault
):
    if fault == "slow":
        monkeypatch.setattr(clarification, "WAIT_SECONDS", 0.2)
    texts = {"prose": "Sure!", "slow": QUESTIONS, "wrong shape": '{"questions": [1]}'}
    server.will(failure(500, "boom")) if fault == "error" else server.will(
        text=texts[fault], pause_after="Which" * (fault == "slow")
    )
    async with launch(prompt="the export is broken, fix the bug") as user:
        await user.sees("What goes wrong?")
        await user.press("1")
        assert "Name the project" in user.screen


async def test_leaving_keeps_the_questions_and_there_is_no_second_round(launch, server):
    server.will(text=QUESTIONS)
    async with launch(prompt="add analytics") as user:
        await user.sees("2 GitHub")
        await user.press("escape")
        assert "Your next message is the answer" in user.screen and "Before it" not in user.screen
        assert user.session.turns[0].triage.outcome == "left"
        await user.ask("the usual thing")
        assert user.session.turns[0].triage.outcome == "typed"
        await user.press("f4")
        assert "marked bad" in user.screen
    assert texts_in(server.body)[::2] == ["add analytics", "the usual thing"]


async def test_switching_it_off(launch, server):
    async with launch() as user:
        await user.enter("/clarify off")
        await user.ask("add analytics")
    assert len(server.received) == 1


async def test_auto_in_the_picker(launch):
    async with launch("gpt-5.5") as user:
        await user.press("ctrl+t", *["right"] * 5)
        assert "[auto]" in user.screen and "low or medium or high, by the prompt" in user.screen
        await user.press("enter")
        assert "gpt-5.5 · auto " in user.status


@pytest.mark.parametrize(
    ("config", "flag", "status"),
    [
        ("", "", 0),
        ("", "--clarify", 4),
        ("[triage]\nclarify = true", "", 4),
        ("[triage]\nclarify = true", "--no-clarify", 0),
    ],
)
def test_headless_asks_only_when_told_to(run, configure, server, config, flag, status):
    configure(config)
    server.will(text=QUESTIONS)
    result = run(f"-m gpt-5.5 {flag} -p add analytics")
    assert result.status == status and len(server.received) == 1
    assert result.out.startswith("1. Which [b]provider[/]? (Google / GitHub)\n2.") == bool(status)


def test_headless_answers_are_scored_with_their_prompt(run, server):
    server.will(text=QUESTIONS)
    first = run(
        "-m gpt-5.5 --reasoning-effort auto --clarify --json -p",
        "Implement distributed authentication",
    ).json
    assert (first["stop"], first["effort"]["sent"], first["error"]) == ("questions", None, None)
    assert (
        run("-c --clarify --json -p with failover between regions").json["effort"]["sent"] == "high"
    )
    assert len(texts_in(server.body)) == 3


async def test_an_effort_picked_while_it_asks_is_the_one_sent(launch, server):
    server.will(text=QUESTIONS)
    async with launch("gpt-6-sol", choice="auto", prompt="add analytics") as user:
        await user.sees("2 GitHub")
        await user.enter("/effort xhigh")
        await user.press("enter")
        await user.sees("The answer.")
    assert effort_in(server.body) == "xhigh"


async def test_a_queued_message_is_not_taken_for_the_answer(launch, server):
    reply = server.will(text=QUESTIONS, pause_after="Which")
    async with launch(prompt="add analytics") as user:
        await user.sees("Checking what to ask")
        await user.enter("and name a colour")
        reply.resume.set()
        await user.sees("2 GitHub")
        await user.press("escape")
        await user.enter("for a shop")
        await user.sees("The answer.")
        assert user.session.turns[0].triage.answers == ("for a shop",)


async def test_the_users_own_question_lines_are_scored(launch, server):
    task = "Prove that Raft never commits two values at one index, and derive its latency bounds."
    async with launch("gpt-6-sol", choice="auto", prompt=f"Answer this.\n\nQ: {task}") as user:
        await user.sees("The answer.")
    assert [effort_in(seen.body) for seen in server.received] == ["high"]
