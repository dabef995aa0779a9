import os
import re

import pytest
from hypothesis import HealthCheck, settings

from tests.support.server import KEY, Server
from zeph_tui.chat.startup import Flags, open_session
from zeph_tui.config import load_settings

settings.register_profile(
    "seeded", deadline=None, derandomize=True, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

OUTSIDE = re.compile(r"(ANTHROPIC|OPENAI|DEEPSEEK)_.*|.*_PROXY|NO_COLOR", re.IGNORECASE)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test sees the developer's keys, config or proxy."""
    for name in filter(OUTSIDE.fullmatch, list(os.environ)):
        monkeypatch.delenv(name)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    return tmp_path


@pytest.fixture
def server():
    server = Server()
    yield server
    server.close()


@pytest.fixture
def write_config(home):
    def write(text):
        file = home / "config" / "zeph-tui" / "config.toml"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text if isinstance(text, bytes) else text.encode())
        return file

    return write


@pytest.fixture
def configure(server, write_config, monkeypatch):
    """Point every provider at the loopback server. Keywords add lines to a provider's entry."""

    def configure(top="", **extra):
        entries = "".join(
            f'[providers.{name}]\nbase_url = "{server.url}"\n{extra.get(name, "")}\n'
            for name in ("anthropic", "openai", "deepseek", "box")
        )
        write_config(f"{top}\n{entries}")

    for name in ("ANTHROPIC", "OPENAI", "DEEPSEEK"):
        monkeypatch.setenv(f"{name}_API_KEY", KEY)
    configure()
    return configure


@pytest.fixture
def start(configure):
    """Open a session as the command would with these flags."""
    return lambda model="", **flags: open_session(load_settings(), Flags(model=model, **flags))
