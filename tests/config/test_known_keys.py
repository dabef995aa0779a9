"""The keys to mask are remembered, so each way that one can arrive must be noticed."""

from dataclasses import replace

import pytest

from zeph_tui.config import key_command
from zeph_tui.config.providers import Provider
from zeph_tui.config.schema import ProviderEntry
from zeph_tui.selection.registry import ProviderRegistry

KEY, NEXT = "k3y-0123456789abcdef", "n3xt-0123456789abcdef"


@pytest.fixture
def providers(tmp_path):
    entry = ProviderEntry(
        base_url="http://127.0.0.1:9",
        api_key_env="BOX_KEY",
        api_key_command=("cat", str(tmp_path / "key")),
        headers={"x-token": "${BOX_TOKEN:-}"},
    )
    providers = ProviderRegistry([Provider("box", entry)])
    assert providers.secrets == set()
    return providers


@pytest.mark.parametrize("name", ["BOX_KEY", "BOX_TOKEN"])
def test_a_variable_that_is_set_later(providers, monkeypatch, name):
    for key in (KEY, NEXT):
        monkeypatch.setenv(name, key)
        assert providers.secrets == {key}


def test_a_pasted_key_and_a_servers_own(providers):
    providers.update(replace(providers["box"], pasted_key=KEY))
    assert providers.secrets == {KEY}
    providers.other_secrets.add(NEXT)
    assert providers.secrets == {KEY, NEXT}


def test_a_commands_key_and_its_renewal(providers, tmp_path):
    command = providers["box"].entry.api_key_command
    (tmp_path / "key").write_text(KEY)
    key_command.read_key(command)
    assert providers.secrets == {KEY}
    (tmp_path / "key").write_text(NEXT)
    key_command.renew(command, KEY)
    assert providers.secrets == {KEY, NEXT}
