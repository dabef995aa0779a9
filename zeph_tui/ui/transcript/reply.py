"""A reply in the chat: who answers at what effort, its parts in order, and how it ended."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from rich.text import Text

from zeph_tui.base.text import one_line, printable
from zeph_tui.catalog.ids import short_name
from zeph_tui.chat.turn import Turn
from zeph_tui.tools.session import SessionTools
from zeph_tui.ui.render.lines import Block, wrapped
from zeph_tui.ui.render.styles import STYLES
from zeph_tui.ui.transcript.diff import changes_blocks
from zeph_tui.ui.transcript.entries import (
    GAP,
    Fixed,
    Fold,
    error_entry,
    notice_entry,
    sources_entry,
    warning_entry,
)
from zeph_tui.ui.transcript.log import Log
from zeph_tui.ui.transcript.receipt import Meter, effort_name, has_receipt, receipt_blocks
from zeph_tui.ui.transcript.viewport import Entry

if TYPE_CHECKING:
    from zeph_tui.project.checkpoints.patches import Diff

_TICK_SECONDS = 0.5


class _Late:
    """An entry whose blocks are fetched when they are read."""

    def __init__(self, fetch: Callable[[], Sequence[Block]]) -> None:
        self._fetch = fetch

    @property
    def blocks(self) -> Sequence[Block]:
        return self._fetch()


class ReplyView:
    def __init__(
        self, turn: Turn, tools: SessionTools, toggled: Callable[[], None] = lambda: None
    ) -> None:
        self.turn = turn
        self.branch = ""
        self.advice = ""  # Shown under a reply that is not whole.
        self.offer = ""  # Shown under one that is.
        self.changes: Diff | None = None  # What it did to files, once that is known.
        self.receipt: list[Block] = []
        self._toggled = toggled
        self._log = Log(turn, tools, toggled)
        self._meter = Meter(turn)
        self._steps_fold = Fold(self._on_toggle)
        self._file_folds: dict[int, Fold] = defaultdict(lambda: Fold(self._on_toggle))
        self._heading, self._notes, self._ending = Fixed([]), Fixed([]), Fixed([])
        column = self._log.column
        self._first, self._rest = _Late(lambda: column.first), _Late(lambda: column.later)
        self._framed: object = None

    @property
    def entries(self) -> list[Entry]:
        """Four entries, so that one of them growing or folding moves no place in another."""
        return [self._heading, self._first, self._rest, self._ending]

    @property
    def body(self) -> list[Entry]:
        """The reply without its heading and its receipt."""
        return [self._first, self._rest, self._notes]

    @property
    def is_unfolded(self) -> bool:
        return self._log.is_unfolded

    def set_unfolded(self, is_open: bool) -> None:
        """Unfold or fold its thinking, its calls and the receipt of each step, and any to come."""
        self._steps_fold.set(is_open)
        self._log.set_unfolded(is_open)
        self._frame()

    def update(self, *, following: bool) -> bool:
        """Catch up with the turn. Return whether any text was new."""
        turn, is_new = self.turn, self._log.update(following=following)
        # What stands around the text changes far less often than the text does.
        tick = int(turn.elapsed / _TICK_SECONDS)
        stage = (len(turn.entries), self._log.size, turn.last_step and turn.last_step.cost)
        state = (tick, stage, len(turn.steps), turn.activity, turn.selection)
        if turn.ended or state != self._framed:
            self._framed = state
            self._frame()
        return is_new

    @property
    def _is_at_work(self) -> bool:
        """Whether it is past its first step and still runs. Rows are then kept for the log."""
        return len(self.turn.steps) > 1 and not self.turn.ended

    def _on_toggle(self) -> None:
        self._frame()
        self._toggled()

    def _frame(self) -> None:
        turn, title = self.turn, self._title()
        self._heading.blocks[:] = [GAP, Block(lambda width: wrapped(title, width))]
        waiting = self._waiting()
        if self._is_at_work:
            # A row that came and went with each step would make the whole log jump.
            self.receipt = self._meter.blocks("" if turn.retry else waiting)
            waiting = waiting if turn.retry else ""
        else:
            self.receipt = receipt_blocks(turn, self._steps_fold) if has_receipt(turn) else []
        self._notes.blocks[:] = notes = self._last_blocks(waiting)
        if self.receipt:
            notes = [GAP, *self.receipt, *(notes[1:] if notes[:1] == [GAP] else notes)]
        sources = sources_entry(turn.sources).blocks if turn.ended and turn.sources else []
        changes = changes_blocks(self.changes, self._file_folds) if self.changes else []
        offer = notice_entry(self.offer).blocks if self.offer else []
        self._ending.blocks[:] = [*sources, *changes, *notes, *offer]
        self._log.read_clocks()

    def _title(self) -> Text:
        turn = self.turn
        model = one_line(short_name(turn.selection.model), 80)
        if turn.served_by:
            model += f", served by {one_line(turn.served_by, 80)}"
        effort = effort_name(turn.steps[0].effort if len(turn.steps) > 1 else turn.effort)
        mark = turn.triage.mark and f"marked {turn.triage.mark}"
        branch = "".join(f" · {fact}" for fact in (self.branch, mark) if fact)
        return Text.assemble((f"{model} · ", STYLES.muted), effort, (branch, STYLES.muted))

    def _waiting(self) -> str:
        turn, step = self.turn, self.turn.last_step
        if turn.ended or (step and step.items and not turn.activity):
            return ""
        waited = "" if turn.retry else f"… {step.elapsed if step else turn.elapsed:.0f} s"
        return printable(turn.activity or "Waiting") + waited

    def _last_blocks(self, waiting: str) -> list[Block]:
        turn = self.turn
        if waiting:
            text = Text.assemble((waiting, STYLES.warning if turn.retry else STYLES.muted))
            return [Block(lambda width: wrapped(text, width))]
        warnings = [] if self._is_at_work else self._log.other_warnings
        notes = [warning_entry(warning) for warning in warnings]
        if turn.stop == "questions" and self.advice:
            notes.append(notice_entry(self.advice))
        if turn.is_summary:
            kept = "From here the model is sent this summary. The turns above stay in the chat."
            notes.append(notice_entry(kept))
        if turn.ended and turn.problem:
            entry = error_entry if turn.stop == "error" else warning_entry
            notes.append(entry(f"{turn.problem}\n{self.advice}".rstrip()))
        blocks = [block for note in notes for block in note.blocks]
        return blocks[1:] if self._log.is_empty else blocks
