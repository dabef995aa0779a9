import io
import json
import os
import re
import signal
import socket
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings
from pytest_asyncio import is_async_test

from tests.support.chat import ON_EACH_WIRE
from tests.support.hub import Hub
from tests.support.server import KEY, Server
from zeph_tui.base.concurrency import cancel_other_tasks
from zeph_tui.catalog.hosts import HOSTS
from zeph_tui.chat.events import EventBus, ListenerFailed
from zeph_tui.cli import main
from zeph_tui.config import key_command
from zeph_tui.config.loading import load_settings, load_workspace
from zeph_tui.providers import limits
from zeph_tui.providers.transport import clouds
from zeph_tui.selection.launch import Flags, Launch
from zeph_tui.startup.start import start as start_first_chat

settings.register_profile(
    "seeded", deadline=None, derandomize=True, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# A background job ignores SIGINT, and the commands that these tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)  # The same, under nohup.

KEYS = [variable for host in HOSTS.values() for variable in host.api_key_envs]
OUTSIDE = re.compile(
    r"(ANTHROPIC|OPENAI|GOOGLE|HF|SSL_CERT|AWS|AZURE|GCE|CLOUDSDK|IDENTITY|MSI)_.*"
    r"|.*_(PROXY|CA_BUNDLE)|NO_COLOR|TMUX",
    re.IGNORECASE,
)


def pytest_collection_modifyitems(items):
    for item in filter(is_async_test, items):
        if "tasks_end_cleanly" not in item.fixturenames:  # Parametrized tests share the list.
            item.fixturenames.append("tasks_end_cleanly")


@pytest.fixture
async def tasks_end_cleanly():
    """End a test's event loop as the command ends its own."""
    yield
    await cancel_other_tasks()


@pytest.fixture(scope="session")
def nowhere():
    """An address of ours that refuses every connection."""
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{bound.getsockname()[1]}"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch, nowhere):
    """No test sees the developer's keys, files or proxy, or reaches a server that is not ours."""
    for name in [*filter(OUTSIDE.fullmatch, os.environ), *KEYS]:
        monkeypatch.delenv(name, raising=False)
    for kind in ("config", "data", "cache"):
        monkeypatch.setenv(f"XDG_{kind.upper()}_HOME", str(tmp_path / kind))
    monkeypatch.setenv("HOME", str(tmp_path / "nobody"))  # Skills and commands are found there.
    for host in HOSTS.values():
        if host.self_hosted and host.base_url_env:
            monkeypatch.setenv(host.base_url_env, nowhere)
    for name in ("HF_ENDPOINT", "HTTPS_PROXY"):
        monkeypatch.setenv(name, nowhere)
    monkeypatch.setattr(key_command, "_keys", {})
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture(autouse=True)
def no_cloud_sign_in(home, monkeypatch, nowhere):
    """Keep each cloud's library from the developer's files, and from its metadata address."""
    settings = {
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": home / "aws-config",
        "AWS_SHARED_CREDENTIALS_FILE": home / "aws-credentials",
        "BOTO_CONFIG": home / "boto",
        "AZURE_TOKEN_CREDENTIALS": "EnvironmentCredential",
        "CLOUDSDK_CONFIG": home / "gcloud",
        "NO_GCE_CHECK": "true",
        "GCE_METADATA_HOST": nowhere.removeprefix("http://"),
        "GCE_METADATA_IP": nowhere.removeprefix("http://"),
    }
    for name, value in settings.items():
        monkeypatch.setenv(name, str(value))
    monkeypatch.setattr(clouds, "_signers", {})


@pytest.fixture
def quick_retries(monkeypatch):
    monkeypatch.setattr(limits, "FIRST_BACKOFF_SECONDS", 0.001)


@pytest.fixture
def server():
    """A refused history is repaired and sent again, so a test would not see that by itself."""
    server = Server()
    yield server
    server.close()
    assert not [r for r in server.refusals if re.search("(?i)signature|decrypt|be followed", r)]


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
        for name in ("gemini", "ollama"):
            entries += (
                f'[providers.{name}]\nbase_url = "{server.url}/{name}"\n{extra.get(name, "")}\n'
            )
        write_config(f"{top}\n{entries}")

    for name in ("ANTHROPIC", "OPENAI", "DEEPSEEK", "GEMINI"):
        monkeypatch.setenv(f"{name}_API_KEY", KEY)
    configure()
    return configure


@pytest.fixture
def at_host(server, write_config, monkeypatch):
    """Make the config name one built-in provider, at the loopback server's imitation of it."""

    def at_host(name, lines="", top=""):
        write_config(f'{top}\n[providers.{name}]\nbase_url = "{server.url}/{name}"\n{lines}')
        if not HOSTS[name].self_hosted:
            monkeypatch.setenv(HOSTS[name].api_key_envs[-1], KEY)

    return at_host


@pytest.fixture
def start_up():
    """Start as the command would with these flags."""
    startups = []

    def start_up(model="", **flags):
        settings = load_settings()
        launch = Launch(settings, load_workspace(settings), Flags(model=model, **flags))
        startups.append(start_first_chat(launch))
        return startups[-1]

    yield start_up
    for startup in startups:
        startup.session.runtime.close()


@pytest.fixture
def start_bare(start_up):
    return lambda model="", **flags: start_up(model, **flags).session


@pytest.fixture
def start(configure, start_bare):
    return start_bare


@pytest.fixture(params=ON_EACH_WIRE, ids=lambda pair: pair[0])
def on_wire(request, configure, start):
    """Open a session on each wire in turn, with these lines in its provider's entry."""
    provider, model = request.param

    def on_wire(lines="", **flags):
        configure(**{provider: lines})
        return start(flags.pop("model", model), provider=provider, **flags)

    on_wire.provider, on_wire.model = provider, model
    return on_wire


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def run_bare(capsys, monkeypatch):
    """Run the command in this process."""

    def run(line, *more, stdin=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(stdin))))
        try:
            status = main([*line.split(), *more])
        except SystemExit as leaving:
            status = leaving.code
        return Result(status, *capsys.readouterr())

    return run


@pytest.fixture
def run(configure, run_bare):
    return run_bare


@pytest.fixture
def hub(monkeypatch):
    pytest.importorskip("huggingface_hub", reason="needs the extra named local")
    hub = Hub()
    monkeypatch.setenv("HF_ENDPOINT", hub.url)
    # The library has read that variable by now, if it was imported before.
    template = hub.url + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr("huggingface_hub.constants.HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", hub.url)
    monkeypatch.setattr("huggingface_hub.hf_api.api.endpoint", hub.url)
    yield hub
    hub.close()


@pytest.fixture(autouse=True)
def listener_errors(monkeypatch):
    """A session outlives a listener that raises, so a test has to be told."""
    errors, deliver = [], EventBus._deliver

    def noting(bus, event):
        if isinstance(event, ListenerFailed):
            errors.append(Path(event.problem.split()[-1]).read_text())
        deliver(bus, event)

    monkeypatch.setattr(EventBus, "_deliver", noting)
    yield errors
    assert not errors, errors[0]
