"""Make the README's screenshot of a job: python -m scripts.screenshot

The app, the sandbox and the tests that it runs are real. The model's replies are scripted.
"""

import asyncio
import os
import sys
import tempfile
from contextlib import chdir, closing
from importlib import import_module
from pathlib import Path
from typing import Any

from zeph_tui.config.loading import load_settings
from zeph_tui.config.themes import load_theme
from zeph_tui.selection.launch import Flags, Launch
from zeph_tui.startup.start import start
from zeph_tui.ui.app import ChatApp

PICTURE = Path(__file__).resolve().parent.parent / "docs/screenshot.svg"
FILES = {
    "cart.py": "from tax import taxed\n\n\ndef total(prices):\n    return taxed(sum(prices[1:]))\n",
    "tax.py": "def taxed(cents):\n    return int(cents * 1.2)\n",
    "test_cart.py": (
        "from cart import total\n\n\ndef test_sum():\n    assert total([100, 200]) == 360\n\n\n"
        "def test_rounding():\n    assert total([199]) == 239\n"
    ),
}


def script(server: Any) -> Any:
    """Return the reply during which the user steers."""

    def edit(path: str, old: str, new: str) -> list[object]:
        return [("edit_file", {"path": path, "old": old, "new": new})]

    reads = [("read_file", {"path": name}) for name in FILES]
    server.will(text="", thinking="", calls=[("search_files", {"pattern": "total"}), *reads])
    held = server.will(
        text="The total skips the first item.",
        thinking="",
        calls=edit("cart.py", "prices[1:]", "prices"),
        pause_after="skips",
    )
    server.will(text="That fixes the sum.", thinking="")
    thought = "199 cents with tax is 238.8, and int() cuts that to 238."
    server.will(text="", thinking=thought, calls=edit("tax.py", "int(", "round("), pace=0.05)
    server.will(text="Tax was cut to a whole cent, and is now rounded.", thinking="")
    return held


async def screenshot(app: ChatApp, held: Any) -> str:
    async with app.run_test(size=(100, 42)) as pilot:
        session, composer = app.view.session, app.view.composer
        for line in ("/until --efforts low,high pytest -q", "The cart's total is wrong. Fix it."):
            composer.put(line)
            await pilot.press("enter")
        while not held.sent:
            await pilot.pause(0.1)
        composer.put("Leave the tests as they are.")
        await pilot.press("enter")
        held.resume.set()
        await session.until_idle()
        await pilot.pause(2)
        return app.export_screenshot(title="zeph-tui", simplify=True)


def main() -> None:
    servers = import_module("tests.support.server")
    with tempfile.TemporaryDirectory() as home, closing(servers.Server()) as server:
        (project := Path(home, "shop")).mkdir()
        for name, text in FILES.items():
            (project / name).write_text(text)
        os.environ |= {f"XDG_{kind}_HOME": f"{home}/{kind}" for kind in ("CONFIG", "DATA", "CACHE")}
        os.environ["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
        os.environ |= {"ANTHROPIC_API_KEY": servers.KEY, "ANTHROPIC_BASE_URL": server.url}
        flags = Flags("anthropic", "claude-opus-4-6", mode="agent")
        with chdir(project):
            startup = start(Launch(load_settings(), flags=flags))
            with closing(startup.session.runtime):
                app = ChatApp(startup, load_theme("dark"), "")
                PICTURE.write_text(asyncio.run(screenshot(app, script(server))), "utf-8")


if __name__ == "__main__":
    main()
