"""The one object of a process that its chats are opened in."""

from zeph_tui.chat import Selection, Session
from zeph_tui.chat.restoring import chat_from
from zeph_tui.chat.services import Services
from zeph_tui.chat.tree import Chat
from zeph_tui.config import Provider
from zeph_tui.project.templates import Template
from zeph_tui.runtime.resuming import resume_tools, resumed_setup
from zeph_tui.runtime.starting_point import Start
from zeph_tui.selection.launch import RESUMED, Launch, Sourced
from zeph_tui.selection.registry import ProviderRegistry
from zeph_tui.store import Store, StoredChat


class Runtime(Services):
    def __init__(self, launch: Launch, providers: ProviderRegistry, store: Store) -> None:
        super().__init__(launch, providers, store)
        self.sessions: list[Session] = []
        self.template: Template | None = None  # --template, for the first message.
        self.open_starts: list[Start] = []  # Where the first chat may yet move, with consent.
        providers.changed = self._tell_sessions

    def new_session(
        self, selection: Selection, system: Sourced | None = None, *, private: bool = False
    ) -> Session:
        """Open an empty chat. A resumed chat's system prompt stays with that chat."""
        chat = Chat(
            None if private or self.store.read_only else self.store,
            headless=self.launch.flags.headless,
        )
        inherited = None if system and system.source == RESUMED else system
        session = Session(self, chat, selection, inherited)
        chat.settle_in(session.project)
        return self._opened(session)

    def resume(
        self,
        stored: StoredChat,
        selection: Selection,
        system: Sourced | None = None,
        *,
        flags_choose: bool = False,
    ) -> tuple[Session, str]:
        """Open a stored chat with its own settings. Return a warning if it cannot have them.

        It falls back on `selection`. With `flags_choose`, what the flags gave stands.
        """
        selection, system, warning = resumed_setup(
            self, stored.record.setup, selection, system, flags_choose=flags_choose
        )
        store = None if self.store.read_only else self.store
        chat = chat_from(stored, store, self.providers, headless=self.launch.flags.headless)
        session = Session(self, chat, selection, system)
        if not self.launch.flags.headless:  # A script has only what its own flags give.
            resume_tools(session, stored.record.setup, flags_choose=flags_choose)
        return self._opened(session), warning

    def close_session(self, session: Session) -> None:
        """End any reply in a chat, keeping what has arrived, and let go of the chat."""
        session.abandon()
        self.sessions.remove(session)

    def _opened(self, session: Session) -> Session:
        self.sessions.append(session)
        return session

    def _tell_sessions(self, provider: Provider) -> None:
        for session in self.sessions:
            session.take_provider(provider)
