"""A turn's log as parts on screen.

Only the latest step can change. What is before it is settled: it is laid end to end once, and no
frame looks at it again. So a frame costs the same however many steps there have been.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import takewhile
from typing import Any, TypeGuard

from zeph_tui.base.messages import Text, ToolCall
from zeph_tui.chat.step import Passage, Step
from zeph_tui.chat.turn import Entry, Turn
from zeph_tui.providers.events import Notice
from zeph_tui.store.records import Check, Effort, UserMessage
from zeph_tui.tools.session import SessionTools
from zeph_tui.ui.render.lines import Block
from zeph_tui.ui.transcript.calls import CallView, RunView
from zeph_tui.ui.transcript.entries import GAP, Fold
from zeph_tui.ui.transcript.parts import (
    CheckView,
    EffortView,
    MessageView,
    NoteView,
    NoticeView,
    PartView,
    TextView,
    ThinkingView,
)


class Log:
    def __init__(self, turn: Turn, tools: SessionTools, toggled: Callable[[], None]) -> None:
        self._turn = turn
        self._tools = tools
        self._toggled = toggled
        self._settled: list[PartView] = []  # With runs in the place of their views.
        self._open: list[PartView] = []
        self._first_open = 1  # Of the turn's entries. The first is the prompt.
        self._last_step: Step | None = None  # The last settled one,
        self._last_text: TextView | None = None  # and the last settled text.
        self._was_following = True  # When the last part began.
        self._is_all_open = False
        self.column = _Column(self._settled, self._open)

    @property
    def size(self) -> tuple[int, int]:
        """It differs whenever a part has come or gone."""
        return self._first_open, len(self._open)

    @property
    def is_empty(self) -> bool:
        return not (self._settled or self._open)

    @property
    def other_warnings(self) -> list[str]:
        """Those from before the first call. Later ones stand in the log, where they were given."""
        early = takewhile(lambda entry: not _is_work(entry), self._turn.entries)
        return [entry.text for entry in early if isinstance(entry, Notice)]

    @property
    def is_unfolded(self) -> bool:
        return all(fold.is_open for fold in self._folds())

    def set_unfolded(self, is_open: bool) -> None:
        """Unfold or fold every part, and any to come."""
        self._is_all_open = is_open
        for fold in self._folds():
            fold.set(is_open)
        self._refold()

    def update(self, *, following: bool) -> bool:
        """Catch up with the turn. Return whether any text was new."""
        turn, entries = self._turn, self._turn.entries[self._first_open :]
        items = list(_items_of(entries, self._last_step))
        self._match([(entries[n], item) for n, item in items], following=following)
        step = turn.last_step
        growing = step.items[-1] if step and step.items and not (turn.ended or step.stop) else None
        news = [view.catch_up(is_whole=view.item is not growing) for view in self._open]
        # A step stays open until the next has something to show.
        latest = max((n for n, item in items if isinstance(item, Passage | ToolCall)), default=0)
        done = len(entries) if turn.ended else latest
        if count := sum(n < done for n, _ in items):
            self._settle(entries[:done], count)
        self.column.changed()
        return any(news)

    def read_clocks(self) -> None:
        for view in self._open:
            if isinstance(view, ThinkingView):
                view.read_clock(self._turn)
        self.column.changed()

    def _match(self, items: list[tuple[Entry, Any]], *, following: bool) -> None:
        """Keep a view for each item. Where one was rewritten or dropped, the views start again."""
        pairs = enumerate(zip(self._open, items, strict=False))
        same = next((n for n, (view, (_, item)) in pairs if view.item is not item), len(items))
        del self._open[same:]
        for entry, item in items[len(self._open) :]:
            if not isinstance(entry, Notice):  # That may come while the model still thinks.
                self._fold_thinking(following=following)
            self._open.append(self._opened(self._view_of(entry, item)))

    def _fold_thinking(self, *, following: bool) -> None:
        """The model has gone on. Someone who scrolled up while it thought may be reading that."""
        last = next((v for v in reversed(self._open) if not isinstance(v, NoticeView)), None)
        may_be_read, self._was_following = self._was_following and not following, following
        if isinstance(last, ThinkingView) and not (may_be_read or last.fold.is_set_by_user):
            last.fold.is_open = False

    def _view_of(self, entry: Entry, item: Any) -> PartView:
        if isinstance(entry, UserMessage):
            return MessageView(entry, self._on_toggle)
        if isinstance(entry, Notice):
            return NoticeView(entry)
        if isinstance(entry, Check):
            return CheckView(entry, self._on_toggle)
        if not isinstance(entry, Step):
            return NoteView(entry, self._on_toggle)
        if isinstance(item, Effort):
            return EffortView(item)
        if isinstance(item, ToolCall):
            return CallView(item, self._tools.summary_of(item), entry, self._on_toggle)
        if item.kind is Text:
            texts = (view for view in reversed(self._open) if isinstance(view, TextView))
            return TextView(item, next(texts, self._last_text))
        return ThinkingView(item, entry, self._on_toggle)

    def _opened(self, view: PartView) -> PartView:
        if self._is_all_open and view.fold:
            view.fold.set(True)
        return view

    def _settle(self, entries: Sequence[Entry], count: int) -> None:
        """Close the first open entries, which have `count` views."""
        self._first_open += len(entries)
        self._last_step = next(filter(_is_reply, reversed(entries)), self._last_step)
        for view in self._open[:count]:
            if isinstance(view, ThinkingView):
                view.read_clock(self._turn)
            elif isinstance(view, TextView):
                self._last_text = view
            self._append(view)
        del self._open[:count]

    def _append(self, view: PartView) -> None:
        """Two reads make a run, and so does one between thoughts."""
        settled, run = self._settled, list[PartView]()
        for each in (view, *reversed(settled[-2:])):
            if not (each.is_minor and (each.is_compact or self._is_all_open)):
                break
            run.insert(0, each)
        reads = sum(isinstance(each, CallView) for each in run)
        if run and settled and isinstance(settled[-1], RunView):
            settled[-1].add(view)
            self.column.changed(since=len(settled) - 1)
        elif reads > 1 or (reads and len(run) > 2):
            settled[1 - len(run) :] = [self._opened(RunView(run, self._on_toggle))]
            self.column.changed(since=len(settled) - 1)
        else:
            settled.append(view)

    def _folds(self) -> Iterator[Fold]:
        for part in (*self._settled, *self._open):
            views = (part, *part.views) if isinstance(part, RunView) else (part,)
            yield from (view.fold for view in views if view.fold)

    def _refold(self) -> None:
        for part in self._settled:
            if isinstance(part, RunView):
                part.refold()
        self.column.changed(since=0)

    def _on_toggle(self) -> None:
        self._refold()
        self._toggled()


class _Column:
    """The parts' blocks, end to end. They are gathered when they are read, once a change."""

    def __init__(self, settled: list[PartView], unsettled: list[PartView]) -> None:
        self._settled, self._unsettled = settled, unsettled
        self._first: Sequence[Block] = []
        self._later: list[Block] = []
        self._ends: list[int] = []  # In the later blocks, of each settled part that is gathered.
        self._is_stale = True

    @property
    def first(self) -> Sequence[Block]:
        self._gather()
        return self._first

    @property
    def later(self) -> Sequence[Block]:
        self._gather()
        return self._later

    def changed(self, since: int | None = None) -> None:
        """The unsettled parts have changed, and perhaps the settled ones from some place on."""
        self._is_stale = True
        if since is not None:
            del self._ends[since:]

    def _gather(self) -> None:
        if not self._is_stale:
            return
        self._is_stale, done = False, len(self._ends)
        del self._later[self._ends[-1] if done else 0 :]
        before, self._first = (self._settled[done - 1], self._first) if done else (None, [])
        for view in (*self._settled[done:], *self._unsettled):
            if before is None:
                self._first = view.blocks
            else:
                gap = [] if before.is_compact and view.is_compact else [GAP]
                self._later += [*gap, *view.blocks]
            if len(self._ends) < len(self._settled):
                self._ends.append(len(self._later))
            before = view


def _is_reply(entry: Entry) -> TypeGuard[Step]:
    return isinstance(entry, Step) and entry.purpose == "reply"


def _is_work(entry: Entry) -> bool:
    """Whether more may follow it in the turn: it has calls, or is the check of an attempt."""
    return bool(entry.attempt if isinstance(entry, Check) else _is_reply(entry) and entry.calls)


def _items_of(entries: Sequence[Entry], before: Step | None) -> Iterator[tuple[int, object]]:
    """Yield what there is to show, each with its entry's place. They follow the step `before`."""
    is_at_work = bool(before)
    for n, entry in enumerate(entries):
        is_at_work = is_at_work or _is_work(entry)
        if _is_reply(entry):
            if before and entry.effort.label != before.effort.label:
                yield n, entry.effort
            before = entry
            yield from ((n, item) for item in entry.items)
        elif not isinstance(entry, Step) and (is_at_work or not isinstance(entry, Notice)):
            yield n, entry
