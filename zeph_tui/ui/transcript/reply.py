"""A reply in the chat: who answers at what effort, its parts in order, and how it ended."""

from collections.abc import Callable, Sequence
from itertools import pairwise

from rich.text import Text

from zeph_tui.base import messages
from zeph_tui.base.markdown import code_blocks
from zeph_tui.base.messages import ToolCall
from zeph_tui.base.text import one_line, printable
from zeph_tui.catalog.ids import short_name
from zeph_tui.chat.costs.receipt import step_receipt
from zeph_tui.chat.step import Passage, Step
from zeph_tui.chat.turn import Turn
from zeph_tui.tools.session import SessionTools
from zeph_tui.ui.render.lines import Block, wrapped
from zeph_tui.ui.render.styles import STYLES
from zeph_tui.ui.transcript.entries import (
    GAP,
    Fixed,
    Fold,
    error_entry,
    notice_entry,
    sources_entry,
    warning_entry,
)
from zeph_tui.ui.transcript.parts import CallView, PartView, TextView, ThinkingView
from zeph_tui.ui.transcript.receipt import has_receipt, receipt_blocks
from zeph_tui.ui.transcript.viewport import Entry

_TICK_SECONDS = 0.5


class _Parts:
    """Some parts as one entry. Their blocks are gathered when they are read, once a change."""

    def __init__(self) -> None:
        self.views: Sequence[PartView] = ()
        self.next: PartView | None = None  # The part after these, in another entry.
        self._blocks: Sequence[Block] | None = None

    def changed(self) -> None:
        self._blocks = None

    @property
    def blocks(self) -> Sequence[Block]:
        if self._blocks is None:
            blocks: list[Block] = []
            for view, following in pairwise([*self.views, self.next]):
                assert view is not None
                blocks += view.blocks
                if following and not (_is_one_line(view) and _is_one_line(following)):
                    blocks.append(GAP)
            self._blocks = blocks
        return self._blocks


