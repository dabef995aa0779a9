from tests.support.chat import effort_in


def efforts(user):
    *levels, last = next(line for line in user.lines if "│ Effort" in line).strip("│ ").split()[1:]
    assert last == "auto"
    return levels


async def test_model_and_effort_are_taken_together_and_sent(launch, server):
    async with launch("gpt-5.5") as user:
        await user.press("ctrl+t", *"haiku 4.5", "right", "right")
        assert efforts(user) == ["off", "low", "medium", "high", "[xhigh]", "max"]
        assert "thinking.budget_tokens=7000" in user.screen
        assert "Thinks at length" in user.screen
        assert "openai · gpt-5.5 · medium" in user.status
        await user.press("enter")
        assert "anthropic · claude-haiku-4-5 · xhigh (7,000 tokens)" in user.status
        await user.ask("hi")
    assert (server.body["model"], effort_in(server.body)) == ("claude-haiku-4-5", 7000)


async def test_the_control_follows_the_highlighted_model(launch):
    async with launch("claude-opus-5-6") as user:
        await user.enter("/model")
        await user.press(*["left"] * 5)
        assert efforts(user) == ["[low]", "medium", "high", "xhigh", "max"]
        await user.press(*"gpt-5.5", "down")
        assert "› gpt-5.5-pro" in user.screen
        assert efforts(user) == ["[medium]", "high", "xhigh"]
        await user.press("ctrl+u", *"gpt-4o", "right")
        assert "It does not think" in user.screen and "no thinking field" in user.screen


async def test_escape_changes_nothing(launch):
    async with launch("gpt-5.5") as user:
        await user.press(*"draft", "ctrl+t", "down", "right", "escape", "!")
        assert "Model and effort" not in user.screen
        assert "gpt-5.5 · medium" in user.status and user.draft == "draft!"


async def test_a_budget_in_force_is_a_stop_and_survives_enter(launch):
    async with launch("claude-opus-4-6", choice="budget:8000") as user:
        await user.press("ctrl+t")
        assert efforts(user) == ["off", "low", "[8,000", "tokens]", "medium", "high", "max"]
        await user.press("enter")
        assert "8,000 tokens" in user.status
        await user.press("shift+tab")
        assert "· medium" in user.status and "replaced the budget" in user.screen


async def test_a_server_with_no_model_asks_for_its_id(launch, server):
    async with launch("", base_url=server.url, prompt="hello") as user:
        await user.sees("Model and effort")
        await user.press("enter")
        assert "Type the id" in user.screen
        await user.press(*"opus")
        assert "[server default]" in user.screen
        await user.press("right", "enter")
        assert "compatible · opus · low (unverified)" in user.status
        await user.sees("The answer.")
    assert (server.body["messages"][0]["content"], effort_in(server.body)) == ("hello", "low")


async def test_shift_tab_goes_round_the_offered_levels(launch):
    async with launch("deepseek-flash") as user:
        seen = []
        for _ in range(5):
            await user.press("shift+tab")
            seen.append(user.status.split()[4])
        assert seen == ["high", "max", "off", "low", "high"]
        await user.enter("/model gpt-4o")
        await user.press("shift+tab")
        assert "has no levels" in user.screen and "no thinking" in user.status


async def test_the_effort_is_never_cut_from_the_status_bar(launch):
    async with launch(
        "a-very-long-model-name" * 3, provider="box", choice="high", size=(40, 10)
    ) as user:
        assert "box · a-very" in user.status and "high" in user.status
