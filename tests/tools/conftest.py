import json

import pytest

from tests.support.tools import tools_of
from zeph_tui.config.loading import load_settings
from zeph_tui.tools.registry import ToolRegistry


@pytest.fixture
def project(home, monkeypatch):
    """A repository to work in, with a file outside it."""
    root = home / "project"
    (root / ".git").mkdir(parents=True)
    (home / "outside.txt").write_text("not the project's\n")
    monkeypatch.chdir(root)
    return root


@pytest.fixture
async def registry_with(project, home):
    registries = []

    def make(tools, allow=None, servers=None, secrets=(), mode=""):
        file = home / "mcp.json"
        file.write_text(json.dumps({"mcpServers": servers or {}}))
        registry = ToolRegistry(
            load_settings(),
            mode=mode,
            tools=None if tools is None else [tools],
            allow=None if allow is None else [allow],
            mcp_config=file,
            secrets=lambda: secrets,
        )
        registries.append(registry)
        return registry

    yield make
    for registry in registries:
        await registry.aclose()


@pytest.fixture
def box(registry_with):
    return lambda *words, **more: tools_of(registry_with(*words, **more))
