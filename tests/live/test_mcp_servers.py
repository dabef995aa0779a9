"""Our MCP client against the reference servers and the official conformance suite."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import tools
from tests.support.real_servers import named_by
from tests.support.tools import Answerer, call, result_of
from zeph_tui.base.questions import Answers
from zeph_tui.config.loading import load_settings
from zeph_tui.tools.gate import Progress
from zeph_tui.tools.registry import ToolRegistry

CORE = ["initialize", "tools_call", "elicitation-sep1034-client-defaults", "sse-retry"]
AUTH = """
    metadata-default metadata-var1 metadata-var2 metadata-var3 basic-cimd pre-registration
    scope-from-www-authenticate scope-from-scopes-supported scope-omitted-when-undefined
    scope-step-up scope-retry-limit token-endpoint-auth-basic token-endpoint-auth-post
    token-endpoint-auth-none resource-mismatch offline-access-scope offline-access-not-supported
    2025-03-26-oauth-endpoint-fallback
"""


@pytest.fixture
def folder():
    return named_by("ZEPH_TEST_MCP")


def node_program(folder, name):
    return [str(folder / "node/bin/node"), str(folder / "node_modules/.bin" / name)]


@pytest.fixture
async def tools_of(write_config):
    registries = []

    def tools_of(name, command, *arguments):
        entry = f'command = "{command}"\nargs = {json.dumps(arguments)}\nstart_seconds = 120'
        write_config(f"[mcp.{name}]\n{entry}\n")
        registries.append(ToolRegistry(load_settings(), tools=[name], allow=[name]))
        return tools.tools_of(registries[-1])

    yield tools_of
    for registry in registries:
        await registry.aclose()


@pytest.fixture
def conformance(folder, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    client = f"{sys.executable} -m tests.support.conformance_client"
    command = [*node_program(folder, "conformance"), "client", "--command", client]

    def run(scenario):
        flags = ["--scenario", scenario, "--timeout", "120000"]
        done = subprocess.run([*command, *flags], capture_output=True, text=True)
        return done.stdout + done.stderr

    return run


@pytest.mark.parametrize("scenario", [*CORE, *(f"auth/{name}" for name in AUTH.split())])
def test_conformance(conformance, scenario):
    assert "OVERALL: PASSED" in conformance(scenario)


def test_metadata_of_another_issuer_is_refused(conformance):
    """This scenario expects a client to accept it. RFC 8414, section 3.3, forbids that."""
    assert "has a different issuer" in conformance("auth/2025-03-26-oauth-metadata-backcompat")


async def test_the_time_server(folder, tools_of):
    toolbox = tools_of("time", folder / "python/bin/mcp-server-time")
    zones = {"source_timezone": "UTC", "target_timezone": "Asia/Tokyo"}
    assert (
        "T21:00"
        in (await result_of(toolbox, call("time__convert_time", time="12:00", **zones))).text
    )
    wrong = await result_of(toolbox, call("time__get_current_time", timezone="Mars/Olympus"))
    assert wrong.status == "error"
    assert toolbox.servers[0].protocol == "2026-07-28"


async def test_the_git_server(folder, tools_of, home):
    subprocess.run(["git", "init", "-q", "repository"], check=True)  # noqa: ASYNC221
    (home / "repository" / "new.txt").touch()
    toolbox = tools_of("git", folder / "python/bin/mcp-server-git")
    status = call("git__git_status", repo_path=str(home / "repository"))
    assert "new.txt" in (await result_of(toolbox, status)).text


async def test_the_server_that_has_everything(folder, tools_of):
    toolbox = tools_of("all", *node_program(folder, "mcp-server-everything"))
    assert "héllo" in (await result_of(toolbox, call("all__echo", message="héllo"))).text
    (server,) = toolbox.servers
    assert server.protocol == "2025-11-25"
    (image,) = (await result_of(toolbox, call("all__get-tiny-image"))).media
    assert image.media_type == "image/png"

    reports, slow = [], call("all__trigger-long-running-operation", duration=0.2, steps=2)
    await result_of(toolbox, slow, reports=reports)
    assert reports[1] == Progress(slow.id, "50%")

    def answer(asked):
        options = asked.questions[0].options
        return Answers(picks=options[:1]) if options else Answers(typed="Ada")

    user = Answerer(True, *[answer] * 30)
    assert "Ada" in (await result_of(toolbox, call("all__trigger-elicitation-request"), user)).text

    connection = await server.connection(user)
    assert "args-prompt" in [prompt.name for prompt in server.offer.prompts]
    assert "Oslo" in (await connection.prompt("args-prompt", {"city": "Oslo"}, user)).text
    assert "Everything" in (await connection.resource(server.offer.resources[0].uri, user)).text
