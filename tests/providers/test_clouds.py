"""Signing in to the clouds with their real libraries. Every credential and server is our own."""

import hashlib
import hmac
import json
import os
import sys
import time

import pytest

from tests.support.network import TokenServer
from tests.support.rules import Refused, need
from tests.support.server import KEY
from tests.support.talk import CALLS
from zeph_tui.base.errors import ProviderError
from zeph_tui.catalog.hosts import HOSTS, SIGN_IN
from zeph_tui.providers.transport import clouds

CLAUDE_ON_BEDROCK = "global.anthropic.claude-opus-5-5"
PROJECT = "/vertex/v1/projects/p/locations/global"


@pytest.fixture(autouse=True)
def region(monkeypatch):
    monkeypatch.setenv("AWS_REGION", "eu-west-1")


@pytest.fixture
def signed_out(talk, server, monkeypatch):
    def use(host, model, lines=""):
        if not clouds.is_installed(host):
            pytest.skip(f"needs the extra for {host}")
        url = server.url + (PROJECT if host == "vertex" else f"/{host}")
        talk.use(host, model, lines, url)
        monkeypatch.delenv(HOSTS[host].api_key_envs[-1])
        return talk

    return use


def signature_v4(seen, secret):
    """Return the signature that AWS would compute for a request as it arrived."""
    fields = dict(
        f.strip().split("=") for f in seen.headers["authorization"].split(" ", 1)[1].split(",")
    )
    scope, names = fields["Credential"].split("/", 1)[1], fields["SignedHeaders"]
    headers = "".join(f"{name}:{seen.headers[name]}\n" for name in names.split(";"))
    request = ["POST", seen.path, "", headers, names, hashlib.sha256(seen.content).hexdigest()]
    digest = hashlib.sha256("\n".join(request).encode()).hexdigest()
    key = f"AWS4{secret}".encode()
    for text in [
        *scope.split("/"),
        f"AWS4-HMAC-SHA256\n{seen.headers['x-amz-date']}\n{scope}\n{digest}",
    ]:
        key = hmac.digest(key, text.encode(), "sha256")
    return key.hex()


@pytest.mark.parametrize("model", [CLAUDE_ON_BEDROCK, "us.openai.gpt-6-sol"])
async def test_bedrock_gets_a_signature_over_what_is_sent(signed_out, server, monkeypatch, model):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "AKIDEXAMPLE")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "made-up")
    monkeypatch.setenv("AWS_SESSION_TOKEN", "session")
    monkeypatch.setenv("OPENAI_ORG_ID", "ambient")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Other: ambient")
    server.admits = lambda seen: need(
        seen.headers["authorization"].endswith(signature_v4(seen, "made-up")), "bad signature"
    )
    server.models["bedrock"][model] = None
    talk = signed_out("bedrock", model, 'headers = { X-Team = "7" }')
    server.will(calls=CALLS)
    await talk.say("é")
    talk.answer("one", "two")
    assert (await talk.say()).text == "The answer."
    headers = server.received[-1].headers
    assert "/eu-west-1/bedrock/aws4_request" in headers["authorization"]
    assert (headers["x-amz-security-token"], headers["x-team"]) == ("session", "7")
    assert "ambient" not in json.dumps(headers)


@pytest.fixture
def az(home, monkeypatch):
    """An Azure CLI that gives out token-1, token-2 and so on."""
    command = home / "bin" / "az"
    command.parent.mkdir()
    command.write_text(
        f"#!{sys.executable}\nimport json, sys\nlog = open({str(home / 'az.log')!r}, 'a+')\n"
        "print(*sys.argv, file=log)\nlog.seek(0)\n"
        "print(json.dumps({'accessToken': f'entra-token-{len(log.readlines())}', "
        f"'expires_on': {int(time.time()) + 3600}}}))"
    )
    command.chmod(0o755)
    monkeypatch.setenv("PATH", f"{command.parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("AZURE_TOKEN_CREDENTIALS", "AzureCliCredential")
    return home / "az.log"


def only_token(token):
    def admits(seen):
        if (given := seen.headers.get("authorization")) != f"Bearer {token}":
            raise Refused(f"{given} has expired", status=401)

    return admits


@pytest.mark.parametrize("host", [("azure", "gpt-5.2"), ("foundry", "claude-opus-5-5")])
async def test_an_entra_token_is_kept_until_it_is_refused(signed_out, server, az, host):
    talk = signed_out(*host)
    for token in ("entra-token-1", "entra-token-1", "entra-token-2"):
        server.admits = only_token(token)
        assert (await talk.say("hi")).text == "The answer."
    assert len(server.received) == 4 and az.read_text().count("https://ai.azure.com") == 2
    assert not server.received[-1].headers.keys() & {"api-key", "x-api-key"}
    server.admits = only_token("none")
    with pytest.raises(ProviderError, match="refused your sign-in") as refusal:
        await talk.say("hi")
    assert "entra-token" not in str(refusal.value)


@pytest.mark.parametrize(
    ("model", "path"),
    [
        ("gemini-4-neon", "google/models/gemini-4-neon:streamGenerateContent?alt=sse"),
        (
            "claude-haiku-4-5@20251001",
            "anthropic/models/claude-haiku-4-5@20251001:streamRawPredict",
        ),
    ],
)
async def test_vertex_gets_a_token_from_the_default_credentials(
    signed_out, server, home, monkeypatch, model, path
):
    talk = signed_out("vertex", model)
    with TokenServer() as tokens:
        (home / "subject").write_text("who")
        account = {"type": "external_account", "audience": "a", "subject_token_type": "jwt"}
        account |= {"token_url": tokens.url, "credential_source": {"file": str(home / "subject")}}
        (home / "adc.json").write_text(json.dumps(account | {"quota_project_id": "billed"}))
        monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(home / "adc.json"))
        monkeypatch.setenv("GOOGLE_CLOUD_PROJECT", "p")
        if "claude" in model:
            monkeypatch.setenv("GOOGLE_CLOUD_API_KEY", KEY)  # It is of no use for this model.
        for lifetime, token in [(1, 1), (3600, 2), (3600, 2)]:
            tokens.lifetime, server.admits = lifetime, only_token(f"google-token-{token}")
            assert (await talk.say("hi")).text == "The answer."
    assert [seen.path for seen in server.received] == [f"{PROJECT}/publishers/{path}"] * 3
    assert server.received[0].headers["x-goog-user-project"] == "billed"


