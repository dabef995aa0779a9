"""Each screen: as a snapshot, and at the smallest size that the layout must hold at."""

import json
from datetime import datetime
from functools import partialmethod
from itertools import count

import pytest
from rich.cells import cell_len

from tests.support import snapshots
from tests.support.history import MODEL, answered, store_a_week, store_chat
from tests.support.user import User
from zeph_tui import embedded
from zeph_tui.catalog import table
from zeph_tui.chat.step import Step
from zeph_tui.chat.turn import Turn
from zeph_tui.config.loading import load_settings
from zeph_tui.config.themes import load_theme
from zeph_tui.selection.launch import Launch
from zeph_tui.ui.overlays import charts
from zeph_tui.ui.wizard import WizardApp
from zeph_tui.wizard.steps import Wizard

THEN = datetime(2025, 6, 30)
ANSWER = """Use a **heap**, so that each step costs $O(\\log n)$.

```python
heap = [(0, start)]  # nearest first
```

| Graph | Cost |
|---|--:|
| sparse | `E log V` |
"""


@pytest.fixture(autouse=True)
def stored(monkeypatch):
    """A history, and clocks that stand still."""

    class Today:
        today = THEN.date

    numbers = count()
    monkeypatch.setattr("tests.support.history.new_id", lambda: f"{next(numbers):08}")
    monkeypatch.setattr(charts, "date", Today)
    monkeypatch.setattr(
        table.LevelSource, "sentence", partialmethod(table.LevelSource.sentence, THEN.date())
    )
    monkeypatch.setattr(Turn, "elapsed", property(lambda t: 1.0 + t.ended + 2 * bool(t.text)))
    monkeypatch.setattr(Step, "elapsed", property(lambda s: 1.0 + bool(s.stop) + 2 * bool(s.text)))
    store_a_week(THEN)
    prompt, thought = "How do I find shortest paths?", "The edges are positive, so Dijkstra fits."
    turn = answered("high", 4.9, 702, 0.029, days_ago=-1, today=THEN, prompt=prompt, text=ANSWER)
    store_chat(turn.with_reply(turn.text, thought), id="paths")


async def empty(user, server):
    await user.enter("/new")
    return "Think harder"


async def receipt(user, server):
    return "$0.029"


async def palette(user, server):
    await user.press(*"/effort ")
    return "No thinking"


async def picker(user, server):
    await user.press("ctrl+t", *"opus-4-6")
    await user.until(lambda: any(user.view.overlay._records.values()))
    await user.until(lambda: not user.view.overlay.state.still_asking)
    return "[medium]"


async def messages(user, server):
    await user.press("tab")
    return "Reply 1 of 1"


async def questions(user, server):
    question = {"question": "Which provider?", "options": ["Google", "GitHub"]}
    server.will(text=json.dumps({"questions": [question]}))
    await user.enter("/new")
    await user.enter("Add OAuth")
    return "2 GitHub"


async def comparison(user, server):
    await user.enter("/compare low high")
    await user.until(lambda: user.view.overlay and not user.session.comparison.is_streaming)
    return "[1: low]"


async def stats(user, server):
    await user.enter("/stats")
    return "By effort"


async def history(user, server):
    await user.press("f2")
    return "How do I"


async def keys(user, server):
    await user.press("f1")
    return "In the chat"


SCREENS = [empty, receipt, palette, picker, messages, questions, comparison, stats, history, keys]
CASES = [(screen, theme, (80, 24)) for screen in SCREENS for theme in ("dark", "light")]
CASES += [(screen, "dark", (140, 40)) for screen in (receipt, comparison, stats)]
CASES += [(screen, "dark", (40, 10)) for screen in SCREENS]


@pytest.mark.parametrize(
    ("screen", "theme", "size"), CASES, ids=[f"{s.__name__}-{t}-{w}x{h}" for s, t, (w, h) in CASES]
)
async def test_a_screen(launch, server, request, screen, theme, size):
    async with launch("", size=size, theme=theme, resume="paths") as user:
        await user.sees(await screen(user, server))
        assert set(map(cell_len, user.lines)) == {size[0]} and "medium" in user.status
        assert MODEL[:6] in user.status
        snapshots.check(user.app, request.node.callspec.id)


@pytest.mark.parametrize("theme", ["dark", "light"])
async def test_the_wizard(theme, monkeypatch):
    monkeypatch.setattr(embedded, "is_installed", lambda: True)  # the screen says whether it is
    app = WizardApp(Wizard(Launch(load_settings())), load_theme(theme))
    async with app.run_test() as pilot:
        await User(pilot).sees("Anthropic")
        snapshots.check(app, f"wizard-{theme}-80x24")
