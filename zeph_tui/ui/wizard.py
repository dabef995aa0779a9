"""The screen of `--init`: one question at a time, under the answers so far."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.widget import Widget

from zeph_tui.base.text import one_line, printable
from zeph_tui.commands.matching import best_first
from zeph_tui.config.themes import Theme
from zeph_tui.ui.panels.panel import menu_rows, progress_text
from zeph_tui.ui.render.lines import CONSOLE
from zeph_tui.ui.render.styles import STYLES
from zeph_tui.ui.terminal.app import BaseApp
from zeph_tui.wizard.questions import Back, Option
from zeph_tui.wizard.steps import Wizard

T = TypeVar("T")

_MOVES = {"up": -1, "down": 1, "ctrl+p": -1, "ctrl+n": 1, "pageup": -8, "pagedown": 8}


@dataclass
class _Prompt:
    title: str
    options: Sequence[Option] | None = None  # None for a line of text.
    read: Callable[[str], str] | None = None
    typed: str = ""
    hidden: bool = False
    waiting: bool = False
    index: int = 0
    note: Text | None = None

    @property
    def rows(self) -> list[Option]:
        rows = best_first(self.typed, self.options or (), lambda option: [option.label])
        typed = self.typed.strip()
        if self.read and self.options is not None and typed not in ("", *(o.value for o in rows)):
            rows.append(Option(typed, typed, "as typed"))
        return rows


class WizardPanel(Widget):
    """The wizard's `Asker`. Keys wait in a queue, so one typed ahead goes to the next question."""

    DEFAULT_CSS = "WizardPanel { height: 1fr; padding: 1 2; background: $background; }"
    ALLOW_SELECT = False

    def __init__(self) -> None:
        super().__init__()
        self._answers: Sequence[tuple[str, str]] = ()
        self._prompt = _Prompt("")
        self.keys: asyncio.Queue[tuple[str, str]] = asyncio.Queue()  # A key's name, and its text.

    def recap(self, lines: Sequence[tuple[str, str]]) -> None:
        self._answers = lines

    async def choose(
        self,
        title: str,
        options: Sequence[Option],
        *,
        default: str = "",
        read: Callable[[str], str] | None = None,
    ) -> str:
        index = next((n for n, option in enumerate(options) if option.value == default), 0)
        return await self._ask(_Prompt(title, options, read, index=index))

    async def type_in(
        self, title: str, read: Callable[[str], str], *, default: str = "", hidden: bool = False
    ) -> str:
        return await self._ask(_Prompt(title, None, read, default, hidden))

    async def wait(self, title: str, work: Awaitable[T]) -> T:
        self._prompt = _Prompt(title, waiting=True)
        self.refresh()
        ahead: list[tuple[str, str]] = []

        async def escape() -> None:
            while (key := await self.keys.get())[0] != "escape":
                ahead.append(key)

        task = asyncio.ensure_future(work)
        both: list[asyncio.Future[Any]] = [task, asyncio.create_task(escape())]
        try:
            await asyncio.wait(both, return_when=asyncio.FIRST_COMPLETED)
            if not task.done():
                raise Back
        finally:
            for future in both:
                future.cancel()
        while not self.keys.empty():
            ahead.append(self.keys.get_nowait())
        for key in ahead:
            self.keys.put_nowait(key)
        return task.result()

    def progress(self, done: int, total: int) -> None:
        self._prompt.note = progress_text("", done, total)
        self.refresh()

    async def _ask(self, prompt: _Prompt) -> str:
        self._prompt = prompt
        while True:
            self.refresh()
            key, text = await self.keys.get()
            rows, prompt.note = prompt.rows, None
            if key == "escape":
                raise Back
            if key == "enter" and (rows or prompt.options is None):
                answer = rows[prompt.index].value if rows else prompt.typed
                try:
                    return prompt.read(answer) if prompt.read else answer
                except ValueError as error:
                    said = printable(str(error))
                    prompt.note = Text(said[:1].upper() + said[1:], STYLES.error)
            elif key in _MOVES:
                prompt.index = max(0, min(prompt.index + _MOVES[key], len(rows) - 1))
            elif text or key in ("backspace", "ctrl+u", "ctrl+w"):
                kept = prompt.typed if text else prompt.typed[:-1] if key == "backspace" else ""
                prompt.typed, prompt.index = kept + text, 0

    def render(self) -> Text:
        prompt = self._prompt
        width, height = self.size
        lines = [Text("Set up zeph-tui", STYLES.heading), Text()]
        for name, value in self._answers:
            shown = one_line(value, max(width - 10, 8))
            lines.append(Text.assemble((name.ljust(10), STYLES.muted), (shown, STYLES.text)))
        lines += [Text()] if self._answers else []
        lines += Text(printable(prompt.title), STYLES.strong).wrap(CONSOLE, max(width, 1))
        if not prompt.waiting:
            typed = "•" * len(prompt.typed) if prompt.hidden else prompt.typed
            lines.append(
                Text.assemble((typed[-max(width - 1, 1) :], STYLES.text), ("▏", STYLES.accent))
            )
        if prompt.note:
            lines += prompt.note.wrap(CONSOLE, max(width, 1))
        lines = lines[-max(height - 3, 1) :]
        rows = [(option.label, option.note) for option in prompt.rows]
        lines += menu_rows(rows, prompt.index, max(height - len(lines) - 2, 1), width)
        lines += [Text()] * (height - len(lines) - 1)
        keys = "↑↓ choose · Enter takes it" if rows else "Enter takes it · Ctrl+U clears"
        keys = "Esc stops" if prompt.waiting else f"{keys} · Esc goes back"
        return Text("\n").join([*lines, Text(f"{keys} · Ctrl+C leaves", STYLES.muted)])


class WizardApp(BaseApp):
    def __init__(self, wizard: Wizard, theme: Theme) -> None:
        super().__init__(theme)
        self._wizard = wizard
        self._panel = WizardPanel()
        self.outcome = ""

    def compose(self) -> ComposeResult:
        yield self._panel

    def on_mount(self) -> None:
        self.run_worker(self._ask_all())

    async def _ask_all(self) -> None:
        self.outcome = await self._wizard.run(self._panel)
        self.exit()

    def on_key(self, event: events.Key) -> None:
        event.prevent_default()
        if event.key in ("ctrl+c", "ctrl+d"):
            self.exit()
        self._panel.keys.put_nowait((event.key, (event.is_printable and event.character) or ""))

    def on_paste(self, event: events.Paste) -> None:
        self._panel.keys.put_nowait(("paste", "".join(filter(str.isprintable, event.text))))
