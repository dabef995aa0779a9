"""Makes the README's screenshot: the real app, comparing efforts on the model that the flags name.

python scripts/screenshot.py --provider llamacpp --model SmolLM3-3B --reasoning-effort off
"""

import asyncio
import sys
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from zeph_tui.cli.arguments import parse
from zeph_tui.config.loading import load_settings
from zeph_tui.config.themes import load_theme
from zeph_tui.selection.launch import Flags, Launch
from zeph_tui.startup.start import start
from zeph_tui.ui.app import ChatApp

PICTURE = Path(__file__).resolve().parent.parent / "docs/screenshot.svg"
COMMAND = "/compare off 300"
PROMPT = (
    "A bat and a ball cost $1.10. The bat costs $1 more than the ball. What does the ball cost?"
)


async def screenshot(app: ChatApp) -> str:
    async with app.run_test(size=(110, 30)) as pilot:

        async def until(is_done: Callable[[], object]) -> None:
            while not is_done():
                await pilot.pause(0.5)

        session = app.view.session
        await until(lambda: session.turns and not session.busy)
        await pilot.press(*COMMAND, "enter")
        await until(lambda: app.view.overlay and not session.is_streaming)
        await pilot.press("right", "home")
        return app.export_screenshot(simplify=True)


if __name__ == "__main__":
    given = parse(sys.argv[1:])
    flags = Flags(given.provider, given.model, given.base_url, choice=given.choice, no_save=True)
    startup = start(Launch(load_settings(given.config), flags=flags))
    with closing(startup.session.runtime):
        PICTURE.write_text(
            asyncio.run(screenshot(ChatApp(startup, load_theme("dark"), PROMPT))), "utf-8"
        )