@pytest.mark.parametrize(
    ("host", "model", "fix"),
    [
        ("azure", "gpt-5.2", "az login"),
        ("foundry", "claude-opus-5-5", "az login"),
        ("bedrock", CLAUDE_ON_BEDROCK, "aws sso login"),
        ("vertex", "gemini-4-neon", "gcloud auth"),
    ],
)
async def test_no_credentials_and_no_library_each_name_their_fix(
    signed_out, server, monkeypatch, capsys, host, model, fix
):
    talk, variable = signed_out(host, model), HOSTS[host].api_key_envs[-1]
    with pytest.raises(ProviderError, match=f"{fix}.*{variable}"):
        await talk.say("hi")
    monkeypatch.setattr(clouds, "find_spec", lambda name: None)
    with pytest.raises(ProviderError, match=rf"pip install 'zeph-tui\[\w+\]'.*{variable}"):
        await clouds.check_sign_in(talk.request())
    assert (server.received, capsys.readouterr().err) == ([], "")


def test_the_command_signs_in_and_renews_its_token_in_mid_turn(signed_out, server, az, run_bare):
    signed_out("azure", "gpt-5.2")

    def admits(seen):
        only_token("entra-token-1" if len(server.received) == 1 else "entra-token-2")(seen)

    server.admits = admits
    server.will(calls=[("list_files", {})])
    result = run_bare("-p hi --provider azure -m gpt-5.2 --tools read --json")
    assert (result.status, len(result.json["steps"]), len(server.received)) == (0, 2, 3)


@pytest.mark.parametrize(("key", "header"), [(KEY, "api-key"), ("eyJ0eXAi.a.b", "authorization")])
def test_azure_takes_a_key_and_a_token_in_different_headers(talk, key, header):
    headers = talk.use("azure", "gpt-5.2").request("hi").headers_with(key)
    assert headers.keys() == {"content-type", header} and headers[header].endswith(key)


async def test_an_older_claude_on_bedrock_gets_a_version_that_it_has(talk, server):
    server.models["bedrock"][model := "us.anthropic.claude-sonnet-4-6"] = None
    await talk.use("bedrock", model).say("hi")
    assert server.received[0].headers["anthropic-version"] == "2023-06-01"


@pytest.mark.parametrize(
    ("model", "key", "signs_in"),
    [
        ("claude-opus-5-5", KEY, True),
        ("meta/llama-4-maverick", KEY, True),
        ("gemini-4-neon", KEY, False),
        ("claude-opus-5-5", "ya29.an-access-token", False),
    ],
)
def test_a_google_api_key_opens_only_gemini(talk, server, monkeypatch, model, key, signs_in):
    talk.use("vertex", model, url=server.url + PROJECT)
    monkeypatch.setenv("GOOGLE_CLOUD_API_KEY", key)
    assert (talk.request("hi").key_source == SIGN_IN) is signs_in


async def test_an_api_key_is_never_sent_for_claude(signed_out, server, monkeypatch):
    talk = signed_out("vertex", "claude-opus-5-5")
    monkeypatch.setenv("GOOGLE_CLOUD_API_KEY", "AIzaMadeUp0123456789")
    with pytest.raises(ProviderError, match=r"application-default login\.$"):
        await talk.say("hi")
    assert not server.received
