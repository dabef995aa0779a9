"""What a command may ask of the interface."""

from collections.abc import Awaitable, Iterable, Sequence
from typing import TYPE_CHECKING, Protocol

from zeph_tui.base.messages import Attachment
from zeph_tui.chat.session import Session
from zeph_tui.chat.turn import Turn
from zeph_tui.config.themes import Theme
from zeph_tui.project.templates import Template
from zeph_tui.store.records import Mark, StoredChat

if TYPE_CHECKING:
    from zeph_tui.project.checkpoints.patches import Patch


class OpenChats(Protocol):
    """The chats that are open. One is in view, and the others go on working."""

    @property
    def sessions(self) -> list[Session]: ...

    def new(self, *, private: bool = False) -> None:
        """Open an empty chat, with the model and effort of the one in view."""

    def open(self, stored: StoredChat) -> None: ...
    def show(self, session: Session) -> None: ...
    def go_to(self, number: int) -> None: ...
    def step(self, direction: int) -> None: ...
    def close(self, session: Session) -> None: ...


class Frontend(Protocol):
    """One chat's interface. It stays that chat's, whichever is in view later."""

    session: Session
    chats: OpenChats

    def show_notice(self, text: str) -> None:
        """Show plain text in the chat."""

    def show(self, markdown: str) -> None:
        """Show Markdown in the chat."""

    def show_table(self, title: str, rows: Iterable[tuple[str, str, str]]) -> None:
        """Show names, each with a value and a note, as plain text."""

    def show_diff(self, patches: Sequence["Patch"]) -> None: ...

    def flash(self, hint: str, seconds: float) -> None:
        """Show a few words in the status bar for a moment."""

    def run_task(self, work: Awaitable[object]) -> None:
        """Finish a command in the background. An error meant for the user is shown."""

    def get_ready(self) -> None:
        """Start whatever the selected model needs before a prompt can go."""

    def unfold(self, typed: str) -> str:
        """Return an argument with its folded pastes written out."""

    def offer(self, line: str) -> None:
        """Begin a command for the user, and list its arguments."""

    def show_theme(self, theme: Theme | None, *, keep: bool) -> None:
        """Change the colours, for good or as a preview. None ends a preview."""

    def send(self, prompt: str, level: str = "", template: Template | None = None) -> None:
        """Send typed text, with the pastes and the files that it names."""

    def run_shell(self, line: str) -> None:
        """Run the user's own command, and keep its output for the next prompt."""

    def attach(self, file: Attachment) -> None:
        """Keep a file for the next prompt."""

    def detach(self) -> None:
        """Drop the files that were kept for it."""

    def warn(self, text: str) -> None: ...
    def show_error(self, text: str) -> None: ...
    def show_help(self) -> None: ...
    def update_status(self) -> None: ...
    def edit_prompt(self, turn: Turn | None = None) -> None: ...
    def open_editor(self) -> None: ...
    def copy(self, markdown: str, block: int | None = None) -> None: ...
    def mark(self, turn: Turn, mark: Mark) -> None: ...
    def find(self, text: str) -> None: ...
    def open_picker(self) -> None: ...
    def open_history(self, text: str) -> None: ...
    def open_stats(self) -> None: ...
    def leave(self) -> None: ...
