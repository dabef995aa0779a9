"""One chat: its set-up, a tree of turns with one branch in view, and keeping all that saved."""

import asyncio
from collections import defaultdict
from concurrent.futures import Future
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING

from zeph_tui.chat.costs.pricing import Total, spent_on
from zeph_tui.chat.costs.receipt import receipt_of
from zeph_tui.chat.runtime import Runtime
from zeph_tui.chat.setup import ChatSetup
from zeph_tui.chat.step import Step
from zeph_tui.chat.turn import Turn
from zeph_tui.config.providers import Provider
from zeph_tui.config.schema import ProviderEntry
from zeph_tui.project.project import Project
from zeph_tui.providers.request import Request
from zeph_tui.reasoning.levels import canonical
from zeph_tui.selection.launch import Sourced
from zeph_tui.selection.selection import Selection
from zeph_tui.store.records import (
    UNPRICED,
    ChatRecord,
    Seconds,
    StoredChat,
    TurnRecord,
    new_id,
    stamp,
    title_from,
)
from zeph_tui.store.redaction import without_keys
from zeph_tui.tools.session import SessionTools

if TYPE_CHECKING:
    from zeph_tui.store.saving import ChatWriter


class Chat:
    def __init__(
        self,
        runtime: Runtime,
        selection: Selection,
        system: Sourced | None = None,
        *,
        stored: StoredChat | None = None,
        private: bool = False,
        project: Project | None = None,
    ) -> None:
        self.runtime = runtime
        self.is_private = private or runtime.store.read_only
        self.is_saved = stored is not None
        new = ChatRecord(id=new_id(), created=stamp(), updated=stamp())
        headless = runtime.launch.flags.headless
        self.record = replace(stored.record if stored else new, headless=headless)
        self.setup = ChatSetup(
            runtime, self.record, selection, system, is_private=self.is_private, project=project
        )
        self.path: list[Turn] = []  # The branch in view.
        self.total = Total()  # Of every branch.
        self.last_request: Request | None = None
        self.in_copies: dict[Turn, SessionTools] = {}  # The lanes of a comparison of jobs.
        self._turns: dict[str | None, Turn] = {}
        self._children: dict[Turn | None, list[Turn]] = defaultdict(list)
        self._last_seen: dict[Turn | None, Turn] = {}
        self._stored_turns = stored.turns if stored else []
        self._writer: ChatWriter | None = None
        if stored:
            self._restore(stored)
        else:
            self._adopt_project()

    def __getitem__(self, turn_id: str) -> Turn:
        return self._turns[turn_id]

    @property
    def last_turn(self) -> Turn | None:
        return self.path[-1] if self.path else None

    def tools_of(self, turn: Turn) -> SessionTools:
        return self.in_copies.get(turn, self.setup.tools)

    def siblings(self, turn: Turn) -> list[Turn]:
        return self._children[turn.parent]

    def add(self, turn: Turn) -> None:
        """Put a new turn under its parent, and move to its branch."""
        if (asked := turn.parent) and asked.stop == "questions":
            self.runtime.triager.note_late_answer(asked, turn.prompt)
            self.save(asked)
        if self.setup.tools.has_functions:  # An imported chat has no project until it needs one.
            self._adopt_project()
        self._attach(turn)
        self.show(turn)
        title = self.record.title or self._title_from(turn.prompt[:2000])
        self.record = replace(self.record, title=title, updated=turn.created)
        self.save(turn)

    def show(self, turn: Turn) -> None:
        """Move to the branch through a turn, and below it to where the user was last."""
        path = [*turn.ancestors(), turn]
        self._last_seen |= {step.parent: step for step in path}
        while below := self._last_seen.get(path[-1]):
            path.append(below)
        self.path = path
        self.record = replace(self.record, head=path[-1].id)

    def count_cost(self, turn: Turn) -> None:
        """Add an ended turn to the total, unless it ran up nothing."""
        if turn.cost and (turn.cost.usd is not None or turn.has_output):
            self.total = self.total.plus(turn.cost)

    def count_spending(self, turn: Turn) -> None:
        """Put what a turn has really cost so far in the place of what was set aside for it."""
        if not turn.settings.is_budgeted:
            self.runtime.spending.record(turn.id, spent_on(turn), is_private=self.is_private)

    def rename(self, title: str) -> None:
        from zeph_tui.store.saving import rename

        record = self.record = replace(self.record, title=self._title_from(title))
        if not self.is_private:
            self.runtime.store.write(
                lambda database: rename(database, record.id, record.title), owner=(self, "title")
            )

    def snapshot(self) -> StoredChat:
        return StoredChat(self.record, [record_of(turn) for turn in self._turns.values()])

    def save(self, turn: Turn | None = None) -> Future[bool] | None:
        """Start saving the set-up, the branch in view and a turn, with any that failed before."""
        record = self.record = replace(self.record, setup=self.setup.record())
        if self.is_private or not (self.path or self.setup.selection.chat_choice):
            return None
        from zeph_tui.store.saving import ChatWriter

        store, keys = self.runtime.store, self.runtime.providers.secrets
        writer = self._writer = self._writer or ChatWriter(self._stored_turns)
        turns = [record_of(turn)] if turn else []

        def committed() -> None:
            writer.committed()
            if writer.pop_fork() and not record.headless:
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

    async def commit(self, turn: Turn) -> None:
        """Save a turn, and wait until it is on disk or has failed to get there."""
        if writing := self.save(turn):
            await asyncio.shield(asyncio.wrap_future(writing))

    def _restore(self, stored: StoredChat) -> None:
        @cache
        def selection(provider: str, model: str, picked: str | None) -> Selection:
            known = self.runtime.providers.by_name.get(provider)
            place = known or Provider(provider, ProviderEntry())
            return Selection(place, model, canonical(picked), picked_on=model)

        for record in stored.turns:
            asked = selection(record.provider, record.model, record.effort.picked)
            self._attach(Turn.restored(record, asked, self._turns.get(record.parent)))
        if branch := stored.branch():
            self.show(self[branch[-1].id])

    def _attach(self, turn: Turn) -> None:
        self._turns[turn.id] = self._last_seen[turn.parent] = turn
        self._children[turn.parent].append(turn)
        self.count_cost(turn)

    def _adopt_project(self) -> None:
        if not self.record.folder:
            project = self.setup.project.original
            subfolder = str(project.folder.relative_to(project.root))
            self.record = replace(self.record, folder=str(project.root), subfolder=subfolder)

    def _title_from(self, text: str) -> str:
        """Keys are blanked first, since a cut could leave half of one that no longer matches."""
        return title_from(without_keys(text, self.runtime.providers.secrets))