class ReplyView:
    def __init__(
        self, turn: Turn, tools: SessionTools, toggled: Callable[[], None] = lambda: None
    ) -> None:
        self.turn = turn
        self.branch = ""
        self.advice = ""  # Shown under a reply that is not whole.
        self.receipt: list[Block] = []
        self._tools = tools
        self._toggled = toggled
        self._views: list[PartView] = []
        self._settled = 0  # How many of them can no longer change.
        self._wanted: bool | None = None  # Whether the user has unfolded it all, or folded it.
        self._steps_fold = Fold(self._on_toggle)
        self._heading, self._notes, self._ending = Fixed([]), Fixed([]), Fixed([])
        self._first_thinking, self._rest = _Parts(), _Parts()
        self._framed: object = None
        self._timed: set[Step] = set()  # Steps whose time can no longer change.

    @property
    def entries(self) -> list[Entry]:
        """Four entries, so that one of them growing or folding moves no place in another."""
        return [self._heading, self._first_thinking, self._rest, self._ending]

    @property
    def body(self) -> list[Entry]:
        """The reply without its heading and its receipt."""
        return [self._first_thinking, self._rest, self._notes]

    @property
    def is_unfolded(self) -> bool:
        return all(view.fold.is_open for view in self._views if not isinstance(view, TextView))

    def set_unfolded(self, is_open: bool) -> None:
        """Unfold or fold its thinking, its calls and the receipt of each step, and any to come."""
        self._wanted = is_open
        self._steps_fold.set(is_open)
        for view in self._views:
            if not isinstance(view, TextView):
                view.fold.set(is_open)
        self._frame()

    def update(self, *, following: bool) -> bool:
        """Catch up with the turn. Return whether any text was new."""
        turn = self.turn
        self._match_parts(following=following)
        is_new, last = False, len(self._views) - 1
        is_over = turn.ended or bool(turn.last_step and turn.last_step.stop)
        for n in range(self._settled, len(self._views)):
            view = self._views[n]
            is_new |= view.catch_up(is_whole=is_over or n < last)
        while self._settled < last and self._views[self._settled].is_whole:
            self._settled += 1
        self._first_thinking.changed()
        self._rest.changed()
        # What stands around the text changes far less often than the text does.
        tick = int(turn.elapsed / _TICK_SECONDS)
        stage = (len(turn.steps), len(self._views), len(turn.warnings))
        state = (tick, stage, turn.activity, turn.selection, turn.served_by)
        if turn.ended or state != self._framed:
            self._framed = state
            self._frame()
        return is_new

    def _match_parts(self, *, following: bool) -> None:
        """Keep a view for each part. Where a part was rewritten, the views start again."""
        items = [(step, item) for step in self.turn.steps for item in step.items]
        pairs = enumerate(zip(self._views, items, strict=False))
        same = next((n for n, (view, (_, item)) in pairs if view.item is not item), len(items))
        if self._views[same:]:
            self._timed.clear()
        del self._views[same:]
        self._settled = min(self._settled, len(self._views))
        for step, item in items[len(self._views) :]:
            before = self._views[-1] if self._views else None
            # Someone who has scrolled up may be reading the thinking.
            if isinstance(before, ThinkingView) and following and not before.fold.is_set_by_user:
                before.fold.is_open = False
            self._views.append(self._view_of(step, item))
        apart = 1 if self._views and isinstance(self._views[0], ThinkingView) else 0
        self._first_thinking.views, self._rest.views = self._views[:apart], self._views[apart:]
        self._first_thinking.next = next(iter(self._rest.views), None)

    def _view_of(self, step: Step, item: Passage | ToolCall) -> PartView:
        if isinstance(item, Passage) and item.kind is messages.Text:
            earlier = [view.item.part.text for view in self._views if isinstance(view, TextView)]
            return TextView(item, 1 + len(code_blocks("\n\n".join(earlier))) if earlier else 1)
        view = (
            CallView(item, self._tools.summary_of(item), step, self._on_toggle)
            if isinstance(item, ToolCall)
            else ThinkingView(item, step, self._on_toggle)
        )
        if self._wanted:
            view.fold.set(True)
        return view

    def _on_toggle(self) -> None:
        self._frame()
        self._toggled()

    def _frame(self) -> None:
        turn, title = self.turn, self._title()
        self._heading.blocks[:] = [GAP, Block(lambda width: wrapped(title, width))]
        self._notes.blocks[:] = notes = self._last_blocks()
        self.receipt = receipt_blocks(turn, self._steps_fold) if has_receipt(turn) else []
        if self.receipt:
            notes = [GAP, *self.receipt, *(notes[1:] if notes[:1] == [GAP] else notes)]
        sources = sources_entry(turn.sources).blocks if turn.ended and turn.sources else []
        self._ending.blocks[:] = [*sources, *notes]
        self._time_thinking()
        self._first_thinking.changed()
        self._rest.changed()

    def _time_thinking(self) -> None:
        """A step's thinking is timed as a whole, so only its first passage says how long."""
        for view in self._views:
            if not isinstance(view, ThinkingView) or view.step.items[0] is not view.item:
                continue
            if view.step not in self._timed:
                view.seconds = step_receipt(self.turn, view.step).thinking_seconds
            if view.step.cost is not None:
                self._timed.add(view.step)

    def _title(self) -> Text:
        turn = self.turn
        model = one_line(short_name(turn.selection.model), 80)
        if turn.served_by:
            model += f", served by {one_line(turn.served_by, 80)}"
        effort = (one_line(turn.effort.label, 80), STYLES.effort(turn.effort.word))
        mark = turn.triage.mark and f"marked {turn.triage.mark}"
        branch = "".join(f" · {fact}" for fact in (self.branch, mark) if fact)
        return Text.assemble((f"{model} · ", STYLES.muted), effort, (branch, STYLES.muted))

    def _last_blocks(self) -> list[Block]:
        turn, step = self.turn, self.turn.last_step
        if not turn.ended and (turn.activity or not (step and step.items)):
            state = turn.activity or "Waiting"
            state += "" if turn.retry else f"… {step.elapsed if step else turn.elapsed:.0f} s"
            style = STYLES.warning if turn.retry else STYLES.muted
            waiting = Text.assemble((printable(state), style))
            return [Block(lambda width: wrapped(waiting, width))]
        notes = [warning_entry(warning) for warning in turn.warnings]
        if turn.stop == "questions" and self.advice:
            notes.append(notice_entry(self.advice))
        if turn.is_summary:
            kept = "From here the model is sent this summary. The turns above stay in the chat."
            notes.append(notice_entry(kept))
        if turn.ended and turn.problem:
            entry = error_entry if turn.stop == "error" else warning_entry
            notes.append(entry(f"{turn.problem}\n{self.advice}".rstrip()))
        blocks = [block for note in notes for block in note.blocks]
        return blocks if self._views else blocks[1:]


def _is_one_line(view: PartView) -> bool:
    return not isinstance(view, TextView) and not view.fold.is_open
