"""The comparison screen: replies side by side, or behind tabs where there is no room."""

import time
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain

from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual import events
from textual.content import Content
from textual.strip import Strip
from textual.widget import Widget

from zeph_tui.base.errors import UserError
from zeph_tui.base.text import counted, one_line
from zeph_tui.catalog.ids import short_name
from zeph_tui.chat.comparison import Comparison
from zeph_tui.chat.costs.pricing import total_of
from zeph_tui.chat.turn import Turn
from zeph_tui.commands import Frontend
from zeph_tui.project.checkpoints.patches import Diff
from zeph_tui.ui.composer.widget import Composer
from zeph_tui.ui.keys.keymap import Scope
from zeph_tui.ui.overlays.overlay import Overlay, list_step
from zeph_tui.ui.render.lines import BLANK, Line, clipped, wrapped
from zeph_tui.ui.render.styles import STYLES
from zeph_tui.ui.transcript.diff import patch_blocks, totals_of
from zeph_tui.ui.transcript.entries import Fixed, error_entry, notice_entry, warning_entry
from zeph_tui.ui.transcript.receipt import clock, seconds, verdict_of
from zeph_tui.ui.transcript.reply import ReplyView
from zeph_tui.ui.transcript.viewport import Place, Viewport

_MIN_LANE_WIDTH = 30
_MAX_VERDICT_ROWS = 3
_PAUSE_SECONDS = 1
_DIVIDER = " │ "
_STEPS = {"previous": -1, "next": 1}
_STATES = {None: "…", "end": "", "error": " failed", "cancelled": " stopped"}


class _Lane:
    def __init__(self, reply: ReplyView, name: str) -> None:
        self.turn = reply.turn
        self.name = name
        self.reply = reply
        self.viewport = Viewport()
        self.viewport.entries += self.reply.body

    def lines(self, width: int, height: int, footer: int) -> list[Line]:
        """Return the reply over its receipt, which has `footer` rows in every lane."""
        self.viewport.width, self.viewport.height = width, max(height - footer, 1)
        body = [row.line for row in self.viewport.rows()]
        body += [BLANK] * (self.viewport.height - len(body))
        receipt = self.receipt(width) if footer else []
        return [*body, *[BLANK] * (footer - len(receipt)), *receipt][:height]

    def receipt(self, width: int) -> list[Line]:
        return [line for block in self.reply.receipt for line in block.lines(width)]


class _JobLane(_Lane):
    """Its score stands on top. Under that is the log, and once the job has ended, the diff."""

    def __init__(self, reply: ReplyView, name: str) -> None:
        super().__init__(reply, name)
        self.is_looked_up = False
        self.diff: Diff | None = None

    def show(self, *, diff: bool) -> None:
        turn, entries = self.turn, self.reply.body
        self.viewport.top = None
        if diff and self.diff and self.diff.file_count:
            self.viewport.top = Place()
            entries = [warning_entry(turn.problem)] if turn.stop != "end" else []
            entries += [Fixed(patch_blocks(self.diff.patches)), *map(notice_entry, self.diff.notes)]
        self.viewport.entries = entries

    @property
    def facts(self) -> Text:
        """Its wait, its cost, and how much it has changed."""
        turn = self.turn
        wait = clock(turn.elapsed) if turn.total_seconds is None else seconds(turn.total_seconds)
        cost = str(total_of([step.cost for step in turn.requests if step.cost]))
        facts = [wait, cost, counted(self.diff.file_count, "file") if self.diff else ""]
        text = Text(" · ".join(filter(None, facts)), STYLES.muted)
        return text + totals_of(self.diff.patches) if self.diff else text

    @property
    def verdict(self) -> Text:
        checks = self.turn.checks
        if not checks:
            return Text()
        if not checks[-1].attempt:
            return Text("not checked" if self.turn.ended else "", STYLES.warning)
        return verdict_of(checks[-1]) + (" (as before)" if all(c.passed for c in checks) else "")


