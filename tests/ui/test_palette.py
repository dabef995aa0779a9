async def test_it_opens_on_a_slash_and_completes_command_then_argument(launch):
    async with launch("claude-opus-4-6") as user:
        await user.press("/")
        assert "/think-tokens [N]" in user.screen
        await user.press(*"rsn", "tab")
        assert user.draft == "/reasoning-effort "
        assert "max " in user.screen and "xhigh" not in user.screen
        await user.press(*"hg", "tab")
        assert user.draft == "/reasoning-effort high"
        await user.press("enter")
        assert "· high" in user.status and user.draft == ""
        assert "Tab completes" not in user.screen


async def test_enter_runs_the_row_that_was_moved_to(launch):
    async with launch("claude-opus-4-6") as user:
        await user.press(*"/provider ", "down", "enter")
        assert user.status.startswith(" openai")


async def test_enter_runs_a_complete_command_as_typed(launch, server):
    async with launch("qwen3.8-27b", provider="box") as user:
        await user.enter("/effort")
        assert "is medium, from the default" in user.screen
        await user.enter("/effort high")  # The palette is showing xhigh.
        assert "does not offer high" in user.screen and "· medium" in user.status
        assert user.draft == ""
        await user.press("up")
        assert user.draft == "/effort high"
        await user.press("up")
        assert user.draft == "/effort"
    assert server.received == []


async def test_enter_only_fills_in_a_guess(launch):
    async with launch() as user:
        await user.enter("/qt")
        assert user.draft == "/quit" and user.app.is_running


async def test_escape_closes_it_until_the_next_edit(launch):
    async with launch() as user:
        await user.press(*"/mo", "escape")
        assert "Tab completes" not in user.screen and user.draft == "/mo"
        await user.press("d")
        assert "/model [ID" in user.screen


async def test_help_lists_commands_and_keys(launch):
    async with launch(size=(140, 100)) as user:
        await user.press("f1")
        assert "/effort, /reasoning" in user.screen and "Shift+Tab" in user.screen
