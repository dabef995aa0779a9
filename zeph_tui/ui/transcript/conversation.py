"""Keeps the chat pane in step with the branch in view. A turn is built when it is first seen."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING
from weakref import WeakSet

from zeph_tui.base.errors import UserError
from zeph_tui.chat.context.notes import mode_told
from zeph_tui.chat.session import Session
from zeph_tui.chat.turn import Turn
from zeph_tui.config.tools import PLAN
from zeph_tui.locales import label
from zeph_tui.ui.keys.keymap import Keymap
from zeph_tui.ui.render.lines import Block
from zeph_tui.ui.transcript.prompt import PromptView, is_long
from zeph_tui.ui.transcript.viewport import Entry
from zeph_tui.ui.transcript.widget import Transcript

if TYPE_CHECKING:
    from zeph_tui.ui.transcript.reply import ReplyView

_ENTRIES_A_TURN = 5  # The prompt, and the four of its reply.


class TurnView:
    def __init__(
        self, turn: Turn, start: int, build: Callable[[Turn], tuple[PromptView, "ReplyView"]]
    ) -> None:
        self.turn = turn
        # Where its entries are in the chat pane.
        self.prompt_entries = range(start, start + 1)
        self.reply_entries = range(start + 1, start + _ENTRIES_A_TURN)
        self._build = build

    @cached_property
    def _built(self) -> tuple[PromptView, "ReplyView"]:
        return self._build(self.turn)

    @property
    def is_built(self) -> bool:
        return "_built" in vars(self)

    @property
    def prompt(self) -> PromptView:
        return self._built[0]

    @property
    def reply(self) -> "ReplyView":
        return self._built[1]

    @cached_property
    def entries(self) -> list[Entry]:
        return [self.prompt, *self.reply.entries]

    @property
    def has_folds(self) -> bool:
        return self.turn.has_thinking or self.turn.has_calls or is_long(self.turn.prompt)

    @property
    def is_unfolded(self) -> bool:
        is_prompt_whole = self.prompt.fold.is_open or not is_long(self.turn.prompt)
        return is_prompt_whole and self.reply.is_unfolded

    def set_unfolded(self, is_open: bool) -> None:
        self.prompt.fold.set(is_open)
        self.reply.set_unfolded(is_open)


class _Part:
    __slots__ = ("_index", "_view")

    def __init__(self, view: TurnView, index: int) -> None:
        self._view, self._index = view, index

    @property
    def blocks(self) -> Sequence[Block]:
        return self._view.entries[self._index].blocks


class Conversation:
    def __init__(self, session: Session, transcript: Transcript, keymap: Keymap) -> None:
        self._keymap = keymap
        self._session = session
        self._unfolded = False  # The user unfolded everything, so new replies stay open too.
        self._looked_up: WeakSet[ReplyView] = WeakSet()  # For the files that they changed.
        self.transcript = transcript
        self.views: list[TurnView] = []

    @property
    def ends_with_a_plan(self) -> bool:
        """Whether the chat is in plan mode, and its last turn is a whole answer given in that."""
        session, turn = self._session, self._session.last_turn
        if session.tools.mode != PLAN or session.queue or session.comparison or not turn:
            return False
        return turn.kind == "prompt" and turn.stop == "end" and mode_told(turn) == PLAN

    def catch_up(self) -> None:
        """Replace what is shown from the first turn that is no longer on the branch."""
        turns = self._session.turns
        pairs = enumerate(zip(self.views, turns, strict=False))
        same = next((n for n, (view, turn) in pairs if view.turn is not turn), None)
        same = min(len(self.views), len(turns)) if same is None else same
        if self.views[same:]:
            self.transcript.cut(self.views[same].prompt_entries.start)
            del self.views[same:]
        if self.views:
            self._refresh(self.views[-1])
        start = self.transcript.length
        added = [
            TurnView(turn, start + n * _ENTRIES_A_TURN, self._build)
            for n, turn in enumerate(turns[same:])
        ]
        self.views += added
        self.transcript.add(*(_Part(view, n) for view in added for n in range(_ENTRIES_A_TURN)))

    def draw_last(self) -> bool:
        """Bring the last reply up to date. Return whether any text was new."""
        is_new = bool(self.views) and self._refresh(self.views[-1])
        self.transcript.redraw()
        return is_new

    def redraw(self, turn: Turn) -> None:
        if view := next((view for view in reversed(self.views) if view.turn is turn), None):
            self._refresh(view)
            self.transcript.redraw()

    def toggle_all(self) -> None:
        if last := next((view for view in reversed(self.views) if view.has_folds), None):
            self._unfolded = not last.is_unfolded
            for view in self.views:
                if view.is_built:
                    view.set_unfolded(self._unfolded)
            self.transcript.redraw()

    def toggle(self, view: TurnView) -> None:
        self.transcript.hold()
        view.set_unfolded(not view.is_unfolded)
        self.transcript.redraw()

    def _refresh(self, view: TurnView) -> bool:
        return view.is_built and self._update(view.reply, following=self.transcript.following)

    def _build(self, turn: Turn) -> tuple[PromptView, "ReplyView"]:
        from zeph_tui.ui.transcript.reply import ReplyView

        prompt, reply = (
            PromptView(turn, self.transcript.redraw),
            ReplyView(turn, self._session.tools, self.transcript.redraw),
        )
        if self._unfolded:
            prompt.fold.set(True)
            reply.set_unfolded(True)
        self._update(reply, following=True)
        return prompt, reply

    def _update(self, reply: "ReplyView", *, following: bool) -> bool:
        turn = reply.turn
        siblings = self._session.chat.siblings(turn)
        reply.branch = f"branch {siblings.index(turn) + 1}/{len(siblings)}" if siblings[1:] else ""
        reply.advice = self._advice(turn) if turn.ended else ""
        is_plan = turn is self._session.last_turn and self.ends_with_a_plan
        key = self._keymap.label("carry-out") if is_plan else ""
        reply.offer = key and f"{key} carries out this plan in agent mode."
        if turn.ended and turn.has_calls and reply not in self._looked_up:
            self._looked_up.add(reply)
            self.transcript.run_worker(self._show_changes(reply), name="changes")
        return reply.update(following=following)

    async def _show_changes(self, reply: "ReplyView") -> None:
        project = self._session.project
        if project.has_checkpoints:
            with suppress(UserError):  # The turn has warned of that, and /diff says why.
                reply.changes = await project.checkpoints.diff_of_turn(reply.turn.id)
                self.redraw(reply.turn)

    def _advice(self, turn: Turn) -> str:
        """Say what can be done about a reply that is not whole, or what became of its prompt."""
        if turn.kind == "summary":
            return "" if turn.is_summary else "The model is still sent the whole chat."
        if turn is not self._session.last_turn:
            if turn.left_out:
                return "This prompt is left out of the conversation."
            return "" if turn.has_text or turn.has_calls else "This prompt goes with the next one."
        retry, level = self._keymap.label("retry"), self._session.level_for_retry(turn)
        if turn.stop == "questions":
            return f"Your next message is the answer. {retry} sends the prompt as it was."
        if turn.overflowed:
            more = "/compact makes room, or choose" if turn.parent else "Shorten it, or choose"
            return f"{more} a model with a larger window."
        if level:
            return f"{retry} sends the prompt again at {label(level)}."
        if turn.instead == "" and not self._session.selection.effective:
            return f"{retry} sends the prompt again with no effort set."
        return "" if turn.hit_step_limit else f"{retry} sends the prompt again."
