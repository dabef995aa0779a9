from contextlib import asynccontextmanager

import pytest

from tests.support.user import User
from zeph_tui.config.themes import load_theme
from zeph_tui.ui.app import ChatApp


@pytest.fixture
def launch(configure, start_up):
    @asynccontextmanager
    async def launch(model="gpt-oss-20b", size=(80, 24), prompt="", theme="dark", **flags):
        if model == "gpt-oss-20b":
            flags.setdefault("provider", "box")
        app = ChatApp(start_up(model, **flags), load_theme(theme), prompt)
        async with app.run_test(size=size) as pilot:
            await pilot.pause()
            yield User(pilot)

    return launch
