"""What shows a chat's state: the status bar, with the keys that apply, and the queued messages."""

from collections.abc import Callable, Iterator, Sequence
from itertools import product

from rich.cells import cell_len
from rich.text import Text
from textual.timer import Timer
from textual.widget import Widget

from zeph_tui.base.text import one_line
from zeph_tui.catalog.ids import short_name
from zeph_tui.chat.context.window import NEARLY_FULL, fill_of
from zeph_tui.chat.costs.pricing import dollars
from zeph_tui.chat.costs.prompt_cache import lost_cache
from zeph_tui.chat.session import Session
from zeph_tui.chat.submission import Submission
from zeph_tui.config.tools import CHAT
from zeph_tui.reasoning.levels import TIERS
from zeph_tui.selection.selection import Selection
from zeph_tui.ui.keys.keymap import Keymap
from zeph_tui.ui.panels.panel import Panel
from zeph_tui.ui.render.styles import STYLES

_DOT = Text(" · ", STYLES.muted)
_NARROW, _MIN_BESIDE_A_FLASH = 60, 30

_QUEUE_ROWS = 3


class QueuePanel(Panel):
    """The first few messages that wait to be sent."""

    def show(self, queue: Sequence[Submission]) -> None:
        rows = [
            f"{'Next step' if item.steers else 'Queued'}: {one_line(item.as_typed, 200)}"
            for item in queue[:_QUEUE_ROWS]
        ]
        if len(queue) > _QUEUE_ROWS:
            rows.append(f"and {len(queue) - _QUEUE_ROWS} more")
        if (text := "\n".join(rows)) != self.content:
            self.set_shown(bool(rows))
            self.update(text)


