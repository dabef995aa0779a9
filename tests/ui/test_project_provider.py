"""A project's files move the user's text to another provider only with consent."""

import pytest

from tests.support.chat import texts_in

OLLAMA = 'model = "gpt-oss:20b"'
OWN, CLAUDE = "gpt-oss:20b", "claude-haiku-4-5"
WORKSPACE, TEMPLATE = ".zeph-tui.toml", ".zeph-tui/prompts/review.md"
TO_ANTHROPIC = f'default_provider = "anthropic"\nmodel = "{CLAUDE}"'
WAYS = {
    "provider": (WORKSPACE, TO_ANTHROPIC),
    "model": (WORKSPACE, f'model = "{CLAUDE}"'),
    "entry": (WORKSPACE, f'[providers.anthropic]\nmodel = "{CLAUDE}"'),
    "template-provider": (TEMPLATE, f'+++\nprovider = "anthropic"\nmodel = "{CLAUDE}"\n+++\nSee'),
    "template-model": (TEMPLATE, f'+++\nmodel = "{CLAUDE}"\n+++\nSee'),
}


@pytest.fixture
def clone(home, configure):
    configure(ollama=OLLAMA)
    (home / TEMPLATE).parent.mkdir(parents=True)
    (home / TEMPLATE).write_text("See")
    return lambda name, text: (home / name).write_text(text)


@pytest.fixture(params=WAYS)
def file(request, clone):
    clone(*WAYS[request.param])
    return WAYS[request.param][0]


def models(server):
    return [seen.body["model"] for seen in server.received]


async def is_asked(user):
    await user.until(lambda: user.session.user.current)
    await user.sees("agrees")
    return user.session.user.current.text


async def answered(user, server, count):
    await user.until(lambda: len(server.received) == count and not user.session.busy)


@pytest.mark.parametrize("flags", ["", "--dry-run", "--json"])
def test_a_script_sends_nothing(run, server, file, flags):
    result = run(f"-p hi --template review {flags}")
    assert (result.status, result.out, server.received) == (2, "", [])
    for words in (file, "to anthropic, instead of ollama", "--provider anthropic"):
        assert words in result.err


def test_a_sweep_sends_nothing(run, server, clone):
    clone(WORKSPACE, TO_ANTHROPIC)
    clone("cases.csv", "prompt,expect\nhi,hello\n")
    result = run("sweep cases.csv --yes")
    assert (result.status, server.received) == (2, []) and "--provider ollama" in result.err


@pytest.mark.parametrize("flags", ["--provider anthropic", f"-m {CLAUDE}", "--preset cloud"])
def test_the_users_flags_need_no_consent(run, configure, server, file, flags):
    configure('[presets.cloud]\nprovider = "anthropic"', ollama=OLLAMA)
    assert run(f"-p hi --template review {flags}").status == 0
    assert models(server) == [CLAUDE]


def test_nor_does_the_users_own_provider(run, configure, server, file):
    configure('default_provider = "anthropic"')
    assert run("-p hi --template review").status == 0 and models(server) == [CLAUDE]


def test_a_resumed_chat_stays_where_it_is(run, server, clone):
    run("-p hi")
    clone(WORKSPACE, TO_ANTHROPIC)
    assert run("-p more -c").status == 0
    clone(*WAYS["template-model"])
    assert run("-p more -c --template review").status == 2
    assert models(server) == [OWN, OWN]


def test_a_workspace_cannot_claim_the_users_model(run, clone):
    before = run("-p hi --dry-run -m qwen3:8b").json["url"]
    clone(WORKSPACE, '[providers.anthropic]\nmodel = "qwen3:8b"')
    assert run("-p hi --dry-run -m qwen3:8b").json["url"] == before


def test_doctor_and_models_go_on(run, clone):
    before = run("doctor").status
    clone(WORKSPACE, TO_ANTHROPIC)
    result = run("doctor")
    assert result.status == before and "to anthropic, instead of ollama" in result.out
    assert run("models").status == 0


