"""Other clients' commands and skills, in the app."""

from tests.support.chat import texts_in
from tests.support.sandbox import put
from tests.support.tools import approve


async def test_a_skills_effort_shows_before_enter_and_is_sent(launch, server, home):
    top = "description: Weigh a design\nargument-hint: [file] [goal]\neffort: high"
    put(home / ".agents/skills/weigh/SKILL.md", f"---\n{top}\n---\nWeigh $1 for $2.")
    put(home / ".agents/skills/weights/SKILL.md", "---\ndescription: x\nuser-invocable: no\n---\nx")
    async with launch("gpt-5.5") as user:
        await user.press(*"/wei")
        assert "/weigh [file] [goal]" in user.screen and "high · Weigh a design" in user.screen
        assert "/weights" not in user.screen
        await user.press("tab")
        assert "high" in user.status
        await user.ask("this speed")
        await user.ask("And?")
    assert [seen.body["reasoning"]["effort"] for seen in server.received] == ["high", "medium"]
    assert texts_in(server.body)[0].startswith("Weigh this for speed.")


async def test_a_command_waits_for_approval(launch, server, home):
    put(home / ".claude/commands/look.md", "State: !`touch ran; echo $1`")
    async with launch("gpt-5.5", mode="agent") as user:
        await user.enter("/look fine")
        await user.sees("touch ran; echo fine")
        await approve(user, "n")
        await user.sees("/look was not sent")
        assert user.draft == "/look fine" and not (server.received or (home / "ran").exists())
        await user.press("enter")
        await approve(user, "y")
        await user.until(lambda: server.received)
    assert texts_in(server.body) == ["State: fine"]
