"""What the views of all chats have in common."""

from dataclasses import dataclass, field
from pathlib import Path
from weakref import WeakValueDictionary

from zeph_tui.commands.frontend import OpenChats
from zeph_tui.project.index import FileIndex
from zeph_tui.project.project import Project
from zeph_tui.ui.composer.widget import Pastes, PromptHistory
from zeph_tui.ui.keys.keymap import Keymap
from zeph_tui.ui.overlays.history_state import HistoryState
from zeph_tui.ui.terminal.app import BaseApp
from zeph_tui.ui.terminal.window import Window


@dataclass(eq=False, repr=False)
class Shared:
    app: BaseApp
    chats: OpenChats
    keymap: Keymap
    window: Window
    history: HistoryState
    # A private chat has its own of these two.
    prompts: PromptHistory = field(default_factory=PromptHistory)
    pastes: Pastes = field(default_factory=Pastes)
    _indexes: WeakValueDictionary[Path, FileIndex] = field(default_factory=WeakValueDictionary)

    def files_of(self, project: Project) -> FileIndex:
        """Chats in one folder share an index, which goes with the last of them."""
        return self._indexes.setdefault(project.folder, FileIndex(project))
