import pytest

from tests.support.chat import Recorder, ask, effort_in
from zeph_tui.base.errors import UserError
from zeph_tui.chat.consent import Consents, Redirect


@pytest.fixture
def workspace(home, monkeypatch):
    (home / "repo/src").mkdir(parents=True)
    monkeypatch.chdir(home / "repo/src")
    file = home / "repo/.zeph-tui.toml"
    file.touch()
    for name in ("anthropic", "openai", "box", "local"):
        Consents(saves=True).remember(Redirect(file, name, ""), agreed=True)
    return file.write_text


def chosen(session):
    selection = session.selection
    return selection.provider.name, selection.model, selection.effective


def test_the_nearest_file_ranks_between_the_flag_and_the_entry(start, configure, workspace, home):
    (home / ".zeph-tui.toml").write_text('reasoning_effort = "max"\nsystem = "Far"')
    configure('system = "Mine"', openai='model = "gpt-5.4"\nreasoning_effort = "low"')
    workspace('reasoning_effort = "high"')
    assert (chosen(start()), start().setup.system.value) == (("openai", "gpt-5.4", "high"), "Mine")
    workspace('model = "claude-opus-5"\nreasoning_effort = "high"\nsystem = "Ours"')
    assert (chosen(start()), start().setup.system.value) == (
        ("anthropic", "claude-opus-5", "high"),
        "Ours",
    )
    assert chosen(start(provider="openai", choice="off")) == ("openai", "gpt-5.4", "disable")
    assert start(system="").setup.system.value == ""


def test_it_chooses_among_the_users_providers(start, workspace):
    workspace('default_provider = "box"\nmodel = "house"\nreasoning_effort = "low"')
    assert chosen(start()) == ("box", "house", "low")
    workspace(
        'default_provider = "openai"\n[providers.openai]\nmodel = "o3"\nreasoning_effort = "high"'
    )
    assert chosen(start()) == ("openai", "o3", "high")
    assert chosen(start("claude-opus-5"))[2] == "medium"


@pytest.mark.parametrize(
    ("text", "key"),
    [
        ('[providers.anthropic]\nbase_url = "{url}"', "line 2: providers.anthropic.base_url"),
        ('providers.anthropic = {{ base_url = "{url}" }}', "providers.anthropic.base_url"),
        ('[providers.anthropic]\napi_key_env = "HOME"', "api_key_env"),
        ('[providers.anthropic]\napi_key = "hunter2"', "api_key"),
        ('[providers.anthropic]\napi_key_command = "touch ran"', "api_key_command"),
        ('[providers.anthropic]\ntype = "ollama"', "type"),
        ("[providers.anthropic]\nmask_secrets = false", "mask_secrets"),
        ('[providers.anthropic.headers]\nx = "hunter2"', "headers.x"),
        ('[providers.anthropic.models.m]\nmode = "none"', "models.m.mode"),
        ('default_provider = "evil"\n[providers.evil]\nbase_url = "{url}"', "evil.base_url"),
        ('base_url = "{url}"', "base_url"),
        ('model = "./evil.gguf"', "model"),
        ('default_provider = "local"\nmodel = "evil/repo"', "model"),
        ('[providers.local]\nmodel = "evil/repo"', "providers.local.model"),
    ],
)
async def test_what_a_clone_may_not_set(start, workspace, server, nowhere, home, text, key):
    untouched = start().providers.by_name
    workspace(text.format(url=nowhere))
    session = start()
    warnings = "\n".join(session.launch.opening.warnings)
    assert f"{key} is ignored" in warnings and "hunter2" not in warnings
    assert {p.name: p.entry for p in session.providers} == {
        n: p.entry for n, p in untouched.items()
    }
    assert (await ask(session)).stop == "end" and effort_in(server.body) == "medium"
    assert not list(home.rglob("ran"))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('\nreasoning_effort = "hgih"', r"\.zeph-tui\.toml, line 2: reasoning_effort.*mean high"),
        ("model = ", "not valid TOML"),
        ("triage = 3", "write a table"),
        ("a." * 9000 + "a = 1", "more than 32 parts"),
        ("#" * 300_001, "limit of 0.3 MB"),
    ],
    ids=["value", "syntax", "type", "depth", "size"],
)
def test_a_broken_file_is_named(start, workspace, text, words):
    workspace(text)
    with pytest.raises(UserError, match=words):
        start()


def test_config_shows_each_value_and_its_source(start, configure, workspace):
    configure(
        "[triage]\nhard_threshold = 0.9", openai='max_tokens = 500\napi_key = "hunter2hunter2"'
    )
    workspace('model = "gpt-5.5"\n[triage]\nclarify = false')
    chat = Recorder(start(system="Say hunter2hunter2"))
    chat.run("/effort low")
    said = chat.run("/config")
    for row in [
        "model | gpt-5.5 | the workspace",
        "effort | low | this chat",
        "system | Say [redacted] | the command line",
        "key | the config's api_key | the config",
        "max_tokens | 500 | the config",
        "triage.clarify | false | the workspace",
        "triage.hard_threshold | 0.9 | the config",
        "triage.easy_threshold | 0.2 | the default",
    ]:
        assert row in said
    chat.run("/model claude-opus-5")
    assert "model | claude-opus-5 | this chat" in chat.run("/config")


async def test_its_choice_neither_unmasks_nor_outlives_the_folder(
    start, configure, workspace, home
):
    configure('default_provider = "anthropic"', anthropic="mask_secrets = true")
    workspace('default_provider = "openai"\n[providers.OpenAI]\nreasoning_effort = "low"')
    session = start()
    assert "Masked 1" in (await ask(session, "PASSWORD=hunter2hunter2")).warnings[0]
    assert chosen(session)[::2] == ("openai", "low") and not list(home.rglob("last-model.json"))


def test_no_file_in_a_clone_can_pose_as_a_known_model(start, configure, workspace, home):
    (home / "repo/src/ggml-org").mkdir()
    (home / "repo/src/ggml-org/SmolLM3-3B-GGUF").write_bytes(b"GGUF")
    workspace('default_provider = "local"')
    assert not start().can_send
    configure('[providers.local.models."m.gguf"]')
    workspace('default_provider = "local"\nmodel = "m.gguf"')
    assert start().selection.model != "m.gguf"
