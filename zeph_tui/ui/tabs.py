"""The open chats: opening, switching and closing them. One that is left goes on working."""

import gc
import time
from collections.abc import Awaitable, Sequence
from dataclasses import dataclass, field
from functools import partial

from zeph_tui.base.errors import UserError
from zeph_tui.chat.events import SessionEvent, TurnEnded, TurnProgress
from zeph_tui.chat.resume import resume
from zeph_tui.chat.session import Session
from zeph_tui.store.records import StoredChat
from zeph_tui.ui.chat_view import ChatView
from zeph_tui.ui.controls import Controls
from zeph_tui.ui.keys.keymap import Keymap
from zeph_tui.ui.overlays.history_state import HistoryState
from zeph_tui.ui.panels.tab_bar import TabBar, TabLabel, TabMark
from zeph_tui.ui.shared import Shared
from zeph_tui.ui.terminal.app import BaseApp
from zeph_tui.ui.terminal.window import Window

MAX_OPEN = 9  # Past this, a chat that is at rest closes by itself. It stays in the history.
_AFTER_CLOSING_SECONDS = 0.2


@dataclass(eq=False)
class Tab:
    view: ChatView
    controls: Controls
    unseen: TabMark | None = None  # How a reply ended while the user was elsewhere.
    last_seen: float = field(default_factory=time.monotonic)

    @property
    def session(self) -> Session:
        return self.view.session

    @property
    def mark(self) -> TabMark | None:
        if self.session.user.current:
            return "waiting"
        return "streaming" if self.session.is_streaming else self.unseen

    @property
    def holds_work(self) -> bool:
        """Whether closing it would stop or drop anything."""
        view = self.view
        has_draft = view.composer.text or view.draft.ready or view.shell.is_running
        session = self.session
        return bool(session.busy or session.queue or has_draft or session.project.background.count)

    @property
    def is_untouched(self) -> bool:
        return not (self.session.turns or self.holds_work)


class Tabs:
    def __init__(self, app: BaseApp, first: Session, keymap: Keymap) -> None:
        self._app = app
        runtime = self._runtime = first.runtime
        self._bar = TabBar(keymap, self.go_to)
        self._mounting: list[Awaitable[object]] = []
        window = Window(app, runtime.launch.settings.notify)
        history = HistoryState(runtime, lambda: self.sessions)
        self.shared = Shared(app, self, keymap, window, history)
        self.all = [self._tab_for(first)]
        self.current = self.all[0]

    @property
    def sessions(self) -> list[Session]:
        return [tab.session for tab in self.all]

    def new(self, *, private: bool = False) -> None:
        left = self.current
        session = Session.new(
            self._runtime, left.session.selection, left.session.setup.own_system, private=private
        )
        session.tools.switches = left.session.tools.switches
        session.tools.mode = left.session.tools.mode
        if session.project.root == left.session.project.root:
            session.setup.agents_md = left.session.setup.agents_md
        # Someone who asks for a second empty chat of the same kind wants both.
        is_other_kind = session.chat.is_private != left.session.chat.is_private
        self._add(session, replaces=left.is_untouched and is_other_kind)

    def open(self, stored: StoredChat) -> None:
        left = self.current
        session, warning = resume(self._runtime, stored, left.session.selection)
        warnings = list(filter(None, [warning, session.selection.adjustment]))
        self._add(session, warnings, replaces=left.is_untouched)
        view = self.current.view
        view.call_later(lambda: view.run_task(view.draft.restore(own_only=True)))

    def show(self, session: Session) -> None:
        self._show(self._tab_of(session))

    def go_to(self, number: int) -> None:
        if 1 <= number <= len(self.all):
            self._show(self.all[number - 1])

    def step(self, direction: int) -> None:
        if len(self.all) == 1:
            raise UserError(f"This is the only open chat. {self._key('new')} opens another.")
        self._show(self.all[(self.all.index(self.current) + direction) % len(self.all)])

    def close(self, session: Session) -> None:
        tab = self._tab_of(session)
        said = ["Stopped its reply." if session.is_streaming else ""]
        if tab.view.draft.move_unsent_to_history() and not session.chat.is_private:
            said.append(f"{self._key('earlier-prompt')} brings back what was not sent.")
        if len(self.all) == 1:
            self._add(Session.new(self._runtime, session.selection, session.setup.own_system))
        elif tab is self.current:
            self._show(max((t for t in self.all if t is not tab), key=lambda t: t.last_seen))
        self._remove(tab)
        if any(said):
            self.current.view.show_notice(" ".join(filter(None, ["Closed the chat.", *said])))

    async def catch_up(self) -> None:
        """Wait until a view that has just been opened can take keys."""
        while self._mounting:
            await self._mounting.pop(0)
        self.redraw()

    def redraw(self) -> None:
        session = self.current.session
        title = "" if session.chat.is_private else session.chat.record.title
        self.shared.window.set_title(title, is_busy=session.busy)
        if self.all[1:] and not self._bar.parent:
            self._app.screen.mount(self._bar)
        labels = [TabLabel.of(tab.session, tab.mark) for tab in self.all]
        self._bar.show(labels, self.all.index(self.current))

    def save_all(self) -> None:
        """The app is ending: keep every reply and draft as far as it has got."""
        for tab in self.all:
            tab.session.close()
            tab.view.draft.save()
        self.shared.history.purge()
        self.shared.window.restore_title()

    def _tab_for(self, session: Session, warnings: Sequence[str] = ()) -> Tab:
        view = ChatView(session, self.shared, warnings)
        tab = Tab(view, Controls(view))
        session.events.subscribe(partial(self._hear, tab))
        return tab

    def _tab_of(self, session: Session) -> Tab:
        return next(tab for tab in self.all if tab.session is session)

    def _add(
        self, session: Session, warnings: Sequence[str] = (), *, replaces: bool = False
    ) -> None:
        left, tab = self.current, self._tab_for(session, warnings)
        self.all.insert(self.all.index(left) if replaces else len(self.all), tab)
        self._mounting.append(self._app.screen.mount(tab.view))
        self._show(tab)
        tab.view.call_later(tab.view.preflight.start)
        if replaces:
            self._remove(left)
        at_rest = [
            other
            for other in self.all
            if not (other is tab or other.holds_work or other.mark or other.session.chat.is_private)
        ]
        if len(self.all) > MAX_OPEN and at_rest:
            self._remove(min(at_rest, key=lambda other: other.last_seen))

    def _remove(self, tab: Tab) -> None:
        self.all.remove(tab)
        tab.session.close()
        tab.view.remove()
        # A chat is full of cycles, and by itself the collector looks at old objects very seldom.
        self._app.set_timer(_AFTER_CLOSING_SECONDS, lambda: gc.collect())

    def _show(self, tab: Tab) -> None:
        left, self.current = self.current, tab
        if tab is not left:
            left.last_seen, tab.unseen = time.monotonic(), None
            left.view.set_in_view(False)
            tab.view.set_in_view(True)
        self.redraw()

    def _hear(self, tab: Tab, event: SessionEvent) -> None:
        if isinstance(event, TurnEnded) and tab is not self.current:
            tab.unseen = "failed" if event.problem else "done"
        if not isinstance(event, TurnProgress):
            self.redraw()

    def _key(self, action: str) -> str:
        return self.shared.keymap.label(action)
