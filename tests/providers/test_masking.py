import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.chat import ON_EACH_WIRE, Recorder, ask
from tests.support.server import KEY
from zeph_tui.base.messages import Text, Thinking
from zeph_tui.providers.events import Stop
from zeph_tui.providers.filters.masking import KnownSecrets, Masked
from zeph_tui.providers.filters.secret_shapes import secrets_in
from zeph_tui.providers.request import Request

RANDOM = "a1B2c3D4e5F6g7H8i9J0"
TOKEN = f"ghp_{RANDOM}"
PEM = f"-----BEGIN RSA PRIVATE KEY-----\n{RANDOM}\n{RANDOM}=="


@pytest.mark.parametrize(
    ("around", "secret"),
    [
        ("key: {}.", f"sk-ant-api03-{RANDOM}_x-y"),
        ("密钥是{}。", f"sk-proj-{RANDOM}"),
        ('"line\\n{}"', f"gsk_{RANDOM}"),
        ("?key={}&x", f"AIza{RANDOM}{RANDOM[:15]}"),
        ("id {},", "AKIA" + "ABCD2345" * 2),
        ("({})", f"xoxb-123-456-{RANDOM}"),
        ("{}", f"eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.{RANDOM}"),
        ("{}\nWhy?", f"{PEM}\n-----END RSA PRIVATE KEY-----"),
        ("{}\nWhy does it fail?", PEM),
        ("postgres://me:{}@db/x", "hunter2!"),
        ("curl -H 'Authorization: Bearer {}'", RANDOM),
        ("postgres://u:{}@host/x", "p@ssw0rd123"),
        ('password   = "{}"', "Pa$$w0rd.12(345"),
        ('password: str = "{}"', "correct.horse9"),
        ("'password' => '{}'", "Tr0ub4dor$3x"),
        ('token := "{}"', "Tr0ub4dor$3x"),
        ("DB_PASSWORD={}\n", "hunter2hunter2"),
        ("aws_secret_access_key = {}", f"{RANDOM}/{RANDOM}"),
        ('{{"apiKey": "{}"}}', RANDOM),
    ],
)
def test_shapes(around, secret):
    text = around.format(secret)
    assert {text[start:end] for start, end in secrets_in(text)} == {secret}


@pytest.mark.parametrize(
    "text",
    [
        "a risk-assessment-of-the-Q3-plan and sk-learn-compatible-estimators",
        "token = read_token_v2()",
        "password = settings_v2.password",
        "max_tokens = 12345678",
        "commit 3c585b3a1b2c3d4e5f60718293a4b5c6d7e8f901 on https://example.com:8080/a@b",
        "the bearer of-bad-news-and-other-things",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert not list(secrets_in(text))


@pytest.mark.parametrize(("provider", "model"), ON_EACH_WIRE)
async def test_nothing_leaks_and_the_reply_is_restored(
    start, configure, server, monkeypatch, provider, model
):
    monkeypatch.setenv("XAI_API_KEY", "no known shape")
    configure(**{provider: "mask_secrets = true"})
    session = start(model, provider=provider, system=f"Deploy with {TOKEN}")
    server.will(text="Use [SECRET_2] or [SECRET_9]", thinking="It is [SECRET_3].")
    first = await ask(session, f"{KEY}, PASSWORD=hunter2hunter2 and no known shape")
    assert (first.text, first.thinking) == (f"Use {KEY} or [SECRET_9]", "It is hunter2hunter2.")
    assert "Masked 4 secrets" in first.warnings[0]
    second = await ask(session, "Is hunter2hunter2 safe?")
    assert (second.stop, second.warnings) == ("end", [])
    sent = json.dumps([seen.body for seen in server.received]) + Recorder(session).run("/request")
    assert not any(secret in sent for secret in (KEY, TOKEN, "hunter2", "no known shape"))
    assert "Is [SECRET_3] safe?" in sent


async def test_signed_thinking_still_goes_back(start, configure, server):
    configure(top="mask_secrets = true")
    session = start("claude-opus-5-6")
    server.will(text="[SECRET_1] it is")
    for prompt in (TOKEN, f"hf_{RANDOM}", "thanks"):
        assert (await ask(session, prompt)).stop == "end"
    assert json.dumps(server.body).count('"signature":') == 2


async def test_a_placeholder_that_the_user_typed_is_not_reused(start, configure, server):
    configure(box="mask_secrets = true")
    server.will(text="[SECRET_1] [SECRET_2]")
    turn = await ask(start("m", provider="box"), f"[SECRET_1] is {TOKEN}")
    assert turn.text == f"[SECRET_1] {TOKEN}"


async def test_a_broken_stream_keeps_what_was_held_back(start, configure, server):
    configure(box="mask_secrets = true")
    server.will(text="a [SEC b", drop_after="[SEC")
    assert (await ask(start("m", provider="box"), TOKEN)).text == "a [SEC"


REPLY = "[[SECRET_1]][SECRET_10] [SECRET_2] [SECRET_1"


@given(st.sets(st.integers(0, len(REPLY))))
async def test_any_split_restores_the_same(cuts):
    class Chunks:
        async def stream(self, *_):
            for start, end in zip([0, *sorted(cuts)], [*sorted(cuts), None], strict=True):
                yield Thinking(REPLY[start:end])
                yield Text(REPLY[start:end])
            yield Stop("end")

    request = Request("", None, "", {}, {}, masked={"[SECRET_1]": "one", "[SECRET_10]": r"\1[x"})
    *events, stop = [event async for event in Masked(Chunks(), ()).stream(request, "")]
    for kind in (Text, Thinking):
        restored = "".join(event.text for event in events if isinstance(event, kind))
        assert (restored, stop) == (r"[one]\1[x [SECRET_2] [SECRET_1", Stop("end"))


def test_a_dry_run_at_a_bare_address_is_masked_and_says_so(run, configure, server):
    configure(top="mask_secrets = true")
    result = run(f"-p {TOKEN} -m m --base-url {server.url} --dry-run")
    assert TOKEN not in result.out and "Masked 1 secret" in result.err


async def test_a_password_that_is_also_a_word(start, configure, server):
    configure(box="mask_secrets = true")
    session = start("m", provider="box")
    server.will(text="Change [SECRET_1], as postgresql says.")
    await ask(session, "postgres://me:postgres@db fails in postgresql")
    await ask(session)
    assert [message["content"] for message in server.body["messages"][:2]] == [
        "postgres://me:[SECRET_1]@db fails in postgresql",
        "Change [SECRET_1], as postgresql says.",
    ]


@given(
    st.sets(st.text("ab-1", min_size=3, max_size=14), min_size=1),
    st.text("ab-1 ", max_size=60),
    st.data(),
)
def test_known_secrets_are_found_as_a_plain_search_finds_them(secrets, around, data):
    text = around[:30] + data.draw(st.sampled_from(sorted(secrets))) + around[30:]
    patterns = (
        s if len(s) >= 12 else f"(?<![a-z]){s}(?![a-z])"
        for s in sorted(secrets, key=len, reverse=True)
    )
    expected = tuple(match.span() for match in re.finditer("|".join(patterns), text))
    assert KnownSecrets(secrets).places_in(text) == expected


def test_a_log_of_thousands_of_tokens_is_masked_whole(talk):
    talk.use("box", "m").masks = True
    request = talk.request(" ".join(f"{TOKEN}{n}" for n in range(30_000)))
    assert len(request.masked) == 30_000 and RANDOM not in json.dumps(request.body)