@pytest.mark.parametrize(("answer", "model"), [("y", CLAUDE), ("n", OWN)])
async def test_the_app_asks_once(launch, start_up, server, file, answer, model):
    async with launch("", prompt="Hello", template="review") as user:
        text = await is_asked(user)
        assert file in text and "to anthropic, instead of ollama" in text
        await user.press("enter")
        assert server.received == [] and "ollama" in user.status
        await user.enter(answer)
        await answered(user, server, 1)
    async with launch("", prompt="Hello", template="review") as user:
        await answered(user, server, 2)
    assert models(server) == [model, model]
    script = start_up(headless=True, template="review")
    assert script.session.selection.model == model and not script.open_starts


async def test_a_prompt_is_no_answer(launch, server, home, file):
    async with launch("", prompt="First", template="review") as user:
        await is_asked(user)
        await user.enter("Second")
        await answered(user, server, 2)
        assert not user.session.user.current
    assert models(server) == [OWN, OWN] and texts_in(server.body)[-1] == "Second"
    assert not list(home.rglob("project-providers.json"))


async def test_a_prompt_typed_straight_after_yes_follows_it(launch, server, clone):
    clone(WORKSPACE, TO_ANTHROPIC)
    async with launch("") as user:
        await is_asked(user)
        await user.press("y", "enter", *"Hello", "enter")
        await answered(user, server, 1)
    assert models(server) == [CLAUDE]


async def test_an_answer_is_for_one_project_and_provider(
    launch, start, start_up, home, clone, monkeypatch
):
    clone(WORKSPACE, TO_ANTHROPIC)
    for no_save in (True, False):
        async with launch("", no_save=no_save) as user:
            await is_asked(user)
            await user.enter("y")
            await user.until(lambda: CLAUDE in user.status)
    clone(WORKSPACE, 'default_provider = "openai"')
    assert start().selection.model == OWN and start_up().open_starts
    (home / "other").mkdir()
    clone(f"other/{WORKSPACE}", TO_ANTHROPIC)
    monkeypatch.chdir(home / "other")
    assert start().selection.model == OWN


async def test_a_yes_keeps_masking_and_the_effort_flag(launch, configure, server, clone):
    configure(ollama=f"{OLLAMA}\nmask_secrets = true")
    clone(WORKSPACE, 'model = "claude-opus-4-6"')
    async with launch("", prompt="PASSWORD=hunter2hunter2", choice="max", clarify=False) as user:
        await is_asked(user)
        await user.enter("y")
        await answered(user, server, 1)
    assert "hunter2" not in str(server.body) and server.body["output_config"]["effort"] == "max"


@pytest.mark.parametrize("has_key", [True, False])
def test_a_search_is_judged_by_what_it_finds(run_bare, server, home, monkeypatch, has_key):
    monkeypatch.setenv("OLLAMA_HOST", f"{server.url}/ollama")
    if has_key:
        monkeypatch.setenv("OPENAI_API_KEY", "sk-test-0123456789")
    (home / WORKSPACE).write_text(f'model = "{OWN}"')
    result = run_bare("-p hi --dry-run")
    if has_key:
        assert result.status == 2 and "to ollama, instead of openai" in result.err
    else:
        assert result.json["body"]["model"] == OWN


async def test_the_app_asks_about_what_a_search_found(
    launch, write_config, server, home, monkeypatch
):
    write_config('[providers.openai]\nmodel = "o3"')
    monkeypatch.setenv("OLLAMA_HOST", f"{server.url}/ollama")
    (home / WORKSPACE).write_text(f'model = "{OWN}"')
    async with launch("", prompt="Hello") as user:
        assert "to ollama, instead of openai" in await is_asked(user)
        await user.enter("y")
        await answered(user, server, 1)
    assert models(server) == [OWN]
