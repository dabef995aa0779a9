import os
import stat
import sys

import pytest

from tests.support.chat import Recorder, ask
from tests.support.server import KEY
from zeph_tui.base.errors import UserError
from zeph_tui.config.loading import load_settings
from zeph_tui.config.writing import save_default

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX modes, links and a shell")
MINE = """\
# My config
theme = "light"  # easy on the eyes

[providers.openai]
# the cheap one
model = "gpt-5.4"   # for now
reasoning_effort = "low"

[triage]
clarify = false

[providers.box]
base_url = "http://box.example"
"""


@pytest.mark.parametrize(
    ("encoding", "end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")]
)
def test_comments_entries_and_encoding_survive(write_config, encoding, end):
    file = write_config(MINE.replace("\n", end).encode(encoding))
    save_default(file, "openai", {"model": "o3", "reasoning_effort": None})
    expected = MINE.replace("gpt-5.4", "o3").replace('reasoning_effort = "low"\n', "")
    expected = expected.replace("eyes\n", 'eyes\ndefault_provider = "openai"\n')
    assert file.read_bytes() == expected.replace("\n", end).encode(encoding)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "# only a comment",
        MINE,
        'providers = { openai = { model = "a" } }',
        'providers.openai.model = "a"\ntheme = "dark"',
        '[providers]\nopenai.model = "a"',
        '[providers.gemini.models.m]\nmode = "none"',
        '[providers.gemini.models.m]\nmode = "none"\n[triage]\n[providers.gemini]\nmodel = "a"',
    ],
)
@pytest.mark.parametrize("provider", ["openai", "gemini"])
def test_any_layout_can_be_edited(write_config, text, provider):
    save_default(write_config(text), provider, {"model": 'x"y', "reasoning_effort": "low"})
    settings = load_settings()
    assert (settings.default_provider, settings.providers[provider].model) == (provider, 'x"y')


@posix
def test_a_link_stays_a_link_and_a_key_makes_the_file_private(write_config, home):
    link, real = write_config(""), home / "dotfiles.toml"
    link.unlink()
    link.symlink_to(real)
    real.write_text(MINE)
    real.chmod(0o644)
    save_default(link, "openai", {"model": "o3"})
    assert link.is_symlink() and "o3" in real.read_text()
    assert stat.S_IMODE(real.stat().st_mode) == 0o644
    save_default(link, "openai", {"api_key": KEY})
    assert stat.S_IMODE(real.stat().st_mode) == 0o600


@pytest.mark.parametrize("text", ["theme = ", "them = 'dark'"])
def test_a_config_that_broke_meanwhile_is_never_overwritten(start, write_config, text):
    chat = Recorder(start("gpt-5.5"))
    file = write_config(text)
    with pytest.raises(UserError, match=r"config\.toml"):
        chat.run("/save-default")
    assert file.read_text() == text


def test_a_failed_write_leaves_the_old_file_and_no_litter(write_config, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    file = write_config(MINE)
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(UserError, match="No space left"):
        save_default(file, "openai", {"model": "o3"})
    assert file.read_text() == MINE and list(file.parent.iterdir()) == [file]


def test_save_default_is_what_the_next_start_uses(start, configure):
    configure(anthropic='reasoning_effort = "low"')
    chat = Recorder(start("claude-opus-4-6"))
    for line, choice in [("/think-tokens 8k", "budget:8000"), ("/effort off", "disable")]:
        chat.run(line)
        assert "config.toml" in chat.run("/save-default")
        chat.run("/effort default")
        for session in (chat.session, start()):
            assert (session.selection.model, session.selection.effective) == (
                "claude-opus-4-6",
                choice,
            )


def test_saving_a_flags_address_redirects_no_entry(start, server, nowhere):
    for flags in ({}, {}, {"provider": "openai"}):
        Recorder(start("m", base_url=nowhere, **flags)).run("/save-default")
    providers = load_settings().providers
    assert providers["openai"].base_url == server.url
    assert [name for name, entry in providers.items() if entry.base_url == nowhere] == [
        "server",
        "openai-2",
    ]


@posix
async def test_a_key_command_runs_once_and_only_when_needed(
    start, configure, server, home, monkeypatch
):
    monkeypatch.setenv("OPENAI_API_KEY", "the-usual-one")
    configure(openai=f"api_key_command = 'echo x >> runs; echo {KEY}; echo a note'")
    chat = Recorder(start("gpt-5.5"))
    chat.run("/request")
    assert not (home / "runs").exists()
    for _ in range(2):
        assert (await ask(chat.session, KEY)).stop == "end"
    assert (home / "runs").read_text() == "x\n"
    assert KEY not in chat.run("/request") + chat.run("/config")


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (
            [sys.executable, "-c", f"import sys; print('{KEY}'); sys.exit('locked {KEY}')"],
            "1: locked",
        ),
        ([sys.executable, "-c", "pass"], "printed nothing"),
        (["no-such-program"], "could not start"),
    ],
)
def test_a_failing_key_command_is_explained(run, configure, command, words):
    configure(openai=f"api_key_command = {command!r}")
    result = run("-p hi -m gpt-5.5")
    assert result.status == 2 and words in result.err and KEY not in result.err


def test_a_saved_address_keeps_its_entrys_key_and_masking(start, configure, nowhere):
    lines = 'api_key_command = ["pass", "x"]\nmask_secrets = true\nmodels."m.1".mode = "none"'
    configure(anthropic=lines)
    Recorder(start("m.1", provider="anthropic", base_url=nowhere)).run("/save-default")
    old, new = (load_settings().providers[name] for name in ("anthropic", "anthropic-2"))
    assert new.base_url == nowhere and new.mask_secrets
    assert (new.api_key_command, new.models) == (old.api_key_command, old.models)


def test_comments_stay_with_what_they_explain(write_config):
    file = write_config(
        "[providers.xai]\nthinking_budget = 2000 # cheap\n\n# Work\n[providers.groq]\n"
    )
    save_default(file, "xai", {"thinking_budget": None, "reasoning_effort": "low"})
    assert '# cheap\nreasoning_effort = "low"\n\n# Work\n[providers.groq]' in file.read_text()


@posix
def test_a_failing_key_command_is_not_run_again_at_once(run, configure, home):
    configure(openai="api_key_command = 'echo x >> runs; exit 7'")
    assert run("-p hi --provider openai -m mystery").status == 2
    assert (home / "runs").read_text() == "x\n"