def record_of(turn: Turn) -> TurnRecord:
    """Of the requests that are no part of the reply, only the cost is kept."""
    if turn.stored:
        return replace(turn.stored, triage=turn.triage, comparison=turn.comparison)
    receipt = receipt_of(turn) if turn.ended else None
    is_rough = receipt and "reasoning_tokens" in receipt.estimated
    return TurnRecord(
        id=turn.id,
        parent=turn.parent.id if turn.parent else None,
        kind=turn.kind,
        created=turn.created,
        prompt=turn.prompt,
        attachments=turn.attachments,
        level=turn.settings.level,
        provider=turn.selection.provider.name,
        model=turn.selection.model,
        served_by=turn.served_by,
        effort=turn.effort,
        entries=tuple(
            entry.record() if isinstance(entry, Step) else entry
            for entry in turn.entries[1:]
            if not isinstance(entry, Step) or entry.purpose == "reply"
        ),
        stop=turn.stop,
        detail=turn.detail,
        usage=turn.usage,
        seconds=Seconds(turn.first_token_seconds, turn.first_word_seconds, turn.total_seconds),
        reasoning_estimate=receipt.reasoning_tokens if receipt and is_rough else None,
        cost=turn.cost or UNPRICED,
        comparison=turn.comparison,
        triage=turn.triage,
    )