class Lanes(Overlay):
    def __init__(self, view: Widget, frontend: Frontend, composer: Composer, keys: Scope) -> None:
        super().__init__(view, keys)
        self._frontend = frontend
        self._composer = composer
        self._typing_until = 0.0
        self._lanes: list[_Lane] = []
        self._index = 0
        self._shows_diffs = True
        self._strips: list[Strip] = []

    def open(self, turns: Sequence[Turn]) -> None:
        is_one_model = all(turn.selection.is_on(turns[0].selection) for turn in turns)
        session, self._index, self._shows_diffs = self._frontend.session, 0, True
        tools, kind = session.tools, _JobLane if session.chat.in_copies else _Lane
        self._typing_until = time.monotonic() + _PAUSE_SECONDS if self._composer.text else 0
        self._lanes = [
            kind(ReplyView(turn, tools), "" if is_one_model else short_name(turn.selection.model))
            for turn in turns
        ]
        self.border_title = Content(f"Compare: {one_line(turns[0].prompt, 200)}")
        self.set_open(True)
        self.catch_up()

    def close(self) -> None:
        self._lanes = []
        super().close()

    def catch_up(self) -> bool:
        """Bring the lanes up to date with their turns. Return whether any text was new."""
        news = [lane.reply.update(following=lane.viewport.top is None) for lane in self._lanes]
        for job in self._jobs:
            if job.turn.ended and not job.is_looked_up:
                job.is_looked_up = True
                self._view.run_worker(self._show_diff(job), name="changes")
        is_streaming = not all(lane.turn.ended for lane in self._lanes)
        is_decided = any(lane.turn.has_won for lane in self._lanes)
        keep = "Kept, once it ends" if is_decided else f"1-{len(self._lanes)} keeps one"
        keys = self.keys
        moves = [
            f"{keys.pair('previous', 'next')} lane",
            f"{keys.pair('line-up', 'line-down')} scroll",
        ]
        does = {"toggle-thinking": "thinking", "close": "stops" if is_streaming else "leaves"}
        if self._jobs:
            moves[:0] = keys.hints({"toggle-diff": "logs" if self._shows_diffs else "diffs"})
        self.set_hints(" · ".join([keep, *moves, *keys.hints(does)]))
        self._redraw()
        return any(news)

    def show_error(self, text: str) -> None:
        """Put it on top of the lane that is picked."""
        viewport = self._lanes[self._index].viewport
        viewport.entries, viewport.top = [error_entry(text), *viewport.entries], Place()
        self._redraw()

    @property
    def _jobs(self) -> list[_JobLane]:
        return [lane for lane in self._lanes if isinstance(lane, _JobLane)]

    async def _show_diff(self, job: _JobLane) -> None:
        if comparison := self._frontend.session.comparison:
            with suppress(UserError):  # To keep it says why.
                job.diff = await comparison.changes_of(job.turn)
                job.show(diff=self._shows_diffs)
                self._redraw()

    def process_key(self, event: events.Key) -> None:
        key, comparison, lanes = event.key, self._frontend.session.comparison, self._lanes
        assert comparison is not None
        if event.is_printable and time.monotonic() < self._typing_until:
            # Someone who was typing when the lanes opened goes on, until they pause.
            self._typing_until = time.monotonic() + _PAUSE_SECONDS
            self._composer.type_text(event.character or "")
            return
        action = self.keys.action(key) or ""
        if action == "close":
            comparison.stop() if comparison.is_streaming else comparison.leave()
        elif not action and key in [str(n + 1) for n in range(len(lanes))]:
            self._index = int(key) - 1
            self._keep(comparison)
        elif action == "keep" and not comparison.is_streaming:
            self._keep(comparison)
        elif action in _STEPS:
            self._index = (self._index + _STEPS[action]) % len(lanes)
        elif action == "toggle-thinking":
            is_open = not all(lane.reply.is_unfolded for lane in lanes)
            for lane in lanes:
                lane.reply.set_unfolded(is_open)
        elif action == "toggle-diff":
            self._shows_diffs = not self._shows_diffs
            for job in self._jobs:
                job.show(diff=self._shows_diffs)
            self.catch_up()
        elif action in ("to-top", "to-bottom"):
            for lane in lanes:
                lane.viewport.top = Place() if action == "to-top" else None
        else:
            page = max(lanes[self._index].viewport.height - 2, 1)
            self.move(list_step(action, page))
        self._redraw()

    def _keep(self, comparison: Comparison) -> None:
        try:
            comparison.keep(self._lanes[self._index].turn)
        except UserError as error:
            self._frontend.flash(str(error), 3)
        self.catch_up()

    def move(self, lines: int) -> None:
        for lane in self._lanes if lines else ():
            if lane.viewport.height:
                lane.viewport.scroll(lines)
        self._redraw()

    def on_resize(self) -> None:
        self._redraw()

    def render_line(self, y: int) -> Strip:
        strip = self._strips[y] if y < len(self._strips) else Strip([])
        return strip.adjust_cell_length(self.size.width).apply_style(self.rich_style)

    def _redraw(self) -> None:
        (width, height), count = self.size, len(self._lanes)
        if not (width and height and count):
            return
        tabs = [self._tab(n) for n in range(count)]
        each = (width - len(_DIVIDER) * (count - 1)) // count
        if each >= _MIN_LANE_WIDTH:
            shown, heads = self._lanes, self._heads(tabs, each)
        else:
            shown, each, heads = [self._lanes[self._index]], width, [self._head(tabs, width)]
        footer = min(max(len(lane.receipt(each)) for lane in shown) + 1, height // 3)
        footer = 0 if self._jobs else footer
        rule = Line((Segment("─" * each, STYLES.border),))
        columns = [
            [*head, rule, *lane.lines(each, max(height - len(head) - 1, 1), footer)]
            for head, lane in zip(heads, shown, strict=True)
        ]
        divider = Strip([Segment(_DIVIDER, STYLES.border)])
        cells = ([Strip(line.segments).adjust_cell_length(each) for line in c] for c in columns)
        self._strips = [
            Strip.join([*chain.from_iterable((divider, cell) for cell in row)][1:])
            for row in zip(*cells, strict=True)
        ]
        self.refresh()

    def _heads(self, tabs: list[Text], width: int) -> list[list[Line]]:
        """Return what stands over each column. All have as many rows."""
        heads = [[clipped(tab, width)] for tab in tabs]
        for head, job in zip(heads, self._jobs, strict=False):
            head.append(clipped(job.facts, width))
            head += wrapped(job.verdict, width)[:_MAX_VERDICT_ROWS] if job.turn.checks else []
        return [head + [BLANK] * (max(map(len, heads)) - len(head)) for head in heads]

    def _head(self, tabs: list[Text], width: int) -> list[Line]:
        """Return what stands over the one lane in view. For jobs, that is a row for each."""
        if not (jobs := self._jobs):
            return [clipped(self._tab_bar(tabs, width), width)]
        facts = [job.facts for job in jobs]
        for cells in (tabs, facts):
            widest = max(cell.cell_len for cell in cells)
            for cell in cells:
                cell.pad_right(widest - cell.cell_len)
        rows = zip(tabs, facts, (job.verdict for job in jobs), strict=True)
        return [clipped(Text("  ").join(row), width) for row in rows]

    def _tab(self, index: int) -> Text:
        lane = self._lanes[index]
        turn, effort = lane.turn, lane.turn.effort
        name = " ".join(filter(None, [f"{index + 1}:", one_line(lane.name, 40), effort.label]))
        style = STYLES.effort(effort.word)
        # Brackets as well as colour, as in the picker.
        title = (
            (f"[{name}]", style + Style(reverse=True))
            if index == self._index
            else (f" {name} ", style)
        )
        cost = total_of([turn.cost] if turn.cost and not self._jobs else [])
        kept = " kept" if turn.has_won else ""
        state = kept + _STATES.get(turn.stop, " cut") + f" {cost}".rstrip()
        return Text.assemble(title, (state, STYLES.muted))

    def _tab_bar(self, tabs: list[Text], width: int) -> Text:
        """The tab in view stays whole, and the others share what room is left."""
        if sum(tab.cell_len + 1 for tab in tabs) - 1 > width:
            room = max((width - tabs[self._index].cell_len) // (len(tabs) - 1) - 1, 3)
            for n, tab in enumerate(tabs):
                tab.truncate(width if n == self._index else room, overflow="ellipsis")
        return Text(" ").join(tabs)
