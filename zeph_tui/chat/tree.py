"""One conversation: a tree of turns, the branch in view, and keeping it saved."""

from collections import defaultdict
from collections.abc import Collection
from concurrent.futures import Future
from dataclasses import replace
from typing import TYPE_CHECKING

from zeph_tui.chat.costs.pricing import Total
from zeph_tui.chat.turn import Turn
from zeph_tui.project.project import Project
from zeph_tui.store import ChatRecord, Setup, Store, StoredChat
from zeph_tui.store.records import new_id, stamp, title_from
from zeph_tui.store.redaction import without_keys

if TYPE_CHECKING:
    from zeph_tui.store.saving import ChatWriter


class Chat:
    def __init__(
        self,
        store: Store | None,
        *,
        headless: bool,
        stored: StoredChat | None = None,
    ) -> None:
        """With no store, the chat is private."""
        self._store = store
        self._stored_turns = stored.turns if stored else []
        self._writer: ChatWriter | None = None
        new = ChatRecord(id=new_id(), created=stamp(), updated=stamp())
        self.record = replace(stored.record if stored else new, headless=headless)
        self.is_saved = stored is not None
        self.path: list[Turn] = []  # The branch in view.
        self.total = Total()  # Of every branch.
        self._all: list[Turn] = []
        self._children: dict[Turn | None, list[Turn]] = defaultdict(list)
        self._last_seen: dict[Turn | None, Turn] = {}

    @property
    def is_private(self) -> bool:
        return self._store is None

    def attach(self, turn: Turn) -> None:
        """Put a turn under its parent, beside any that are there."""
        self._all.append(turn)
        self._children[turn.parent].append(turn)
        self._last_seen[turn.parent] = turn
        if turn.cost is not None:
            self.count_cost(turn)

    def count_cost(self, turn: Turn) -> None:
        """Add an ended turn to the total, unless it ran up nothing."""
        if turn.cost and (turn.cost.usd is not None or turn.has_output):
            self.total = self.total.plus(turn.cost)

    def siblings(self, turn: Turn) -> list[Turn]:
        return self._children[turn.parent]

    def show(self, turn: Turn) -> None:
        """Move to the branch through a turn, and below it to where the user was last."""
        path = [*turn.ancestors(), turn]
        self._last_seen |= {step.parent: step for step in path}
        while below := self._last_seen.get(path[-1]):
            path.append(below)
        self.path = path
        self.record = replace(self.record, head=path[-1].id)

    def add(self, turn: Turn, keys: Collection[str]) -> None:
        self.attach(turn)
        self.show(turn)
        # Redacted first: a cut could leave half a key that no longer matches.
        title = self.record.title or title_from(without_keys(turn.prompt[:2000], keys))
        self.record = replace(self.record, title=title, updated=turn.created)

    def rename(self, title: str, keys: Collection[str]) -> None:
        from zeph_tui.store.saving import rename

        record = self.record = replace(self.record, title=title_from(without_keys(title, keys)))
        if self._store:
            self._store.write(lambda database: rename(database, record.id, record.title))

    def settle_in(self, project: Project) -> None:
        """Make a project the chat's own, unless it has one."""
        if not self.record.folder:
            subfolder = str(project.folder.relative_to(project.root))
            self.record = replace(self.record, folder=str(project.root), subfolder=subfolder)

    def set_up(self, setup: Setup) -> None:
        self.record = replace(self.record, setup=setup)

    def snapshot(self) -> StoredChat:
        return StoredChat(self.record, [turn.record() for turn in self._all])

    def save(self, keys: Collection[str], turn: Turn | None = None) -> Future[bool] | None:
        """Start saving the chat and a turn, with any that failed to save before."""
        if (store := self._store) is None:
            return None
        from zeph_tui.store.saving import ChatWriter

        writer = self._writer = self._writer or ChatWriter(self._stored_turns)
        record, turns = self.record, [turn.record()] if turn else []

        def committed() -> None:
            writer.committed()
            if writer.take_fork() and not record.headless:
                store.warn(
                    "Another window has also gone on from here, so this is a new branch. "
                    "Open the chat again to see both."
                )
            self.is_saved = True

        return store.write(
            lambda database: writer.write(database, record, keys),
            owner=self,
            before=lambda: writer.note(turns),
            after=committed,
        )