class StatusBar(Widget):
    """The provider, the model and the effort in force, then facts and hints as they fit."""

    ALLOW_SELECT = False

    def __init__(self, session: Session, keymap: Keymap) -> None:
        super().__init__()
        self._session = session
        self._keymap = keymap
        self._flash = ""
        self._flash_timer: Timer | None = None
        self._hints: Sequence[str] = ()
        self._is_urgent = False
        self._selection = session.selection
        self._shown: tuple[object, ...] = ()
        self._facts: list[Text] = []

    def flash(self, hint: str, seconds: float, update: Callable[[], None]) -> None:
        """Show a hint for a moment."""
        if self._flash_timer:
            self._flash_timer.stop()
        self._flash, self._flash_timer = hint, None
        if hint:
            self._flash_timer = self.set_timer(seconds, lambda: self.flash("", 0, update))
        update()

    def show(
        self,
        selection: Selection,
        *,
        activity: str,
        is_covered: bool,
        is_behind: bool,
        has_draft: bool,
    ) -> None:
        """Repaint if anything differs."""
        session, hints = self._session, [self._flash]
        if not (self._flash or is_covered):
            hints = [activity, *self._keys(is_behind=is_behind, has_draft=has_draft)]
        hints, urgent = list(filter(None, hints)), bool(self._flash)
        last = session.turns[-1] if session.turns else None
        state = (
            session.selection,
            session.chat,
            session.store.is_failing,
            last,
            session.chat.total,
            last and (last.ended, len(last.steps)),
            session.pending,
            session.project.background.count,
            session.tools.mode,
            session.setup.until,
        )
        if state != self._shown:
            self._facts = self._about_chat()
        before = (self._shown, self._selection, self._hints, self._is_urgent)
        if (state, selection, hints, urgent) != before:
            self._shown, self._selection = state, selection
            self._hints, self._is_urgent = hints, urgent
            self.refresh()

    def render(self) -> Text:
        width, hints = self.size.width, list(self._hints)
        first_hint = cell_len(hints[0]) + 2 if hints else 0
        min_width = min(width, _MIN_BESIDE_A_FLASH if self._is_urgent else _NARROW)
        line = self._fitted(max(width - first_hint, min_width))
        while hints and line.cell_len + cell_len(" · ".join(hints)) + 2 > width:
            hints.pop()
        shown = " · ".join(hints)
        gap = " " * (width - line.cell_len - cell_len(shown))
        return line.append(gap + shown, STYLES.muted)

    def _keys(self, *, is_behind: bool, has_draft: bool) -> Iterator[str]:
        """Yield the keys that apply now, the most needed first."""
        session, last = self._session, self._session.last_turn
        applicable = {
            "page-down": is_behind,
            "to-bottom": is_behind,
            "queue": has_draft and session.can_steer,
            "stop": session.busy,
            "answer-now": session.can_answer_now,
            "earlier-prompt": session.queue,
            "new-line": has_draft,
            "complete": last and not session.busy,
            "toggle-thinking": last and (last.has_thinking or last.has_calls),
            "model": True,
            "help": True,
        }
        words = session.words
        level = words.label(session.running.selection.weakest if session.running else "")
        for action, applies in applicable.items():
            named = "complete" if action == "queue" else action  # Tab works in every terminal.
            if applies and (key := self._keymap.label(named) or self._keymap.label(action)):
                yield words(f"hint.{action}", key=key, level=level)

    def _about_chat(self) -> list[Text]:
        session, facts = self._session, []
        if session.turns and session.selection.model:
            fill = fill_of(session.turns, session.selection, session.setup.whole_system())
            is_full = fill.share >= NEARLY_FULL and session.tools.mode == CHAT  # A job compacts.
            words = fill.in_words(session.words) + (": /compact" if is_full else "")
            facts.append(Text(words, STYLES.warning if is_full else STYLES.muted))
        if spent := str(session.chat.total):
            facts.append(Text(spent, STYLES.muted))
        if count := session.project.background.count:
            facts.append(Text(session.words("status.background", count=count), STYLES.muted))
        if pending := self._pending():
            facts.append(Text(pending, STYLES.warning))
        if session.chat.is_private or session.store.is_failing:
            state = "status.private" if session.chat.is_private else "status.not_saved"
            facts.append(Text(session.words(state), STYLES.warning))
        if session.setup.until:
            facts.append(Text("/until", STYLES.warning))
        mode = session.tools.mode
        return [*facts, Text(mode, STYLES.muted if mode == CHAT else STYLES.warning)]

    def _pending(self) -> str:
        """Say what a pick waits for, and the price of the prompt cache that it loses."""
        session = self._session
        if not (wait := session.pending):
            return ""
        words = session.words(f"status.pending_{wait}" if session.can_steer else "status.pending")
        optional = session.runtime.optional_fields
        lost = lost_cache(session.running, session.selection, optional) if wait == "step" else None
        return f"{words}, +{dollars(lost.usd)}" if lost and lost.usd else words

    def _fitted(self, width: int) -> Text:
        """Details give way first, then plain facts, then the names. The effort is never cut."""
        selection, words = self._selection, self._session.words
        provider = Text(one_line(selection.provider.name, 40), STYLES.muted)
        name = one_line(short_name(selection.model), 120) or words("status.no_model")
        model = Text(name, STYLES.strong)
        if not selection.model:
            place = [provider] if selection.provider.has_key else []
            return _joined([*place, model, *self._facts])
        full = selection.effort_in(words)
        # Only a tier's budget is a detail: what auto came to, and "unverified", are not.
        is_detailed = selection.effective in TIERS and selection.budget and selection.spec.verified
        brief = words.label(selection.effective) if is_detailed else full
        style = STYLES.effort(selection.auto_level or selection.effective)
        warnings = [fact for fact in self._facts if fact.style == STYLES.warning]
        needed = [fact for fact in self._facts if fact.plain != CHAT]  # The default mode.
        without_fill = warnings if needed[:1] == warnings[:1] else needed[1:]
        for effort, facts in [
            (full, self._facts),
            (full, needed),
            *product([brief], [needed, without_fill, warnings]),
        ]:
            if (line := _joined([provider, model, Text(effort, style), *facts])).cell_len <= width:
                return line
        if selection.effective and cell_len(brief) > width // 2:
            brief = words.label(selection.effective)
        rest = _joined([Text(brief, style), *(warnings if width >= _NARROW else [])])
        room = width - rest.cell_len - 2 * _DOT.cell_len
        provider.truncate(max(room - model.cell_len, room // 4, 1), overflow="ellipsis")
        model.truncate(max(room - provider.cell_len, 1), overflow="ellipsis")
        return _joined([provider, model, rest])


def _joined(parts: Sequence[Text]) -> Text:
    return Text().join([piece for part in parts for piece in (_DOT, part)][1:])
