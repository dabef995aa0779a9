"""The app: a shell around the open chats, which hands each key to the one in view."""

import asyncio
from collections.abc import Sequence
from functools import partial

from textual import events
from textual.app import ComposeResult

from zeph_tui.base.errors import UserError
from zeph_tui.base.messages import Attachment
from zeph_tui.base.text import printable
from zeph_tui.chat.session import Session
from zeph_tui.config.themes import Theme
from zeph_tui.locales import words_for
from zeph_tui.startup.start import Startup, shell_project
from zeph_tui.ui.chat_view import ChatView
from zeph_tui.ui.keys.keymap import Keymap
from zeph_tui.ui.tabs import Tabs
from zeph_tui.ui.terminal.app import BaseApp
from zeph_tui.ui.warm_up import warm_up

_WARM_UP_DELAY = 0.03


class ChatApp(BaseApp, inherit_bindings=False):
    CSS_PATH = "app.tcss"
    AUTO_FOCUS = "Composer"

    def __init__(
        self,
        startup: Startup,
        theme: Theme,
        prompt: str = "",
        warnings: Sequence[str] = (),
        files: Sequence[Attachment] = (),
    ) -> None:
        super().__init__(theme)
        self._startup = startup
        runtime = self.runtime = startup.session.runtime
        self.cut_short: list[Session] = []  # The chats that had a reply under way at the end.
        self._first_prompt = prompt
        self._first_files = files
        settings = runtime.launch.settings
        self.keymap = Keymap(settings)
        runtime.words, no_language = words_for(settings.language, settings.file)
        self._warnings = [*warnings, *filter(None, [self.keymap.warning, no_language])]

    @property
    def view(self) -> ChatView:
        return self.tabs.current.view

    def is_bound(self, key: str) -> bool:
        return key in self.keymap.bound

    def compose(self) -> ComposeResult:
        self.tabs = Tabs(self, self._startup.session, self.keymap)
        yield self.view

    async def on_event(self, event: events.Event) -> None:
        """Handle keys one at a time and to the end, so that typing ahead never lands elsewhere."""
        if not isinstance(event, events.Key | events.Paste):
            await super().on_event(event)
            return
        self.app_focus = True
        was_asked = self.view.session.user.current
        await self.tabs.current.controls.process(event)
        if was_asked:
            await asyncio.sleep(0)  # An answer takes effect before the next key.
        await self.tabs.catch_up()

    def on_mount(self) -> None:
        runtime, view = self.runtime, self.view
        runtime.store.on_warning = lambda: self.call_later(self._show_store_warnings)
        if (workspace := runtime.launch.workspace).given:
            view.show_notice(f"{workspace.file} sets {', '.join(sorted(workspace.given))}.")
        for warning in [*self._warnings, *runtime.store.pop_warnings()]:
            view.warn(warning)
        selection = view.session.selection
        if selection.model and not (selection.provider.has_key or self._startup.open_starts):
            view.warn(selection.provider.no_key)
        for file in self._first_files:
            view.attach(file)
        self._start_first_prompt()
        view.update_status()
        self.tabs.redraw()
        self.call_after_refresh(self.set_timer, _WARM_UP_DELAY, self._warm_up)

    async def on_unmount(self) -> None:
        self.cut_short = [session for session in self.tabs.sessions if session.busy]
        self.tabs.save_all()
        await self.runtime.tools.aclose()

    def _show_store_warnings(self) -> None:
        view = self.view
        for warning in self.runtime.store.pop_warnings():
            view.warn(warning)
            if view.overlay:
                view.overlay.show_notice(warning)
        view.update_status()

    def _start_first_prompt(self) -> None:
        view, template = self.view, self._startup.template
        typed = view.draft.as_typed(printable(self._first_prompt), "", template)
        # A template with nothing to work on waits for the user's words.
        is_whole = template and (self._first_files or not template.takes_words)
        opens_history = self.runtime.launch.flags.resume == ""
        is_sent = not opens_history and (self._first_prompt.strip() or is_whole)

        def on_settled_provider() -> None:
            if is_sent:
                view.instructions.ask(then=partial(self._send_first_prompt, view, typed))
            elif opens_history:
                view.composer.put(view.composer.text or typed)
            else:
                if template:
                    view.composer.put(view.composer.text or f"{typed} ")
                view.instructions.ask()

        if is_sent:
            view.composer.prompts.add(typed)
        view.consent.ask_about_workspace(self._startup, then=on_settled_provider)
        if opens_history:
            view.open_history("")

    def _send_first_prompt(self, view: ChatView, typed: str) -> None:
        try:
            project = shell_project(self.runtime.launch)
            view.send(self._first_prompt, template=self._startup.template, project=project)
        except UserError as error:
            view.composer.put(typed)
            view.show_error(str(error))

    def _warm_up(self) -> None:
        if not self.view.consent.is_pending:
            self.view.preflight.start()
        self.view.session.tools.start_servers()
        self.run_worker(self._catch_up(), name="warm-up")

    async def _catch_up(self) -> None:
        view = self.view
        # A question's answer is typed where the draft would go.
        if not (view.session.user.current or view.consent.is_pending):
            await view.draft.restore()
        await self.tabs.shared.history.tidy()
        await warm_up(view.session)
